"""The limits of a body other than the rover, and the `Motors` that a brain holds."""

from __future__ import annotations

from hw import motors
from hw.motors import Motors, MotorsConfig
from hw.rover import MAX_DRIVE_S, Reading
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import Settings
from robot.rover import BATTERY_SETTINGS, BrickClient, BrickLimits

SETTINGS = (*motors.SETTINGS, *BATTERY_SETTINGS)
Interface = Motors


class Limits(BrickLimits):
    def __init__(self, settings: Settings) -> None:
        ranges = fill(MotorsConfig, settings).ranges()
        if not ranges:
            raise UserError("This body has no motor to drive. Give --task with a file that lists its MOTORS.")
        step = (*ranges, ("seconds", 0, MAX_DRIVE_S))
        super().__init__(settings, {"move": step, "move_on": step})


class Client(BrickClient, Motors):
    def move(self, *values: float) -> Reading:
        return self.execute(("move", *values)).reading

    def move_on(self, *values: float) -> Reading:
        return self.execute(("move_on", *values)).reading
