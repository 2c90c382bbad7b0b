"""The figures of docs/line.md and docs/bodies.md: python -m benchmarks.bodies [SEEDS] [line] [crawl]

Both run through the real driver on the emulated brick. `line` was tuned on the random tracks from 1000 to 2119.
"""

from __future__ import annotations

import functools
import itertools
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from benchmarks.measure import scratch
from benchmarks.tracks import speed_along_tape
from brain.engine.track_worlds import random_track
from brain.engine.trial import PUT_BACK, TaskTrial
from brain.pretrain.session import pretrain
from brain.session import begin_trial
from brain.tasks import run_settings
from hw.support.cli import text_table
from hw.support.settings import Settings
from robot.open import open_robot

EMULATED = {"backend": "ev3", "emulate": True}
RIGID = {"physics": "3d", "varied_robot": True}
SURFACES = ((8, 25), (20, 80))
TUNING_TRACKS = range(1000, 1008)
FIRST_FRESH_TRACK = 5000
_POSES = range(9)


class Gains(NamedTuple):
    speed: float
    gain: float
    slowing: float


class Lap(NamedTuple):
    mm_s: float
    endings: int = 0
    calls_for_help: int = 0


def on_all_cores(job: Callable[[Any], Any], cases: Iterable[Any]) -> list[Any]:
    return Parallel(n_jobs=-1)(map(delayed(job), cases))


def line_world(seed: int, arena: str | Settings) -> Settings:
    tape, floor = SURFACES[seed % 2]
    return {"task": "line", "seed": seed, "arena": arena, "tape_percent": tape, "floor_percent": floor}


