"""What `brain.sweep` needs of `avoid`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brain.avoid import rules
from brain.avoid.trial import STEP_COLUMNS
from brain.columns import decode_to_csv, relabelled
from brain.learners import learner_of
from brain.sweep.experiment import Job
from hw.support.errors import UserError
from hw.support.settings import Settings
from hw.support.tables import Table, csv_text
from sim.rover import BATTERY_V
from sim.rover_world import make_world
from sim.rules import RULES

if TYPE_CHECKING:
    from brain.avoid.fast import Run, Simulator

SCORES = ("total_reward", "mean_reward_last_100", "collisions")
EXAMPLE_SCORE = "total_reward"
LOG_STEPS = False
SIMULATED_STEPS_PER_S = 2e6
CURVE_PARTS = 40
CURVE_COLUMNS = [f"part_{part + 1}" for part in range(CURVE_PARTS)]


def steps_per_run(settings: Settings) -> int:
    return settings["steps"]


def robot_seconds(settings: Settings) -> float:
    return 30 + settings["steps"] * (settings["step_s"] + 0.05)


def files(varied: list[str], log_steps: bool, settings: Settings) -> dict[str, Sequence[str]]:
    curves: dict[str, Sequence[str]] = {"curves.csv": [*varied, "run", *CURVE_COLUMNS]}
    return {**curves, "steps.csv": [*varied, "run", *STEP_COLUMNS]} if log_steps else curves


def require_simulable(settings: Settings) -> None:
    if not {learner_of(settings).learn, learner_of(settings).choose} <= set(RULES):
        raise UserError(f"To sweep the learner {settings['learner']}, mark its functions with @sim.rules.rule.")
    make_world(settings, 0)


def simulator(settings: Settings) -> Simulator:
    from brain.avoid.fast import Simulator

    return Simulator(settings)


def simulate(simulator: Simulator, job: Job) -> tuple[dict[str, Any], dict[str, bytes]]:
    run = simulator.run(job.seed, log_steps=job.log_steps)
    lines = {"curves.csv": _curve_line(job, run.rewards)}
    if job.log_steps:
        lines["steps.csv"] = _step_lines(simulator, job, run)
    return rules.scores_of(run.score), lines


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

    edges = np.array(part_edges(len(rewards)))
    return (np.add.reduceat(rewards, edges[:-1]) / (edges[1:] - edges[:-1])).round(4).tolist()


def _curve_line(job: Job, rewards: Any) -> bytes:
    curve = curve_of(rewards)
    return csv_text([[*job.labels.values(), job.run, *curve, *[None] * (CURVE_PARTS - len(curve))]]).encode()


def _step_lines(simulator: Simulator, job: Job, run: Run) -> bytes:
    """The same cells as a single run's steps.csv."""
    import numpy as np

    state, action, epsilon, next_state, bumped, touching, ir, echo, ran_s, x, y, heading = run.log.T
    task, states, steps = simulator.task, rules.state_names(job.settings), len(state)
    wheels = [(speeds[action.astype(int)] * ran_s).round(1) for speeds in (task.left_mm_s, task.right_mm_s)]
    choice = [np.arange(1, steps + 1), state, action, np.zeros(steps), epsilon.round(4), run.rewards, next_state]
    pose = [x.round(1), y.round(1), np.degrees(heading % (2 * np.pi)).round(1)]
    cells = np.column_stack([*choice, bumped, touching, ir, echo, *wheels, np.full(steps, BATTERY_V), *pose])
    kinds = [int, states, job.settings["actions"], ["learner"], float, float, states, int, int, int, *[float] * 7]
    return decode_to_csv([*job.labels.values(), job.run], dict(zip(STEP_COLUMNS, kinds)), cells)
