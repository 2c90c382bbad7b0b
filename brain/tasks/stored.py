"""What a folder's task was, without running any of its code."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Sequence
from typing import Any

from brain import learners
from brain.core.scores import BY_POINTS
from brain.core.settings import RunSettings, UserFiles, is_file
from brain.store import q_table
from brain.store.folder import read_record, settings_of, stored_description, stored_sources
from brain.tasks import stepwise
from brain.tasks.catalogue import script_named, spec_of
from brain.tasks.settings import run_settings
from hw.support.errors import UserError
from hw.support.files import FilePath
from robot.backends import known_settings

_MAX_TITLE_LENGTH = 80


def description_of(folder: FilePath) -> dict[str, Any]:
    """See `brain.core.task.describe`. For formats 1 to 3 it comes from a built-in task, or else from the table."""
    description, settings = stored_description(folder), settings_of(read_record(folder))
    if description:
        return description
    if not is_file(settings.run.task):
        usual = run_settings({"task": settings.run.task})
        own = {
            name: settings[name] for name in settings if name in usual and name not in ("learner", "policy", "frozen")
        }
        return run_settings(own).description or {}
    table = q_table.read_table(folder)
    return {
        "title": _title_of(folder),
        "scores": BY_POINTS,
        "states": table.states,
        "actions": table.actions,
        "motor_values": [(0.0, 0.0)] * len(table.actions),
        "advice": ((), [-1] * len(table.states), ()),
    }


def require_same_task(folder: str, settings: RunSettings) -> None:
    """A logged step teaches nothing true unless its state, its action and its reward mean what they do now."""
    record = read_record(folder)
    theirs, task = settings_of(record, UserFiles(stored_sources(folder, [record["task"]]))), settings.run.task
    scripts = [script_named(each["task"], each.files) for each in (theirs, settings)]
    if (
        len({ast.dump(script.tree) if script else each["task"] for script, each in zip(scripts, (theirs, settings))})
        > 1
    ):
        other = f"another version of {task}" if theirs["task"] == task else f"the task {theirs['task']}, not {task}"
        raise UserError(f"{folder} is a run of {other}. Its steps cannot be learned from here, so leave it out.")
    for name in settings_of_meaning(settings):
        if name in theirs and theirs[name] != settings.get(name):
            raise UserError(
                f"{folder} was run with {name} = {theirs[name]}, and this run has {settings.get(name)}. Leave it out."
            )


def settings_of_meaning(settings: RunSettings) -> list[str]:
    """The names of those that change what a step's state, action or reward means."""
    return sorted({*spec_of(settings).table_settings, "rewards"}.difference(_of_any_task()))


def is_lesson_of(folder: str, settings: RunSettings) -> bool:
    """Whether it holds driving by hand, in this task and from nothing. Its few steps then say more than its table."""
    if not all(os.path.isfile(os.path.join(folder, name)) for name in ("settings.json", "steps.csv")):
        return False
    record = read_record(folder)
    if record["kind"] != "teleop" or record.get("policy"):
        return False
    try:
        require_same_task(folder, settings)
    except UserError:
        return False
    return True


def _of_any_task() -> list[str]:
    """Settings that a file may give, but that change no step's meaning: the learner's, the run's length, the world."""
    of_robots = [*known_settings("rover"), *known_settings("motors"), *stepwise.SETTINGS]
    of_learners = [*learners.SETTINGS, *[own for each in learners.LEARNERS.values() for own in each.settings]]
    return [each.name.rstrip("_") for each in of_robots + of_learners if each.name not in ("sensor", "step_s")]


def title_of(folders: Sequence[FilePath]) -> str:
    titles = {_title_of(folder)[:_MAX_TITLE_LENGTH] for folder in folders}
    return f"A robot learns: {titles.pop()}" if len(titles) == 1 else "Robots learn"


def _title_of(folder: FilePath) -> str:
    description, task = stored_description(folder), read_record(folder)["task"]
    if description or not is_file(task):
        return str((description or run_settings({"task": task}).description or {}).get("title", task))
    with contextlib.suppress(UserError):  # the copy of the file may have been left behind
        script = script_named(task, UserFiles(stored_sources(folder, [task])))
        return script.title if script else task
    return task
