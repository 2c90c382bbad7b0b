"""What only a simulator of rigid bodies knows, such as falls. It is scored and logged, and no task's rule sees it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hw.support.config import fill
from hw.support.settings import Settings
from robot.backends import BUILT_IN, BackendConfig, is_real
from sim.arena import ARENA, layout_of
from sim.rigid import FIRST_TALLY, TALLIES, is_rigid
from sim.rules import Floats

LOG = "truth.csv"


def is_simulated_here(settings: Settings) -> bool:
    """Whether the robot is in one of Tandem's own worlds."""
    return fill(BackendConfig, settings).backend in BUILT_IN and not is_real(settings)


def columns_of(settings: Settings) -> list[str]:
    """Of the log. Empty for a run that has none."""
    if not (is_simulated_here(settings) and is_rigid(settings)):
        return []
    cans = range(1, 1 + len(layout_of(settings.get(ARENA.name, "empty"))["cans"]))
    return ["step", *TALLIES, *[f"can{number}_{axis}_mm" for number in cans for axis in "xy"]]


def row_of(step_number: int, truth: Sequence[float]) -> list[Any]:
    return [step_number, *map(round, truth[FIRST_TALLY:])]


class Tallies:
    """Gives a step, as its scores, what the simulator's totals have gained since the last one."""

    def __init__(self, own_scores: Sequence[str], tallied: Sequence[str]) -> None:
        self._places = [(own_scores.index(name), TALLIES.index(name)) for name in tallied]
        self.seen = [0.0] * len(TALLIES)

    def score(self, truth: Sequence[float], step_scores: Floats) -> None:
        for score, tally in self._places:
            total = float(truth[FIRST_TALLY + tally])
            # An emulated world starts again from 0 when a run is resumed.
            step_scores[score], self.seen[tally] = max(0.0, total - self.seen[tally]), total
