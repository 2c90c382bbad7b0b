"""Any `Task` as a Gymnasium environment."""

from __future__ import annotations

import json
import math
from typing import Any

import numpy as np
from gymnasium import spaces

from brain.core.task import TaskStep
from brain.engine.lookup import engine_for
from brain.engine.trial import PUT_BACK, PUT_BACK_CHORE, TaskTrial
from brain.gym.base import RobotEnv
from hw.motors import ranges_of
from hw.rover import NO_ECHO_CM
from hw.support.settings import Settings
from robot.client import Step

_SENSES = TaskStep._fields[: TaskStep._fields.index("action")]
_RANGES = {
    **dict.fromkeys(("bumped", "touching"), (0, 1)),
    **dict.fromkeys(("distance_cm", "ultrasonic_cm"), (0, NO_ECHO_CM)),
    **{name: (0, 100) for name in _SENSES if name.endswith("_percent")},
}
_ANY_NUMBER = (-1e6, 1e6)


class TaskEnv(RobotEnv[TaskTrial]):
    """Observations are rows of the Q table and actions its columns.

    An episode ends when the task's `ended` says so, and is cut off after `steps`. `info` holds the raw reading.
    """

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self._task = self.trial.engine.task
        self.observation_space = spaces.Discrete(len(self._task.states))
        self.action_space = spaces.Discrete(len(self._task.actions))

    def open_trial(self, settings: Settings) -> TaskTrial:
        return TaskTrial(engine_for(settings))

    def begin_episode(self) -> tuple[Any, dict[str, Any]]:
        run = self.trial.run
        while self.robot.real and run.now.ended and self.trial.plan() != PUT_BACK:
            self.tell(self.execute(self.trial.plan()))
        if run.now.ended:
            self.confirm(PUT_BACK_CHORE)
        run.memory.update(json.loads(json.dumps(self._task.memory)))
        reading = self.robot.read()
        self.tell(Step(PUT_BACK, reading, self.robot.truth()))
        return self.observation(reading), reading._asdict()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.require_action(action)
        return self.make(int(action), self.trial.commands[int(action)])

    def make(self, action: int, command: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Carries out `command`, which the task takes for `action`."""
        step, now = self.execute(command), self.trial.run.now
        self.trial.run.agent.choice.action, self.trial.run.agent.choice.explored = action, False
        self.tell(step._replace(command=self.trial.commands[action]))
        cut_off = now.number >= self.settings["steps"]
        return self.observation(step.reading), now.reward, now.ended, cut_off, step.reading._asdict()

    def observation(self, reading: Any) -> Any:
        return self.trial.run.now.state

    def action_made(self, state: int, action: int) -> int:
        return action


class ContinuousTaskEnv(TaskEnv):
    """An observation is the raw `senses`. An action is each motor's share, from -1 to 1, of `full_speed`.

    For a body with its own motors, -1 to 1 spans each one's limits instead. A colour is LEGO's number for it.
    The reward is the task's own, for whichever of its actions is nearest.
    """

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        task = self._task
        self.senses = [name for name in _SENSES if name in (*task.senses, "left_mm", "right_mm")]
        self.full_speed = max(abs(value) for values in task.motor_values for value in values)
        limits = ranges_of(self.settings) if "motors" in self.settings else ()
        self._spans = [(low, high) for _, low, high in limits] or [(-self.full_speed, self.full_speed)] * 2
        self._sensed = task.body.senser(task.senses, self.settings)
        low, high = np.array([_RANGES.get(name, _ANY_NUMBER) for name in self.senses], np.float32).T
        self.observation_space = spaces.Box(low, high)
        self.action_space = spaces.Box(-1, 1, (len(task.motor_values[0]),), np.float32)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.require_action(np.asarray(action, np.float32))
        values = [(low + high) / 2 + (high - low) / 2 * float(share) for (low, high), share in zip(self._spans, action)]
        known = self._task.motor_values
        nearest = min(range(len(known)), key=lambda each: math.dist(known[each], values))
        return self.make(nearest, self._task.body.command(values, self.settings))

    def observation(self, reading: Any) -> Any:
        sensed = {**dict(zip(_SENSES, self._sensed(reading))), "colour": reading.colour, "colour2": reading.colour2}
        return np.array([sensed[name] for name in self.senses], np.float32)


def open_task_env(continuous: bool = False, **given: Any) -> TaskEnv:
    return ContinuousTaskEnv(**given) if continuous else TaskEnv(**given)
