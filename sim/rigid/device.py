"""What the rigid rover and other rigid bodies share as simulated devices."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

from hw.senses import Reading, SensesConfig, calibrated
from hw.support.config import fill
from hw.support.settings import Settings
from sim.rigid import drawn_for
from sim.rigid.world import TICK_S, Build, RigidWorld
from sim.rover import BATTERY_V
from sim.rover_world import LagConfig
from sim.simulated import Simulated

_TICKS_A_POLL = 2  # of the bumper, as on a brick


class RigidDevice(Simulated):
    """Like the real sensors' drivers, `read` gives the last values measured, so reading changes nothing."""

    def __init__(self, settings: Settings) -> None:
        self._senses = fill(SensesConfig, settings)
        self._senses.check()
        super().__init__(settings)

    @abstractmethod
    def build(self, settings: Settings) -> Build: ...

    def reset(self, seed: int) -> None:
        drawn = drawn_for(seed, self.settings)
        self._seed, self._thinking_s = seed, fill(LagConfig, drawn).thinking_s
        self.rigid = RigidWorld(self.build(drawn), seed)
        self._shafts, self._bumper = list(self.rigid.shafts.values()), self.rigid.senses.bumpers[0]
        self._last = Reading(battery_v=BATTERY_V, time_s=0.0)
        self._time_s, self._bumped, self._touching = 0.0, False, False
        self._measure()

    def read(self) -> Reading:
        return self._last

    def put_back(self) -> Reading:
        self.rigid.put_back()
        self._touching = False
        return self._measure()

    def truth(self) -> tuple[float, ...]:
        return self._truth

    def snapshot(self) -> Any:
        return {"seed": self._seed, "reading": list(self._last), "truth": list(self._truth), **self.rigid.snapshot()}

    def restore(self, snapshot: Any) -> None:
        self.reset(snapshot["seed"])
        self.rigid.restore(snapshot)
        self._last, self._truth = Reading(*snapshot["reading"]), tuple(snapshot["truth"])
        self._time_s, self._touching = self._last.time_s or 0.0, self._last.touching

    def _let_pass(self, seconds: float, until_bump: bool = False) -> None:
        """The motors go on as they were told, until the bumper brakes them."""
        advance, shafts, bumper = self.rigid.advance, self._shafts, self._bumper
        tick, self._time_s = round(self._time_s / TICK_S), self._time_s + seconds
        end = round(self._time_s / TICK_S)
        while tick < end:
            ticks = _TICKS_A_POLL if tick + 1 < end else 1
            advance(ticks)
            tick += ticks
            for shaft in shafts:
                shaft.unwind()
            if bumper and bumper.pressed() != self._touching:
                self._touching = not self._touching
                if self._touching:
                    self._bumped = True
                    self._brake()
                    if until_bump:
                        self._time_s = tick * TICK_S
                        return

    def _brake(self) -> None:
        for shaft in self._shafts:
            shaft.brake()

    def _own_fields(self) -> dict[str, Any]:
        return {}

    def _measure(self) -> Reading:
        """Unlike `read`, the answer says whether it has bumped."""
        own = self._own_fields()
        senses, names, since_s = self.rigid.senses, self._senses.names, self._time_s - (self._last.time_s or 0.0)
        for which, (second, scale) in enumerate((("", self._senses.light), ("2", self._senses.light2))):
            if "range" + second in names:
                own[f"ir{second}_percent"], own[f"ultrasonic{second}_cm"] = senses.ranges(which, since_s)
            if "light" + second in names:
                own[f"light{second}_percent"] = calibrated(senses.reflected(which), *scale)
            if "ambient" + second in names:
                own[f"ambient{second}_percent"] = senses.ambient(which)
            if "colour" + second in names:
                own["colour" + second] = senses.colour(which)
        if "gyro" in names:
            own["gyro_deg"], own["gyro_deg_s"] = senses.turn(since_s)
        if "bumper2" in names:
            own["touching2"] = senses.pressed(1)
        self._last = Reading(touching=self._touching, battery_v=BATTERY_V, time_s=self._time_s, **own)
        self._truth, bumped, self._bumped = self.rigid.truth(), self._bumped, False
        return self._last._replace(bumped=True) if bumped else self._last
