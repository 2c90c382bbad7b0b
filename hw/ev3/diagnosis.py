"""What is plugged into the brick, and what is wrong with that. Everything here only reads."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

import ev3dev2
from ev3dev2.motor import list_motors
from ev3dev2.sensor import list_sensors

from hw.ev3 import MOTOR_PORTS, parts
from hw.rover import Reading
from hw.support.errors import Fault
from hw.support.settings import Settings

STUCK_AFTER_MM = 10_000  # no arena lets a robot drive this far with the same view ahead
_TOUCH, _IR, _ULTRASONIC = "touch sensor", "IR sensor", "ultrasonic sensor"
_DRIVERS = {
    "large motor": ["lego-ev3-l-motor", "lego-nxt-motor"],
    "medium motor": ["lego-ev3-m-motor"],
    _TOUCH: parts.TOUCH_DRIVERS,
    _IR: parts.IR_DRIVERS,
    _ULTRASONIC: parts.ULTRASONIC_DRIVERS,
}


def facts() -> dict[str, Any]:
    found: dict[str, Any] = {
        "ports": _ports(),
        "versions": {"python": sys.version.split()[0], "ev3dev2": ev3dev2.__version__},
    }
    battery = parts.battery()
    battery.look()
    with contextlib.suppress(Fault), battery as gauge:
        found["battery_v"] = gauge.measured_volts
    return found


def wiring_problems(ports: dict[str, str], settings: Settings) -> list[str]:
    problems = []
    wheels = [settings["left_motor"], settings["right_motor"]]
    spare = [port for port in MOTOR_PORTS if port in ports and port not in wheels]
    for side, port in zip(("left", "right"), wheels):
        if port in ports:
            continue
        remedy = f"Plug the {side} wheel's motor into port {port}, or try another cable."
        if spare:
            other = spare.pop(0)
            remedy = f"There is one on port {other}: move its plug to {port}, or set {side}_motor={other}."
        problems.append(f"No motor is on port {port}. {remedy}")
    if _TOUCH not in ports.values():
        problems.append("No touch sensor was found. Plug the bumper's into one of the ports 1 to 4.")
    if _IR not in ports.values() and _ULTRASONIC not in ports.values():
        problems.append("No IR or ultrasonic sensor was found. Plug one into one of the ports 1 to 4.")
    for sensor in (_TOUCH, _IR, _ULTRASONIC):
        used = sorted(port for port in ports if ports[port] == sensor)
        if len(used) > 1:
            problems.append(f"Ports {' and '.join(used)} each have a {sensor}, and only one is read. Unplug the rest.")
    return problems


class StuckSensors:
    """A robot at rest may rightly read the same for ever, so a range sensor is judged by how far the wheels went."""

    def __init__(self) -> None:
        self._values: list[float | None] = [None, None]
        self._unchanged_mm = [0.0, 0.0]

    def notice(self, reading: Reading) -> None:
        travel_mm = (abs(reading.left_mm) + abs(reading.right_mm)) / 2
        for sensor, value in enumerate((reading.ir_percent, reading.ultrasonic_cm)):
            unchanged = value is not None and value == self._values[sensor]
            self._unchanged_mm[sensor] = self._unchanged_mm[sensor] + travel_mm if unchanged else 0.0
            self._values[sensor] = value

    def problems(self) -> list[str]:
        return [
            f"The {name} never changed from {value:g} in the last {mm / 1000:.0f} m of driving. "
            "Point it straight ahead with nothing in front of it, and plug it in again."
            for name, value, mm in zip((_IR, _ULTRASONIC), self._values, self._unchanged_mm)
            if mm > STUCK_AFTER_MM
        ]


def _ports() -> dict[str, str]:
    """What is on each port that is in use, by the letter or digit printed on the brick."""
    ports = {}
    for list_devices in (list_motors, list_sensors):
        with contextlib.suppress(*parts.DEVICE_ERRORS):
            for device in list_devices():
                # Addresses are like ev3-ports:outB, ev3-ports:in1, or ev3-ports:in2:i2c1 for an NXT sensor.
                with contextlib.suppress(*parts.DEVICE_ERRORS):
                    driver = device.driver_name
                    names = [name for name in _DRIVERS if driver in _DRIVERS[name]]
                    ports[device.address.split(":")[1][-1]] = names[0] if names else driver
    return ports
