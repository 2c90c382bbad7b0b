"""The lander's predictive shield.

It predicts one action, followed by a backup controller that levels the lander and stops it. If that would leave a safe
envelope, it takes the action that best trades a small change against a small violation. It sees the ground along the
predicted path, as a radar would, and never the flags. Units are metres, seconds and radians.
"""

from __future__ import annotations

import math

import numpy as np

from brain.assist.worlds import lander_body as body
from brain.assist.worlds.base import Shield
from brain.assist.worlds.lander_body import GRAVITY, GROUND_SPACING_M, HULL_HALF_WIDTH, SIDE_DEAD_BAND, ground_at
from brain.jit.compiler import compile_rule
from brain.neural.network import Array
from sim.rules import Floats, rule

# What the engines do at full power.
_MAIN_M_S2, _SIDE_M_S2, _SIDE_RAD_S2 = 17.5, 2.42, 5.2
_LEAST_MAIN, _LEAST_SIDE = 0.01, SIDE_DEAD_BAND + 0.01  # the weakest actions that light an engine

_ACTION_S, _BACKUP_STEP_S, _BACKUP_STEPS = 0.08, 0.07, 25
_BACKUP_POWER = 0.9  # the rest is a reserve against what the prediction leaves out
_BACKUP_LEAN_RAD, _BACKUP_CLIMB_M_S = 0.45, 0.3

_EDGE_MARGIN_M, _BRAKING_M_S2 = 0.7, 10.0
_HULL_MARGIN_M = 0.12  # the legs hold the hull 0.27 m up
_SLOPE_MARGIN = 0.55  # more, for each metre that one foot would stand above the other: a lander slides off a slope
_BRINK_M, _BRINK_SLOPE_MARGIN = 2.0, 1.5  # this near the screen's edge, even a gentle slope slides it off
_TOUCHDOWN_M = 0.4  # the limits are at their tightest below this clearance
_VIOLATION_PRICE = 30.0  # in units of the stick


class LanderShield(Shield):
    """Reads the arrays `observations` and `ground_m`, which the lander's world keeps up to date."""

    def __init__(self, observations: Array, ground_m: Array) -> None:
        self._observations, self._ground_m = observations, ground_m
        self.filter(np.zeros((0, 2)))  # compiles now, and not in the first step

    def filter(self, actions: Array) -> Array:
        safe = actions.astype(float)
        _filter_all(self._observations, self._ground_m, safe)
        return safe


def filter_all(observations: Floats, grounds: Floats, actions: Floats) -> None:
    for copy in range(len(actions)):
        wanted_main, wanted_side = actions[copy, 0], actions[copy, 1]
        if leaves_the_top(observations[copy]):
            wanted_main = min(wanted_main, 0.0)
        side_off = min(max(wanted_side, -SIDE_DEAD_BAND), SIDE_DEAD_BAND)
        other_main = 0.0 if wanted_main > 0 else _LEAST_MAIN
        least = math.inf
        for main in (wanted_main, other_main, _LEAST_MAIN, 1.0):
            for side in (wanted_side, side_off, -_LEAST_SIDE, _LEAST_SIDE, -1.0, 1.0):
                change = math.hypot(main - wanted_main, side - wanted_side)
                if change < least:
                    price = change + penalty(observations[copy], grounds[copy], main, side, least - change)
                    if price < least:
                        least, actions[copy, 0], actions[copy, 1] = price, main, side


@rule
def leaves_the_top(observation: Floats) -> bool:
    climb = observation[body.VY] * body.VY_UNIT
    return climb > 0 and body.place_m(observation)[1] + climb * climb / (2 * GRAVITY) > body.HEIGHT_M


