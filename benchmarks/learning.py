"""The figures for `avoid` in docs/learners.md: python -m benchmarks.learning [PART ...]

`learners` and `ablations` give the mean total reward of 100 runs of 2,000 steps, and the share that ended confined.
Tuned q is the best of 54 settings for that row. q-replay was tuned in boxes, and dyna-q in boxes and empty, on other
seeds. dyna-q is told that the bump states are alike, and which moves undo each other.
`demos` gives the test drive's means over ten tables. `pooled` gives a mean and its standard error over 30 lessons.
"""

from __future__ import annotations

import argparse
import itertools
from statistics import fmean, stdev
from typing import Any

from benchmarks.measure import scratch
from brain.engine.setup import Engine
from brain.engine.simulator import Simulator, simulator_for
from brain.engine.standard_drive import standard_drive
from brain.session import start_run
from brain.tasks import run_settings
from hw.support.cli import text_table

SEEDS = range(5001, 5101)
TUNING_SEEDS = range(10)
LESSONS = 30
ARENAS = ("boxes", "posts", "rooms", "corner")  # q-replay and dyna-q were tuned in boxes
SENSORS = ("ir", "ultrasonic")
Q_GRID = {"alpha": (0.05, 0.2, 0.5), "epsilon_decay": (0.9, 0.99, 0.9976), "initial_q": (0, 4, 8), "gamma": (0.7, 0.9)}
ABLATIONS: dict[str, dict[str, Any]] = {
    "dyna-q": {"learner": "dyna-q"},
    "dyna-q, planning_steps=0": {"learner": "dyna-q", "planning_steps": 0},
    "dyna-q, dither_cost=0": {"learner": "dyna-q", "dither_cost": 0},
    **{name: {"learner": name} for name in ("cq-lambda", "q-lambda", "sarsa", "q", "random")},
}


def means(seeds: range = SEEDS, **given: Any) -> dict[str, float]:
    simulator = simulator_for(run_settings(given))
    runs = [simulator.engine.scores_of(simulator.run(seed).run) for seed in seeds]
    return {name: fmean(run[name] for run in runs) for name in ("total_reward", "collisions", "confined")}


def tuned_q(**given: Any) -> dict[str, float]:
    """The best of Q_GRID for this very task."""
    grid = [dict(zip(Q_GRID, values), learner="q") for values in itertools.product(*Q_GRID.values())]
    return means(**given, **max(grid, key=lambda tuning: means(TUNING_SEEDS, **given, **tuning)["total_reward"]))


def cell(scores: dict[str, float]) -> str:
    return f"{scores['total_reward']:.0f} ({scores['confined']:.0%})"


def learners() -> None:
    def row(sensor: str, arena: str) -> list[str]:
        given = {"arena": arena, "sensor": sensor}
        results = means(learner="q", **given), tuned_q(**given), means(learner="dyna-q", **given), means(**given)
        return [f"{arena}, {sensor}", *map(cell, results)]

    rows = [row(*case) for case in itertools.product(SENSORS, ARENAS)]
    print(text_table([["total (confined)", "q", "tuned q", "dyna-q", "q-replay"], *rows]))


def ablations() -> None:
    rows = [[name, *(cell(means(sensor=sensor, **given)) for sensor in SENSORS)] for name, given in ABLATIONS.items()]
    print(text_table([["boxes", *SENSORS], *rows]))
    for slant in (40, 60, 90):
        print(f"ultrasonic_slant_deg={slant}:", cell(means(sensor="ultrasonic", ultrasonic_slant_deg=slant)))


def demos() -> None:
    for sensor, steps in itertools.product(SENSORS, (200, 2000)):
        settings = run_settings({"sensor": sensor, "steps": steps})
        simulator = simulator_for(settings)
        drives = [standard_drive(settings, simulator.engine.table_of(simulator.run(seed).run)) for seed in SEEDS[:10]]
        print(sensor, steps, {name: round(fmean(drive[name] for drive in drives), 3) for name in drives[0]}, flush=True)


def pooled() -> None:
    """What `--policy` makes of a class's logs: reward a step, driven frozen from other starts."""
    for sensor, (bricks, steps) in itertools.product(SENSORS, [(1, 200), (10, 200), (1, 2000)]):
        frozen = run_settings({"sensor": sensor, "steps": 400}) | {"frozen": True}
        driver, rewards = Simulator(Engine(frozen), job_steps=0), []
        for lesson in range(LESSONS):
            folder = f"{sensor}-{bricks}-{steps}-{lesson}"
            for seed in range(lesson * bricks, (lesson + 1) * bricks):
                start_run(run_settings({"sensor": sensor, "steps": steps, "seed": seed}), f"{folder}/{seed}")
            driver.table = start_run(run_settings({"policy": folder, "frozen": True, "steps": 1})).trial.table()
            rewards.append(fmean(driver.run(seed).rewards.mean() for seed in SEEDS[:5]))
        error = stdev(rewards) / LESSONS**0.5
        print(f"{sensor}, {bricks} x {steps} steps: {fmean(rewards):.2f} ± {error:.2f}", flush=True)


PARTS = {part.__name__: part for part in (learners, ablations, demos, pooled)}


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
