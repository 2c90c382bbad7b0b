"""The interface of an arm that shakes a bag of objects over a scale."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from hw.device import Device
from hw.support.config import config, setting, settings_in
from hw.support.errors import UserError
from hw.support.settings import Setting, check

AXES = ("X", "Y", "Z")
MAX_MOVES = 998  # in one shake: a job has 999 steps, and the last returns to the centre
MAX_OFFSET_MM = 3000.0


def _parse_box(value: object) -> list[float]:
    box = check(Setting("workspace_mm", [], "", -MAX_OFFSET_MM, MAX_OFFSET_MM), value)
    if box and not (len(box) == 6 and max(box[::2]) <= 0 <= min(box[1::2])):
        raise UserError(
            "workspace_mm needs the lowest and highest offset from the centre for X, for Y and for Z, "
            "such as [-100, 100, -100, 100, -50, 100]."
        )
    return box


class Move(NamedTuple):
    """A straight move to an offset from the centre pose."""

    x_mm: float
    y_mm: float
    z_mm: float
    speed_mm_s: float


@config
class ArmConfig(NamedTuple):
    num_objects: int = setting(5, "Objects in a full bag.", 1, 100)
    level_step_mm: float = setting(30.0, "Distance from one level of a swing to the next.", 1, 300)
    dt_seconds: float = setting(0.25, "Time that one move of a shake takes.", 0.05, 5)
    max_arm_speed_mm_s: float = setting(1500.0, "A faster move is refused.", 1, 1500)
    workspace_mm: list[float] = setting(
        [],
        "The box that the arm must stay in, as offsets from the centre pose: lowest and highest X, then Y, then Z. "
        "A real arm does not move without one.",
        parse=_parse_box,
    )

    def check_move(self, move: Move) -> None:
        """Refuses a move that is too fast or ends outside the box. A line between two points in it stays in it."""
        box = self.workspace_mm or [-MAX_OFFSET_MM, MAX_OFFSET_MM] * 3
        for axis, offset, low, high in zip(AXES, move, box[::2], box[1::2]):
            if not low <= offset <= high:
                raise UserError(
                    f"Refused a move to {axis} {offset:g} mm: workspace_mm allows {low:g} to {high:g}. "
                    "Use smaller swings (level_step_mm), or a larger box if there is room."
                )
        if not 1 <= move.speed_mm_s <= self.max_arm_speed_mm_s:
            raise UserError(
                f"Refused a move at {move.speed_mm_s:g} mm/s: speeds run from 1 to max_arm_speed_mm_s, "
                f"which is {self.max_arm_speed_mm_s:g}. Use lower speed_bins."
            )


SETTINGS = tuple(settings_in(ArmConfig))


class ArmReading(NamedTuple):
    objects_left: int  # a bag that was never shaken counts as full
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

    def preview(self, moves: Sequence[Move]) -> str:
        """What `shake` would now send to the arm for these moves, as text. Moves nothing."""
        return "".join(f"to X {x:g}, Y {y:g}, Z {z:g} mm at {speed:g} mm/s\n" for x, y, z, speed in moves)
