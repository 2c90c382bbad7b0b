"""The runs in some folders, single ones or sweeps, sorted into conditions by the settings in which they differ."""

from __future__ import annotations

import collections
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from brain.analysis.factors import Level, find_factors, is_rule
from brain.analysis.scores import Score, Yardstick
from brain.analysis.sources import Batch, Result, Source, batches_in, length_unit, names_of
from brain.analysis.words import rule_in_words
from brain.core.settings import RunSettings
from hw.support.errors import UserError
from hw.support.settings import Resolved

Sample: TypeAlias = dict[tuple[int, int], float]  # a score by seed, and by repeat of that seed


class Condition(NamedTuple):
    levels: tuple[Level, ...]  # by factor
    stopped_at: int | None = None  # runs that were cut short make conditions of their own, which are never compared


class ResultSet:
    def __init__(self, batches: Sequence[Batch]) -> None:
        self.sources = list(dict.fromkeys(batch.source for batch in batches))
        self.unit = length_unit(batches[0].settings)
        self.factors, placings = find_factors(batches)
        self.results: dict[Condition, list[Result]] = {}
        self.settings: dict[Condition, RunSettings] = {}
        self.derived: dict[Condition, frozenset[int]] = {}
        self._conditions: dict[tuple[Source, tuple[int, ...]], Condition] = {}
        self._measures: dict[tuple[Yardstick, Condition], object] = {}
        for batch, placing in zip(batches, placings):
            condition = self._conditions[batch.source, batch.cell] = Condition(placing.levels, batch.stopped_at)
            self.results.setdefault(condition, []).extend(batch.results)
            self.settings.setdefault(condition, batch.settings)
            self.derived[condition] = placing.derived & self.derived.get(condition, placing.derived)
        given = sum(map(len, self.results.values()))
        self.results = {condition: _without_copies(results) for condition, results in self.results.items()}
        self.runs = sum(map(len, self.results.values()))
        self.copies = given - self.runs
        self.finished = [condition for condition in self.results if condition.stopped_at is None]
        self.shared = _shared([source.settings for source in self.sources])
        self.learns = not all(map(self.is_rule, self.results))

    def condition_of(self, source: Source, cell: tuple[int, ...] = ()) -> Condition | None:
        """None for a cell of a sweep's grid that has no results."""
        return self._conditions.get((source, cell))

    def name_of(self, condition: Condition) -> str:
        parts = [factor.choice_in_words(level) for factor, level in zip(self.factors, condition.levels)]
        if condition.stopped_at is not None and self.runs > 1:
            parts.append(f"stopped at {self.unit} {condition.stopped_at:,}")
        return "; ".join(filter(None, parts)) or self.learner_in_words()

    def is_rule(self, condition: Condition) -> bool:
        return is_rule(self.settings[condition])

    def learner_in_words(self) -> str:
        """The one that all the runs share."""
        if "learner" not in self.shared:
            return "all runs"
        return self.shared["learner"] if self.learns else rule_in_words(self.shared["learner"])

    def sample(self, condition: Condition, score: Score) -> Sample:
        repeats: collections.Counter[int] = collections.Counter()
        sample = {}
        for result in self.results[condition]:
            if score.name in result.scores:
                repeats[result.seed] += 1
                sample[result.seed, repeats[result.seed]] = result.scores[score.name]
        return sample

    def values(self, condition: Condition, score: Score) -> list[float]:
        return [result.scores[score.name] for result in self.results[condition] if score.name in result.scores]

    def mean(self, condition: Condition, score: Score) -> float:
        """0 if no run has the score."""
        return statistics.fmean(self.values(condition, score) or [0.0])

    def ranked(self, *scores: Score) -> list[Condition]:
        """The conditions, best first, and those that were cut short last. Each score settles the ties of the last."""

        def place(condition: Condition) -> tuple[float, ...]:
            means = [self.mean(condition, score) * (-1 if score.higher_is_better else 1) for score in scores]
            return condition.stopped_at is not None, -(condition.stopped_at or 0), *means

        return sorted(self.results, key=place)

    def known(self, scores: Iterable[Score]) -> list[Score]:
        """Those that any run has."""
        return [score for score in scores if any(self.values(condition, score) for condition in self.results)]

    def problem(self, score: Score, conditions: Sequence[Condition]) -> str:
        """Why the score does not mean the same in all of these conditions. Empty if it does."""
        for yardstick in score.yardsticks:
            first = self._measure(yardstick, conditions[0])
            if any(self._measure(yardstick, condition) != first for condition in conditions):
                return yardstick.problem
        return ""

    def _measure(self, yardstick: Yardstick, condition: Condition) -> object:
        if (yardstick, condition) not in self._measures:
            self._measures[yardstick, condition] = yardstick.read(self.settings[condition])
        return self._measures[yardstick, condition]


def read_results(folders: Sequence[Path], scores: Sequence[Score]) -> ResultSet:
    sources = map(Source, folders, names_of(folders))
    batches = [batch for source in sources for batch in batches_in(source, scores)]
    if not batches:
        raise UserError(f"{folders[0]} has no finished run yet, so there is nothing to report.")
    return ResultSet(batches)


def _without_copies(results: list[Result]) -> list[Result]:
    """A simulator repeats a seed exactly. Counting such a run twice would make luck look like a rule."""
    kept: dict[int, list[Result]] = collections.defaultdict(list)
    for result in results:
        if not any(_is_copy(result, other) for other in kept[result.seed]):
            kept[result.seed].append(result)
    return [result for seed in sorted(kept) for result in kept[seed]]


def _is_copy(one: Result, other: Result) -> bool:
    common = one.scores.keys() & other.scores.keys()
    return all(abs(one.scores[name] - other.scores[name]) < 1e-9 for name in common)


def _shared(all_settings: Sequence[RunSettings]) -> Resolved:
    shared = {
        name: value
        for name, value in all_settings[0].items()
        if all(settings.get(name) == value for settings in all_settings)
    }
    return Resolved(shared, {name: by for settings in all_settings for name, by in settings.set_by.items()})
