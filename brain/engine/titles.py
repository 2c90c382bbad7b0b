"""What a task is called on a page or in a window. A user's file is read for that, but never run."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Sequence

from brain.files import SOURCES, is_file
from brain.store.folder import read_record, stored_sources
from brain.tasks.catalogue import TASKS, task_script
from hw.support.errors import UserError
from hw.support.files import FilePath
from hw.support.settings import Settings

_MAX_LENGTH = 80


def task_title(settings: Settings) -> str:
    """The first line of the task's docstring, or its file's name if the file's text is not at hand."""
    if is_file(settings["task"]) and settings["task"] not in settings.get(SOURCES, {}):
        return settings["task"]
    script = task_script(settings)
    title = script.title if script else str(importlib.import_module(TASKS[settings["task"]]).__doc__).splitlines()[0]
    return title[:_MAX_LENGTH].rstrip(".")


def title_of(folders: Sequence[FilePath]) -> str:
    titles = set()
    for folder in folders:
        task = title = read_record(folder)["task"]
        with contextlib.suppress(UserError):  # the copy of the file may have been left behind
            title = task_title({"task": task, SOURCES: stored_sources(folder, [task])})
        titles.add(title)
    return f"A robot learns: {titles.pop()}" if len(titles) == 1 else "Robots learn"
