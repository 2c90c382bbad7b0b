"""A score, and what must be the same in two runs for it to mean the same in both."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from brain.analysis.stats import mean_interval
from brain.core.settings import RunSettings


class Yardstick(NamedTuple):
    read: Callable[[RunSettings], object]
    problem: str  # completes "This cannot be compared, because", for runs in which it differs


def yardstick_of(problem: str, *names: str) -> Yardstick:
    return Yardstick(lambda settings: [settings.get(name) for name in names], problem)


class Score(NamedTuple):
    name: str
    title: str
    higher_is_better: bool
    digits: int
    yardsticks: tuple[Yardstick, ...] = ()
    optional: bool = False  # real robots and older folders may not have it
    is_share: bool = False

    def text(self, value: float) -> str:
        return f"{value:.{self.digits}%}" if self.is_share else f"{round(value, self.digits) + 0.0:,.{self.digits}f}"

    def gap_text(self, gap: float) -> str:
        """A gap that is not nothing is never shown as 0."""
        return self.text(gap) if not gap or self.text(gap) != self.text(0.0) else f"{gap:.1g}"

    def shown(self, values: Sequence[float]) -> str:
        if not values:
            return "not known"
        mean, half = mean_interval(values)
        return self.text(mean) + (f"\u00a0±\u00a0{self.text(half)}" if len(values) > 1 else "")
