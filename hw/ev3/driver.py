"""The EV3 rover on python-ev3dev2."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable

from hw.ev3 import parts
from hw.ev3.buttons import Buttons
from hw.ev3.clock import Clock
from hw.ev3.device import Ev3Device
from hw.ev3.health import Health
from hw.ev3.motion import ROLL_ON_S
from hw.rover import FUSE_S, Reading, Rover, mm_per_count
from hw.support.errors import Fault, UserError
from hw.support.settings import Settings

# Braked wheels roll on for longer than they took to get going, so a drive cuts the power this much early.
USUAL_OVERRUN_S = 0.04
_MOST_OVERRUN_S = 0.12
_NAP_S = 0.03  # the watch does the braking, so a step may notice its early end this late
_LEAST_SHARE = 0.25  # of a flowing step is left for its motion, however late the command comes
_BATTERY_LEAD_S = 0.015
_NOTABLE_SHORTFALL = 0.95


class Ev3Rover(Ev3Device, Rover):
    def __init__(self, settings: Settings, list_devices: parts.ListDevices, buttons: Buttons, clock: Clock) -> None:
        if settings["left_motor"] == settings["right_motor"]:
            raise UserError("left_motor and right_motor are the same port. Give each wheel its own.")
        self._left, self._right = self._wheels = [
            parts.Motor(list_devices, side, settings[side + "_motor"], settings[side + "_polarity"])
            for side in ("left", "right")
        ]
        super().__init__(settings, list_devices, buttons, clock, self._wheels)
        self._mm_per_count = mm_per_count(settings)
        self._top_mm_s = 0.0
        self._in_counts = functools.lru_cache(64)(self._counts_per_s)  # a run has few speeds, and a brick rounds slowly
        self._overrun_s = USUAL_OVERRUN_S
        self._step_ended_at: float | None = None  # of the last step, if the next one flows on from it
        self._unjudged: tuple[Reading, tuple[float, float], float] | None = None
        self._begin_run()
        with contextlib.suppress(Fault):
            self._look_for_parts()

    def reset(self, seed: int) -> None:
        self.secure()
        self._begin_run()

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
            self._start(left_mm_s, right_mm_s, now, end, False)
            while not self._motion.bumped and self._nap(end):
                pass
            self._come_to_rest()
            self._motion.check()
            self._measure_battery()
            reading = self._finish_step(left_mm_s, right_mm_s, seconds)
            self._judge_last_step()
            if from_rest and not reading.bumped and not reading.button:
                self._learn_overrun(reading, abs(left_mm_s) + abs(right_mm_s), powered_s)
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
            self._start(left_mm_s, right_mm_s, now, end, True)
            if meanwhile:
                meanwhile()
            self._judge_last_step()
            # The battery sags most just after a change of speed, so it is measured as late as the reading allows.
            self._wait_until(end - _BATTERY_LEAD_S)
            self._measure_battery()
            self._step_ended_at = self._wait_until(end)
            return self._finish_step(left_mm_s, right_mm_s, seconds)
        except BaseException:
            self._motion.brake()
            raise

    def steer(self, left_mm_s: float, right_mm_s: float, tick_s: float) -> Reading:
        try:
            self._step_ended_at = None
            self._judge_last_step()
            self._measure_battery()
            now = self._clock.monotonic()
            self._start(left_mm_s, right_mm_s, now, now, True)
            return self._finish_step(left_mm_s, right_mm_s, tick_s)
        except BaseException:
            self._motion.brake()
            raise

    def secure(self) -> None:
        # A motor that cannot be asked has lost its cable, and its power with it.
        with contextlib.suppress(Fault):
            self._come_to_rest()

    def _failing_parts(self) -> list[str]:
        return self._health.suspicions()

    def _read(self) -> Reading:
        self._step_ended_at, self._too_fast = None, ""
        self._look_for_parts()
        self._motion.catch_up()
        reading = self._finish_step(0.0, 0.0, 0.0)
        self._judge_last_step()
        return reading

    def _note_found(self, motor: parts.Motor) -> None:
        self._health.trust_wheels()

    def _begin_run(self) -> None:
        self._run_began_at = self._clock.monotonic()
        self._step_ended_at = self._unjudged = None
        self._health, self._too_fast, self._at_rest = Health(bool(self._sensors.needed)), "", True
        self._sensors.zero()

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

    def _start(self, left_mm_s: float, right_mm_s: float, now: float, end: float, runs_on: bool) -> None:
        if self._health.dead_wheel:
            raise Fault(self._health.dead_wheel)
        top = self._top_mm_s
        if not (-top <= left_mm_s <= top and -top <= right_mm_s <= top):
            left_mm_s, right_mm_s = self._within_reach(left_mm_s, right_mm_s)
        self._at_rest = False
        self._motion.start(self._in_counts(left_mm_s, right_mm_s), left_mm_s + right_mm_s > 0.0, now, end, runs_on)

    def _counts_per_s(self, left_mm_s: float, right_mm_s: float) -> tuple[int, int]:
        return round(left_mm_s / self._mm_per_count), round(right_mm_s / self._mm_per_count)

    def _within_reach(self, left_mm_s: float, right_mm_s: float) -> tuple[float, float]:
        """Both wheels slow down alike, so the robot keeps to its curve."""
        if not self._top_mm_s:  # a part was missing when the robot was opened
            self._look_for_parts()
        share = min(1.0, self._top_mm_s / max(abs(left_mm_s), abs(right_mm_s)))
        if share < _NOTABLE_SHORTFALL and not self._too_fast:
            self._too_fast = (
                f"The motors reach only {self._top_mm_s:.0f} mm/s on this battery. Charge it, or ask for less speed."
            )
        return left_mm_s * share, right_mm_s * share

    def _wait_until(self, end: float) -> float:
        """Returns when the step counts as having ended: at `end`, however late the sleep woke, unless it overran."""
        end = max(end, self._clock.monotonic())
        while self._nap(end):
            pass
        return min(end, self._clock.monotonic())

    def _nap(self, end: float) -> bool:
        """Sleeps for part of a step, and says whether the step goes on."""
        self._motion.check()
        left_s = end - self._clock.monotonic()
        if left_s <= 0 or self._motion.button == "stop":
            return False
        self._clock.sleep(min(left_s, _NAP_S))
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
            self._clock.sleep(_NAP_S)
        self._motion.note_rest()
        self._at_rest, self._step_ended_at = True, None

    def _learn_overrun(self, reading: Reading, both_mm_s: float, powered_s: float) -> None:
        """Each robot has its own inertia. Short, slow and hindered drives say too little about it."""
        if both_mm_s >= 200 and powered_s >= 0.1:
            overrun_s = (abs(reading.left_mm) + abs(reading.right_mm)) / both_mm_s - powered_s
            if -_NAP_S < overrun_s < _MOST_OVERRUN_S:
                self._overrun_s += (max(0.0, overrun_s) - self._overrun_s) / 2

    def _judge_last_step(self) -> None:
        if self._unjudged:
            (reading, speeds, seconds), self._unjudged = self._unjudged, None
            self._health.notice(reading, speeds, seconds)
            if self._health.dead_wheel and reading.button != "stop":
                raise Fault(self._health.dead_wheel)

    def _finish_step(self, left_mm_s: float, right_mm_s: float, seconds: float) -> Reading:
        time_s = self._clock.monotonic() - self._run_began_at
        left_mm = self._left.counts_turned() * self._mm_per_count
        right_mm = self._right.counts_turned() * self._mm_per_count
        volts, li_ion = self._battery.volts, self._battery.li_ion
        warning = self._health.warning or self._miswired or self._too_fast
        # What the next action depends on is read last.
        sensors = self._sensors
        ir, echo = sensors.ir(), sensors.ultrasonic()
        extras = sensors.extra_values() if sensors.has_extras else ()
        bumped, touching, button = self._motion.take_events()
        reading = Reading(
            bumped, touching, ir, echo, left_mm, right_mm, volts, button, time_s, warning, li_ion, *extras
        )
        self._unjudged = reading, (left_mm_s, right_mm_s), seconds
        return reading
