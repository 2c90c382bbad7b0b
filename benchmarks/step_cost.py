"""The instructions in a step under the brick's Python 3.5, on the treadmill of docs/reference/api.md, by valgrind."""

from __future__ import annotations

import statistics
import sys

import joblib

from benchmarks.measure import brick_environment, scratch
from benchmarks.timing import instructions
from brain.core.settings import LEARNER, STEPS
from hw.support.cli import text_table

_SAMPLED_EVERY = 13  # steps; a prime, so as not to fall in with anything that recurs
_FIRST_STEPS = 200
# Valgrind counts from each mark to the next. The robot's clock stands in for the computer's, so that checkpoints come
# as often as on a brick. Unless the wall is "far", the sensor changes, and the learner meets several states.
_TREADMILL = """
import functools, operator, os, sys, time
from brain.session import start_run
from brain.tasks import run_settings
from hw.rover import Reading, Rover
from robot.backends import USER_BACKENDS, register_backend

mark, (learner, wall, steps, every) = os.getppid, sys.argv[1:]
SAMPLED = [n % int(every) == 0 for n in range(int(steps) + 1)]
READINGS = [
    Reading(False, False, 100 if wall == "far" else 37 * n % 101, None, 80.0, 78.5, 7.5, "", n / 4)
    for n in range(int(steps) + 1)
]
clock = [0.0]
time.monotonic = functools.partial(operator.getitem, clock, 0)

class Treadmill(Rover):
    number = 0
    def __init__(self, settings): pass
    def read(self): return READINGS[0]
    def flow(self, left_mm_s, right_mm_s, seconds, meanwhile=None):
        number = self.number
        if SAMPLED[number - 1]: mark()
        if meanwhile: meanwhile()
        self.number, clock[0] = number + 1, number / 4
        if SAMPLED[number]: mark()
        return READINGS[number]
    drive = steer = flow
    def stop(self): pass
    def allow(self): pass

SETTINGS = EMULATOR_SETTINGS = ()
open_device = Treadmill
register_backend("treadmill", "rover", __name__)
USER_BACKENDS["treadmill"]["rover"].open_device = Treadmill  # unchecked, like the EV3 that it stands for
start_run(run_settings({"backend": "treadmill", "seed": 1, "learner": learner, "steps": int(steps)}))
"""


def costs(learner: str, wall: str, env: dict[str, str]) -> list[str]:
    counts = instructions("-c", _TREADMILL, learner, wall, STEPS.default, _SAMPLED_EVERY, env=env)[1:-2]
    gaps = counts[::2]
    steps = [(gap + rest) / _SAMPLED_EVERY for gap, rest in zip(gaps, counts[1::2])]
    figures = steps, steps[: _FIRST_STEPS // _SAMPLED_EVERY], gaps
    return [learner, wall, *[f"{statistics.fmean(each):,.0f}" for each in figures]]


def main(*learners: str) -> None:
    cases = [
        (learner, wall) for learner in learners or (LEARNER.default, "q", "dyna-q") for wall in ("far", "changing")
    ]
    with scratch() as folder:
        env = {**brick_environment(folder), "PYTHONHASHSEED": "1"}
        rows = joblib.Parallel(-1, prefer="threads")(joblib.delayed(costs)(*case, env) for case in cases)
    heads = ["learner", "wall", "a step", f"in the first {_FIRST_STEPS}", "between a reading and the next command"]
    print(text_table([heads, *rows]))


if __name__ == "__main__":
    main(*sys.argv[1:])
