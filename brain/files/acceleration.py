"""Compiling is an optimisation: users' code is compiled only if numba can take it, and then gives the same run."""

from __future__ import annotations

import contextlib
import math
import warnings
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from brain.core.settings import CODE_SETTINGS, RunConfig, RunSettings, TableConfig, is_file
from brain.files.programs import Programs
from brain.files.translate import CompilableLearner, NotCompilable, compilable_learner
from brain.jit.compiler import is_ours
from brain.learners import FROZEN, Learner
from brain.learners.agent import Agent
from hw.support.config import fill
from sim.rules import Floats

Result = TypeVar("Result")
_verdicts: dict[Any, str] = {}  # for the rules that have been tried, why they cannot be compiled
REFUSED_FILES: dict[str, str] = {}  # a sweep tells its workers, so that each need not fail to compile them again


class Accelerated(ABC, Generic[Result]):
    """Simulated runs of one condition."""

    slow_because = ""

    @abstractmethod
    def compile(self) -> tuple[Any, ...]:
        """Gets ready for compiled runs, and returns the rules that they are made of. May raise `NotCompilable`."""

    @abstractmethod
    def play(self, compiled: bool, seed: int, length: int, logging: bool) -> Result:
        """One run of `length` steps or episodes."""

    @abstractmethod
    def numbers_of(self, result: Result) -> Floats:
        """The numbers of a run that a mistake in a rule would spoil."""

    def fastest(self, seed: int, length: int, logging: bool) -> Result:
        if not self.slow_because:
            # An error, or a number that is not finite, is a mistake in a user's file, which the interpreter explains.
            with contextlib.suppress(IndexError, ValueError, ArithmeticError):
                result = self.play(True, seed, length, logging)
                if math.isfinite(self.numbers_of(result).sum()):
                    return result
        return self.play(False, seed, length, logging)

    def accelerate(self, settings: RunSettings, sample_length: int) -> None:
        """Tries a run of `sample_length` both ways, the first time that it meets some code of the user's."""
        sources = settings.files.sources
        files = repr(
            [*map(settings.get, CODE_SETTINGS), settings.get("teaching"), fill(TableConfig, settings).frozen, sources]
        )
        self.slow_because = REFUSED_FILES.get(files) or self._refusal(settings, sample_length)
        if self.slow_because and sources:
            REFUSED_FILES[files] = self.slow_because

    def _refusal(self, settings: RunSettings, sample_length: int) -> str:
        try:
            rules = self.compile()
        except NotCompilable as refusal:
            return str(refusal)
        if rules not in _verdicts and not all(map(is_ours, rules)):
            _verdicts[rules] = self._try_out(settings, sample_length)
        return _verdicts.get(rules, "")

    def _try_out(self, settings: RunSettings, length: int) -> str:
        def sample(compiled: bool) -> list[float]:
            return list(self.numbers_of(self.play(compiled, fill(RunConfig, settings).seed or 0, length, False)))

        expected = sample(compiled=False)  # where a mistake in the code gets its message
        try:
            with warnings.catch_warnings(action="ignore"):
                same = sample(compiled=True) == expected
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
