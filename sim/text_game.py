"""Gymnasium's text games as rules, played by the chances that each one publishes as `P`."""

from __future__ import annotations

from typing import NamedTuple

from sim.environment import Outcome, Spaces
from sim.rng import drawn, generator
from sim.rules import Floats, Ints, Variables, rule


class Position(Variables):
    state = 0
    steps = 0
    episode = 0


class Game(NamedTuple):
    position: Position
    rng: Ints
    start_chances: Floats
    first_outcome: Ints  # those of a cell are the items from its own number up to the next cell's
    chances: Floats  # these four by outcome
    next_states: Ints
    points: Floats
    terminates: Ints
    actions: int
    time_limit: int


def make_game(spaces: Spaces, seed: int) -> Game:
    cells = [spaces.game.P[state][action] for state in range(spaces.states) for action in range(spaces.actions)]
    first_outcome = [0]
    for outcomes in cells:
        first_outcome.append(first_outcome[-1] + len(outcomes))
    chances, next_states, points, terminates = zip(*[outcome for outcomes in cells for outcome in outcomes])
    game = Game(
        position=Position(),
        rng=generator(seed, "game"),
        start_chances=spaces.game.initial_state_distrib.tolist(),
        first_outcome=first_outcome,
        chances=list(map(float, chances)),
        next_states=list(map(int, next_states)),
        points=list(map(float, points)),
        terminates=list(map(int, terminates)),
        actions=spaces.actions,
        time_limit=spaces.time_limit,
    )
    put_back(game)
    return game


@rule
def put_back(game: Game) -> None:
    game.position.state, game.position.steps = drawn(game.rng, game.start_chances), 0
    game.position.episode += 1


@rule
def look(game: Game) -> Outcome:
    return Outcome(game.position.state, 0.0, False, False, game.position.episode)


@rule
def act(game: Game, action: int) -> Outcome:
    position, cell = game.position, game.position.state * game.actions + action
    first, end = game.first_outcome[cell], game.first_outcome[cell + 1]
    outcome = first + drawn(game.rng, game.chances[first:end])
    position.state, position.steps = game.next_states[outcome], position.steps + 1
    terminated, truncated = game.terminates[outcome] > 0, position.steps == game.time_limit
    return Outcome(position.state, game.points[outcome], terminated, truncated, position.episode)
