"""What an entry is made of: a task's states and actions, and a learner, a finished table or a hand-written rule."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from brain.core.settings import RunSettings
from brain.engine.model import simulated
from brain.engine.setup import Engine
from brain.files.programs import OWN_RULE
from brain.files.script import script_of
from brain.rank.contest import KINDS, MISSAVED, Contest
from brain.session import recorded_settings
from brain.store import q_table
from brain.store.folder import read_record
from brain.tasks import run_settings
from hw.support.errors import UserError
from hw.support.files import read_document, read_text

_USUAL_TASK = "avoid"


class Entrant(NamedTuple):
    engine: Engine
    table: q_table.QTable | None = None  # without this or the engine's rule, it has yet to learn
    steps: int | None = None  # that it learns for, if it does and that is known


def entrant_at(path: Path | None, contest: Contest) -> Entrant:
    """No path stands for the hand-written rule of the teacher's task."""
    task = contest.task or _USUAL_TASK
    if path is None:
        return Entrant(_engine(run_settings({"task": task}) | {"learner": OWN_RULE}))
    if path.is_dir():
        return _stored_run(path)
    if path.name.lower().endswith(MISSAVED):
        raise UserError(f"Save {path.name} as plain text, with a name that ends in .py.")
    if path.suffix.lower() == ".csv":
        engine = _engine(run_settings({"task": task}))
        return Entrant(engine, _table_for(engine, path))
    engine = _engine(run_settings({**_parts_in(path, task, contest.learner), "steps": contest.steps}))
    return Entrant(engine, steps=None if engine.rule else contest.steps)


def _engine(settings: RunSettings) -> Engine:
    return Engine(simulated(settings, 1))


def _parts_in(file: Path, task: str, learner: str) -> dict[str, str]:
    """The file's task and learner, with the given ones for what it lacks."""
    script = script_of(file.name, read_text(file))
    if "STATES" not in script.lines and (script.holds_learner or script.holds_rule):
        return {"task": task, "learner": str(file)}
    if learner and not script.holds_learner and script.literals.get("LEARNER") != OWN_RULE:
        return {"task": str(file), "learner": learner}
    return {"task": str(file)}


def _stored_run(folder: Path) -> Entrant:
    record = read_record(folder)
    if record["kind"] not in KINDS:
        raise UserError("This folder holds no single table. Give a run's folder.")
    engine = _engine(recorded_settings(str(folder), record, {"policy": "", "frozen": False}))
    if engine.rule:
        return Entrant(engine)
    return Entrant(engine, _table_for(engine, folder), read_document(folder / "summary.json").get("steps"))


def _table_for(engine: Engine, path: Path) -> q_table.QTable:
    return q_table.arranged(q_table.read_table(path), engine.task.states, engine.task.actions, path.name)
