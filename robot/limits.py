"""What the guard needs to know about one kind of robot."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from hw.support.errors import UserError


class Limits(ABC):
    """A subclass is made from the robot's flat settings."""

    motionless: tuple[str, ...] = ("reset", "put_back")  # the verbs that move nothing
    # A real robot does these only if a person has said so since it was taken, was secured, or had a fault.
    need_all_clear: tuple[str, ...] = ()

    @abstractmethod
    def check(self, verb: str, args: tuple[Any, ...]) -> tuple[Any, ...]:
        """The arguments for the device's method `verb`. Raises UserError for any command that is not allowed."""

    def equip(self, device: Any) -> Any:
        """What the guard commands: the device, with any motions that are made of its own."""
        return device

    def check_inquiry(self, verb: Any, args: Any) -> tuple[Any, ...]:
        """The same for the methods that move nothing."""
        if verb != "diagnose" or args != ():
            raise UserError("Refused a question that this robot does not answer.")
        return ()

    def notice(self, reading: Any) -> None:  # noqa: B027
        """Sees every reading that goes to the driver. May raise `Stopped`."""

    def pause_reason(self) -> str:
        """Why the robot must not move for now, if there is a reason."""
        return ""

    def new_driver(self) -> None:  # noqa: B027
        """Forgets what concerned the previous driver only."""


def numbers(values: Any, *ranges: tuple[str, float, float]) -> tuple[float, ...]:
    """`values` as floats, one for each (name, low, high). NaN is in no range, and True is no number."""
    if type(values) is not tuple or len(values) != len(ranges):
        raise UserError(f"Refused a command that is not ({', '.join(name for name, _, _ in ranges)}).")
    for value, (name, low, high) in zip(values, ranges):
        if type(value) not in (float, int) or not low <= value <= high:
            raise UserError(f"Refused a command: {name} must be a number from {low:g} to {high:g}.")
    return tuple(map(float, values))
