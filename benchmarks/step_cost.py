"""The instructions in a step under the brick's Python 3.5, by valgrind.

python -m benchmarks.step_cost [LEARNER ...] counts on the treadmill of docs/api.md, which has no driver.
python -m benchmarks.step_cost whole counts all that a line follower's step takes, in every thread.
"""

from __future__ import annotations

import statistics
import sys
from pathlib import Path

import joblib

from benchmarks.measure import brick_environment, scratch
from benchmarks.timing import BRICK_S_PER_INSTRUCTION, EMULATED, instructions, write_as_plain_files
from brain.core.settings import LEARNER, STEPS
from hw.support.cli import text_table
from hw.support.settings import Settings
from robot.open import robot_settings
from sim.ev3.brick import Brick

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
# The real driver, on plain files that the robot's motion is written to. Time passes only in the driver's sleep, which
# makes the polls that fall in it. What it takes to play the robot is counted apart, and left out.
_WHOLE = """
import functools, glob, operator, os, sys, time, ev3dev2
from brain.session import start_run
from brain.tasks import run_settings
from hw.ev3 import buttons, clock, driver, motion

mark, given, every = os.getppid, eval(sys.argv[1]), int(sys.argv[2])
ev3dev2.Device.DEVICE_ROOT_PATH, buttons.DEVICE = "sys", "buttons"
light = [path for path in glob.glob("sys/lego-sensor/*") if "color" in open(path + "/driver_name").read()][0]
files = [os.open(path, os.O_WRONLY) for path in [light + "/value0"] + glob.glob("sys/tacho-motor/*/position")]
now, polls, number = [0.0], [], 0
time.monotonic = clock.Clock.monotonic = functools.partial(operator.getitem, now, 0)

def sleep(self, seconds):
    before, now[0] = now[0], now[0] + seconds + 1e-9
    for _ in range(int(now[0] / clock.POLL_S) - int(before / clock.POLL_S)):
        time.sleep(0)
        polls and polls[-1]()

def finish_step(self, speeds, seconds, finish=driver.Ev3Rover._finish_step):
    global number
    number += 1
    if number % every == 0: mark()
    values = 8 + number * number * 37 % 61, 20 * number + number ** 2 % 7, 20 * number + number ** 3 % 5
    for file, value in zip(files, values):
        os.pwrite(file, b"%2d" % value, 0)
    if number % every == 0: mark()
    reading = finish(self, speeds, seconds)
    if number % every == 0: mark(); motion.Motion.start = marked
    return reading

def marked(*args):
    start(*args)
    mark(); motion.Motion.start = start

start = motion.Motion.start
clock.Clock.sleep, clock.Clock.poll = sleep, lambda self, job: polls.append(job)
driver.Ev3Rover._finish_step = finish_step
start_run(run_settings(dict(given, backend="ev3", seed=1)))
"""
_FOLLOWERS: dict[str, Settings] = {
    "racer": {"task": "racer", "steps": 400},
    "line": {"task": "line", "steps": 1200},
}


def whole_step(given: Settings) -> list[str]:
    with scratch() as folder:  # a fresh one, since a run leaves the wheels' positions in its files
        env = {**brick_environment(folder), "PYTHONHASHSEED": "1"}
        for name, device in Brick(robot_settings({**EMULATED, "task": "line"})).sysfs.plugged.items():
            write_as_plain_files(name, device)
        Path("buttons").touch()
        counts = instructions("-c", _WHOLE, given, _SAMPLED_EVERY, env=env)[1:-4]
    playing, _, gaps, _ = parts = [statistics.fmean(counts[part::4]) for part in range(4)]
    step = sum(parts) / _SAMPLED_EVERY - playing
    return [f"{count:,.0f} ({1000 * count * BRICK_S_PER_INSTRUCTION:.0f} ms)" for count in (step, gaps)]


def whole_steps() -> None:
    rows = [[name, *whole_step(given)] for name, given in _FOLLOWERS.items()]
    print(text_table([["task", "a whole step", "between a reading and the next command"], *rows]))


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
    whole_steps() if sys.argv[1:] == ["whole"] else main(*sys.argv[1:])
