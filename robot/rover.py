"""A rover's limits, and the `Rover` that a brain holds. Other bodies on a brick share a part of each."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable
from typing import Any

from hw import rover
from hw.rover import FUSE_S, MAX_DRIVE_S, BatteryConfig, Reading, Rover
from hw.support.config import fill, settings_in
from hw.support.errors import Fault, Stopped, UserError
from hw.support.settings import Settings
from robot import limits
from robot.backends import BackendConfig
from robot.client import Robot
from robot.navigator import ManoeuvreConfig, Navigator, NavigatorConfig

BATTERY_SETTINGS = settings_in(BatteryConfig)
SETTINGS = (*rover.SETTINGS, *settings_in(ManoeuvreConfig), *BATTERY_SETTINGS)
Interface = Rover
# A tired battery recovers a little at rest, which must not restart the run.
_BATTERY_MARGIN_V = 0.3
STALE_S = 1.0  # between two moving `steer` commands


class BrickLimits(limits.Limits):
    """`ranges` has the name, the lowest and the highest of each argument, by verb."""

    def __init__(self, settings: Settings, ranges: dict[str, Any]) -> None:
        self._battery, self._beeps = fill(BatteryConfig, settings), fill(BackendConfig, settings).backend == "ev3"
        self._ranges = {**ranges, "put_back": ()}
        # A run repeats a few commands, and a brick moves blind for 2 ms while it checks one.
        self._check_ranges = functools.lru_cache(256, typed=True)(self._in_ranges)
        self._paused = False
        self._low_battery_v: float | None = None

    def check(self, verb: str, args: tuple[Any, ...]) -> tuple[Any, ...]:
        if verb not in self._ranges:
            raise UserError("Refused a command that this robot does not have.")
        try:
            return self._check_ranges(verb, *args)
        except TypeError:  # a list, which cannot be looked up
            return self._in_ranges(verb, *args)

    def check_inquiry(self, verb: Any, args: Any) -> tuple[Any, ...]:
        if verb == "beep" and self._beeps:
            return limits.numbers(args)
        return super().check_inquiry(verb, args)

    def notice(self, reading: Reading) -> None:
        volts, button = reading.battery_v, reading.button
        margin_v = 0 if self._low_battery_v is None else _BATTERY_MARGIN_V
        self._low_battery_v = volts if volts < self._battery.empty_v(reading) + margin_v else None
        if button == "pause":
            self._paused = not self._paused
        elif button == "stop":
            raise Stopped("Stopped with the brick's Back button.")

    def pause_reason(self) -> str:
        if self._low_battery_v is not None:
            return f"The battery is low ({self._low_battery_v:.1f} V). Charge or change it."
        return "The brick's centre button was pressed. Press it again to go on." if self._paused else ""

    def new_driver(self) -> None:
        self._paused = False

    def _in_ranges(self, verb: str, *args: Any) -> tuple[float, ...]:
        return limits.numbers(args, *self._ranges[verb])


class Limits(BrickLimits):
    def __init__(self, settings: Settings) -> None:
        self._navigation = config = fill(NavigatorConfig, settings)
        top = config.wheels.top_speed_mm_s
        wheels = ("left_mm_s", -top, top), ("right_mm_s", -top, top)
        step = (*wheels, ("seconds", 0, MAX_DRIVE_S))
        ranges = {
            "drive": step,
            "flow": step,
            "steer": (*wheels, ("tick_s", 0, FUSE_S)),
            "straight": (("mm", -config.longest_mm, config.longest_mm),),
            "turn": (("degrees", -config.widest_deg, config.widest_deg),),
        }
        super().__init__(settings, ranges)
        self._steered_at: float | None = None

    def equip(self, device: Any) -> Navigator:
        return Navigator(device, self._navigation)

    def check(self, verb: str, args: tuple[Any, ...]) -> tuple[Any, ...]:
        checked = super().check(verb, args)
        if verb == "steer" and any(checked[:2]):
            self._drop_if_stale()
        else:
            self._steered_at = None
        return checked

    def _drop_if_stale(self) -> None:
        """A command that a stalled link held up in mid-drive no longer says what the person wants."""
        previous, self._steered_at = self._steered_at, time.monotonic()
        if previous is not None and time.monotonic() - previous > STALE_S:
            self._steered_at = None
            raise Fault("A steering command came late and was dropped. Move nearer to the robot or the router.")

    def new_driver(self) -> None:
        super().new_driver()
        self._steered_at = None


class BrickClient(Robot):
    reading_type = Reading

    def put_back(self) -> Reading:
        return self.execute(("put_back",)).reading

    def diagnose(self) -> tuple[dict[str, Any], list[str]]:
        from robot.diagnosis import diagnose

        if self._claimed:
            with contextlib.suppress(Fault, Stopped):
                self.read()  # a status measures only a robot that nobody drives
        status = self.line.status()
        return diagnose(self.line, status, bool(status["driver"]) and not self._claimed)


class Client(BrickClient, Rover):
    def drive(self, left_mm_s: float, right_mm_s: float, seconds: float) -> Reading:
        return self.execute(("drive", left_mm_s, right_mm_s, seconds)).reading

    def flow(
        self, left_mm_s: float, right_mm_s: float, seconds: float, meanwhile: Callable[[], None] | None = None
    ) -> Reading:
        return self.execute(("flow", left_mm_s, right_mm_s, seconds), meanwhile).reading

    def steer(self, left_mm_s: float, right_mm_s: float, tick_s: float) -> Reading:
        return self.execute(("steer", left_mm_s, right_mm_s, tick_s)).reading

    def straight(self, mm: float) -> Reading:
        """Goes that far, backwards if negative, and keeps its heading. After a bump it backs away."""
        return self.execute(("straight", mm)).reading

    def turn(self, degrees: float) -> Reading:
        """Turns on the spot, anticlockwise. After a bump it turns back."""
        return self.execute(("turn", degrees)).reading
