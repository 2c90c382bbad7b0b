"""How long each command takes: cold, warm, and at ten times the size."""

from __future__ import annotations

import os
import sys

from benchmarks.measure import cost_of, scratch
from tests.helpers import served

MODULES = (
    "brain.run brain.sweep brain.report brain.teleop brain.console brain.assist brain.plan brain.transfer "
    "robot.serve robot.check hw.motoman hw.joystick sim.xrc deploy"
)
GYMNASIUM = """
import gymnasium, sys
env = gymnasium.make("brain.gym:Tandem/Avoid-v0", steps=int(sys.argv[1]))
env.reset(seed=88)
while not env.step(env.action_space.sample())[3]:
    pass
"""
# Each ends in the option that sets its size, and that size.
COMMANDS = (
    ("brain.run --steps", 2000),
    ("brain.run --learner dyna-q --set arena=rooms --steps", 2000),
    ("brain.run --backend ev3 --emulate --steps", 2000),
    ("brain.run --host HOST --steps", 2000),
    ("brain.run --task shake --episodes", 500),
    ("brain.run --task dock --episodes", 2),
    ("brain.run --backend motoman --emulate --learner cq-bayes --episodes", 10),
    ("brain.sweep science-fair --runs", 100),
    ("brain.sweep bag-shaking --runs", 10),
    ("brain.plan --domain tiger --episodes", 100),
    ("brain.assist eval --world lander --episodes", 20),
)


def seconds(*words: object) -> float:
    return cost_of(sys.executable, *words).wall_s


def main() -> None:
    with scratch() as folder, served("--backend", "sim") as server:
        os.environ["XDG_CACHE_HOME"] = str(folder)
        helps = {module: min(seconds("-m", module, "--help") for _ in range(3)) for module in MODULES.split()}
        print("--help:", ", ".join(f"{module} {took:.2f}" for module, took in helps.items()))
        for line, size in COMMANDS:
            words = ["-m", *line.replace("HOST", server.address).split()]
            cold, warm, large = (seconds(*words, count, "--seed", 88) for count in (size, size, 10 * size))
            print(f"| `{line} {size}` | {cold:.1f} | {warm:.1f} | {large:.1f} |", flush=True)
        cold, warm, large = (seconds("-c", GYMNASIUM, steps) for steps in (2000, 2000, 20000))
        print(f"| A Gymnasium program of 2000 steps | {cold:.1f} | {warm:.1f} | {large:.1f} |")


if __name__ == "__main__":
    main()
