"""Finds a gyro or a colour sensor that is frozen or has restarted, from how its values follow the robot's movement."""

from __future__ import annotations

from typing import NamedTuple

from hw.ev3.parts import Sensor
from hw.rover import COUNTS_PER_TURN

_FROZEN_MOTOR_TURNS = 60  # about 10 m on a rover
_STEADY_MOTOR_TURNS = 360  # where a sound sensor too may read the same for long
_FROZEN_TURN_DEG = 720
_GYRO_RANGE = 2**16
_NOISE_DEG, _JUMP_DEG = 1, 5


class Movement(NamedTuple):
    """What the motors say of the time since the last reading."""

    time_s: float  # of this reading
    motor_deg: float  # how far they turned, leaving out what may be slip
    possible_turn_deg: float  # how far that may have turned a gyro
    expected_turn_deg: float  # how far it should have; 0 where that is not known


class FreezeDetector:
    """A sensor that has lost its link keeps its last value, with no error. `steady` is one without noise."""

    def __init__(self, sensor: Sensor, steady: bool) -> None:
        self._sensor = sensor
        self._warning_deg = COUNTS_PER_TURN * (_STEADY_MOTOR_TURNS if steady else _FROZEN_MOTOR_TURNS)
        self.clear()

    def clear(self) -> None:
        self._value: int | None = None
        self._motor_deg = self._turn_deg = 0.0

    def notice(self, value: int | None, motor_deg: float, turn_deg: float = 0.0) -> None:
        if value is None or value != self._value:
            self._value, self._motor_deg, self._turn_deg = value, 0.0, 0.0
        else:
            self._motor_deg += motor_deg
            self._turn_deg += turn_deg

    def problem(self, asked: bool) -> str:
        """A person who has `asked` knows whether it should have changed, and so is told sooner."""
        if self._turn_deg > _FROZEN_TURN_DEG:
            meanwhile = "the wheels turned the robot twice round"
        elif self._motor_deg > (COUNTS_PER_TURN * _FROZEN_MOTOR_TURNS if asked else self._warning_deg):
            meanwhile = f"the motors made over {_FROZEN_MOTOR_TURNS} turns"
        else:
            return ""
        return f"The {self._sensor.name} never changed from {self._value} while {meanwhile}. Plug it in again."


def gyro_change(before: int, after: int) -> int:
    """Between two of a gyro's counts, which wrap."""
    return (after - before + _GYRO_RANGE // 2) % _GYRO_RANGE - _GYRO_RANGE // 2


def gyro_restarted(before: int, after: int, possible_deg: float) -> bool:
    """Whether a turn of at most `possible_deg` can have led from 0 to `after`, but not from `before`."""
    return abs(after) <= possible_deg + _NOISE_DEG and abs(gyro_change(before, after)) > possible_deg + _JUMP_DEG
