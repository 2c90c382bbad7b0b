"""What Gymnasium's lander and our model of it share: the ground, the scripted pilot and the cost.

Senses are in Gymnasium's units: x runs from -1 to 1 across the screen, and y is 0 when standing on the pad.
"""

from __future__ import annotations

import numpy as np

from brain.assist.worlds.base import CRASH, RUNNING, Script, World
from brain.neural.network import Array
from hw.support.settings import Settings

X, Y, VX, VY, ANGLE, SPIN, RIGHT_LEG, LEFT_LEG = range(8)
WIDTH_M, HEIGHT_M = 20.0, 40 / 3
GROUND_POINTS = 11
PAD_HEIGHT_M = HEIGHT_M / 4
ZERO_HEIGHT_M = PAD_HEIGHT_M + 0.6  # of the hull, where y is 0
PAD_HALF_WIDTH = 0.2


class Heuristic(Script):
    """Gymnasium's own pilot, aimed at the pad: it leans towards it, and comes down along a slope."""

    def sticks(self) -> Array:
        _, y, vx, vy, angle, spin, right_leg, left_leg = self.world.sensed.T
        off_pad = -self.world.pilot_clues()[:, 0]
        flying = right_leg + left_leg == 0
        lean = (0.5 * off_pad + vx).clip(-0.4, 0.4)
        main = 10 * (flying * (0.55 * abs(off_pad) - y) - vy) - 1
        side = flying * (10 * (angle - lean) + 20 * spin)
        return np.stack([main, side], axis=1).clip(-1, 1)


class Lander(World):
    axes = ("main", "side")
    senses = ("x", "y", "vx", "vy", "angle", "spin", "right_leg", "left_leg")
    clues = ("to_pad",)
    step_s = 0.02
    max_steps = 1000
    scripts = {"clean": Heuristic}
    key_threshold = 0.4

    def __init__(self, settings: Settings, count: int, rng: np.random.Generator) -> None:
        super().__init__(settings, count, rng)
        self.pad_x = np.zeros(count)
        self.ground_m = np.zeros((count, GROUND_POINTS))

    def restart(self, which: Array) -> None:
        """Gymnasium's hills, with the pad at any of the nine inner points and not only the middle one."""
        pad = self.rng.integers(1, GROUND_POINTS - 1, len(which))
        rough = self.rng.uniform(0, HEIGHT_M / 2, (len(which), GROUND_POINTS + 2))
        rough[abs(np.arange(-1, GROUND_POINTS + 1) - pad[:, None]) <= 2] = PAD_HEIGHT_M
        self.ground_m[which] = 0.33 * (rough[:, :-2] + rough[:, 1:-1] + rough[:, 2:])
        self.pad_x[which] = 2 * pad / (GROUND_POINTS - 1) - 1

    def pilot_clues(self) -> Array:
        return (self.pad_x - self.sensed[:, X])[:, None]


def place_m(sensed: Array) -> tuple[float, float]:
    return (sensed[X] + 1) * WIDTH_M / 2, sensed[Y] * HEIGHT_M / 2 + ZERO_HEIGHT_M


def cost(sensed: Array, outcomes: Array) -> Array:
    """1 for a crash, something for ending fast or tilted, and a little for time in the air, so hovering is not free."""
    flying = sensed[:, RIGHT_LEG] + sensed[:, LEFT_LEG] == 0
    rough = 0.3 * np.hypot(sensed[:, VX], sensed[:, VY]) + 1.5 * np.minimum(abs(sensed[:, ANGLE]), 1)
    return (outcomes == CRASH) + (outcomes != RUNNING) * rough + 0.0001 * flying
