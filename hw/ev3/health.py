"""Finds the parts that answer but do not work, from how readings follow motion.

A robot at rest may rightly read the same for ever, so everything is judged by how far the wheels went or should have.
"""

from __future__ import annotations

from typing import TypeAlias

from hw.ev3.parts import IR, ULTRASONIC
from hw.ev3.stall import Stall
from hw.rover import NO_ECHO_CM, Reading

Speeds: TypeAlias = tuple[float, float]  # of the left and the right wheel, in mm/s

_SAME_VIEW_MM = 10_000
_EMPTY_VIEW_MM, _UNSEEN_BUMPS = 60_000, 5  # a hall can be empty for a long way, but not with walls to bump into
_PRESSED_MM = 1500  # of both wheels together: two full turns on the spot
_UNFELT_MM = 1500
_NEAR_PERCENT, _NEAR_CM = 10, 7.0
_BACKLASH_DEG = 6.0
_REVERSAL_S = 0.2  # a wheel that reverses may take this long to get back to where it was
_EACH_WAY_S, _STALLED_S = 0.5, 2.0
_ALONE_MM = 40.0  # that the other wheel goes meanwhile


class _RangeSensor:
    """Whether a range sensor's value ever changes. One that has lost its link keeps its last value, with no error."""

    def __init__(self, name: str, empty: float) -> None:
        self._name, self._empty = name, empty
        self._value: float | None = None
        self.same_mm, self._bumps = 0.0, 0

    def notice(self, value: float | None, travel_mm: float, bumped: bool) -> None:
        if value is None or value != self._value:
            self._value, self.same_mm, self._bumps = value, 0.0, 0
        else:
            self.same_mm += travel_mm
            self._bumps += bumped

    def is_stuck(self) -> bool:
        in_a_hall = self._value == self._empty and self._bumps < _UNSEEN_BUMPS
        return self.same_mm > (_EMPTY_VIEW_MM if in_a_hall else _SAME_VIEW_MM)

    def problem(self) -> str:
        return (
            f"The {self._name} never changed from {self._value:g} in over {_SAME_VIEW_MM // 1000} m of driving. "
            "Point it straight ahead with nothing in front of it, and plug it in again."
        )


class _Wheel:
    """Whether a wheel turns when it is driven."""

    def __init__(self, side: str, mm_per_deg: float) -> None:
        self.side, self._mm_per_deg, self._speed = side, mm_per_deg, 0.0
        self.stall = Stall(_BACKLASH_DEG)
        self.clear()

    def clear(self) -> None:
        self.stall.clear()
        self._other_mm = 0.0
        self.dead = self.stalled = self._has_counted = self._in_doubt = False

    def forbids(self, speed: float) -> bool:
        return self.stall.seconds_towards(speed) >= _STALLED_S

    def notice(self, turned_mm: float, other_mm: float, speed: float, seconds: float) -> None:
        reverses, self._speed, stall = speed * self._speed < 0, speed, self.stall
        if not self._in_doubt and abs(turned_mm / self._mm_per_deg) >= _BACKLASH_DEG:
            return
        if stall.note_turn(turned_mm / self._mm_per_deg):
            self.clear()
            return
        self._in_doubt = True
        self._has_counted = self._has_counted or turned_mm != 0
        if reverses and self._has_counted:
            seconds = max(0.0, seconds - _REVERSAL_S)
        if stall.note_drive(speed / self._mm_per_deg, seconds):
            self._other_mm += abs(other_mm)
        # A wall blocks one way only, and on a floor with grip it blocks both wheels.
        self.stalled = max(stall.forward_s, stall.backward_s) >= _STALLED_S
        alone = self.stalled and self._other_mm > _ALONE_MM
        self.dead = alone or min(stall.forward_s, stall.backward_s) >= _EACH_WAY_S


