"""python -m benchmarks.console: how fast the console reacts, and what watching costs."""

from __future__ import annotations

import contextlib
import os
import random
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from brain.console import window
from brain.console.driver import TeleopLoop
from brain.console.teleop import Teleop
from brain.console.view import View
from brain.runs.operator import Operator
from brain.session import start_run
from brain.tasks import run_settings
from brain.teleop import session_settings
from hw.rover import Reading
from hw.support.cli import Parser, run_command
from robot.guard import Guard
from robot.keys import read_or_make_key
from robot.open import open_robot
from robot.server import Server
from sim.rover import SimRover
from tests import pads


class TimedRover(SimRover):
    """Notes when each command reaches the motors, and when it has been carried out."""

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(settings)
        self.steered: list[tuple[float, float]] = []
        self.drives: list[tuple[float, float]] = []

    def steer(self, left_mm_s: float, right_mm_s: float, tick_s: float) -> Reading:
        self.steered.append((time.monotonic(), left_mm_s))
        return super().steer(left_mm_s, right_mm_s, tick_s)

    def drive(self, left_mm_s: float, right_mm_s: float, seconds: float) -> Reading:
        began = time.monotonic()
        reading = super().drive(left_mm_s, right_mm_s, seconds)
        self.drives.append((began, time.monotonic()))
        return reading


@contextlib.contextmanager
def served_rover(given: dict[str, Any]) -> Iterator[tuple[TimedRover, str, str, str]]:
    """The rover, its address on loopback, its key, and a scratch folder."""
    settings = run_settings(given)
    rover = TimedRover(settings)
    with tempfile.TemporaryDirectory() as folder:
        key = os.path.join(folder, "key")
        with contextlib.closing(Server(Guard(settings, rover), read_or_make_key(key), "127.0.0.1", 0)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield rover, f"127.0.0.1:{server.port}", key, folder


def drawing_window() -> window.Window:
    """One that draws at the full frame rate, as on a screen, but does not wait to be closed."""
    opened = window.Window("benchmark")
    opened.frame_s, opened.headless = window.FRAME_S, True
    return opened


def stick_to_motor_ms(seconds: float) -> list[float]:
    """A virtual pad's stick is flipped at random moments, from a thread of its own, while the window draws."""
    flips: list[tuple[float, float]] = []
    settings = session_settings({"seed": 1})
    with served_rover({}) as (rover, host, key, folder), drawing_window() as opened:
        pad, done = pads.VirtualPad(), threading.Event()

        def flip(driver: TeleopLoop) -> None:
            side = 1.0
            while not done.wait(random.uniform(0.03, 0.1)):
                pad.button(pads.SHOULDER, driver.armed)  # after a stall, the button must be let go and held anew
                side = -side
                flips.append((time.monotonic(), side))
                pad.axis(pads.LEFT_X, side)

        with open_robot(settings, host, key) as robot:
            teleop = Teleop(opened, robot, settings, folder)
            hand = threading.Thread(target=flip, args=[teleop.driver])
            hand.start()
            teleop.run(seconds)
        done.set()
        hand.join()
        pad.unplug()
    times, speeds = np.array(rover.steered).T
    answers = [times[(times > at) & (speeds * side > 0)] - at for at, side in flips]
    return [1000 * delays_s[0] for delays_s in answers if len(delays_s)]


def waits_between_steps_ms(watched: bool, steps: int) -> list[float]:
    """How long the wheels wait between two steps of a served rover that takes real time."""
    given = {"seed": 1, "real_time": True, "steps": steps, "step_s": 0.05, "flow": False}
    with served_rover(given) as (rover, host, key, folder):
        operator = View(drawing_window()) if watched else Operator()
        start_run(run_settings(given), os.path.join(folder, "run"), host, key, operator)
    began, ended = np.array(rover.drives).T
    return list(1000 * (began[1:] - ended[:-1]))


def print_times(name: str, milliseconds: Sequence[float]) -> None:
    median, slow = np.percentile(milliseconds, [50, 95])
    print(f"| {name} | {median:.2g} ms | {slow:.2g} ms |", flush=True)


def main() -> None:
    parser = Parser("benchmarks.console", "Measure the console.")
    parser.add_argument("--quick", action="store_true", help="Tiny samples, to see that it runs.")
    seconds, steps = (2, 10) if parser.parse_args().quick else (15, 150)
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    print("| | Median | 95th percentile |")
    print_times("Stick to motor command", stick_to_motor_ms(seconds))
    print_times("Wait between two steps, without `--view`", waits_between_steps_ms(False, steps))
    print_times("Wait between two steps, with `--view`", waits_between_steps_ms(True, steps))


if __name__ == "__main__":
    run_command(main)
