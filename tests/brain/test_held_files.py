"""Windows refuses to replace, or to write to, a file that a spreadsheet has open. These tests make Linux refuse too."""

import builtins
import errno
import json
import os
from pathlib import Path

import pytest

from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.store import q_table
from brain.tasks import run_settings
from hw.support import held
from hw.support.files import write_atomically

RESULTS = ("steps.csv", "q_table.csv", "summary.json")


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that are held."""
    names, replace, open_file = set(), os.replace, builtins.open

    def refuse(path):
        if Path(str(path)).name in names and os.path.exists(path):
            raise PermissionError(errno.EACCES, "Access is denied", str(path))

    def replace_unless_held(source, target):
        refuse(target)
        replace(source, target)

    def open_unless_held(path, mode="r", *args, **options):
        if set(mode) & set("wa+"):
            refuse(path)
        return open_file(path, mode, *args, **options)

    monkeypatch.setattr(os, "replace", replace_unless_held)
    monkeypatch.setattr(builtins, "open", open_unless_held)
    yield names
    names.clear()
    held.catch_up()


def run(out, steps, operator=None):
    return start_run(run_settings({"seed": 1, "steps": steps}), out, operator=operator)


def contents(folder):
    return [Path(folder, name).read_bytes() for name in RESULTS]


def test_a_run_goes_on_and_says_once_which_file_to_close(opened, capsys, monkeypatch):
    class Browsing(Operator):
        def after_step(self, step):
            if self.trial.done == 20:
                opened.update(RESULTS)
            elif self.trial.done == 150:
                opened.clear()

    monkeypatch.setattr("brain.runs.logbook.CHECKPOINT_EVERY_EVENTS", 30)
    assert run("held", 200, Browsing()).summary == run("plain", 200).summary
    assert contents("held") == contents("plain") and not list(Path("held").glob("*.waiting"))
    assert capsys.readouterr().err.count("q_table.csv is open in another program") == 1


def test_files_that_stay_open_lose_nothing_and_are_never_read_stale(opened):
    run("plain", 150)
    run("held", 50)
    opened.update(RESULTS)
    for steps in (100, 150):
        assert resume_run("held", {"steps": steps}).summary["finished"]
    assert json.loads(Path("held/summary.json").read_bytes())["steps"] == 50
    assert q_table.read_table("held") == q_table.read_table("plain")
    opened.clear()
    held.catch_up()
    assert contents("held") == contents("plain")


def test_a_checkpoint_or_a_key_is_never_put_off(opened, monkeypatch):
    monkeypatch.setattr(held, "_OTHER_PATIENCE_S", 0.05)
    write_atomically("key", "old")
    opened.add("key")
    with pytest.raises(PermissionError, match="open in another program: 'key'"):
        write_atomically("key", "new")
    assert [path.name for path in Path().iterdir()] == ["key"]
