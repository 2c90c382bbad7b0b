"""What is plugged into the brick, and what is wrong with that. Everything here only reads."""

from __future__ import annotations

import contextlib
from collections.abc import Collection
from typing import Any

from hw.ev3 import MOTOR_PORTS, WiringConfig, parts
from hw.ev3.parts import COLOUR, DRIVERS, GYRO, IR, LARGE_MOTOR, MEDIUM_MOTOR, TOUCH, ULTRASONIC
from hw.senses import COLOUR_SENSOR_USES
from hw.support.errors import Fault

_USES = (
    ((TOUCH,), ("bumper",)),
    ((IR, ULTRASONIC), ("range",)),
    ((COLOUR,), COLOUR_SENSOR_USES),
    ((GYRO,), ("gyro",)),
)
_PLUG_IN_BUMPER = (
    "Plug the bumper's into one of the ports 1 to 4. A brick cannot detect the first series of NXT touch sensors."
)


def facts(list_devices: parts.ListDevices) -> dict[str, Any]:
    found: dict[str, Any] = {"ports": ports(list_devices)}
    battery = parts.Battery(list_devices)
    battery.look()
    with contextlib.suppress(Fault):
        battery.measure_at_rest(0.0)
        found["battery_v"] = battery.volts
    return found


def ports(list_devices: parts.ListDevices) -> dict[str, str]:
    """What is on each port that is in use, by the letter or digit printed on the brick."""
    found = {}
    for class_name in (parts.MOTORS, parts.SENSORS):
        with contextlib.suppress(OSError):
            for device in list_devices(class_name, "*"):
                # Addresses are like ev3-ports:outB, ev3-ports:in1, or ev3-ports:in2:i2c1 for an NXT sensor.
                with contextlib.suppress(*parts.DEVICE_ERRORS):
                    driver, address = [device.get_attr_string(None, name)[1] for name in ("driver_name", "address")]
                    names = [name for name in DRIVERS if driver in DRIVERS[name]]
                    found[address.split(":")[1][-1]] = names[0] if names else driver
    return found


def motor_problems(ports: dict[str, str], needed: Collection[str]) -> list[str]:
    return [
        f"No motor is on port {port}. Plug it in there, or try another cable." for port in needed if port not in ports
    ]


def wheel_problems(ports: dict[str, str], wiring: WiringConfig) -> list[str]:
    problems = []
    wheels = [wiring.left_motor, wiring.right_motor]
    spare = [port for port in MOTOR_PORTS if port in ports and port not in wheels]
    for side, port in zip(("left", "right"), wheels):
        if port in ports:
            continue
        remedy = f"Plug the {side} wheel's motor into port {port}, or try another cable."
        if spare:
            other = spare.pop(0)
            remedy = f"There is one on port {other}: move its plug to {port}, or set {side}_motor={other}."
        problems.append(f"No motor is on port {port}. {remedy}")
    if {ports.get(port) for port in wheels} == {LARGE_MOTOR, MEDIUM_MOTOR}:
        problems.append("One wheel has a large motor and the other a medium one. Use two of a kind.")
    return problems


def sensor_problems(ports: dict[str, str], senses: Collection[str]) -> list[str]:
    problems = []
    counts = {kinds: _wanted(uses, senses) for kinds, uses in _USES}
    read = [kind for kinds in counts if counts[kinds] for kind in kinds] + [LARGE_MOTOR, MEDIUM_MOTOR]
    strangers = "".join(f" Port {port} has a {ports[port]}." for port in sorted(ports) if ports[port] not in read)
    for kinds, _ in _USES:
        wanted = counts[kinds]
        used = {kind: sorted(port for port in ports if ports[port] == kind) for kind in kinds}
        plugged, name = max(map(len, used.values())), " or ".join(kinds).replace(" sensor or", " or")
        if plugged < wanted:
            remedy = _PLUG_IN_BUMPER if kinds == (TOUCH,) else "Plug one into one of the ports 1 to 4."
            problems.append(f"No {'second ' if plugged else ''}{name} was found.{strangers} {remedy}")
        for kind in kinds:
            if 0 < wanted < len(used[kind]):
                fewer = "only one is read" if wanted == 1 else "only two are read"
                problems.append(f"Ports {' and '.join(used[kind])} each have a {kind}, and {fewer}. Unplug the rest.")
    return problems


def _wanted(uses: Collection[str], senses: Collection[str]) -> int:
    """How many sensors of a kind with these uses the robot needs."""
    return 2 if any(use + "2" in senses for use in uses) else int(any(use in senses for use in uses))
