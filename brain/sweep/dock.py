"""What `brain.sweep` needs of `dock`. Its planners are compiled already, so a run is an ordinary trial."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from brain.core.settings import RunSettings
from brain.engine.model import simulated
from brain.plan.dock.trial import DockTrial, DockTrialConfig
from brain.session import begin_trial, unattended
from brain.store.columns import relabelled
from brain.sweep.jobs import Job, Lines
from hw.support.config import fill
from hw.support.tables import csv_text
from robot.open import open_robot

LOG_STEPS = False
SIMULATED_STEPS_PER_S = 100.0
_USUAL_STEPS = 40
_PUT_DOWN_S = 20


class DockSimulator(NamedTuple):
    settings: RunSettings
    job_steps: float
    slow_because: str = ""
    compiled: bool = True  # most of a step is the search, so threads can share one model and one compile


def scores(conditions: Sequence[RunSettings]) -> Sequence[str]:
    return ("right_rate", "mean_steps", "mean_bumps", "planning_ms_per_step")


def steps_per_run(settings: RunSettings) -> int:
    return fill(DockTrialConfig, settings).episodes * _USUAL_STEPS


def robot_seconds(settings: RunSettings) -> float:
    return steps_per_run(settings) + fill(DockTrialConfig, settings).episodes * _PUT_DOWN_S


def files(varied: list[str], log_steps: bool, settings: RunSettings) -> dict[str, Sequence[str]]:
    return {name: [*varied, "run", *DockTrial.columns[name]] for name in _logged(log_steps)}


def require_simulable(settings: RunSettings) -> None:
    with open_robot(settings) as robot:
        begin_trial(settings, robot)


simulator = DockSimulator


def simulate(simulator: DockSimulator, job: Job) -> tuple[dict[str, Any], Lines]:
    settings = simulated(simulator.settings, job.seed)
    rows: dict[str, list[Any]] = collections.defaultdict(list)
    with open_robot(settings) as robot:
        trial = begin_trial(settings, robot)
        for logged in unattended(trial, robot):
            for name, added in logged.items():
                rows[name] += [[*job.labels.values(), job.run, *row] for row in added]
    return trial.scores(), {name: csv_text(rows[name]).encode() for name in _logged(job.log_steps)}


def collect(folder: Path, job: Job) -> Lines:
    return {name: relabelled(folder / name, [*job.labels.values(), job.run], 0) for name in _logged(job.log_steps)}


def _logged(log_steps: bool) -> list[str]:
    return ["episodes.csv", "steps.csv"] if log_steps else ["episodes.csv"]
