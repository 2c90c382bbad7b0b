"""The process that runs one entry's code: PATH, the terms as JSON, and the file for its answer."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from brain import q_table
from brain.engine.lookup import engine_for
from brain.engine.standard_drive import standard_drive
from brain.engine.trial import TaskTrial
from brain.engine.worlds import simulated, standard_worlds
from brain.files import is_file
from brain.files.script import script_of
from brain.folder import read_record
from brain.rank.entries import KINDS, Terms
from brain.session import begin_trial, recorded_settings
from brain.tasks import run_settings
from hw.support.errors import Fault, UserError
from hw.support.files import read_document, read_text
from hw.support.settings import Settings
from robot.open import open_robot

_MAX_MEMORY_BYTES = 2 << 30


def judge(path: Path, terms: Terms) -> dict[str, Any]:
    """The test drive of each table that it learns or has learned, and the `course` that they drove."""
    learned = [_stored(path)] if path.is_dir() else list(_trained(path, terms))
    settings = learned[0][0]
    drives = [standard_drive(own, table) for own, table in learned]
    course = [settings["body"], standard_worlds(engine_for(settings).task.body, settings)]
    steps = read_document(path / "summary.json").get("steps") if path.is_dir() else terms.steps
    learner = "its own" if is_file(settings["learner"]) else settings["learner"]
    return {"drives": drives, "learner": learner, "steps": steps, "course": json.dumps(course, sort_keys=True)}


def _stored(folder: Path) -> tuple[Settings, q_table.QTable]:
    record = read_record(folder)
    if record["kind"] not in KINDS:
        raise UserError("This folder holds no single table. Give a run's folder.")
    settings = recorded_settings(str(folder), record, {"policy": "", "frozen": False})
    task = engine_for(settings).task
    return settings, q_table.arranged(q_table.read_table(folder), task.states, task.actions, folder.name)


def _trained(file: Path, terms: Terms) -> Iterator[tuple[Settings, q_table.QTable]]:
    script = script_of(file.name, read_text(file))
    parts = {"task": str(file)}
    if script.holds_learner and "STATES" not in script.lines:
        parts = {"task": terms.task, "learner": str(file)}
    elif terms.learner and not script.holds_learner:
        parts["learner"] = terms.learner
    for seed in range(1, terms.runs + 1):
        settings = run_settings(simulated({**parts, "steps": terms.steps}, seed))
        with open_robot(settings) as robot:
            trial = begin_trial(settings, robot)
            while trial.done < trial.total:
                trial.learn(robot.execute(trial.plan()), "learner")
        assert isinstance(trial, TaskTrial)
        yield settings, trial.table()


def _limit_memory() -> None:
    """So that a list that grows for ever fails, instead of slowing the whole computer. Linux alone enforces it."""
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))


def main(path: str, terms: str, answer_file: str) -> None:
    _limit_memory()
    try:
        answer = judge(Path(path), Terms(*json.loads(terms)))
    except (UserError, Fault) as error:
        answer = {"problem": str(error).replace(os.path.dirname(path) + os.sep, "")}
    Path(answer_file).write_text(json.dumps(answer), encoding="utf-8")
    os._exit(0)  # without waiting for any thread that the file started


if __name__ == "__main__":
    main(*sys.argv[1:])
