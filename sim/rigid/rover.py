"""The `Rover` interface on rigid bodies, with the habits of the EV3's driver."""

from __future__ import annotations

from hw.rover import Reading, WheelConfig
from hw.support.config import fill
from hw.support.settings import Settings
from sim.rigid.device import RigidDevice
from sim.rigid.rover_build import rover_build
from sim.rigid.world import Build
from sim.rover import SimulatedRover

_OVERRUN_S = 0.04  # braked wheels roll on for longer than they took to get going
_SETTLING_S, _SETTLING_LOOKS = 0.03, 10
_STANDING_DEG_S = 20.0


class RigidRover(RigidDevice, SimulatedRover):
    def __init__(self, settings: Settings) -> None:
        self._mm_per_deg = fill(WheelConfig, settings).mm_per_count
        super().__init__({**settings, "senses": [*settings["senses"], "range"]})  # which every rover's log has

    def build(self, settings: Settings) -> Build:
        return rover_build(settings)

    def _step(self, left_mm_s: float, right_mm_s: float, seconds: float, flowing: bool) -> Reading:
        before = self._counts()
        self._let_pass(self._thinking_s)
        is_driven = self._start(left_mm_s, right_mm_s)
        if flowing:
            self._let_pass(max(0.0, seconds - self._thinking_s))
        else:
            self._run_to_rest(seconds, is_driven)
        left_mm, right_mm = ((now - then) * self._mm_per_deg for now, then in zip(self._counts(), before))
        return self._measure()._replace(left_mm=left_mm, right_mm=right_mm)

    def _run_to_rest(self, seconds: float, is_driven: bool) -> None:
        if is_driven:
            self._let_pass(max(seconds - _OVERRUN_S, seconds / 2), until_bump=True)
        elif not self._bumped:
            self._let_pass(seconds)
        self._brake()
        for _ in range(_SETTLING_LOOKS):
            if any(abs(shaft.deg_s) > _STANDING_DEG_S for shaft in self._shafts):
                self._let_pass(_SETTLING_S)

    def _start(self, left_mm_s: float, right_mm_s: float) -> bool:
        """Says whether the wheels are now driven. To go forward at a wall is a bump."""
        self._bumped = self._bumped or (self._touching and left_mm_s + right_mm_s > 0.0)
        if self._bumped or not (left_mm_s or right_mm_s):
            self._brake()
            return False
        for shaft, mm_s in zip(self._shafts, (left_mm_s, right_mm_s)):
            shaft.run(mm_s / self._mm_per_deg)
        return True

    def _counts(self) -> list[int]:
        return [round(shaft.degrees) for shaft in self._shafts]
