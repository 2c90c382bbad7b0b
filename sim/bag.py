"""The knotted bag, as modelled by the public CQ(lambda) data set: shaking loosens the knot and tangles the bag."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import hw.arm
from hw.arm import AXES, ArmConfig, Move
from hw.support.config import config, setting, settings_in
from hw.support.errors import UserError
from hw.support.settings import Setting, check
from sim.rng import generator, uniform
from sim.rules import Ints, Variables, rule


def _factor_table(name: str, default: dict[str, float], keys: str, example: str, text: str) -> dict[str, float]:
    """A setting whose table may hold more keys than its default does."""

    def parse(table: object) -> dict[str, float]:
        if not isinstance(table, dict) or not all(re.fullmatch(keys, k.upper()) for k in table):
            raise UserError(f"{name} must be a table like {example}.")
        return {**default, **{key.upper(): check(Setting(name, 1.0, "", 0, 10), value) for key, value in table.items()}}

    return setting(default, text, parse=parse)


class BagState(Variables):
    knot = 0.0
    tangle = 0.0
    seconds = 0.0  # of shaking since the refill
    objects_left = 0


class Bag(NamedTuple):
    now: BagState
    rng: Ints
    objects: int
    knot_difficulty: float
    stochasticity: float
    move_s: float


@config
class BagConfig(NamedTuple):
    knot_difficulty: float = setting(0.93, "How tight the knot starts.", 0, 1)
    stochasticity: float = setting(0.35, "How much the knot's loosening varies from move to move.", 0, 2)
    axis_effectiveness: dict[str, float] = setting(
        {"X": 0.5, "Y": 1.0, "Z": 0.35}, "How well each axis shakes the bag.", 0, 10
    )
    magnitude_effectiveness: dict[str, float] = _factor_table(
        "magnitude_effectiveness", {"1": 0.4, "2": 0.7, "3": 1.0}, r"[1-9]\d?", "{1 = 0.4, 2 = 0.7}",
        "How well each level shakes the bag; interpolated between the levels given.",
    )  # fmt: skip
    speed_effectiveness: dict[str, float] = _factor_table(
        "speed_effectiveness", {"1000": 0.8, "1500": 1.0}, r"[1-9]\d{0,4}", "{1000 = 0.8, 1500 = 1}",
        "How well each speed, in mm/s, shakes the bag; interpolated between the speeds given.",
    )  # fmt: skip
    swing_effectiveness: dict[str, float] = _factor_table(
        "swing_effectiveness", {}, r"[XYZ][1-9]\d?", "{Y3 = 0.2, X2 = 2.5}",
        "A further factor for one axis at one level, such as {Y3 = 0.2}, for a bag with a resonance.",
    )  # fmt: skip
    arm: ArmConfig = ArmConfig()

    def make_bag(self, seed: int) -> Bag:
        """An empty bag; `fill` begins an episode."""
        rng = generator(seed, "bag")
        return Bag(BagState(), rng, self.arm.num_objects, self.knot_difficulty, self.stochasticity, self.arm.dt_seconds)

    def swing_effect(self, move: Move) -> tuple[float, float]:
        """How hard a move shakes the bag, and how much it tangles it. The axis is the one it ends farthest out on."""
        reach_mm, axis = max((abs(offset), axis) for offset, axis in zip(move, AXES))
        level = round(reach_mm / self.arm.level_step_mm, 2)
        swing = f"{axis}{round(level)}"
        strength = (
            self.axis_effectiveness[axis]
            * _interpolated(self.magnitude_effectiveness, level)
            * _interpolated(self.speed_effectiveness, move.speed_mm_s)
            * self.swing_effectiveness.get(swing, 1.0)
        )
        from_level, tangle = {"X": (3, 0.008), "Y": (3, 0.015), "Z": (2, 0.020)}[axis]
        return strength, tangle if round(level) >= from_level else 0.0


SETTINGS = tuple(each for each in settings_in(BagConfig) if each not in hw.arm.SETTINGS)


def upgraded(snapshot: Mapping[str, Any]) -> dict[str, Any]:
    """Older checkpoints hold the bag's state in two lists."""
    listed = [*snapshot.get("bag.hidden", ()), *snapshot.get("bag.left", ())]
    names = "bag.now.knot", "bag.now.tangle", "bag.now.seconds", "bag.now.objects_left"
    return {**snapshot, **dict(zip(names, listed))}


def _interpolated(table: Mapping[str, float], at: float) -> float:
    points = [(0.0, 0.0), *sorted((float(key), value) for key, value in table.items())]
    for (low, at_low), (high, at_high) in itertools.pairwise(points):
        if at < high:
            return at_low + (at_high - at_low) * (at - low) / (high - low)
    return points[-1][1]


@rule
def fill(bag: Bag) -> None:
    bag.now.knot = bag.knot_difficulty
    bag.now.tangle = 0.0
    bag.now.seconds = 0.0
    bag.now.objects_left = bag.objects


@rule
def shake_once(bag: Bag, strength: float, tangling: float) -> int:
    """One move, with the effect that `swing_effect` gives it. Returns how many objects fall."""
    now, rng = bag.now, bag.rng
    force = strength * max(0.05, (1.0 - 0.65 * now.knot) * (1.0 - 0.30 * now.tangle))
    noise = 1.0 + (uniform(rng) - 0.5) * bag.stochasticity
    now.knot = min(1.0, max(0.0, now.knot - 0.03 * force * noise))
    now.tangle = min(1.0, max(0.0, now.tangle + tangling - 0.004 * force))
    now.seconds += bag.move_s
    chance = min(0.9, 0.02 + 0.28 * (1.0 - now.knot) * force) * (0.85 + 0.15 * now.objects_left / bag.objects)
    fallen = 0
    for _ in range(now.objects_left):
        if uniform(rng) < chance:
            fallen += 1
            chance *= 0.55
    now.objects_left -= fallen
    return fallen
