"""The learners of `shake`: a tabular learner's two rules, and four more for episodes and advice."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from brain import learners, q_table
from brain.advice.coach import Coach, make_coach, scale_table
from brain.learners.agent import Agent, make_agent
from brain.learners.q import forget_traces, learn_nothing, learn_q_lambda
from brain.shake import bayes
from brain.shake.episode import Episode, Task
from brain.shake.moves import Moves
from hw.arm import AXES
from hw.support.settings import Settings
from sim.rules import Floats, Ints, rule


class Shaker(NamedTuple):
    begin: Callable[[Agent], None]
    choose: Callable[[Agent, int], int]
    learn: Callable[[Agent, int, int, float, int], None]
    finish: Callable[[Task, Agent, Episode], None]
    worth_asking: Callable[[Agent], bool]
    take_advice: Callable[[Agent, Ints, Floats], None]


def shaker_of(settings: Settings) -> Shaker:
    if _is_bayesian(settings):
        return Shaker(bayes.begin, bayes.choose, learn_nothing, bayes.finish, bayes.worth_asking, bayes.take_advice)
    learner = learners.learner_of(settings)
    begin = _forget_traces if learner.learn is learn_q_lambda else _just_begin
    return Shaker(begin, learner.choose, learner.learn, _just_finish, _always, scale_table)


def agent_for(settings: Settings, seed: int, moves: Moves) -> Agent:
    if _is_bayesian(settings):
        return make_agent(settings, seed, moves.shape, bayes.make_memory(settings, moves))
    return make_agent(settings, seed, moves.shape, learners.learner_of(settings).make_memory(settings, moves.shape))


def start_from_policy(agent: Agent, settings: Settings, moves: Moves) -> None:
    if settings["policy"]:
        q_table.load_policy(
            agent, q_table.read_table(settings["policy"]), moves.state_names, moves.action_names, settings
        )


def coach_for(settings: Settings, seed: int) -> Coach:
    words = [settings[control][axis] for control in ("center_control", "swing_control") for axis in AXES]
    return make_coach(settings, seed, words, settings["learner"].startswith("cq-"))


def advice_factors(settings: Settings, moves: Moves) -> list[float]:
    return moves.advice_factors() if settings["learner"] == "cq-lambda" else [1.0]


def _is_bayesian(settings: Settings) -> bool:
    return settings["learner"] == "cq-bayes" and not settings["frozen"]


@rule
def _forget_traces(agent: Agent) -> None:
    forget_traces(agent.memory)


@rule
def _just_begin(agent: Agent) -> None:
    pass


@rule
def _just_finish(task: Task, agent: Agent, episode: Episode) -> None:
    pass


@rule
def _always(agent: Agent) -> bool:
    return True
