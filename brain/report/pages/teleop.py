"""The report of sessions of driving by hand: what the operator asked for, what was executed, and what it taught."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from brain.report.arena import draw_arena
from brain.report.page import Page, new_figure
from brain.report.tables import add_table
from brain.store import q_table
from brain.store.folder import read_record, settings_of
from hw.support.tables import Table

_ASKED, _EXECUTED = "operator_", "executed_"


def build(page: Page, folders: Sequence[Path]) -> None:
    page.title = "Driving by hand"
    logs = [_numbers_of(folder) for folder in folders]
    header = "Session", "Commands", "Executed otherwise than asked", "Median delay, ms", "Longest delay, ms"
    page.table(header, [[folder.name, *_overview(log)] for folder, log in zip(folders, logs)])
    for number, (folder, log) in enumerate(zip(folders, logs), 1):
        settings, suffix = settings_of(read_record(folder)), f"_{number}" if len(folders) > 1 else ""
        page.heading(folder.name)
        if len(log["time_s"]):
            page.figure("commands" + suffix, _commands(log), "What the stick asked for, and what the robot was sent.")
        else:
            page.text("The robot did not move: the button was never held.")
        if np.isfinite(log.get("x_mm", [])).any():
            page.figure("path" + suffix, _path(log, settings["arena"]), "Where the rover went; crosses are bumps.")
        if (folder / q_table.FILE).exists():
            add_table(page, "q_table" + suffix, q_table.read_table(folder))
            page.text("To let the robot go on from here, give this folder to --policy.")
        page.settings(settings)


def _numbers_of(folder: Path) -> dict[str, np.ndarray]:
    table = Table(folder / "steps.csv", ["time_s", "held", "delay_ms"])
    wanted = ("time_s", "held", "delay_ms", "x_mm", "y_mm", "bumped", _ASKED, _EXECUTED)
    names = [name for name in table.columns if name.startswith(wanted)]
    return dict(zip(names, map(np.array, table.numbers(*names))))


def _quantities(log: dict[str, np.ndarray]) -> list[str]:
    return [name.removeprefix(_ASKED) for name in log if name.startswith(_ASKED)]


def _overview(log: dict[str, np.ndarray]) -> list[object]:
    held, delays = log["held"] > 0, log["delay_ms"]
    if not held.any():
        return [0, "", "", ""]
    changed = np.any([log[_ASKED + name] != log[_EXECUTED + name] for name in _quantities(log)], axis=0)
    return [len(held), f"{changed[held].mean():.0%}", f"{np.median(delays):.1f}", f"{delays.max():.1f}"]


def _commands(log: dict[str, np.ndarray]) -> Figure:
    names = _quantities(log)
    figure = new_figure(9, 2.2 * len(names))
    for axes, name in zip(figure.subplots(len(names), sharex=True), names):
        axes.step(log["time_s"], log[_ASKED + name], where="post", linewidth=4, alpha=0.4, label="operator")
        axes.step(log["time_s"], log[_EXECUTED + name], where="post", linewidth=1.3, label="executed")
        axes.set_ylabel(name.replace("_mm_s", " wheel, mm/s").replace("_mm", ", mm"))
    figure.axes[-1].set_xlabel("seconds")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _path(log: dict[str, np.ndarray], arena: str) -> Figure:
    figure = new_figure(7, 5)
    axes = figure.add_subplot(aspect="equal", xlabel="cm", ylabel="cm")
    draw_arena(axes, arena)
    x, y, bumped = log["x_mm"] / 10, log["y_mm"] / 10, log["bumped"] > 0
    axes.plot(x, y)
    axes.plot(x[bumped], y[bumped], "x", markersize=10)
    return figure
