"""How long each command takes: cold, warm, and at ten times the size."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from benchmarks.measure import cost_of, scratch
from brain.new import examples
from tandem.__main__ import COMMANDS as SUBCOMMANDS
from tests.helpers import served

GYMNASIUM = """
import gymnasium, sys
env = gymnasium.make("brain.gym:Tandem/Avoid-v0", steps=int(sys.argv[1]))
env.reset(seed=88)
while not env.step(env.action_space.sample())[3]:
    pass
"""
# Each with its usual size, N. Those that read a folder come after the command that leaves it.
COMMANDS = (
    ("run --steps N", 2000),
    ("report run-N", 2000),
    ("replay run-N --png table.png", 2000),
    ("run --learner dyna-q --set arena=rooms --steps N", 2000),
    ("run --backend ev3 --emulate --steps N", 2000),
    ("run --host HOST --steps N", 2000),
    ("run --task line --steps N", 2400),
    ("run --task shake --episodes N", 500),
    ("run --task dock --episodes N", 2),
    ("run --backend motoman --emulate --learner cq-bayes --episodes N", 10),
    ("sweep science-fair --runs N", 100),
    ("poster sweep-N", 100),
    ("sweep bag-shaking --runs N", 10),
    ("pretrain --worlds N", 2000),
    ("rank mine.py --runs N", 10),
    ("plan --domain tiger --episodes N", 100),
    ("assist eval --world lander --episodes N", 20),
    ("transfer record --world cutting --minutes N", 5),
    ("transfer gap --world cutting --logs transfer-record-N", 5),
    ("arena circuit", 0),
    ("check --backend ev3 --emulate", 0),
    ("deploy --bundle brick", 0),
)
_SEEDED = ("run", "sweep", "pretrain", "plan", "assist", "transfer")


def seconds(*words: object) -> float:
    return cost_of(sys.executable, *words).wall_s


def timed(line: str, size: int) -> float:
    name, *words = line.replace("N", str(size)).split()
    if name in _SEEDED:
        out = f"{name}-{words[0]}-{size}" if name == "transfer" else f"{name}-{size}"
        shutil.rmtree(out, ignore_errors=True)
        words += "--seed", "88", "--out", out
    return seconds("-m", "tandem", name, *words)


def main(*only: str) -> None:
    """`only` names some commands."""
    with scratch() as folder, served("--backend", "sim") as server:
        shutil.copy(examples()["task"], "mine.py")
        helps = {name: min(seconds("-m", "tandem", name, "--help") for _ in range(3)) for name in SUBCOMMANDS}
        print("--help:", ", ".join(f"{name} {took:.2f}" for name, took in helps.items()))
        os.environ["XDG_CACHE_HOME"] = str(folder)
        for line, size in [each for each in COMMANDS if not only or each[0].startswith(only)]:
            shutil.rmtree(Path(folder, "tandem", "compiled"), ignore_errors=True)
            sizes = (size, size, 10 * size) if size else (0, 0)
            cells = [f"{timed(line.replace('HOST', server.address), each):.1f}" for each in sizes]
            print(f"| `tandem {line.replace('N', str(size))}` | {' | '.join(cells)} |", flush=True)
        cold, warm, large = (seconds("-c", GYMNASIUM, steps) for steps in (2000, 2000, 20000))
        print(f"| A Gymnasium program of 2000 steps | {cold:.1f} | {warm:.1f} | {large:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
