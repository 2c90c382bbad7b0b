"""Turns a running learner file into a `Learner`."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

from brain.files.program import Program, setting_for
from brain.learners import EXPLORING, SETTINGS, Learner
from brain.learners.agent import Agent

LEARN_PARAMETERS = "q, state, action, reward, next_state"


def full_learner(program: Program) -> Learner | None:
    learner = program.names.get("LEARNER")
    return learner if isinstance(learner, Learner) else None


def learner_in(program: Program) -> Learner:
    learner = full_learner(program)
    if learner:
        parts = ("learn", "choose", "make_memory", "begin_episode")
        blamed: Any = {part: functools.partial(program.call, getattr(learner, part)) for part in parts}
        return learner._replace(**{**blamed, "choose": _checked_choice(program, learner.choose)})
    known = [setting.name for setting in SETTINGS]
    named = filter(None, [setting_for(constant, known) for constant in program.script.lines])
    told = LEARN_PARAMETERS + ", by_teacher" * takes_by_teacher(program.names.get("learn"))
    return Learner(_on_rows(program, program.function("learn", told)), uses=(*EXPLORING, *named))


def takes_by_teacher(learn: Any) -> bool:
    """Whether a file's `learn` has that sixth parameter."""
    code = getattr(learn, "__code__", None)
    return bool(code and code.co_varnames[: code.co_argcount][5:6] == ("by_teacher",))


def _on_rows(program: Program, function: Callable[..., None]) -> Callable[[Agent, int, int, float, int], None]:
    """The file's `learn` gets the table as a plain list of rows, so that all that lists can do works."""
    more = takes_by_teacher(function)

    def learn(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
        flat, width = agent.q, agent.actions
        rows = [flat[first : first + width] for first in range(0, len(flat), width)]
        answer = program.call(function, rows, state, action, reward, next_state, *[agent.choice.by_teacher][:more])
        try:
            cells = list(itertools.chain.from_iterable(rows))
            whole = len(cells) == len(flat) and math.isfinite(sum(cells))
        except (TypeError, OverflowError):
            whole = False
        if answer is not None or not whole:
            raise program.script.mistake(program.script.line_of("learn"), _spoiled(answer))
        flat[:] = cells

    return learn


def _spoiled(answer: Any) -> str:
    if answer is not None:
        return "What learn returns is not used. Change the table itself, like q[state][action] = new_value."
    return "learn left something in q that is not a finite number. If the values grow without end, check the signs."


def _checked_choice(program: Program, function: Callable[[Agent, int], int]) -> Callable[[Agent, int], int]:
    def choose(agent: Agent, state: int) -> int:
        action = program.call(function, agent, state)
        if not hasattr(action, "__index__") or not 0 <= action < agent.actions:
            text = f"It chose {action!r:.40}. An action is a whole number from 0 to {agent.actions - 1}."
            raise program.script.mistake(program.script.line_of(function.__name__), text)
        return int(action)

    return choose
