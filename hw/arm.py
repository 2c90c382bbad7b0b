"""The interface of an arm that shakes a bag of objects over a scale."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from hw.device import Device
from hw.support.settings import Setting

AXES = ("X", "Y", "Z")

SETTINGS = (
    Setting("num_objects", 5, "Objects in a full bag.", 1, 100),
    Setting("level_step_mm", 30.0, "Distance from one level of a swing to the next.", 1, 300),
    Setting("dt_seconds", 0.25, "Time that one move of a shake takes.", 0.05, 5),
)


class Move(NamedTuple):
    """A straight move to an offset from the centre pose."""

    x_mm: float
    y_mm: float
    z_mm: float
    speed_mm_s: float


class ArmReading(NamedTuple):
    objects_left: int
    offset_mm: tuple[float, ...]  # where the arm is now, from the centre pose
    falls: tuple[int, ...] = ()  # for each move that ran, how many objects fell during it
    times_s: tuple[float, ...] = ()  # for each move that ran, the shaking time since the refill at its end
    trouble: str = ""  # why the shake was cut short (an alarm, a hold); its episode is then not to be learned from


class Arm(Device):
    @abstractmethod
    def refill(self) -> ArmReading:
        """Begins an episode, at the centre. Calling it is the operator's word that the bag is full and all is clear."""

    @abstractmethod
    def shake(self, moves: Sequence[Move]) -> ArmReading:
        """Runs the moves in turn, until the bag is empty. Without a `refill` first, nothing moves: that is trouble."""

    @abstractmethod
    def jog(self, move: Move) -> ArmReading:
        """Makes one move for an operator, outside any episode, and returns when the arm has arrived."""

    @abstractmethod
    def read(self) -> ArmReading: ...
