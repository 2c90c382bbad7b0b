"""Motors, sensors and the battery as parts that can come loose and be plugged in again.

ev3dev2 finds each device and opens its attributes. Its motor and sensor classes are left out: they take seconds to
import on a brick, and add several calls to each read. A call costs a brick 0.1 ms, so what happens in every step uses
the open attributes directly.
"""

from __future__ import annotations

import contextlib
import functools
import io
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, TypeAlias

from ev3dev2 import Device, DeviceNotFound

from hw.support.errors import Fault

ListDevices: TypeAlias = Callable[..., Iterable[Device]]  # ev3dev2.list_devices, or a function like it

# ev3dev2 turns ENODEV into DeviceNotFound and EINVAL into ValueError, and passes ENXIO, EBUSY and the like through.
DEVICE_ERRORS = (DeviceNotFound, OSError, ValueError)
MOTORS, SENSORS = "tacho-motor", "lego-sensor"

LARGE_MOTOR, MEDIUM_MOTOR = "large motor", "medium motor"
TOUCH, IR, ULTRASONIC = "touch sensor", "IR sensor", "ultrasonic sensor"
COLOUR, GYRO = "colour sensor", "gyro sensor"
DRIVERS = {
    LARGE_MOTOR: ["lego-ev3-l-motor", "lego-nxt-motor"],
    MEDIUM_MOTOR: ["lego-ev3-m-motor"],
    TOUCH: ["lego-ev3-touch", "lego-nxt-touch"],
    IR: ["lego-ev3-ir"],
    ULTRASONIC: ["lego-ev3-us", "lego-nxt-us"],
    COLOUR: ["lego-ev3-color"],
    GYRO: ["lego-ev3-gyro"],
}
MAX_COUNTS_PER_S = {"lego-ev3-l-motor": 1050, "lego-ev3-m-motor": 1560}

_READ_ATTRIBUTES = ("value0", "value1", "decimals", "position", "duty_cycle", "max_speed", "voltage_now")
_WRITTEN_ATTRIBUTES = ("command", "speed_sp", "time_sp", "polarity", "stop_action", "mode")
_RATED_V = 9.0  # a motor's max_speed is for this
_FRICTION_V = 0.33
_SAMPLE_S, _SAMPLES = 0.5, 8  # ev3dev also waits 4 s before it believes a low voltage


def has_values(values: Mapping[str, object], wanted: Mapping[str, str | list[str]]) -> bool:
    """Whether ev3dev2.list_devices would list a device with these attributes."""
    return all(
        any(part in str(values.get(name, "")) for part in ([parts] if isinstance(parts, str) else parts))
        for name, parts in wanted.items()
    )


def _reader(file: IO[bytes]) -> Callable[[], bytes]:
    """Gives an open attribute's present value in one system call."""
    if not isinstance(file, io.FileIO):
        return file.read  # any other has no position
    read = functools.partial(os.pread, file.fileno(), 32, 0)
    read.__dict__["file"] = file  # which must stay open as long as this is used
    return read


class Part:
    """One device. A replugged one has a new path in sysfs, so after any error it is looked for afresh."""

    def __init__(self, name: str, find: Callable[[], Iterable[Device]]) -> None:
        self.name, self._find = name, find
        self.device: Device | None = None
        self.forget()

    def look(self) -> bool:
        """Looks for the device if it is missing, and says whether it has just been found."""
        if self.device is not None:
            return False
        try:
            self.device = next(iter(self._find()), None)
            self._set_up()
        except (Fault, *DEVICE_ERRORS):
            self.forget()
        return self.device is not None

    def forget(self) -> None:
        self.device = None
        self._flush: Callable[[], object] = self._present  # sends what was written to any motor, if a link held it back
        # Each of these opens its attribute, and leaves a quicker function in its own place.
        self._readers: dict[str, Callable[[], bytes | str]] = {
            attribute: functools.partial(self.text, attribute) for attribute in _READ_ATTRIBUTES
        }
        self._writers: dict[str, Callable[[bytes], object]] = {
            attribute: functools.partial(self._open_and_write, attribute) for attribute in _WRITTEN_ATTRIBUTES
        }

    def text(self, attribute: str) -> str:
        try:
            file, text = self._present().get_attr_string(None, attribute)
        except DEVICE_ERRORS as error:
            raise self._lost(error) from None
        self._readers[attribute] = _reader(file)
        return text

    def number(self, attribute: str = "value0") -> int:
        try:
            return int(self._readers[attribute]())
        except DEVICE_ERRORS as error:
            raise self._lost(error) from None

    def write(self, attribute: str, data: bytes) -> None:
        try:
            self._writers[attribute](data)
        except DEVICE_ERRORS as error:
            raise self._lost(error) from None

    def _open_and_write(self, attribute: str, data: bytes) -> None:
        # The kernel takes each write whole, wherever the file's position is.
        file = self._present().set_attr_raw(None, attribute, data)
        self._writers[attribute], self._flush = file.write, file.flush

    def _set_up(self) -> None:
        raise NotImplementedError

    def _present(self) -> Device:
        if self.device is None:
            raise Fault(f"The {self.name} is not connected. Check its cable.")
        return self.device

    def _lost(self, error: Exception) -> Fault:
        self.forget()
        return Fault(f"The {self.name} stopped answering ({error}). Check its cable.")


