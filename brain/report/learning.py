"""Charts of how runs of a `Task` went: their scores step by step and episode by episode, and their random moves."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from matplotlib.ticker import PercentFormatter

from brain.analysis import curves
from brain.analysis.conditions import Condition, ResultSet
from brain.analysis.curves import (
    EPISODE_REWARD,
    EPISODE_STEPS,
    MADE_GOOD,
    PART_COLUMNS,
    PLACE_COLUMNS,
    REWARD,
    Curve,
    Log,
)
from brain.analysis.scores import Score
from brain.analysis.sources import Source
from brain.analysis.task_scores import EPISODE_POINTS, FINAL_POINTS, Ranking
from brain.analysis.words import listed
from brain.report.charts import MAX_CURVES, curves_figure
from brain.report.page import COLOURS, Chart, Page, new_figure
from hw.support.errors import UserError
from hw.support.settings import fold
from hw.support.tables import MAX_LOG_BYTES, Table

_MAX_POINTS = 2000
_FEW_RUNS, _MANY_RUNS = 10, 50
_PER_STEPS = 100  # a score is drawn as so many in this many steps
_FEWEST_EPISODES = 5  # for a curve

Runs: TypeAlias = dict[Condition, list[Curve]]


class _EpisodeChart(NamedTuple):
    name: str
    curve: str
    title: str
    y_label: str
    score: Score | None = None


_EPISODE_POINTS = _EpisodeChart(
    "episode_points", EPISODE_REWARD, "What does an episode earn?", "Points in an episode", FINAL_POINTS
)
_EPISODE_STEPS = _EpisodeChart("episode_steps", EPISODE_STEPS, "How long does an episode take?", "Steps in an episode")


def read_steps(folder: Path, *more: str) -> dict[str, np.ndarray]:
    """The columns of a run's steps.csv that give its rewards and its episodes, and those of `more` that it has."""
    table = Table(folder / "steps.csv", ["step", REWARD], MAX_LOG_BYTES)
    names = [name for name in dict.fromkeys(["step", REWARD, "ended", "cut_off", *more]) if fold(name) in table.columns]
    columns = {
        name: np.asarray(values) if name in PLACE_COLUMNS else np.nan_to_num(values)
        for name, values in zip(names, table.arrays(names, required=("step", REWARD)))
    }
    steps = columns.pop("step")
    if not len(steps):
        raise UserError(f"{folder} has no steps yet, so there is nothing to report.")
    astray = np.flatnonzero(steps != np.arange(1, len(steps) + 1))
    if len(astray):
        raise UserError(f"{table.path} lacks step {astray[0] + 1} in its place. Sort it by step, with every row in it.")
    return columns


def add_curves(page: Page, data: ResultSet, ranking: Ranking, rewarded: bool) -> None:
    """Of the score that ranks the conditions, of the points, and of the episodes."""
    shown = [each for each in ranking.conditions if each.stopped_at is None or not data.finished][:MAX_CURVES]
    score, column = ranking.score, curves.column_of(ranking.score.name)
    runs = _read_runs(data, shown, curves.columns_of([FINAL_POINTS.name, score.name]))
    page.heading("How fast did it learn?" if data.learns else "How did it do?")
    if len(shown) < len(data.finished):
        page.text(f"Only the first {len(shown)} of {len(data.finished):,} are drawn.")
    if column and column != REWARD and runs[column]:
        chart = _chart(data, runs[column], "Step", f"{score.title} per {_PER_STEPS} steps", _PER_STEPS)
        _add_chart(page, "score_curve", data, runs[column], chart, score)
    by_episode_first = score.name == EPISODE_POINTS.name
    if by_episode_first:
        _add_episodes(page, data, runs, [_EPISODE_POINTS, _EPISODE_STEPS])
    if rewarded and runs[REWARD]:
        chart = _chart(data, runs[REWARD], "Step", "Points a step")
        if page.facts.charts:
            chart = chart._replace(title="What does a step earn?")
        _add_chart(page, "learning_curve", data, runs[REWARD], chart, FINAL_POINTS)
    if runs[EPISODE_STEPS] and not by_episode_first:
        _add_episodes(page, data, runs, [_EPISODE_STEPS, _EPISODE_POINTS] if rewarded else [_EPISODE_STEPS])


