"""What `brain.sweep` needs of a `Task`."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brain.core.scores import OF_TRAVEL
from brain.core.settings import RunSettings
from brain.core.step import StepConfig
from brain.engine.models import model_of
from brain.engine.setup import Engine
from brain.store.columns import decode_to_csv, relabelled
from brain.sweep.jobs import Job
from hw.support.config import fill
from hw.support.tables import Table, csv_text

if TYPE_CHECKING:
    from brain.engine.simulator import Simulated, Simulator

_OF_ANY_TASK = ("total_reward", "mean_reward_last_100", "collisions", *OF_TRAVEL)
EXAMPLE_SCORE = "total_reward"
LOG_STEPS = False
SIMULATED_STEPS_PER_S = 2e6
CURVE_PARTS = 40
CURVE_COLUMNS = [f"part_{part + 1}" for part in range(CURVE_PARTS)]


def scores(conditions: Sequence[RunSettings]) -> list[str]:
    shown = [name for settings in conditions for name in Engine(settings).scores_shown()]
    return list(dict.fromkeys([*_OF_ANY_TASK, *shown]))


def steps_per_run(settings: RunSettings) -> int:
    return fill(StepConfig, settings).steps


def robot_seconds(settings: RunSettings) -> float:
    config = fill(StepConfig, settings)
    return 30 + config.steps * (config.step_s + 0.05)


def files(varied: list[str], log_steps: bool, settings: RunSettings) -> dict[str, Sequence[str]]:
    curves: dict[str, Sequence[str]] = {"curves.csv": [*varied, "run", *CURVE_COLUMNS]}
    return {**curves, "steps.csv": [*varied, "run", *Engine(settings).step_columns]} if log_steps else curves


def require_simulable(settings: RunSettings) -> None:
    model_of(Engine(settings)).world_maker(settings)(0)


def simulator(settings: RunSettings) -> Simulator:
    from brain.engine.simulator import simulator_for

    return simulator_for(settings)


def simulate(simulator: Simulator, job: Job) -> tuple[dict[str, Any], dict[str, bytes]]:
    simulated = simulator.run(job.seed, log_steps=job.log_steps)
    lines = {"curves.csv": _curve_line(job, simulated.rewards)}
    if job.log_steps:
        lines["steps.csv"] = _step_lines(simulator, job, simulated)
    return simulator.engine.scores_of(simulated.run), lines


def collect(folder: Path, job: Job) -> dict[str, bytes]:
    (rewards,) = Table(folder / "steps.csv", ["reward"]).numbers("reward")
    lines = {"curves.csv": _curve_line(job, rewards)}
    if job.log_steps:
        lines["steps.csv"] = relabelled(folder / "steps.csv", [*job.labels.values(), job.run], dropped=0)
    return lines


def part_edges(steps: int) -> list[int]:
    """Where each part of a learning curve starts, and where the last one ends."""
    parts = min(CURVE_PARTS, steps)
    return [steps * part // parts for part in range(parts + 1)]


def curve_of(rewards: Any) -> list[float]:
    """The mean reward in each part of a run."""
    import numpy as np

    starts, lengths = _parts(len(rewards))
    return (np.add.reduceat(rewards, starts) / lengths).round(4).tolist()


@functools.lru_cache(64)
def _parts(steps: int) -> tuple[Any, Any]:
    import numpy as np

    edges = np.array(part_edges(steps))
    return edges[:-1], np.diff(edges)


def _curve_line(job: Job, rewards: Any) -> bytes:
    curve = list(map(repr, curve_of(rewards)))
    lead = csv_text([[*job.labels.values(), job.run]]).removesuffix("\n")
    return (",".join([lead, *curve, *[""] * (CURVE_PARTS - len(curve))]) + "\n").encode()


def _step_lines(simulator: Simulator, job: Job, simulated: Simulated) -> bytes:
    """The same cells as a single run's steps.csv."""
    import numpy as np

    state, action, epsilon, next_state, *others = simulated.log.T
    marks, sensed = dict(zip(("explored", "ended", "cut_off"), others)), others[3:]
    task, steps = simulator.engine.task, len(state)
    numbers = np.arange(1, steps + 1)
    cells = [numbers, state, action, np.zeros(steps), epsilon.round(4), simulated.rewards, next_state]
    kinds = [int, task.states, task.actions, ["learner"], float, float, task.states]
    cells += [np.round(values * scale) / scale for values, scale in zip(sensed, task.body.scales)]
    kinds += [float if scale > 1 else int for scale in task.body.scales]
    cells += [*[marks[name] for name in simulator.engine.marks], *simulated.tallies.T[1:]]
    kinds += [*[int] * len(simulator.engine.marks), *[float] * len(task.own_scores)]
    columns = dict(zip(simulator.engine.step_columns, kinds))
    return decode_to_csv([*job.labels.values(), job.run], columns, np.column_stack(cells))
