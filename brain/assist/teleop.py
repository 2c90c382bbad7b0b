"""The rover's assistant between a person's joystick and a real or simulated EV3, for `brain.teleop --assist`."""

from __future__ import annotations

import time

import numpy as np

from brain.assist.history import History
from brain.assist.store import load_assistant
from brain.assist.worlds.rover_controls import OBSERVATION_NAMES, STEP_S, blend, observe, sticks_of, wheels_of
from brain.assist.worlds.rover_shield import READING_ITEMS, RoverShield
from brain.neural.network import GaussianPolicy
from hw.rover import Reading
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim.rover_world import WorldConfig

_FORGET_AFTER_S = 3.0  # a robot that stood this long may have been moved


class WheelFilter:
    """Corrects wheel speeds. The residual is renewed ten times a second, as in training; the stick passes at once,
    and the shield checks every command."""

    def __init__(self, assistant: GaussianPolicy, robot: WorldConfig) -> None:
        self._assistant, self._called_at = assistant, time.monotonic()
        self._readings = np.zeros((1, len(READING_ITEMS)))
        self._shield = RoverShield(robot, self._readings)
        self._reset()

    def _reset(self) -> None:
        self._observations, self._history, self._due_in_s = np.zeros((1, len(OBSERVATION_NAMES))), History(1, 2), 0.0
        self._shield.reset(np.arange(1))

    def __call__(self, left_mm_s: float, right_mm_s: float, reading: Reading, elapsed_s: float) -> tuple[float, float]:
        """Called while the button is held. `elapsed_s` is how long the robot drove since the last call."""
        if time.monotonic() - self._called_at > _FORGET_AFTER_S:
            self._reset()
        self._called_at = time.monotonic()
        row = reading.ir_percent, reading.ultrasonic_cm, reading.left_mm, reading.right_mm, elapsed_s
        self._readings[0] = np.array(row, float)  # None becomes NaN
        sticks = sticks_of(np.array([[left_mm_s, right_mm_s]])).clip(-1, 1)
        self._due_in_s -= elapsed_s
        due = self._due_in_s <= 1e-9
        if due:
            self._due_in_s = max(self._due_in_s, -STEP_S / 2) + STEP_S
            self._observations = observe(self._observations, np.array([reading.touching]), *self._readings[:, :2].T)
            self._residuals = self._assistant.mean(self._history.inputs(self._observations, sticks))
        actions = self._shield.filter(blend(sticks, self._residuals))
        if due:
            self._history.note(sticks, actions)
        if left_mm_s + right_mm_s <= 0:
            return left_mm_s, right_mm_s
        left_mm_s, right_mm_s = wheels_of(actions)[0].tolist()
        return left_mm_s, right_mm_s


def open_filter(folder: str | None, settings: Settings) -> WheelFilter:
    """`settings` are the robot's, from which the shield takes its size, its beams and its delays."""
    robot = fill(WorldConfig, settings)
    if robot.range.range_facing_deg:
        raise UserError("--assist needs a range sensor that faces forward, but range_facing_deg is not 0.")
    return WheelFilter(load_assistant("rover", folder), robot)
