"""Which differences between conditions are larger than chance.

Two conditions are compared only if they differ in one factor, on a score that means the same in both. Where a pair of
levels meets in several such contexts, with the same seeds in each, its differences are averaged seed by seed, unless
they turn out to depend on the context. Holm's correction covers every test that could have been shown.
"""

from __future__ import annotations

import collections
import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from brain.analysis.conditions import Condition, ResultSet, Sample
from brain.analysis.factors import LEADING, Factor, Level
from brain.analysis.scores import Score
from brain.analysis.stats import holm, p_values

SIGNIFICANT = 0.05
MAX_LEVELS = 25
_MAX_LEVELS_FOR_ALL_PAIRS = 4
_MAX_CONTEXTS_APART = 24
_SHARED_SEEDS = 0.75  # of the longest sample; the others are dropped for the sake of an average
_UNKNOWN = "it was not measured in both"
Seeds = list[tuple[int, int]]  # keys of a Sample


@dataclasses.dataclass
class Test:
    difference: float  # a's mean less b's
    p_value: float | None  # None with a single run on either side
    when: dict[Factor, Level] = dataclasses.field(default_factory=dict)  # the context that it holds for

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value < SIGNIFICANT


class Answer(NamedTuple):
    tests: Sequence[Test] = ()
    averaged_over: Sequence[Factor] = ()
    depends_on: Sequence[Factor] = ()
    problem: str = ""  # why some or all of it cannot be compared


class Question(NamedTuple):
    factor: Factor
    a: Level
    b: Level
    answers: dict[Score, Answer]


class _Match(NamedTuple):
    a: Condition
    b: Condition
    context: dict[Factor, Level]


class _Split(NamedTuple):
    """An averaged difference, taken apart by the levels of another factor."""

    factor: Factor
    interaction: Test
    parts: list[Test]


class _Evidence(NamedTuple):
    answer: Answer
    splits: Sequence[_Split] = ()

    def tests(self) -> list[Test]:
        every = [*self.answer.tests, *[test for split in self.splits for test in (split.interaction, *split.parts)]]
        return [test for test in every if test.p_value is not None]

    def concluded(self) -> Answer:
        """Once the p-values are corrected."""
        splits = [split for split in self.splits if split.interaction.significant]
        if not splits:
            return self.answer
        strongest = min(splits, key=lambda split: split.interaction.p_value or 0.0)
        rest = [factor for factor in self.answer.averaged_over if factor != strongest.factor]
        return Answer(strongest.parts, rest, [split.factor for split in splits])


def ask_all(data: ResultSet, scores: Sequence[Score], ranking: Sequence[Condition]) -> list[Question]:
    """`ranking` has the conditions, best first."""
    ranking = [condition for condition in ranking if condition.stopped_at is None]
    samples = {score: {condition: data.sample(condition, score) for condition in ranking} for score in scores}
    places = {condition: place for place, condition in enumerate(ranking)}
    asked: list[tuple[Factor, Level, Level, dict[Score, _Evidence]]] = []
    family: list[Test] = []
    not_shown = 0.0
    for index, factor in enumerate(data.factors):
        by_level = collections.defaultdict(list)
        for condition in ranking:
            if _is_used(condition.levels[index]):
                by_level[condition.levels[index]].append(condition)
        mean_places = {level: np.mean([places[each] for each in own]) for level, own in by_level.items()}
        pairs = _pairs(sorted(by_level, key=mean_places.__getitem__))
        for a, b in pairs:
            matches = list(_matches(data, index, by_level[a], by_level[b]))
            evidence = {score: _weigh(data, score, samples[score], matches) for score in scores}
            tests = [test for each in evidence.values() for test in each.tests()]
            asked.append((factor, a, b, evidence))
            family += tests
            # The best level was picked by its results, so it has in effect been through all pairs.
            not_shown += len(tests) * (math.comb(len(by_level), 2) / len(pairs) - 1)
    for test, corrected in zip(family, holm([test.p_value or 0.0 for test in family], math.ceil(not_shown))):
        test.p_value = corrected
    return [
        Question(factor, a, b, {score: each.concluded() for score, each in evidence.items()})
        for factor, a, b, evidence in asked
    ]


def as_json(questions: Sequence[Question]) -> dict[str, list[dict[str, Any]]]:
    comparisons, not_compared = [], []
    for factor, a, b, answers in questions:
        for score, answer in answers.items():
            about = {"setting": factor.name, "a": factor.label(a), "b": factor.label(b), "score": score.name}
            if answer.problem:
                not_compared.append({**about, "because": answer.problem})
            comparisons += [
                {
                    **about,
                    "difference": test.difference,
                    "significant": test.significant,
                    "p_value": test.p_value,
                    "when": {other.name: other.label(level) for other, level in test.when.items()},
                    "averaged_over": [other.name for other in answer.averaged_over],
                    "depends_on": [other.name for other in answer.depends_on],
                }
                for test in answer.tests
            ]
    return {"comparisons": comparisons, "not_compared": not_compared}


def _is_used(level: Level) -> bool:
    return any(label is not None for label in level)


