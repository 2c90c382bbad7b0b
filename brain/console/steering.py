"""From a stick to the wheels or an arm's move, and from those to the nearest of a task's actions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from hw.joystick import Input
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


def arm_push(now: Input) -> tuple[float, float, float]:
    """Along X, Y and Z. The left stick's forward is +X and its right -Y; the right stick raises the hand."""
    return now.y, -now.x, now.y2


def is_drive(command: Command) -> bool:
    return command[0] in ("drive", "flow")


def wheels_of(command: Command) -> tuple[float, float]:
    """How the wheels turn beside each other. They stand in a command that is not for a rover."""
    if command[0] in ("straight", "turn"):
        return -command[1] if command[0] == "turn" else command[1], command[1]
    return (command[1], command[2]) if is_drive(command) else (0.0, 0.0)


def arm_move_of(command: Command) -> Sequence[float]:
    """No move for a step that also works the gripper, which a stick must not do."""
    return command[1:4] if command[0] == "step" and not command[4] else (0.0, 0.0, 0.0)


def is_steerable(command: Command) -> bool:
    return any(wheels_of(command)) or any(arm_move_of(command))


def nearest_drive(commands: Sequence[Command], left: float, right: float) -> Command | None:
    """The move whose wheels turn most nearly in this proportion. None if the wheels stand, or no move is like it."""
    return _nearest(commands, wheels_of, (left, right))


def steered_command(commands: Sequence[Command], now: Input) -> Command | None:
    return nearest_drive(commands, *wheel_shares(now.x, now.y)) or _nearest(commands, arm_move_of, arm_push(now))


def _nearest(
    commands: Sequence[Command], way_of: Callable[[Command], Sequence[float]], wanted: Sequence[float]
) -> Command | None:
    def likeness(command: Command) -> float:
        way = way_of(command)
        return sum(own * part for own, part in zip(way, wanted)) / math.hypot(*way)

    nearest = max((command for command in commands if any(way_of(command))), key=likeness, default=None)
    return nearest if nearest and likeness(nearest) > 0.5 * math.hypot(*wanted) else None
