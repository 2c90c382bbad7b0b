"""The simulated arm: each move goes straight to the bag."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence

from hw.arm import Arm, ArmReading, Move
from hw.support import config
from hw.support.settings import Settings
from sim.bag import BagConfig, fill, shake_once, upgraded
from sim.simulated import Simulated


class SimArm(Simulated, Arm):
    def __init__(self, settings: Settings) -> None:
        self._config = config.fill(BagConfig, settings)
        self._effect_of = functools.lru_cache(1000)(self._config.swing_effect)
        super().__init__(settings)

    def reset(self, seed: int) -> None:
        self._bag = self._config.make_bag(seed)
        self._offset_mm = [0.0, 0.0, 0.0]
        self.world = {"bag": self._bag, "offset_mm": self._offset_mm}
        self._truth: list[float] = []

    def read(self) -> ArmReading:
        now = self._bag.now
        return ArmReading(now.objects_left if now.seconds else self._bag.objects, tuple(self._offset_mm))

    def truth(self) -> tuple[float, ...]:
        """The knot's tightness and the bag's entanglement after each move of the last shake, in turn."""
        return tuple(self._truth)

    def restore(self, snapshot: Mapping[str, object]) -> None:
        super().restore(upgraded(snapshot))

    def refill(self) -> ArmReading:
        fill(self._bag)
        self._offset_mm[:] = 0.0, 0.0, 0.0
        self._truth = []
        return self.read()

    def shake(self, moves: Sequence[Move]) -> ArmReading:
        bag = self._bag
        self._truth = []
        if not bag.now.objects_left:
            return self.read()._replace(trouble="The bag was not refilled.")
        falls, times_s = [], []
        for move in moves:
            self.spend(bag.move_s)
            self._offset_mm[:] = move[:3]
            falls.append(shake_once(bag, *self._effect_of(move)))
            times_s.append(bag.now.seconds)
            self._truth += bag.now.knot, bag.now.tangle
            if not bag.now.objects_left:
                break
        return ArmReading(bag.now.objects_left, tuple(self._offset_mm), tuple(falls), tuple(times_s))

    def jog(self, move: Move) -> ArmReading:
        self.spend(math.dist(self._offset_mm, move[:3]) / move.speed_mm_s)
        self._offset_mm[:] = move[:3]
        return self.read()
