"""The default learner beside `q` tuned for each task: python -m benchmarks.yardstick [usual|set-aside] [NAME=VALUE ...]

A return is an episode's on a textbook task, and a step's on a robot. The late return is that of a run's last quarter.
Whoever changes the learner should look at the tasks that are set aside only when it is finished.

Figures are means of 100 runs. The learner has its defaults, unless a task's file or NAME=VALUE sets others, and gamma
is 0.99 on the textbook tasks. `Verdict` defines the columns. Two parts of q-replay have no setting: to measure its
forgetting, or its start by stretches, change `_FIRST_FORGETTING` or `TESTING_STEPS` in brain/learners/replay.py.
Forgetting saves runs on wall, light and swing. The start by stretches helps park and the ultrasonic sensor, and costs
a quarter of the return on the corridor, whose states hide nothing.
"""

from __future__ import annotations

import functools
import itertools
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import textbook
from benchmarks.textbook import Textbook, toy_text
from brain.engine.simulator import simulator_for
from brain.learners import LEARNERS
from brain.new import examples
from brain.tasks import run_settings
from hw.support.cli import text_table
from hw.support.settings import parse_value
from sim.rules import Floats

SEEDS = range(7001, 7101)
TUNING_SEEDS = range(10)
TEXTBOOK_GAMMA = 0.99
ALPHAS = (0.05, 0.2, 0.5, 1.0)
EXPLORING_SHARES = (0.005, 0.05, 0.2)  # of the run, in which epsilon falls to 1/e


class Returns(NamedTuple):
    """Of each run."""

    whole: Floats
    late: Floats


