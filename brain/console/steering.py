"""From a stick to the wheels, and from the wheels to the nearest of a task's actions."""

from __future__ import annotations

import math
from collections.abc import Sequence

from robot.client import Command


def wheel_shares(x: float, y: float) -> tuple[float, float]:
    """Each wheel's share of full speed. Spinning and reversing, which the sensor cannot see, go at half speed."""
    forward = y if y > 0 else y / 2
    left, right = forward + x / 2, forward - x / 2
    excess = max(1.0, abs(left), abs(right))
    return left / excess, right / excess


def stick_for(left: float, right: float) -> tuple[float, float]:
    """The stick position that asks for these shares of full speed."""
    forward = (left + right) / 2
    return left - right, forward if forward > 0 else 2 * forward


def is_drive(command: Command) -> bool:
    return command[0] in ("drive", "flow")


def wheels_of(command: Command) -> tuple[float, float]:
    """How the wheels turn beside each other. They stand in a command that is not for a rover."""
    if command[0] in ("straight", "turn"):
        return -command[1] if command[0] == "turn" else command[1], command[1]
    return (command[1], command[2]) if is_drive(command) else (0.0, 0.0)


def nearest_drive(commands: Sequence[Command], left: float, right: float) -> Command | None:
    """The move whose wheels turn most nearly in this proportion. None if the wheels stand, or no move is like it."""

    def likeness(command: Command) -> float:
        own_left, own_right = wheels_of(command)
        return (own_left * left + own_right * right) / math.hypot(own_left, own_right)

    nearest = max((command for command in commands if any(wheels_of(command))), key=likeness, default=None)
    return nearest if nearest and likeness(nearest) > 0.5 * math.hypot(left, right) else None
