"""The report of a transfer folder: its summary in words, and the signals or the scores as pictures."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from brain.report.page import COLOURS, Page, new_figure
from brain.report.sections import add_each
from brain.store.folder import read_record, settings_of
from brain.transfer.wording import Summary, best_first, parts_of
from hw.support.files import read_document

_MAX_CHANNELS_DRAWN = 3
_MAX_CURVES_BYTES = 10_000_000


def build(page: Page, folders: Sequence[Path]) -> None:
    page.title = "Sim-to-real transfer"
    add_each(page, folders, _add, "tandem transfer")


def _add(page: Page, folder: Path, suffix: str) -> None:
    summary = read_document(folder / "summary.json")
    page.heading(f"{folder.resolve().name}: {summary['command']}, {summary.get('task', summary['world'])}")
    for part in parts_of(summary):
        if isinstance(part, str):
            page.text(part)
        else:
            page.table(part[0], part[1:])
    if "fit" in summary:
        caption = "Each setting's 95% interval before the logs were seen, and after. A tick marks what was assumed."
        page.figure("fit" + suffix, _fit(summary["fit"]), caption)
    if "channels" in summary:
        figure = _signals(summary["channels"], read_document(folder / "curves.json", _MAX_CURVES_BYTES))
        caption = "An excerpt, the spectrum and the spread of readings, for the sensors that differ most."
        page.figure("signals" + suffix, figure, caption)
    if "scores" in summary:
        caption = "Return in the stand-in, with 95% intervals. The lines mark no transfer and the oracle."
        page.figure("returns" + suffix, _returns(summary), caption)
    page.settings(settings_of(read_record(folder)))


def _fit(fit: list[dict[str, Any]]) -> Figure:
    figure = new_figure(9, 1 + 0.6 * len(fit))
    for axes, setting in zip(figure.subplots(len(fit), squeeze=False)[:, 0], fit):
        axes.hlines(0, *setting["prior"], linewidth=12, color="0.85", label="before the logs")
        axes.hlines(0, *setting["interval"], linewidth=4, color=COLOURS[0], label="after")
        axes.plot(setting["fitted"], 0, "o", color=COLOURS[0], markersize=9, label="fitted")
        axes.plot(setting["assumed"], 0, "|", color="black", markersize=16, label="assumed")
        axes.set_yticks([0], [f"{setting['name']} ({setting['shown']})"])
        axes.spines[:].set_visible(False)
        axes.grid(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def _signals(channels: list[dict[str, Any]], curves: dict[str, Any]) -> Figure:
    def unlikeness(at: int) -> float:
        channel = channels[at]
        return channel["wasserstein"] / max(channel["simulated_deviation"], channel["real_deviation"])

    # A channel that is silent in the simulator always differs most, and shows least.
    has_signal = [np.ptp(decibels) > 3 for decibels in curves["sets"][0]["decibels"]]
    drawn = sorted(range(len(channels)), key=lambda at: (not has_signal[at], -unlikeness(at)))[:_MAX_CHANNELS_DRAWN]
    figure = new_figure(13, 1.2 + 2.8 * len(drawn))
    grid = figure.subplots(len(drawn), 3, squeeze=False, width_ratios=(2, 1, 1))
    for at, (excerpt, spectrum, histogram) in zip(sorted(drawn), grid):
        label = f"{channels[at]['name']} ({channels[at]['unit']})"
        for lines in curves["sets"]:
            readings = lines["excerpts"][at]
            excerpt.plot(np.arange(len(readings)) / curves["rate_hz"], readings, linewidth=1.1)
            spectrum.plot(curves["frequencies_hz"], lines["decibels"][at], label=lines["name"])
            histogram.stairs(100 * np.array(lines["shares"][at]), curves["edges"][at], linewidth=1.8)
        excerpt.set(xlabel="time (s)", ylabel=label)
        spectrum.set(xlabel="frequency (Hz)", ylabel="power (dB)")
        histogram.set(xlabel=label, ylabel="readings (%)")
    figure.legend(*grid[0, 1].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _returns(summary: Summary) -> Figure:
    methods = best_first(summary)[::-1]
    figure = new_figure(9, 1.5 + 0.35 * len(methods))
    axes = figure.subplots()
    for row, method in enumerate(methods):
        mean, half = summary["scores"][method]["return"], summary["scores_interval"][method]["return"]
        if method in ("none", "oracle"):
            axes.axvline(mean, color=COLOURS[-1], linewidth=1, linestyle="--")
        axes.errorbar(mean, row, xerr=half, fmt="o", color=COLOURS[method == "chosen"])
    axes.set_yticks(range(len(methods)), methods)
    axes.set(xlabel="return per episode", title=f"{summary['world']}, stand-in '{summary['reality']}' (sim-to-sim)")
    axes.grid(axis="y")
    return figure
