"""Pause, single step and speed."""

from __future__ import annotations

import math
import time

from hw.joystick import FASTER, PAUSE, SLOWER, STEP

FLAT_OUT = math.inf
WATCHABLE = 4.0
_SPEEDS = (0.125, 0.25, 0.5, 1.0, 2.0, WATCHABLE, 16.0, 64.0, FLAT_OUT)
_REAL_SPEEDS = (0.125, 0.25, 0.5, FLAT_OUT)  # a real robot can only be given rests


class Pace:
    """A speed of 1 is the robot's own. The window's thread presses; the run's thread asks."""

    def __init__(self, real: bool, watched: bool) -> None:
        self._speeds = _REAL_SPEEDS if real else _SPEEDS
        self.speed = WATCHABLE if watched and not real else FLAT_OUT
        self.paused = False
        self._one_step = False
        self._started_at, self._step_s = 0.0, 0.0

    def press(self, button: str) -> None:
        if button == PAUSE:
            self.paused, self._one_step = not self.paused, False
        elif button == STEP:
            self.paused = self._one_step = True
        elif button in (FASTER, SLOWER):
            place = self._speeds.index(self.speed) + (1 if button == FASTER else -1)
            self.speed = self._speeds[min(max(place, 0), len(self._speeds) - 1)]

    def slow_for_teaching(self) -> None:
        """Nobody can tell a robot what it has just done well if it goes faster than life."""
        self.speed = min(self.speed, 1.0) if 1.0 in self._speeds else self.speed

    def is_due(self, by_hand: bool) -> bool:
        """Whether the next step may start now. A person drives at the robot's own speed, paused or not."""
        if self._one_step and not by_hand:
            return True
        return (by_hand or not self.paused) and time.monotonic() >= self._started_at + self._shown_s(by_hand)

    def start_step(self) -> None:
        self._one_step, self._started_at = False, time.monotonic()

    def end_step(self, step_s: float, by_hand: bool) -> float:
        """Takes the step's length on a real robot, and returns how long it is to be shown."""
        self._step_s = step_s
        return self._shown_s(by_hand)

    def buttons(self) -> dict[str, str]:
        return {PAUSE: "Play  P" if self.paused else "Pause  P", STEP: "One step  N", SLOWER: "−", FASTER: "+"}

    def in_words(self) -> str:
        return "full speed" if self.speed == FLAT_OUT else f"speed ×{self.speed:g}"

    def _shown_s(self, by_hand: bool) -> float:
        return self._step_s if by_hand or self.paused else self._step_s / self.speed
