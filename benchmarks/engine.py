"""Users' files beside the built-in task and learner: python -m benchmarks.engine [speed] [start] [pairs]"""

from __future__ import annotations

import os
import shutil
import sys
import time
from pathlib import Path

from benchmarks.measure import cost_of, scratch
from benchmarks.sweep import STEPS
from brain.new import examples
from brain.sweep import workers
from brain.sweep.experiment import Experiment
from tests.brain.engine.test_every_task import EVERY_PAIR, assert_compiled_agrees

_RUNS, _REPEATS = 20, 100


def speed() -> None:
    """The best of many short turns, taken in rotation, so that other work on the machine favours none."""
    files = {name: str(path) for name, path in examples().items()}
    cases = {
        "avoid with q": {"learner": "q"},
        "the same with instant motors": {"learner": "q", "motor_lag_s": 0, "thinking_s": 0, "flow": False},
        "a task file": {"task": files["task"], "learner": "q"},
        "a task file with an ending and a memory": {"task": files["episodes"], "learner": "q"},
        "a learner file": {"learner": files["learner"]},
        "avoid with the default learner": {},
    }
    experiments = {name: Experiment({**given, "runs": _RUNS, "seed": 9000}) for name, given in cases.items()}
    best_s = dict.fromkeys(cases, float("inf"))
    for _ in range(_REPEATS):
        for name, experiment in experiments.items():
            jobs, started = list(map(experiment.job, range(_RUNS))), time.thread_time()
            workers.run_batch(jobs, float("inf"), {}, {})
            best_s[name] = min(best_s[name], time.thread_time() - started)
    for name, seconds in best_s.items():
        print(f"{name}: {_RUNS * STEPS / seconds / 1e6:.2f} million steps a CPU second")


def start() -> None:
    for vary in ("", "[vary]\nnear = [10, 15, 20, 25, 30]\nspeed = [100, 200, 300]\n"):
        with scratch() as folder:
            shutil.copy(examples()["task"], "mine.py")
            Path("e.toml").write_text(f'task = "mine.py"\nruns = 1\nreport = false\n{vary}', encoding="utf-8")
            os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
            first, second = (cost_of(sys.executable, "-m", "brain.sweep", "e.toml").wall_s for _ in range(2))
            print(f"a new file, {15 if vary else 1} conditions: {first:.1f} s the first time, then {second:.1f} s")


def pairs() -> None:
    for task, learner in EVERY_PAIR:
        with scratch():
            assert_compiled_agrees(task, learner)
    print(f"compiled and interpreted agree for all {len(EVERY_PAIR)} pairs of a task and a learner")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "start"):  # pairs is a check, not a figure, and takes minutes
        {"speed": speed, "start": start, "pairs": pairs}[part]()
