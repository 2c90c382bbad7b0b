"""A run of any `Task`, told again. The log stands in for the task's rules."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterator
from typing import Any

from brain.console.recording import Recording, ReplayedStep, Row, as_it_ended, checked
from brain.core.bodies import Body, MotorsBody, RoverBody
from brain.core.settings import RunSettings
from brain.core.step import is_over
from brain.core.task import described
from brain.engine.setup import Engine
from brain.engine.trial import PUT_BACK, TaskTrial
from brain.files.arm import SHIFT_COLUMNS, ArmBody
from brain.learners import LEARNERS
from brain.tasks import stepwise
from brain.tasks.environment import NoBody
from brain.tasks.stored import description_of
from brain.teaching import ANSWER, ANSWERED, ASKED, BAD, FORGOT, GOOD, LEARNER, PERSON, SIGNALS, SIGNALS_LOG, Signal
from hw.arm import ArmReading
from hw.support.settings import fold, match
from robot.client import Step
from sim.environment import Outcome

_BODIES: dict[str, Callable[[], Body]] = {"rover": RoverBody, "motors": MotorsBody, "arm": ArmBody, "none": NoBody}


class TaskRecording(Recording):
    trial: TaskTrial

    def __init__(self, folder: str, settings: RunSettings) -> None:
        super().__init__(folder)
        self._state, self._logged = 0, dict[str, float]()  # of the step that is being told
        self._task = described(
            description_of(folder),
            _BODIES[settings.run.body](),
            state=lambda step: self._state,
            reward=lambda step: self._logged["reward"],
            ended=(lambda step: bool(self._logged["ended"])) if "ended" in self.log.columns else None,
            cut_off=(lambda step: bool(self._logged["cut_off"])) if "cut_off" in self.log.columns else None,
            score=self._score,
        )
        if LEARNERS[settings.run.learner].takes_advice and not self._task.advice.places:
            settings = as_it_ended(settings, folder)  # an older folder does not say what its advice was about
        told = {"steps": self.moves, "teacher": PERSON * bool(settings.get("teacher"))}  # no teacher's file is run
        self.trial = TaskTrial(Engine(checked(settings, stepwise.SETTINGS) | told, self._task))
        self._signals = collections.defaultdict(list)
        for row in self.rows_of(SIGNALS_LOG, "signal"):
            self._signals[row["step"]].append((SIGNALS.index(match(row["signal"], SIGNALS[1:], "signal")), row))
        self.trial.begin()

    def replay_log(self) -> Iterator[ReplayedStep]:
        trial, states = self.trial, self._task.states
        numbers = ["reward", "ended", "cut_off", *self._task.own_scores]
        for number, (line, row) in enumerate(self.rows()):
            self._state = self.place_of(row["state"], states, line)
            if number == 0 or is_over(trial.run.now):
                trial.learn(Step(PUT_BACK, *self._reading_in(line, row)), "person")
            self.advise()
            trial.run.now.state = self._state
            trial.plan()  # draws the random numbers that the run drew
            action = trial.run.agent.choice.action = self.place_of(row["action"], self._task.actions, line)
            trial.run.agent.choice.explored = row.get("explored") == "1"
            if trial.engine.config.table.frozen and row.get("epsilon"):  # as a learner file's run is, for its replay
                trial.run.agent.rates.epsilon = self.log.number(row["epsilon"], line)
            self._state = self.place_of(row["next_state"], states, line)
            self._logged = {name: self.log.number(row[fold(name)], line) for name in numbers if fold(name) in row}
            signals, by = self._signals[str(number + 1)], LEARNER if row.get("by") == LEARNER else PERSON
            by = ANSWER if ANSWERED in dict(signals) else by
            learned = self.learned(Step(trial.commands[action], *self._reading_in(line, row)), by)
            for kind, cells in signals:
                if kind in (GOOD, BAD, ASKED, FORGOT):
                    trial.teach(Signal(kind, cells.get("standing") == "1"))
            yield learned

    def _score(self, step: object, values: list[float]) -> None:
        values[:] = [self._logged[name] for name in self._task.own_scores]

    def _reading_in(self, line: int, row: Row) -> tuple[Any, tuple[float, ...]]:
        if isinstance(self._task.body, NoBody):
            return Outcome(self._state, 0.0, False, False, int(self.log.number(row["episode"], line))), ()
        body = self._task.body
        if isinstance(body, ArmBody):
            logged: dict[str, Any] = {name: self.log.number(row[name], line) for name in body.columns if row.get(name)}
            shift = [logged.pop(name) for name in SHIFT_COLUMNS if name in logged]
            return ArmReading(0, (), **logged), (*shift, 0.0) if shift else ()
        return self.reading_in(line, row)
