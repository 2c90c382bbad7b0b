"""The flat worlds of the rover and the crawler, as an emulated brick meets them. See `sim.surroundings`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sim import crawler_world, senses
from sim.crawler_world import IR_PERCENT, ROLLED, ULTRASONIC_CM, BodyConfig, X
from sim.rover_world import PRESSED, World, sense_ir, sense_ultrasonic

_GRIP_S = 0.5  # how long the crawler's tip keeps one share of slip


class RoverSurroundings:
    def __init__(self, world: World, further: senses.Senses) -> None:
        self._world, self._further = world, further

    def pressed(self, which: int) -> bool:
        return senses.touches_behind(self._world) if which else self._world.body[PRESSED] > 0

    def ranges(self, which: int, since_s: float) -> tuple[int, float]:
        if not which:
            return sense_ir(self._world), sense_ultrasonic(self._world, since_s)
        senses.measure_second_range(self._world, self._further, since_s)
        return round(self._further.values[senses.IR2]), self._further.values[senses.ULTRASONIC2]

    def reflected(self, which: int) -> int:
        return senses.reflected(self._world, self._further, which)

    def ambient(self, which: int) -> int:
        return senses.ambient(self._world, self._further, which)

    def colour(self, which: int) -> int:
        return senses.colour(self._world, self._further, which)

    def turn(self, since_s: float) -> tuple[int, int]:
        senses.measure_turn(self._world, self._further, since_s)
        return round(self._further.values[senses.GYRO]), round(self._further.values[senses.GYRO_RATE])

    def zero_gyro(self) -> None:
        senses.zero_gyro(self._world, self._further)


class FlatCrawler:
    pressed: Any = None  # it has no sense but range
    reflected = ambient = colour = turn = pressed

    def __init__(self, config: BodyConfig) -> None:
        self._config, self._ports = config, crawler_world.crawler_ports(config)

    def reset(self, seed: int) -> None:
        self._crawler, self._gripped_s = crawler_world.make_crawler(self._config, seed), _GRIP_S

    def put_back(self) -> None:
        crawler_world.put_back(self._crawler)

    def follow(self, angles: Mapping[str, float], seconds: float) -> dict[str, float]:
        crawler, (shoulder, elbow, *wheels) = self._crawler, self._ports
        if seconds and self._gripped_s >= _GRIP_S:
            crawler_world.draw_grip(crawler)
            self._gripped_s = 0.0
        self._gripped_s += seconds
        rolled_mm = crawler.body[ROLLED]
        crawler_world.bend(crawler, angles[shoulder], angles[elbow])
        return dict.fromkeys(wheels, (crawler.body[ROLLED] - rolled_mm) * crawler.wheel_deg_per_mm)

    def truth(self) -> tuple[float, ...]:
        return self._crawler.body[X], 0.0, 0.0

    def ranges(self, which: int, since_s: float) -> tuple[int, float]:
        crawler_world.measure_range(self._crawler)
        return round(self._crawler.body[IR_PERCENT]), self._crawler.body[ULTRASONIC_CM]
