"""Charts of how runs of a `Task` went, step by step: their rewards, and their random moves."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.ticker import PercentFormatter

from brain.analysis.conditions import Condition, ResultSet
from brain.analysis.sources import Source
from brain.analysis.task_scores import FINAL_POINTS
from brain.core.step import RECENT_STEPS
from brain.report.charts import MAX_CURVES, curves_figure
from brain.report.page import COLOURS, Page, new_figure
from brain.sweep.task import CURVE_COLUMNS, curve_of, part_edges
from hw.support.errors import UserError
from hw.support.tables import MAX_LOG_BYTES, Table

_TITLE = "Does it get better with practice?"
_MAX_POINTS = 2000
_FEW_RUNS, _MANY_RUNS = 10, 50


def read_steps(folder: Path, *more: str) -> dict[str, np.ndarray]:
    """The column `reward` of a run's steps.csv, and those of `more` that it has."""
    table = Table(folder / "steps.csv", ["step", "reward"], MAX_LOG_BYTES)
    names = ["step", "reward", *[name for name in more if name in table.columns]]
    columns = dict(zip(names, map(np.asarray, table.arrays(names, required=("step", "reward")))))
    steps = columns.pop("step")
    if not len(steps):
        raise UserError(f"{folder} has no steps yet, so there is nothing to report.")
    astray = np.flatnonzero(steps != np.arange(1, len(steps) + 1))
    if len(astray):
        raise UserError(f"{table.path} lacks step {astray[0] + 1} in its place. Sort it by step, with every row in it.")
    return columns


def add_own_curve(page: Page, rewards: np.ndarray) -> None:
    sums, steps = np.concatenate([[0], np.cumsum(rewards)]), len(rewards)
    window = max(RECENT_STEPS, steps // 200) if steps >= 2 * RECENT_STEPS else max(1, steps // 5)
    ends = np.arange(window, steps + 1, max(1, steps // _MAX_POINTS))
    curve = {"": (ends, [(sums[ends] - sums[ends - window]) / window])}
    figure = curves_figure(_TITLE, "Step", f"Points a step (last {window:,} steps)", curve)
    page.figure("learning_curve", figure, "Higher is better. One run is partly luck; a sweep repeats it many times.")


def add_curves(page: Page, data: ResultSet, ranking: Sequence[Condition]) -> None:
    shown = [condition for condition in ranking if condition.stopped_at is None or not data.finished][:MAX_CURVES]
    runs: dict[Condition, list[list[float]]] = collections.defaultdict(list)
    lengths = {condition: condition.stopped_at or data.settings[condition]["steps"] for condition in shown}
    for source in data.sources:
        own = data.condition_of(source)
        if source.is_sweep:
            _read_curves(data, source, lengths, runs)
        elif own in lengths and lengths[own]:
            runs[own].append(curve_of(_first_rewards(source.folder, lengths[own])))
    shown = [condition for condition in shown if runs[condition]]
    if not shown:
        return
    # A few runs, as from a real robot, give a readable curve only in longer parts.
    fewest = min(len(runs[condition]) for condition in shown)
    merged = 4 if fewest < _FEW_RUNS else 2 if fewest < _MANY_RUNS else 1
    curves = {data.name_of(condition): _curve(runs[condition], lengths[condition], merged) for condition in shown}
    alike = not data.problem(FINAL_POINTS, shown)
    caption = "Higher is better. Each line is an average, and its band shows how sure that is."
    if not alike:
        caption += " The points are given by different rules, so do not compare one chart's height with another's."
    if len(shown) < len(data.finished):
        caption += f" Only the first {len(shown)} of {len(data.finished):,} are drawn."
    page.figure("learning_curve", curves_figure(_TITLE, "Step", "Points a step", curves, alike=alike), caption)


def add_exploration(page: Page, steps: dict[str, np.ndarray]) -> None:
    """Older logs have no `explored`."""
    epsilon, explored = steps.get("epsilon", np.zeros(1)), np.nan_to_num(steps.get("explored", np.zeros(1)))
    if not (np.nan_to_num(epsilon).any() or explored.any()):
        page.text("It made no random moves.")
        return
    figure = new_figure(9.5, 4.2, layout=None)
    axes = figure.add_axes((0.115, 0.15, 0.86, 0.73))
    count, caption = len(steps["reward"]), "A random move may find something better, but it may also cost points."
    if "explored" in steps:
        edges = np.array(part_edges(count))
        shares = np.array(curve_of(explored))
        label = "moves that were random"
        axes.bar(edges[:-1], shares, np.diff(edges), label=label, color=COLOURS[3], edgecolor="white", align="edge")
        caption += f" Of its {count:,} moves, {explored.sum():,.0f} were random."
    if np.nan_to_num(epsilon).any():
        every = max(1, count // _MAX_POINTS)
        axes.plot(np.arange(1, count + 1, every), epsilon[::every], color="black", label="chance of a random move")
    axes.yaxis.set_major_formatter(PercentFormatter(1.0))
    axes.set(xlabel="Step", ylabel="Share of moves", ylim=(0, None))
    axes.set_title("How often does it try a random move?", y=1.02)
    axes.legend(loc="upper right", frameon=True, edgecolor="white")
    page.figure("exploration", figure, caption)


def _first_rewards(folder: Path, count: int) -> np.ndarray:
    """A brick's log may be ahead of its summary."""
    rewards = read_steps(folder)["reward"]
    if len(rewards) < count:
        raise UserError(
            f"{folder / 'steps.csv'} has only {len(rewards):,} of the run's {count:,} steps. Put them back."
        )
    return rewards[:count]


def _read_curves(
    data: ResultSet, source: Source, lengths: dict[Condition, int], runs: dict[Condition, list[list[float]]]
) -> None:
    table = Table(source.folder / "curves.csv", [*source.grid, "run", *CURVE_COLUMNS], MAX_LOG_BYTES)
    for line, row in table.rows():
        condition = data.condition_of(source, source.cell_of(row, f"{table.path}, line {line}")) if row["run"] else None
        if condition in lengths:
            runs[condition].append([table.number(row[name], line) for name in CURVE_COLUMNS[: lengths[condition]]])


def _curve(runs: list[list[float]], steps: int, merged: int) -> tuple[np.ndarray, np.ndarray]:
    edges = np.array(part_edges(steps))
    sums = np.add.reduceat(np.array(runs) * np.diff(edges), range(0, len(edges) - 1, merged), axis=1)
    edges = np.append(edges[:-1:merged], steps)
    return (edges[:-1] + edges[1:]) / 2, sums / np.diff(edges)
