"""The figures of the planning report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from brain.report.page import COLOURS, new_figure

_GREY = COLOURS[-1]
_LIGHT = COLOURS[4]


def curves(lines: Mapping[str, Sequence[Mapping[str, Any]]], x_label: str, optimum: float | None) -> Figure:
    figure = new_figure()
    axes = figure.add_subplot(xlabel=x_label, ylabel="Mean return", xscale="log")
    for name, points in lines.items():
        x, y, error = ([point[key] or 0.0 for point in points] for key in ("x", "mean_return", "standard_error"))
        axes.errorbar(x, y, error, marker="o", capsize=4, label=name)
    if optimum is not None:
        axes.axhline(optimum, color=_GREY, linestyle="--", label="optimum")
    ticks = sorted({point["x"] for points in lines.values() for point in points})
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.grid()
    axes.legend()
    return figure


def preparation(progress: Sequence[Sequence[float]]) -> Figure:
    figure = new_figure(9, 4)
    axes = figure.add_subplot(xlabel="Preparation, in nominal CPU seconds", ylabel="Lower bound")
    axes.plot(*np.transpose(progress), marker=".")
    axes.set_xlim(left=0)
    axes.grid()
    return figure


def belief_on_grid(episode: Mapping[str, Any], actions: Sequence[str]) -> Figure:
    marks, snapshots = np.array([list(row) for row in episode["grid"]]), episode["snapshots"]
    height, width = marks.shape
    columns = min(len(snapshots), 4 if width < 1.5 * height else 2)
    rows = -(-len(snapshots) // columns)
    panel_in = min(9 / columns * height / width, 4)
    figure = new_figure(9, rows * (panel_in + 0.45))
    for number, snapshot in enumerate(snapshots, 1):
        axes = figure.add_subplot(rows, columns, number, xticks=[], yticks=[])
        axes.set_title(f"Step {snapshot['step'] + 1}: {actions[snapshot['action']]}", fontsize=12)
        axes.spines[:].set_visible(True)
        chances = np.zeros(marks.shape)
        chances[tuple(np.transpose(episode["cells"]))] = snapshot["chances"]
        axes.imshow(np.sqrt(chances), cmap="Blues", vmin=0, vmax=min(1.0, 2 * np.sqrt(chances.max())))
        for mark, style in (("L", {"fill": False, "color": _LIGHT}), ("#", {"color": "0.25"})):
            for row, column in np.argwhere(marks == mark):
                axes.add_artist(Rectangle((column - 0.5, row - 0.5), 1, 1, **style))
        axes.plot(*np.nonzero(marks == "G")[::-1], "*", color=COLOURS[2], markersize=14)
        trail = np.array(episode["path"][: snapshot["step"] + 1])
        axes.plot(trail[:, 1], trail[:, 0], ".", color=COLOURS[1], markersize=4)
        axes.plot(*trail[-1, ::-1], "o", color=COLOURS[1], markeredgecolor="white", markersize=9)
    return figure


def belief_over_time(episode: Mapping[str, Any], actions: Sequence[str]) -> Figure:
    figure = new_figure()
    axes = figure.add_subplot(xlabel="Step", ylabel=f"Chance of {episode['chance_of']}", ylim=(-0.05, 1.05))
    chances, taken = np.array(episode["chances"]), np.array(episode["taken"])
    steps = np.arange(1, len(chances) + 1)
    if any(episode["truth"]):
        edges = np.arange(len(steps) + 1) + 0.5
        axes.stairs(episode["truth"], edges, fill=True, color="0.92", label=f"truly {episode['chance_of']}")
    axes.locator_params("x", integer=True)
    axes.plot(steps, chances, color=_GREY, linewidth=1)
    for action in np.unique(taken):
        chosen = taken == action
        axes.plot(steps[chosen], chances[chosen], "osD^v"[action % 5], color=_colour(action), label=actions[action])
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def search_tree(tree: Sequence[Mapping[str, Any]], actions: Sequence[str]) -> Figure:
    lines = sum(max(len(edge["branches"]), 2) for edge in tree)
    figure = new_figure(10, 0.9 + 0.4 * lines)
    axes = figure.add_subplot(xlim=(0, 10), ylim=(lines - 0.4, -1.4))
    axes.set_axis_off()
    simulations, best = sum(edge["tries"] for edge in tree), max(edge["mean_return"] for edge in tree)

    def link(start: tuple[float, float], end: tuple[float, float], visits: float, colour: str) -> None:
        along = np.linspace(0, 1, 30)
        x, y = start[0] + (end[0] - start[0]) * along, start[1] + (end[1] - start[1]) * (1 - np.cos(np.pi * along)) / 2
        axes.plot(x, y, color=colour, linewidth=0.7 + 9 * visits / (simulations or 1), alpha=0.7, solid_capstyle="butt")

    def label(x: float, y: float, text: str, colour: str, bold: bool = False) -> None:
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": colour, "linewidth": 2.5 if bold else 1}
        axes.text(x, y, text, ha="center", va="center", fontsize=11, fontweight="bold" if bold else None, bbox=box)

    for x, text in ((2.3, "Action"), (6.0, "Observation"), (9.1, "Next action")):
        axes.text(x, -1.1, text, ha="center", va="center", fontweight="bold")
    root, top = (0.4, (lines - 1) / 2), 0
    label(*root, "belief", _GREY)
    for edge in tree:
        colour, height = _colour(edge["action"]), max(len(edge["branches"]), 2)
        node = 2.3, top + (height - 1) / 2
        link(root, node, edge["tries"], colour)
        text = f"{actions[edge['action']]}: {edge['mean_return']:.2f}"
        if simulations:
            text += f"\n{edge['tries']:,} tries"
        label(*node, text, colour, bold=edge["mean_return"] == best)
        for number, (observation, visits, next_action) in enumerate(edge["branches"]):
            y = node[1] + number - (len(edge["branches"]) - 1) / 2
            link((2.7, node[1]), (4.2, y), visits, colour)
            link((4.2, y), (9.1 if next_action >= 0 else 6.0, y), visits, colour)
            label(6.0, y, observation, _GREY)
            if next_action >= 0:
                label(9.1, y, actions[next_action], _colour(next_action))
        top += height
    return figure


def tiger_choices(choices: Mapping[str, Any], actions: Sequence[str]) -> Figure:
    figure = new_figure(10, 4.5)
    panels = figure.subplots(1, len(choices["shares"]), sharey=True, squeeze=False)[0]
    for axes, (variant, shares) in zip(panels, choices["shares"].items()):
        axes.stackplot(choices["beliefs"], shares, labels=actions, alpha=0.75)
        axes.set(title=variant, xscale="logit", xlabel="Chance that the tiger is left", ylim=(0, 1))
        for threshold in (1 - choices["best_opens_above"], choices["best_opens_above"]):
            axes.axvline(threshold, color="black", linestyle="--", linewidth=1.5)
        ticks = [0.01, 0.1, 0.5, 0.9, 0.99]
        axes.set_xticks(ticks, map(str, ticks))
        axes.set_xlim(choices["beliefs"][0], choices["beliefs"][-1])
        axes.minorticks_off()
    panels[0].set_ylabel("Share of choices")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(actions))
    return figure


def _colour(action: int) -> str:
    return COLOURS[action % len(COLOURS)]
