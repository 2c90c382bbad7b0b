"""The EV3 rover on python-ev3dev2."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from typing import Any

from hw.ev3 import buttons, diagnosis, parts
from hw.rover import FUSE_S, MAX_COUNTS_PER_S, Reading, Rover, mm_per_count
from hw.support.errors import Fault, Stopped, UserError
from hw.support.settings import Settings

# Motors only ever get `run-timed`, a kernel timer, for at most FUSE_S. It is renewed while a step lasts.
RENEW_S = 0.1
POLL_S = 0.01  # the touch sensor's own sampling period
SETTLE_S = 1.0  # a range sensor's values are unreliable for this long after it is plugged in or changes mode


class Ev3Rover(Rover):
    """`button_events` is the open button device. `clock` has `monotonic` and `sleep`, as the time module does."""

    def __init__(self, settings: Settings, button_events: Any, clock: Any = time) -> None:
        if settings["left_motor"] == settings["right_motor"]:
            raise UserError("left_motor and right_motor are the same port. Give each wheel its own.")
        self._wheels = [
            parts.wheel(side, settings[side + "_motor"], settings[side + "_polarity"]) for side in ("left", "right")
        ]
        self._touch, self._battery = parts.touch_sensor(), parts.battery()
        self._ir, self._ultrasonic = parts.ir_sensor(), parts.ultrasonic_sensor()
        self._ultrasonic_per_cm = 10
        self._counts = [0, 0]
        self._mm_per_count = mm_per_count(settings)
        self._button_events, self._clock = button_events, clock
        self._button = ""
        self._stopped = False
        self._settings, self._stuck_sensors = settings, diagnosis.StuckSensors()
        self._look_for_parts()

    def read(self) -> Reading:
        self._look_for_parts()
        self._travel_mm()
        self._poll_buttons()
        return self._reading(False, self._touching(), 0.0, 0.0)

    def drive(self, left_mm_s: float, right_mm_s: float, seconds: float) -> Reading:
        self._travel_mm()
        return self._move(self._turn_wheels, left_mm_s, right_mm_s, seconds)

    def steer(self, left_mm_s: float, right_mm_s: float, tick_s: float) -> Reading:
        return self._move(self._set_wheels, left_mm_s, right_mm_s)

    def stop(self) -> None:
        # The driving thread brakes within POLL_S. If it cannot, the fuse runs out.
        self._stopped = True

    def allow(self) -> None:
        self._poll_buttons()
        self._button = ""  # presses made before now were meant for the brick's menu
        self._stopped = False

    def diagnose(self) -> tuple[dict[str, Any], list[str]]:
        facts = diagnosis.facts()
        return facts, diagnosis.wiring_problems(facts["ports"], self._settings) + self._stuck_sensors.problems()

    def beep(self) -> None:
        import subprocess

        # The program that ev3dev2.sound runs; that module is slow to import.
        try:
            subprocess.run(["/usr/bin/beep", "-f", "880", "-l", "400"], check=True, timeout=2)
        except (OSError, subprocess.SubprocessError) as error:
            raise Fault(f"The brick could not beep ({error}).") from None

    def close(self) -> None:
        self.stop()
        self._brake()
        self._button_events.close()

    def _look_for_parts(self) -> None:
        for wheel in self._wheels:
            parts.forget_if_reset(wheel)
        for part in [*self._wheels, self._touch, self._battery]:
            part.look()
        if any([self._ir.look(), self._ultrasonic.look()]):
            self._clock.sleep(SETTLE_S)
            with contextlib.suppress(Fault), self._ultrasonic as sensor:
                self._ultrasonic_per_cm = 10**sensor.decimals  # the NXT's sensor gives whole centimetres

    def _move(self, motion: Callable[..., tuple[bool, bool]], *args: float) -> Reading:
        """`motion` returns whether the bumper hit something, and whether it is pressed at the end."""
        try:
            bumped, touching = motion(*args)
            reading = self._reading(bumped, touching, *self._travel_mm())
            self._stuck_sensors.notice(reading)
            return reading
        except BaseException:
            self._brake()
            raise

    def _set_wheels(self, left_mm_s: float, right_mm_s: float) -> tuple[bool, bool]:
        touching = self._look_up()
        bumped = touching and left_mm_s + right_mm_s > 0
        if bumped or self._button == "stop" or left_mm_s == right_mm_s == 0:
            self._brake()
        else:
            self._start(left_mm_s, right_mm_s, FUSE_S)
        return bumped, touching

    def _look_up(self) -> bool:
        """Checks for a stop and for buttons, and returns whether the bumper is pressed."""
        self._poll_buttons()
        if self._stopped:
            raise Stopped("The robot was stopped.")
        return self._touching()

    def _turn_wheels(self, left_mm_s: float, right_mm_s: float, seconds: float) -> tuple[bool, bool]:
        forward = left_mm_s + right_mm_s > 0
        renew_at = now = self._clock.monotonic()
        end = now + seconds
        was_touching = True  # a robot that starts against a wall may still turn or back away
        while True:
            touching = self._look_up()
            bumped = touching and (forward or not was_touching)
            if bumped or self._button == "stop":
                self._brake()
                return bumped, touching
            was_touching = touching
            if now >= end:
                return False, touching
            if now >= renew_at:
                self._start(left_mm_s, right_mm_s, min(end - now, FUSE_S))
                renew_at = now + RENEW_S if end - now > FUSE_S else end
            self._clock.sleep(max(0.0, min(POLL_S, end - self._clock.monotonic())))
            now = self._clock.monotonic()

    def _start(self, left_mm_s: float, right_mm_s: float, seconds: float) -> None:
        for wheel, mm_s in zip(self._wheels, (left_mm_s, right_mm_s)):
            with wheel as motor:
                motor.speed_sp = max(-MAX_COUNTS_PER_S, min(MAX_COUNTS_PER_S, round(mm_s / self._mm_per_count)))
                motor.time_sp = round(1000 * seconds)
        # Both setpoints are in place first, so the wheels start together and the robot does not swerve.
        for wheel in self._wheels:
            with wheel as motor:
                motor.command = "run-timed"

    def _brake(self) -> None:
        for wheel in self._wheels:
            with contextlib.suppress(Fault), wheel as motor:
                motor.command = "stop"

    def _travel_mm(self) -> list[float]:
        """How far each wheel has turned since the last call."""
        before, counts = self._counts, []
        for wheel in self._wheels:
            with wheel as motor:
                counts.append(motor.position)
        self._counts = counts
        return [(now - then) * self._mm_per_count for now, then in zip(counts, before)]

    def _touching(self) -> bool:
        with self._touch as sensor:
            return sensor.value() == 1

    def _poll_buttons(self) -> None:
        pressed = buttons.next_press(self._button_events)
        if pressed and self._button != "stop":
            self._button = pressed

    def _reading(self, bumped: bool, touching: bool, left_mm: float, right_mm: float) -> Reading:
        with self._battery as gauge:
            battery_v = gauge.measured_volts
        echo = _value_if_present(self._ultrasonic)
        ultrasonic_cm = None if echo is None else echo / self._ultrasonic_per_cm
        button, self._button = self._button, ""
        return Reading(
            bumped, touching, _value_if_present(self._ir), ultrasonic_cm, left_mm, right_mm, battery_v, button
        )


def _value_if_present(part: parts.Part) -> int | None:
    # A robot may be built with either range sensor; whoever needs the missing one raises the fault.
    with contextlib.suppress(Fault), part as sensor:
        return sensor.value()
    return None
