"""One run of a sweep, and what a task must offer to be swept."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

from brain.core.settings import RunSettings
from brain.tasks.catalogue import kind_of_task

Lines: TypeAlias = dict[str, bytes]  # of CSV, by file name


class Job(NamedTuple):
    run: int
    seed: int
    labels: dict[str, Any]  # the condition's varied settings, as results.csv shows them
    settings: RunSettings
    log_steps: bool
    scores: Sequence[str]  # the columns of results.csv


class AnySimulator(Protocol):
    @property
    def slow_because(self) -> str:
        """Why its runs hold on to Python, and so need a process for each core. Empty if it can be compiled."""

    @property
    def compiled(self) -> bool: ...


class TaskSweep(Protocol):
    """A task's module `sweep`, which is light to import. New columns go last, so that an older sweep can go on."""

    LOG_STEPS: bool  # the default of that setting
    SIMULATED_STEPS_PER_S: float

    def scores(self, conditions: Sequence[RunSettings]) -> Sequence[str]:
        """The columns of results.csv."""

    def steps_per_run(self, settings: RunSettings) -> int: ...

    def robot_seconds(self, settings: RunSettings) -> float: ...

    def files(self, varied: list[str], log_steps: bool, settings: RunSettings) -> dict[str, Sequence[str]]:
        """The columns of its other CSV files."""

    def require_simulable(self, settings: RunSettings) -> None: ...

    def simulator(self, settings: RunSettings, job_steps: float) -> AnySimulator: ...

    def simulate(self, simulator: Any, job: Job) -> tuple[dict[str, Any], Lines]:
        """A run's scores, and its lines for those files."""

    def collect(self, folder: Path, job: Job) -> Lines:
        """Those lines for a run made on a robot."""


def task_sweep(task: str) -> TaskSweep:
    """Imports only the one that is needed, since dock's takes half a second."""
    kind = kind_of_task(task)
    if kind == "dock":
        from brain.sweep import dock

        return dock
    from brain.sweep import shake
    from brain.sweep import task as any_task

    return shake if kind == "shake" else any_task
