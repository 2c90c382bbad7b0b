"""The class table, for the terminal, a page and a spreadsheet."""

from __future__ import annotations

import collections
import textwrap
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from brain.analysis.stats import mean_interval
from brain.rank.contest import Contest, Verdict
from brain.rank.entries import BASELINE, Entry
from brain.rank.rubric import STANDARD, Figures, Rubric
from brain.report.page import COLOURS, Page, new_figure
from hw.support.cli import text_table
from hw.support.tables import csv_text

_MAX_BARS = 40
_BLUE, _ORANGE, _GREY = COLOURS[0], COLOURS[4], COLOURS[-1]
_OTHER_COURSE = "Its floor or its robot is not that of the others, so it had another test drive."


class Row(NamedTuple):
    place: int | None
    name: str
    score: float | None = None
    figures: Figures = {}
    steps: int | None = None
    learner: str | None = None
    problem: str = ""
    margin: float | None = None  # half of the score's 95% interval, over the tests
    baseline: bool = False


def ranked(entries: Sequence[Entry], verdicts: Sequence[Verdict], rubric: Rubric = STANDARD) -> list[Row]:
    """Best first. Only those that drove the commonest course get a place, and equal scores share one.

    The baseline stands where its score puts it, and takes nobody's place.
    """

    def standing(row: Row) -> tuple[float, ...]:
        return rubric.standing(row.score or 0.0, row.figures)

    courses = collections.Counter(verdict.course for verdict in verdicts if verdict.course)
    usual = max(courses, key=courses.__getitem__, default=None)
    rows = [_row(entry, verdict, usual, rubric) for entry, verdict in zip(entries, verdicts)]
    fair = sorted((row for row in rows if not row.problem), key=standing)
    standings = [standing(row) for row in fair if not row.baseline]
    placed = [row if row.baseline else row._replace(place=standings.index(standing(row)) + 1) for row in fair]
    return placed + [row for row in rows if row.problem]


def records(rows: Sequence[Row], rubric: Rubric) -> list[dict[str, Any]]:
    """Each row with its figures among its fields. A figure that is called like a field gains the ending _score."""
    names = dict.fromkeys([*[name for row in rows for name in row.figures], *rubric.columns])

    def record(row: Row) -> dict[str, Any]:
        figures = {name + "_score" * (name in Row._fields): row.figures.get(name) for name in names}
        fields = {name: value for name, value in row._asdict().items() if name != "figures"}
        return {"place": row.place, "name": row.name, "score": row.score, **figures, **fields}

    return list(map(record, rows))


def as_text(rows: Sequence[Row], rubric: Rubric) -> str:
    tested = [_cells(row, rubric) for row in rows if row.score is not None]
    problems = [f"{row.name}: {row.problem}" for row in rows if row.problem]
    table = text_table([_header(rubric), *tested]).split("\n") if tested else []
    stuck = [row for row in rows if row.score is not None and rubric.is_stuck(row.figures)]
    notes = ["Robots that mostly ended stuck come last."] * bool(stuck) + problems
    lines = [*table, *([""] if table and notes else []), *notes]
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)


def page_of(rows: Sequence[Row], contest: Contest, folder: Path, rubric: Rubric = STANDARD) -> Page:
    page = Page(folder, "rank")
    page.title = "The class table"
    tested = [row for row in rows if row.score is not None]
    if tested:
        page.text(f"{rubric.introduction} There is luck in it, so each score may be off by its 'give or take'.")
        page.table(_header(rubric), [_cells(row, rubric) for row in tested])
    shown = [row for row in tested if not row.problem][:_MAX_BARS]
    if shown:
        page.figure("ranking", _chart(shown, rubric), _caption(shown, rubric))
    if any(row.problem for row in rows):
        page.heading("Without a place")
        page.table(("Name", "Why"), [(row.name, row.problem) for row in rows if row.problem])
    if tested:
        page.folded("How this was worked out", rubric.method(contest))
    lines = records(rows, rubric)
    page.files["results.csv"] = csv_text([list(lines[0]), *[list(line.values()) for line in lines]])
    return page


def _row(entry: Entry, verdict: Verdict, usual_course: str | None, rubric: Rubric) -> Row:
    if verdict.problem:
        return Row(None, entry.name, problem=verdict.problem, baseline=entry == BASELINE)
    score, margin = mean_interval(list(map(rubric.headline, verdict.drives)))
    tests = list(map(rubric.figures, verdict.drives))
    return Row(
        place=None,
        name=entry.name,
        score=round(float(score), rubric.decimals),
        margin=round(float(margin), rubric.decimals) if len(tests) > 1 else None,
        figures={name: _mean([test[name] for test in tests]) for name in tests[0]},
        steps=verdict.steps,
        learner=verdict.learner,
        problem="" if verdict.course == usual_course else _OTHER_COURSE,
        baseline=entry == BASELINE,
    )


def _mean(values: Sequence[Any]) -> float | None:
    """Rounded as the table shows it, so that what looks like a tie is one."""
    return None if None in values else round(fmean(values), 2)


def _header(rubric: Rubric) -> list[str]:
    figures = [heading for heading, _ in rubric.columns.values()]
    return ["Place", "Name", rubric.heading, "Give or take", *figures, "Steps", "Learner"]


def _cells(row: Row, rubric: Rubric) -> list[str]:
    headline = [(value, f",.{rubric.decimals}f") for value in (row.score, row.margin)]
    figures = [(row.figures[name], form) for name, (_, form) in rubric.columns.items()]
    place = "baseline" if row.baseline else row.place
    cells = [(place, ""), (row.name, ""), *headline, *figures, (row.steps, ","), (row.learner, "")]
    return ["" if value is None else format(value, form) for value, form in cells]


def _colour(row: Row, rubric: Rubric) -> str:
    return _ORANGE if row.baseline else _GREY if rubric.is_stuck(row.figures) else _BLUE


def _caption(rows: Sequence[Row], rubric: Rubric) -> str:
    colours = {_colour(row, rubric) for row in rows}
    sentences = {
        f"Farther to the {'right' if rubric.more_is_better else 'left'} is better.": True,
        "Where two thin lines overlap, the order may be luck.": any(row.margin for row in rows),
        "Grey robots mostly ended stuck.": _GREY in colours,
        "Orange is the hand-written rule that comes with the task.": _ORANGE in colours,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _chart(rows: Sequence[Row], rubric: Rubric) -> Figure:
    figure = new_figure(9, 1.3 + 0.36 * len(rows))
    axes = figure.add_subplot()
    colours = [_colour(row, rubric) for row in rows]
    scores, margins = [row.score or 0.0 for row in rows], [row.margin or 0.0 for row in rows]
    bars = axes.barh(range(len(rows)), scores, 0.7, xerr=margins, color=colours, error_kw={"linewidth": 1.2})
    axes.bar_label(bars, [f"{score:,.{rubric.decimals}f}" for score in scores], padding=4)
    axes.set_yticks(range(len(rows)), [_shortened(row.name, 36) for row in rows])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.use_sticky_edges = False
    axes.margins(x=0.15)
    if not any(scores):
        axes.set_xlim(-0.1, 1)
    axes.set(xlabel=rubric.axis, title=_shortened(rubric.title, 50), ylim=(len(rows) - 0.5, -0.5))
    return figure


def _shortened(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=1, placeholder="…")
