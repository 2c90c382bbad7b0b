"""Every figure in docs/assist.md, About six minutes on two cores."""

from __future__ import annotations

import argparse
import math
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from brain.assist import wording
from brain.assist.control import open_control
from brain.assist.evaluation import Evaluation, summarise
from brain.assist.settings import resolve_for_world
from brain.assist.store import load_assistant
from brain.assist.training import Training
from brain.assist.worlds import lander_body, world_class, world_maker
from brain.neural.network import Array
from brain.neural.settings import PpoConfig
from hw.support.cli import require_extra, run_command, text_table
from hw.support.config import fill
from hw.support.settings import Settings, match

SEED = 2027  # not one that was used for tuning
CONDITIONS = {
    "alone": "Alone",
    "unshielded": "Residual alone",
    "shield_only": "Shield only",
    "assisted": "Residual and shield",
}
LANDER_PILOTS: dict[str, Settings] = {
    **{f"{name}, held out": {"pilot": name} for name in ("mirrored", "tapping")},
    **{name: {"pilot": name} for name in ("clean", "laggy", "noisy")},
    **{f"delayed by {seconds} s": {"pilot": "delayed", "pilot_delay_s": seconds} for seconds in (0.3, 0.5)},
    **{name: {"pilot": name} for name in ("absent", "held")},
}
ROVER_PILOTS: dict[str, Settings] = {
    "careless": {},
    "The same, IR only": {"range_sensors": "ir"},
    "The same, ultrasonic only": {"range_sensors": "ultrasonic"},
    "The same, in rooms": {"arena": "rooms"},
    "clean": {"pilot": "clean"},
    **{f"{name}, held out": {"pilot": name} for name in ("mirrored", "tapping")},
}
SQUARE_ON, SLANTED = (0, -10, 15, -25, 30), (-35, 40, -45, 50, -55)
WALL_GAPS_CM = (4, 10, 30, 60, 100)
WALL_COLUMNS = {
    "Residual alone, up to 30°": ("unshielded", SQUARE_ON),
    "Shield only, up to 30°": ("shield_only", SQUARE_ON),
    "Residual and shield, up to 30°": ("assisted", SQUARE_ON),
    "The same, 35° to 55°": ("assisted", SLANTED),
}
_NEARNESS_AT_1_M = math.exp(-100 / 30)


def print_table(title: str, rows: Sequence[str], columns: Sequence[str], jobs: Sequence[Any]) -> None:
    """Each job gives a cell, row by row."""
    cells = np.reshape(Parallel(n_jobs=-1)(jobs), (len(rows), len(columns))).tolist()
    print(f"\n{title}\n{text_table([['', *columns], *([row, *line] for row, line in zip(rows, cells))])}", flush=True)


def lander(share: float) -> None:
    title = "Lander: success / crash in % (intervention)"
    _compare(title, "lander", LANDER_PILOTS, math.ceil(400 * share), "{success:.1%} / {crash:.1%}")


def rover(share: float) -> None:
    title = "Rover: hits / metres (intervention)"
    _compare(title, "rover", ROVER_PILOTS, math.ceil(500 * share), "{hits:.2f} / {distance_m:.1f}")


def _compare(title: str, world: str, pilots: Mapping[str, Settings], episodes: int, figures: str) -> None:
    def cell(given: Settings, condition: str) -> str:
        scores = Evaluation(resolve_for_world({"world": world, "seed": SEED, "episodes": episodes, **given})).score(
            condition
        )
        return (figures + " ({intervention:.2f})").format(**scores).replace("%", "")

    jobs = [delayed(cell)(given, condition) for given, condition in product(pilots.values(), CONDITIONS)]
    print_table(f"{title}, {episodes} episodes", list(pilots), list(CONDITIONS.values()), jobs)


