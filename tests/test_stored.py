"""Folders as a released version wrote them. They are never remade: every later version must open them as they are."""

import shutil
from pathlib import Path

import pytest

from brain.report import write_report
from brain.session import resume_run, start_run
from brain.tasks import run_settings
from hw.support.cli import read_settings_file
from tests.helpers import ROOT
from tests.rigs import rows_of


@pytest.fixture(autouse=True)
def stored():
    shutil.copytree(ROOT / "tests/stored/format-1", ".", dirs_exist_ok=True)


@pytest.mark.parametrize("task", ["avoid", "shake"])
def test_an_interrupted_run_resumes_to_the_end_that_its_settings_give(task):
    logged = rows_of(f"{task}/steps.csv")
    resumed = resume_run(task, {})
    assert resumed.summary["finished"] and rows_of(f"{task}/steps.csv")[: len(logged)] == logged != []
    assert start_run(run_settings(read_settings_file(f"{task}/settings.json")), "again").summary == resumed.summary


def test_a_stored_table_drives():
    start_run(run_settings({"policy": "avoid", "frozen": True, "steps": 5}), "driven")
    assert rows_of("driven/q_table.csv") == rows_of("avoid/q_table.csv")


def test_a_stored_sweep_and_run_are_compared():
    assert "5 runs" in Path(write_report(["sweep", "avoid"])).read_text(encoding="utf-8")
