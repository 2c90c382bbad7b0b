"""The interface of an arm: it shakes a bag of objects over a scale, or moves in steps, feels and grips."""

from __future__ import annotations

import time
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from hw.device import Device
from hw.support.config import config, setting, settings_in
from hw.support.errors import Fault, UserError
from hw.support.settings import Setting, check

AXES = ("X", "Y", "Z")
MAX_MOVES = 998  # in one shake: a job has 999 steps, and the last returns to the centre
MAX_OFFSET_MM = 3000.0
CENTRE = (0.0, 0.0, 0.0)
_PRETEND_BOX_MM = [-100.0, 100.0] * 3  # for a simulated arm that was given no box; a real one refuses to move

# The senses that a task may ask for, and the fields of a reading that each gives.
PROBE, SCALE, INPUTS, GRIPPER = "probe", "scale", "inputs", "gripper"
INPUT_FIELDS = tuple(f"input{number}" for number in range(1, 9))
FIELDS = {PROBE: ("bumped",), SCALE: ("weight_g",), INPUTS: INPUT_FIELDS, GRIPPER: ("gripping",)}
ALWAYS_SENSED = ("x_mm", "y_mm", "z_mm", "blocked")


def _box_setting(name: str, text: str) -> list[float]:
    def parse(value: object) -> list[float]:
        box = check(Setting(name, [], "", -MAX_OFFSET_MM, MAX_OFFSET_MM), value)
        if box and not (len(box) == 6 and max(box[::2]) <= 0 <= min(box[1::2])):
            raise UserError(
                f"{name} needs the lowest and highest offset from the centre for X, for Y and for Z, "
                "such as [-100, 100, -100, 100, -50, 100]."
            )
        return box

    return setting([], text, parse=parse)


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
    workspace_mm: list[float] = _box_setting(
        "workspace_mm",
        "The box that the arm must stay in, as offsets from the centre pose: lowest and highest X, then Y, then Z. "
        "A real arm does not move without one.",
    )

    @property
    def limits_mm(self) -> list[float]:
        return self.workspace_mm or [-MAX_OFFSET_MM, MAX_OFFSET_MM] * 3

    def check_move(self, move: Move) -> None:
        """Refuses a move that is too fast or ends outside the box. A line between two points in it stays in it."""
        box = self.limits_mm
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


@config
class StepperConfig(NamedTuple):
    """For an arm that moves in steps."""

    arm: ArmConfig = ArmConfig()
    reach_mm: list[float] = _box_setting(
        "reach_mm", "A task's own box, inside workspace_mm and written like it. A step that would leave it is blocked."
    )
    senses: list[str] = setting(
        [], "What the arm reads and works. A task file's are those that it mentions.", choices=sorted(FIELDS)
    )
    probe_travel_mm: float = setting(
        10.0, "How far the probe can be pushed in unharmed, from any side. No step with a probe is longer.", 0.1, 100
    )

    @property
    def box_mm(self) -> list[float]:
        return self.reach_mm or self.arm.workspace_mm or _PRETEND_BOX_MM

    @property
    def longest_step_mm(self) -> float:
        return self.probe_travel_mm if PROBE in self.senses else MAX_OFFSET_MM

    def check(self) -> None:
        outwards = [(own - limit) * sign for own, limit, sign in zip(self.reach_mm, self.arm.limits_mm, [-1, 1] * 3)]
        if max(outwards, default=0) > 0:
            raise UserError("reach_mm goes outside workspace_mm. Make the task's box smaller.")

    def problem_with_step(self, length_mm: float, grip: float) -> str:
        if length_mm > self.longest_step_mm + 1e-9:
            limit = ", which is probe_travel_mm" * (PROBE in self.senses)
            return f"is longer than {self.longest_step_mm:g} mm{limit}. Shorten it."
        return "needs the gripper, which is not among the arm's senses." if grip and GRIPPER not in self.senses else ""


class ArmReading(NamedTuple):
    objects_left: int  # a bag that was never shaken counts as full
    offset_mm: tuple[float, ...]  # where the arm is now, from the centre pose
    falls: tuple[int, ...] = ()  # for each move that ran, how many objects fell during it
    times_s: tuple[float, ...] = ()  # for each move that ran, the shaking time since the refill at its end
    trouble: str = ""  # why the shake was cut short (an alarm, a hold); its episode is then not to be learned from
    # The rest is for a task's `step`, and filled in by `robot.stepper`. A sense that is not read gives None.
    x_mm: float | None = None
    y_mm: float | None = None
    z_mm: float | None = None
    blocked: bool = False  # the step would have left the box, and was not made
    bumped: bool = False  # the probe touched something, and the arm went back
    weight_g: float | None = None  # more than at the episode's start
    gripping: bool | None = None  # the gripper is switched shut, on something or not
    input1: bool | None = None
    input2: bool | None = None
    input3: bool | None = None
    input4: bool | None = None
    input5: bool | None = None
    input6: bool | None = None
    input7: bool | None = None
    input8: bool | None = None


class Arm(Device):
    @abstractmethod
    def refill(self) -> ArmReading:
        """Begins an episode, at the centre. Calling it is the operator's word that the bag is full and all is clear."""

    @abstractmethod
    def shake(self, moves: Sequence[Move]) -> ArmReading:
        """Runs the moves in turn, until the bag is empty. Without a `refill` first, nothing moves: that is trouble."""

    @abstractmethod
    def jog(self, move: Move) -> ArmReading:
        """Makes one slow move, which is no part of a shake, and returns when the arm has arrived."""

    @abstractmethod
    def read(self) -> ArmReading: ...

    def preview(self, moves: Sequence[Move]) -> str:
        """What `shake` would now send to the arm for these moves, as text. Moves nothing."""
        return "".join(f"to X {x:g}, Y {y:g}, Z {z:g} mm at {speed:g} mm/s\n" for x, y, z, speed in moves)

    def is_touching(self) -> bool:
        raise UserError("This arm has no probe. Its class needs is_touching.")

    def weigh(self) -> float:
        """The grams on the scale, once that is at rest."""
        raise UserError("This arm has no scale. Its class needs weigh.")

    def read_inputs(self) -> Sequence[bool]:
        """Eight signals."""
        raise UserError("This arm has no inputs. Its class needs read_inputs.")

    def is_gripping(self) -> bool:
        raise UserError("This arm has no gripper. Its class needs is_gripping and grip.")

    def grip(self, closed: bool) -> None:
        raise UserError("This arm has no gripper. Its class needs is_gripping and grip.")

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)

    def call_for_help(self, remedy: str) -> NoReturn:
        """Something on the bench is in the probe's way. The remedy takes a person near."""
        self.secure()
        raise Fault(remedy)

    def lay_out(self) -> None:
        """A simulator sets its bench up for the next episode. At a real one, a person has done so."""
