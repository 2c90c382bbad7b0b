"""The class table, for the terminal, a page and a spreadsheet."""

from __future__ import annotations

import collections
import textwrap
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from matplotlib.figure import Figure

from brain.analysis import task_scores
from brain.analysis.stats import mean_interval
from brain.engine.standard_drive import DRIVE_S, DRIVES, loops
from brain.rank.contest import Contest, Verdict
from brain.rank.entries import Entry
from brain.report.page import COLOURS, Page, new_figure
from hw.support.cli import counted, text_table
from hw.support.tables import csv_text

# Each column's heading and format, by its field of a `Row`.
_COLUMNS = {
    "place": ("Place", ""),
    "name": ("Name", ""),
    "score": ("Score", ".1f"),
    "margin": ("Give or take", ".1f"),
    "made_good_m": ("Metres travelled", ".1f"),
    "collisions": ("Bumps", ".1f"),
    "floor_covered": ("Floor visited", ".0%"),
    "confined": ("Ended stuck", ".0%"),
    "steps": ("Steps", ","),
    "learner": ("Learner", ""),
}
_HEADER = [heading for heading, _ in _COLUMNS.values()]
_MOSTLY = 0.5
_MAX_BARS = 40
_CAPTION = (
    "Longer to the right is better. Where two thin lines overlap, the order may be luck. "
    "Grey robots mostly ended stuck."
)
_OTHER_COURSE = "Its floor or its robot is not that of the others, so it had another test drive."


class Row(NamedTuple):
    place: int | None
    name: str
    score: float | None = None
    made_good_m: float | None = None
    collisions: float | None = None
    floor_covered: float | None = None
    confined: float | None = None
    steps: int | None = None
    learner: str | None = None
    problem: str = ""
    margin: float | None = None  # half of the score's 95% interval, over the runs


def ranked(entries: Sequence[Entry], verdicts: Sequence[Verdict]) -> list[Row]:
    """Best first. Only those that drove the commonest course get a place, and equal scores share one."""
    courses = collections.Counter(verdict.course for verdict in verdicts if verdict.course)
    usual = max(courses, key=courses.__getitem__, default=None)
    rows = [_row(entry.name, verdict, usual) for entry, verdict in zip(entries, verdicts)]
    fair = sorted((row for row in rows if not row.problem), key=_standing)
    standings = list(map(_standing, fair))
    placed = [row._replace(place=standings.index(_standing(row)) + 1) for row in fair]
    return placed + [row for row in rows if row.problem]


def as_text(rows: Sequence[Row]) -> str:
    driven = [_cells(row) for row in rows if row.score is not None]
    problems = [f"{row.name}: {row.problem}" for row in rows if row.problem]
    lines = [*text_table([_HEADER, *driven]).split("\n"), *([""] if problems else []), *problems]
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)


def page_of(rows: Sequence[Row], contest: Contest, folder: Path) -> Page:
    page = Page(folder, "rank")
    page.title = "The class table"
    page.text(
        "The score is the metres that the robot travelled, less one for each bump. Robots that mostly ended stuck come "
        "last. Points do not count, so larger rewards win nothing. "
        "Learning takes luck, so each score may be off by its 'give or take'."
    )
    page.table(_HEADER, [_cells(row) for row in rows if row.score is not None])
    placed = [row for row in rows if row.place][:_MAX_BARS]
    if placed:
        page.figure("ranking", _chart(placed), _CAPTION)
    if any(row.problem for row in rows):
        page.heading("Without a place")
        page.table(("Name", "Why"), [(row.name, row.problem) for row in rows if row.problem])
    method = (
        f"A file learned in the simulator for {contest.steps:,} steps, {counted(contest.runs, 'time')}, "
        "with the same seeds as every other. A run's folder brought its own table. "
        f"Each table then drove a simulated robot {DRIVES} times for {DRIVE_S:.0f} seconds, with no learning. "
        "Tandem steers a robot out of a loop, so even a table that only spins gets a few metres, and as many bumps. "
        "The figures are for an average drive. 'Give or take' is half of the score's 95% interval."
    )
    page.folded("How this was worked out", [method, *task_scores.MEANINGS[1:]])
    page.files["results.csv"] = csv_text([Row._fields, *rows])
    return page


def _row(name: str, verdict: Verdict, usual_course: str | None) -> Row:
    if verdict.problem:
        return Row(None, name, problem=verdict.problem)
    drives = verdict.drives
    metres = [drive["made_good_m"] for drive in drives]
    bumps = [drive["collisions"] for drive in drives]
    score, margin = mean_interval([gained - lost for gained, lost in zip(metres, bumps)])
    floors = [drive["floor_covered"] for drive in drives]
    return Row(
        place=None,
        name=name,
        score=round(float(score), 1),
        margin=round(float(margin), 1) if len(drives) > 1 else None,
        made_good_m=round(fmean(metres), 2),
        collisions=round(fmean(bumps), 2),
        floor_covered=None if None in floors else round(fmean(floors), 3),
        confined=round(fmean(1.0 if loops(drive) else drive["confined"] for drive in drives), 3),
        steps=verdict.steps,
        learner=verdict.learner,
        problem="" if verdict.course == usual_course else _OTHER_COURSE,
    )


def _is_stuck(row: Row) -> bool:
    return (row.confined or 0.0) > _MOSTLY


def _standing(row: Row) -> tuple[bool, float]:
    return _is_stuck(row), -(row.score or 0.0)


def _cells(row: Row) -> list[str]:
    values = row._asdict()
    return ["" if values[field] is None else format(values[field], form) for field, (_, form) in _COLUMNS.items()]


def _chart(rows: Sequence[Row]) -> Figure:
    figure = new_figure(9, 1.3 + 0.36 * len(rows))
    axes = figure.add_subplot()
    colours = [COLOURS[-1] if _is_stuck(row) else COLOURS[0] for row in rows]
    scores, margins = [row.score or 0.0 for row in rows], [row.margin or 0.0 for row in rows]
    bars = axes.barh(range(len(rows)), scores, 0.7, xerr=margins, color=colours, error_kw={"linewidth": 1.2})
    axes.bar_label(bars, [f"{score:.1f}" for score in scores], padding=4)
    axes.set_yticks(range(len(rows)), [textwrap.fill(row.name, 36, max_lines=1, placeholder="…") for row in rows])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.use_sticky_edges = False
    axes.margins(x=0.1)
    axes.set(xlabel="Metres travelled, less one for each bump", title="The test drive", ylim=(len(rows) - 0.5, -0.5))
    return figure