def _returns(rewards: Floats, over: Floats) -> Returns:
    def mean_from(first: int, so_far: Floats, ends: Floats) -> float:
        return float(np.diff(so_far[ends], prepend=0.0)[ends >= first].mean())

    runs = [(np.cumsum(own), np.flatnonzero(ends)) for own, ends in zip(rewards, over)]
    return Returns(*(np.array([mean_from(first, *run) for run in runs]) for first in (0, rewards.shape[1] * 3 // 4)))


class OnTextbook:
    def __init__(self, make: Callable[[], Textbook], steps: int, high_value: float) -> None:
        """`high_value` is about the best that a state is worth. Tuning tries it as `initial_q`."""
        self._make, self.steps, self.high_value = functools.cache(make), steps, high_value

    def optimum(self) -> float | None:
        return self._make().optimum()

    def returns(self, seeds: Sequence[int], **given: Any) -> Returns:
        settings = run_settings({"gamma": TEXTBOOK_GAMMA, **given})
        return _returns(*self._make().play(LEARNERS[settings["learner"]], settings, self.steps, seeds))


class OnRobot:
    def __init__(self, high_value: float, task: str | Path, **given: Any) -> None:
        self.high_value, self.given = high_value, {"task": str(task), **given}

    @property
    def steps(self) -> int:
        return run_settings(self.given)["steps"]

    def optimum(self) -> None:
        return None

    def returns(self, seeds: Sequence[int], **given: Any) -> Returns:
        simulator = simulator_for(run_settings({**self.given, **given}))
        rewards = np.array([simulator.run(seed).rewards for seed in seeds])
        return _returns(rewards, np.ones_like(rewards))


_OWN = Path(__file__).with_name("tasks")
USUAL: dict[str, OnTextbook | OnRobot] = {
    "FrozenLake": OnTextbook(lambda: toy_text("FrozenLake-v1"), 20_000, 1),
    "FrozenLake8x8": OnTextbook(lambda: toy_text("FrozenLake8x8-v1"), 60_000, 1),
    "Taxi": OnTextbook(lambda: toy_text("Taxi-v4"), 40_000, 10),
    "CliffWalking": OnTextbook(lambda: toy_text("CliffWalking-v1"), 3000, -10),
    "slippery cliff": OnTextbook(lambda: toy_text("CliffWalking-v1", is_slippery=True), 15_000, -30),
    "RiverSwim": OnTextbook(textbook.river_swim, 4000, 30),
    "corridor": OnTextbook(textbook.corridor, 1000, 60),
    "shop": OnTextbook(textbook.shop, 5000, 400),
    "deep chain": OnTextbook(textbook.deep_chain, 10_000, 1),
    "MountainCar": OnTextbook(textbook.mountain_car, 100_000, -50),
    "avoid, IR": OnRobot(8, "avoid"),
    "avoid, ultrasonic": OnRobot(8, "avoid", sensor="ultrasonic"),
    "line": OnRobot(4, "line"),
    "crawl": OnRobot(8, "crawl"),
    "park": OnRobot(10, _OWN / "park.py"),
    "example wall": OnRobot(8, examples()["wall"]),
    "example light": OnRobot(30, examples()["light"]),
    "example episodes": OnRobot(8, examples()["episodes"]),
    "Blackjack": OnTextbook(textbook.blackjack, 60_000, 1),
    "rainy Taxi": OnTextbook(lambda: toy_text("Taxi-v4", is_rainy=True), 80_000, 10),
    "maze": OnRobot(50, _OWN / "maze.py"),
    "ring": OnRobot(8, _OWN / "ring.py"),
    "patrol": OnRobot(-500, _OWN / "patrol.py"),
    "example task": OnRobot(8, examples()["task"]),
    "example straight": OnRobot(8, examples()["straight"]),
    "example swing": OnRobot(8, examples()["swing"]),
}
SET_ASIDE: dict[str, OnTextbook | OnRobot] = {
    "windy grid": OnTextbook(textbook.windy_grid, 15_000, -10),
    "CartPole": OnTextbook(textbook.cart_pole, 40_000, 100),
    "lawn": OnRobot(8, _OWN / "lawn.py"),
    "about turn": OnRobot(10, _OWN / "about_turn.py"),
    "shuttle": OnRobot(8, _OWN / "shuttle.py"),
}
GROUPS = {"usual": USUAL, "set-aside": SET_ASIDE}


def tuned_q(task: OnTextbook | OnRobot) -> Returns:
    """With the best of 24 settings over the whole run, which is found on other seeds."""
    steps = task.steps
    grid = [
        {"learner": "q", "alpha": alpha, "epsilon_decay": 1 - 1 / (share * steps), "initial_q": initial_q}
        for alpha, share, initial_q in itertools.product(ALPHAS, EXPLORING_SHARES, (0, task.high_value))
    ]
    return task.returns(SEEDS, **max(grid, key=lambda given: task.returns(TUNING_SEEDS, **given).whole.mean()))


class Verdict(NamedTuple):
    best: float  # the optimum, or else the better median of the two learners' late returns
    not_lost: float  # the share of runs that end within a tenth of tuned q's mean, on the scale from random to best
    regret: float  # over the whole run, as a share of tuned q's


def verdict(own: Returns, tuned: Returns, random: float, optimum: float | None) -> Verdict:
    best = float(max(np.median(own.late), np.median(tuned.late))) if optimum is None else optimum
    not_lost = np.mean(own.late >= tuned.late.mean() - 0.1 * (best - random))
    return Verdict(best, float(not_lost), (best - own.whole.mean()) / (best - tuned.whole.mean()))


def main(*words: str) -> None:
    given = {word.split("=")[0]: parse_value(word.split("=")[1]) for word in words if "=" in word}
    rows, regrets = [["task", "random", "best", "tuned q", "not lost", "learner", "not lost", "regret"]], []
    for group in [word for word in words if "=" not in word] or GROUPS:
        for name, task in GROUPS[group].items():
            own, tuned = task.returns(SEEDS, **given), tuned_q(task)
            random = task.returns(TUNING_SEEDS, learner="q", epsilon_decay=1).whole.mean()
            best, not_lost, regret = verdict(own, tuned, random, task.optimum())
            q_not_lost = verdict(tuned, tuned, random, best).not_lost
            results = _both(tuned), f"{q_not_lost:.0%}", _both(own), f"{not_lost:.0%}"
            rows.append([name, f"{random:.3g}", f"{best:.3g}", *results, f"{regret:.2f}"])
            regrets.append(regret)
    print(text_table(rows))
    print(f"Returns are of the whole run; and late. The median regret is {np.median(regrets):.2f} of tuned q's.")


def _both(returns: Returns) -> str:
    return f"{returns.whole.mean():.3g}; {returns.late.mean():.3g}"


if __name__ == "__main__":
    main(*sys.argv[1:])
