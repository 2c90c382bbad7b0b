"""Every figure in docs/how-to/assist.md, for the assistants that ship. About 40 minutes of CPU time in all."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from brain.assist.control import open_control
from brain.assist.evaluation import evaluate, score
from brain.assist.settings import resolve_for_world
from brain.assist.store import load_assistant
from brain.assist.training import Training
from brain.assist.worlds import lander_body, world_class
from brain.neural.network import Array
from hw.support.cli import require_extra, run_command
from hw.support.settings import Settings, match

SCORING = {"seed": 2027, "episodes": 1000}  # not a seed that was used for tuning
ABLATION_EPISODES = 250  # of the lander, whose Box2D is slow: the first of the same episodes
CORNERS = ([1, 1], [1, -1], [-1, 1], [-1, -1])
LANDER_PILOTS: list[Settings] = [
    *({"pilot": name} for name in ("clean", "laggy", "noisy")),
    *({"pilot": "delayed", "pilot_delay_s": seconds} for seconds in (0.3, 0.5)),
    {"pilot": "absent"},
    *({"pilot": "held", "held_stick": corner} for corner in CORNERS),
    *({"pilot": name} for name in ("mirrored", "tapping")),
    *({"pilot": name} for name in ("wilful", "jerky", "slow", "overcorrecting", "distracted", "keys")),
]
SHIELDED_CONDITIONS = ("assisted", "shield_only", "unshielded", "alone")


def show(given: Settings, condition: str, figures: str, scores: Settings) -> None:
    print(given, condition, *(f"{name} {scores[name]:.3f}" for name in figures.split() if name in scores), flush=True)


def lander() -> None:
    for given in LANDER_PILOTS:
        for condition in SHIELDED_CONDITIONS:
            fewer = {} if condition == "assisted" else {"episodes": ABLATION_EPISODES}
            scores = score(resolve_for_world({**SCORING, **given, **fewer}), condition)
            show(given, condition, "success crash missed intervention", scores)


def peaks() -> None:
    """Why the lander's shield needs to see the ground: at some places no landing is gentle enough."""
    world: Any = world_class("lander", training=True)(resolve_for_world({}), 2000, np.random.default_rng(1))
    world.reset(np.arange(world.count))
    points = np.linspace(0, lander_body.WIDTH_M, lander_body.GROUND_POINTS)
    places = np.linspace(1, lander_body.WIDTH_M - 1, 181)[:, None]
    along = np.linspace(-1, 1, 23) * lander_body.HULL_HALF_WIDTH
    leg_m, struck = -lander_body.FOOT_Y - lander_body.HULL_DEPTH, []
    for ground in world.ground_m:
        left, right = (np.interp(places + side * lander_body.FOOT_X, points, ground) for side in (-1, 1))
        hull_m = (left + right) / 2 + (right - left) / (2 * lander_body.FOOT_X) * along + leg_m
        struck.append((np.interp(places + along, points, ground) > hull_m).any(axis=1))
    print(f"At {np.mean(struck):.1%} of places a peak meets the hull before the lander stands on both feet")


def rover() -> None:
    changes: list[Settings] = [{}, {"range_sensors": "ir"}, {"range_sensors": "ultrasonic"}]
    changes += [{"arena": "rooms"}, {"arena": "posts"}, {"pilot": "held", "held_stick": [1, 0]}]
    changes += [{"pilot": name} for name in ("clean", "wilful", "mirrored", "tapping")]
    for given in changes:
        for condition in SHIELDED_CONDITIONS:
            scores = score(resolve_for_world({**SCORING, "world": "rover", **given}), condition)
            show(given, condition, "crash hits distance_m intervention", scores)


def wall() -> None:
    """Full ahead for 30 s at one long wall, from 4 cm to 1 m away."""
    for sensors in ("both", "ir", "ultrasonic"):
        for headings_deg in ((0, -10, 15, -25, 30), (-35, 40, -45, 50, -55), (60, -65, 70, -70, 75)):
            starts = [[1991 - gap, 1000, heading] for heading in headings_deg for gap in (4, 10, 30, 60, 100)]
            for condition in ("assisted", "shield_only", "unshielded"):
                crashes = []
                for seed, start in enumerate(starts, SCORING["seed"]):
                    given = {"world": "rover", "pilot": "held", "held_stick": [1, 0], "range_sensors": sensors}
                    given |= {"arena": {"width_cm": 2000, "height_cm": 2000, "start": start}}
                    crashes.append(
                        score(resolve_for_world({**given, "seed": seed, "episodes": 40}), condition)["crash"]
                    )
                print(sensors, headings_deg, condition, f"{round(40 * sum(crashes))} of {40 * len(starts)}", flush=True)


