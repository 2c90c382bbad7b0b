"""Compiling is an optimisation: users' code is compiled only if numba can take it, and then gives the same run.

A job that would be over before its compile is interpreted, unless its machine code is there already.
"""

from __future__ import annotations

import collections
import contextlib
import math
import warnings
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from brain.core.settings import CODE_SETTINGS, RunConfig, RunSettings, TableConfig, is_file
from brain.files.programs import Programs
from brain.files.translate import CompilableLearner, NotCompilable, compilable_learner
from brain.jit.compiler import is_ours, is_ready
from brain.learners import FROZEN, Learner
from brain.learners.agent import Agent
from hw.support.config import fill
from sim.rules import Floats

Result = TypeVar("Result")
COMPILE_STEPS = 150_000  # interpreting so many takes about as long as compiling
_interpreted_steps: collections.Counter[Any] = collections.Counter()  # by loop, since a program's small jobs add up
_verdicts: dict[Any, str] = {}  # for the rules that have been tried, why they cannot be compiled
REFUSED_FILES: dict[str, str] = {}  # a sweep tells its workers, so that each need not fail to compile them again


class Accelerated(ABC, Generic[Result]):
    """Simulated runs of one condition."""

    slow_because = ""  # why it cannot be compiled
    compiled = False
    steps_per_length = 1
    loop: Any = None  # all of a compiled run. Its first call compiles it

    @abstractmethod
    def compile(self) -> tuple[Any, ...]:
        """Makes the `loop` and its arguments, and returns the rules that it is made of. May raise `NotCompilable`."""

    @abstractmethod
    def play(self, compiled: bool, seed: int, length: int, logging: bool) -> Result:
        """One run of `length` steps or episodes."""

    @abstractmethod
    def numbers_of(self, result: Result) -> Floats:
        """The numbers of a run that a mistake in a rule would spoil."""

    def fastest(self, seed: int, length: int, logging: bool) -> Result:
        if self.compiled:
            # An error, or a number that is not finite, is a mistake in a user's file, which the interpreter explains.
            with contextlib.suppress(IndexError, ValueError, ArithmeticError):
                result = self.play(True, seed, length, logging)
                if math.isfinite(self.numbers_of(result).sum()):
                    return result
        _interpreted_steps[self.loop] += length * self.steps_per_length
        return self.play(False, seed, length, logging)

    def accelerate(self, settings: RunSettings, sample_length: int, job_steps: float) -> None:
        """Chooses how to make its runs, which belong to a job of so many steps.

        It tries a run of `sample_length` both ways, the first time that it would compile some code of the user's.
        """
        sources = settings.files.sources
        files = repr(
            [*map(settings.get, CODE_SETTINGS), settings.get("teaching"), fill(TableConfig, settings).frozen, sources]
        )
        self.slow_because = REFUSED_FILES.get(files) or self._refusal(settings, sample_length, job_steps)
        self.compiled = self.compiled and not self.slow_because
        if self.slow_because and sources:
            REFUSED_FILES[files] = self.slow_because

    def _refusal(self, settings: RunSettings, sample_length: int, job_steps: float) -> str:
        try:
            rules = self.compile()
        except NotCompilable as refusal:
            return str(refusal)
        self.compiled = max(job_steps, _interpreted_steps[self.loop]) >= COMPILE_STEPS or is_ready(self.loop)
        if rules not in _verdicts and not all(map(is_ours, rules)):
            expected = self._sample(False, settings, sample_length)  # where a mistake in the code gets its message
            if self.compiled:
                _verdicts[rules] = self._try_out(settings, sample_length, expected)
        return _verdicts.get(rules, "")

    def _sample(self, compiled: bool, settings: RunSettings, length: int) -> list[float]:
        return list(self.numbers_of(self.play(compiled, fill(RunConfig, settings).seed or 0, length, False)))

    def _try_out(self, settings: RunSettings, length: int, expected: list[float]) -> str:
        try:
            with warnings.catch_warnings(action="ignore"):
                same = self._sample(True, settings, length) == expected
        except (IndexError, ValueError, ArithmeticError):
            return "its numbers cannot be kept exact when compiled"
        except Exception:  # numba has no one kind of error for what it cannot do
            return "numba cannot take the code, or not all of its functions are marked as rules"
        return "" if same else "its numbers come out otherwise when compiled"


def compilable(programs: Programs, settings: RunSettings, learner: Learner) -> CompilableLearner:
    name = fill(RunConfig, settings).learner
    if is_file(name) and learner.learn is not FROZEN.learn:
        return compilable_learner(programs.of(name), learner)
    return CompilableLearner(learner)


def with_rows(agent: Agent, constants: tuple[Any, ...] | None) -> Agent:
    """A compiled agent as a `CompilableLearner` with these constants needs it."""
    return agent if constants is None else agent._replace(memory=(agent.q.reshape(-1, agent.actions), constants))
