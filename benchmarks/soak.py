"""A long served run through random link cuts, server kills and brain kills: python -m benchmarks.soak [STEPS FAULTS]

The server runs the real EV3 driver on the emulated brick, and keeps a ledger of every step that it completes and of
how long each motor command may last. The run's steps.csv is then checked against that ledger.
"""

from __future__ import annotations

import collections
import contextlib
import json
import random
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import resident_mb, scratch
from hw.support.tables import Table
from robot.keys import default_key_path, read_or_make_key
from tests.rigs import Relay

# Each step gets a battery voltage of its own, which marks its row in steps.csv.
LEDGER_SERVER = """
import os, sys
from robot import serve
from sim.ev3.brick import EmulatedRover
from sim.ev3.motor import TachoMotor
ledger = os.open("ledger", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
obey, drive, longest = TachoMotor._obey, EmulatedRover.flow, [0.0]
def obey_and_note(motor, command, now):
    obey(motor, command, now)
    longest[0] = max(longest[0], motor.runs_until - now)
def drive_and_note(rover, *command):
    mark = 1000 + os.fstat(ledger).st_size // 20
    reading = drive(rover, *command)._replace(battery_v=float(mark))
    os.write(ledger, b"%10d %8.4f\\n" % (mark, longest[0]))
    return reading
TachoMotor._obey, EmulatedRover.flow = obey_and_note, drive_and_note
serve.main()
"""
_ROW_BYTES = 110


class Verdict(NamedTuple):
    logged: int
    faults: dict[str, int]
    doubled: int  # rows that repeat a step, come out of order, or were never driven
    unlogged: int  # steps driven but not logged; only a killed server can cause one, by dying with its answer
    longest_command_s: float
    memory_mb: dict[str, tuple[float, float]]  # the most seen in the first and in the second half


def soak(steps: int, faults: int, seed: int = 1) -> Verdict:
    """Works in the current folder."""
    rng, caused = random.Random(seed), collections.Counter[str]()
    read_or_make_key(default_key_path())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with open("said", "ab") as said, Relay(f"127.0.0.1:{port}") as relay, contextlib.ExitStack() as stack:

        def start(name: str) -> subprocess.Popen[bytes]:
            new = ["--host", relay.address, "--steps", str(steps), "--out", "run", "--set", "report=false"]
            new += "--set", "step_s=0.08"  # the emulator's work grows with the time that it emulates
            brain = ["-m", "brain.run", *(["--resume", "run"] if Path("run/settings.json").exists() else new)]
            words = brain if name == "brain" else ["-c", LEDGER_SERVER, "--emulate", "--port", str(port)]
            process = subprocess.Popen([sys.executable, *words], stdout=subprocess.DEVNULL, stderr=said)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        running = {name: start(name) for name in ("server", "brain")}
        sizes: dict[str, list[float]] = {name: [] for name in running}
        for at in sorted(rng.sample(range(1, int(0.85 * steps)), faults)):
            logged = _logged_bytes()
            while _logged_bytes() < max(at * _ROW_BYTES, logged + 1) and running["brain"].poll() is None:
                time.sleep(0.002)
            if running["brain"].poll() is not None:
                break
            for name, process in running.items():
                sizes[name].append(resident_mb(process.pid))
            victim = rng.choice(["link", "server", "brain"])
            caused[victim] += 1
            if victim == "link":
                relay.cut()
            else:
                running[victim].kill()
                running[victim].wait()
                running[victim] = start(victim)
        if running["brain"].wait():
            raise RuntimeError("The run did not finish: " + Path("said").read_text(encoding="utf-8")[-1000:])
    memory = {name: (max(each[: len(each) // 2]), max(each[len(each) // 2 :])) for name, each in sizes.items()}
    return _audit(dict(caused), memory)


def _logged_bytes() -> int:
    return Path("run/steps.csv").stat().st_size if Path("run/steps.csv").exists() else 0


def _audit(faults: dict[str, int], memory: dict[str, tuple[float, float]]) -> Verdict:
    numbers, marks = Table("run/steps.csv", ["step"]).numbers("step", "battery_v")
    ledger = [line.split() for line in Path("ledger").read_text(encoding="utf-8").splitlines()]
    driven = {float(mark) for mark, _ in ledger}
    doubled = sum(a >= b for a, b in zip(marks, marks[1:])) + len(set(marks) - driven)
    doubled += sum(number != expected for expected, number in enumerate(numbers, 1))
    doubled += abs(json.loads(Path("run/summary.json").read_bytes())["steps"] - len(numbers))
    return Verdict(len(numbers), faults, doubled, len(driven - set(marks)), max(float(s) for _, s in ledger), memory)


def main(steps: int = 100_000, faults: int = 200) -> None:
    with scratch():
        print(soak(steps, faults))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
