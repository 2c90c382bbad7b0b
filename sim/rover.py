"""The simulated rover: the `Rover` interface straight on top of the world's rules."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from hw.rover import Reading, Rover
from hw.support.config import fill
from hw.support.settings import Settings
from sim.rover_world import (
    CLOCK_S,
    PRESSED,
    WorldConfig,
    new_world,
    pose_of,
    put_back,
    run_step,
    sense_ir,
    sense_ultrasonic,
)
from sim.simulated import Simulated

BATTERY_V = 7.8


class SimulatedRover(Simulated, Rover):
    """Flat or rigid."""

    def drive(self, left_mm_s: float, right_mm_s: float, seconds: float) -> Reading:
        self.spend(seconds)
        return self._step(left_mm_s, right_mm_s, seconds, False)

    def flow(
        self, left_mm_s: float, right_mm_s: float, seconds: float, meanwhile: Callable[[], None] | None = None
    ) -> Reading:
        if meanwhile:
            meanwhile()
        self.spend(seconds)
        return self._step(left_mm_s, right_mm_s, seconds, True)

    def steer(self, left_mm_s: float, right_mm_s: float, tick_s: float) -> Reading:
        self.spend(0.0)
        return self._step(left_mm_s, right_mm_s, tick_s, True)

    @abstractmethod
    def _step(self, left_mm_s: float, right_mm_s: float, seconds: float, flowing: bool) -> Reading: ...


class SimRover(SimulatedRover):
    def __init__(self, settings: Settings) -> None:
        self._config = fill(WorldConfig, settings)
        super().__init__(settings)

    def reset(self, seed: int) -> None:
        self._world = new_world(self._config, seed)
        # Like the real sensors' drivers, `read` gives the last values measured, so reading changes nothing.
        self._ranges: list[Any] = [sense_ir(self._world), sense_ultrasonic(self._world, 0.0)]
        self.world = {"world": self._world, "ranges": self._ranges}

    def read(self) -> Reading:
        return self._reading(False, 0.0, 0.0)

    def put_back(self) -> Reading:
        put_back(self._world)
        self._measure(0.0)
        return self.read()

    def truth(self) -> tuple[float, ...]:
        return pose_of(self._world)

    def _step(self, left_mm_s: float, right_mm_s: float, seconds: float, flowing: bool) -> Reading:
        moved = run_step(self._world, left_mm_s, right_mm_s, seconds, flowing)
        self._measure(seconds)
        return self._reading(*moved)

    def _measure(self, since_s: float) -> None:
        self._ranges[:] = sense_ir(self._world), sense_ultrasonic(self._world, since_s)

    def _reading(self, bumped: bool, left_mm: float, right_mm: float) -> Reading:
        ir_percent, ultrasonic_cm = self._ranges
        touching, time_s = self._world.body[PRESSED] > 0, self._world.body[CLOCK_S]
        return Reading(bumped, touching, ir_percent, ultrasonic_cm, left_mm, right_mm, BATTERY_V, "", time_s)
