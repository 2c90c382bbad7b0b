"""Compares a study's conditions: a table of means, a chart for each setting, and which differences beat chance."""

from __future__ import annotations

import collections
import itertools
import re
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from brain.report.page import COLOURS, Page, new_figure
from brain.report.stats import chance_of_difference, holm, mean_interval
from brain.report.study import Study

_SIGNIFICANT = 0.05
_MAX_ROWS = 60
_MAX_VALUES_FOR_ALL_PAIRS = 4
_MAX_BARS = 25

Sample = dict[tuple[float, int], float]  # a score by seed, and by repeat of that seed


class Score(NamedTuple):
    name: str
    title: str
    higher_is_better: bool
    digits: int

    def shown(self, values: Sequence[float]) -> str:
        mean, half = mean_interval(values)
        return f"{mean:,.{self.digits}f}" + (f"\u00a0±\u00a0{half:,.{self.digits}f}" if len(values) > 1 else "")


def ranked(study: Study, score: Score) -> list[tuple[str, ...]]:
    """The conditions, best first."""

    def mean(condition: tuple[str, ...]) -> float:
        return float(np.mean([result.scores[score.name] for result in study.results[condition]]))

    return sorted(study.results, key=mean, reverse=score.higher_is_better)


def add_means(page: Page, study: Study, scores: Sequence[Score]) -> None:
    rows = [
        [
            *condition,
            len(study.results[condition]),
            *[score.shown([result.scores[score.name] for result in study.results[condition]]) for score in scores],
        ]
        for condition in ranked(study, scores[0])[:_MAX_ROWS]
    ]
    page.table([*study.factors, "Runs", *[score.title for score in scores]], rows)
    if study.runs > len(study.results):
        page.text(
            "Each figure is a mean over runs, best first. With many more runs the mean would very likely (95%) stay "
            "within the ± shown." + (f" Only the best {_MAX_ROWS} are listed." * (len(study.results) > _MAX_ROWS))
        )


def add_comparisons(page: Page, study: Study, scores: Sequence[Score]) -> None:
    samples = {
        factor: {score: _samples(study, index, score) for score in scores} for index, factor in enumerate(study.factors)
    }
    samples = {factor: by_score for factor, by_score in samples.items() if len(by_score[scores[0]]) > 1}
    if not samples:
        return
    page.heading("Which differences are real?")
    _add_verdicts(page, samples, scores)
    page.text(
        "Runs differ by luck alone. A difference is called larger than chance if luck would give one as large less "
        "than 1 time in 20, allowing for the number of comparisons here (t-tests, paired where seeds are shared, with "
        "Holm's correction). Each setting is averaged over the others."
    )
    for factor, by_score in samples.items():
        _add_chart(page, factor, by_score)


def _samples(study: Study, factor: int, score: Score) -> dict[str, Sample]:
    """For each value of a factor, its scores averaged over the other factors."""
    gathered: dict[str, dict[tuple[float, int], list[float]]] = {}
    for condition, results in study.results.items():
        repeats: collections.Counter[float] = collections.Counter()
        for result in results:
            repeats[result.seed] += 1
            by_seed = gathered.setdefault(condition[factor], {})
            by_seed.setdefault((result.seed, repeats[result.seed]), []).append(result.scores[score.name])
    return {
        value: {key: sum(xs) / len(xs) for key, xs in sorted(by_seed.items())} for value, by_seed in gathered.items()
    }


def _mean(sample: Sample) -> float:
    return sum(sample.values()) / len(sample)


def _add_verdicts(page: Page, samples: dict[str, dict[Score, dict[str, Sample]]], scores: Sequence[Score]) -> None:
    pairs = []
    for factor, by_score in samples.items():
        first = by_score[scores[0]]
        order = sorted(first, key=lambda value: _mean(first[value]), reverse=scores[0].higher_is_better)
        few = len(order) <= _MAX_VALUES_FOR_ALL_PAIRS
        against = itertools.combinations(order, 2) if few else [(order[0], other) for other in order[1:_MAX_BARS]]
        pairs += [(factor, a, b) for a, b in against]
    chances = {}
    for (factor, a, b), score in itertools.product(pairs, scores):
        one, other = samples[factor][score][a], samples[factor][score][b]
        if min(len(one), len(other)) > 1:
            paired = one.keys() == other.keys()
            chances[factor, a, b, score] = chance_of_difference(list(one.values()), list(other.values()), paired)
    chances = dict(zip(chances, holm(list(chances.values()))))

    def verdict(factor: str, a: str, b: str, score: Score) -> str:
        gap = _mean(samples[factor][score][a]) - _mean(samples[factor][score][b])
        size, better = f"{abs(gap):,.{score.digits}f}", a if (gap > 0) == score.higher_is_better else b
        if (factor, a, b, score) not in chances:
            return f"They differ by {size}, but one run cannot tell that from luck."
        if chances[factor, a, b, score] >= _SIGNIFICANT:
            return f"No clear difference: {size} could be chance."
        return f"{better} is better by {size}: larger than chance."

    rows = [[f"{factor}: {a} or {b}?", *[verdict(factor, a, b, score) for score in scores]] for factor, a, b in pairs]
    page.table(["Question", *[score.title for score in scores]], rows)


def _add_chart(page: Page, factor: str, by_score: dict[Score, dict[str, Sample]]) -> None:
    values = list(next(iter(by_score.values())))[:_MAX_BARS]
    labels = ["\n".join(textwrap.wrap(value, 26, max_lines=4)) for value in values]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    height = 1.7 + len(values) * (0.35 + 0.2 * max(label.count("\n") + 1 for label in labels))
    figure = new_figure(11, height, layout=None)
    margins = {"left": 0.03 + 0.011 * longest, "right": 0.97, "bottom": 0.75 / height, "top": 1 - 0.65 / height}
    panels = figure.subplots(1, len(by_score), sharey=True, squeeze=False, gridspec_kw={**margins, "wspace": 0.15})[0]
    for axes, (score, samples) in zip(panels, by_score.items()):
        means, halves = zip(*[mean_interval(list(samples[value].values())) for value in values])
        colours = [COLOURS[i % len(COLOURS)] for i in range(len(values))]
        axes.barh(range(len(values)), means, 0.65, xerr=halves, color=colours, capsize=5)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_xlabel(score.title + (" (less is better)" * (not score.higher_is_better)), fontsize=12)
        axes.locator_params(axis="x", nbins=4)
    panels[0].set_yticks(range(len(values)), labels)
    panels[0].invert_yaxis()
    figure.suptitle(f"What difference does {factor} make?", fontweight="bold", y=1 - 0.12 / height)
    caption = "Bars are means; whiskers are 95% confidence intervals."
    page.figure("by_" + re.sub(r"\W+", "_", factor)[:60], figure, caption)


def robots_used(study: Study) -> str:
    """Says plainly which results come from a real robot."""

    def robot(settings: dict[str, Any]) -> str:
        name = {"ev3": "EV3", "motoman": "Motoman"}.get(settings["backend"], settings["backend"])
        return "the simulator" if name == "sim" else f"{'an emulated' if settings['emulate'] else 'a real'} {name}"

    return f"Run on {' and '.join(sorted({robot(source.settings) for source in study.sources}))}."
