"""The speed of sweeps, beside MushroomRL's Q-learning on the same task."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import cost_of, scratch
from brain.engine.simulator import CompiledStep, simulator_for
from brain.sweep import workers
from brain.sweep.experiment import Experiment
from brain.tasks import avoid, run_settings
from hw.rover import IR_CM_PER_PERCENT
from hw.support.cli import require_extra, run_command
from sim.rover_world import PRESSED, make_world, run_step, sense_ir

STEPS = 2000


def steps_per_s(cores: int, runs: int = 3000, **given: Any) -> float:
    """As a sweep does it, results.csv's and curves.csv's lines included."""
    experiment, started = Experiment({"runs": runs, "seed": 9000, "learner": "q", **given}), time.perf_counter()
    done = sum(count for count, _ in workers.on_cores(experiment, 0, cores, compiled=True))
    return done * STEPS / (time.perf_counter() - started)


def interpreted_steps_per_s(runs: int = 20) -> float:
    """What is left of the lead without the compiler."""
    simulator, started = simulator_for(run_settings({"learner": "q"})), time.perf_counter()
    for seed in range(runs):
        simulator.play(False, seed, STEPS, False)
    return runs * STEPS / (time.perf_counter() - started)


def mushroom_steps_per_s(runs: int = 20) -> tuple[float, float]:
    """Its steps a second and its mean total reward. Its environment calls our rules directly, with no guard or log."""
    from mushroom_rl.algorithms.value import QLearning
    from mushroom_rl.core import Core, Environment, MDPInfo
    from mushroom_rl.policy import EpsGreedy
    from mushroom_rl.utils.parameters import Parameter
    from mushroom_rl.utils.spaces import Discrete

    settings = run_settings({"learner": "q"})
    task, rewards = avoid.make_task(settings), []
    blank = CompiledStep(*[0] * len(CompiledStep._fields))._replace(constants=task.constants)

    class Avoid(Environment):
        def __init__(self, seed: int) -> None:
            super().__init__(MDPInfo(Discrete(10), Discrete(6), settings["gamma"], STEPS))
            self.world = make_world(settings, seed)

        def reset(self, state: Any = None) -> Any:
            distance_cm = sense_ir(self.world) * IR_CM_PER_PERCENT
            return np.array(
                [task.state(blank._replace(touching=self.world.body[PRESSED] > 0, distance_cm=distance_cm))]
            )

        def step(self, action: Any) -> Any:
            bumped, _, _ = run_step(self.world, *task.motor_values[action[0]], settings["step_s"], True)
            rewards.append(task.reward(blank._replace(action=action[0], bumped=bumped)))
            return self.reset(), rewards[-1], False, {}

    class Decaying(Parameter):
        def _compute(self, *args: Any, **options: Any) -> float:
            return settings["epsilon_decay"] ** (len(rewards) % STEPS)

    started = time.perf_counter()
    for seed in range(runs):
        world = Avoid(seed)
        agent = QLearning(world.info, EpsGreedy(Decaying(1.0)), Parameter(settings["alpha"]))
        Core(agent, world).learn(n_steps=STEPS, n_steps_per_fit=1, quiet=True)
    return runs * STEPS / (time.perf_counter() - started), sum(rewards) / runs


def main() -> None:
    require_extra("bench", "mushroom_rl")
    steps_per_s(1, runs=10)
    one, two = (max(steps_per_s(cores) for _ in range(3)) for cores in (1, 2))
    print(f"one core: {one / 1e6:.2f} million steps a second; two: {two / 1e6:.2f} million, {two / one:.2f}x")
    steps_per_s(1, runs=10, learner="q-replay")
    default = max(steps_per_s(1, learner="q-replay") for _ in range(3))
    print(f"the default learner on one core: {default / 1e6:.2f} million")
    with scratch():
        for runs in (250, 2500):
            text = f'runs = {runs}\n[vary]\ngamma = [0.8, 0.9]\nsensor = ["ir", "ultrasonic"]\n'
            Path("e.toml").write_text(text, encoding="utf-8")
            cost = cost_of(sys.executable, "-m", "brain.sweep", "e.toml")
            print(f"brain.sweep of {4 * runs:,} runs, with its report: {cost.wall_s:.1f} s, {cost.peak_mb:.0f} MB")
    interpreted = interpreted_steps_per_s()
    print(f"the same rules interpreted: {interpreted:,.0f} steps a second")
    peer, reward = mushroom_steps_per_s()
    print(f"MushroomRL: {peer:,.0f} steps a second (total reward {reward:.0f}); one core is {one / peer:.0f}x that")


if __name__ == "__main__":
    run_command(main)
