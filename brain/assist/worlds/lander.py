"""What Gymnasium's lander and our model of it share: the ground, the scripted pilot and the cost."""

from __future__ import annotations

import numpy as np

from brain.assist.worlds.base import CRASH, RUNNING, Pilot, WorldBatch
from brain.assist.worlds.lander_body import GROUND_POINTS, HEIGHT_M, PAD_HEIGHT_M, STEP_S, X
from brain.assist.worlds.lander_shield import LanderShield
from brain.neural.network import Array
from hw.support.settings import Settings


class Heuristic(Pilot):
    """Gymnasium's own pilot, aimed at the pad: it leans towards it, and comes down along a slope."""

    def sticks(self) -> Array:
        _, y, vx, vy, angle, spin, right_leg, left_leg = self.world.observations.T
        off_pad = -self.world.privileged()[:, 0]
        flying = right_leg + left_leg == 0
        lean = (0.5 * off_pad + vx).clip(-0.4, 0.4)
        main = 10 * (flying * (0.55 * abs(off_pad) - y) - vy) - 1
        side = flying * (10 * (angle - lean) + 20 * spin)
        return np.stack([main, side], axis=1).clip(-1, 1)


class Lander(WorldBatch):
    axes = ("main", "side")
    observation_names = ("x", "y", "vx", "vy", "angle", "spin", "right_leg", "left_leg")
    privileged_names = ("to_pad",)
    step_s = STEP_S
    max_steps = 1000
    scripts = {"clean": Heuristic}
    key_threshold = 0.4

    def __init__(self, settings: Settings, count: int, rng: np.random.Generator) -> None:
        super().__init__(settings, count, rng)
        self.pad_x = np.zeros(count)
        self.ground_m = np.zeros((count, GROUND_POINTS))

    def reset(self, which: Array) -> None:
        """Gymnasium's hills, with the pad at any of the nine inner points and not only the middle one."""
        pad = self.rng.integers(1, GROUND_POINTS - 1, len(which))
        rough = self.rng.uniform(0, HEIGHT_M / 2, (len(which), GROUND_POINTS + 2))
        rough[abs(np.arange(-1, GROUND_POINTS + 1) - pad[:, None]) <= 2] = PAD_HEIGHT_M
        self.ground_m[which] = 0.33 * (rough[:, :-2] + rough[:, 1:-1] + rough[:, 2:])
        self.pad_x[which] = 2 * pad / (GROUND_POINTS - 1) - 1

    def privileged(self) -> Array:
        return (self.pad_x - self.observations[:, X])[:, None]

    def new_shield(self) -> LanderShield:
        return LanderShield(self.observations, self.ground_m)

    def costs(self, outcomes: Array) -> Array:
        """1 for a crash, something for ending fast or tilted, and a little for time in the air, against hovering.

        Behind the shield hardly anything crashes. There it is spin that teaches the residual to steady a pilot.
        """
        _, _, vx, vy, angle, spin, right_leg, left_leg = self.observations.T
        flying = right_leg + left_leg == 0
        rough = 0.3 * np.hypot(vx, vy) + 1.5 * np.minimum(abs(angle), 1)
        spinning = self.config.costs.spin_cost * np.minimum(np.square(spin), 1)
        return (outcomes == CRASH) + (outcomes != RUNNING) * rough + spinning + 0.0001 * flying
