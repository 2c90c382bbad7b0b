"""A Gymnasium environment for sweeps. A text game is compiled, and any other is interpreted."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from brain.engine.model import Model
from hw.support.config import fill
from hw.support.settings import Settings
from sim import text_game
from sim.environment import EnvironmentConfig, Episodes, Outcome, spaces_of
from sim.rng import generator
from sim.rules import rule
from sim.text_game import Game, Position


def _game_maker(settings: Settings) -> Callable[[int], Game]:
    first = text_game.make_game(spaces_of(fill(EnvironmentConfig, settings)), 0)

    def make_game(seed: int) -> Game:
        game = first._replace(position=Position(), rng=generator(seed, "game"))
        text_game.put_back(game)
        return game

    return make_game


@rule
def _look(game: Game, rig: int) -> Outcome:
    return text_game.look(game)


@rule
def _act(game: Game, rig: int, action: int) -> Outcome:
    return text_game.act(game, action)


@rule
def _nowhere(world: Any) -> tuple[float, ...]:
    return 0.0, 0.0, 0.0


_TEXT_GAME = Model(lambda *unused: 0, _game_maker, _look, _act, text_game.put_back, _nowhere)
_ANY = _TEXT_GAME._replace(
    world_maker=lambda settings: functools.partial(Episodes, fill(EnvironmentConfig, settings)),
    look=lambda episodes, rig: episodes.last,
    move=lambda episodes, rig, action: episodes.act(action),
    put_back=lambda episodes: episodes.begin(episodes.last.episode + 1),
    slow_because="the environment is Python",
)


def model_for(settings: Settings) -> Model:
    return _TEXT_GAME if spaces_of(fill(EnvironmentConfig, settings)).game else _ANY
