"""What the command tells each entry's process, and what that answers. Both travel as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

KINDS = ("run", "teleop", "pretrain")  # of folders that hold a table
MISSAVED = (".py.txt", ".py.rtf")  # what Notepad and TextEdit make of a file's name
HAND_WRITTEN = "hand-written"  # in a learner's place


class Contest(NamedTuple):
    task: str  # the teacher's; empty for the standard test drive
    learner: str  # for a file that holds only a task; empty for the task's usual one
    steps: int  # of learning
    runs: int
    seconds: float


class Verdict(NamedTuple):
    problem: str = ""  # with a problem there is nothing else
    drives: Sequence[dict[str, Any]] = ()  # the scores of each test
    learner: str = ""
    steps: int | None = None
    course: str = ""  # equal for entries that had the same test
