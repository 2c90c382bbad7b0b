"""Folders as people leave them: saved by a spreadsheet, from a failing robot, or very long."""

import csv
import json
import re
from pathlib import Path

import pytest

from brain.report import report_page
from brain.session import start_run
from brain.store import q_table
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.tasks import run_settings
from hw.support.errors import UserError


def rewrite(path, change, separator=","):
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = change(list(csv.reader(file)))
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def drawn(folder):
    """All that the report says and plots."""
    page = report_page([folder])
    lines = [
        line.get_xydata().tolist()
        for _, figure, _ in page.pictures.values()
        for axes in figure.axes
        for line in axes.lines
    ]
    return [part for part in page._parts if isinstance(part, str)], str(lines), page.summary


def said(folder):
    return "".join(drawn(folder)[0])


@pytest.fixture
def run():
    return start_run(run_settings({"learner": "q", "seed": 1, "steps": 120}), "run").folder


@pytest.mark.parametrize(
    ("separator", "mark", "true", "false"), [(",", ".", "TRUE", "FALSE"), (";", ",", "WAHR", "FALSCH")]
)
def test_a_sweep_saved_by_a_spreadsheet_gives_the_same_report(separator, mark, true, false):
    vary = {"alpha": [0.125, 1.0], "flow": [True, False], "rewards": {"bump": [-5]}}
    run_sweep(
        Experiment({"learner": "q", "runs": 3, "steps": 90, "seed": 1, "report": False, "vary": vary}), "sweep", 1
    )
    before = drawn("sweep")

    def as_saved(cell):
        if re.fullmatch(r"-?\d+\.\d+", cell):
            return cell.removesuffix(".0").replace(".", mark)
        return {"true": true, "false": false}.get(cell, cell)

    for path in Path("sweep").rglob("*.csv"):
        rewrite(path, lambda rows: [[*map(as_saved, row), "notes"] for row in rows], separator)
    assert drawn("sweep") == before


def test_a_q_table_may_have_notes_but_no_word_among_its_numbers(run):
    table = q_table.read_table(run)
    rewrite(
        "run/q_table.csv", lambda rows: [[*rows[0], "why", "Notes"], [*rows[1], "turns, then backs off"], *rows[2:]]
    )
    assert q_table.read_table(run) == table
    rewrite("run/q_table.csv", lambda rows: [rows[0], [rows[1][0], "O.5", *rows[1][2:]], *rows[2:]])
    with pytest.raises(UserError, match="line 2: 'O.5' is not a number"):
        q_table.read_table(run)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: [*rows[:7], [*rows[7][:5], "", *rows[7][6:]], *rows[8:]], "line 8: reward is empty"),
        (lambda rows: [rows[0], *rows[:0:-1]], "Sort it by step"),
        (lambda rows: rows[:50] + rows[51:], "lacks step 50"),
    ],
)
def test_a_log_that_lost_something_is_refused_with_the_place(run, change, message):
    rewrite("run/steps.csv", change)
    with pytest.raises(UserError, match=message):
        report_page([run])


def test_a_report_tells_of_random_moves_failing_parts_pauses_confinement_and_the_test_drive(run):
    with open("run/steps.csv", encoding="utf-8") as file:
        random_moves = sum(int(row["explored"]) for row in csv.DictReader(file))
    assert f"{random_moves} were random" in report_page([run]).pictures["exploration"].caption
    Path("run/warnings.csv").write_text("step,warning\n57,The IR sensor seems <stuck>.\n", encoding="utf-8")
    Path("run/pauses.csv").write_text("step,cause\n60,The battery is low.\n", encoding="utf-8")
    summary = json.loads(Path("run/summary.json").read_bytes())
    summary.update(confined=1, floor_covered=None, test_drive={"made_good_m": 43.21, "confined": 0})
    Path("run/summary.json").write_text(json.dumps(summary), encoding="utf-8")
    for words in ("step 57", "seems &lt;stuck&gt;", "The battery is low", "circling", "<td>43.2</td>"):
        assert words in said(run)
    assert "<th>Floor covered" not in said(run)


def test_a_long_log_s_paths_come_from_its_two_ends(run, monkeypatch):
    monkeypatch.setattr("brain.report.paths.SHOWN_STEPS", 20)
    ends = drawn(run)
    monkeypatch.setattr("hw.support.tables.Table.leave_out", lambda table, rows: None)
    assert drawn(run) == ends
