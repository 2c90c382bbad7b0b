"""Ten emulated bricks behind a real ssh server: deployed, listed, driven and stopped.

It needs what the deployment tests need: sshd, Python 3.5 and rpyc 3.3.0.
"""

from __future__ import annotations

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hw.support.cli import Parser, run_command
from hw.support.errors import UserError
from tests.classroom import open_classroom, whats_missing
from tests.helpers import background, command

BRICKS = [f"brick{number}" for number in range(10)]
STOPS = 5


def main() -> None:
    Parser("benchmarks.classroom", __doc__).parse_args()
    if whats_missing():
        raise UserError(f"This needs {whats_missing()}. .ci/run shows how to get them.")
    with tempfile.TemporaryDirectory() as scratch, open_classroom() as room:
        os.environ["XDG_CONFIG_HOME"] = scratch
        logins = [room.login(brick) for brick in BRICKS]
        first_s, deployed = timed(room.deploy, *logins, "--emulate", "--set", "real_time=true")
        print(f"Sent to one brick: {deployed[0]['packed_bytes'] / 1000:.0f} kB")
        print(f"Deploying ten bricks: {first_s:.1f} s")
        print(f"Listing them: {timed(command, 'robot.check')[0]:.2f} s")
        stops = [stop_ten_runs(Path(scratch, str(attempt))) for attempt in range(STOPS)]
        print(f"Stopping ten runs: {statistics.median(stops):.2f} s (median of {STOPS}; at worst {max(stops):.2f} s)")


def timed(run: Callable[..., subprocess.CompletedProcess[str]], *args: str) -> tuple[float, list[dict[str, Any]]]:
    started = time.perf_counter()
    done = run(*args, "--json")
    seconds = time.perf_counter() - started
    if done.returncode:
        raise UserError(done.stderr or done.stdout)
    return seconds, json.loads(done.stdout)["robots"]


def stop_ten_runs(folder: Path) -> float:
    """From the start of the command, Python's own start included, to the last confirmation."""
    with contextlib.ExitStack() as stack:
        run = (sys.executable, "-m", "brain.run", "--set", "report=false")
        brains = [
            stack.enter_context(background(*run, "--host", brick, "--out", folder / brick, stderr=subprocess.DEVNULL))
            for brick in BRICKS
        ]
        while not all(_steps_logged(folder / brick) > 4 for brick in BRICKS):
            if any(brain.poll() is not None for brain in brains):
                raise UserError("A brain ended before it was stopped.")
            time.sleep(0.2)
        started = time.perf_counter()
        stop = stack.enter_context(background(sys.executable, "-m", "robot.check", "--stop", "--json"))
        states = [robot["state"] for robot in json.loads(stop.stdout.readline())["robots"]]
        confirmed_s = time.perf_counter() - started
        if states != ["stopped"] * len(BRICKS):
            raise UserError(f"Not every brick was stopped: {states}.")
        for brain in brains:
            brain.communicate()
    timed(command, "robot.check", "--clear")
    return confirmed_s


def _steps_logged(folder: Path) -> int:
    log = folder / "steps.csv"
    return log.read_bytes().count(b"\n") - 1 if log.exists() else 0


if __name__ == "__main__":
    run_command(main)
