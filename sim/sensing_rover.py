"""The simulated rover with senses beyond its bumper and its range sensors."""

from __future__ import annotations

from hw.rover import Reading
from hw.senses import extra_fields
from hw.support.settings import Settings
from sim.floor import floor_of
from sim.rover import SimRover
from sim.rover_world import put_back
from sim.senses import as_fields, make_senses, measurer, zero_gyro


class SensingRover(SimRover):
    def __init__(self, settings: Settings) -> None:
        self._floor = floor_of(settings["arena"])
        self._measure_extras, self._wanted = measurer(tuple(settings["senses"])), extra_fields(settings["senses"])
        super().__init__(settings)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        senses = self._senses = make_senses(self.settings, seed, self._world, self._floor)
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
