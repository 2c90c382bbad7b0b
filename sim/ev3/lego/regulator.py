"""LEGO's control of a motor, in place of ev3dev's. Its arithmetic is in whole numbers, as the firmware's is."""

from __future__ import annotations

from hw.ev3.lego.devices import DEG_S_PER_PERCENT
from sim.ev3.motor import LARGE, MEDIUM, TICK_S, TachoMotor

_FULL_POWER = 10_000
_GAINS = {LARGE: (2, 4), MEDIUM: (4, 3)}  # a factor and a divisor of the error in speed
_GAIN_OF_CHANGE = 80
_LEAST_DUTY = {LARGE: (0.0, 0.05), MEDIUM: (0.1, 0.2)}  # at a speed, and at a power


class Regulator:
    def __init__(self, motor: TachoMotor) -> None:
        self._motor, self._driver = motor, motor.values["driver_name"]
        self._power = self._summed_error = self._last_error = 0
        motor.regulate = self._regulate  # type: ignore[method-assign]

    def run(self, now: float, percent: int, ms: int, then_hold: bool, is_speed: bool) -> None:
        motor = self._motor
        self.stop(then_hold or not percent, halt=not motor.running or not (percent or is_speed))
        if is_speed or percent:
            self._percent, self._is_speed, self._left_ms, self._then_hold = percent, is_speed, ms, then_hold
            self._summed_error = self._last_error = 0
            self._slowing = False
            self._power = self._power if is_speed else 100 * percent
            motor.start(now, round(percent * DEG_S_PER_PERCENT[self._driver]), ms / 1000)

    def stop(self, brakes: bool, halt: bool = True) -> None:
        """A hold acts as a brake."""
        self._motor.values["stop_action"] = "brake" if brakes else "coast"
        if halt:
            self._motor.halt()
            self._power = 0

    def _regulate(self, counts_per_s: float) -> float:
        speed = max(-100, min(100, int(counts_per_s / DEG_S_PER_PERCENT[self._driver])))
        way, self._left_ms = 1 if self._percent >= 0 else -1, self._left_ms - round(1000 * TICK_S)
        # Before a hold it slows down, for as many milliseconds as it has percent of speed.
        self._slowing = self._slowing or (self._then_hold and self._left_ms <= way * speed)
        regulated = self._is_speed or self._slowing
        if regulated:
            self._follow(way if self._slowing else self._percent, speed)
        least = _LEAST_DUTY[self._driver][not regulated]
        duty = least + (1 - least) * abs(self._power) / _FULL_POWER if self._power else 0.0
        return duty if self._power > 0 else -duty

    def _follow(self, target: int, speed: int) -> None:
        error, (factor, divisor) = target - speed, _GAINS[self._driver]
        self._summed_error = int(self._summed_error * 9 / 10) + int(error / divisor)
        power = self._power + factor * error + self._summed_error + _GAIN_OF_CHANGE * (error - self._last_error)
        self._power = max(-_FULL_POWER, min(_FULL_POWER, power)) if power * target >= 0 else 0
        self._last_error = error
