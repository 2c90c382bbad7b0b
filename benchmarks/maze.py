"""The figures of docs/simulator.md: python -m benchmarks.maze [SEEDS] [WORD]

The example `maze` learns on the emulated brick, with the usual slip. WORD picks the cases whose names hold it.
The control loop and the example were written on its own maze, with other seeds.

It counts the last 10 episodes of each run of 2,000 steps. The rule's runs have 1,100.
"""

from __future__ import annotations

import random
import re
import sys
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.measure import scratch
from brain.engine.trial import PUT_BACK, TaskTrial
from brain.new import examples
from brain.session import begin_trial
from brain.store import q_table
from brain.tasks import run_settings
from hw.support.cli import text_table
from hw.support.settings import Settings
from robot.open import open_robot

LATE_EPISODES = 10
FIRST_SEED = 201
SECOND_MAZE = """
+-+-+-+-+
|   |  G|
+-+ + + +
|       |
+ +-+-+-+
|       |
+-+-+-+ +
|>      |
+-+-+-+-+"""


class Case(NamedTuple):
    maze: str = ""  # a drawing, or the example's own
    random_side: int = 0  # of another maze for each seed
    cell_cm: int = 40
    gyro: bool = True
    given: Settings = {}
    trained: bool = False  # it drives by a frozen table, which the usual robot learned in that maze


CASES = {
    "its own maze": Case(),
    "a second maze": Case(SECOND_MAZE),
    "random, 4 x 4": Case(random_side=4),
    "second, no gyro": Case(SECOND_MAZE, gyro=False),
    "second, no backing off": Case(SECOND_MAZE, given={"back_off_mm": 0}),
    "learned table, no gyro": Case(SECOND_MAZE, gyro=False, trained=True),
    "learned table, no backing off": Case(SECOND_MAZE, given={"back_off_mm": 0}, trained=True),
    "second, gyro drifts 0.02 deg/s": Case(SECOND_MAZE, given={"gyro_drift_deg_s": 0.02}),
    "second, gyro drifts 0.1 deg/s": Case(SECOND_MAZE, given={"gyro_drift_deg_s": 0.1}),
    "second, cells of 30 cm": Case(SECOND_MAZE, cell_cm=30, given={"back_off_mm": 50}),
    "its own maze, by the rule": Case(given={"learner": "maze.py", "steps": 1100}),
}


def random_maze(side: int, seed: int) -> str:
    """One way leads to each cell. The start is at the bottom left, and the goal at the top right."""
    rng, size = random.Random(seed), 2 * side + 1
    marks = [list(("|" + " |" * side) if row % 2 else ("+" + "-+" * side)) for row in range(size)]
    trail, seen = [(size - 2, 1)], {(size - 2, 1)}
    while trail:
        row, column = trail[-1]
        around = [(row + 2, column), (row - 2, column), (row, column + 2), (row, column - 2)]
        fresh = [cell for cell in around if cell not in seen and min(cell) > 0 and max(cell) < size]
        if not fresh:
            trail.pop()
            continue
        trail.append(rng.choice(fresh))
        seen.add(trail[-1])
        marks[(row + trail[-1][0]) // 2][(column + trail[-1][1]) // 2] = " "
    marks[size - 2][1], marks[1][size - 2] = ">", "G"
    return "\n".join(map("".join, marks))


def task_text(case: Case, seed: int) -> str:
    """The example, changed as a user would change it for that case."""
    text = examples()["maze"].read_text(encoding="utf-8")
    maze = random_maze(case.random_side, seed) if case.random_side else case.maze
    if maze:
        arena = {"drawing": maze, "cell_cm": case.cell_cm}
        text = re.sub(r'ARENA = """.*?"""', lambda _: f"ARENA = {arena!r}", text, flags=re.DOTALL)
        text = text.replace("range(3)", "range(4)").replace("% 3", "% 4").replace("12 * x", "16 * x")
    text = text.replace(" 40", f" {case.cell_cm}")
    return text if case.gyro else text.replace("step.gyro_deg", "step.odometry_heading_deg")


def episodes_of(case: Case, seed: int, **given: object) -> list[tuple[bool, int]]:
    """Whether each whole episode of a run reached the goal, and its steps. It writes in the working folder."""
    if case.trained:
        episodes_of(Case(case.maze), seed, backend="sim", emulate=False)
        given = {"policy": q_table.FILE, "frozen": True, "steps": 1100, **given}
    Path("maze.py").write_text(task_text(case, seed), encoding="utf-8")
    settings = run_settings({"task": "maze.py", "backend": "ev3", "emulate": True, "seed": seed, **case.given, **given})
    episodes = []
    with open_robot(settings) as robot:
        trial = begin_trial(settings, robot)
        assert isinstance(trial, TaskTrial)
        while trial.done < trial.total:
            command, now = trial.plan(), trial.run.now
            if command == PUT_BACK:
                episodes.append((now.ended, now.number))
            trial.learn(robot.execute(command), "learner")
    trial.save(".")
    return episodes


def _row(name: str, case: Case, seeds: range) -> list[object]:
    runs = [episodes_of(case, seed)[-LATE_EPISODES:] for seed in seeds]
    solved = [sum(ended for ended, _ in late) for late in runs]
    steps = [steps for late in runs for ended, steps in late if ended]
    good = sum(count >= 9 for count in solved)
    return [name, f"{sum(solved)} of {sum(map(len, runs))}", f"{good} of {len(runs)}", f"{fmean(steps or [0]):.1f}"]


def main() -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + (int(sys.argv[1]) if sys.argv[1:] else 10))
    rows: list[list[object]] = [["", "late episodes solved", "runs with 9 of 10", "steps"]]
    with scratch():
        rows += [_row(name, case, seeds) for name, case in CASES.items() if "".join(sys.argv[2:]) in name]
    print(text_table(rows))


if __name__ == "__main__":
    main()
