"""The sensors that a robot's `senses` name. Each stays in one mode, and the others are never touched."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from hw.ev3.parts import COLOUR, GYRO, IR, TOUCH, ULTRASONIC, ListDevices, Sensor
from hw.senses import EXTRA_FIELDS, calibrated, check_senses
from hw.support.errors import Fault
from hw.support.settings import Settings

_Reader: TypeAlias = Callable[[], float | None]
_COLOUR_MODES = {"light": "COL-REFLECT", "ambient": "COL-AMBIENT", "colour": "COL-COLOR"}
_GYRO_RANGE = 2**16


class Sensors:
    """A bumper that is plugged in always brakes the robot, but only a robot with that sense needs one."""

    def __init__(self, settings: Settings, list_devices: ListDevices) -> None:
        check_senses(settings)
        self._settings, self._list_devices = settings, list_devices
        self._of_kind: dict[str, list[Sensor]] = {}
        self._readers: list[tuple[int, _Reader]] = []
        self._gyro: _Gyro | None = None
        self._lights: dict[str, Sensor] = {}
        senses = settings["senses"]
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
            self._give("touching2", _converted(self._sensor(TOUCH, "TOUCH", 1), bool))
        if "gyro" in senses:
            self._gyro = _Gyro(self._sensor(GYRO, "GYRO-G&A"), settings["gyro_polarity"])
            self._give("gyro_deg", self._gyro.degrees)
            self._give("gyro_deg_s", self._gyro.rate)
        for sense in senses:
            if sense.rstrip("2") in _COLOUR_MODES:
                self._add_colour_sensor(sense)
        self.has_extras = bool(self._readers)

    def look(self) -> list[Sensor]:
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
            self._gyro.note_replug()
        return found

    def zero(self) -> None:
        if self._gyro:
            self._gyro.zero()

    def extra_values(self) -> Sequence[Any]:
        """The EXTRA_FIELDS of a reading."""
        values: list[Any] = [None] * len(EXTRA_FIELDS)
        for index, read in self._readers:
            values[index] = read()
        return values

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
        if use == "light":
            self._lights[sense] = sensor
            black, white = self._settings[sense + "_black"], self._settings[sense + "_white"]
            self._give(sense + "_percent", _converted(sensor, lambda raw: calibrated(raw, black, white)))
        else:
            self._give(sense if use == "colour" else sense + "_percent", sensor.value_if_present)


class _Gyro:
    """It is zeroed here, since writing to it locks old units up. It counts clockwise, and Tandem anticlockwise."""

    def __init__(self, sensor: Sensor, polarity: str) -> None:
        self.sensor, self._sign = sensor, 1 if polarity == "inversed" else -1
        self.zero()

    def zero(self) -> None:
        self._degrees = 0
        self.note_replug()

    def note_replug(self) -> None:
        self._last: int | None = None

    def degrees(self) -> int | None:
        count = self.sensor.value_if_present()
        if count is None:
            return None
        if self._last is not None:
            self._degrees += self._sign * ((count - self._last + _GYRO_RANGE // 2) % _GYRO_RANGE - _GYRO_RANGE // 2)
        self._last = count
        return self._degrees

    def rate(self) -> int | None:
        try:
            return self._sign * self.sensor.number("value1")
        except Fault:
            return None


def _converted(sensor: Sensor, convert: Callable[[int], int]) -> _Reader:
    def read() -> int | None:
        value = sensor.value_if_present()
        return None if value is None else convert(value)

    return read


def _nothing() -> None:
    return None
