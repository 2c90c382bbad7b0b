"""A trial is one task being done by one learner. The run loop asks it what to do and tells it what happened.

It does no I/O with robots or people, and what it learns depends only on what it is told. That is what lets
`brain.logbook` rebuild it after a crash.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from hw.support.errors import UserError
from hw.support.settings import Setting, Settings
from robot.client import Command, Step
from sim.rules import lists_in, restore_lists

Rows: TypeAlias = Mapping[str, Sequence[Sequence[Any]]]  # rows to append, by file name

LEARNER = Setting("learner", "q", "How it learns; each task has its own learners and default.")
STEPS = Setting("steps", 2000, "Length of a run that has no episodes.", 1, 100_000_000)
EPISODES = Setting("episodes", 500, "Length of a run in episodes.", 1, 1_000_000, published_name="episodes_per_run")
POLICY = Setting("policy", "", "Start from the table in this run folder.")
FROZEN = Setting("frozen", False, "Drive by the --policy table without learning or exploring.")
ADVISOR = Setting(
    "advisor",
    "expert",
    "Whom a CQ learner asks; expert is scripted.",
    choices=("expert", "terminal", "console", "none"),
)


class Trial(ABC):
    columns: Mapping[str, Sequence[str]]  # of each CSV file that the trial logs to
    unit: str  # what `done` and `total` count
    total: int
    lists: Any  # a (nested) tuple that holds every list the trial changes; checkpoints save those

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    @abstractmethod
    def done(self) -> int: ...

    def begin(self) -> None:  # noqa: B027
        """Called for a new run, but not for a resumed one."""

    @abstractmethod
    def observe(self, reading: Any) -> None:
        """Takes in a reading made without moving: at the start, and after a pause. Raises `Fault` if it is no use."""

    def question(self) -> Any:
        """What the trial wants to ask a person before it plans, if anything."""
        return None

    def advise(self, answer: Any) -> Rows:
        """Takes in the answer to `question`, made of JSON values."""
        return {}

    @abstractmethod
    def plan(self) -> Command:
        """The next command. Asking again gives the same one, until the trial is told something new."""

    def preview(self, robot: Any) -> str:
        """For `--dry-run`: the first motion, as the robot would be given it."""
        raise UserError("--dry-run shows an arm's first job. To try a rover's run safely, use --backend sim.")

    def chore(self, command: Command) -> str:
        """What the person at a real robot must do and confirm before `command`, if anything."""
        return ""

    @abstractmethod
    def learn(self, step: Step, by: str) -> Rows:
        """Takes in what was really done, `by` the "learner" or a "person".

        If the reading is no use, raises `Fault` before changing anything.
        """

    @abstractmethod
    def scores(self) -> dict[str, Any]: ...

    @abstractmethod
    def describe(self) -> str:
        """The results so far, for the terminal."""

    def save(self, folder: str) -> None:  # noqa: B027
        """Writes what was learned into the run folder."""

    def snapshot(self) -> Any:
        return lists_in(self.lists)

    def restore(self, snapshot: Any) -> None:
        restore_lists(self.lists, snapshot)