@rule
def penalty(observation: Floats, ground: Floats, main: float, side: float, enough: float) -> float:
    """The price of all violations along the predicted path, which is followed only until the price reaches `enough`."""
    x, y = body.place_m(observation)
    vx, vy = observation[body.VX] * body.VX_UNIT, observation[body.VY] * body.VY_UNIT
    angle, spin = observation[body.ANGLE], observation[body.SPIN] * body.SPIN_UNIT
    power = (main + 1) / 2 if main > 0 else 0.0
    side = side if abs(side) > SIDE_DEAD_BAND else 0.0
    seconds, total = _ACTION_S, 0.0
    for _ in range(1 + _BACKUP_STEPS):
        tilt = min(max(angle, -2.0), 2.0)
        sin, cos = tilt - tilt * tilt * tilt / 6, 1 - tilt * tilt / 2  # near enough, and much quicker
        ax = _SIDE_M_S2 * side * cos - _MAIN_M_S2 * power * sin
        ay = _SIDE_M_S2 * side * sin + _MAIN_M_S2 * power * cos - GRAVITY
        x, vx = accelerate(x, vx, ax, seconds)
        y, vy = accelerate(y, vy, ay, seconds)
        angle, spin = accelerate(angle, spin, -_SIDE_RAD_S2 * side, seconds)
        total += _VIOLATION_PRICE * violation(x, clearance(ground, x, y, sin, cos), vx, vy, angle, spin)
        if total >= enough:
            break
        power, side = backup(vx, vy, angle, spin)
        seconds = _BACKUP_STEP_S
    return total


@rule
def accelerate(place: float, speed: float, acceleration: float, seconds: float) -> tuple[float, float]:
    return place + seconds * (speed + seconds / 2 * acceleration), speed + seconds * acceleration


@rule
def backup(vx: float, vy: float, angle: float, spin: float) -> tuple[float, float]:
    """The engines' power. It leans against the drift, and burns to stop a fall or, once it leans, the drift."""
    lean = min(max(0.2 * vx, -_BACKUP_LEAN_RAD), _BACKUP_LEAN_RAD)
    power = GRAVITY / _MAIN_M_S2 + (_BACKUP_CLIMB_M_S - vy) + 0.5 * angle * vx
    side = 8 * (angle - lean) + 3.5 * spin
    return min(max(power, 0.0), _BACKUP_POWER), min(max(side, -1.0), 1.0)


@rule
def clearance(ground: Floats, x: float, y: float, sin: float, cos: float) -> float:
    """From the ground to the hull's base, at its two corners and above the nearest peak, less the slope's margin."""
    base_x, base_y = x + body.HULL_DEPTH * sin, y - body.HULL_DEPTH * cos
    to_peak = GROUND_SPACING_M * math.floor(base_x / GROUND_SPACING_M + 0.5) - base_x
    least = math.inf
    for along in (-HULL_HALF_WIDTH, HULL_HALF_WIDTH, min(max(to_peak, -HULL_HALF_WIDTH), HULL_HALF_WIDTH)):
        least = min(least, base_y + along * sin - ground_at(ground, base_x + along))
    step_m = ground_at(ground, base_x + body.FOOT_X) - ground_at(ground, base_x - body.FOOT_X)
    slides_off = x < _BRINK_M if step_m > 0 else x > body.WIDTH_M - _BRINK_M
    return least - (_BRINK_SLOPE_MARGIN if slides_off else _SLOPE_MARGIN) * abs(step_m)


@rule
def violation(x: float, clearance_m: float, vx: float, vy: float, angle: float, spin: float) -> float:
    """How far a state is outside the envelope. The limits on speed and tilt widen with the room below."""
    room = max(0.0, clearance_m - _TOUCHDOWN_M)
    stops_at = x + vx * abs(vx) / (2 * _BRAKING_M_S2)
    return (
        3 * max(0.0, _EDGE_MARGIN_M - min(stops_at, body.WIDTH_M - stops_at))
        + 10 * max(0.0, _HULL_MARGIN_M - clearance_m)
        + max(0.0, -vy - (1.5 + 4 * room))
        + max(0.0, abs(vx) - min(1.5 + 3 * room, 5.0))
        + 4 * max(0.0, abs(angle) - min(0.35 + 0.5 * room, 0.8))
        + max(0.0, abs(spin) - (1.2 + 2 * room))
    )


_filter_all = compile_rule(filter_all)
