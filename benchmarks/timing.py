"""The EV3's timing on the emulated slow brick, the emulator's costs beside instruction counts, and transfer.

python -m benchmarks.timing [pace] [cost] [transfer]. `cost` needs valgrind and Python 3.5.

`pace` makes 3,000 random steps. `cost` gives medians of 20 steps. `transfer` learns 12 tables in 2,000 steps each, and
drives each frozen for 400 from another start; it gives the mean reward a step, and in brackets the median.
"""

from __future__ import annotations

import functools
import itertools
import random
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.measure import brick_environment, scratch
from brain.session import start_run
from brain.tasks import run_settings
from hw.rover import WheelConfig
from hw.support.cli import text_table
from hw.support.config import fill
from hw.support.settings import Settings
from robot.open import open_robot, robot_settings
from sim.ev3.brick import Brick
from sim.ev3.devices import SysfsDevice
from tests.brick import PYTHON35

EMULATED = {"backend": "ev3", "emulate": True}
# A served step also pays for rpyc and the guard on the brick.
WAYS = {"on the brick": {}, "through the link": {"link_delay_s": 0.03, "thinking_s": 0.06}}
MOVES = [(320, 320)] * 3 + [(160, 320), (320, 160), (-160, 160), (160, -160), (-160, -160)]
BRICK_S_PER_INSTRUCTION = 0.0085 / 100_000  # 600 times a PC's
SEEDS, FROZEN_STEPS = range(800, 812), 400
WORKS = (
    "A sysfs call, without the kernel's share",
    "A poll of the bumper",
    "A reading",
    "From there to a command that changes both speeds",
)

# The real driver, on plain files in place of sysfs, and with a clock that never waits.
# Valgrind counts the instructions from each mark to the next.
_ON_PLAIN_FILES = """
import os, ev3dev2
from hw.ev3 import buttons
from hw.ev3.driver import Ev3Rover
from hw.ev3.transport import Transport
from robot.open import robot_settings

class Clock:
    now = 0.0
    def monotonic(self): return self.now
    def sleep(self, seconds): self.now += seconds
    def poll(self, job): self.job = job

ev3dev2.Device.DEVICE_ROOT_PATH, buttons.DEVICE = "sys", "buttons"
clock = Clock()
rover = Ev3Rover(robot_settings({"backend": "ev3"}), Transport(ev3dev2.list_devices, buttons.Buttons(), clock))
rover.flow(100, -100, 0)

def steps(mark, touch):
    write = rover._right._writers["command"]
    rover._right._writers["command"] = lambda data: mark() and write(data)
    for way in (-100, 100) * 10:
        mark(); touch.number()
        mark(); clock.job()
        mark(); rover._finish_step((100, -100), 0)
        mark(); rover.flow(way, -way, 0)

steps(os.getppid, rover._sensors.touch)
"""


def pace(step_s: float, given: Settings) -> tuple[str, str, str]:
    settings, rng = robot_settings({**EMULATED, **given, "seed": 1}), random.Random(1)
    with open_robot(settings) as robot:
        rover = robot.line.guard.device
        motor, run, speeds = rover.brick.left, rover.brick.left.run, list[float]()

        def run_and_note(*args: float) -> float:
            speeds.append(motor.speed)
            return run(*args)

        motor.run = run_and_note
        moves = [rng.choice(MOVES) for _ in range(3000)]
        readings, slowest = [], []
        for move in moves:
            speeds.clear()
            readings.append(rover.flow(*move, step_s, lambda: None))
            slowest.append(min(speeds, default=0.0) * fill(WheelConfig, settings).mm_per_count)
        rover.brick.catch_up()
        unlogged_mm = motor.counts * fill(WheelConfig, settings).mm_per_count - sum(
            reading.left_mm for reading in readings
        )
    periods = [after.time_s - before.time_s for before, after in itertools.pairwise(readings)]
    # A wheel has its speed after 0.25 s, so only what follows that much driving forward counts.
    lead = round(0.25 / step_s + 0.5)
    cruising = [
        slowest[step] / 320
        for step in range(lead, len(moves))
        if all(moves[past] == (320, 320) and not readings[past].bumped for past in range(step - lead, step + 1))
    ]
    driven_m = sum(abs(reading.left_mm) for reading in readings) / 1000
    period = f"{min(periods):.3f} to {max(periods):.3f} s"
    return period, f"{min(cruising):.0%}", f"{abs(unlogged_mm):.1f} mm of {driven_m:.0f} m"


