"""What `brain.sweep` needs of a `Task`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from brain.analysis import curves
from brain.analysis.curves import PART_COLUMNS, PLACE_COLUMNS, REWARD
from brain.analysis.task_scores import POINTS, rewards_depend_on
from brain.core.scores import OF_TRAVEL
from brain.core.settings import RunSettings
from brain.core.step import StepConfig
from brain.engine.models import model_of
from brain.engine.setup import Engine
from brain.store.columns import decode_to_csv, relabelled
from brain.sweep.jobs import Job
from brain.tasks.catalogue import task_of
from brain.teaching import LEARNER, NO_SIGNAL, SCRIPTED
from hw.support.config import fill
from hw.support.tables import Table, csv_text

if TYPE_CHECKING:
    from brain.engine.simulator import Simulated, Simulator

_OF_ANY_TASK = ("total_reward", "mean_reward_last_100", "collisions", *OF_TRAVEL)
LOG_STEPS = False
SIMULATED_STEPS_PER_S = 2e6
_RUNS_WITH_ALL_CURVES = 100  # of each condition. More would slow a sweep down, and hardly change a chart


def scores(conditions: Sequence[RunSettings]) -> list[str]:
    shown = [name for settings in conditions for name in Engine(settings).scores_shown()]
    return list(dict.fromkeys([*_OF_ANY_TASK, *shown]))


def steps_per_run(settings: RunSettings) -> int:
    return fill(StepConfig, settings).steps


def robot_seconds(settings: RunSettings) -> float:
    config = fill(StepConfig, settings)
    return 30 + config.steps * (task_of(settings).longest_move_s(config.step_s, settings) + 0.05)


def files(varied: list[str], log_steps: bool, settings: RunSettings) -> dict[str, Sequence[str]]:
    engine = Engine(settings)
    columns: dict[str, Sequence[str]] = {"curves.csv": [*varied, "run", *PART_COLUMNS]}
    columns["score_curves.csv"] = [*varied, "run", "curve_of", "curve_length", *PART_COLUMNS]
    return {**columns, "steps.csv": [*varied, "run", *engine.step_columns]} if log_steps else columns


def require_simulable(settings: RunSettings) -> None:
    model_of(Engine(settings)).world_maker(settings)(0)


def simulator(settings: RunSettings, job_steps: float) -> Simulator:
    from brain.engine.simulator import simulator_for

    return simulator_for(settings, job_steps)


def simulate(simulator: Simulator, job: Job) -> tuple[dict[str, Any], dict[str, bytes]]:
    engine, in_full = simulator.engine, job.run <= _RUNS_WITH_ALL_CURVES
    curved = _curved(engine, job) if in_full else []
    needs_log = any(name not in engine.task.own_scores for name in curved)
    simulated = simulator.run(job.seed, log_steps=job.log_steps or needs_log)
    lines = _curve_lines(job, _columns_of(engine, simulated) if in_full else {REWARD: simulated.rewards}, curved)
    if job.log_steps:
        lines["steps.csv"] = _step_lines(simulator, job, simulated)
    return engine.scores_of(simulated.run), lines


def collect(folder: Path, job: Job) -> dict[str, bytes]:
    engine, table = Engine(job.settings), Table(folder / "steps.csv", [REWARD])
    curved = _curved(engine, job)
    names = [name for name in (REWARD, *engine.marks, *PLACE_COLUMNS, *curved) if name in engine.step_columns]
    lines = _curve_lines(job, dict(zip(names, map(np.asarray, table.arrays(names)))), curved)
    if job.log_steps:
        lines["steps.csv"] = relabelled(folder / "steps.csv", [*job.labels.values(), job.run], dropped=0)
    return lines


def _curved(engine: Engine, job: Job) -> list[str]:
    """The columns of a log that score_curves.csv has: the task's own scores, and the one that ranks the conditions."""
    listed = [name for name, _ in engine.task.scores]
    if listed[0] == POINTS.name and rewards_depend_on(job.settings, job.labels):
        del listed[0]
    return [name for name in curves.columns_of([*listed[:1], *engine.task.own_scores]) if name != REWARD]


def _columns_of(engine: Engine, simulated: Simulated) -> dict[str, Any]:
    """By their names in steps.csv. Without a log, `ended` stands for the time limit too."""
    from brain.engine.simulator import LOGGED

    over, *own = np.transpose(simulated.tallies)
    columns = {REWARD: simulated.rewards, **dict(zip(engine.task.own_scores, own))}
    episodic = bool(engine.task.ended or engine.times_out)
    if len(simulated.log):
        logged = zip([*LOGGED, *engine.task.body.columns], np.transpose(simulated.log))
        return columns | {name: values for name, values in logged if name in engine.step_columns}
    return columns | {"ended": over} if episodic else columns


def _curve_lines(job: Job, log: curves.Log, curved: Sequence[str]) -> dict[str, bytes]:
    lead = csv_text([[*job.labels.values(), job.run]]).removesuffix("\n")

    def line(curve: curves.Curve, *names: str) -> str:
        return ",".join([lead, *names, *map(repr, curve.means), *[""] * (curves.PARTS - len(curve.means))]) + "\n"

    more = curves.curves_in(log, curved, job.settings)
    return {
        "curves.csv": line(curves.curve_of(log[REWARD])).encode(),
        "score_curves.csv": "".join(line(curve, name, str(curve.length)) for name, curve in more.items()).encode(),
    }


def _step_lines(simulator: Simulator, job: Job, simulated: Simulated) -> bytes:
    """The same cells as a single run's steps.csv."""
    from brain.engine.simulator import LOGGED

    marks, sensed = dict(zip(LOGGED, simulated.log.T)), simulated.log.T[len(LOGGED) :]
    state, action, epsilon, next_state, signal = simulated.log.T[:5]
    task, steps = simulator.engine.task, len(state)
    numbers = np.arange(1, steps + 1)
    cells = [numbers, state, action, signal != NO_SIGNAL, epsilon.round(4), simulated.rewards, next_state]
    kinds = [int, task.states, task.actions, [LEARNER, SCRIPTED], float, float, task.states]
    cells += [np.round(values * scale) / scale + 0.0 for values, scale in zip(sensed, task.body.scales)]
    kinds += [float if scale > 1 else int for scale in task.body.scales]
    cells += [*[marks[name] for name in simulator.engine.marks], *simulated.tallies.T[1:]]
    kinds += [*[int] * len(simulator.engine.marks), *[float] * len(task.own_scores)]
    columns = dict(zip(simulator.engine.step_columns, kinds))
    return decode_to_csv([*job.labels.values(), job.run], columns, np.column_stack(cells))