def add_exploration(page: Page, steps: Log) -> None:
    """Older logs have no `explored`."""
    epsilon, explored = steps.get("epsilon", np.zeros(1)), steps.get("explored", np.zeros(1))
    if not (epsilon.any() or explored.any()):
        return
    figure = new_figure(9.5, 4.2, layout=None)
    axes = figure.add_axes((0.115, 0.15, 0.86, 0.73))
    count, caption = len(steps[REWARD]), "A random move may find something better, but it may also cost points."
    if "explored" in steps:
        edges, shares = curves.part_edges(count), curves.curve_of(explored).means
        label = "moves that were random"
        axes.bar(edges[:-1], shares, np.diff(edges), label=label, color=COLOURS[3], edgecolor="white", align="edge")
        caption += f" Of its {count:,} moves, {explored.sum():,.0f} were random."
    if epsilon.any():
        every = max(1, count // _MAX_POINTS)
        axes.plot(np.arange(1, count + 1, every), epsilon[::every], color="black", label="chance of a random move")
    axes.yaxis.set_major_formatter(PercentFormatter(1.0))
    axes.set(xlabel="Step", ylabel="Share of moves", ylim=(0, None))
    axes.set_title("How often does it try a random move?", y=1.02)
    axes.legend(loc="upper right", frameon=True, edgecolor="white")
    page.figure("exploration", figure, caption)


def _chart(data: ResultSet, runs: Runs, x_label: str, y_label: str, scale: float = 1.0) -> Chart:
    # A few runs, as from a real robot, give a readable curve only in longer parts.
    fewest = min(map(len, runs.values()))
    parts = curves.PARTS // (2 if fewest < _MANY_RUNS else 1) // (2 if 1 < fewest < _FEW_RUNS else 1)
    lines = {data.name_of(condition): curves.side_by_side(own, parts) for condition, own in runs.items()}
    title = "Does it get better with practice?" if data.learns else "How does it do as the run goes on?"
    return Chart(title, x_label, y_label, {name: (x, scale * y) for name, (x, y) in lines.items()})


def _add_chart(
    page: Page, name: str, data: ResultSet, runs: Runs, chart: Chart, score: Score | None, note: str = ""
) -> None:
    """`score` is the one that the chart's heights come from."""
    sentences = [f"{score.direction.capitalize()}."] if score else []
    if any(len(own) > 1 for own in runs.values()):
        sentences.append("Each line is an average, and its band shows how sure that is.")
    else:
        sentences.append("One run is partly luck; a sweep repeats it many times.")
    if any(len(own) < len(data.results[condition]) for condition, own in runs.items()):
        sentences.append(f"Each is drawn from at most {max(map(len, runs.values())):,} of its runs.")
    problem = data.problem(score.at_any_length(), list(runs)) if score else ""
    if problem:
        sentences.append(f"Do not compare one chart's height with another's: {problem}.")
    chart = chart._replace(alike=not problem)
    page.facts.charts.append(chart)
    page.figure(name, curves_figure(*chart), " ".join([*sentences, note]).strip())


def _add_episodes(page: Page, data: ResultSet, runs: dict[str, Runs], charts: Sequence[_EpisodeChart]) -> None:
    steps = runs[EPISODE_STEPS]
    enough = [each for each, own in steps.items() if min(run.length for run in own) >= _FEWEST_EPISODES]
    few = [data.name_of(condition) for condition in steps if condition not in enough]
    if few:
        whose = "" if len(steps) == 1 else f" for {listed(few) if len(few) <= 4 else f'{len(few)} of them'}"
        which = "the run" if data.runs == 1 else "some runs"
        page.text(f"There is no curve by episode{whose}: {which} finished fewer than {_FEWEST_EPISODES} episodes.")
    if not enough:
        return
    note = "An episode that the end of the run cut short is left out."
    if data.runs > 1:
        note += " A line ends at the last episode that all of its runs finished."
    for name, curve, title, y_label, score in charts:
        own = {condition: runs[curve][condition] for condition in enough}
        _add_chart(page, name, data, own, _chart(data, own, "Episode", y_label)._replace(title=title), score, note)


def _read_runs(data: ResultSet, shown: Sequence[Condition], columns: list[str]) -> dict[str, Runs]:
    """By the curve's name, with the conditions in the order of `shown`."""
    lengths = {condition: condition.stopped_at or data.settings[condition]["steps"] for condition in shown}
    found: dict[str, Runs] = collections.defaultdict(dict)
    for source in data.sources:
        read = _curves_of_sweep if source.is_sweep else _curves_of_run
        for condition, name, curve in read(data, source, lengths, columns):
            found[name].setdefault(condition, []).append(curve)
    for name, runs in found.items():
        found[name] = {condition: runs[condition] for condition in shown if condition in runs}
    return found


def _curves_of_run(
    data: ResultSet, source: Source, lengths: dict[Condition, int], columns: list[str]
) -> Iterator[tuple[Condition, str, Curve]]:
    condition = data.condition_of(source)
    if condition not in lengths or (condition.stopped_at == 0 and data.runs > 1):
        return
    log, count = read_steps(source.folder, *columns, *PLACE_COLUMNS * (MADE_GOOD in columns)), lengths[condition]
    if len(log[REWARD]) < count:
        path = source.folder / "steps.csv"
        raise UserError(f"{path} has only {len(log[REWARD]):,} of the run's {count:,} steps. Put them back.")
    log = {name: values[:count] for name, values in log.items()}  # a brick's log may be ahead of its summary
    for name, curve in curves.curves_in(log, columns, source.settings).items():
        yield condition, name, curve


def _curves_of_sweep(
    data: ResultSet, source: Source, lengths: dict[Condition, int], columns: list[str]
) -> Iterator[tuple[Condition, str, Curve]]:
    """Sweeps of formats 1 to 3 have no score_curves.csv."""
    more = source.folder / "score_curves.csv"
    for path in [source.folder / "curves.csv", *[more] * more.exists()]:
        named = ["curve_of", "curve_length"] * (path == more)
        table = Table(path, [*source.grid, "run", *named, *PART_COLUMNS], MAX_LOG_BYTES)
        for line, row in table.rows():
            condition = data.condition_of(source, source.cell_of(row, f"{path}, line {line}")) if row["run"] else None
            if condition in lengths:
                length = int(table.number(row["curve_length"], line)) if named else lengths[condition]
                means = [table.number(row[name], line) for name in PART_COLUMNS[:length]]
                yield condition, row["curve_of"] if named else REWARD, Curve(length, means)