def paces() -> None:
    rows = [(f"{step_s} s, {way}", *pace(step_s, WAYS[way])) for step_s, way in itertools.product((0.25, 0.1), WAYS)]
    print(text_table([("Steps", "Period", "Least speed between forward steps", "Travel not logged"), *rows]))


def instructions(*words: object, env: dict[str, str]) -> list[int]:
    """Of Python 3.5: up to each call of `os.getppid`, and from the last to the end."""
    with tempfile.TemporaryDirectory() as folder:
        counter = ["valgrind", "--tool=callgrind", "--dump-before=getppid", f"--callgrind-out-file={folder}/counts"]
        subprocess.run(list(map(str, [*counter, PYTHON35, *words])), env=env, capture_output=True, check=True)
        dumps = sorted(Path(folder).iterdir(), key=lambda path: float(path.suffix[1:] or "inf"))
        return [int(re.findall(r"summary: (\d+)", path.read_text(encoding="utf-8"))[0]) for path in dumps]


def write_as_plain_files(name: str, device: SysfsDevice) -> None:
    folder = Path("sys", device.class_name, name)
    folder.mkdir(parents=True)
    for attribute in device.values:
        (folder / attribute).write_text(f"{device.read(attribute)}\n", encoding="utf-8")
        (folder / attribute).chmod(0o664)


def costs() -> None:
    with scratch() as folder:
        env = {**brick_environment(folder), "PYTHONHASHSEED": "1"}
        for name, device in Brick(robot_settings(EMULATED)).sysfs.plugged.items():
            write_as_plain_files(name, device)
        Path("buttons").touch()
        counts = instructions("-c", _ON_PLAIN_FILES, env=env)[1:]
    rows = [("Work", "Instructions", "On a brick")]
    for index, work in enumerate(WORKS):
        count = statistics.median(counts[index :: len(WORKS) + 1])
        rows.append((work, f"{round(count, -2):,.0f}", f"{1000 * count * BRICK_S_PER_INSTRUCTION:.1f} ms"))
    print(text_table(rows))


def transfer() -> None:
    """Each table is scored frozen, from another start, in the world that it was learned in and in the other."""
    rows: list[tuple[str, ...]] = [("Learned in", "In the simulator", "On the emulator")]
    with scratch(), ProcessPoolExecutor() as pool:
        for way, given in WAYS.items():
            simulator = {"thinking_s": given.get("thinking_s", 0.02) + given.get("link_delay_s", 0.0)}
            worlds = [simulator, {**EMULATED, **given}]
            for name, home in zip(("The simulator", "The emulator"), worlds):
                earned = pool.map(functools.partial(_rewards_a_step, f"{name}, {way}", home, worlds), SEEDS)
                cells = [f"{statistics.mean(each):.2f} ({statistics.median(each):.2f})" for each in zip(*earned)]
                rows.append((f"{name}, {way}", *cells))
    print(text_table(rows))


def _rewards_a_step(name: str, home: Settings, worlds: list[Settings], seed: int) -> list[float]:
    table = start_run(run_settings({**home, "seed": seed, "report": False}), f"{name} {seed}").folder
    frozen = {"policy": table, "frozen": True, "steps": FROZEN_STEPS, "seed": seed + 1000, "report": False}
    drives = [start_run(run_settings({**world, **frozen}), f"{table} {n}") for n, world in enumerate(worlds)]
    return [drive.summary["total_reward"] / FROZEN_STEPS for drive in drives]


def main() -> None:
    parts = {"pace": paces, "cost": costs, "transfer": transfer}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
