"""A trial is one task being done by one learner. The run loop asks it what to do and tells it what happened.

It does no I/O with robots or people, and what it learns depends only on what it is told. That is what lets
`brain.runs.logbook` rebuild it after a crash.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from brain.core.settings import RunSettings
from hw.support.errors import UserError
from robot.client import Command, Step
from sim import rules

Rows: TypeAlias = Mapping[str, Sequence[Sequence[Any]]]  # rows to append, by file name
QUICK_S = 0.1


class Trial(ABC):
    columns: dict[str, Sequence[str]]  # of each CSV file that the trial logs to; new ones go last
    rare_columns: Mapping[str, Sequence[str]] = {}  # likewise, of files that are made only for their first row
    teachable = asks_a_person = False
    step_s = 1.0  # about how long a command takes
    unit: str  # what `done` and `total` count
    total: int
    commands: Sequence[Command] = ()  # one for each action, where a person may choose instead
    changing: dict[str, Any]  # all that the trial changes, which checkpoints save by name (see `sim.rules`)

    def __init__(self, settings: RunSettings) -> None:
        self.settings = settings

    @property
    def is_quick(self) -> bool:
        """Whether its steps leave a brick no time to write a file or to draw."""
        return self.step_s < QUICK_S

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

    @property
    def is_choosing(self) -> bool:
        """Whether the next command is one of `commands`, and counts as a step."""
        return False

    def situation(self) -> tuple[str, Sequence[str]]:
        """In words: the present state, and what each of `commands` does."""
        return "", ()

    def is_in_doubt(self) -> bool:
        """Whether it would like a teacher to choose the next action."""
        return False

    def teach(self, signal: Any) -> Rows:
        """Takes in a `brain.teaching.Signal`, if it is `teachable`."""
        return {}

    @abstractmethod
    def plan(self) -> Command:
        """The next command. Asking again gives the same one, until the trial is told something new."""

    def plan_again(self, step: Step, by: str) -> None:
        """Before a journalled step is told again. It draws the random numbers that planning drew."""
        self.plan()

    def preview(self, robot: Any) -> str:
        """For `--dry-run`: the first motion, as the robot would be given it."""
        raise UserError("--dry-run shows the first job of shake. To try another run safely, use --backend sim.")

    def instruction(self, command: Command) -> str:
        """What the person at a real robot must do and confirm before `command`, if anything."""
        return ""

    def react(self, step: Step) -> Command | None:
        """The command to follow `step`, if it can be given before `learn`, which must then be told this same step."""
        return None

    @abstractmethod
    def learn(self, step: Step, by: str) -> Rows:
        """Takes in what was really done, `by` the "learner", by a "person", or as a person's "answer".

        If the reading is no use, raises `Fault` before changing anything.
        """

    @abstractmethod
    def scores(self) -> dict[str, Any]: ...

    @abstractmethod
    def describe(self) -> str:
        """The results so far, for the terminal."""

    def save(self, folder: str) -> None:  # noqa: B027
        """Writes what was learned into the run folder."""

    def snapshot(self) -> dict[str, Any]:
        return rules.snapshot(self.changing)

    def restore(self, snapshot: dict[str, Any]) -> None:
        rules.restore(self.changing, snapshot)
