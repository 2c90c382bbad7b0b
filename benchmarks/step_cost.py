"""The instructions in a step under the brick's Python 3.5, on the treadmill of docs/reference/api.md, by valgrind."""

from __future__ import annotations

import statistics
import sys

from benchmarks.measure import brick_environment, scratch
from benchmarks.timing import instructions
from brain.trial import LEARNER

STEPS = 260
_SETTLED = 60  # steps after which the learner has its usual work
# Valgrind counts from each mark to the next. The sensor changes, so that the learner meets several states.
_TREADMILL = """
import os, sys
from brain.session import start_run
from brain.tasks import run_settings
from hw.rover import Reading, Rover
from robot.backends import register_backend

mark = os.getppid
READINGS = [Reading(False, False, 37 * n % 101, None, 80.0, 78.5, 7.5, "", n / 4) for n in range(999)]

class Treadmill(Rover):
    def __init__(self, settings): self.readings = iter(READINGS)
    def read(self): return READINGS[0]
    def flow(self, left_mm_s, right_mm_s, seconds, meanwhile=None):
        mark()
        if meanwhile: meanwhile()
        reading = next(self.readings)
        mark()
        return reading
    drive = steer = flow
    def stop(self): pass
    def allow(self): pass

SETTINGS = EMULATOR_SETTINGS = ()
open_device = Treadmill
register_backend("treadmill", "rover", __name__)
start_run(run_settings({"backend": "treadmill", "seed": 1, "learner": sys.argv[1], "steps": int(sys.argv[2])}))
"""


def main(*learners: str) -> None:
    with scratch() as folder:
        env = {**brick_environment(folder), "PYTHONHASHSEED": "1"}
        for learner in learners or dict.fromkeys([LEARNER.default, "q", "dyna-q"]):
            counts = instructions("-c", _TREADMILL, learner, STEPS, env=env)[1 + 2 * _SETTLED : -2]
            moving, gap = statistics.fmean(counts[::2]), statistics.fmean(counts[1::2])
            print(f"{learner}: {moving + gap:,.0f} a step, {gap:,.0f} of them between a reading and the next command")


if __name__ == "__main__":
    main(*sys.argv[1:])
