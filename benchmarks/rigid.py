"""python -m benchmarks.rigid [SEEDS] [speed] [things] [crawl] [line]: the rover and the crawler as rigid bodies.

The examples and the crawler's build were tuned on seeds below 200, so those here begin there.

Each seed draws another robot. The crawler runs on the emulated brick, and its other builds are slower for these
reasons. A large motor's gears make the wheels hard to get going, so the tip slips. A medium motor is too weak to fold
the loaded elbow. With a longer stroke the body vaults over the tip, and is pushed back as the arm lifts.
"""

from __future__ import annotations

import sys
import time
from statistics import fmean

from benchmarks.bodies import EMULATED, line_world, table_lap
from benchmarks.measure import scratch
from brain.engine.track_worlds import random_track
from brain.new import examples
from brain.session import begin_trial, start_run
from brain.sweep import workers
from brain.sweep.experiment import Experiment
from brain.tasks import run_settings
from hw.support.cli import text_table
from hw.support.settings import Settings
from robot.client import Step
from robot.open import open_robot
from sim.rigid import FIRST_TALLY, TALLIES

RIGID = {"physics": "3d", "varied_robot": True}
_FIRST_SEED = 200


def steps_of(given: Settings) -> list[Step]:
    """Without those that put the robot back."""
    settings, steps = run_settings(given), []
    with open_robot(settings) as robot:
        trial = begin_trial(settings, robot)
        while trial.done < trial.total:
            step = robot.execute(trial.plan())
            steps += [step] if trial.learn(step, "learner") else []
    return steps


def speed(seeds: range) -> None:
    def rate(steps: int, since: float) -> str:
        return f"{steps / (time.process_time() - since):,.0f}"

    experiment = Experiment({**RIGID, "runs": 3, "seed": _FIRST_SEED})
    workers.slow_because(experiment)
    started = time.process_time()
    workers.run_batch(list(map(experiment.job, range(3))), float("inf"), {}, {})
    rows = [["Steps of avoid a CPU second", ""], ["In a sweep", rate(6000, started)]]
    for name, backend in (("In a run with its folder", {}), ("On the emulated brick", EMULATED)):
        with scratch():
            started = time.process_time()
            start_run(run_settings({**RIGID, **backend, "seed": _FIRST_SEED}), "run")
            rows.append([name, rate(2000, started)])
    print(text_table(rows), flush=True)


def things(seeds: range) -> None:
    drivers: dict[str, Settings] = {"Learning": {}, "Its rule": {"learner": "rule", "steps": 500}}
    rows = [["In 500 steps", "First", "Last"]]
    for example, tally in (("cans", "cans_out"), ("table", "falls")):
        item = FIRST_TALLY + TALLIES.index(tally)
        for name, driver in drivers.items():
            given = {"task": str(examples()[example]), **RIGID, **driver}
            totals = [[0, *[step.truth[item] for step in steps_of({**given, "seed": seed})]] for seed in seeds]
            first, last = fmean(total[500] for total in totals), fmean(total[-1] - total[-501] for total in totals)
            rows.append([f"{tally}: {name}", f"{first:.1f}", f"{last:.1f}"])
    print(text_table(rows), flush=True)


def crawl(seeds: range) -> None:
    builds = {
        "As built, with the wheel": {},
        "As built, with ultrasonic": {"measure": "ultrasonic"},
        "A large motor on the wheel": {"medium_motors": []},
        "An arm that goes 10° farther": {"shoulder": 60, "elbow": 80},
        "A medium motor at the elbow": {"medium_motors": ["B", "D"]},
    }
    rows = [["mm/s in the last 60 steps", "Learning", "Slowest", "Its rule"]]
    for name, build in builds.items():
        given = {"task": "crawl", **RIGID, **EMULATED, **build}
        learned = [_crawling_mm_s({**given, "seed": seed}) for seed in seeds]
        ruled = [_crawling_mm_s({**given, "seed": seed, "learner": "rule", "steps": 64}) for seed in seeds]
        rows.append([name, *[f"{mm_s:.0f}" for mm_s in (fmean(learned), min(learned), fmean(ruled))]])
    print(text_table(rows), flush=True)


def _crawling_mm_s(given: Settings) -> float:
    steps = steps_of(given)[-61:]
    strokes = [after.truth[0] - before.truth[0] for before, after in zip(steps, steps[1:])]
    put_back_mm = sum(mm for mm in strokes if mm < -1000)
    return (sum(strokes) - put_back_mm) / (steps[-1].reading.time_s - steps[0].reading.time_s)


def line(seeds: range) -> None:
    worlds = [{**line_world(seed, random_track(seed, twisty=seed % 4 > 1)), **EMULATED} for seed in seeds]
    rows = [["mm/s along the tape", "Flat", "3d"]]
    for name, from_s, driver in (("Learning, fourth minute", 180, {}), ("Its rule", 0, {"learner": "rule"})):
        laps = [[table_lap(from_s, {**driver, **physics}, world) for world in worlds] for physics in ({}, RIGID)]
        rows.append([name, *[f"{fmean(lap.mm_s for lap in each):.0f}" for each in laps]])
    print(text_table(rows), flush=True)


def main(seeds: str = "12", *parts: str) -> None:
    for part in (speed, things, crawl, line):
        if part.__name__ in parts or not parts:
            part(range(_FIRST_SEED, _FIRST_SEED + int(seeds)))


if __name__ == "__main__":
    main(*sys.argv[1:])