def _pairs(levels: list[Level]) -> list[tuple[Level, Level]]:
    if len(levels) <= _MAX_LEVELS_FOR_ALL_PAIRS:
        return list(itertools.combinations(levels, 2))
    return [(levels[0], other) for other in levels[1:MAX_LEVELS]]


def _matches(data: ResultSet, index: int, firsts: list[Condition], seconds: list[Condition]) -> Iterator[_Match]:
    """The pairs that are alike in all else. A setting that is unused, or came with the learner, is like any other."""
    leads = any(name in LEADING for name in data.factors[index].names)
    others = [other for other in range(len(data.factors)) if other != index]

    def by_free_factors(conditions: list[Condition]) -> dict[frozenset[int], list[Condition]]:
        groups = collections.defaultdict(list)
        for condition in conditions:
            unused = frozenset(other for other in others if not _is_used(condition.levels[other]))
            groups[unused | data.derived[condition] if leads else unused].append(condition)
        return groups

    groups = itertools.product(by_free_factors(firsts).items(), by_free_factors(seconds).items())
    for (free_in_a, ones), (free_in_b, twos) in groups:
        fixed = [other for other in others if other not in free_in_a | free_in_b]
        partners = collections.defaultdict(list)
        for b in twos:
            partners[tuple(b.levels[other] for other in fixed)].append(b)
        for a in ones:
            for b in partners[tuple(a.levels[other] for other in fixed)]:
                context = {
                    data.factors[other]: (b if other in free_in_a else a).levels[other]
                    for other in others
                    if other not in free_in_a & free_in_b
                }
                yield _Match(a, b, context)


def _weigh(data: ResultSet, score: Score, samples: dict[Condition, Sample], matches: list[_Match]) -> _Evidence:
    def problem_of(match: _Match) -> str:
        return data.problem(score, match[:2]) or ("" if samples[match.a] and samples[match.b] else _UNKNOWN)

    if not matches:
        return _Evidence(Answer(problem="other settings were changed too"))
    problems = list(map(problem_of, matches))
    fair = [match for match, problem in zip(matches, problems) if not problem]
    problem = max(problems)
    if len(fair) > 1 and not data.problem(score, [match.a for match in fair]):
        a_seeds = _shared_seeds([samples[match.a] for match in fair])
        b_seeds = _shared_seeds([samples[match.b] for match in fair])
        if a_seeds and b_seeds:
            evidence = _averaged(samples, fair, a_seeds, b_seeds)
            return evidence._replace(answer=evidence.answer._replace(problem=problem))
    tests = []
    for a, b, context in sorted(fair, key=lambda match: str(match.context))[:_MAX_CONTEXTS_APART]:
        rows = _rows(samples, [a], sorted(samples[a])), _rows(samples, [b], sorted(samples[b]))
        tests += _tests(*rows, samples[a].keys() == samples[b].keys(), [context])
    return _Evidence(Answer(tests, problem=problem))


def _shared_seeds(samples: list[Sample]) -> Seeds:
    """Empty unless they are most of each sample."""
    shared = sorted(set(samples[0]).intersection(*samples))
    return shared if len(shared) >= _SHARED_SEEDS * max(map(len, samples)) else []


def _averaged(samples: dict[Condition, Sample], matches: list[_Match], a_seeds: Seeds, b_seeds: Seeds) -> _Evidence:
    a, b = _rows(samples, [each.a for each in matches], a_seeds), _rows(samples, [each.b for each in matches], b_seeds)
    paired, mean_a, mean_b = a_seeds == b_seeds, a.mean(axis=0, keepdims=True), b.mean(axis=0, keepdims=True)
    splits, constant = [], {}
    for factor in dict.fromkeys(factor for match in matches for factor in match.context):
        rows = collections.defaultdict(list)
        for row, match in enumerate(matches):
            rows[match.context.get(factor, (None,))].append(row)
        if len(rows) == 1:
            constant[factor] = matches[0].context[factor]
            continue
        levels = sorted(rows, key=str)
        part_a, part_b = (np.array([side[rows[level]].mean(axis=0) for level in levels]) for side in (a, b))
        departures = _tests(part_a - mean_a, part_b - mean_b, paired, [{}] * len(levels))
        uncorrected = [test.p_value for test in departures if test.p_value is not None]
        tries = 1 if len(levels) == 2 else len(levels)  # two levels depart from their mean alike
        interaction = Test(0.0, min(1.0, tries * min(uncorrected)) if uncorrected else None)
        splits.append(_Split(factor, interaction, _tests(part_a, part_b, paired, [{factor: each} for each in levels])))
    return _Evidence(Answer(_tests(mean_a, mean_b, paired, [constant]), [split.factor for split in splits]), splits)


def _rows(samples: dict[Condition, Sample], conditions: list[Condition], seeds: Seeds) -> np.ndarray:
    return np.array([[samples[condition][seed] for seed in seeds] for condition in conditions])


def _tests(a: np.ndarray, b: np.ndarray, paired: bool, contexts: list[dict[Factor, Level]]) -> list[Test]:
    """One for each row."""
    differences = (a.mean(axis=1) - b.mean(axis=1)).round(9).tolist()
    uncorrected = p_values(a, b, paired).tolist() if min(a.shape[1], b.shape[1]) > 1 else [None] * len(a)
    return list(map(Test, differences, uncorrected, contexts))
