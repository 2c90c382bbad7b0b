"""The figures of docs/explanation/learners.md and of pretraining: python -m benchmarks.learning [PART ...]"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.brick import VALGRIND
from benchmarks.measure import brick_environment, scratch
from brain.engine.simulator import simulator_for
from brain.engine.standard_drive import standard_drive
from brain.new import examples
from brain.session import start_run
from brain.tasks import TASKS, run_settings
from hw.support.cli import text_table
from tests.brick import PYTHON35

SEEDS = range(5001, 5101)
TUNING_SEEDS = range(10)
ARENAS = ("boxes", "posts", "rooms", "corner")  # q-replay was tuned in none of these; dyna-q in boxes
SENSORS = ("ir", "ultrasonic")
Q_GRID = {"alpha": (0.05, 0.2, 0.5), "epsilon_decay": (0.9, 0.99, 0.9976), "initial_q": (0, 4, 8), "gamma": (0.7, 0.9)}
ABLATIONS: dict[str, dict[str, Any]] = {
    "q-replay": {},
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
# Unlike the simulator's robot, and never told to pretraining.
OTHER_BRICKS = (
    {"arena": "posts", "wheel_diameter_mm": 43.2, "speed_mm_s": 280, "ir_surface_factor": 1.3},
    {"arena": "rooms", "track_mm": 150, "wheel_mismatch": 0.06, "ir_surface_factor": 0.8, "ultrasonic_slant_deg": 50},
    {"arena": "boxes", "track_mm": 105, "wheel_slip": 0.2, "motor_lag_s": 0.08, "ultrasonic_slant_deg": 35},
)
BRICK_SEEDS = range(5001, 5003)
COST = """
import sys
from brain.tasks import open_trial, run_settings
from sim.rng import below, generator
engine = open_trial(run_settings({"seed": 1})).engine
agent, rng, learner, state = engine.new_run(1).agent, generator(1, "cost"), engine.learner, 0
for step in range(int(sys.argv[1])):
    action = learner.choose(agent, state) if step < 200 or "choose" in sys.argv else 0
    last_state, state = state, below(rng, 10)
    if step < 200 or "learn" in sys.argv:
        learner.learn(agent, last_state, action, (1.0, 0.5, 0.0, -5.0)[(state + action) % 4], state)
"""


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
    rows = [["total (confined)", "q", "tuned q", "dyna-q", "q-replay"]]
    for sensor, arena in itertools.product(SENSORS, ARENAS):
        given = {"arena": arena, "sensor": sensor}
        results = means(learner="q", **given), tuned_q(1, **given), means(learner="dyna-q", **given), means(**given)
        rows.append([f"{arena}, {sensor}", *map(cell, results)])
    print(text_table(rows))


def ablations() -> None:
    rows = [[name, *(cell(means(sensor=sensor, **given)) for sensor in SENSORS)] for name, given in ABLATIONS.items()]
    print(text_table([["boxes", *SENSORS], *rows]))
    for slant in (40, 60, 90):
        print(f"ultrasonic_slant_deg={slant}:", cell(means(sensor="ultrasonic", ultrasonic_slant_deg=slant)))


def tasks() -> None:
    Path("patrol.py").write_text(PATROL, encoding="utf-8")
    scales = {
        str(examples()["task"]): 1.0,
        "patrol.py": -100.0,
        **{name: 1.0 for name in ("line", "crawl") if name in TASKS},
    }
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


def pretraining() -> None:
    for sensor in SENSORS:
        before = sum(os.times()[2:4])
        words = "brain.pretrain", "--seed", "2027", "--set", f"sensor={sensor}", "--out", sensor, "--json"
        summary = json.loads(subprocess.run([sys.executable, "-m", *words], stdout=subprocess.PIPE, check=True).stdout)
        print(f"{sensor}: {sum(os.times()[2:4]) - before:.1f} s of CPU;", summary["test_drive"])
        ways = {
            "q": {"learner": "q"},
            "q-replay": {},
            "frozen": {"policy": sensor, "frozen": True},
            "on": {"policy": sensor},
        }
        for name, way in ways.items():
            simulated = [means(sensor=sensor, **way, **brick) for brick in OTHER_BRICKS]
            emulated = [
                _on_a_brick(seed, sensor=sensor, **way, **brick) for brick in OTHER_BRICKS for seed in BRICK_SEEDS
            ]
            for where, runs in (("simulated", simulated), ("emulated", emulated)):
                print(
                    f"  {name}, {where}:",
                    {score: round(fmean(run[score] for run in runs), 3) for score in simulated[0]},
                    flush=True,
                )


def _on_a_brick(seed: int, **given: Any) -> dict[str, Any]:
    return start_run(run_settings({**given, "seed": seed, "backend": "ev3", "emulate": True}), quiet=True).summary


def cost() -> None:
    environment = brick_environment(Path.cwd())

    def instructions(*parts: str) -> int:
        words = *VALGRIND, PYTHON35, "-c", COST, "1200", *parts
        done = subprocess.run(words, env=environment, capture_output=True, encoding="utf-8", check=True)
        return int(re.findall(r"I +refs: +([\d,]+)", done.stderr)[0].replace(",", ""))

    idle = instructions()
    for parts in (["choose"], ["choose", "learn"]):
        print(f"{' and '.join(parts)}: {(instructions(*parts) - idle) / 1000:,.0f} instructions a step")


PARTS = {part.__name__: part for part in (learners, ablations, tasks, demos, pretraining, cost)}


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
