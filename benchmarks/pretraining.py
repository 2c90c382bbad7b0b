"""The figures of docs/explanation/pretraining.md: python -m benchmarks.pretraining [SEEDS]

Each pretrained table drives emulated bricks whose wheels, walls and arenas it was not told of, with SEEDS runs on each.
"""

from __future__ import annotations

import os
import sys
from statistics import fmean
from typing import Any

from benchmarks.bodies import EMULATED, driven, on_all_cores
from benchmarks.measure import cost_of, scratch
from hw.support.cli import text_table

SENSORS = {"ir": "IR", "ultrasonic": "Ultrasonic"}
OTHER_BRICKS = (
    {"arena": "posts", "wheel_diameter_mm": 43.2, "speed_mm_s": 280, "ir_surface_factor": 1.3},
    {"arena": "rooms", "track_mm": 150, "wheel_mismatch": 0.06, "ir_surface_factor": 0.8, "ultrasonic_slant_deg": 50},
    {"arena": "boxes", "track_mm": 105, "wheel_slip": 0.2, "motor_lag_s": 0.08, "ultrasonic_slant_deg": 35},
)
FIRST_SEED = 6001
_SCORES = "total_reward", "collisions", "confined"
_PRETRAIN = sys.executable, "-m", "brain.pretrain", "--seed", 2027


def pretrain_and_time() -> None:
    """Leaves a table for each sensor, in a folder of its name."""
    cost_of(sys.executable, "-c", "import matplotlib.font_manager", env=_with_own_cache())  # a run has done that
    for name, words in (
        ("The first time", ("--out", "ir")),
        ("After that", ("--set", "sensor=ultrasonic", "--out", "ultrasonic")),
    ):
        cost = cost_of(*_PRETRAIN, *words, env=_with_own_cache())
        print(f"{name}: {cost.cpu_s:.1f} s of CPU, {cost.wall_s:.1f} s", flush=True)


def _with_own_cache() -> dict[str, str]:
    return {**os.environ, "XDG_CACHE_HOME": os.path.abspath("cache")}


def _scores(given: dict[str, Any]) -> dict[str, Any]:
    return driven({**given, **EMULATED})[0].scores()


def compare(seeds: int) -> None:
    bricks = [{**brick, "seed": FIRST_SEED + number} for brick in OTHER_BRICKS for number in range(seeds)]
    rows = [["Sensor", "Robot", "Total reward", "Lowest", "Collisions", "Confined"]]
    for sensor, title in SENSORS.items():
        policy = os.path.abspath(sensor)
        robots: dict[str, dict[str, Any]] = {
            "q, from nothing": {"learner": "q"},
            "q-replay, from nothing": {},
            "Pretrained and frozen": {"policy": policy, "frozen": True},
            "Pretrained, learning on": {"policy": policy},
        }
        for name, robot in robots.items():
            runs = on_all_cores(_scores, [{"sensor": sensor, **robot, **brick} for brick in bricks])
            totals, collisions, confined = ([run[score] for run in runs] for score in _SCORES)
            figures = fmean(totals), min(totals), fmean(collisions)
            rows.append([title, name, *[f"{figure:.0f}" for figure in figures], f"{fmean(confined):.0%}"])
    print(f"Means of {len(bricks)} runs of 2000 steps:\n{text_table(rows)}")


def main(seeds: str = "4") -> None:
    with scratch():
        pretrain_and_time()
        compare(int(seeds))


if __name__ == "__main__":
    main(*sys.argv[1:])
