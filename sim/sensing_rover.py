"""The simulated rover with senses beyond its bumper and its range sensors."""

from __future__ import annotations

from hw.rover import Reading
from hw.senses import SensesConfig, extra_fields
from hw.support.config import fill
from hw.support.settings import Settings
from sim.floor import floor_of
from sim.rover import SimRover
from sim.rover_world import WorldConfig, put_back
from sim.senses import as_fields, make_senses, measurer, zero_gyro
from sim.sensor_settings import FurtherSensorsConfig


class SensingRover(SimRover):
    def __init__(self, settings: Settings) -> None:
        self._floor = floor_of(fill(WorldConfig, settings).arena)
        self._read, self._further = fill(SensesConfig, settings), fill(FurtherSensorsConfig, settings)
        self._measure_extras, self._wanted = measurer(tuple(self._read.names)), extra_fields(self._read.names)
        super().__init__(settings)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        senses = self._senses = make_senses(self._read, self._further, seed, self._world, self._floor)
        self._measure_extras(self._world, senses, 0.0)
        second = senses.second
        self.world["senses"] = {"values": senses.values, "gyro": senses.gyro, "light_rng": senses.light_rng}
        self.world["second"] = {"body": second.body, "ir_rng": second.ir_rng, "echo_rng": second.echo_rng}

    def put_back(self) -> Reading:
        put_back(self._world)
        zero_gyro(self._world, self._senses)
        self._measure(0.0)
        return self.read()

    def _measure(self, since_s: float) -> None:
        super()._measure(since_s)
        self._measure_extras(self._world, self._senses, since_s)

    def _reading(self, bumped: bool, left_mm: float, right_mm: float) -> Reading:
        return super()._reading(bumped, left_mm, right_mm)._replace(**as_fields(self._senses, self._wanted))