def wall(share: float) -> None:
    """Full ahead for 30 s at one long wall."""
    sensors, copies = ("both", "ir", "ultrasonic"), math.ceil(40 * share)
    jobs = [delayed(_wall_cell)(fitted, *column, copies) for fitted, column in product(sensors, WALL_COLUMNS.values())]
    runs = copies * len(SQUARE_ON) * len(WALL_GAPS_CM)
    print_table(
        f"Wall: hits in {runs} runs (of those, with an echo from the wall in the last 2 m)",
        sensors,
        list(WALL_COLUMNS),
        jobs,
    )


def _wall_cell(sensors: str, condition: str, headings_deg: Sequence[int], copies: int) -> str:
    shielded, hits, heard = condition != "unshielded", 0, 0
    policy = None if condition == "shield_only" else load_assistant("rover", shielded=shielded)
    for seed, (heading, gap) in enumerate(product(headings_deg, WALL_GAPS_CM), SEED):
        arena = {"width_cm": 2000, "height_cm": 2000, "start": [1991 - gap, 1000, heading]}
        given = {"world": "rover", "held_stick": [1, 0], "range_sensors": sensors, "arena": arena}
        control = open_control(world_maker(resolve_for_world(given)), ["held"], copies, [seed], shielded)
        world, echo = control.world, control.world.observation_names.index("ultrasonic_now")
        unheard_m, hit = np.full(copies, np.inf), np.zeros(copies, bool)
        while control.running.any():
            unheard_m[~hit & (world.observations[:, echo] > _NEARNESS_AT_1_M)] = 0
            before_m = world.measures()["distance_m"]
            control.assist(policy)
            unheard_m += ~hit * (world.measures()["distance_m"] - before_m)
            hit = world.measures()["hits"] > 0
        hits, heard = hits + hit.sum(), heard + (hit & (unheard_m < 2)).sum()
    return f"{hits} ({heard})" if sensors == "ultrasonic" else str(hits)


def arm(share: float) -> None:
    pilots, common = (
        ("laggy", "noisy", "clean", "pid", "delayed", "keys"),
        {"seed": SEED, "episodes": math.ceil(500 * share)},
    )
    conditions = ("alone", "random_residual", "amplified", "assisted")

    def row(pilot: str) -> list[str]:
        summary = Evaluation(resolve_for_world({"world": "reach", "pilot": pilot, **common})).summary()
        steps = ["{median_steps:.0f} ({steps:.1f})".format(**summary[name]) for name in conditions]
        return [*steps, f"{100 * summary['assisted']['success']:.1f}"]

    title = f"Arm: median (mean) steps, {common['episodes']} episodes"
    print_table(title, pilots, [*conditions, "Success %"], [delayed(row)(pilot) for pilot in pilots])
    for pilot in pilots[:2]:
        scores = Evaluation(resolve_for_world({"world": "reach2", "pilot": pilot, **common})).score("assisted")
        print("reach2, {}: success {success_green:.1%} for green, {success_red:.1%} for red".format(pilot, **scores))


def _trained(folder: str, **given: Any) -> Settings:
    """The settings that score a newly trained assistant. Prints what it took."""
    from brain.assist.training_run import train

    began = time.process_time()
    steps = train(resolve_for_world({"seed": 1, **given}), folder)["steps"]
    print(f"\n{given}: {steps:,} steps in {time.process_time() - began:.0f} CPU s")
    return {**given, "assistant": folder, "seed": SEED}


def outside(share: float) -> None:
    """An environment that no setting was tuned on."""
    world = {"world": "gymnasium:Pendulum-v1", "clean_pilot": str(Path(__file__).parent / "tasks/pendulum_pilot.py")}
    with tempfile.TemporaryDirectory() as folder:
        given = _trained(folder, **world, training_steps=math.ceil(1e6 * share))
        for pilot in ("clean", "laggy", "noisy", "mirrored", "tapping"):
            settings = resolve_for_world({**given, "pilot": pilot, "episodes": math.ceil(200 * share)})
            print(wording.scored(Evaluation(settings).summary()))


