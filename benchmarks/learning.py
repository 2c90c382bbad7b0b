"""The figures of docs/explanation/learners.md: python -m benchmarks.learning [PART ...]"""

from __future__ import annotations

import argparse
import itertools
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.measure import scratch
from brain.engine.simulator import simulator_for
from brain.engine.standard_drive import standard_drive
from brain.new import examples
from brain.tasks import run_settings
from hw.support.cli import text_table

SEEDS = range(5001, 5101)
TUNING_SEEDS = range(10)
ARENAS = ("boxes", "posts", "rooms", "corner")  # q-replay was tuned in none of these; dyna-q in boxes
SENSORS = ("ir", "ultrasonic")
Q_GRID = {"alpha": (0.05, 0.2, 0.5), "epsilon_decay": (0.9, 0.99, 0.9976), "initial_q": (0, 4, 8), "gamma": (0.7, 0.9)}
ABLATIONS: dict[str, dict[str, Any]] = {
    "q-replay": {},
    "replay_every=1": {"replay_every": 1},
    "replay_steps=0": {"replay_steps": 0},
    "lambda_=0": {"lambda_": 0},
    "optimism=0": {"optimism": 0},
    "all three off": {"replay_steps": 0, "lambda_": 0, "optimism": 0},
    "dyna-q": {"learner": "dyna-q"},
    "dyna-q, planning_steps=0": {"learner": "dyna-q", "planning_steps": 0},
    "dyna-q, dither_cost=0": {"learner": "dyna-q", "dither_cost": 0},
    **{name: {"learner": name} for name in ("cq-lambda", "q-lambda", "sarsa", "q", "random")},
}
# Written after q-replay was tuned. Its rewards are large, all negative and continuous, and a bump ends an episode.
PATROL = '''"""Patrol briskly, without coming close to anything."""
STATES = ["close", "near", "middle", "far"]
ACTIONS = [("fast", 300, 300), ("slow", 120, 120), ("veer", 100, 300), ("left", -150, 150), ("right", 150, -150)]
def state(step):
    return min(3, int(step.distance_cm / 16))
def reward(step):
    if step.bumped:
        return -3000
    return step.left_mm + step.right_mm - 200 - 4 * max(0, 25 - step.distance_cm)
def ended(step):
    return step.bumped
'''


def means(seeds: range = SEEDS, **given: Any) -> dict[str, float]:
    simulator = simulator_for(run_settings(given))
    runs = [simulator.engine.scores_of(simulator.run(seed).run) for seed in seeds]
    return {name: fmean(run[name] for run in runs) for name in ("total_reward", "collisions", "confined")}


def tuned_q(scale: float = 1.0, **given: Any) -> dict[str, float]:
    """The best of Q_GRID for this very task. `scale` is the size of its rewards."""
    grid = [dict(zip(Q_GRID, values), learner="q") for values in itertools.product(*Q_GRID.values())]
    grid = [{**tuning, "initial_q": scale * tuning["initial_q"]} for tuning in grid]
    return means(**given, **max(grid, key=lambda tuning: means(TUNING_SEEDS, **given, **tuning)["total_reward"]))


def cell(scores: dict[str, float]) -> str:
    return f"{scores['total_reward']:.0f} ({scores['confined']:.0%})"


def learners() -> None:
    def row(sensor: str, arena: str) -> list[str]:
        given = {"arena": arena, "sensor": sensor}
        results = means(learner="q", **given), tuned_q(1, **given), means(learner="dyna-q", **given), means(**given)
        return [f"{arena}, {sensor}", *map(cell, results)]

    rows = [row(*case) for case in itertools.product(SENSORS, ARENAS)]
    print(text_table([["total (confined)", "q", "tuned q", "dyna-q", "q-replay"], *rows]))


def ablations() -> None:
    rows = [[name, *(cell(means(sensor=sensor, **given)) for sensor in SENSORS)] for name, given in ABLATIONS.items()]
    print(text_table([["boxes", *SENSORS], *rows]))
    for slant in (40, 60, 90):
        print(f"ultrasonic_slant_deg={slant}:", cell(means(sensor="ultrasonic", ultrasonic_slant_deg=slant)))


def tasks() -> None:
    Path("patrol.py").write_text(PATROL, encoding="utf-8")
    scales = {str(examples()["task"]): 1.0, "patrol.py": -100.0, "line": 1.0, "crawl": 1.0}
    for task, scale in scales.items():
        results = {
            "q": means(task=task, learner="q"),
            "tuned q": tuned_q(scale, task=task),
            "q-replay": means(task=task),
        }
        print(Path(task).stem, {name: round(scores["total_reward"], 1) for name, scores in results.items()}, flush=True)


def demos() -> None:
    for sensor, steps in itertools.product(SENSORS, (200, 2000)):
        settings = run_settings({"sensor": sensor, "steps": steps})
        simulator = simulator_for(settings)
        drives = [standard_drive(settings, simulator.engine.table_of(simulator.run(seed).run)) for seed in SEEDS[:10]]
        print(sensor, steps, {name: round(fmean(drive[name] for drive in drives), 3) for name in drives[0]}, flush=True)


PARTS = {part.__name__: part for part in (learners, ablations, tasks, demos)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Default: all of {', '.join(PARTS)}.")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := set(names) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}")
    with scratch():
        for name in names:
            print(f"\n== {name}", flush=True)
            PARTS[name]()


if __name__ == "__main__":
    main()
