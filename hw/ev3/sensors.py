"""The sensors that a robot's `senses` name. Each stays in one mode, and the others are never touched."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from hw.ev3 import SensorsConfig
from hw.ev3.parts import COLOUR, GYRO, IR, TOUCH, ULTRASONIC, ListDevices, Sensor
from hw.ev3.sensor_health import FreezeDetector, Movement, gyro_change, gyro_restarted
from hw.senses import EXTRA_FIELDS, FIELDS, calibrated
from hw.support.errors import Fault

_Reader: TypeAlias = Callable[[], float | None]
_COLOUR_MODES = {"light": "COL-REFLECT", "ambient": "COL-AMBIENT", "colour": "COL-COLOR"}
_DEGREES, _RATE = map(EXTRA_FIELDS.index, FIELDS["gyro"])
_GYRO_RESTARTED = "The gyro sensor started again from 0, so its angle may be off. Check its cable."


class Sensors:
    """A bumper that is plugged in always brakes the robot, but only a robot with that sense needs one."""

    def __init__(self, config: SensorsConfig, list_devices: ListDevices) -> None:
        config.senses.check()
        self._config, self._list_devices = config.senses, list_devices
        self._of_kind: dict[str, list[Sensor]] = {}
        self._readers: list[tuple[int, _Reader]] = []  # of the extra fields that nothing judges
        self._gyro: _Gyro | None = None
        self._monitored: list[_Monitored] = []
        self._lights: dict[str, Sensor] = {}
        self.warning = ""  # about the gyro or a colour sensor, as of the last `extra_values`
        senses = config.senses.names
        self.touch = self._sensor(TOUCH, "TOUCH")
        self.needed = [self.touch] if "bumper" in senses else []
        self.ir: Callable[[], int | None] = _nothing
        self.ultrasonic: Callable[[], float | None] = _nothing
        if "range" in senses:
            self.ir = self._sensor(IR, "IR-PROX").value_if_present
            self.ultrasonic = self._sensor(ULTRASONIC, "US-DIST-CM").decimal_if_present
        if "range2" in senses:
            self._give("ir2_percent", self._sensor(IR, "IR-PROX", 1).value_if_present)
            self._give("ultrasonic2_cm", self._sensor(ULTRASONIC, "US-DIST-CM", 1).decimal_if_present)
        if "bumper2" in senses:
            self._give("touching2", _pressed(self._sensor(TOUCH, "TOUCH", 1)))
        if "gyro" in senses:
            self._gyro = _Gyro(self._sensor(GYRO, "GYRO-G&A"), config.gyro_polarity)
            self._monitored.append(self._gyro)
        for sense in senses:
            if sense.rstrip("2") in _COLOUR_MODES:
                self._add_colour_sensor(sense)
        self.has_extras = bool(self._readers or self._monitored)

    def look(self, in_a_run: bool) -> list[Sensor]:
        """Looks for those that are missing, and returns those that it has just found."""
        found = []
        for alike in self._of_kind.values():
            new = [sensor for sensor in alike if sensor.look()]
            if new and len(new) < len(alike):  # their order by port may have changed
                for sensor in alike:
                    sensor.forget()
                new = [sensor for sensor in alike if sensor.look()]
            found += new
        if self._gyro and self._gyro.sensor in found:
            self._gyro.note_replug(in_a_run)
        return found

    def zero(self) -> None:
        if self._gyro:
            self._gyro.zero()

    def clear_faults(self) -> None:
        for each in self._monitored:
            each.freeze.clear()

    def extra_values(self, movement: Movement) -> Sequence[Any]:
        """The EXTRA_FIELDS of a reading."""
        self.warning = ""
        values: list[Any] = [None] * len(EXTRA_FIELDS)
        for each in self._monitored:
            each.measure(movement, values)
            self.warning = self.warning or each.problem(False)
        for index, read in self._readers:
            values[index] = read()
        return values

    def problems(self) -> list[str]:
        """For a person who asks."""
        return [each.problem(True) for each in self._monitored if each.problem(True)]

    def facts(self) -> dict[str, int | None]:
        """What a calibration needs."""
        return {sense + "_raw_percent": sensor.value_if_present() for sense, sensor in self._lights.items()}

    def _sensor(self, kind: str, mode: str, place: int = 0) -> Sensor:
        sensor = Sensor(self._list_devices, kind, mode, place)
        self._of_kind.setdefault(kind, []).append(sensor)
        return sensor

    def _give(self, field: str, read: _Reader) -> None:
        self._readers.append((EXTRA_FIELDS.index(field), read))

    def _add_colour_sensor(self, sense: str) -> None:
        use = sense.rstrip("2")
        sensor = self._sensor(COLOUR, _COLOUR_MODES[use], int(use != sense))
        scale = None
        if use == "light":
            self._lights[sense] = sensor
            scale = self._config.light if sense == use else self._config.light2
        self._monitored.append(_ColourSensor(sensor, FIELDS[sense][0], scale))


class _Monitored(ABC):
    """A sensor whose values are judged as they are read."""

    def __init__(self, sensor: Sensor, steady: bool) -> None:
        self.sensor, self.freeze = sensor, FreezeDetector(sensor, steady)
        self._silent = False  # it was there to be read, but gave no value

    @abstractmethod
    def measure(self, movement: Movement, values: list[Any]) -> None:
        """Puts what it reads in its places among the EXTRA_FIELDS."""

    def problem(self, asked: bool) -> str:
        if self._silent:
            return f"The {self.sensor.name} gives no value. Plug it in again, or change its cable."
        return self.freeze.problem(asked)


class _ColourSensor(_Monitored):
    """Reflected light has a `scale`, and noise."""

    def __init__(self, sensor: Sensor, field: str, scale: tuple[float, float] | None) -> None:
        super().__init__(sensor, steady=not scale)
        self._place, self._scale = EXTRA_FIELDS.index(field), scale

    def measure(self, movement: Movement, values: list[Any]) -> None:
        present = self.sensor.device is not None
        raw = self.sensor.value_if_present()
        self._silent = present and raw is None
        self.freeze.notice(raw, movement.motor_deg)
        values[self._place] = calibrated(raw, *self._scale) if self._scale and raw is not None else raw


class _Gyro(_Monitored):
    """It is zeroed here, since writing to it locks old units up. It counts clockwise, and Tandem anticlockwise."""

    def __init__(self, sensor: Sensor, polarity: str) -> None:
        super().__init__(sensor, steady=True)
        self._sign = 1 if polarity == "inversed" else -1
        self._rate, self._measured_at = 0, 0.0
        self.zero()

    def zero(self) -> None:
        self._total, self._restarted = 0, False
        self._count: int | None = None

    def note_replug(self, in_a_run: bool) -> None:
        """Whatever it turned while it was away is lost."""
        self._restarted = in_a_run and (self._restarted or self._count is not None)
        self._count = None

    def measure(self, movement: Movement, values: list[Any]) -> None:
        present = self.sensor.device is not None
        try:
            count, rate = self.sensor.number("value0"), self.sensor.number("value1")
        except Fault:
            self._silent, self._rate = present, 0
            self.freeze.clear()
            return
        if self._count is not None:
            by_its_rate_deg = max(abs(rate), abs(self._rate)) * (movement.time_s - self._measured_at)
            if gyro_restarted(self._count, count, max(by_its_rate_deg, movement.possible_turn_deg)):
                self._count, self._restarted = 0, True
            self._total += self._sign * gyro_change(self._count, count)
        self._count, self._rate, self._measured_at, self._silent = count, rate, movement.time_s, False
        values[_DEGREES], values[_RATE] = self._total, self._sign * rate
        self.freeze.notice(count, movement.motor_deg, movement.expected_turn_deg)

    def problem(self, asked: bool) -> str:
        return super().problem(asked) or (_GYRO_RESTARTED if self._restarted else "")


def _pressed(sensor: Sensor) -> _Reader:
    def read() -> bool | None:
        value = sensor.value_if_present()
        return None if value is None else bool(value)

    return read


def _nothing() -> None:
    return None
