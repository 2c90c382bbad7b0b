"""Bringing a Panda's hand to a point, and holding it there. The stick sets the hand's velocity."""

from __future__ import annotations

import numpy as np

from brain.assist.settings import GOAL_BOX_MM
from brain.assist.worlds.base import CRASH, RUNNING, SUCCESS, Pilot, WorldBatch, lengths
from brain.assist.worlds.panda import NEUTRAL_RAD, Arms
from brain.neural.network import Array
from hw.support.settings import Settings

GOAL_RADIUS_M = 0.05
STEPS_TO_HOLD = 10  # twice as long as it takes to fly straight through
FULL_SPEED_M_S = 0.5
WORKSPACE_M = np.array([[0.3, -0.3, 0.0], [0.78, 0.3, 0.45]])
_PUSHES_KEPT = 3
_CLEARANCE_M = 2 * GOAL_RADIUS_M


class Proportional(Pilot):
    """Pushes towards the goal, less and less as it nears."""

    world: Reach

    def sticks(self) -> Array:
        return (self.world.pilot_gain * self.world.privileged()).clip(-1, 1)


class Pid(Pilot):
    """With the gains of Ghosh's adaptation of the method, which count time in steps. It is very slow."""

    def __init__(self, world: WorldBatch, rng: np.random.Generator) -> None:
        super().__init__(world, rng)
        self._sum, self._last = np.zeros((2, world.count, 3))

    def reset(self, which: Array) -> None:
        self._sum[which], self._last[which] = 0, self.world.privileged()[which]

    def sticks(self) -> Array:
        error = self.world.privileged()
        self._sum += error
        change, self._last = error - self._last, error
        return (0.05 * error + 0.001 * self._sum + 0.3 * change).clip(-1, 1)


class Reach(WorldBatch):
    axes = ("forward", "left", "up")
    observation_names: tuple[str, ...] = ("x_m", "y_m", "z_m")
    privileged_names = ("to_goal_x_m", "to_goal_y_m", "to_goal_z_m")
    step_s = 0.04
    max_steps = 500
    scripts = {"clean": Proportional, "pid": Pid}
    key_threshold = 0.05

    def __init__(self, settings: Settings, count: int, rng: np.random.Generator) -> None:
        super().__init__(settings, count, rng)
        self.arms = Arms(np.tile(NEUTRAL_RAD, (count, 1)))
        self.goal = np.zeros((count, 3))
        self.pilot_gain = np.full((count, 1), 2.0)  # the clean pilot's stick for each metre to go
        self._start = self.arms.tool[0]
        self._steps_held = np.zeros(count, int)
        self._pushes = np.zeros((_PUSHES_KEPT, count))

    def reset(self, which: Array) -> None:
        self.arms.angles[which] = NEUTRAL_RAD
        self.arms.put(self.arms.angles)
        self.observations, self._steps_held[which], self._pushes[:, which] = self.arms.tool, 0, np.inf
        self._place_goals(which)

    def step(self, actions: Array, sticks: Array) -> tuple[Array, Array]:
        self.arms.move((self.observations + FULL_SPEED_M_S * self.step_s * actions).clip(*WORKSPACE_M), self.step_s)
        self.observations = self.arms.tool
        self._pushes = np.stack([lengths(sticks), *self._pushes[:-1]])
        return effort(self._pushes), self._judge()

    def privileged(self) -> Array:
        return self.goal - self.arms.tool

    @staticmethod
    def blend(sticks: Array, residuals: Array) -> Array:
        """A centred stick always stops the arm."""
        return WorldBatch.blend(sticks, residuals * sticks.any(axis=1, keepdims=True))

    def _judge(self) -> Array:
        self._steps_held = (self._steps_held + 1) * (lengths(self.privileged()) <= GOAL_RADIUS_M)
        return np.where(self._steps_held >= STEPS_TO_HOLD, SUCCESS, RUNNING)

    def _place_goals(self, which: Array) -> None:
        given_mm = self.config.reach_goal_mm
        self.goal[which] = np.divide(given_mm, 1000) if given_mm else self._random_goals(len(which))

    def _random_goals(self, count: int) -> Array:
        low, high = np.divide(GOAL_BOX_MM, 1000)
        goals = np.tile(self._start, (count, 1))
        while (near := lengths(goals - self._start) < _CLEARANCE_M).any():
            goals[near] = self.rng.uniform(low, high, (near.sum(), 3))
        return goals


