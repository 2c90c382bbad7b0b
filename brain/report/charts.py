"""Charts that several reports draw."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from brain.analysis import words
from brain.analysis.stats import mean_interval
from brain.report import shading
from brain.report.page import COLOURS, Chart, Curves, new_figure
from brain.store.q_table import QTable, state_in_words

MAX_CURVES = 40
MAX_LARGE_CURVES = 4
_MAX_CURVES_TOGETHER = 6
_RUNS_FOR_A_BAND = 3  # that of two runs would fill the chart
_DASHES = ((), (5, 1.2), (1.2, 1.2), (4, 1, 1, 1))  # by colour, so that no curve hides another that runs alike
_DECIMALS = 9  # beyond them is only the noise of arithmetic
_MAX_TABLE_ROWS, _MAX_TABLE_COLUMNS = 40, 16


def curves_figure(
    title: str,
    x_label: str,
    y_label: str,
    curves: Curves,
    levels: Mapping[str, float] | None = None,
    alike: bool = True,
) -> Figure:
    """Each curve is a mean with its 95% band, and `levels` are lines across.

    Many curves get a panel each, and so do those that are not `alike` in their units.
    """
    if len(curves) > _MAX_CURVES_TOGETHER or not alike:
        return _curve_panels(title, x_label, y_label, curves, levels or {}, alike)
    labels = {name: textwrap.shorten(name, 100).lstrip("_") for name in [*curves, *(levels or {})]}
    columns = max(1, min(len(labels), 90 // (max(map(len, labels.values())) + 8)))
    legend_in = 0.1 + 0.27 * -(-len(labels) // columns) if len(labels) > 1 else 0.0
    height = 4.6 + legend_in
    figure = new_figure(9.5, height, layout=None)
    axes = figure.add_axes((0.115, (0.63 + legend_in) / height, 0.86, 3.5 / height))
    for (name, (x, runs)), colour in zip(curves.items(), COLOURS):
        _draw_curve(axes, x, runs, colour, labels[name])
    _draw_levels(axes, levels or {})
    _set_scales(axes, curves.values())
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.set_title(title, y=1.02)
    axes.grid(True)
    if len(labels) > 1:
        figure.legend(loc="lower center", ncols=columns, fontsize=12, handlelength=1.5)
    return figure


def large_curves_figure(chart: Chart, size_in: tuple[float, float], colours: Mapping[str, str]) -> Figure:
    """For a poster: a small figure, whose letters are large once it is enlarged.

    It has the curves that are named in `colours`, which the poster explains. If none is, it has a key of its own,
    in other colours.
    """
    figure = new_figure(*size_in)
    figure.set_dpi(2 * figure.dpi)
    needs_key = not colours.keys() & chart.curves.keys()
    colours = dict(zip(chart.curves, COLOURS[MAX_LARGE_CURVES:])) if needs_key else colours
    curves = {name: curve for name, curve in chart.curves.items() if name in colours}
    groups = [curves] if chart.alike else [{name: curve} for name, curve in curves.items()]
    rows = 1 if len(groups) <= 2 else 2
    for place, group in enumerate(groups, 1):
        axes = figure.add_subplot(rows, -(-len(groups) // rows), place)
        for name, (x, runs) in group.items():
            _draw_curve(axes, x, runs, colours[name], textwrap.shorten(name, 40).lstrip("_") if needs_key else "")
        _draw_levels(axes, chart.levels or {})
        _set_scales(axes, group.values())
        axes.grid(True)
    if needs_key or chart.levels:
        figure.legend(loc="outside lower center", ncols=2, fontsize=11)
    figure.supylabel(textwrap.fill(chart.y_label, round(9 * size_in[1])), fontsize=13)
    figure.axes[-1].set_xlabel(chart.x_label)
    figure.suptitle(chart.title, fontweight="bold", fontsize=14)
    return figure


def _curve_panels(
    title: str, x_label: str, y_label: str, curves: Curves, levels: Mapping[str, float], alike: bool
) -> Figure:
    """Each curve by itself, with the first drawn faintly behind the others if they are `alike` in their units."""
    columns = len(curves) if len(curves) <= 3 else 3 if len(curves) in (5, 6, 9) else 4 if len(curves) <= 20 else 5
    rows = -(-len(curves) // columns)
    names = [textwrap.fill(name, 130 // columns, max_lines=4) for name in curves]
    name_in = 0.2 + 0.17 * max(name.count("\n") + 1 for name in names)
    panel_in = 2.4 if rows == 1 else 1.5 if rows <= 4 else 1.1
    height = 1.35 + rows * (panel_in + name_in)
    figure = new_figure(12, height, layout=None)
    spacing = {"wspace": 0.08 if alike else 0.25, "hspace": name_in / panel_in}
    margins = {"left": 0.08, "right": 0.985, "bottom": 0.75 / height, "top": 1 - (0.6 + name_in) / height}
    grid = figure.add_gridspec(rows, columns, **margins, **spacing)
    first_x, first_runs = next(iter(curves.values()))
    for number, (name, (x, runs)) in enumerate(zip(names, curves.values())):
        axes = figure.add_subplot(grid[number])
        if alike and number:
            axes.plot(first_x, mean_interval(first_runs)[0], color=COLOURS[1], linewidth=1, linestyle="--")
        _draw_curve(axes, x, runs, COLOURS[1 if alike and not number else 0])
        _draw_levels(axes, levels)
        _set_scales(axes, [(x, runs)])
        axes.set_title(name, fontsize=10, fontweight="normal", y=1.0, pad=3)
        axes.locator_params(nbins=3)
        axes.tick_params(labelsize=10, labelbottom=number + columns >= len(curves))
        axes.tick_params(labelleft=not alike or number % columns == 0)
        axes.grid(True)
    # Set one by one, since shared axes take time with the square of their number.
    x_limits, y_limits = zip(*[(axes.get_xlim(), axes.get_ylim()) for axes in figure.axes])
    for axes in figure.axes:
        axes.set_xlim(np.min(x_limits), np.max(x_limits))
        if alike:
            axes.set_ylim(np.min(y_limits), np.max(y_limits))
    figure.supxlabel(x_label + ("  (the dashed line repeats the first chart)" if alike else ""), fontsize=13)
    figure.supylabel(y_label, fontsize=13, x=0.01)
    figure.suptitle(title, fontweight="bold", y=1 - 0.15 / height)
    return figure


def _draw_curve(axes: Axes, x: ArrayLike, runs: ArrayLike, colour: str, label: str = "") -> None:
    mean, half = np.round(mean_interval(runs), _DECIMALS)
    axes.plot(
        x,
        mean,
        color=colour,
        dashes=_DASHES[COLOURS.index(colour) % len(_DASHES)],
        label=label,
        marker="o" if np.size(x) == 1 else "",
    )
    if np.shape(runs)[0] >= _RUNS_FOR_A_BAND:
        low = np.maximum(mean - half, 0.0) if np.min(runs) >= 0 else mean - half  # no count is below nothing
        axes.fill_between(x, low, mean + half, color=colour, alpha=0.15, linewidth=0)


def _set_scales(axes: Axes, curves: Collection[tuple[ArrayLike, ArrayLike]]) -> None:
    """Steps and episodes are whole numbers. A height includes 0, so that a small wobble does not fill the chart."""
    lowest = min(np.min(runs) for _, runs in curves)
    low, high = axes.get_ylim()
    if not any(np.asarray(runs).round(_DECIMALS).any() for _, runs in curves):
        high = 1.0
    axes.set_ylim(
        -0.03 * high if lowest >= 0 else low,
        max(high, 1.05 * max(np.asarray(runs).mean(axis=0).max() for _, runs in curves), 0.0),
    )
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def _draw_levels(axes: Axes, levels: Mapping[str, float]) -> None:
    for (name, level), style in zip(levels.items(), (":", "--")):
        axes.axhline(level, color="#444444", linestyle=style, linewidth=1.6, label=name)


def table_figure(table: QTable, title: str) -> Figure:
    """Of a large table, the rows with the most cells tried, and the first actions."""
    fullest = sorted(range(len(table.rows)), key=lambda row: table.rows[row].count(None))[:_MAX_TABLE_ROWS]
    shown, actions = sorted(fullest), table.actions[:_MAX_TABLE_COLUMNS]
    states = [state_in_words(table.states[state]) for state in shown]
    heads = [textwrap.fill(words.spaced(action), 9, max_lines=3) for action in actions]
    left, top = 0.3 + 0.1 * max(map(len, states)), 0.8 + 0.22 * max(head.count("\n") + 1 for head in heads)
    width, height = max(7.5, left + 0.2 + 1.1 * len(actions)), top + 0.7 + 0.42 * len(shown)
    figure = new_figure(width, height, layout=None)
    axes = figure.add_axes((left / width, 0.7 / height, 1 - (left + 0.2) / width, 1 - (top + 0.7) / height))
    colours = [shading.row_colours(table.rows[state])[: len(actions)] for state in shown]
    axes.pcolormesh(np.array(colours) / 255, edgecolors="white", linewidth=1.5)
    for y, state in enumerate(shown):
        best = table.favourites(state)
        for x, value in enumerate(table.rows[state][: len(actions)]):
            text = "?" if value is None else f"{round(value, 2) + 0.0:.2f}" if abs(value) < 1e4 else f"{value:.0e}"
            style: Any = {"weight": "bold" if x in best else "normal", "color": "white" if value is None else "black"}
            axes.text(x + 0.5, y + 0.5, f"★{text}" if x in best else text, ha="center", va="center", **style)
    axes.set_xticks(np.arange(len(actions)) + 0.5, heads)
    axes.set_yticks(np.arange(len(shown)) + 0.5, states)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    _draw_key(figure.add_axes(((width / 2 - 1.7) / width, 0.25 / height, 1.6 / width, 0.2 / height)))
    if len(shown) < len(table.rows) or len(actions) < len(table.actions):
        title += " (a part)"
    figure.suptitle(title, fontweight="bold", y=1 - 0.15 / height)
    return figure


def _draw_key(axes: Axes) -> None:
    axes.pcolormesh(np.array([shading.SHADES]) / 255)
    axes.set_axis_off()
    axes.text(-0.3, 0.45, shading.WORST, ha="right", va="center", size=12)
    after = "      ".join([shading.BEST, shading.CHOICE, shading.NOT_TRIED])
    axes.text(len(shading.SHADES) + 0.3, 0.45, after, va="center", size=12)
