"""The learners of `shake`: any tabular learner, with three more rules for episodes and advice, and its own two."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from brain.advice.coach import Coach, make_coach, scale_table
from brain.core.settings import RunSettings
from brain.files.programs import Programs
from brain.learners import Learner
from brain.learners.agent import Agent, make_agent
from brain.learners.q import learn_nothing
from brain.shake import bandit, bayes, swings
from brain.shake.config import ShakeConfig
from brain.shake.episode import Episode, EpisodeParams
from brain.shake.moves import Moves
from brain.store import q_table
from hw.arm import AXES
from hw.support.settings import Settings
from sim.rules import Floats, Ints, rule


class EpisodeRules(NamedTuple):
    begin: Callable[[Agent], None]
    choose: Callable[[Agent, int], int]
    learn: Callable[[Agent, int, int, float, int], None]
    finish: Callable[[EpisodeParams, Agent, Episode], None]
    advice_is_useful: Callable[[Agent], bool]
    take_advice: Callable[[Agent, Ints, Floats], None]


def learner_of(config: ShakeConfig, programs: Programs) -> Learner:
    own = _own_learner(config)
    if not own:
        return programs.learner()
    return Learner(
        learn_nothing,
        swings.choose,
        lambda settings, shape: own.make_memory(Moves(settings)),
        takes_advice=own is bayes,
        begin_episode=own.begin,
    )


def rules_of(config: ShakeConfig, learner: Learner) -> EpisodeRules:
    tabular = learner.begin_episode, learner.choose, learner.learn
    own = _own_learner(config)
    if own is bayes:
        return EpisodeRules(*tabular, bayes.finish, bayes.advice_is_useful, bayes.take_advice)
    return EpisodeRules(*tabular, own.finish if own else _just_finish, _always, scale_table)


def agent_for(settings: Settings, seed: int, moves: Moves, learner: Learner) -> Agent:
    memory = learner.make_memory(settings, moves.shape)
    return make_agent(moves.config.agent, moves.config.table.frozen, seed, moves.shape, memory)


def start_from_policy(agent: Agent, settings: RunSettings, moves: Moves) -> None:
    table = q_table.starting_table(settings, moves.state_names, moves.action_names)
    if table:
        q_table.load_policy(agent, table, moves.config.table.frozen)


def coach_for(config: ShakeConfig, seed: int, learner: Learner) -> Coach:
    words = [control[axis] for control in (config.center_control, config.swing_control) for axis in AXES]
    return make_coach(config.coach, config.agent.alpha, seed, words, learner.takes_advice)


def advice_factors(moves: Moves, learner: Learner) -> list[float]:
    return moves.advice_factors() if learner.takes_advice and not _own_learner(moves.config) else [1.0]


def _own_learner(config: ShakeConfig) -> ModuleType | None:
    return None if config.table.frozen else {"cq-bayes": bayes, "bandit": bandit}.get(config.run.learner)


@rule
def _just_finish(params: EpisodeParams, agent: Agent, episode: Episode) -> None:
    pass


@rule
def _always(agent: Agent) -> bool:
    return True
