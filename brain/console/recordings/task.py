"""A run of any `Task`, told again. The log stands in for the task's rules."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from brain.console.recording import Recording, ReplayedStep, Row, as_it_ended
from brain.core.task import Advice, Task
from brain.engine.lookup import engine_for
from brain.engine.setup import Engine
from brain.engine.trial import PUT_BACK, TaskTrial
from brain.files import is_file
from brain.files.programs import Programs
from brain.learners import LEARNERS
from brain.store import q_table
from hw.rover import FIRST_EXTRA_FIELD, Reading
from hw.support.settings import Settings
from robot.client import Step

_BUILD = ("senses", "motors", "model")  # which no built-in task need agree with
_FURTHER = Reading._fields[FIRST_EXTRA_FIELD:]


class TaskRecording(Recording):
    trial: TaskTrial

    def __init__(self, folder: str, settings: Settings) -> None:
        super().__init__(folder)
        self._state, self._reward, self._ended = 0, 0.0, False
        task = settings["task"]
        if is_file(task):
            # Advice needs the file's own topics.
            advised = settings["learner"] in LEARNERS and LEARNERS[settings["learner"]].takes_advice
            build = {name: settings[name] for name in _BUILD if name in settings}
            rest = {name: value for name, value in settings.items() if name not in build}
            like = "crawl" if settings["body"] == "motors" else "avoid"
            settings = self.harmless_settings(as_it_ended(rest, folder) if advised else rest, like)
            self._outline = self._outline_of_table(settings)
            settings = {**settings, **build}
        else:
            settings = self.harmless_settings(settings, task)
            self._outline = engine_for(settings).task
        self.trial = TaskTrial(Engine({**settings, "task": task, "steps": self.moves}, self._logged_task))
        self.trial.begin()

    def replay_log(self) -> Iterator[ReplayedStep]:
        trial, states = self.trial, self._outline.states
        for number, (line, row) in enumerate(self.rows()):
            reading, pose = self._logged_reading(line, row)
            self._state = self.place_of(row["state"], states, line)
            if number == 0 or trial.run.now.ended:
                trial.learn(Step(PUT_BACK, reading, pose), "person")
            self.advise()
            trial.run.now.state = self._state
            trial.plan()  # draws the random numbers that the run drew
            action = trial.run.agent.choice.action = self.place_of(row["action"], self._outline.actions, line)
            trial.run.agent.choice.explored = row.get("explored") == "1"
            if trial.settings["frozen"] and row.get("epsilon"):  # as a learner file's run is, for its replay
                trial.run.agent.rates.epsilon = self.log.number(row["epsilon"], line)
            self._state = self.place_of(row["next_state"], states, line)
            self._reward, self._ended = self.log.number(row["reward"], line), row.get("ended") == "1"
            yield self.learned(Step(trial.commands[action], reading, pose), row.get("by", "person"))

    def _logged_reading(self, line: int, row: Row) -> tuple[Reading, tuple[float, ...]]:
        further: dict[str, Any] = {name: self.log.number(row[name], line) for name in _FURTHER if row.get(name)}
        if "left_mm" in row:
            reading, pose = self.rover_reading(line, row)
            return reading._replace(**further), pose
        pose = (self.log.number(row["x_mm"], line), 0.0, 0.0) if row["x_mm"] else ()
        battery_v = self.log.number(row["battery_v"], line)
        return Reading(False, False, None, None, 0.0, 0.0, battery_v, "", **further), pose

    def _logged_task(self, settings: Settings, programs: Programs) -> Task:
        return self._outline._replace(
            state=lambda step: self._state,
            reward=lambda step: self._reward,
            ended=(lambda step: self._ended) if "ended" in self.log.columns else None,
            senses=(),
            recover=None,
        )

    def _outline_of_table(self, settings: Settings) -> Task:
        table = q_table.read_table(self.folder)
        return engine_for(settings).task._replace(
            states=table.states,
            actions=table.actions,
            motor_values=[(0.0, 0.0)] * len(table.actions),
            advice=Advice((), [-1] * len(table.states), ()),
            stands_for=(),
            undoes=(),
        )
