"""`racer` beside a PD controller of 20 ms: python -m benchmarks.racer [RUNS]

Both drive rigid bodies through the real driver on the emulated brick, and each seed has a robot and a track of its own.
Both were tuned on the seeds from 1000 to 1023.
"""

from __future__ import annotations

import functools
import itertools
import os
import sys
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks.bodies import EMULATED, SURFACES, Lap, driven, on_all_cores
from benchmarks.measure import scratch
from benchmarks.tracks import lap_mm, limit_mm_s, speed_along_tape
from brain.engine.track_worlds import random_track
from brain.pretrain.session import pretrain
from brain.tasks import run_settings
from hw.support.settings import Settings
from robot.open import open_robot

PD_STEP_S, DRIVE_S = 0.02, 60.0
# A bare script takes 2 ms from a reading to its first write. Each sysfs call is charged apart, for both.
SCRIPT_COSTS = {"thinking_s": 0.002, "learning_s": 0.0}
BRICK_COSTS = {"thinking_s": 0.028, "learning_s": 0.04}  # from benchmarks.step_cost
WITHOUT_COSTS = {"step_s": 0.03, "speed": 400, "thinking_s": 0.006}
TUNING_SEEDS, FIRST_FRESH_SEED = range(1000, 1008), 7000


class Gains(NamedTuple):
    top_mm_s: float
    p: float
    d: float


def world_of(seed: int) -> Settings:
    tape, floor = SURFACES[seed // 2 % 2]
    track = {"arena": random_track(seed, twisty=seed % 2 == 1), "tape_percent": tape, "floor_percent": floor}
    return {"task": "racer", "seed": seed, **track, **EMULATED, "physics": "3d", "varied_robot": True}


def pd_drive(gains: Gains, world: Settings, seconds: float = DRIVE_S) -> Lap:
    """It is told black and white. Its outer wheel keeps the top speed."""
    calibration = {"light_black": world["tape_percent"], "light_white": world["floor_percent"]}
    settings, places, last_error = run_settings({**world, **calibration, **SCRIPT_COSTS}), [], 0.0
    with open_robot(settings) as robot:
        robot.reset(settings["seed"])
        reading = robot.read()
        while reading.time_s < seconds:
            error = reading.light_percent / 50 - 1
            turn, last_error = gains.p * error + gains.d * (error - last_error) / PD_STEP_S, error
            ahead = gains.top_mm_s - min(abs(turn), gains.top_mm_s)
            wheels = np.clip([ahead - turn, ahead + turn], -gains.top_mm_s, gains.top_mm_s)
            reading = robot.flow(*wheels.tolist(), PD_STEP_S)
            places.append((*robot.truth()[:2], reading.time_s))
    return Lap(speed_along_tape(settings["arena"], *np.array(places)[::5].T, 0, seconds))


def _tuning_speed(gains: Gains) -> float:
    return fmean(pd_drive(gains, world_of(seed), DRIVE_S / 3).mm_s for seed in TUNING_SEEDS)


def tuned_gains(top_mm_s: float) -> Gains:
    grid = [Gains(top_mm_s, top_mm_s * p, d) for p, d in itertools.product((0.31, 0.35, 0.39), (3.5, 4.5, 5.5))]
    return max(zip(on_all_cores(_tuning_speed, grid), grid))[1]


def racer_drive(from_s: float, changes: Settings, world: Settings) -> Lap:
    trial, places = driven({**world, "steps": 10**6, **changes}, from_s + DRIVE_S)
    speed = speed_along_tape(trial.settings["arena"], *places[:, ::2], from_s, from_s + DRIVE_S)
    return Lap(speed, trial.scores()["endings"], trial.scores()["calls_for_help"])


def table(name: str, changes: Settings) -> Settings:
    folder, _, _ = pretrain(run_settings({"task": "racer", "seed": 1, **changes}), None, name, 1)
    return {**changes, "policy": os.path.abspath(folder)}


def main(runs: str = "16") -> None:
    worlds = [world_of(FIRST_FRESH_SEED + run) for run in range(int(runs))]
    laps_mm = np.array([lap_mm(world["arena"]) for world in worlds])
    print("Mean mm/s on random, twisty and all tracks; the least; laps, losses of the line, and calls for help")

    def show(name: str, laps: list[Lap], seconds: float = DRIVE_S) -> None:
        speeds, endings, calls = np.array(laps).T
        figures = speeds[::2].mean(), speeds[1::2].mean(), speeds.mean(), speeds.min()
        counts = (speeds * seconds / laps_mm).sum(), endings.sum(), calls.sum()
        print(name, *[f"{each:.0f}" for each in (*figures, *counts)], sep="  ", flush=True)

    with scratch():
        usual, quick = {**table("usual", {}), **BRICK_COSTS}, {**table("quick", WITHOUT_COSTS), **SCRIPT_COSTS}
        for name, from_s, changes in [
            ("racer, frozen", 0, {**usual, "frozen": True}),
            ("racer, frozen, third minute", 120, {**usual, "frozen": True}),
            ("racer, learning on, third minute", 120, usual),
            ("racer at 30 ms and 400 mm/s, with a script's costs", 0, {**quick, "frozen": True}),
            ("line, frozen", 0, {**table("line", {"task": "line"}), "frozen": True}),
        ]:
            show(name, on_all_cores(functools.partial(racer_drive, from_s, changes), worlds), from_s + DRIVE_S)
    for top_mm_s in (300.0, 400.0):
        gains = tuned_gains(top_mm_s)
        show(f"PD, {gains}", on_all_cores(functools.partial(pd_drive, gains), worlds))
        show(f"Limit at {top_mm_s:g}", [Lap(limit_mm_s(world["arena"], top_mm_s)) for world in worlds])


if __name__ == "__main__":
    main(*sys.argv[1:])
