"""Turns smooth driving by hand into steps of a task, from which the robot learns what is wanted, and a table."""

from __future__ import annotations

import contextlib
import math
from collections import defaultdict

from brain.console.steering import nearest_drive
from brain.core.settings import LEARNER, RunSettings
from brain.core.step import is_over
from brain.engine.setup import Engine
from brain.engine.trial import PUT_BACK, TaskTrial
from brain.files.programs import OWN_RULE, Programs
from hw.rover import Reading
from hw.support.errors import Fault
from robot.client import Command, Step

COLUMNS = ("state", "action", "reward", "next_state", "ended")
_WHOLE_STEP = 0.96  # a step ends at the tick nearest to its end


def lesson_settings(settings: RunSettings) -> RunSettings:
    """The person at the stick is the only teacher. A hand-written rule could learn nothing from them."""
    learner = settings.run.learner
    is_rule = learner == OWN_RULE or Programs(settings).is_rule(learner)
    return settings | {"learner": LEARNER.default if is_rule else learner, "frozen": False, "teacher": ""}


class Demonstration:
    """A step ends when the wheels have turned as far as its action turns them, so slow driving teaches the same."""

    def __init__(self, settings: RunSettings) -> None:
        self.trial = TaskTrial(Engine(lesson_settings(settings)))
        self.trial.begin()
        self._shares: dict[Command, float] = defaultdict(float)  # of the step under way, by action
        self._bumped = self._sees = False

    def rest(self, reading: Reading) -> None:
        """The robot stands, and may be moved. A step that was under way is dropped."""
        self._shares.clear()
        self._bumped = self._sees = False
        with contextlib.suppress(Fault):  # a robot with no range sensor can be driven, but not taught
            self.trial.observe(reading)
            self._sees = True

    def watch(self, steered: Step) -> dict[str, object]:
        """Takes in an executed `steer`. If that ends a step, returns the step's COLUMNS."""
        _, left, right, seconds = steered.command
        drive = nearest_drive(self.trial.commands, left, right)
        if not (drive and self._sees):
            self.rest(steered.reading)
            return {}
        self._shares[drive] += math.hypot(left, right) * seconds / (math.hypot(*drive[1:3]) * drive[3])
        fresh_bump, self._bumped = steered.reading.bumped and not self._bumped, steered.reading.bumped
        if not fresh_bump and sum(self._shares.values()) < _WHOLE_STEP:
            return {}
        taken = drive if self._bumped else max(self._shares, key=self._shares.__getitem__)
        self._shares.clear()
        try:
            (cells,) = self.trial.learn(steered._replace(command=taken), "person")["steps.csv"]
        except Fault:
            self._sees = False
            return {}
        engine, now = self.trial.engine, self.trial.run.now
        if is_over(now):  # the person drives on from wherever that is
            self.trial.learn(steered._replace(command=PUT_BACK), "person")
        row = dict(zip(engine.step_columns, cells))
        return {name: row.get(name, 0) for name in COLUMNS}

    def save(self, folder: str) -> None:
        if self.trial.done:
            self.trial.save(folder)
