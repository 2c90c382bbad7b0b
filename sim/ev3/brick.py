"""The emulated brick: its motors turn the world's wheels, and its sensors look at the world's walls."""

from __future__ import annotations

import time
from typing import Any

from hw.ev3.driver import Ev3Rover
from hw.rover import Reading, mm_per_count
from hw.support.settings import Settings
from sim import rover_world
from sim.ev3 import MISPLUGGED
from sim.ev3.devices import Buttons, SysfsDevice, TachoMotor, sensor
from sim.ev3.sysfs import Sysfs
from sim.rover import BATTERY_V

_RANGE_REFRESH_S = 0.05
_STUCK_AT = {"touch": 1, "ir": 100, "ultrasonic": 2550}


class FastClock:
    """Time that passes only while someone sleeps, and then at once."""

    def __init__(self) -> None:
        self.now = 0.0

    def monotonic(self) -> float:
        return self.now

    def sleep(self, seconds: float) -> None:
        self.now += seconds


class Brick:
    """Wired as the settings say, but for `build_mistakes`. Tests reach in to unplug, jam or press something."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.clock: Any = time if settings["real_time"] else FastClock()
        mistakes = settings["build_mistakes"]
        ports = [MISPLUGGED[mistake] for mistake in mistakes if mistake in MISPLUGGED]
        self.left, self.right = map(TachoMotor, ports[0] if ports else settings["left_motor"] + settings["right_motor"])
        self.touch = sensor("lego-ev3-touch", 1, "TOUCH", 0, lambda: int(self.world.body[rover_world.PRESSED]))
        self.ultrasonic = sensor("lego-ev3-us", 3, "US-DIST-CM US-DIST-IN US-SI-CM", 1, lambda: self._ranges()[1])
        self.ir = sensor("lego-ev3-ir", 4, "IR-PROX IR-SEEK IR-REMOTE", 0, lambda: self._ranges()[0])
        self.battery = SysfsDevice("power_supply", "lego-ev3-battery", {"voltage_now": round(BATTERY_V * 1e6)})
        self.buttons = Buttons()
        # A motor that needs the polarity "inversed" is one that was built in backwards.
        self._left_mm, self._right_mm = [
            mm_per_count(settings)
            * (-1 if settings[side + "_polarity"] == "inversed" or side + "_backwards" in mistakes else 1)
            for side in ("left", "right")
        ]
        self.reset(settings["seed"] or 0)
        self.sysfs = Sysfs(self.catch_up)
        for name in ("left", "right", "touch", "ultrasonic", "ir", "battery"):
            device = getattr(self, name)
            if "stuck_" + name in mistakes:
                device.values["value0"] = _STUCK_AT[name]
            if "no_" + name not in mistakes:
                self.sysfs.plug(device)

    def reset(self, seed: int) -> None:
        self.world = rover_world.make_world(self._settings, seed)
        # So that a seed gives the same run whatever came before, down to the rounding of times and counts.
        if isinstance(self.clock, FastClock):
            self.clock.now = 0.0
        for motor in (self.left, self.right):
            motor.halt()
            motor.counts = 0.0
        self._moved_until = self.clock.monotonic()
        self._ranged_at = self._moved_until - 1.0
        self._at_rest = True

    def catch_up(self) -> float:
        now = self.clock.monotonic()
        while self.left.running or self.right.running:
            running = [motor for motor in (self.left, self.right) if motor.running]
            until = min([now] + [motor.runs_until for motor in running])
            if until > self._moved_until:
                self._roll(until - self._moved_until)
                self._moved_until = until
            expired = [motor for motor in running if motor.runs_until <= until + 1e-9]
            if not expired:
                return now
            for motor in expired:
                motor.halt()
        self._moved_until, self._at_rest = now, True
        return now

    def _roll(self, seconds: float) -> None:
        if self._at_rest:
            rover_world.draw_grip(self.world)
            self._at_rest = False
        left = 0.0 if self.left.jammed else self.left.counts_per_s * self._left_mm
        right = 0.0 if self.right.jammed else self.right.counts_per_s * self._right_mm
        free_s = rover_world.roll(self.world, left, right, seconds)
        for motor in (self.left, self.right):
            if free_s > 1e-6:
                motor.turn(free_s, False)
            if free_s < seconds:
                motor.turn(seconds - free_s, self._settings["wheels_stall"])

    def _ranges(self) -> tuple[int, int]:
        """The IR percentage and the ultrasonic millimetres, as last measured."""
        since_s = self._moved_until - self._ranged_at
        if since_s >= _RANGE_REFRESH_S:
            self._ranged_at = self._moved_until
            self._measured = (
                rover_world.sense_ir(self.world),
                round(10 * rover_world.sense_ultrasonic(self.world, since_s)),
            )
        return self._measured


class EmulatedRover(Ev3Rover):
    """The real driver, on an emulated brick."""

    def __init__(self, settings: Settings) -> None:
        self.brick = Brick(settings)
        super().__init__(settings, self.brick.buttons, self.brick.clock)

    def reset(self, seed: int) -> None:
        with self.brick.sysfs.lock:
            self.brick.reset(seed)

    def steer(self, left_mm_s: float, right_mm_s: float, tick_s: float) -> Reading:
        reading = super().steer(left_mm_s, right_mm_s, tick_s)
        if isinstance(self.brick.clock, FastClock):
            self.brick.clock.sleep(tick_s)
        return reading

    def beep(self) -> None:
        """The emulated brick has no speaker."""

    def truth(self) -> tuple[float, ...]:
        return rover_world.pose_of(self.brick.world)

    def close(self) -> None:
        super().close()
        self.brick.sysfs.close()