def held_out_worlds(seeds: int) -> list[tuple[str, Settings]]:
    """Each with its kind of track. The seeds go once round the first three kinds, and once round the last two."""
    worlds = []
    for seed in range(seeds):
        kind = ("kidney", "circuit", "Random")[seed // 2 % 3]
        worlds.append((kind, line_world(seed, random_track(seed) if kind == "Random" else kind)))
    for seed in range(FIRST_FRESH_TRACK, FIRST_FRESH_TRACK + seeds):
        twisty = seed // 2 % 2 == 1
        worlds.append(("Fresh, twisty" if twisty else "Fresh", line_world(seed, random_track(seed, twisty))))
    return [(kind, {**world, **EMULATED}) for kind, world in worlds]


def driven(given: Settings, seconds: float = 1e9) -> tuple[TaskTrial, Any]:
    """A run as `brain.runs.loop` makes it, with no folder. Returns the trial, and x, y and the time after each move."""
    settings, places = run_settings(given), []
    with open_robot(settings) as robot:
        trial: Any = begin_trial(settings, robot)
        step = robot.execute(trial.plan())
        while trial.done < trial.total - 1 and step.reading.time_s < seconds:
            places.append((*step.truth[:2], step.reading.time_s))
            following = trial.react(step)
            if following:
                step = robot.execute(following, lambda last=step: trial.learn(last, "learner"))
            else:
                trial.learn(step, "learner")
                command = trial.plan()
                step = robot.execute(command, None if command == PUT_BACK else lambda: None)
    return trial, np.array(places).T


def table_lap(from_s: float, changes: Settings, world: Settings) -> Lap:
    """A minute of a table's driving."""
    trial, places = driven({**world, "steps": 10_000, **changes}, from_s + 60)
    scores, speed = trial.scores(), speed_along_tape(trial.settings["arena"], *places, from_s, from_s + 60)
    return Lap(speed, scores["endings"], scores["calls_for_help"])


def controller_lap(gains: Gains, world: Settings) -> Lap:
    """The first minute of a controller that is told black and white, and slows down as its error grows."""
    calibration = {"light_black": world["tape_percent"], "light_white": world["floor_percent"]}
    settings, places = run_settings({**world, **calibration}), []
    with open_robot(settings) as robot:
        robot.reset(settings["seed"])
        reading = robot.read()
        while reading.time_s < 60:
            error = reading.light_percent / 50 - 1
            ahead = gains.speed * (1 - gains.slowing * abs(error))
            reading = robot.flow(ahead - gains.gain * error, ahead + gains.gain * error, 0.1)
            places.append((*robot.truth()[:2], reading.time_s))
    return Lap(speed_along_tape(settings["arena"], *np.array(places)[::5].T, 0, 60))


def _tuning_speed(robot: Settings, gains: Gains) -> float:
    worlds = [line_world(seed, random_track(seed, twisty=seed % 4 > 1)) for seed in TUNING_TRACKS]
    return fmean(controller_lap(gains, {**world, **robot}).mm_s for world in worlds)


def _best_first(robot: Settings, grid: list[Gains]) -> list[Gains]:
    speeds = on_all_cores(functools.partial(_tuning_speed, robot), grid)
    return [gains for _, gains in sorted(zip(speeds, grid), reverse=True)]


def tuned_controller() -> Gains:
    """A simulator that is about as slow as the emulated brick picks a few, and that brick picks one of those."""
    grid = list(map(Gains._make, itertools.product((170, 200, 230, 260), (40, 55, 75, 95), (0, 0.25, 0.5, 0.75))))
    return _best_first(EMULATED, _best_first({"thinking_s": 0.035}, grid)[:6])[0]


def line(seeds: int) -> None:
    with scratch():
        folder, _, text = pretrain(run_settings({"task": "line", "seed": 1}), None, "table", os.cpu_count() or 1)
        print(text)
        frozen = {"policy": os.path.abspath(folder), "frozen": True}
        gains = tuned_controller()
        print(gains)
        drivers = {
            "Learning from nothing, fourth minute": functools.partial(table_lap, 180, {}),
            "The same with astray_deg=180": functools.partial(table_lap, 180, {"astray_deg": 180}),
            "Pretrained and frozen, first minute": functools.partial(table_lap, 0, frozen),
            "The same with past_steps=0": functools.partial(table_lap, 0, {**frozen, "past_steps": 0}),
            "Proportional controller, first minute": functools.partial(controller_lap, gains),
        }
        kinds, worlds = zip(*held_out_worlds(seeds))
        columns = {"The first three": np.arange(len(kinds)) < seeds, "All": np.full(len(kinds), True)}
        columns = {**{kind: np.array(kinds) == kind for kind in kinds}, **columns}
        for tape, floor in SURFACES:
            columns[f"{tape} and {floor}"] = np.array([world["tape_percent"] == tape for world in worlds])
        rows = [["mm/s", *columns, "Reach 120", "Backwards", "Endings a run", "Calls (most)", "Fresh, in 3D"]]
        for name, driver in drivers.items():
            speeds, endings, calls = np.array(on_all_cores(driver, worlds)).T
            means = [f"{speeds[chosen].mean():.0f}" for chosen in columns.values()]
            counts = (speeds >= 120).sum(), (speeds < 0).sum(), f"{endings.mean():.1f}"
            rigid = fmean(lap.mm_s for lap in on_all_cores(driver, [{**world, **RIGID} for world in worlds[seeds:]]))
            rows.append([name, *means, *counts, f"{calls.sum():.0f} ({calls.max():.0f})", f"{rigid:.0f}"])
        print(f"{len(worlds)} runs each:\n{text_table(rows)}", flush=True)


def gait_speed(given: Settings, rounds: int, gaits: Sequence[Sequence[int]]) -> list[float]:
    settings, speeds = run_settings({"task": "crawl", "seed": 0, **given}), []
    with open_robot(settings) as robot:
        commands = begin_trial(settings, robot).commands
        for gait in gaits:
            robot.reset(0)
            steps = [robot.execute(commands[pose]) for pose in list(gait) * (1 + rounds)]
            first, last = steps[len(gait) - 1], steps[-1]
            speeds.append((last.truth[0] - first.truth[0]) / (last.reading.time_s - first.reading.time_s))
    return speeds


def best_gait() -> tuple[float, Sequence[int]]:
    """Every cycle of up to five poses is tried in the simulator, and the ten best on the emulator."""
    gaits = [gait for length in range(2, 6) for gait in itertools.permutations(_POSES, length) if gait[0] == min(gait)]
    best = [gait for _, gait in sorted(zip(gait_speed({"tip_slip": 0}, 1, gaits), gaits))[-10:]]
    return max(zip(gait_speed(EMULATED, 80, best), best))


def _last_crawling_speed(seed: int) -> float:
    _, (x_mm, _, time_s) = driven({"task": "crawl", "seed": seed, **EMULATED})
    return (x_mm[-1] - x_mm[-61]) / (time_s[-1] - time_s[-61])


def crawl(seeds: int) -> None:
    best, gait = best_gait()
    print(f"The best gait, the poses {gait}, makes {best:.1f} mm/s")
    shares = np.array(on_all_cores(_last_crawling_speed, range(seeds))) / best
    print(f"The last 60 of 400 steps: {shares.mean():.0%} of that on average, at least {shares.min():.0%}")


def main(seeds: str = "30", *parts: str) -> None:
    for part in (line, crawl):
        if part.__name__ in parts or not parts:
            part(int(seeds))


if __name__ == "__main__":
    main(*sys.argv[1:])