def arm() -> None:
    cases = [{"world": "reach", "pilot": name} for name in ("laggy", "noisy", "clean", "pid", "delayed", "keys")]
    for given in [*cases, *({"world": "reach2", "pilot": name} for name in ("laggy", "noisy"))]:
        for condition, scores in evaluate(resolve_for_world({**SCORING, **given})).items():
            if isinstance(scores, dict):
                show(given, condition, "success success_green success_red median_steps steps gain", scores)


def decision() -> None:
    """CPU time from reading the stick to the shield's action, for one machine. The world's own step is left out.

    Each decision is timed three times and the least counts, so that an interrupt does not pass for a slow one.
    """
    for world in ("lander", "rover", "reach"):
        times_ms = np.min([_decision_times_ms(world) for _ in range(3)], axis=0)
        print(f"{world}: median {np.median(times_ms):.2f} ms, longest {max(times_ms):.2f} ms of {len(times_ms)}")


def _decision_times_ms(world: str) -> list[float]:
    control = open_control(resolve_for_world({"world": world}), ["wilful", "held"], 1, [1], training=False)
    policy = load_assistant(world)
    times_ms, step_world = [], control.world.step

    def stop_the_clock(actions: Array, sticks: Array) -> tuple[Array, Array]:
        times_ms.append(1000 * (time.thread_time() - started))
        return step_world(actions, sticks)

    control.world.step = stop_the_clock
    for _ in range(10_000):
        if not control.running[0]:
            control.reset(np.arange(1))
        started = time.thread_time()
        control.assist(policy)
    return times_ms


def training() -> None:
    """Makes the assistants that ship again, and says how long each takes."""
    for world, shield in (("lander", True), ("lander", False), ("rover", True), ("rover", False), ("reach", True)):
        with tempfile.TemporaryDirectory() as folder:
            before = sum(os.times()[2:4])
            words = f"-m brain.assist train --world {world} --seed 1 --set shield={shield} --json --out".split()
            steps = json.loads(subprocess.check_output([sys.executable, *words, folder]))["steps"]
        print(f"{world}, shield {shield}: {steps:,} steps, {sum(os.times()[2:4]) - before:.0f} CPU s", flush=True)


def speed() -> None:
    """Steps of unshielded lander training a CPU second, after compiling, taking turns with the peer."""
    require_extra("bench", "stable_baselines3")
    for hidden in ([64, 64], [128, 128, 128]):
        settings = resolve_for_world({"seed": 1, "hidden_layers": hidden, "shield": False})
        zoo = {**settings, "ppo_epochs": 4, "ppo_minibatch": 64, "ppo_worlds": 16, "ppo_rollout": 1024}
        trainers = {"Tandem": _ours(settings), "SB3, same update": _theirs(settings), "SB3, zoo's update": _theirs(zoo)}
        rates = np.median([[_rate(train) for train in trainers.values()] for _ in range(3)], axis=0)
        for name, rate in zip(trainers, rates):
            print(f"{hidden} {name}: {rate:,.0f} steps a CPU second; Tandem is {rates[0] / rate:.1f}x", flush=True)


def _ours(settings: Settings) -> Callable[[], int]:
    trainer = Training(settings).trainer
    trainer.update()
    return lambda: sum(trainer.update(size_weight=0.05).rewards.size for _ in range(8))


def _theirs(settings: Settings) -> Callable[[], int]:
    import gymnasium
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    torch.set_num_threads(1)
    worlds = DummyVecEnv([lambda: gymnasium.make("LunarLander-v3", continuous=True)] * settings["ppo_worlds"])
    peer = PPO(
        "MlpPolicy",
        worlds,
        n_steps=settings["ppo_rollout"],
        batch_size=settings["ppo_minibatch"],
        n_epochs=settings["ppo_epochs"],
        policy_kwargs={"net_arch": settings["hidden_layers"], "activation_fn": torch.nn.ReLU},
        seed=1,
    )
    return lambda: peer.learn(1).num_timesteps


def _rate(train: Callable[[], int]) -> float:
    started = time.process_time()
    return train() / (time.process_time() - started)


def main() -> None:
    parts = {part.__name__: part for part in (speed, training, lander, peaks, rover, wall, arm, decision)}
    parser = argparse.ArgumentParser("python -m benchmarks.assist", description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"Any of {', '.join(parts)}; by default all.")
    for name in parser.parse_args().parts:
        parts[match(name, parts, "part")]()


if __name__ == "__main__":
    run_command(main)
