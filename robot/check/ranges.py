"""Fits the simulator's range sensors to what a robot read before a wall: standing, and turning on the spot."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from hw.rover import IR_CM_PER_PERCENT, NO_ECHO_CM
from hw.support.config import fill
from hw.support.settings import Settings
from sim.arena import parse_arena
from sim.ranging import seeming_mm
from sim.rover_world import WorldConfig, ir_brightness, new_world, put

WALL_DISTANCES_CM = FAR_CM, NEAR_CM = 40, 20  # it turns at the second
WIDEST_TURN_DEG = 80
_WILD_PERCENT = 10  # an IR reading this far from the usual one is not noise
_LEAST_CHANGE = 5  # percent or centimetres, between the two distances
_DIMMINGS = [0.0] + [round(1.1**power, 2) for power in range(-24, 32)]
_WIDEST_IR_DEG = 60  # beyond this the beam may pass the wall's end
_CROOKED_DEG = range(-10, 11, 2)  # how far from square a person may have put the robot
_ROOM_MM = 10_000.0


class Glance(NamedTuple):
    turned_deg: float  # anticlockwise, from facing the wall
    value: float


def fit_ir(standing: dict[int, list[float]], turning: Sequence[Glance], robot: Settings) -> Settings:
    """Empty if the sensor does not see the wall move away."""
    usual = _usual_readings(standing)
    if not usual:
        return {}
    errors = [value - usual[cm] for cm in standing for value in standing[cm]]
    tame = [error for error in errors if abs(error) <= _WILD_PERCENT]
    factor = statistics.mean(usual[cm] * IR_CM_PER_PERCENT / cm for cm in usual)
    at_the_turn = {**robot, "ir_surface_factor": usual[NEAR_CM] * IR_CM_PER_PERCENT / NEAR_CM}
    return {
        "ir_surface_factor": round(max(0.2, factor), 2),
        "ir_slant_dimming": min(_DIMMINGS, key=lambda each: _misfit(turning, at_the_turn | {"ir_slant_dimming": each})),
        "ir_noise_percent": round(statistics.pstdev(tame), 2),
        "ir_wild_rate": round(1 - len(tame) / len(errors), 3),
    }


def fit_ultrasonic(standing: dict[int, list[float]], turning: Sequence[Glance], robot: Settings) -> Settings:
    heard = {cm: [value for value in values if value < NO_ECHO_CM] for cm, values in standing.items()}
    usual = _usual_readings(heard)
    if not usual:
        return {}
    errors = [value - usual[cm] for cm in heard for value in heard[cm]]
    sides = [[Glance(way * deg, cm) for deg, cm in turning if way * deg > 0] for way in (1, -1)]
    return {
        "ultrasonic_slant_deg": round(statistics.mean(map(_last_echo_deg, sides))),
        "ultrasonic_noise_cm": round(min(50.0, statistics.pstdev(errors)), 2),
        "echo_loss_rate": round(min(0.95, 1 - len(errors) / sum(map(len, standing.values()))), 3),
    }


def _usual_readings(samples: dict[int, list[float]]) -> dict[int, float]:
    """The median at each distance. Empty if the sensor does not see the wall move away."""
    usual = {cm: statistics.median_low(values) for cm, values in samples.items() if values}
    return usual if len(usual) == len(samples) and usual[FAR_CM] > usual[NEAR_CM] + _LEAST_CHANGE else {}


def _misfit(turning: Sequence[Glance], robot: Settings) -> float:
    """How far the IR readings are from those of this simulated robot. A wild one counts no more than a poor one."""
    room = parse_arena({"width_cm": _ROOM_MM / 10, "height_cm": _ROOM_MM / 10})
    world, expected = new_world(fill(WorldConfig, {**robot, "arena": room, "range_facing_deg": 0.0}), 0), []
    for degrees in range(_WIDEST_IR_DEG + max(_CROOKED_DEG) + 1):
        put(world, _ROOM_MM - 10 * NEAR_CM - world.range_out_mm, _ROOM_MM / 2, math.radians(degrees))
        expected.append(min(100.0, seeming_mm(world.ir, ir_brightness(world)) / (10 * IR_CM_PER_PERCENT)))
    near = [glance for glance in turning if abs(glance.turned_deg) <= _WIDEST_IR_DEG]
    return min(
        sum(min(_WILD_PERCENT, abs(percent - expected[round(abs(deg + crooked))])) for deg, percent in near)
        for crooked in _CROOKED_DEG
    )


def _last_echo_deg(turning: Sequence[Glance]) -> float:
    """The angle that best parts the wall's echoes from the rest: silence, and echoes of things far beyond it.

    Echoes are also lost by chance, so silence counts for less than an echo.
    """
    heard = [(deg, cm < 2 * NEAR_CM / math.cos(math.radians(min(deg, 60)))) for deg, cm in turning]

    def against(limit: float) -> int:
        return sum(3 * echo if deg > limit else not echo for deg, echo in heard)

    limits = range(WIDEST_TURN_DEG + 11)
    fewest = min(map(against, limits))
    return statistics.median(limit for limit in limits if against(limit) == fewest)
