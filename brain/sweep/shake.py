"""What `brain.sweep` needs of `shake`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from brain.core.settings import RunConfig, RunSettings
from brain.shake import CONDITIONS, records
from brain.shake.config import ShakeConfig
from brain.shake.episode import scores_of
from brain.shake.moves import Moves
from brain.store.columns import Columns, decode_to_csv, relabelled
from brain.sweep.jobs import Job
from hw.support.config import fill

if TYPE_CHECKING:
    from brain.shake.simulator import ShakeSimulator

LOG_STEPS = True
SIMULATED_STEPS_PER_S = 8e6
_USUAL_MOVES = 90
_REFILL_S = 30


def scores(conditions: Sequence[RunSettings]) -> Sequence[str]:
    return ("total_reward", "mean_reward", "mean_time_s", "mean_time_first_50_s", "success_rate", "interventions")


def steps_per_run(settings: RunSettings) -> int:
    config = fill(ShakeConfig, settings)
    return config.episodes * min(_USUAL_MOVES, config.max_steps_per_episode)


def robot_seconds(settings: RunSettings) -> float:
    config = fill(ShakeConfig, settings)
    return steps_per_run(settings) * config.arm.dt_seconds + config.episodes * _REFILL_S


def files(varied: list[str], log_steps: bool, settings: RunSettings) -> dict[str, Sequence[str]]:
    return {name: [*records.FIRST_COLUMNS, *columns] for name, columns in _files(Moves(settings), log_steps).items()}


def require_simulable(settings: RunSettings) -> None:
    Moves(settings).require_within_limits()


def simulator(settings: RunSettings, job_steps: float) -> ShakeSimulator:
    from brain.shake.simulator import ShakeSimulator

    return ShakeSimulator(settings, job_steps)


def simulate(simulator: ShakeSimulator, job: Job) -> tuple[dict[str, float], dict[str, bytes]]:
    run = simulator.run(job.seed, log_steps=job.log_steps)
    rows = {"episodes.csv": run.episode_rows, "steps.csv": run.step_rows, "interventions.csv": run.intervention_rows}
    logged = _files(simulator.moves, job.log_steps)
    return scores_of(run.coach, run.episode), {
        name: decode_to_csv(_first_cells(job), logged[name], rows[name]) for name in logged
    }


def collect(folder: Path, job: Job) -> dict[str, bytes]:
    logged = _files(Moves(job.settings), job.log_steps)
    return {name: relabelled(folder / name, _first_cells(job), len(records.FIRST_COLUMNS)) for name in logged}


def _first_cells(job: Job) -> list[object]:
    """The condition is Q, CQ or the learner's name, and whatever else was varied."""
    learner = fill(RunConfig, job.settings).learner
    others = [f"{name}={label}" for name, label in job.labels.items() if name != "learner"]
    return [" ".join([CONDITIONS.get(learner, learner), *others]), job.run]


def _files(moves: Moves, log_steps: bool) -> dict[str, Columns]:
    return {
        name: columns for name, columns in records.data_set_files(moves).items() if log_steps or name != "steps.csv"
    }