class Motor(Part):
    """It only ever gets `run-timed`, so the kernel stops it even if this program dies."""

    def __init__(self, list_devices: ListDevices, role: str, port: str, polarity: str, coasts: bool = False) -> None:
        super().__init__(f"{role} motor on port {port}", lambda: list_devices(MOTORS, "*", address="out" + port))
        self._polarity, self._command = polarity, b"stop"
        self._coasts, self._stop_action = coasts, "coast" if coasts else "brake"
        self.max_counts_per_s = self._position = 0
        self.forget_setpoints()

    def forget_setpoints(self) -> None:
        self._counts_per_s = self._timer_ms = 0  # neither is ever written as 0

    def forget_if_reset(self) -> None:
        """The brick's menu resets every motor, polarity included, when any program that it started ends."""
        with contextlib.suppress(Fault):
            if self.text("stop_action") != self._stop_action or (
                self._coasts and self.text("polarity") != self._polarity
            ):
                self.forget()

    def top_counts_per_s(self, battery_v: float) -> float:
        return self.max_counts_per_s * max(0.0, min(1.0, (battery_v - _FRICTION_V) / (_RATED_V - _FRICTION_V)))

    @staticmethod
    def run_together(motors: Sequence[Motor], speeds: Sequence[int], timer_ms: int) -> None:
        """Speeds are in counts a second. All setpoints come before any command, so that the robot does not swerve."""
        try:
            for motor, speed in zip(motors, speeds):
                motor._command = b"run-timed" if speed else b"stop"
                if speed and speed != motor._counts_per_s:
                    motor._writers["speed_sp"](b"%d" % speed)
                    motor._counts_per_s = speed
                if speed and timer_ms != motor._timer_ms:
                    motor._writers["time_sp"](b"%d" % timer_ms)
                    motor._timer_ms = timer_ms
            for motor in motors:
                motor._writers["command"](motor._command)
            motor._flush()
        except DEVICE_ERRORS as error:
            raise motor._lost(error) from None

    @staticmethod
    def brake_together(motors: Sequence[Motor]) -> None:
        """One that cannot be told has lost its cable, and its power with it."""
        told = None
        for motor in motors:
            with contextlib.suppress(Fault):
                motor.write("command", b"stop")
                told = motor
        if told:
            with contextlib.suppress(Fault):
                told._flush()

    def counts_turned(self) -> int:
        """Since the last call."""
        before = self._position
        try:
            self._position = int(self._readers["position"]())
        except DEVICE_ERRORS as error:
            raise self._lost(error) from None
        return self._position - before

    def _set_up(self) -> None:
        self.write("command", b"reset")  # ends whatever another program left running, ramps included
        self.write("polarity", self._polarity.encode())
        self.write("stop_action", self._stop_action.encode())
        self._flush()
        self.max_counts_per_s, self._position = self.number("max_speed"), self.number("position")
        self.forget_setpoints()


class Sensor(Part):
    """`place` counts the sensors of its kind from the lowest port."""

    def __init__(self, list_devices: ListDevices, kind: str, mode: str, place: int = 0) -> None:
        def find() -> list[Device]:
            devices = list(list_devices(SENSORS, "*", driver_name=DRIVERS[kind]))
            if len(devices) > 1:
                devices.sort(key=lambda device: device.get_attr_string(None, "address")[1])
            return devices[place:]

        super().__init__("second " + kind if place else kind, find)
        self._mode, self._per_unit = mode, 1

    def value_if_present(self) -> int | None:
        """None without the sensor: whoever needs it raises the fault."""
        if self.device is None:
            return None
        try:
            return int(self._readers["value0"]())
        except (Fault, *DEVICE_ERRORS):
            self.forget()
            return None

    def decimal_if_present(self) -> float | None:
        """For a mode with decimals."""
        value = self.value_if_present()
        return None if value is None else value / self._per_unit

    def _set_up(self) -> None:
        # Mode writes take 100 ms and can lock a sensor up, so each sensor stays in one continuous mode.
        if self.text("mode") != self._mode:
            self.write("mode", self._mode.encode())
        self._per_unit = 10 ** self.number("decimals")  # the NXT's ultrasonic sensor gives whole centimetres


class Battery(Part):
    """`volts` is the best of the last four seconds, since the voltage sags whenever the motors start."""

    def __init__(self, list_devices: ListDevices) -> None:
        super().__init__("battery gauge", lambda: list_devices("power_supply", "lego-ev3-battery"))
        self.volts, self.li_ion, self._technology = 0.0, False, ""
        self._samples: list[float] = []
        self.due_at = 0.0

    def measure_at_rest(self, now: float) -> None:
        self._samples, self.due_at = [], now
        self.measure_if_due(now)

    def measure_if_due(self, now: float) -> None:
        if now >= self.due_at:
            self._samples = [*self._samples[1 - _SAMPLES :], self.number("voltage_now") / 1e6]
            self.volts, self.due_at = max(self._samples), now + _SAMPLE_S
            if not self._technology:  # LEGO's firmware shows it only once the battery is no longer full
                self._set_up()

    def _set_up(self) -> None:
        self._technology = self.text("technology")
        self.li_ion = self._technology == "Li-ion"
