"""What scripted teaching is worth: python -m benchmarks.teaching [unrewarded|rewarded|goals ...] [RUNS]

Each teacher wants what the best of a few well-learned tables does. The wholly wrong one wants anything else.
The constants of teaching were chosen on avoid, line, crawl, the maze and Taxi, with seeds below 100.
Park and ring showed one fault. Wall and straight were first run when all was finished.

The plain method counts the teacher's moves. For buttons it is tabular TAMER, which is told how late the teacher is.
With no reward, a lesson lasts 240 steps and the other ways 480. In trick, a point is a step that the teacher wants.
Asking adds little, since a scripted teacher never looks away. Each of its answers counts as 2 s.
"""

from __future__ import annotations

import functools
import random
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.plain_teaching import taught_plainly
from brain.engine.setup import Engine
from brain.engine.simulator import Simulator
from brain.new import examples
from brain.store.q_table import QTable
from brain.tasks import run_settings
from hw.support.cli import text_table
from sim.rules import Floats

FIRST_SEED = 7001
WAYS = ("lesson", "corrections", "buttons")
_FOLDER = tempfile.TemporaryDirectory()
_TRICKS_POINTS = """
def reward(step):
    return step.action == {"touched": "back", "close": "back", "near": "right"}.get(step.last_state, "forward")
"""


def _written(name: str, text: str) -> str:
    path = Path(_FOLDER.name, name + ".py")
    path.write_text(text, encoding="utf-8")
    return str(path)


class Case(NamedTuple):
    task: str
    teaching_steps: int  # a minute, where a step is short
    learning_steps: int  # after which a learner's table is good
    test_steps: int = 400


CASES = {
    "avoid": Case("avoid", 240, 8000),
    "line": Case("line", 600, 4000),
    "crawl": Case("crawl", 100, 1000, 60),
    "park": Case(str(examples()["park"]), 240, 4000),
    "ring": Case(str(examples()["ring"]), 240, 4000),
    "wall": Case(str(examples()["wall"]), 240, 4000),
    "straight": Case(str(examples()["straight"]), 240, 4000),
    "trick": Case(_written("trick", examples()["trick"].read_text(encoding="utf-8") + _TRICKS_POINTS), 150, 2000),
    "maze": Case(str(examples()["maze"]), 120, 2000, 200),
    "Taxi": Case("gymnasium:Taxi-v4", 1000, 30_000, 1000),
}


def simulator(case: Case, **given: Any) -> Simulator:
    """Interpreted, since each condition would take longer to compile than to run."""
    return Simulator(Engine(run_settings({"task": case.task, "seed": 0, **given})), job_steps=0)


def rewards(case: Case, seeds: Sequence[int], **given: Any) -> Floats:
    runs = simulator(case, **given)
    return np.array([runs.run(seed).rewards for seed in seeds])


def tables(case: Case, seeds: Sequence[int], **given: Any) -> list[tuple[QTable, dict[str, Any]]]:
    """With each run's scores."""
    runs = simulator(case, **given)
    return [(runs.engine.table_of(run), runs.engine.scores_of(run)) for run in (runs.run(seed).run for seed in seeds)]


def frozen(case: Case, driven: Sequence[QTable], seeds: Sequence[int]) -> float:
    """The mean reward a step, each table in a world of its own."""
    settings = run_settings({"task": case.task, "seed": 0, "steps": case.test_steps}) | {"frozen": True}
    runs, means = Simulator(Engine(settings), job_steps=0), []
    for runs.table, seed in zip(driven, seeds):  # noqa: B020
        means.append(runs.run(seed + 1000).rewards.mean())
    return float(np.mean(means))


@functools.cache
def best_table(case: Case) -> QTable:
    seeds = range(1 if case.learning_steps > 10_000 else 4)
    learned = [table for table, _ in tables(case, seeds, steps=case.learning_steps)]
    return max(learned, key=lambda table: frozen(case, [table] * 5, range(5)))


def teacher(case: Case, wrong: bool = False) -> str:
    table, luck = best_table(case), random.Random(0)
    wanted = {state: table.choices(row)[0] for row, state in enumerate(table.states)}
    names = {
        state: table.actions[(action + wrong * luck.randrange(1, len(table.actions))) % len(table.actions)]
        for state, action in wanted.items()
    }
    return _written("teacher", f"WANTED = {names!r}\n\ndef policy(step):\n    return WANTED[step.state]\n")


def teaching(case: Case, way: str, steps: int, wrong: bool = False) -> dict[str, Any]:
    return {"teacher": teacher(case, wrong), "teaching": way, "teaching_steps": steps}