def green_and_red(share: float) -> None:
    """The limit is out of reach, so that λ stays at its highest."""
    for seen in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            steps = math.ceil(6e6 * share)
            given = _trained(folder, world="green-red", goals_seen=seen, cost_share=0.001, training_steps=steps)
            evaluation = Evaluation(resolve_for_world({**given, "episodes": math.ceil(1000 * share)}))
            print(wording.scored(evaluation.summary()))
    rng = np.random.default_rng(SEED)
    noise = evaluation.roll_out(lambda control, inputs: np.tanh(rng.standard_normal(control.sticks.shape)))
    figures = "red {success:.1%}, green {crash:.1%}, the nearer {nearer:.1%}, {steps:.0f} steps"
    print("The residual tanh(noise):", figures.format(**summarise(noise, "green-red")))


def peaks(share: float) -> None:
    """Why the lander's shield needs to see the ground: at some places no landing is gentle enough."""
    world: Any = world_class("lander", training=True)(
        resolve_for_world({}), math.ceil(2000 * share), np.random.default_rng(1)
    )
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


def decision(share: float) -> None:
    """CPU time from reading the stick to the shield's action, for one machine. The world's own step is left out.

    Each decision is timed three times and the least counts, so that an interrupt does not pass for a slow one.
    """
    for world in ("lander", "rover"):
        times_ms = np.min([_decision_times_ms(world, math.ceil(10_000 * share)) for _ in range(3)], axis=0)
        print(f"{world}: median {np.median(times_ms):.2f} ms, longest {max(times_ms):.2f} ms of {len(times_ms)}")


def _decision_times_ms(world: str, count: int) -> list[float]:
    control = open_control(world_maker(resolve_for_world({"world": world})), ["wilful", "held"], 1, [1], shielded=True)
    policy = load_assistant(world)
    times_ms, step_world = [], control.world.step

    def stop_the_clock(actions: Array, sticks: Array) -> tuple[Array, Array]:
        times_ms.append(1000 * (time.thread_time() - started))
        return step_world(actions, sticks)

    control.world.step = stop_the_clock
    for _ in range(count):
        if not control.running[0]:
            control.reset(np.arange(1))
        started = time.thread_time()
        control.assist(policy)
    return times_ms


def speed(share: float) -> None:
    """Steps of unshielded lander training a CPU second, after compiling, taking turns with the peer."""
    require_extra("bench", "stable_baselines3")
    for hidden in ([64, 64], [128, 128, 128]):
        given = {"seed": 1, "hidden_layers": hidden, "shield": False, "ppo_worlds": math.ceil(256 * share)}
        trainers = [make(resolve_for_world(given)) for make in (_ours, _theirs)]
        ours, theirs = np.median([list(map(_rate, trainers)) for _ in range(3)], axis=0)
        print(f"{hidden}: Tandem {ours:,.0f}, Stable-Baselines3 {theirs:,.0f} ({ours / theirs:.1f}x)", flush=True)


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
    config = fill(PpoConfig, settings)
    worlds = DummyVecEnv([lambda: gymnasium.make("LunarLander-v3", continuous=True)] * config.ppo_worlds)
    peer = PPO(
        "MlpPolicy",
        worlds,
        n_steps=config.ppo_rollout,
        batch_size=config.ppo_minibatch,
        n_epochs=config.ppo_epochs,
        policy_kwargs={"net_arch": config.hidden_layers, "activation_fn": torch.nn.ReLU},
        seed=1,
    )
    return lambda: peer.learn(1).num_timesteps


def _rate(train: Callable[[], int]) -> float:
    started = time.process_time()
    return train() / (time.process_time() - started)


def main() -> None:
    parts = {part.__name__: part for part in (lander, peaks, rover, wall, arm, outside, green_and_red, decision, speed)}
    parser = argparse.ArgumentParser("python -m benchmarks.assist", description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"Any of {', '.join(parts)}; by default all.")
    parser.add_argument("--share", type=float, default=1.0, help="Of each sample's usual size.")
    args = parser.parse_args()
    for name in args.parts:
        parts[match(name, parts, "part")](args.share)


if __name__ == "__main__":
    run_command(main)
