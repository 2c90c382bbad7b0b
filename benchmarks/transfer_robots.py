"""What five minutes of an unusual robot's logs are worth: python -m benchmarks.transfer robots

Each seed draws a rigid-body robot from UNUSUAL. It drives for five minutes by a table that was learned in the flat
model, and goes on learning. `adapt` gets those logs and that table, and nothing else. All tables then drive the same
robot, frozen, in other rooms or on other tracks. Seeds below FIRST_SEED were used in development.
"""

from __future__ import annotations

import math
from random import Random
from typing import Any

import numpy as np

from benchmarks.bodies import RIGID, on_all_cores
from benchmarks.pretraining import random_room
from brain.analysis.stats import mean_interval
from brain.engine.simulator import simulator_for
from brain.engine.track_worlds import random_track
from brain.pretrain.session import pretrain
from brain.pretrain.settings import pretrain_settings
from brain.session import start_run
from brain.tasks import run_settings
from brain.transfer.fit.session import Job, carry_out
from hw.support.cli import text_table
from hw.support.settings import Settings

FIRST_SEED, PLACES, LOGGED_S, DRIVEN_S = 8001, 4, 300, 100
TASKS: dict[str, Settings] = {
    "avoid, IR": {"sensor": "ir"},
    "avoid, ultrasonic": {"sensor": "ultrasonic"},
    "line": {"task": "line"},
}
TABLES = "unadapted", "learned on", "no logs", "adapt"
# Each is drawn log-uniformly. The flat model has none of the first three.
_MOTION = {
    "robot_mass_g": (500, 1300),
    "rubber_friction": (0.3, 1.2),
    "motor_inertia": (0.5, 2.0),
    "thinking_s": (0.01, 0.08),
}
UNUSUAL = {
    "avoid, IR": {"ir_surface_factor": (0.4, 2.5), "ir_slant_dimming": (0.2, 3), "ir_wild_rate": (0.01, 0.2)},
    "avoid, ultrasonic": {"ultrasonic_slant_deg": (20, 70), "echo_loss_rate": (0.03, 0.45), "echo_loss_s": (0.15, 1.2)},
    "line": {"tape_percent": (4, 20), "floor_percent": (35, 90), "light_ahead_mm": (35, 110), "light_spot_mm": (7, 25)},
}
_MOST_MISMATCH = 0.12


def unusual(name: str, seed: int) -> Settings:
    """Those of its settings that differ from the usual ones."""
    rng = Random(f"{name} {seed}")
    drawn = {key: math.exp(rng.uniform(*map(math.log, span))) for key, span in (_MOTION | UNUSUAL[name]).items()}
    return {**drawn, "wheel_mismatch": rng.uniform(-_MOST_MISMATCH, _MOST_MISMATCH)}


def _place(name: str, seed: int, number: int) -> Settings:
    return {"arena": (random_track if name == "line" else random_room)(10 * seed + number)}


def trial(case: tuple[str, int]) -> dict[str, Any]:
    """Adapt's summary, with each table's points and metres a minute."""
    name, seed = case
    task, stem = {**TASKS[name], "seed": seed, "report": False}, f"{name}-{seed}"
    robot, step_s = {**task, **RIGID, **unusual(*case)}, run_settings(task)["step_s"]
    learned = start_run(run_settings(task), f"{stem}-learned").folder
    logged = {**robot, **_place(name, seed, 0), "policy": learned, "steps": round(LOGGED_S / step_s)}
    logs = start_run(run_settings(logged), f"{stem}-logs").folder
    fit = carry_out(Job("adapt", [logs], out=f"{stem}-adapted", cores=1), {"policy": learned, "seed": seed})
    pretrained = pretrain(pretrain_settings(task)[0], None, f"{stem}-pretrained", 1)[0]
    tables = dict(zip(TABLES, (learned, logs, pretrained, fit["folder"])))

    def scores(table: str, place: int) -> list[float]:
        driven = {**robot, **_place(name, seed, place), "policy": table, "frozen": True}
        simulator = simulator_for(run_settings({**driven, "steps": round(DRIVEN_S / step_s)}))
        totals = simulator.engine.scores_of(simulator.run(seed).run)
        return [60 * totals[score] / DRIVEN_S for score in ("total_reward", "made_good_m")]

    places = range(1, 1 + PLACES)
    return fit | {key: np.mean([scores(table, place) for place in places], axis=0) for key, table in tables.items()}


def compare(robots: int) -> str:
    seeds = range(FIRST_SEED, FIRST_SEED + robots)
    rows = [row_of(name, on_all_cores(trial, [(name, seed) for seed in seeds])) for name in TASKS]
    header = ["Task", *TABLES, "Lead over unadapted", "Over no logs", "Gap found", "Old table kept"]
    return f"Points / metres a minute, and adapt's lead in points with its 95% interval\n{text_table([header, *rows])}"


def row_of(name: str, trials: list[dict[str, Any]]) -> list[str]:
    scores = {table: np.array([each[table] for each in trials]) for table in TABLES}
    means = ["{:.0f} / {:.1f}".format(*values.mean(axis=0)) for values in scores.values()]
    leads = [mean_interval((scores["adapt"] - scores[rival])[:, 0]) for rival in ("unadapted", "no logs")]
    counts = [f"{sum(each[key] for each in trials)} of {len(trials)}" for key in ("gap", "kept")]
    return [name, *means, *(f"{lead:.0f} ± {half:.0f}" for lead, half in leads), *counts]
