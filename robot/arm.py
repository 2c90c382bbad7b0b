"""An arm's limits, and the `Arm` that a brain holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hw import arm
from hw.arm import MAX_MOVES, Arm, ArmReading, Move
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import Settings
from robot import limits
from robot.client import Robot

SETTINGS = arm.SETTINGS
Interface = Arm
_MOVE_RANGES = [(name, -1e6, 1e6) for name in Move._fields]  # `check_move` has the real limits


class Limits(limits.Limits):
    def __init__(self, settings: Settings) -> None:
        self._config = fill(arm.ArmConfig, settings)

    def check(self, verb: str, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if verb == "refill":
            return limits.numbers(args)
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
        self._config.check_move(move)
        return move


class Client(Robot, Arm):
    reading_type = ArmReading

    def refill(self) -> ArmReading:
        return self.execute(("refill",)).reading

    def shake(self, moves: Sequence[Move]) -> ArmReading:
        return self.execute(("shake", tuple(map(tuple, moves)))).reading

    def jog(self, move: Move) -> ArmReading:
        return self.execute(("jog", tuple(move))).reading

    def preview(self, moves: Sequence[Move]) -> str:
        return self.line.inquire("preview", tuple(map(tuple, moves)))
