"""The report of `dock`: the scores, the paths driven, and how the belief narrowed."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch

from brain.analysis.conditions import ResultSet, read_results
from brain.analysis.scores import Score, yardstick_of
from brain.analysis.sources import names_of
from brain.analysis.stats import rate_interval
from brain.plan.dock.locator import Locator
from brain.plan.dock.model import ACTIONS, DECLARE
from brain.report import compare
from brain.report.arena import draw_arena
from brain.report.page import COLOURS, Page, new_figure
from brain.store.folder import read_record, settings_of
from brain.tasks import run_settings
from hw.support.files import read_document
from hw.support.settings import Settings, match
from hw.support.tables import Table

PANELS = 6
_NUMBERS = ("range_cm", "bumped", "chance_docked", "believed_x_mm", "believed_y_mm", "x_mm", "y_mm", "heading_deg")
_BELIEVED, _TRUE, _DOCK = COLOURS[:3]
_DOCK_SIZE = yardstick_of("the docks are not equally large", "dock_radius_cm")
_SCORES = (
    Score("right_rate", "Docked rightly", True, 0, (_DOCK_SIZE,), optional=True, is_share=True),
    Score("mean_steps", "Steps an episode", False, 1),
    Score("mean_bumps", "Bumps an episode", False, 2),
)
Steps = list[dict[str, Any]]


def build(page: Page, folders: Sequence[Path]) -> None:
    page.title = "Finding out where it is, and docking"
    page.text(
        "The robot is put down anywhere in an arena that it knows. It keeps a belief, the chance of each place and "
        "heading, sharpens it with its range sensor and bumper, drives to the dock and declares that it is there."
    )
    if any(read_record(folder)["kind"] == "sweep" for folder in folders):
        _add_study(page, read_results(folders, _SCORES))
        return
    header = ("Run", "Planner", "Episodes", "Right (95% interval)", "Wrong", "Gave up", "Steps", "Bumps", "ms a step")
    page.table(header, map(_score_row, folders, names_of(folders)))
    if len(folders) > 1:
        _add_study(page, read_results(folders, _SCORES))
        return
    settings = run_settings(settings_of(read_record(folders[0])))
    episodes = _first_episodes(folders[0])
    if episodes:
        locator = Locator(settings)
        page.heading("The belief along the first episode")
        caption = "Darker cells are likelier. Each title gives the robot's own chance that it stands in the dock."
        page.figure("belief", _beliefs(locator, settings, episodes[0]), caption)
        page.heading("The way to the dock")
        caption = "The likeliest place after each step, and in a simulator the true path, which starts at the ring."
        page.figure("paths", _paths(locator, settings, episodes), caption)
    page.settings(settings)


def _add_study(page: Page, data: ResultSet) -> None:
    compare.add_overview(page, data)
    ranking = data.ranked(_SCORES[0])
    compare.add_means(page, data, _SCORES, ranking, "The one that is most often right comes first.")
    compare.add_comparisons(page, data, _SCORES, ranking)
    page.settings(data.shared)


def _score_row(folder: Path, name: str) -> list[Any]:
    summary = read_document(folder / "summary.json")
    right, wrong = f"{summary['declared']} declared, not measured", ""
    if summary["right_rate"] is not None:
        low, high = rate_interval(summary["right"], summary["episodes"])
        right, wrong = f"{summary['right_rate']:.0%} ({low:.0%} to {high:.0%})", summary["wrong"]
    means = [f"{summary[key]:.1f}" for key in ("mean_steps", "mean_bumps", "planning_ms_per_step")]
    return [name, summary["learner"], summary["episodes"], right, wrong, summary["gave_up"], *means]


def _first_episodes(folder: Path) -> list[Steps]:
    table = Table(folder / "steps.csv", ("episode", "action", *_NUMBERS))

    def step(line: int, row: dict[str, str]) -> dict[str, Any]:
        numbers = {name: table.number(row[name], line) if row[name] else np.nan for name in _NUMBERS}
        return {"action": ACTIONS.index(match(row["action"], ACTIONS, "action")), **numbers}

    by_episode = groupby(table.rows(), key=lambda numbered: numbered[1]["episode"])
    return [[step(*numbered) for numbered in rows] for _, rows in islice(by_episode, PANELS)]


def _beliefs(locator: Locator, settings: Settings, steps: Steps) -> Figure:
    shown = np.unique(np.linspace(0, len(steps) - 1, PANELS).round().astype(int)).tolist()
    figure, panels = _arenas(locator, settings, len(shown))
    width_cm, height_cm = np.array(locator.floor.shape) * locator.floor.cell_mm / 10
    for number, step in enumerate(steps):
        if step["action"] != DECLARE:
            locator.moved(step["action"], step["range_cm"], step["bumped"])
        if number in shown:
            axes, shade = panels[shown.index(number)], np.sqrt(locator.by_cell().T)
            axes.imshow(shade, cmap="Blues", origin="lower", extent=(0, width_cm, 0, height_cm), vmin=0)
            axes.set_title(f"Step {number + 1}: {step['chance_docked']:.0%} sure it is docked", fontsize=12)
            if np.isfinite(step["x_mm"]):
                angle, x, y = np.radians(step["heading_deg"]), step["x_mm"] / 10, step["y_mm"] / 10
                way_cm = np.array([(each["x_mm"], each["y_mm"]) for each in steps[: number + 1]]) / 10
                axes.plot(*way_cm.T, color=_TRUE, linewidth=1.5)
                axes.plot(x, y, "o", color=_TRUE, markersize=9, markeredgecolor="white")
                axes.quiver(x, y, np.cos(angle), np.sin(angle), color=_TRUE, scale=9, width=0.012, zorder=3)
    key = [
        Patch(color=_BELIEVED, label="where it believes it is"),
        Line2D([], [], color=_TRUE, marker="o", label="where it is, and its way there"),
        Line2D([], [], color=_DOCK, marker="o", markersize=12, fillstyle="none", linestyle="", label="the dock"),
    ]
    figure.legend(handles=key if np.isfinite(steps[0]["x_mm"]) else key[::2], loc="outside lower center", ncols=3)
    return figure


def _paths(locator: Locator, settings: Settings, episodes: list[Steps]) -> Figure:
    figure, panels = _arenas(locator, settings, len(episodes))
    for number, (axes, steps) in enumerate(zip(panels, episodes), 1):
        cm = {name: np.array([step[name] for step in steps]) / 10 for name in _NUMBERS if name.endswith("_mm")}
        axes.plot(cm["believed_x_mm"], cm["believed_y_mm"], "s", color=_BELIEVED, alpha=0.4, label="likeliest place")
        if np.isfinite(cm["x_mm"][0]):
            axes.plot(cm["x_mm"], cm["y_mm"], color=_TRUE, label="true path")
            axes.plot(cm["x_mm"][0], cm["y_mm"][0], "o", color=_TRUE, markerfacecolor="white")
        axes.set_title(f"Episode {number}: {len(steps)} steps", fontsize=12)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _arenas(locator: Locator, settings: Settings, count: int) -> tuple[Figure, list[Axes]]:
    floor, columns = locator.floor, min(count, 3)
    width_cm, height_cm = floor.size_mm / 10
    rows = -(-count // columns)
    figure = new_figure(10, 0.4 + rows * (0.4 + min(10 / columns * height_cm / width_cm, 5)))
    panels = [figure.add_subplot(rows, columns, number + 1, aspect="equal") for number in range(count)]
    for axes in panels:
        axes.set_axis_off()
        draw_arena(axes, settings["arena"])
        axes.add_patch(Circle(floor.dock_mm / 10, floor.dock_radius_mm / 10, fill=False, color=_DOCK, linewidth=2.5))
    return figure, panels