class Health:
    def __init__(self, mm_per_deg: float, has_bumper: bool) -> None:
        self._has_bumper = has_bumper
        self._has_sensed = False  # with a bumper or a range sensor
        self.warning = ""
        self.dead_wheel = ""  # with a dead encoder a motor gets full power whatever is asked, so it must not be driven
        self._ir, self._ultrasonic = self._range_sensors = _RangeSensor(IR, 100), _RangeSensor(ULTRASONIC, NO_ECHO_CM)
        self._left, self._right = self._wheels = _Wheel("left", mm_per_deg), _Wheel("right", mm_per_deg)
        self._pressed_left_mm = self._pressed_right_mm = self._unfelt_mm = 0.0

    def notice(self, reading: Reading, speeds: Speeds, seconds: float) -> None:
        left_mm, right_mm, bumped = reading.left_mm, reading.right_mm, reading.bumped
        driven_s = 0.0 if bumped else seconds
        self._left.notice(left_mm, right_mm, speeds[0], driven_s)
        self._right.notice(right_mm, left_mm, speeds[1], driven_s)
        self.dead_wheel = self._dead_wheel() if self._left.dead or self._right.dead else ""
        self.warning = self._stalled_wheel() if self._left.stalled or self._right.stalled else ""
        if reading.touching or reading.ir_percent is not None or reading.ultrasonic_cm is not None:
            self._has_sensed = True
        if self._has_sensed:
            self._notice_sensors(reading)

    def _notice_sensors(self, reading: Reading) -> None:
        left_mm, right_mm, bumped = reading.left_mm, reading.right_mm, reading.bumped
        # Wheels that back into a wall slip for ever, with the same view and no bump.
        travel_mm = 0.0 if left_mm < 0 and right_mm < 0 else (abs(left_mm) + abs(right_mm)) / 2
        self._ir.notice(reading.ir_percent, travel_mm, bumped)
        self._ultrasonic.notice(reading.ultrasonic_cm, travel_mm, bumped)
        self._notice_bumper(reading)
        stuck = [sensor.problem() for sensor in self._range_sensors if sensor.is_stuck()]
        self.warning = self.warning or (stuck[0] if stuck else self._bumper_problem())

    def note_brake(self) -> None:
        for wheel in self._wheels:
            wheel.stall.note_brake()

    def forbids(self, speeds: Speeds) -> bool:
        """Whether these speeds would drive a wheel the way in which it has stalled."""
        left, right = self._left, self._right
        return (left.stalled and left.forbids(speeds[0])) or (right.stalled and right.forbids(speeds[1]))

    def problems(self) -> list[str]:
        """For a person who asks, and knows whether the room is an empty hall."""
        stuck = [sensor.problem() for sensor in self._range_sensors if sensor.same_mm > _SAME_VIEW_MM]
        return [*stuck, *filter(None, [self._bumper_problem(), self.dead_wheel or self._stalled_wheel()])]

    def clear_stalls(self) -> None:
        self.dead_wheel = ""
        for wheel in self._wheels:
            wheel.clear()

    def _notice_bumper(self, reading: Reading) -> None:
        if reading.touching:
            self._pressed_left_mm += reading.left_mm
            self._pressed_right_mm += reading.right_mm
        else:
            self._pressed_left_mm = self._pressed_right_mm = 0.0
        ahead_mm = min(reading.left_mm, reading.right_mm)
        if reading.touching or reading.bumped:
            self._unfelt_mm = 0.0
        elif ahead_mm > 0:
            # Wild readings come between the near ones, so a far one only takes a little back.
            self._unfelt_mm = max(0.0, self._unfelt_mm + (ahead_mm if _sees_something_near(reading) else -ahead_mm))

    def _bumper_problem(self) -> str:
        if abs(self._pressed_left_mm) + abs(self._pressed_right_mm) > _PRESSED_MM:
            return "The touch sensor stays pressed wherever the robot goes. Loosen the bumper so that it springs back."
        if self._unfelt_mm > _UNFELT_MM and self._has_bumper:
            return (
                "The touch sensor feels nothing although the robot drives against something. "
                "Check that the bumper pushes its red button, and that nothing covers the range sensor."
            )
        return ""

    def _dead_wheel(self) -> str:
        for wheel in self._wheels:
            if wheel.dead:
                return (
                    f"The {wheel.side} motor does not turn, or its encoder is broken. "
                    "Free the wheel and turn it by hand, or change the cable or the motor."
                )
        return ""

    def _stalled_wheel(self) -> str:
        for wheel in self._wheels:
            if wheel.stalled:
                return (
                    f"The {wheel.side} motor has stalled, and is not driven that way until it turns. "
                    "Free the robot, and turn its wheels by hand."
                )
        return ""


def _sees_something_near(reading: Reading) -> bool:
    if reading.ir_percent is not None and reading.ir_percent <= _NEAR_PERCENT:
        return True
    return reading.ultrasonic_cm is not None and reading.ultrasonic_cm <= _NEAR_CM
