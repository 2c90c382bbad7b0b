"""The simulated ultrasonic sensor beside real EV3 logs: python -m benchmarks.sensors [LOG.csv ...]

A log needs the columns `time` (ms) and `distance` (mm), as in the Platooning LEGOs data set.

Those are logs of two EV3 vehicles in convoy (Shin et al., SEAMS 2021; Apache-2.0), sampled here every 0.25 s.
The simulated losses were fitted to the follower, which faces the other vehicle. Compare roaming with the leader, whose
room's size is not known. The real jitter includes the vehicles' own motion.
"""

from __future__ import annotations

import itertools
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hw.rover import NO_ECHO_CM
from hw.support.tables import Table
from robot.open import robot_settings
from sim.rng import generator, uniform
from sim.rover_world import drive, make_world, put, sense_ultrasonic

STEP_S = 0.25


class Echoes(NamedTuple):
    lost_share: float
    run_s: float  # mean length of a run of lost echoes
    jitter_cm: float  # a robust deviation, from second differences


def echo_statistics(ranges_cm: list[float]) -> Echoes:
    lost = np.array(ranges_cm) >= NO_ECHO_CM
    runs = [len(list(run)) for is_lost, run in itertools.groupby(lost) if is_lost]
    bends = np.diff(np.where(lost, np.nan, ranges_cm), 2)
    return Echoes(float(lost.mean()), STEP_S * float(np.mean(runs)), float(1.483 * np.nanmedian(abs(bends)) / 6**0.5))


def real_ranges_cm(path: Path) -> list[float]:
    ms, mm = np.array(Table(path, ["time", "distance"]).numbers("time", "distance"))
    return list(mm[np.searchsorted(ms, np.arange(ms[0], ms[-1], 1000 * STEP_S))] / 10)


def simulated_ranges_cm(roam: bool) -> list[float]:
    """Standing 40 cm before a wall, or roaming an empty room of 6 by 4 m, spinning away after each bump."""
    world, rng, ranges = (
        make_world(robot_settings({"arena": {"width_cm": 600, "height_cm": 400}}), 1),
        generator(1, "spins"),
        [],
    )
    put(world, 5540, 2000, 0)
    for _ in range(20000):
        if roam and drive(world, 200, 200, STEP_S)[0]:
            drive(world, -160, 160, 0.6 + uniform(rng))
        ranges.append(sense_ultrasonic(world, STEP_S))
    return ranges


def main(logs: list[str] | None = None) -> None:
    sources = {"simulated, facing a wall": simulated_ranges_cm(False), "simulated, roaming": simulated_ranges_cm(True)}
    for name, ranges in {**sources, **{log: real_ranges_cm(Path(log)) for log in logs or ()}}.items():
        lost, run_s, jitter = echo_statistics(ranges)
        print(f"{name}: {lost:.0%} lost, in runs of {run_s:.2f} s; jitter {jitter:.1f} cm")


if __name__ == "__main__":
    main(sys.argv[1:])
