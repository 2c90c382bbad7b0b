"""A run folder told again: its logged steps and advice go to a fresh trial, which learns as the first one did.

A folder gets passed around, so its copies of the user's files are never run. A task file's states and rewards are
taken from the log, and a learner file's table is shown as it ended.
"""

from __future__ import annotations

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from brain import learners
from brain.advice import WORDS, Answer
from brain.core import tallies
from brain.core.bodies import POSE_COLUMNS
from brain.core.settings import RunSettings
from brain.core.trial import Trial
from hw.rover import Reading
from hw.senses import TABLE
from hw.support.errors import UserError
from hw.support.settings import Setting, fold, match, pick, resolve
from hw.support.tables import Table
from robot.backends import known_settings
from robot.client import Step

Row: TypeAlias = dict[str, str]
ReplayedStep: TypeAlias = tuple[Step, str]  # a step, and whose it was


def as_it_ended(settings: RunSettings, folder: str) -> RunSettings:
    """For a run whose learning cannot be repeated: these show its last table throughout."""
    return settings | {"learner": "q", "frozen": True, "policy": folder}


def checked(settings: RunSettings, known: Sequence[Setting]) -> RunSettings:
    """A folder's settings.json may have been edited, or be from a release that lacked some of `known`."""
    every = [*known, *learners.SETTINGS, *[own for each in learners.LEARNERS.values() for own in each.settings]]
    every += known_settings(settings.run.body)
    return settings | resolve(every, pick(settings, every))


class Recording(ABC):
    action_column = "action"
    trial: Trial

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.log = Table(os.path.join(folder, "steps.csv"), [self.action_column, "reward"])
        self.moves = sum(1 for _ in self.rows())  # a rover makes one in a step, and an arm several
        if not self.moves:
            raise UserError(f"{folder} holds no steps to replay.")
        self._answers = self._logged_answers()
        self._truths = self._logged_truths()

    @abstractmethod
    def replay_log(self) -> Iterator[ReplayedStep]: ...

    def steps(self) -> Iterator[ReplayedStep]:
        """Each, just after the trial has learned from it."""
        try:
            yield from self.replay_log()
        except (KeyError, TypeError, IndexError):
            raise UserError(f"{self.log.path} lacks a column or a value that the run wrote. Put it back.") from None

    def rows(self) -> Iterator[tuple[int, Row]]:
        return ((line, row) for line, row in self.log.rows() if row[self.action_column])

    def place_of(self, name: str, known: Sequence[str], line: int) -> int:
        name = name if name in known else name.removeprefix("'")  # which kept it text in a spreadsheet
        return known.index(name if name in known else match(name, known, f"name in {self.log.path}, line {line}:"))

    def reading_in(self, line: int, row: Row) -> tuple[Reading, tuple[float, ...]]:
        """With the simulator's pose, if that was logged."""
        numbers = {
            name: self.log.number(row[name], line) for name in (*Reading._fields, *POSE_COLUMNS) if row.get(name)
        }
        x_mm, y_mm, heading_deg = (numbers.get(name, 0.0) for name in POSE_COLUMNS)
        reading = Reading(**{name: TABLE[name].kind(value) for name, value in numbers.items() if name in TABLE})
        pose = (x_mm, y_mm, math.radians(heading_deg)) if "x_mm" in numbers else ()
        return reading, pose and pose + self._truths.get(row.get("step", ""), ())

    def learned(self, step: Step, by: str = "learner") -> ReplayedStep:
        self.trial.learn(step, by)
        return step, by

    def advise(self) -> None:
        if self.trial.question():
            self.trial.advise(next(self._answers, Answer("log")))

    def _logged_answers(self) -> Iterator[Answer]:
        """An arm's words are in the data set's file; a rover's are beside the outcome."""
        outcomes, words = self.rows_of("advice.csv", "outcome"), self.rows_of("interventions.csv", "reason")
        for row in outcomes:
            cells = next(words, row).values() if row["outcome"] == "advised" else ()
            advice = [WORDS.index(fold(cell)) for cell in cells if fold(cell) in WORDS]
            yield Answer("log", advice, row["outcome"] == "stopped")

    def _logged_truths(self) -> dict[str, tuple[float, ...]]:
        """What a world of rigid bodies knew beyond the pose, by step."""
        path = os.path.join(self.folder, tallies.LOG)
        if not os.path.exists(path):
            return {}
        log = Table(path, ["step"])
        return {row.pop("step"): tuple(log.number(cell, line) for cell in row.values()) for line, row in log.rows()}

    def rows_of(self, file: str, column: str) -> Iterator[Row]:
        path = os.path.join(self.folder, file)
        return (row for _, row in Table(path, [column]).rows()) if os.path.exists(path) else iter(())