def unrewarded(seeds: Sequence[int]) -> None:
    print("With no reward: the frozen robot's share of the teacher's reward; the plain method's; and the presses.")
    rows = [["task", "teacher's reward", *WAYS, "corrections, never asking"]]
    for name in ("avoid", "line", "crawl", "trick", "park", "ring", "wall", "straight"):
        case = CASES[name]
        own = frozen(case, [best_table(case)] * len(seeds), seeds)
        rows.append([name, f"{own:.2f}"])
        for way, steps, more in [*zip(WAYS, (240, 480, 480), [{}] * 3), ("corrections", 480, {"patience_s": 0})]:
            given = {**teaching(case, way, steps), "steps": steps, "learner": "imitation", **more}
            taught, scores = zip(*tables(case, seeds, **given))
            plain = "" if more else f"; {plainly(case, seeds, given) / own:.0%}"
            presses = np.mean([each["presses"] for each in scores])
            rows[-1].append(f"{frozen(case, taught, seeds) / own:.0%}{plain}; {presses:.0f}")
    print(text_table(rows))


def plainly(case: Case, seeds: Sequence[int], given: dict[str, Any]) -> float:
    """Cloning or TAMER, frozen. TAMER gets the better of two learning rates."""
    rates = (0.2, 1.0) if given["teaching"] == "buttons" else (1.0,)
    learned = [[taught_plainly({**given, "task": case.task, "seed": seed}, rate) for seed in seeds] for rate in rates]
    return max(frozen(case, each, seeds) for each in learned)


def rewarded(seeds: Sequence[int]) -> None:
    print("With a reward. That of a step is over the teaching and the next 1,000 steps, with its standard error.")
    print("Worth: the practice that brings a frozen robot within 5% of that, as a multiple of the teacher's time.")
    print("Wrong: the reward 900 to 1,100 steps after a wholly wrong teacher left, beside an untaught robot's.")
    rows = [["task", "way", "reward a step", "untaught", "frozen after teaching", "plain", "worth", "wrong"]]
    for name in ("avoid", "line", "crawl", "park", "ring", "maze"):
        case = CASES[name]
        length, steps = case.teaching_steps, case.teaching_steps + 1100
        untaught, practised = rewards(case, seeds, steps=steps), practice(case, seeds)
        for way in WAYS:
            given = teaching(case, way, length)
            good = rewards(case, seeds, **given, steps=steps - 100).mean(axis=1)
            taught, scores = zip(*tables(case, seeds, **given, steps=length))
            value, plain = frozen(case, taught, seeds), plainly(case, seeds, {**given, "steps": length})
            spent = np.mean([each["teaching_s"] for each in scores]) / (length * simulator(case).engine.step_s)
            wrong = rewards(case, seeds, **teaching(case, way, length, True), steps=steps)[:, -200:].mean()
            means = [_with_error(good), _with_error(untaught[:, :-100].mean(axis=1)), f"{value:.2f}", f"{plain:.2f}"]
            recovery = wrong / untaught[:, -200:].mean()
            rows.append([name, way, *means, _worth(value, practised, spent), f"{recovery:.0%}"])
    print(text_table(rows))


def practice(case: Case, seeds: Sequence[int]) -> dict[float, float]:
    """What an untaught robot earns frozen, by its practice in multiples of the teaching."""
    return {
        times: frozen(case, [table for table, _ in tables(case, seeds, steps=int(times * case.teaching_steps))], seeds)
        for times in (0.25, 1, 2, 4, 10)
    }


def _worth(value: float, practised: dict[float, float], spent: float) -> str:
    value -= 0.05 * abs(value)  # or else the last per cent would count as minutes
    times, values = np.log(list(practised)), np.maximum.accumulate(list(practised.values()))
    needed = float(np.exp(np.interp(value, values + 1e-9 * times, times))) / spent
    return f"{'over ' * bool(value > values[-1])}{'under ' * bool(value < values[0])}{needed:.1f}"


def _with_error(values: Floats) -> str:
    return f"{values.mean():.2f} ± {values.std(ddof=1) / len(values) ** 0.5:.2f}"


def goals(seeds: Sequence[int]) -> None:
    print("Steps until the mean reward a step, over a window, is 90% of the way from random to best: first; for good.")
    rows = [["task", "way", "teaching steps", "first", "for good", "reward a step"]]
    for name, steps, window, lengths in (("maze", 1600, 40, [120]), ("Taxi", 24_000, 400, [1000, 2400])):
        case, few = CASES[name], seeds[: max(2, len(seeds) * 40 // window)]
        best = frozen(case, [best_table(case)] * len(few), few)
        aim = best - 0.1 * (best - rewards(case, few, learner="random", steps=2000).mean())
        for way, length in [("none", 0), *[(way, length) for way in WAYS[:2] for length in lengths]]:
            curve = rewards(case, few, **teaching(case, way, length), steps=steps).mean(axis=0)
            reached = curve.reshape(-1, window).mean(axis=1) >= aim
            first = (1 + reached.argmax()) * window if reached.any() else "never"
            for_good = (2 + np.flatnonzero(~reached).max(initial=-1)) * window if reached[-1] else "never"
            rows.append([name, way, length, first, for_good, f"{curve.mean():.2f}"])
    print(text_table(rows))


PARTS = {"unrewarded": unrewarded, "rewarded": rewarded, "goals": goals}

if __name__ == "__main__":
    count = int(next(filter(str.isdecimal, sys.argv), 40))
    for part in [word for word in sys.argv if word in PARTS] or PARTS:
        PARTS[part](range(FIRST_SEED, FIRST_SEED + count))
