"""`racer` beside a PD controller of 20 ms: python -m benchmarks.racer [RUNS]

Both drive rigid bodies through the real driver on the emulated brick, and each seed has a robot and a track of its own.
Both were tuned on seeds from 1000 to 1199. Four pretrained tables take turns, since each seed finds another.
"""

from __future__ import annotations

import functools
import itertools
import os
import sys
from pathlib import Path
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
from hw.support.tables import csv_text
from robot.open import open_robot

PD_STEP_S, DRIVE_S = 0.02, 60.0
# A bare script takes 2 ms from a reading to its first write. Each sysfs call is charged apart, for both.
SCRIPT_COSTS = {"thinking_s": 0.002, "learning_s": 0.0}
BRICK_COSTS = {"thinking_s": 0.027, "learning_s": 0.037}  # from benchmarks.step_cost, less the sysfs calls
TUNING_SEEDS, FIRST_FRESH_SEED, TABLES = range(1000, 1008), 8000, 4
STRAIGHT_TURNS = 0, 35, 70, 110, 170, 170, 240  # by the size of the drift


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


def racer_drive(from_s: float, world: Settings) -> Lap:
    trial, places = driven({**world, "steps": 10**6}, from_s + DRIVE_S)
    speed = speed_along_tape(trial.settings["arena"], *places[:, ::2], from_s, from_s + DRIVE_S)
    return Lap(speed, trial.scores()["endings"], trial.scores()["calls_for_help"])


def pretrained(task: str) -> list[str]:
    settings = [run_settings({"task": task, "seed": seed}) for seed in range(TABLES)]
    return [os.path.abspath(pretrain(each, None, None, os.cpu_count() or 1)[0]) for each in settings]


def straight_table() -> str:
    """Written by hand: `racer` turns in proportion to the drift."""
    actions, rows = run_settings({"task": "racer"}).description["actions"], []
    for drift in range(-6, 7):
        best = f"{'left' if drift > 0 else 'right'} {STRAIGHT_TURNS[abs(drift)]}" if drift else "forward"
        rows.append([f"drift {drift}", *[int(action == best) for action in actions]])
    Path("straight.csv").write_text(csv_text([["state", *actions], *rows]), encoding="utf-8")
    return os.path.abspath("straight.csv")


def main(runs: str = "32") -> None:
    worlds = [world_of(FIRST_FRESH_SEED + run) for run in range(int(runs))]
    laps_mm = np.array([lap_mm(world["arena"]) for world in worlds])
    print("Mean mm/s on random, twisty and all tracks; the least; laps, losses of the line, and calls for help")

    def show(name: str, laps: list[Lap], seconds: float = DRIVE_S) -> None:
        speeds, endings, calls = np.array(laps).T
        figures = speeds[::2].mean(), speeds[1::2].mean(), speeds.mean(), speeds.min()
        counts = (speeds * seconds / laps_mm).sum(), endings.sum(), calls.sum()
        print(name, *[f"{each:.0f}" for each in (*figures, *counts)], sep="  ", flush=True)

    with scratch():
        tables, straight, frozen = pretrained("racer"), [straight_table()], {**BRICK_COSTS, "frozen": True}
        for name, from_s, policies, changes in [
            ("racer, frozen", 0, tables, frozen),
            ("racer, frozen, third minute", 120, tables, frozen),
            ("racer, learning on, third minute", 120, tables, BRICK_COSTS),
            ("racer, a straight table", 0, straight, frozen),
            ("The same with a script's costs", 0, straight, {**frozen, **SCRIPT_COSTS}),
            ("line, frozen", 0, pretrained("line"), {"task": "line", "frozen": True}),
        ]:
            # Each table gets both kinds of track, and both floors.
            cases = [{**world, **changes, "policy": policies[n // 4 % len(policies)]} for n, world in enumerate(worlds)]
            show(name, on_all_cores(functools.partial(racer_drive, from_s), cases), from_s + DRIVE_S)
    for top_mm_s in (300.0, 400.0):
        gains = tuned_gains(top_mm_s)
        show(f"PD, {gains}", on_all_cores(functools.partial(pd_drive, gains), worlds))
        show(f"Limit at {top_mm_s:g}", [Lap(limit_mm_s(world["arena"], top_mm_s)) for world in worlds])


if __name__ == "__main__":
    main(*sys.argv[1:])
