"""The figures of docs/pretraining.md: python -m benchmarks.pretraining [SEEDS]

Tables that were pretrained in the flat model drive rigid-body robots, each built afresh by its seed, in rooms that
pretraining never meets. Pretraining and the rival rule were tuned with the seeds and rooms of TUNING.
"""

from __future__ import annotations

import itertools
import os
import sys
from pathlib import Path
from random import Random
from statistics import fmean, stdev
from typing import Any

from benchmarks.bodies import RIGID, on_all_cores
from benchmarks.measure import cost_of, scratch
from brain.engine.rover_worlds import any_arena
from brain.engine.simulator import simulator_for
from brain.pretrain.session import pretrain
from brain.pretrain.settings import pretrain_settings
from brain.tasks import run_settings
from hw.support.cli import text_table
from hw.support.settings import Settings

SENSORS = {"ir": "IR", "ultrasonic": "Ultrasonic"}
TUNING, FIRST_SEED, TABLES = range(12), 6001, 6
ROOMS = ("posts", "rooms", "corner")
CAREFUL_RULE = str(Path(__file__).with_name("tasks") / "escape_rule.py")
RULE_GRID = {"close_cm": (30, 40, 50, 60), "near_cm": (0, 65), "spin_steps": (1, 2), "back_steps": (0, 1, 2)}
RULE_GRID["turn_steps"] = 1, 2, 4
FINALISTS = 6
# Pretraining in a world where a slant hides little, and bumpers are round.
NAIVE = {"ir": {"ir_slant_dimming": 0}, "ultrasonic": {"ultrasonic_slant_deg": 61, "memory": "none"}}
_SCORES = "total_reward", "collisions", "made_good_m"
_PRETRAIN = sys.executable, "-m", "brain.pretrain", "--seed", 2027


def pretrain_and_time() -> None:
    cost_of(sys.executable, "-c", "import matplotlib.font_manager", env=_with_own_cache())  # a run has done that
    for name, words in (
        ("The first time", ("--out", "ir")),
        ("After that", ("--set", "sensor=ultrasonic", "--out", "ultrasonic")),
    ):
        cost = cost_of(*_PRETRAIN, *words, env=_with_own_cache())
        print(f"{name}: {cost.cpu_s:.1f} s of CPU, {cost.wall_s:.1f} s", flush=True)


def _with_own_cache() -> dict[str, str]:
    return {**os.environ, "XDG_CACHE_HOME": os.path.abspath("cache")}


def random_room(seed: int) -> Settings:
    return {name: value for name, value in any_arena(Random(seed)).items() if value}


def held_out(seeds: int) -> list[Settings]:
    """Every other one is in a built-in room."""
    numbered = enumerate(range(FIRST_SEED, FIRST_SEED + seeds))
    return [{"seed": seed, "arena": random_room(seed) if n % 2 else ROOMS[n // 2 % 3]} for n, seed in numbered]


def _scores(given: Settings) -> dict[str, Any]:
    simulator = simulator_for(run_settings(given))
    return simulator.engine.scores_of(simulator.run(given["seed"]).run)


def tuned_rule(sensor: str) -> Settings:
    """The constants that earn most: the best few of a grid in the flat model, and the best of those on rigid bodies."""

    def points(world: Settings, constants: Settings) -> float:
        rule = {"learner": CAREFUL_RULE, "sensor": sensor, "steps": 600, **constants, **world}
        return fmean(_scores({**rule, "seed": seed, "arena": random_room(seed)})["total_reward"] for seed in TUNING)

    grid = [dict(zip(RULE_GRID, values)) for values in itertools.product(*RULE_GRID.values())]
    finalists = sorted(grid, key=lambda constants: -points({"bumper_width_mm": 150}, constants))[:FINALISTS]
    return max(finalists, key=lambda constants: points(RIGID, constants))


def pretrained(name: str, given: Settings) -> list[Settings]:
    """Tables from several seeds, which take turns."""
    seeds = range(FIRST_SEED, FIRST_SEED + TABLES)
    folders = [pretrain(pretrain_settings({**given, "seed": n})[0], None, f"{name}-{n}", 1)[0] for n in seeds]
    return [{"policy": os.path.abspath(folder)} for folder in folders]


def frozen(tables: list[Settings]) -> list[Settings]:
    return [{**table, "frozen": True} for table in tables]


def compare(seeds: int) -> None:
    rows = [["Sensor", "Robot", *[f"{name}, {world}" for world in ("flat", "3D") for name in _SCORES]]]
    for sensor, title in SENSORS.items():
        tables, rule = pretrained(sensor, {"sensor": sensor}), tuned_rule(sensor)
        naive = pretrained("naive-" + sensor, {"sensor": sensor, "bumper_width_mm": 0, **NAIVE[sensor]})
        print(f"The careful rule with {title}: {rule}", flush=True)
        robots: dict[str, list[Settings]] = {
            "Learning from nothing": [{}],
            "--learner rule": [{"learner": "rule"}],
            "A careful rule, tuned in 3D": [{"learner": CAREFUL_RULE, **rule}],
            "Pretrained and frozen": frozen(tables),
            "Pretrained, learning on": tables,
            "Pretrained naively, and frozen": frozen(naive),
        }
        for name, turns in robots.items():
            cases = [
                {"sensor": sensor, **room, **robot} for room, robot in zip(held_out(seeds), itertools.cycle(turns))
            ]
            cells = []
            for world in ({}, RIGID):
                runs = on_all_cores(_scores, [case | world for case in cases])
                by_score = [[run[score] for run in runs] for score in _SCORES]
                cells += [f"{fmean(values):.0f} ± {stdev(values) / seeds**0.5:.0f}" for values in by_score]
            rows.append([title, name, *cells])
    print(f"Means of {seeds} runs of 2000 steps, with their standard errors:\n{text_table(rows)}")


def main(seeds: str = "18") -> None:
    with scratch():
        pretrain_and_time()
        compare(int(seeds))


if __name__ == "__main__":
    main(*sys.argv[1:])
