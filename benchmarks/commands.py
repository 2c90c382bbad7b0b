"""How long each command takes: cold, warm, and at ten times the size. It remakes docs/speed.md."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks.measure import cost_of, scratch
from brain.new import examples
from tandem.__main__ import COMMANDS as SUBCOMMANDS
from tests.helpers import ROOT, served

PAGE = ROOT / "docs/speed.md"
GYMNASIUM = """
import gymnasium, sys
env = gymnasium.make("brain.gym:Tandem/Avoid-v0", steps=int(sys.argv[1]))
env.reset(seed=88)
while not env.step(env.action_space.sample())[3]:
    pass
"""
EXPERIMENT = 'task = "mine.py"\nsteps = 1000\nvary = { near = [15, 30] }\n'
# Each with its usual size, N. Those that read a folder come after the command that leaves it.
COMMANDS = (
    ("run --steps N", 2000),
    ("report run-N", 2000),
    ("replay run-N --png table.png", 2000),
    ("run --learner dyna-q --set arena=rooms --steps N", 2000),
    ("run --backend ev3 --emulate --steps N", 2000),
    ("run --host HOST --steps N", 2000),
    ("run --task line --steps N", 2400),
    ("run --set physics=3d --steps N", 300),
    ("run --task pick.py --steps N", 1000),
    ("run --teacher rule --steps N", 300),
    ("run --task shake --episodes N", 500),
    ("run --task dock --episodes N", 2),
    ("run --backend motoman --emulate --learner cq-bayes --episodes N", 10),
    ("sweep mine.toml --runs N", 5),
    ("sweep science-fair --runs N", 100),
    ("poster sweep-N", 100),
    ("sweep bag-shaking --runs N", 10),
    ("pretrain --worlds N", 2000),
    ("rank mine.py --runs N", 10),
    ("plan --domain tiger --episodes N", 100),
    ("assist eval --world lander --episodes N", 20),
    ("transfer gap --logs run-N", 2000),
    ("transfer record --world cutting --minutes N", 5),
    ("transfer gap --world cutting --logs transfer-record-N", 5),
    ("arena circuit", 0),
    ("check --backend ev3 --emulate", 0),
    ("deploy --bundle brick", 0),
)
_SEEDED = ("run", "sweep", "pretrain", "plan", "assist", "transfer")
Clock = Callable[..., float]


def timed(seconds: Clock, line: str, size: int) -> float:
    name, *words = line.replace("N", str(size)).split()
    if name in _SEEDED:
        out = f"{name}-{words[0]}-{size}" if name == "transfer" else f"{name}-{size}"
        shutil.rmtree(out, ignore_errors=True)
        words += "--seed", "88", "--out", out
    return seconds("-m", "tandem", name, *words)


def rows(seconds: Clock, only: Sequence[str]) -> Iterator[list[str]]:
    with scratch() as folder, served("--backend", "sim") as server:
        shutil.copy(examples()["task"], "mine.py")
        shutil.copy(examples()["pick"], "pick.py")
        Path("mine.toml").write_text(EXPERIMENT, encoding="utf-8")
        os.environ["XDG_CACHE_HOME"] = str(folder)
        for line, size in [each for each in COMMANDS if not only or each[0].startswith(tuple(only))]:
            shutil.rmtree(Path(folder, "tandem", "compiled"), ignore_errors=True)
            sizes = (size, size, 10 * size) if size else (0, 0)
            cells = [f"{timed(seconds, line.replace('HOST', server.address), each):.1f}" for each in sizes]
            yield [f"`tandem {line.replace('N', str(size))}`", *cells, ""][:4]
        if not only:
            cells = [f"{seconds('-c', GYMNASIUM, steps):.1f}" for steps in (2000, 2000, 20000)]
            yield ["A Gymnasium program of 2000 steps", *cells]
            slowest = max(seconds("-m", "tandem", name, "--help") for name in SUBCOMMANDS)
            yield ["The slowest `--help`", f"{slowest:.1f}", "", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="How some commands begin. The page is then left alone.")
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, for a busy machine. The page is left alone.")
    args, table = parser.parse_args(), ""

    def seconds(*words: object) -> float:
        cost = cost_of(sys.executable, *words)
        return cost.cpu_s if args.cpu else cost.wall_s

    for row in rows(seconds, args.only):
        table += (line := f"| {' | '.join(row)} |\n")
        print(line, end="", flush=True)
    if not (args.only or args.cpu):
        page = PAGE.read_text(encoding="utf-8")
        PAGE.write_text(re.sub(r"(?<=---\|\n)(\|.*\n)+", table, page, count=1), encoding="utf-8")


if __name__ == "__main__":
    main()
