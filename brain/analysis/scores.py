"""A score, and what must be the same in two runs for it to mean the same in both."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from brain.analysis.stats import mean_interval
from brain.core.settings import RunSettings


class Yardstick(NamedTuple):
    read: Callable[[RunSettings], object]
    problem: str  # completes "This cannot be compared, because", for runs in which it differs


UNEQUAL_LENGTHS = "the runs are not equally long"


def yardstick_of(problem: str, *names: str) -> Yardstick:
    return Yardstick(lambda settings: [settings.get(name) for name in names], problem)


class Score(NamedTuple):
    name: str
    title: str
    higher_is_better: bool
    digits: int | None  # after the point. None for a score of any size, which gets what suits it
    yardsticks: tuple[Yardstick, ...] = ()
    optional: bool = False  # real robots and older folders may not have it
    is_share: bool = False
    is_a_sum: bool = False  # of a value that each step has

    @property
    def in_words(self) -> str:
        return f"“{self.title}” ({self.direction})"

    @property
    def direction(self) -> str:
        return f"{'higher' if self.higher_is_better else 'lower'} is better"

    def at_any_length(self) -> Score:
        """For a curve of the score, which does not depend on how long the run is."""
        return self._replace(yardsticks=tuple(each for each in self.yardsticks if each.problem != UNEQUAL_LENGTHS))

    def text(self, value: float) -> str:
        digits = _digits_for(value) if self.digits is None else self.digits
        return f"{value:.{digits}%}" if self.is_share else f"{round(value, digits) + 0.0:,.{digits}f}"

    def gap_text(self, gap: float) -> str:
        """A gap that is not nothing is never shown as 0."""
        return self.text(gap) if not gap or self.text(gap) != self.text(0.0) else f"{gap:.1g}"

    def shown(self, values: Sequence[float]) -> str:
        if not values:
            return "not known"
        mean, half = mean_interval(values)
        if len(values) == 1:
            return self.text(mean)
        fixed = self._replace(digits=_digits_for(mean, half)) if self.digits is None else self
        return f"{fixed.text(mean)}\u00a0±\u00a0{fixed.text(half)}"


def _digits_for(*values: float) -> int:
    """After the point, as in 123, 12.3, 1.2 and 0.12 for the largest. Whole numbers get none."""
    if all(round(value, 9).is_integer() for value in map(float, values)):
        return 0
    largest = max(map(abs, values))
    return max(0, (2 if largest >= 10 else 1) - math.floor(math.log10(largest)))
