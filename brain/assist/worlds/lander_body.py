"""The sizes, units and engines of Gymnasium's lander. Lengths are in metres.

Observations are in Gymnasium's units: x runs from -1 to 1 across the screen, and y is 0 when standing on the pad.
"""

from __future__ import annotations

import math

from sim.rules import Floats, rule

X, Y, VX, VY, ANGLE, SPIN, RIGHT_LEG, LEFT_LEG = range(8)  # the items of an observation
STEP_S, GRAVITY = 0.02, 10.0
WIDTH_M, HEIGHT_M = 20.0, 40 / 3
GROUND_POINTS = 11
GROUND_SPACING_M = WIDTH_M / (GROUND_POINTS - 1)
PAD_HEIGHT_M = HEIGHT_M / 4
ZERO_HEIGHT_M = PAD_HEIGHT_M + 0.6  # of the hull, where y is 0
PAD_HALF_WIDTH = 0.2  # in the units of x
VX_UNIT, VY_UNIT, SPIN_UNIT = 5.0, 7.5, 2.5  # what an observation of 1 is, in m/s and rad/s

# From the hull's origin.
HULL_HALF_WIDTH, HULL_DEPTH = 0.567, 0.333
HULL = ((-0.467, 0.567), (-0.567, 0.0), (-0.567, -0.333), (0.0, -0.333), (0.567, -0.333), (0.567, 0.0), (0.467, 0.567))
FOOT_X, FOOT_Y = 0.87, -0.605
SIDE_DEAD_BAND = 0.5
MAX_SCATTER_M = 1 / 30  # by which the exhaust strays, along the hull and across it


@rule
def engine_impulse(angle: float, main: float, side: float, scatter: Floats) -> tuple[float, float, float]:
    """What both engines give in one step: along x, along y, and about the hull's origin."""
    sin, cos = math.sin(angle), math.cos(angle)
    impulse_x = impulse_y = turning = 0.0
    if main > 0:
        along, power = 4 / 30 + 2 * scatter[0], 13 * (main + 1) / 2
        impulse_x = power * (cos * scatter[1] - sin * along)
        impulse_y = power * (sin * scatter[1] + cos * along)
    if abs(side) > SIDE_DEAD_BAND:
        across, power = 3 * scatter[1] + math.copysign(0.4, side), 0.6 * abs(side)
        side_x = power * (cos * across - sin * scatter[0])
        side_y = power * (sin * across + cos * scatter[0])
        impulse_x, impulse_y = impulse_x + side_x, impulse_y + side_y
        turning = -(17 * sin * side_y + 14 * cos * side_x) / 30
    return impulse_x, impulse_y, turning


@rule
def observed(x_m: float, y_m: float, vx: float, vy: float, angle: float, spin: float) -> tuple[float, ...]:
    """The hull's motion in the units of an observation."""
    x, y = x_m / (WIDTH_M / 2) - 1, (y_m - ZERO_HEIGHT_M) / (HEIGHT_M / 2)
    return x, y, vx / VX_UNIT, vy / VY_UNIT, angle, spin / SPIN_UNIT


@rule
def place_m(observation: Floats) -> tuple[float, float]:
    """The hull's position, from the screen's bottom left corner."""
    return (observation[X] + 1) * WIDTH_M / 2, observation[Y] * HEIGHT_M / 2 + ZERO_HEIGHT_M


@rule
def ground_at(ground: Floats, x_m: float) -> float:
    place = min(max(x_m / GROUND_SPACING_M, 0.0), GROUND_POINTS - 1.001)
    left = int(place)
    return ground[left] + (ground[left + 1] - ground[left]) * (place - left)
