"""Start-up instructions (by valgrind) and memory under the brick's Python 3.5, on the emulator."""

from __future__ import annotations

import re
import subprocess
import time
from pathlib import Path

from benchmarks.measure import brick_environment, resident_mb, scratch
from hw.support.files import write_json
from robot.keys import read_or_make_key
from robot.open import open_robot, robot_settings
from tests.brick import PYTHON35
from tests.helpers import background, served

STEPS = 10_000
VALGRIND = ("valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null")
LAUNCHER = "import deploy.launch as command; command.run_command(command.main)"
LEARN = (PYTHON35, "-c", LAUNCHER, "learn", ".", "runs", "latch.json")
UNTIL_IT_LISTENS = """
import os, robot.serve as command
command.print_summary = lambda *told: os._exit(0)
command.run_command(command.main)
"""


def prepare_launcher(steps: int) -> None:
    read_or_make_key("key")
    Path("port").write_text("0", encoding="utf-8")
    write_json("settings.json", {"emulate": True, "steps": steps, "seed": 1})


def start_up(env: dict[str, str]) -> None:
    prepare_launcher(steps=1)
    programs = {
        "Bare Python": (PYTHON35, "-c", "pass"),
        "The server, until it listens": (PYTHON35, "-c", UNTIL_IT_LISTENS, "--emulate", "--port", "0", "--key", "key"),
        "The launcher learn, through its first step": LEARN,
    }
    for name, words in programs.items():
        done = subprocess.run([*VALGRIND, *words], env=env, input="", capture_output=True, encoding="utf-8", check=True)
        count = int(re.findall(r"I +refs: +([\d,]+)", done.stderr)[0].replace(",", ""))
        print(f"{name}: {count / 1e6:.0f} million instructions")


def memory(env: dict[str, str]) -> None:
    with (
        served("--emulate", python=PYTHON35, env=env) as server,
        open_robot(robot_settings({}), server.address) as robot,
    ):
        for _ in range(STEPS):
            robot.flow(-50, 50, 0.1)
        print(f"The server: {resident_mb(server.pid):.1f} MB resident after {STEPS:,} steps")
    prepare_launcher(STEPS)
    with background(*LEARN, env=env, stdin=subprocess.DEVNULL) as learner:
        sizes = []
        while learner.poll() is None:
            sizes.append(resident_mb(learner.pid))
            time.sleep(0.2)
    if learner.returncode:
        raise SystemExit("The learner failed.")
    print(f"The launcher learn: at most {max(sizes):.1f} MB resident in {STEPS:,} steps")


def main() -> None:
    with scratch() as folder:
        env = brick_environment(folder)
        start_up(env)
        memory(env)


if __name__ == "__main__":
    main()
