"""Notices wheels that turn while the robot goes nowhere, because it has toppled, is wedged or has been lifted.

Backing undoes travel, and in the open only straight travel counts. So a robot may spin, shuffle or circle for ever.
"""

from __future__ import annotations

from typing import Any

from hw.senses import NO_ECHO_CM

IN_VIEW_M, IN_THE_OPEN_M = 10, 50  # of travel that changes nothing, with and without something in a range sensor's view
GOING_NOWHERE = "Its wheels turn, but nothing that it senses has changed for long. Has it toppled, or is it stuck?"
_STRAIGHT = 0.25  # the wheels differ by less than this share of their mean
_FAR_PERCENT = 90
# A field has changed once it is off by more than this, so many times in a row. An IR reading may be wild.
_CHANGES = {
    **dict.fromkeys(("ir_percent", "ir2_percent"), (6, 3)),
    **dict.fromkeys(("ultrasonic_cm", "ultrasonic2_cm"), (6, 1)),
    **dict.fromkeys(("light_percent", "light2_percent", "ambient_percent", "ambient2_percent"), (5, 1)),
    **dict.fromkeys(("colour", "colour2", "touching", "touching2", "bumped"), (0, 1)),
    "gyro_deg_s": (10, 1),
}


class SlipWatch:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._share = 0.0  # of the travel that may change nothing
        self._usual: dict[str, float] = {}
        self._times_off: dict[str, int] = {}
        self._fields: list[str] = []

    @property
    def going_nowhere(self) -> bool:
        return abs(self._share) >= 1.0

    def notice(self, reading: Any, steps: int = 1) -> None:
        """The reading stands for so many steps."""
        left_mm, right_mm = getattr(reading, "left_mm", 0.0), getattr(reading, "right_mm", 0.0)
        if not (left_mm or right_mm):
            return
        mm = (left_mm + right_mm) / 2
        if self._has_changed(reading):
            self._share = 0.0
        elif self._sees_something(reading):
            self._share += steps * mm / (1000 * IN_VIEW_M)
        elif abs(left_mm - right_mm) < _STRAIGHT * abs(mm):
            self._share += steps * mm / (1000 * IN_THE_OPEN_M)

    def _has_changed(self, reading: Any) -> bool:
        self._fields = self._fields or [name for name in _CHANGES if getattr(reading, name) is not None]
        changed = False
        for name in self._fields:
            value, (noise, times) = getattr(reading, name), _CHANGES[name]
            if value is None or value == NO_ECHO_CM:
                continue
            is_off = abs(value - self._usual.setdefault(name, value)) > noise
            times_off = self._times_off[name] = self._times_off.get(name, 0) + 1 if is_off else 0
            if times_off >= times:
                self._usual[name], self._times_off[name], changed = value, 0, True
        return changed

    def _sees_something(self, reading: Any) -> bool:
        """By what the IR sensor usually reads, since its last reading may be wild."""
        return self._usual.get("ir_percent", 100) < _FAR_PERCENT or (reading.ultrasonic_cm or NO_ECHO_CM) < NO_ECHO_CM
