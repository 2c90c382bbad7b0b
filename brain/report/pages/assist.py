"""Reports of `brain.assist`: training curves, scores, recordings and clones."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brain.assist import wording
from brain.report.page import COLOURS, Page, new_figure
from brain.report.sections import add_each
from brain.store.folder import read_record, settings_of
from hw.support.errors import UserError
from hw.support.files import read_document
from hw.support.tables import Table

_CURVES = {
    "cost": "Cost of an episode",
    "intervention": "Intervention",
    "multiplier": "Multiplier λ",
    "noise": "Exploring noise",
}


def build(page: Page, folders: Sequence[Path]) -> None:
    records = {folder: read_record(folder) for folder in folders}
    page.title = "Shared autonomy: " + ", ".join(sorted({str(record.get("world")) for record in records.values()}))
    add_each(page, folders, _add, "tandem assist")
    if trainings := [folder for folder, record in records.items() if record["origin"].get("command") == "train"]:
        _training_curves(page, trainings)
    for record in records.values():
        page.settings(settings_of(record))


def _add(page: Page, folder: Path, suffix: str) -> None:
    page.heading(folder.resolve().name)
    summary, command = read_document(folder / "summary.json"), read_record(folder)["origin"].get("command")
    if command == "train":
        page.text(wording.trained(summary))
    elif command == "eval":
        _scores(page, summary, "scores" + suffix)
    elif command == "clone":
        page.text(wording.cloned(summary))
        _cloning_curve(page, folder, "cloning" + suffix)
    else:
        page.text(wording.played(summary))


def _training_curves(page: Page, folders: Sequence[Path]) -> None:
    figure = new_figure(10, 7)
    plots = dict(zip(_CURVES, figure.subplots(2, 2, sharex=True).flat))
    for folder in folders:
        curves = _columns(folder / "training.csv", ["steps", "allowed_cost", *_CURVES])
        for name, plot in plots.items():
            (line,) = plot.plot(curves["steps"] / 1e6, curves[name], marker=".", markevery=[-1], markersize=12)
        line.set_label(folder.resolve().name)
        plots["cost"].axhline(curves["allowed_cost"].max(), color=line.get_color(), linestyle="--", linewidth=1)
    for name, plot in plots.items():
        plot.set(title=_CURVES[name], ylim=(min(0, plot.get_ylim()[0]), max(0, 1.1 * plot.get_ylim()[1])))
    figure.supxlabel("Millions of steps")
    if len(folders) > 1:
        plots["noise"].legend()
    caption = (
        "λ rises while the cost is above its dashed limit, and falls while it is below, which makes the assistant "
        "hold back. Cost and intervention include the exploring noise, which is off in use."
    )
    page.figure("training", figure, caption)


def _scores(page: Page, summary: wording.Summary, name: str) -> None:
    page.text(wording.scores_title(summary))
    header, *rows = wording.score_rows(summary)
    page.table(header, rows)
    scores = [summary[condition] for condition in wording.CONDITIONS if condition in summary]
    titles = {
        "return": "Return",
        "hits": "Hits",
        "distance_m": "Distance, m",
        "median_steps": "Median steps to the goal",
    }
    shown = [figure for figure in (*titles, "success", "crash") if figure in scores[0]][:2] + ["intervention"]
    figure = new_figure(11, 3.6)
    for plot, measure in zip(figure.subplots(1, 3, sharey=True), shown):
        values = np.array([score[measure] for score in scores])
        errors = abs(np.transpose([score[f"{measure}_interval"] for score in scores]) - values)
        plot.barh(header[1:], values, xerr=errors, color=COLOURS[: len(scores)])
        most = 1 if measure in ("success", "crash") else None
        plot.set(
            title=titles.get(measure, measure.capitalize()),
            xlim=(0 if values.min() >= 0 else None, most),
            ylim=(len(scores) - 0.5, -0.5),
        )
        plot.locator_params(axis="x", nbins=3)
    page.figure(name, figure, "The same episodes with each kind of help. Lines are 95% intervals.")


def _cloning_curve(page: Page, folder: Path, name: str) -> None:
    curve = _columns(folder / "cloning.csv", ["epoch", "squared_error"])
    figure = new_figure()
    plot = figure.subplots()
    plot.plot(curve["epoch"], np.sqrt(curve["squared_error"]))
    plot.set(xlabel="Epoch", ylabel="Error of the stick (root mean square)", ylim=(0, None))
    page.figure(name, figure, "How closely the clone follows the recordings that it learns from.")


def _columns(path: Path, names: Sequence[str]) -> dict[str, np.ndarray]:
    columns = np.array(Table(path, names).arrays(names, required=names))
    if not columns.size:
        raise UserError(f"{path} has no rows. Run the command again.")
    return dict(zip(names, columns))
