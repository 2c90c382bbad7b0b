"""The EV3 rover."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable

from hw.ev3 import SensorsConfig, WiringConfig, diagnosis, parts
from hw.ev3.device import Ev3Device
from hw.ev3.health import Health, Speeds
from hw.ev3.motion import ROLL_ON_S
from hw.ev3.sensor_health import Movement
from hw.ev3.transport import Transport
from hw.rover import FUSE_S, Reading, Rover, WheelConfig
from hw.support.config import fill
from hw.support.errors import Fault, UserError
from hw.support.settings import Settings

# Braked wheels roll on for longer than they took to get going, so a drive cuts the power this much early.
USUAL_OVERRUN_S = 0.04
_MOST_OVERRUN_S = 0.12
_SLEEP_SLICE_S = 0.03  # the watch does the braking, so a step may notice its early end this late
_LEAST_SHARE = 0.25  # of a flowing step is left for its motion, however late the command comes
_BATTERY_LEAD_S = 0.015
_NOTABLE_SHORTFALL = 0.95


class Ev3Rover(Ev3Device, Rover):
    def __init__(self, settings: Settings, transport: Transport) -> None:
        wiring = self._wiring = fill(WiringConfig, settings)
        if wiring.left_motor == wiring.right_motor:
            raise UserError("left_motor and right_motor are the same port. Give each wheel its own.")
        self._left = parts.Motor(transport.list_devices, "left", wiring.left_motor, wiring.left_polarity)
        self._right = parts.Motor(transport.list_devices, "right", wiring.right_motor, wiring.right_polarity)
        self._wheels = [self._left, self._right]
        super().__init__(fill(SensorsConfig, settings), transport, self._wheels)
        sizes = fill(WheelConfig, settings)
        self._mm_per_count, self._track_mm = sizes.mm_per_count, sizes.track_mm
        self._top_mm_s = 0.0
        self._overrun_s = USUAL_OVERRUN_S
        self._step_ended_at: float | None = None  # of the last step, if the next one flows on from it
        self._unjudged: tuple[Reading, Speeds, float] | None = None
        self._health = Health(self._mm_per_count, bool(self._sensors.needed))
        self._too_fast, self._at_rest = "", True
        with contextlib.suppress(Fault):
            self._look_for_parts()

    def new_driver(self) -> None:
        super().new_driver()
        self._health, self._unjudged = Health(self._mm_per_count, bool(self._sensors.needed)), None

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._step_ended_at, self._too_fast, self._at_rest = None, "", True

    def read(self) -> Reading:
        self._step_ended_at, self._too_fast = None, ""
        self._look_for_parts()
        self._motion.catch_up()
        with contextlib.suppress(Fault):  # a wheel may have been turned by hand since
            self._judge_last_step()
        reading = self._finish_step((0.0, 0.0), 0.0)
        self._judge_last_step()
        return reading

    def drive(self, left_mm_s: float, right_mm_s: float, seconds: float) -> Reading:
        try:
            if self._at_rest:
                for wheel in self._wheels:
                    wheel.counts_turned()  # by hand, which is no part of this drive
            self._step_ended_at = None
            self._judge_last_step()
            powered_s = max(seconds - self._overrun_s, seconds / 2) if left_mm_s or right_mm_s else seconds
            from_rest, now = self._at_rest, self._clock.monotonic()
            end = now + powered_s
            speeds = self._start(left_mm_s, right_mm_s, now, end, False)
            while not self._motion.bumped and self._sleep_towards(end):
                pass
            self._come_to_rest()
            self._motion.check()
            self._measure_battery()
            reading = self._finish_step(speeds, powered_s)
            self._judge_last_step()
            self._health.note_brake()
            if from_rest and not reading.bumped and not reading.button:
                self._learn_overrun(reading, abs(speeds[0]) + abs(speeds[1]), powered_s)
            return reading
        except BaseException:
            self._motion.brake()
            raise

    def flow(
        self, left_mm_s: float, right_mm_s: float, seconds: float, meanwhile: Callable[[], None] | None = None
    ) -> Reading:
        # From the last step's reading to `_start` the robot moves blind, so all that can wait comes after it.
        try:
            now, began_at = self._clock.monotonic(), self._step_ended_at
            self._step_ended_at = None
            if began_at is None or now > began_at + FUSE_S:
                began_at = now
            end, soonest = began_at + seconds, now + _LEAST_SHARE * seconds
            if end < soonest:
                end = soonest
            speeds = self._start(left_mm_s, right_mm_s, now, end, True)
            if meanwhile:
                meanwhile()
            self._judge_last_step()
            if self._health.forbids(speeds):
                self._motion.brake()
                speeds = 0.0, 0.0
            # The battery sags most just after a change of speed, so it is measured as late as the reading allows.
            end = max(end, self._clock.monotonic())
            if end >= self._battery.due_at:
                self._wait_until(end - _BATTERY_LEAD_S)
                self._measure_battery()
            self._wait_until(end)
            self._step_ended_at = end  # however late the sleep woke, or the brick answered
            return self._finish_step(speeds, self._driven_s(seconds, True))
        except BaseException:
            self._motion.brake()
            raise

    def steer(self, left_mm_s: float, right_mm_s: float, tick_s: float) -> Reading:
        try:
            self._step_ended_at = None
            self._judge_last_step()
            self._measure_battery()
            now = self._clock.monotonic()
            speeds = self._start(left_mm_s, right_mm_s, now, now, True)
            return self._finish_step(speeds, self._driven_s(tick_s, True))
        except BaseException:
            self._motion.brake()
            raise

    def secure(self) -> None:
        # A motor that cannot be asked has lost its cable, and its power with it.
        with contextlib.suppress(Fault):
            self._come_to_rest()

    def _motor_problems(self, ports: dict[str, str]) -> list[str]:
        return diagnosis.wheel_problems(ports, self._wiring)

    def _failing_parts(self) -> list[str]:
        return self._health.problems()

    def _note_found(self, motor: parts.Motor) -> None:
        self._health.clear_stalls()

    def _look_for_parts(self) -> None:
        self._look_for(self._wheels)
        self._work_out_top_speed()  # a motor may be of another kind now

    def _measure_battery(self) -> None:
        before_v = self._battery.volts
        super()._measure_battery()
        if self._battery.volts != before_v:
            self._work_out_top_speed()

    def _work_out_top_speed(self) -> None:
        volts = self._battery.volts
        self._top_mm_s = self._mm_per_count * min(wheel.top_counts_per_s(volts) for wheel in self._wheels)

    def _start(self, left_mm_s: float, right_mm_s: float, now: float, end: float, runs_on: bool) -> Speeds:
        """Returns the speeds that the wheels really got."""
        if self._health.dead_wheel:
            raise Fault(self._health.dead_wheel)
        if self._health.forbids((left_mm_s, right_mm_s)):
            left_mm_s = right_mm_s = 0.0
        elif max(abs(left_mm_s), abs(right_mm_s)) > self._top_mm_s:
            left_mm_s, right_mm_s = self._within_reach(left_mm_s, right_mm_s)
        left, right = round(left_mm_s / self._mm_per_count), round(right_mm_s / self._mm_per_count)
        self._at_rest = False
        self._motion.start((left, right), left_mm_s + right_mm_s > 0.0, now, end, runs_on)
        return left * self._mm_per_count, right * self._mm_per_count

    def _within_reach(self, left_mm_s: float, right_mm_s: float) -> Speeds:
        """Both wheels slow down alike, so the robot keeps to its curve."""
        if not self._top_mm_s:  # a part was missing when the robot was opened
            self._look_for_parts()
        share = min(1.0, self._top_mm_s / max(abs(left_mm_s), abs(right_mm_s)))
        if share < _NOTABLE_SHORTFALL and not self._too_fast:
            self._too_fast = (
                f"The motors reach only {self._top_mm_s:.0f} mm/s on this battery. Charge it, or ask for less speed."
            )
        return left_mm_s * share, right_mm_s * share

    def _wait_until(self, end: float) -> None:
        while self._sleep_towards(end):
            pass

    def _sleep_towards(self, end: float) -> bool:
        """Sleeps for part of a step, and says whether the step goes on."""
        self._motion.check()
        left_s = end - self._clock.monotonic()
        if left_s <= 0:
            return False
        self._clock.sleep(min(left_s, _SLEEP_SLICE_S))
        return True

    def _come_to_rest(self) -> None:
        was_driven = self._motion.has_driven()
        self._motion.brake()
        deadline, before = self._clock.monotonic() + ROLL_ON_S, None
        while was_driven and self._clock.monotonic() < deadline:
            positions = [wheel.number("position") for wheel in self._wheels]
            if positions == before:
                break
            before = positions
            self._clock.sleep(_SLEEP_SLICE_S)
        self._motion.note_rest()
        self._at_rest, self._step_ended_at = True, None

    def _learn_overrun(self, reading: Reading, both_mm_s: float, powered_s: float) -> None:
        """Each robot has its own inertia. Short, slow and hindered drives say too little about it."""
        if both_mm_s >= 200 and powered_s >= 0.1:
            overrun_s = (abs(reading.left_mm) + abs(reading.right_mm)) / both_mm_s - powered_s
            if -_SLEEP_SLICE_S < overrun_s < _MOST_OVERRUN_S:
                self._overrun_s += (max(0.0, overrun_s) - self._overrun_s) / 2

    def _judge_last_step(self) -> None:
        if self._unjudged:
            (reading, speeds, seconds), self._unjudged = self._unjudged, None
            self._health.notice(reading, speeds, seconds)
            if self._health.dead_wheel and not reading.button:  # a press must reach the guard
                raise Fault(self._health.dead_wheel)

    def _finish_step(self, speeds: Speeds, seconds: float) -> Reading:
        time_s = self._reading_time_s()
        left_mm = self._left.counts_turned() * self._mm_per_count
        right_mm = self._right.counts_turned() * self._mm_per_count
        volts, li_ion = self._battery.volts, self._battery.li_ion
        # What the next action depends on is read last.
        sensors = self._sensors
        ir, echo = sensors.ir(), sensors.ultrasonic()
        extras = sensors.extra_values(self._movement(time_s, left_mm, right_mm)) if sensors.has_extras else ()
        bumped, touching, button = self._motion.take_events()
        warning = self._health.warning or self._miswired or sensors.warning or self._too_fast
        reading = Reading(
            bumped, touching, ir, echo, left_mm, right_mm, volts, button, time_s, warning, li_ion, *extras
        )
        self._unjudged = reading, speeds, seconds
        return reading

    def _movement(self, time_s: float, left_mm: float, right_mm: float) -> Movement:
        turn_deg = math.degrees(abs(right_mm - left_mm) / self._track_mm)
        if self._motion.bumped or (left_mm < 0 and right_mm < 0):  # the wheels may be slipping at a wall
            return Movement(time_s, 0.0, turn_deg, 0.0)
        return Movement(time_s, (abs(left_mm) + abs(right_mm)) / 2 / self._mm_per_count, turn_deg, turn_deg)
