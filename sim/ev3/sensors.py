"""The emulated brick's sensors. They look at whatever world the robot is built into."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from hw.ev3 import SensorsConfig
from hw.senses import COLOUR_SENSOR_USES
from hw.support.errors import UserError
from sim.ev3.devices import SysfsDevice, sensor

if TYPE_CHECKING:
    from sim.surroundings import Surroundings

_STALE_S = 0.03  # after a change of mode, the old mode's value lingers for this long
_GYRO_REFRESH_S, _RANGE_REFRESH_S = 0.02, 0.05
_USUAL_PORTS = {"touch": 1, "ultrasonic": 3, "ir": 4}
# In the order of their ports, each with the senses that need it. The second of two needs the first to be there too.
_NEEDED_BY = (
    ("touch", ("bumper", "bumper2")),
    ("touch2", ("bumper2",)),
    ("colour", (*COLOUR_SENSOR_USES, *[use + "2" for use in COLOUR_SENSOR_USES])),
    ("colour2", [use + "2" for use in COLOUR_SENSOR_USES]),
    ("gyro", ("gyro",)),
    ("ultrasonic", ("range", "range2")),
    ("ultrasonic2", ("range2",)),
    ("ir", ("range", "range2")),
    ("ir2", ("range2",)),
)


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


class Sensors:
    """`devices` has one of each by name, whether the robot is built with it or not."""

    def __init__(self, config: SensorsConfig, now: Callable[[], float]) -> None:
        self._config, self._now = config, now
        gyro = sensor("lego-ev3-gyro", 0, "GYRO-ANG GYRO-RATE GYRO-G&A", 0, self._angle)
        gyro.values["value1"] = lambda: self._turn()[1]
        self.devices = {"gyro": gyro, **self._pair(0, ""), **self._pair(1, "2")}

    def usual(self) -> dict[str, SysfsDevice]:
        """Those of a rover with no further senses."""
        return {name: self._on_port(name, port) for name, port in _USUAL_PORTS.items()}

    def needed(self, missing: Collection[str] = ()) -> dict[str, SysfsDevice]:
        """Those that the senses call for and no others, in the four ports."""
        senses = set(self._config.senses.names)
        names = [name for name, users in _NEEDED_BY if senses.intersection(users) and name.rstrip("2") not in missing]
        if len(names) > 4 and "ir" in names:
            names = [name for name in names if not name.startswith("ultrasonic")]
        if len(names) > 4:
            raise UserError(f"A brick has four sensor ports, and these senses need {len(names)}. Use fewer.")
        return {name: self._on_port(name, port) for port, name in enumerate(names, 1)}

    def look_at(self, surroundings: Surroundings) -> None:
        """Forgets what was last measured."""
        self._surroundings = surroundings
        self._turned_at, self._ranged_at = self._now() - _GYRO_REFRESH_S, [self._now() - 1.0] * 2
        self._ranges = [(0, 0.0)] * 2

    def _on_port(self, name: str, port: int) -> SysfsDevice:
        self.devices[name].values["address"] = f"ev3-ports:in{port}"
        return self.devices[name]

    def _pair(self, which: int, second: str) -> dict[str, SysfsDevice]:
        by_mode = {
            "COL-REFLECT": lambda: self._surroundings.reflected(which),
            "COL-AMBIENT": lambda: self._surroundings.ambient(which),
            "COL-COLOR": lambda: self._surroundings.colour(which),
        }
        echo_modes, ir_modes = "US-DIST-CM US-DIST-IN US-SI-CM", "IR-PROX IR-SEEK IR-REMOTE"
        return {
            "touch" + second: sensor("lego-ev3-touch", 0, "TOUCH", 0, lambda: int(self._surroundings.pressed(which))),
            "colour" + second: ColourSensor(by_mode, self._now),
            "ultrasonic" + second: sensor("lego-ev3-us", 0, echo_modes, 1, lambda: round(10 * self._range(which)[1])),
            "ir" + second: sensor("lego-ev3-ir", 0, ir_modes, 0, lambda: self._range(which)[0]),
        }

    def _angle(self) -> int:
        """A signed 16-bit count, which does not begin at 0."""
        return (self._turn()[0] + 32700 + 2**15) % 2**16 - 2**15

    def _turn(self) -> list[int]:
        since_s = self._now() - self._turned_at
        if since_s >= _GYRO_REFRESH_S - 1e-9:
            sign = 1 if self._config.gyro_polarity == "inversed" else -1
            self._turned_at, self._turned = self._now(), [sign * value for value in self._surroundings.turn(since_s)]
        return self._turned

    def _range(self, which: int) -> tuple[int, float]:
        since_s = self._now() - self._ranged_at[which]
        if since_s >= _RANGE_REFRESH_S:
            self._ranged_at[which], self._ranges[which] = self._now(), self._surroundings.ranges(which, since_s)
        return self._ranges[which]
