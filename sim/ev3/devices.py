"""The emulated kernel's devices. Each answers reads and writes of its attributes as ev3dev's drivers do."""

from __future__ import annotations

import errno
from collections.abc import Callable
from typing import Any

from hw.ev3.buttons import EV_KEY, EVENT, Buttons


class SysfsDevice:
    """`values` maps each attribute to its value, or to a function that gives it."""

    def __init__(self, class_name: str, stem: str, values: dict[str, Any]) -> None:
        self.class_name, self.stem, self.values = class_name, stem, values
        self.error = 0  # an errno that every access fails with, for tests of flaky sensors

    def read(self, name: str) -> object:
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


class EmulatedButtons(Buttons):
    """The driver's own handling of events, on the thread that presses."""

    def __init__(self) -> None:
        self.grabbed = False

    def press(self, code: int) -> None:
        self._handle(EVENT.pack(0, 0, EV_KEY, code, 1) + EVENT.pack(0, 0, EV_KEY, code, 0))

    def grab(self, grabbed: bool) -> None:
        self.grabbed = grabbed

    def close(self) -> None:
        self.on_back = None
