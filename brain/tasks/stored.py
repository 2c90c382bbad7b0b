"""What a folder's task was, without running any of its code."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

from brain.core.scores import BY_POINTS
from brain.core.settings import UserFiles, is_file
from brain.store import q_table
from brain.store.folder import read_record, settings_of, stored_description, stored_sources
from brain.tasks.catalogue import script_named
from brain.tasks.settings import run_settings
from hw.support.errors import UserError
from hw.support.files import FilePath

_MAX_TITLE_LENGTH = 80


def description_of(folder: FilePath) -> dict[str, Any]:
    """See `brain.core.task.describe`. For formats 1 to 3 it comes from a built-in task, or else from the table."""
    description, settings = stored_description(folder), settings_of(read_record(folder))
    if description:
        return description
    if not is_file(settings["task"]):
        usual = run_settings({"task": settings["task"]})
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
