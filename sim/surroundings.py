"""What an emulated brick asks of the world that it is built into. Only mypy reads this."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol


class Surroundings(Protocol):
    """Raw values, as the sensors give them. `which` is 1 for the second sensor of a kind."""

    def pressed(self, which: int) -> bool: ...

    def ranges(self, which: int, since_s: float) -> tuple[int, float]:
        """The IR percentage and the ultrasonic centimetres."""

    def reflected(self, which: int) -> int: ...

    def ambient(self, which: int) -> int: ...

    def colour(self, which: int) -> int: ...

    def turn(self, since_s: float) -> tuple[int, int]:
        """The gyro's degrees, anticlockwise, and its rate."""


class WeightlessBody(Surroundings, Protocol):
    """A body that follows its motors, and puts no load on them."""

    def reset(self, seed: int) -> None: ...

    def put_back(self) -> None: ...

    def follow(self, angles: Mapping[str, float], seconds: float) -> dict[str, float]:
        """Takes each motor's angle by its port. Returns how far it has turned the free ones."""

    def truth(self) -> tuple[float, ...]: ...
