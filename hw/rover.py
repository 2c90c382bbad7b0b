"""The interface of a two-wheeled robot with a bumper and a forward range sensor."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from hw import senses
from hw.device import Device
from hw.senses import IR_CM_PER_PERCENT as IR_CM_PER_PERCENT
from hw.senses import NO_ECHO_CM as NO_ECHO_CM
from hw.senses import Reading
from hw.support.config import config, setting, settings_in

MAX_DRIVE_S = 2.0
FUSE_S = 0.2  # whatever happens to the program, the wheels stop this long after its last word
COUNTS_PER_TURN = 360
MAX_COUNTS_PER_S = 1050  # of the large motor at 9 V; the driver knows what its own motors and battery give


@config
class WheelConfig(NamedTuple):
    wheel_diameter_mm: float = setting(56.0, "Tyre diameter: 56 in the Education set, 43.2 in the retail set.", 20, 200)
    track_mm: float = setting(120.0, "Distance between the middles of the two tyres.", 40, 400)
    max_speed_mm_s: float = setting(400.0, "No wheel is ever driven faster than this.", 10, 2000)

    @property
    def mm_per_count(self) -> float:
        return math.pi * self.wheel_diameter_mm / COUNTS_PER_TURN

    @property
    def top_speed_mm_s(self) -> float:
        return min(self.max_speed_mm_s, MAX_COUNTS_PER_S * self.mm_per_count)


@config
class BatteryConfig(NamedTuple):
    min_battery_v: float = setting(6.2, "A run pauses when the battery falls below this.", 0, 9)
    min_li_ion_v: float = setting(7.1, "A run pauses when the rechargeable battery falls below this.", 0, 9)

    def empty_v(self, reading: Reading) -> float:
        return max(self.min_battery_v, self.min_li_ion_v) if reading.li_ion else self.min_battery_v


SETTINGS = (*settings_in(WheelConfig), *senses.SETTINGS)
FIRST_EXTRA_FIELD = Reading._fields.index(senses.EXTRA_FIELDS[0])


class Rover(Device):
    @abstractmethod
    def drive(self, left_mm_s: float, right_mm_s: float, seconds: float) -> Reading:
        """Turns the wheels for a time, or until a bump, and returns what the sensors say once they stand."""

    @abstractmethod
    def steer(self, left_mm_s: float, right_mm_s: float, tick_s: float) -> Reading:
        """For smooth driving by hand: sets the wheels' speeds and returns at once, to be called again in `tick_s`.

        Unless it is, the wheels stop within FUSE_S. The reading's travel is that since the previous call.
        """

    def flow(
        self, left_mm_s: float, right_mm_s: float, seconds: float, meanwhile: Callable[[], None] | None = None
    ) -> Reading:
        """A step of a run: like `drive`, but the wheels may turn on into the next one, for FUSE_S at most.

        Its `seconds` count from the end of the step before, and a bump brakes the wheels without cutting them short.
        `meanwhile` is called once the wheels have their speeds, so that a slow processor learns while it drives.
        """
        if meanwhile:
            meanwhile()
        return self.drive(left_mm_s, right_mm_s, seconds)

    def put_back(self) -> Reading:
        """Between episodes. A simulated robot goes to its start; a real one stands where a person has put it."""
        return self.read()

    @abstractmethod
    def read(self) -> Reading: ...
