"""What a simulated arm finds on its bench: solids to touch, switches, and a part to carry to the scale's pan."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from hw.arm import INPUT_FIELDS, MAX_OFFSET_MM
from hw.support.config import config, setting, settings_in
from hw.support.errors import UserError
from hw.support.settings import Setting, check
from sim.rng import generator, uniform
from sim.rules import Variables

GRASP_MM = 5.0  # the gripper takes a part that is this near
_MAX_SOLIDS = 100
WAY_BLOCKED = (  # nobody can clear a simulated bench, so a run that waited for that would never end
    "One of SOLIDS is in the arm's way to the centre, where each episode starts. "
    "Lower the solids, so that all are below the centre's height of 0."
)


def _numbers(name: str, value: object, counts: Sequence[int], wanted: str) -> list[float]:
    numbers = check(Setting(name, [], "", -MAX_OFFSET_MM, MAX_OFFSET_MM), value)
    if len(numbers) not in counts:
        raise UserError(f"{name} needs {wanted}.")
    return numbers


def _box(name: str, value: object, counts: Sequence[int], wanted: str) -> list[float]:
    box = _numbers(name, value, counts, wanted)
    if any(low > high for low, high in zip(box[::2], box[1::2])):
        raise UserError(f"{name} needs {wanted}.")
    return box


def _boxes(name: str, most: int, text: str) -> list[list[float]]:
    wanted = f"up to {most} boxes, each the lowest and highest X, Y and Z, like [[20, 40, -10, 10, -50, -20]]"

    def parse(boxes: Any) -> list[list[float]]:
        if not isinstance(boxes, (list, tuple)) or len(boxes) > most:
            raise UserError(f"{name} needs {wanted}.")
        return [_box(name, box, [6], wanted) for box in boxes]

    return setting([], text, parse=parse)


@config
class BenchConfig(NamedTuple):
    solids: list[list[float]] = _boxes(
        "solids", _MAX_SOLIDS, "Boxes that a simulated probe can touch, each written like workspace_mm."
    )
    switches: list[list[float]] = _boxes(
        "switches", len(INPUT_FIELDS), "Boxes in which the simulated tool switches on input1, input2 and so on."
    )
    part_mm: list[float] = setting(
        [],
        "X, Y and Z of a simulated part that the gripper can take. Let go, it drops to that height.",
        parse=lambda value: _numbers("part_mm", value, [0, 3], "X, Y and Z, like [20, 0, -30]"),
    )
    part_weight_g: float = setting(45.0, "The simulated part's weight.", 0.1, 6000)
    pan_mm: list[float] = setting(
        [],
        "The lowest and highest X, then Y, of the simulated scale's pan.",
        parse=lambda value: _box("pan_mm", value, [0, 4], "the lowest and highest X, then Y, like [-40, -20, 0, 20]"),
    )
    scatter_mm: list[float] = setting(
        [0.0, 0.0],
        "In each episode all on the simulated bench is shifted by up to this much, either way, along X and along Y.",
        parse=lambda value: _numbers("scatter_mm", value, [2], "a distance for X and one for Y, like [20, 0]"),
    )

    def check(self) -> None:
        x_mm, y_mm = map(abs, self.scatter_mm)
        for box in self.solids:
            if is_inside((0, 0, 0), [box[0] - x_mm, box[1] + x_mm, box[2] - y_mm, box[3] + y_mm, *box[4:]]):
                raise UserError("One of solids can cover the centre, where the arm starts. Move it, or scatter less.")


SETTINGS = tuple(settings_in(BenchConfig))


class BenchState(Variables):
    shift_x_mm = 0.0
    shift_y_mm = 0.0
    part_x_mm = 0.0  # these two without the shift
    part_y_mm = 0.0
    closed = False
    holding = False


class Bench:
    def __init__(self, config: BenchConfig, seed: int) -> None:
        config.check()
        self.config, self.now, self._rng = config, BenchState(), generator(seed, "bench")
        self.changing = {"now": self.now, "rng": self._rng}
        self.lay_out()

    @property
    def truth(self) -> tuple[float, ...]:
        return self.now.shift_x_mm, self.now.shift_y_mm, 0.0

    def lay_out(self) -> None:
        now = self.now
        now.shift_x_mm, now.shift_y_mm = (mm * (2 * uniform(self._rng) - 1) + 0.0 for mm in self.config.scatter_mm)
        now.part_x_mm, now.part_y_mm = self.config.part_mm[:2] or (0.0, 0.0)
        now.holding = False

    def is_touched_at(self, tool_mm: Sequence[float]) -> bool:
        return any(is_inside(self._unshifted(tool_mm), box) for box in self.config.solids)

    def require_felt(self, start_mm: Sequence[float], end_mm: Sequence[float]) -> None:
        """The probe is read only where a move ends, so it would miss a solid that the move goes right through."""
        start, end = self._unshifted(start_mm), self._unshifted(end_mm)
        for box, axis in itertools.product(self.config.solids, range(3)):
            low, high = box[2 * axis : 2 * axis + 2]
            if min(start[axis], end[axis]) < low and high < max(start[axis], end[axis]):
                share = ((low + high) / 2 - start[axis]) / (end[axis] - start[axis])
                way_mm = [old + share * (new - old) for old, new in zip(start, end)]
                way_mm[axis] = low  # which rounding could miss
                if is_inside(way_mm, box) and not self.is_touched_at(end_mm):
                    raise UserError(
                        f"A move went right through the solid {box}, unfelt. A real arm would have hit it. "
                        "Make the moves no longer than the thinnest of SOLIDS."
                    )

    def inputs_at(self, tool_mm: Sequence[float]) -> list[bool]:
        switched = [is_inside(self._unshifted(tool_mm), box) for box in self.config.switches]
        return switched + [False] * (len(INPUT_FIELDS) - len(switched))

    def grip(self, closed: bool, tool_mm: Sequence[float]) -> None:
        now, tool = self.now, self._unshifted(tool_mm)
        if closed and not now.closed and self.config.part_mm:
            now.holding = math.dist(tool, (now.part_x_mm, now.part_y_mm, self.config.part_mm[2])) <= GRASP_MM
        elif now.holding and not closed:
            now.part_x_mm, now.part_y_mm, now.holding = tool[0], tool[1], False
        now.closed = closed

    @property
    def weight_g(self) -> float:
        now, config = self.now, self.config
        lies_there = config.part_mm and config.pan_mm and is_inside((now.part_x_mm, now.part_y_mm), config.pan_mm)
        return config.part_weight_g if lies_there and not now.holding else 0.0

    def _unshifted(self, tool_mm: Sequence[float]) -> tuple[float, ...]:
        return tool_mm[0] - self.now.shift_x_mm, tool_mm[1] - self.now.shift_y_mm, tool_mm[2]


def is_inside(place: Sequence[float], box: Sequence[float]) -> bool:
    return all(low <= mm <= high for mm, low, high in zip(place, box[::2], box[1::2]))
