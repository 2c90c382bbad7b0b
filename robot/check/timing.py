"""Measures how late a rover's wheels follow its program, on the robot's own clock."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Sequence

from hw.rover import Reading, Rover
from hw.support.errors import UserError

_EMPTY_STEPS = 21
_TWISTS, _TWIST_S = 7, 0.5  # long enough for the wheels to reach their speed
_MOST_S = 1.0


def thinking_s(robot: Rover) -> float | None:
    """From a reading to the next command, link included: the period of steps that ask for no time at all."""
    times = [robot.flow(0.0, 0.0, 0.0).time_s for _ in range(_EMPTY_STEPS)]
    known = [time_s for time_s in times if time_s is not None]
    if not known:
        return None
    period_s = statistics.median(after - before for before, after in itertools.pairwise(known))
    return min(_MOST_S, max(period_s, robot.round_trip_s))  # such steps may share one answer of the brick's


def twist(robot: Rover, left_mm_s: float, right_mm_s: float) -> list[Reading]:
    """Spins one way and the other in flowing steps, and comes to rest."""
    readings = []
    for number in range(_TWISTS):
        way = -1 if number % 2 else 1
        readings.append(robot.flow(way * left_mm_s, way * right_mm_s, _TWIST_S))
        if readings[-1].bumped:
            raise UserError("The robot hit something. No setting was saved; calibrate again.")
    robot.secure()
    return readings


def delay_s(twists: Sequence[Reading], speed_mm_s: float) -> float:
    """Lag and thinking together. A wheel that reverses this late loses twice its speed times the delay."""
    delays = []
    for before, reading in itertools.pairwise(twists):
        seconds = (reading.time_s or 0.0) - (before.time_s or 0.0)
        travel_mm = (abs(reading.left_mm) + abs(reading.right_mm)) / 2
        delays.append((seconds - travel_mm / speed_mm_s) / 2)
    return min(_MOST_S, statistics.median(delays))
