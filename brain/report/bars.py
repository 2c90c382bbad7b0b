"""A bar chart for each factor. Like stands beside like: no bar pools runs that are out of balance."""

from __future__ import annotations

import collections
import re
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from brain.analysis.conditions import Condition, ResultSet
from brain.analysis.factors import Factor, Level, in_order
from brain.analysis.scores import Score
from brain.analysis.stats import mean_interval
from brain.report.inference import MAX_LEVELS
from brain.report.page import COLOURS, Page, new_figure

_MAX_SERIES = 5
_MAX_PANELS = 3

Series = dict[Level, list[Condition]]  # a bar for each level, made of these conditions


def add_bar_charts(page: Page, data: ResultSet, scores: Sequence[Score]) -> None:
    fair = [score for score in scores if not data.problem(score, data.finished)][:_MAX_PANELS]
    for index, factor in enumerate(data.factors):
        series, caption = _series(data, index)
        levels = in_order(level for bars in series.values() for level in bars)
        if fair and len(levels) > 1:
            if levels[MAX_LEVELS:]:
                caption += f" Only the first {MAX_LEVELS} values are drawn."
            figure = _figure(data, factor, levels[:MAX_LEVELS], series, fair)
            caption = "Each bar is an average, and its whisker shows how sure that is." + caption
            page.figure(chart_name(factor), figure, caption)


def chart_name(factor: Factor) -> str:
    return "by_" + re.sub(r"\W+", "_", factor.name)[:60]


def _series(data: ResultSet, index: int) -> tuple[dict[str, Series], str]:
    """A series for each context, or one of their averages if they are many and balanced; and words for the caption."""
    contexts: dict[str, Series] = collections.defaultdict(dict)
    for condition in data.finished:
        if any(label is not None for label in condition.levels[index]):
            others = [place for place in range(len(data.factors)) if place != index]
            name = "; ".join(filter(None, [data.factors[at].choice_in_words(condition.levels[at]) for at in others]))
            contexts[name].setdefault(condition.levels[index], []).append(condition)
    if len(contexts) <= _MAX_SERIES:
        return contexts, ""
    first = next(iter(contexts.values()))
    if all(bars.keys() == first.keys() for bars in contexts.values()):
        pooled = {level: [each for bars in contexts.values() for each in bars[level]] for level in first}
        return {"": pooled}, " It takes in every value of the other settings alike."
    fullest = sorted(contexts, key=lambda name: -len(contexts[name]))[:_MAX_SERIES]
    return {name: contexts[name] for name in fullest}, f" Only {_MAX_SERIES} of {len(contexts)} cases are drawn."


def _bar(data: ResultSet, conditions: list[Condition], score: Score) -> tuple[float, float]:
    """The mean of the conditions' means, and half of its interval, from their averages seed by seed."""
    samples = [data.sample(condition, score) for condition in conditions]
    if not (samples and all(samples)):
        return np.nan, 0.0
    seeds = set(samples[0]).intersection(*samples)
    half = mean_interval([np.mean([sample[seed] for sample in samples]) for seed in sorted(seeds)])[1] if seeds else 0.0
    return round(float(np.mean([np.mean(list(sample.values())) for sample in samples])), 9), round(half, 9)


def _figure(
    data: ResultSet, factor: Factor, levels: list[Level], series: dict[str, Series], scores: list[Score]
) -> Figure:
    labels = [textwrap.fill(factor.value_in_words(level), 24, max_lines=3) for level in levels]
    names = [textwrap.shorten(name, 90) or "not used" for name in series]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    legend_columns = max(1, min(len(names), 100 // (max(map(len, names)) + 8)))
    legend_in = 0.1 + 0.28 * -(-len(names) // legend_columns) if len(series) > 1 else 0.0
    row_in = max(0.15 + 0.24 * len(series), 0.25 + 0.22 * max(label.count("\n") + 1 for label in labels))
    height = 1.6 + legend_in + max(1.4, row_in * len(levels))
    figure = new_figure(11, height, layout=None)
    margins = {"left": 0.03 + 0.0105 * longest, "right": 0.97, "top": 1 - 0.65 / height, "wspace": 0.15}
    margins["bottom"] = (1.0 + legend_in) / height
    panels = figure.subplots(1, len(scores), sharey=True, squeeze=False, gridspec_kw=margins)[0]
    thickness = 0.75 / len(series)
    for axes, score in zip(panels, scores):
        for number, (name, bars) in enumerate(zip(names, series.values())):
            means, halves = zip(*[_bar(data, bars.get(level, []), score) for level in levels])
            places = np.arange(len(levels)) + (number - (len(series) - 1) / 2) * thickness
            axes.barh(places, means, thickness, xerr=halves, color=COLOURS[number], capsize=3, label=name.lstrip("_"))
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_xlabel(f"{textwrap.fill(score.title, 26)}\n({score.direction})", fontsize=12)
        if not any(data.mean(condition, score) for condition in data.finished):
            axes.set_xlim(0, 1)
        axes.locator_params(axis="x", nbins=4)
        if score.is_share:
            axes.xaxis.set_major_formatter(PercentFormatter(1.0))
    panels[0].set_yticks(range(len(levels)), labels)
    panels[0].set_ylim(len(levels) - 0.5, -0.5)
    if len(series) > 1:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="lower center", ncols=legend_columns, fontsize=12)
    title = textwrap.shorten(factor.title, 60)
    figure.suptitle(f"What happens if we change the {title}?", fontweight="bold", y=1 - 0.12 / height)
    return figure
