"""Emulated colour sensors, a gyro and second sensors, which look at the simulated rover's world."""

from __future__ import annotations

from collections.abc import Callable

from hw.ev3 import SensorsConfig
from hw.senses import COLOUR_SENSOR_USES
from sim import senses as rules
from sim.ev3.devices import SysfsDevice, sensor
from sim.floor import Floor
from sim.rover_world import World
from sim.sensor_settings import FurtherSensorsConfig

_STALE_S = 0.03  # after a change of mode, the old mode's value lingers for this long
_GYRO_REFRESH_S, _RANGE_REFRESH_S = 0.02, 0.05


class ColourSensor(SysfsDevice):
    def __init__(self, measures: dict[str, Callable[[], int]], now: Callable[[], float]) -> None:
        modes = "COL-REFLECT COL-AMBIENT COL-COLOR"
        super().__init__("lego-sensor", "sensor", sensor("lego-ev3-color", 0, modes, 0, self._value).values)
        self._measures, self._now = measures, now
        self._old_mode, self._changed_at = "", -_STALE_S

    def write(self, name: str, text: str, now: float) -> None:
        self._old_mode, self._changed_at = self.values["mode"], now
        super().write(name, text, now)

    def _value(self) -> int:
        stale = self._old_mode and 0 <= self._now() - self._changed_at < _STALE_S
        return self._measures[self._old_mode if stale else self.values["mode"]]()


class FurtherSensors:
    """Those that `senses` calls for beyond the bumper and the range sensors, by name in `devices`."""

    def __init__(
        self, sensors: SensorsConfig, models: FurtherSensorsConfig, floor: Floor, now: Callable[[], float]
    ) -> None:
        self._sensors, self._models, self._floor, self._now = sensors, models, floor, now
        self.devices: dict[str, SysfsDevice] = {}  # each is on port 0 until the brick gives it one
        senses = sensors.senses.names
        second_colour = any(use + "2" in senses for use in COLOUR_SENSOR_USES)
        if second_colour or any(use in senses for use in COLOUR_SENSOR_USES):
            self.devices["colour"] = self._colour_sensor(0)
        if second_colour:
            self.devices["colour2"] = self._colour_sensor(1)
        if "gyro" in senses:
            gyro = self.devices["gyro"] = sensor("lego-ev3-gyro", 0, "GYRO-ANG GYRO-RATE GYRO-G&A", 0, self._angle)
            gyro.values["value1"] = lambda: self._turn(rules.GYRO_RATE)
        if "bumper2" in senses:
            pressed = lambda: int(rules.touches_behind(self._world))  # noqa: E731
            self.devices["touch2"] = sensor("lego-ev3-touch", 0, "TOUCH", 0, pressed)
        if "range2" in senses:
            self.devices["ir2"] = sensor("lego-ev3-ir", 0, "IR-PROX", 0, lambda: self._range(rules.IR2, 1))
            echo = lambda: self._range(rules.ULTRASONIC2, 10)  # noqa: E731
            self.devices["ultrasonic2"] = sensor("lego-ev3-us", 0, "US-DIST-CM", 1, echo)

    def reset(self, seed: int, world: World) -> None:
        self._world = world
        self._senses = rules.make_senses(self._sensors.senses, self._models, seed, world, self._floor)
        self.put_back()

    def put_back(self) -> None:
        self._turned_at, self._ranged_at = self._now() - _GYRO_REFRESH_S, self._now() - 1.0
        rules.zero_gyro(self._world, self._senses)

    def _colour_sensor(self, which: int) -> ColourSensor:
        def measuring(rule: Callable[..., int]) -> Callable[[], int]:
            return lambda: rule(self._world, self._senses, which)

        by_mode = {"COL-REFLECT": rules.reflected, "COL-AMBIENT": rules.ambient, "COL-COLOR": rules.colour}
        return ColourSensor({mode: measuring(rule) for mode, rule in by_mode.items()}, self._now)

    def _angle(self) -> int:
        """A signed 16-bit count, which does not begin at 0."""
        return (self._turn(rules.GYRO) + 32700 + 2**15) % 2**16 - 2**15

    def _turn(self, item: int) -> int:
        since_s = self._now() - self._turned_at
        if since_s >= _GYRO_REFRESH_S - 1e-9:
            self._turned_at = self._now()
            rules.measure_turn(self._world, self._senses, since_s)
        return round(self._senses.values[item]) * (1 if self._sensors.gyro_polarity == "inversed" else -1)

    def _range(self, item: int, per_unit: int) -> int:
        since_s = self._now() - self._ranged_at
        if since_s >= _RANGE_REFRESH_S:
            self._ranged_at = self._now()
            rules.measure_second_range(self._world, self._senses, since_s)
        return round(per_unit * self._senses.values[item])
