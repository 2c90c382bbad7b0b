"""What is plugged into the brick, with the attributes that ev3dev would give it."""

from __future__ import annotations

import errno
import math
from collections.abc import Collection, Iterator

from hw.ev3 import MOTOR_PORTS, parts
from hw.ev3.lego import protocol
from hw.ev3.lego.link import Link, Order
from hw.ev3.lego.protocol import OUTPUT_TIME_POWER, OUTPUT_TIME_SPEED

DRIVER_OF_TYPE = {
    1: "lego-nxt-touch",
    5: "lego-nxt-us",
    7: "lego-ev3-l-motor",
    8: "lego-ev3-m-motor",
    16: "lego-ev3-touch",
    29: "lego-ev3-color",
    30: "lego-ev3-us",
    32: "lego-ev3-gyro",
    33: "lego-ev3-ir",
}
MODES = {"TOUCH": 0, "IR-PROX": 0, "US-DIST-CM": 0, "COL-REFLECT": 0, "COL-AMBIENT": 1, "COL-COLOR": 2, "GYRO-G&A": 3}
DEG_S_PER_PERCENT = {"lego-ev3-l-motor": 10.07, "lego-ev3-m-motor": 15.92}  # from the firmware's timer of edges
# The brick shows its battery as full at the first, and as empty at the second or the third.
FULL_V, EMPTY_LI_ION_V, EMPTY_AA_V = 7.5, 7.1, 6.2
_FIRST_NON_DEVICE = 124  # the types from here on are empty ports, and those that are still being identified
_DUTY_PER_DEG, _DUTY_PER_DEG_S = 3.0, 0.1  # the gains of ev3dev's speed loop
_LEAST_DUTY = {"lego-ev3-l-motor": 5, "lego-ev3-m-motor": 20}  # in percent: what the firmware's least power gives
_COASTS_BELOW_DEG_S = 60


class Device:
    """Has the two methods of `ev3dev2.Device` that the driver calls."""

    def __init__(self, link: Link, **fixed: object) -> None:
        self.link, self.values = link, fixed

    def get_attr_string(self, _: None, name: str) -> tuple[Attribute, str]:
        return Attribute(self, name), self.read(name)

    def set_attr_raw(self, _: None, name: str, data: bytes) -> Attribute:
        self.write(name, data.decode())
        return Attribute(self, name)

    def read(self, name: str) -> str:
        return str(self.values[name])

    def write(self, name: str, text: str) -> None:
        self.values[name] = text


class Attribute:
    """Stands for an open file. What is written to motors reaches the brick at `flush`."""

    def __init__(self, device: Device, name: str) -> None:
        self._device, self._name, self.flush = device, name, device.link.flush

    def read(self) -> str:
        return self._device.read(self._name)

    def write(self, data: bytes) -> None:
        self._device.write(self._name, data.decode())


class Battery(Device):
    def read(self, name: str) -> str:
        self.link.require_open()
        volts, percent = self.link.latest.battery_v, self.link.latest.battery_percent
        if name == "voltage_now":
            return str(round(1e6 * volts))
        # The brick does not say which kind it has, but its percentage shows it once the battery is not full.
        if percent >= 90 or volts <= EMPTY_AA_V + 0.05:
            return ""
        return "Li-ion" if percent < 100 * (volts - EMPTY_AA_V) / (FULL_V - EMPTY_AA_V) - 3 else "Unknown"


class Sensor(Device):
    def __init__(self, link: Link, port: int, kind: int) -> None:
        driver = DRIVER_OF_TYPE.get(kind, f"device of LEGO's type {kind}")
        self._port, self._kind, self._decimals = port, kind, int(driver == "lego-ev3-us")
        super().__init__(link, address=f"ev3-ports:in{port + 1}", driver_name=driver, mode="", decimals=self._decimals)

    def read(self, name: str) -> str:
        if not name.startswith("value"):
            return super().read(name)
        inputs = self.link.inputs()
        value = inputs.values[2 * self._port + int(name[-1])]
        if inputs.sensor_types[self._port] != self._kind:
            self.link.modes[self._port] = protocol.KEEP_MODE
            raise OSError(errno.ENODEV, "No such device")
        if not math.isfinite(value):
            raise OSError(errno.ENXIO, "No value")
        return str(round(value * 10**self._decimals))

    def write(self, name: str, text: str) -> None:
        self.link.modes[self._port] = MODES[text]


