"""How the log of each kind of task is told again."""

from __future__ import annotations

import collections
import os
from collections.abc import Callable, Collection
from typing import Any

from brain.console.demonstration import lesson_settings
from brain.console.recording import Recording, as_it_ended
from brain.console.recordings.dock import DockRecording
from brain.console.recordings.shake import ShakeRecording
from brain.console.recordings.task import TaskRecording
from brain.core.settings import RunSettings, is_file
from brain.learners import LEARNERS
from brain.store import q_table
from brain.store.folder import read_record, settings_of
from brain.tasks.catalogue import kind_of_task, spec_named
from hw.support import VERSION
from hw.support.cli import say_once
from hw.support.errors import UserError

_RECORDINGS: dict[str, Callable[[str, RunSettings], Recording]] = {
    "task": TaskRecording,
    "shake": ShakeRecording,
    "dock": DockRecording,
}


def open_recording(folder: str) -> Recording:
    record = read_record(folder)
    if record["kind"] != "run" and (record["kind"], record.get("body")) != ("teleop", "rover"):
        raise UserError(f"{folder} cannot be replayed. Give the folder of a run, or of a rover driven by hand.")
    reopen, settings = _RECORDINGS[kind_of_task(record["task"])], settings_of(record)
    if record["kind"] == "teleop":
        settings = lesson_settings(settings)
    is_own = settings.run.learner in (*LEARNERS, *_own_learners(record["task"]))
    if not (is_own or os.path.exists(os.path.join(folder, q_table.FILE))) or "agent" in record["origin"]:
        # A hand-written rule has no table, and an outside agent's was not recorded.
        settings = settings | {"learner": "random"}
    elif not is_own:
        settings = as_it_ended(settings, folder)
    elif (doubt := _doubt(record, settings)) and not _ends_with_its_table(folder, lambda: reopen(folder, settings)):
        say_once(f"The table is shown as it ended. {doubt}")
        settings = as_it_ended(settings, folder)
    return reopen(folder, settings)


def _own_learners(task: str) -> Collection[str]:
    return () if is_file(task) else spec_named(task).own_learners


def _doubt(record: dict[str, Any], settings: RunSettings) -> str:
    """Why learning the run's steps again might give another table."""
    if settings.table.policy:
        return f"The one that it began with, {settings.table.policy}, is not at hand."
    return "" if record["versions"].get("tandem") == VERSION else "Another release learned it, by other rules."


def _ends_with_its_table(folder: str, reopen: Callable[[], Any]) -> bool:
    """Whether learning the run's steps again gives the table that it saved."""
    if not os.path.exists(os.path.join(folder, q_table.FILE)):  # the run was killed, and left none to compare
        return True
    try:
        recording = reopen()
        collections.deque(recording.steps(), maxlen=0)
    except UserError:
        return False
    return recording.trial.table().rows == q_table.read_table(folder).rows
