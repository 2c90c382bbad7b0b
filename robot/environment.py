"""The limits of a task that has no robot, and what a brain holds in the robot's place."""

from __future__ import annotations

from typing import Any

from hw.device import Device
from hw.support.config import fill
from hw.support.errors import UserError
from robot import limits
from robot.client import Robot
from sim.environment import EnvironmentConfig, Outcome, spaces_of

SETTINGS = ()
Interface = Device


class Limits(limits.Limits):
    def __init__(self, settings: Any) -> None:
        self._actions = spaces_of(fill(EnvironmentConfig, settings)).actions

    def check(self, verb: str, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if verb not in ("act", "put_back"):
            raise UserError("Refused a command that an environment does not know.")
        return limits.numbers(args, *[("the action", 0, self._actions - 1)] * (verb == "act"))


class Client(Robot):
    reading_type = Outcome
