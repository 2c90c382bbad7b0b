"""The emulated kernel's devices. Each answers reads and writes of its attributes as ev3dev's drivers do."""

from __future__ import annotations

import errno
from collections.abc import Callable
from typing import Any

from hw.ev3.buttons import EV_KEY, EVENT
from hw.rover import COUNTS_PER_TURN, MAX_COUNTS_PER_S

STALL_S = 0.1
_CHOICES = {"stop_action": ("coast", "brake", "hold"), "polarity": ("normal", "inversed")}
_RANGES = {"speed_sp": (-MAX_COUNTS_PER_S, MAX_COUNTS_PER_S), "time_sp": (0, 2**31 - 1)}


class SysfsDevice:
    """`values` maps each attribute to its value, or to a function that gives it."""

    def __init__(self, class_name: str, stem: str, values: dict[str, Any]) -> None:
        self.class_name, self.stem, self.values = class_name, stem, values
        self.error = 0  # an errno that every access fails with, for tests of flaky sensors

    def read(self, name: str) -> Any:
        value = self.values[name]
        return value() if callable(value) else value

    def write(self, name: str, text: str, now: float) -> None:
        if name != "mode":
            raise OSError(errno.EACCES, "Permission denied")
        if text not in self.values["modes"].split():
            raise OSError(errno.EINVAL, "Invalid argument")
        self.values["mode"] = text


def sensor(driver: str, port: int, modes: str, decimals: int, measure: Callable[[], int]) -> SysfsDevice:
    values = {"address": f"ev3-ports:in{port}", "driver_name": driver, "modes": modes, "mode": modes.split()[0]}
    return SysfsDevice("lego-sensor", "sensor", {**values, "decimals": decimals, "num_values": 1, "value0": measure})


class TachoMotor(SysfsDevice):
    """A large motor. Commands copy the setpoints and return at once; `run-timed` then expires by itself."""

    stalled_s: float

    def __init__(self, port: str) -> None:
        super().__init__(
            "tacho-motor",
            "motor",
            {
                "address": "ev3-ports:out" + port,
                "driver_name": "lego-ev3-l-motor",
                "max_speed": MAX_COUNTS_PER_S,
                "count_per_rot": COUNTS_PER_TURN,
                "command": "",
                "position": lambda: round(self._sign() * self.counts),
                "speed": lambda: 0 if self.stalled_s else self._sign() * self.counts_per_s,
                "state": self._state,
            },
        )
        self.jammed, self.stalled_s = False, 0.0
        self.write("command", "reset", 0.0)

    def write(self, name: str, text: str, now: float) -> None:
        if name == "command":
            self._obey(text, now)
        elif name in _CHOICES and text in _CHOICES[name]:
            self.values[name] = text
        elif name in _RANGES and text.lstrip("-").isdigit() and _RANGES[name][0] <= int(text) <= _RANGES[name][1]:
            self.values[name] = int(text)
        else:
            raise OSError(errno.EINVAL, "Invalid argument")

    def turn(self, seconds: float, blocked: bool) -> None:
        if blocked or self.jammed:
            self.stalled_s += seconds
        else:
            self.stalled_s = 0.0
            self.counts += self.counts_per_s * seconds

    def halt(self) -> None:
        self.running, self.counts_per_s, self.runs_until, self.stalled_s = False, 0, 0.0, 0.0

    def _obey(self, command: str, now: float) -> None:
        if command in ("run-timed", "run-forever"):
            self.running, self.counts_per_s = True, self._sign() * self.values["speed_sp"]
            self.runs_until = now + self.values["time_sp"] / 1000 if command == "run-timed" else float("inf")
        elif command == "stop":
            self.halt()
        elif command == "reset":
            self.halt()
            self.counts = 0.0
            self.values.update(speed_sp=0, time_sp=0, stop_action="coast", polarity="normal")
        else:
            raise OSError(errno.EINVAL, "Invalid argument")

    def _sign(self) -> int:
        return -1 if self.values["polarity"] == "inversed" else 1

    def _state(self) -> str:
        return ("running stalled" if self.stalled_s > STALL_S else "running") if self.running else ""


class Buttons:
    """The button device's event queue, as a non-blocking file."""

    def __init__(self) -> None:
        self._queued: list[bytes] = []

    def press(self, code: int) -> None:
        self._queued.append(EVENT.pack(0, 0, EV_KEY, code, 1) + EVENT.pack(0, 0, EV_KEY, code, 0))

    def read(self, size: int) -> bytes | None:
        return self._queued.pop(0) if self._queued else None

    def close(self) -> None:
        self._queued.clear()
