"""A fast model of the Box2D lander, for training only: one rigid body, on two massless legs that give way.

The sizes and the engines are Gymnasium's. Lengths are in metres, with the hull's origin at (0, 0).
"""

from __future__ import annotations

import math

import numpy as np

from brain.assist.worlds.base import CRASH, RUNNING, SUCCESS
from brain.assist.worlds.lander import Lander
from brain.assist.worlds.lander_body import (
    FOOT_X,
    FOOT_Y,
    GRAVITY,
    GROUND_POINTS,
    GROUND_SPACING_M,
    HEIGHT_M,
    HULL,
    MAX_SCATTER_M,
    STEP_S,
    WIDTH_M,
    engine_impulse,
    observed,
)
from brain.jit.compiler import compile_rule
from brain.neural.network import Array
from hw.support.settings import Settings
from sim.rules import Floats, Ints, rule

# Items of a body. It is placed by its centre of mass. The last six come in pairs, the right leg and
# then the left: how far it is folded, and the impulses of the ground on its foot.
X, Y, VX, VY, ANGLE, SPIN, STILL_STEPS, FOLD, _, NORMAL, _, FRICTION, _ = range(13)
_MASS, _INERTIA, _CENTRE_HEIGHT = 4.959, 0.911, 0.09
_HIP_IMPULSE = 40 * STEP_S  # the most that a hip's motor gives in a step
_UNFOLD_RAD_S, _MAX_FOLD_RAD, _FRICTION_COEFFICIENT, _SKIN = 0.3, 0.535, 0.14, 0.015
_START_SPEED, _STILL_SPEED, _STEPS_TO_SETTLE = 4.03, 0.3, 50
_LOST_HEIGHT_M = 2 * HEIGHT_M  # counts as a crash, which keeps the observations of training within bounds


class ModelLander(Lander):
    """To settle anywhere is a success here, so that not even the end of an episode tells where the pad is."""

    def __init__(self, settings: Settings, count: int, rng: np.random.Generator) -> None:
        super().__init__(settings, count, rng)
        self.bodies = np.zeros((count, FRICTION + 2))

    def reset(self, which: Array) -> None:
        super().reset(which)
        self.bodies[which] = 0
        self.bodies[which, X], self.bodies[which, Y] = WIDTH_M / 2, HEIGHT_M + _CENTRE_HEIGHT
        self.bodies[which, VX : VY + 1] = self.rng.uniform(-_START_SPEED, _START_SPEED, (len(which), 2))
        for copy in which:
            sense(self.bodies[copy], self.observations[copy])

    def step(self, actions: Array, sticks: Array) -> tuple[Array, Array]:
        outcomes = np.empty(self.count, np.int64)
        scatter = self.rng.uniform(-MAX_SCATTER_M, MAX_SCATTER_M, (self.count, 2))
        _step_all(self.bodies, self.ground_m, actions, scatter, self.observations, outcomes)
        return self.costs(outcomes), outcomes


def step_all(bodies: Floats, grounds: Floats, actions: Floats, scatter: Floats, seen: Floats, outcomes: Ints) -> None:
    for copy in range(len(bodies)):
        body, ground = bodies[copy], grounds[copy]
        impulse_x, impulse_y, turning = engine_impulse(body[ANGLE], actions[copy, 0], actions[copy, 1], scatter[copy])
        origin_x, origin_y = offset(body, 0.0, 0.0)
        apply_impulse(body, origin_x, origin_y, impulse_x, impulse_y)
        body[SPIN] += turning / _INERTIA
        body[VY] -= GRAVITY * STEP_S
        solve_legs(body, ground)
        body[X] += body[VX] * STEP_S
        body[Y] += body[VY] * STEP_S
        body[ANGLE] += body[SPIN] * STEP_S
        sense(body, seen[copy])
        still = abs(body[VX]) + abs(body[VY]) < _STILL_SPEED and body[NORMAL] + body[NORMAL + 1] > 0
        body[STILL_STEPS] += 1.0 if still else 0.0
        settled = SUCCESS if body[STILL_STEPS] >= _STEPS_TO_SETTLE else RUNNING
        lost = abs(seen[copy, 0]) >= 1 or body[Y] > _LOST_HEIGHT_M
        outcomes[copy] = CRASH if lost or hull_hit(body, ground) else settled


