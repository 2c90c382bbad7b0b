"""The arm's states and actions, and what each word of advice means for them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from brain.advice import MUCH_MORE, WORDS
from brain.advice.coach import word_factors
from brain.learners.agent import Shape
from brain.shake.config import ShakeConfig
from hw.arm import AXES, Move
from hw.support.config import fill
from hw.support.settings import Settings
from robot.client import Command

CENTRE = 0
TOPICS = [f"{control} {axis}" for control in ("First move along", "Swinging on along") for axis in AXES]


class Action(NamedTuple):
    axis: int
    level: int
    sign: int
    speed: int

    @property
    def point(self) -> str:
        return f"{AXES[self.axis]}{self.sign * self.level:+d}"


class Moves:
    """State 0 is the centre; the others are the points that actions lead to."""

    def __init__(self, settings: Settings) -> None:
        self.config = fill(ShakeConfig, settings)
        self.actions = [
            Action(axis, level, sign, speed)
            for axis in range(len(AXES))
            for level in range(1, self.config.swings.axis_levels + 1)
            for sign in (-1, 1)
            for speed in self.config.swings.speed_bins
        ]
        self._points = self.actions[:: len(self.config.swings.speed_bins)]
        self.leads_to = [1 + index // len(self.config.swings.speed_bins) for index in range(len(self.actions))]
        self.state_names = ["S(CENTER)"] + [f"S({point.point})" for point in self._points]
        self.action_names = [f"A({action.point},v={action.speed})" for action in self.actions]
        everything = range(len(self.actions))
        onward = [[i for i in everything if self._allowed(point, self.actions[i])] for point in self._points]
        self.shape = Shape(len(self.actions), [everything, *onward])
        self.arm_moves = [self._arm_move(action) for action in self.actions]

    def shake_command(self, actions: Iterable[int]) -> Command:
        return "shake", tuple(tuple(self.arm_moves[action]) for action in actions)

    def require_within_limits(self) -> None:
        for move in self.arm_moves:
            self.config.arm.check_move(move)

    def mirror_of(self, action: int) -> int:
        return self.actions.index(self.actions[action]._replace(sign=-self.actions[action].sign))

    def swings(self) -> list[tuple[int, int]]:
        """Each pair of actions that the arm can repeat, out and back."""
        pairs = [(i, self.mirror_of(i)) for i, action in enumerate(self.actions) if action.sign > 0]
        return [(out, back) for out, back in pairs if back in self.shape.open_actions[self.leads_to[out]]]

    def swing_name(self, action: int) -> str:
        axis, level, _, speed = self.actions[action]
        return f"{AXES[axis]}, level {level}, {speed} mm/s"

    def advice_factors(self) -> list[float]:
        return word_factors(len(TOPICS), len(self.state_names) * len(self.actions), self._factor)

    def _allowed(self, point: Action, action: Action) -> bool:
        small = action.level == 1 and self.config.swings.allow_return_to_center
        return small or self._is_mirror(point, action)

    def _is_mirror(self, point: Action, action: Action) -> bool:
        return self.config.swings.allow_mirror_move and action[:3] == (point.axis, point.level, -point.sign)

    def _arm_move(self, action: Action) -> Move:
        reach_mm = action.sign * action.level * self.config.arm.level_step_mm
        x, y, z = (reach_mm if axis == action.axis else 0.0 for axis in range(len(AXES)))
        return Move(x, y, z, float(action.speed))

    def _factor(self, topic: int, word: int, cell: int) -> float:
        """The published rule. A swing word also damps every level-1 move, whichever way it points."""
        (swinging, axis), (state, index) = divmod(topic, len(AXES)), divmod(cell, len(self.actions))
        if bool(swinging) == (state == CENTRE):
            return 1.0
        action, multiplier = self.actions[index], self.config.coach.ui_multipliers[WORDS[word]]
        emphatic = word == MUCH_MORE and action.level >= 2
        if not swinging:
            bonus = 1.2 if emphatic and action.speed == self.config.swings.speed_bins[-1] else 1.0
            return multiplier * bonus if action.axis == axis else 1.0
        point, factor = self._points[state - 1], 1.0
        if point.axis == action.axis == axis:
            factor = multiplier * (1.15 if emphatic else 1.0) * (multiplier if self._is_mirror(point, action) else 1.0)
        if action.level == 1 and self.config.swings.allow_return_to_center:
            return factor / multiplier if multiplier > 1 else factor * multiplier
        return factor