class TwoGoals(Reach):
    """A green and a red goal, of which the pilot has chosen one. To touch the other is a crash."""

    def __init__(self, settings: Settings, count: int, rng: np.random.Generator) -> None:
        super().__init__(settings, count, rng)
        self.other_goal = np.zeros((count, 3))
        self.wants_red = np.zeros(count, bool)

    def measures(self) -> dict[str, Array]:
        return {"green": ~self.wants_red, "red": self.wants_red}

    def _judge(self) -> Array:
        return np.where(lengths(self.other_goal - self.observations) <= GOAL_RADIUS_M, CRASH, super()._judge())

    def _place_goals(self, which: Array) -> None:
        super()._place_goals(which)
        chosen = self.config.chosen_goal
        self.wants_red[which] = self.rng.integers(2, size=len(which)) if chosen == "either" else chosen == "red"
        while len(which):  # until the other goal is clear of the straight way to the chosen one
            self.other_goal[which] = self._random_goals(len(which))
            way, other = self.goal[which] - self._start, self.other_goal[which] - self._start
            along = ((way * other).sum(axis=1) / (lengths(way) ** 2 + 1e-12)).clip(0, 1)
            which = which[lengths(other - along[:, None] * way) < _CLEARANCE_M]


class GreenAndRed(TwoGoals):
    """Ghosh's experiment: the pilot heads for red, but each metre from green costs twice as much as one from red.

    The goals are drawn independently, and touching either ends the episode. To touch green counts as a crash.
    """

    observation_names = (
        *Reach.observation_names,
        *[f"to_{goal}_{axis}_m" for goal in ("green", "red") for axis in "xyz"],
    )

    def __init__(self, settings: Settings, count: int, rng: np.random.Generator) -> None:
        super().__init__(settings, count, rng)
        self.wants_red[:] = True
        self._ended_at_nearer, self._ended = np.zeros((2, count), bool)

    def reset(self, which: Array) -> None:
        super().reset(which)
        self._ended[which] = self._ended_at_nearer[which] = False
        self._show_goals()

    def step(self, actions: Array, sticks: Array) -> tuple[Array, Array]:
        self.observations = self.arms.tool
        super().step(actions, sticks)
        to_green, to_red = (lengths(goal - self.arms.tool) for goal in (self.other_goal, self.goal))
        ends = np.minimum(to_green, to_red) <= GOAL_RADIUS_M
        red_is_nearer = lengths(self.goal - self._start) < lengths(self.other_goal - self._start)
        self._ended_at_nearer |= ends & ~self._ended & (red_is_nearer == (to_red < to_green))
        self._ended |= ends
        self._show_goals()
        return 2 * to_green + to_red, np.where(ends, np.where(to_red < to_green, SUCCESS, CRASH), RUNNING)

    def measures(self) -> dict[str, Array]:
        return {"nearer": self._ended_at_nearer}

    def _place_goals(self, which: Array) -> None:
        self.goal[which], self.other_goal[which] = self._random_goals(len(which)), self._random_goals(len(which))

    def _show_goals(self) -> None:
        tool, seen = self.arms.tool, self.config.goals_seen
        self.observations = np.column_stack([tool, seen * (self.other_goal - tool), seen * (self.goal - tool)])


class TrainingReach(Reach):
    """Episodes have a fixed length, so that not even their end tells where the goal is. Pilots differ in gain."""

    max_steps = 32

    def _judge(self) -> Array:
        return np.full(self.count, RUNNING)

    def _place_goals(self, which: Array) -> None:
        self.goal[which] = self._random_goals(len(which))
        self.pilot_gain[which] = np.exp(self.rng.uniform(np.log(1), np.log(6), (len(which), 1)))


def effort(pushes: Array) -> Array:
    """The cost, from the stick's last few lengths: a pilot who keeps pushing is not yet where they want to be.

    Taking the least ignores a slip of the hand, and the logarithm lets timid pilots count as well.
    """
    return np.log1p(pushes.min(axis=0) / 0.05)