class Motor(Device):
    """The brick keeps its speed. If its timer runs out it is held, since LEGO's firmware could otherwise only coast."""

    def __init__(self, link: Link, port: int, kind: int) -> None:
        driver = DRIVER_OF_TYPE[kind]
        self._port, self._kind, self._breaks = port, kind, link.breaks
        self._deg_s_per_percent = DEG_S_PER_PERCENT[driver]
        address, top = "ev3-ports:out" + MOTOR_PORTS[port], parts.MAX_COUNTS_PER_S[driver]
        super().__init__(link, address=address, driver_name=driver, max_speed=top, duty_cycle=0, polarity="normal")

    def read(self, name: str) -> str:
        if name == "position":
            self._require_present(self.link.inputs())
            return str(self._sign() * self.link.latest.counts[self._port])
        # While the link was down the brick may have restarted, so the driver is to take the motor as reset.
        return super().read(name) if self._breaks == self.link.breaks else ""

    def write(self, name: str, text: str) -> None:
        if name != "command":
            super().write(name, text)
        elif text == "run-timed":
            self.link.require_open()
            self._require_present(self.link.latest)
            speed, ms = self._sign() * int(self.read("speed_sp")), int(self.read("time_sp"))
            self.link.stage(self._port, Order(self._run(speed, ms), True))
        else:
            self.link.stage(self._port, Order(self._stop(text), False))

    def _run(self, deg_s: int, ms: int) -> bytes:
        percent = max(1, min(100, round(abs(deg_s) / self._deg_s_per_percent)))
        return protocol.run_timed(OUTPUT_TIME_SPEED, self._port, percent if deg_s > 0 else -percent, ms, True)

    def _stop(self, command: str) -> bytes:
        if command == "reset":
            return protocol.reset(self._port)
        return (protocol.coast if self.values["stop_action"] == "coast" else protocol.brake)(self._port)

    def _sign(self) -> int:
        return -1 if self.values["polarity"] == "inversed" else 1

    def _require_present(self, inputs: protocol.Inputs) -> None:
        if self._breaks != self.link.breaks or inputs.motor_types[self._port] != self._kind:
            raise OSError(errno.ENODEV, "No such device")


class JointMotor(Motor):
    """LEGO's speed loop neither creeps nor tells its duty, as a joint needs. So this one is ev3dev's, run from here."""

    _runs_until = -math.inf

    def _run(self, deg_s: int, ms: int) -> bytes:
        now, count = self.link.clock.monotonic(), self.link.latest.counts[self._port]
        if now > self._runs_until:
            self._behind_deg = real_deg_s = 0.0
        else:
            then, count_then, deg_s_then = self._last
            behind_deg = self._behind_deg + deg_s_then * (now - then) - (count - count_then)
            self._behind_deg = _within(behind_deg, 100 / _DUTY_PER_DEG)
            real_deg_s = (count - count_then) / max(now - then, self.link.round_trip_s)
        self._last: tuple[float, int, int] = now, count, deg_s
        self._runs_until = now + ms / 1000
        steady = _DUTY_PER_DEG * self._behind_deg
        self.values["duty_cycle"] = self._sign() * round(steady)
        duty = _within(steady + _DUTY_PER_DEG_S * (deg_s - real_deg_s), 100)
        least = _LEAST_DUTY[self.read("driver_name")]
        power = round(math.copysign(100 * max(0, abs(duty) - least) / (100 - least), duty))
        # Should the program die, a fast joint must not coast out of its travel, nor a slow one keep its power.
        return protocol.run_timed(OUTPUT_TIME_POWER, self._port, power, ms, abs(deg_s) > _COASTS_BELOW_DEG_S)

    def _stop(self, command: str) -> bytes:
        self._runs_until = -math.inf
        return super()._stop(command)


def plugged_in(link: Link, class_name: str, joint_ports: Collection[str]) -> Iterator[Device]:
    inputs = link.inputs()
    if class_name == parts.MOTORS:
        for port, kind in enumerate(inputs.motor_types):
            if DRIVER_OF_TYPE.get(kind) in DEG_S_PER_PERCENT:
                yield (JointMotor if MOTOR_PORTS[port] in joint_ports else Motor)(link, port, kind)
    elif class_name == parts.SENSORS:
        for port, kind in enumerate(inputs.sensor_types):
            if 0 < kind < _FIRST_NON_DEVICE:
                yield Sensor(link, port, kind)
    else:
        yield Battery(link)


def _within(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