@rule
def apply_impulse(body: Floats, x: float, y: float, impulse_x: float, impulse_y: float) -> None:
    body[VX] += impulse_x / _MASS
    body[VY] += impulse_y / _MASS
    body[SPIN] += (x * impulse_y - y * impulse_x) / _INERTIA


@rule
def solve_legs(body: Floats, ground: Floats) -> None:
    """Sequential impulses at the feet. A leg pushes no harder than its hip allows; beyond that it folds."""
    for item in range(NORMAL, FRICTION + 2):
        body[item] = 0.0
    for sweep in range(6):
        for leg in range(2):
            outward, fold = 1 - 2 * leg, body[FOLD + leg]
            sin, cos = math.sin(body[ANGLE] + outward * fold), math.cos(body[ANGLE] + outward * fold)
            leg_x, leg_y = cos * outward * FOOT_X - sin * FOOT_Y, sin * outward * FOOT_X + cos * FOOT_Y
            x, y = offset(body, 0.0, 0.0)
            x, y = x + leg_x, y + leg_y
            gap, up_x, up_y = above(ground, body[X] + x, body[Y] + y)
            lever = max(outward * (leg_x * up_y - leg_y * up_x), 0.05)
            unfolding = min(_UNFOLD_RAD_S, fold / STEP_S)
            limit = _HIP_IMPULSE / lever if fold < _MAX_FOLD_RAD else math.inf
            lift = unfolding * lever - (gap if gap > 0 else 0.2 * gap) / STEP_S
            short = solve_contact(body, NORMAL + leg, x, y, up_x, up_y, lift, 0.0, limit)
            grip = _FRICTION_COEFFICIENT * body[NORMAL + leg]
            solve_contact(body, FRICTION + leg, x, y, up_y, -up_x, 0.0, -grip, grip)
            if sweep == 5:
                body[FOLD + leg] = min(fold + (max(short, 0.0) / lever - unfolding) * STEP_S, _MAX_FOLD_RAD)
        if body[NORMAL] + body[NORMAL + 1] + body[FOLD] + body[FOLD + 1] == 0:
            break


@rule
def solve_contact(
    body: Floats, item: int, x: float, y: float, along_x: float, along_y: float, speed: float, low: float, high: float
) -> float:
    """Gives a point that speed along a direction, with a total impulse within limits. Returns the speed it lacks."""
    arm = x * along_y - y * along_x
    response = 1 / _MASS + arm * arm / _INERTIA
    lacking = speed - (body[VX] * along_x + body[VY] * along_y + body[SPIN] * arm)
    impulse = min(max(body[item] + lacking / response, low), high) - body[item]
    body[item] += impulse
    apply_impulse(body, x, y, impulse * along_x, impulse * along_y)
    return lacking - impulse * response


@rule
def offset(body: Floats, x: float, y: float) -> tuple[float, float]:
    """From the centre of mass to a point of the hull."""
    sin, cos = math.sin(body[ANGLE]), math.cos(body[ANGLE])
    return cos * x - sin * (y - _CENTRE_HEIGHT), sin * x + cos * (y - _CENTRE_HEIGHT)


@rule
def above(ground: Floats, x: float, y: float) -> tuple[float, float, float]:
    """A point's distance from the ground beneath it, and the direction in which that ground faces."""
    left = min(max(int(x / GROUND_SPACING_M), 0), GROUND_POINTS - 2)
    slope = (ground[left + 1] - ground[left]) / GROUND_SPACING_M
    up_y = 1 / math.sqrt(1 + slope * slope)
    return (y - ground[left] - slope * (x - left * GROUND_SPACING_M)) * up_y - _SKIN, -slope * up_y, up_y


@rule
def hull_hit(body: Floats, ground: Floats) -> bool:
    for corner_x, corner_y in HULL:
        x, y = offset(body, corner_x, corner_y)
        if above(ground, body[X] + x, body[Y] + y)[0] <= 0:
            return True
    return False


@rule
def sense(body: Floats, observation: Floats) -> None:
    x, y = offset(body, 0.0, 0.0)
    for item, value in enumerate(observed(body[X] + x, body[Y] + y, body[VX], body[VY], body[ANGLE], body[SPIN])):
        observation[item] = value
    observation[6], observation[7] = body[NORMAL] > 0, body[NORMAL + 1] > 0


_step_all = compile_rule(step_all)
