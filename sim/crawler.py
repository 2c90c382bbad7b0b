"""The simulated crawler: the `Motors` interface straight on top of its world's rules."""

from __future__ import annotations

from typing import Any

from hw.motors import Motors
from hw.rover import Reading
from hw.support.config import fill
from hw.support.settings import Settings
from sim import crawler_world
from sim.crawler_world import CLOCK_S, IR_PERCENT, ULTRASONIC_CM, BodyConfig, X, measure_range
from sim.rover import BATTERY_V
from sim.simulated import Simulated


class SimCrawler(Simulated, Motors):
    def __init__(self, settings: Settings) -> None:
        self._config = fill(BodyConfig, settings)
        super().__init__(settings)

    def reset(self, seed: int) -> None:
        self._fields = [port.lower() + "_deg" for port in crawler_world.crawler_ports(self._config)]
        self._crawler = crawler_world.make_crawler(self._config, seed)
        measure_range(self._crawler)
        self.world = {"crawler": self._crawler}

    def read(self) -> Reading:
        body = self._crawler.body
        ir, echo = (int(body[IR_PERCENT]), body[ULTRASONIC_CM]) if "range" in self._config.senses else (None, None)
        angles: dict[str, Any] = dict(zip(self._fields, crawler_world.encoders(self._crawler)))
        return Reading(False, False, ir, echo, 0.0, 0.0, BATTERY_V, "", body[CLOCK_S], blocked=False, **angles)

    def move(self, *values: float) -> Reading:
        self.spend(values[-1])
        crawler_world.run_step(self._crawler, *values)
        measure_range(self._crawler)
        return self.read()

    def put_back(self) -> Reading:
        crawler_world.put_back(self._crawler)
        measure_range(self._crawler)
        return self.read()

    def truth(self) -> tuple[float, ...]:
        return self._crawler.body[X], 0.0, 0.0
