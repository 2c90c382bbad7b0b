"""The simulated arm: each move of a shake goes straight to the bag, and a jog to the bench."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import NoReturn

from hw.arm import Arm, ArmReading, Move
from hw.support import config
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim.bag import BagConfig, fill, shake_once, upgraded
from sim.bench import WAY_BLOCKED, Bench, BenchConfig
from sim.simulated import Simulated


class SimArm(Simulated, Arm):
    def __init__(self, settings: Settings) -> None:
        self._config = config.fill(BagConfig, settings)
        self._effect_of = functools.lru_cache(1000)(self._config.swing_effect)
        super().__init__(settings)

    def reset(self, seed: int) -> None:
        self._bag = self._config.make_bag(seed)
        self._offset_mm = [0.0, 0.0, 0.0]
        self._bench = Bench(config.fill(BenchConfig, self.settings), seed)
        self.world = {"bag": self._bag, "offset_mm": self._offset_mm, "bench": self._bench.changing}
        self._truth: list[float] | None = None  # until there is a bag to shake

    def read(self) -> ArmReading:
        now = self._bag.now
        return ArmReading(now.objects_left if now.seconds else self._bag.objects, tuple(self._offset_mm))

    def truth(self) -> tuple[float, ...]:
        """The knot's tightness and the bag's entanglement after each move of the last shake, or the bench's shift."""
        return self._bench.truth if self._truth is None else tuple(self._truth)

    def restore(self, snapshot: Mapping[str, object]) -> None:
        super().restore(upgraded(snapshot))

    def refill(self) -> ArmReading:
        fill(self._bag)
        self._offset_mm[:] = 0.0, 0.0, 0.0
        self._truth = []
        return self.read()

    def shake(self, moves: Sequence[Move]) -> ArmReading:
        bag = self._bag
        truth = self._truth = list[float]()
        if not bag.now.objects_left:
            return self.read()._replace(trouble="The bag was not refilled.")
        falls, times_s = [], []
        for move in moves:
            self.spend(bag.move_s)
            self._offset_mm[:] = move[:3]
            falls.append(shake_once(bag, *self._effect_of(move)))
            times_s.append(bag.now.seconds)
            truth += bag.now.knot, bag.now.tangle
            if not bag.now.objects_left:
                break
        return ArmReading(bag.now.objects_left, tuple(self._offset_mm), tuple(falls), tuple(times_s))

    def jog(self, move: Move) -> ArmReading:
        self._bench.require_felt(self._offset_mm, move[:3])
        self.spend(math.dist(self._offset_mm, move[:3]) / move.speed_mm_s)
        self._offset_mm[:] = move[:3]
        return self.read()

    def is_touching(self) -> bool:
        return self._bench.is_touched_at(self._offset_mm)

    def weigh(self) -> float:
        return self._bench.weight_g

    def read_inputs(self) -> list[bool]:
        return self._bench.inputs_at(self._offset_mm)

    def is_gripping(self) -> bool:
        return self._bench.now.closed

    def grip(self, closed: bool) -> None:
        self._bench.grip(closed, self._offset_mm)

    def wait(self, seconds: float) -> None:
        self.spend(seconds)

    def call_for_help(self, remedy: str) -> NoReturn:
        raise UserError(WAY_BLOCKED)

    def lay_out(self) -> None:
        self._bench.lay_out()
        self._truth = None
