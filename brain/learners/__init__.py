"""Tabular learners by name, and their settings."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from brain.learners import dyna, q, replay
from brain.learners.agent import Agent, AgentConfig, Shape, any_action, explore_or_exploit
from hw.support.config import settings_in
from hw.support.settings import Setting, Settings

SETTINGS = settings_in(AgentConfig, q.TraceConfig)
IMITATION = "imitation"  # the learner that ignores points, and knows only what it is taught
EXPLORING = ("initial_q", "epsilon_start", "epsilon_end")
_ONE_STEP = ("alpha", "gamma", *EXPLORING)
_WITH_TRACES = ("lambda_", "cut_traces", *_ONE_STEP)


def _no_memory(settings: Settings, shape: Shape) -> int:
    return 0


class Learner(NamedTuple):
    """`learn`, `choose` and `begin_episode` are rules (see `sim.rules`). `make_memory` builds the agent's `memory`."""

    learn: Callable[[Agent, int, int, float, int], None]
    choose: Callable[[Agent, int], int] = explore_or_exploit
    make_memory: Callable[[Settings, Shape], Any] = _no_memory
    defaults: Mapping[str, Any] = {}  # settings whose default differs for this learner
    takes_advice: bool = False
    optimistic: bool = False  # initial_q then defaults to a value near the best that the task allows
    begin_episode: Callable[[Agent], None] = q.forget_nothing
    settings: Sequence[Setting] = ()  # its own, which `make_memory` reads
    uses: Collection[str] = _WITH_TRACES  # those of SETTINGS that matter to it


_Q_LAMBDA = Learner(q.learn_q_lambda, make_memory=q.make_traces, begin_episode=q.forget_traces, uses=_WITH_TRACES)
LEARNERS = {
    "q-replay": Learner(
        replay.learn_replay,
        replay.choose,
        make_memory=replay.make_experience,
        defaults={"epsilon_start": 0.0, "lambda_": 0.85, "optimism": 0.35},
        begin_episode=replay.begin_episode,
        settings=settings_in(replay.ReplayConfig),
        uses=("gamma", "lambda_", "epsilon_start", "epsilon_end"),
    ),
    "q": Learner(q.learn_q, uses=_ONE_STEP),
    "q-lambda": _Q_LAMBDA,
    "cq-lambda": _Q_LAMBDA._replace(takes_advice=True),
    "sarsa": Learner(q.learn_sarsa, uses=_ONE_STEP),
    "dyna-q": Learner(
        dyna.learn_dyna,
        make_memory=dyna.make_model,
        defaults={"epsilon_start": 0.0},
        optimistic=True,
        settings=settings_in(dyna.DynaConfig),
        uses=("gamma", *EXPLORING),
    ),
    "random": Learner(q.learn_nothing, any_action, uses=()),
    IMITATION: Learner(q.learn_nothing, any_action, uses=()),
}
FROZEN = Learner(q.learn_nothing, uses=())


def register_learner(name: str, learner: Learner) -> None:
    LEARNERS[name] = learner
