"""An arm's limits, and the `Arm` that a brain holds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from hw.arm import MAX_MOVES, MAX_OFFSET_MM, Arm, ArmReading, Move, StepperConfig
from hw.rover import MAX_DRIVE_S
from hw.support.config import fill, settings_in
from hw.support.errors import UserError
from hw.support.settings import Settings
from robot import limits
from robot.client import Robot
from robot.stepper import Stepper

SETTINGS = settings_in(StepperConfig)
Interface = Arm
_MOVE_RANGES = [(name, -1e6, 1e6) for name in Move._fields]  # `check_move` has the real limits
_STEP_RANGES = [
    *[(name, -MAX_OFFSET_MM, MAX_OFFSET_MM) for name in Move._fields[:3]],
    ("grip", -1, 1),
    ("seconds", 0.01, MAX_DRIVE_S),
]


class Limits(limits.Limits):
    motionless = ("reset",)
    need_all_clear = ("step", "put_back")  # a shake has its refill, and a jog its button

    def __init__(self, settings: Settings) -> None:
        self._config = fill(StepperConfig, settings)
        self._config.check()

    def equip(self, device: Arm) -> Stepper:
        return Stepper(device, self._config)

    def check(self, verb: str, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if verb in ("refill", "put_back"):
            return limits.numbers(args)
        if verb == "step":
            values = limits.numbers(args, *_STEP_RANGES)
            if problem := self._config.problem_with_step(math.hypot(*values[:3]), values[3]):
                raise UserError(f"Refused a step that {problem}")
            return values
        if verb == "jog" and len(args) == 1:
            return (self._move(args[0]),)
        if verb == "shake":
            return self._moves(args)
        raise UserError("Refused a command that an arm does not have.")

    def check_inquiry(self, verb: object, args: object) -> tuple[Any, ...]:
        return self._moves(args) if verb == "preview" else super().check_inquiry(verb, args)

    def _moves(self, args: object) -> tuple[list[Move]]:
        if type(args) is not tuple or len(args) != 1 or type(args[0]) is not tuple or not 0 < len(args[0]) <= MAX_MOVES:
            raise UserError(f"Refused a shake that is not 1 to {MAX_MOVES} moves.")
        return ([self._move(values) for values in args[0]],)

    def _move(self, values: object) -> Move:
        move = Move(*limits.numbers(values, *_MOVE_RANGES))
        self._config.arm.check_move(move)
        return move


class Client(Robot, Arm):
    reading_type = ArmReading

    def refill(self) -> ArmReading:
        return self.execute(("refill",)).reading

    def shake(self, moves: Sequence[Move]) -> ArmReading:
        return self.execute(("shake", tuple(map(tuple, moves)))).reading

    def jog(self, move: Move) -> ArmReading:
        return self.execute(("jog", tuple(move))).reading

    def step(self, x_mm: float, y_mm: float, z_mm: float, grip: float = 0, seconds: float = 0.25) -> ArmReading:
        return self.execute(("step", x_mm, y_mm, z_mm, grip, seconds)).reading

    def preview(self, moves: Sequence[Move]) -> str:
        return self.line.inquire("preview", tuple(map(tuple, moves)))
