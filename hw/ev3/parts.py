"""Motors and sensors as parts that can come loose and be plugged in again."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from ev3dev2 import DeviceNotFound
from ev3dev2.motor import Motor
from ev3dev2.power import PowerSupply
from ev3dev2.sensor import Sensor

from hw.support.errors import Fault

# ev3dev2 turns ENODEV into DeviceNotFound and EINVAL into ValueError, and passes ENXIO, EBUSY and the like through.
DEVICE_ERRORS = (DeviceNotFound, OSError, ValueError)

TOUCH_DRIVERS = ["lego-ev3-touch", "lego-nxt-touch"]
IR_DRIVERS = ["lego-ev3-ir"]
ULTRASONIC_DRIVERS = ["lego-ev3-us", "lego-nxt-us"]


class Part:
    """One device. A replugged one has a new path in sysfs, so after any error it is looked for afresh."""

    def __init__(self, name: str, find: Callable[[], Any]) -> None:
        self.name = name
        self.device: Any = None
        self._find = find

    def look(self) -> bool:
        """Looks for the device if it is missing, and says whether it has just been found."""
        if self.device is not None:
            return False
        try:
            self.device = self._find()
        except DEVICE_ERRORS:
            return False
        return True

    def __enter__(self) -> Any:
        """The device, for a block in which any error from it becomes a `Fault` that names the part."""
        if self.device is None:
            raise Fault(f"The {self.name} is not connected. Check its cable.")
        return self.device

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, DEVICE_ERRORS):
            self.device = None
            raise Fault(f"The {self.name} stopped answering ({error}). Check its cable.") from None


def wheel(side: str, port: str, polarity: str) -> Part:
    def find() -> Any:
        motor = Motor("out" + port)
        motor.reset()  # ends whatever another program left running, ramps included
        motor.polarity = polarity
        motor.stop_action = "brake"
        return motor

    return Part(f"{side} motor on port {port}", find)


def forget_if_reset(wheel: Part) -> None:
    """The brick's menu resets every motor, polarity included, when any program that it started ends."""
    with contextlib.suppress(Fault), wheel as motor:
        if motor.stop_action != "brake":
            wheel.device = None


def touch_sensor() -> Part:
    return _sensor("touch sensor", TOUCH_DRIVERS, "TOUCH")


def ir_sensor() -> Part:
    return _sensor("IR sensor", IR_DRIVERS, "IR-PROX")


def ultrasonic_sensor() -> Part:
    return _sensor("ultrasonic sensor", ULTRASONIC_DRIVERS, "US-DIST-CM")


def battery() -> Part:
    return Part("battery gauge", lambda: PowerSupply(name_pattern="lego-ev3-battery"))


def _sensor(name: str, drivers: list[str], mode: str) -> Part:
    # The plain Sensor class will do; ev3dev2.sensor.lego would pull in evdev, which takes seconds on a brick.
    def find() -> Any:
        sensor = Sensor(driver_name=drivers)
        # Mode writes take 100 ms and can lock a sensor up, so each sensor stays in one continuous mode.
        if sensor.mode != mode:
            sensor.mode = mode
        return sensor

    return Part(name, find)
