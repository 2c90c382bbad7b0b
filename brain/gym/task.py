"""Any `Task` as a Gymnasium environment."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from brain.core.bodies import MotorsBody
from brain.core.settings import RunSettings
from brain.core.step import is_over
from brain.engine.setup import Engine
from brain.engine.trial import PUT_BACK, TaskTrial
from brain.files.arm import ArmBody
from brain.gym.base import RobotEnv
from hw.motors import ranges_of
from hw.senses import SENSED, STATUS
from hw.support.errors import UserError
from robot.client import Step

# The distances come where their sensors do.
_OBSERVED = sorted(SENSED, key=lambda name: SENSED.index("ultrasonic_cm" if name == "distance_cm" else name))


class TaskEnv(RobotEnv[TaskTrial]):
    """Observations are rows of the Q table and actions its columns.

    An episode ends when the task's `ended` says so, and is cut off by its time limit or after `steps`.
    `info` holds the raw reading.
    """

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self._task = self.trial.engine.task
        self.observation_space = spaces.Discrete(len(self._task.states))
        self.action_space = spaces.Discrete(len(self._task.actions))

    def open_trial(self, settings: RunSettings) -> TaskTrial:
        return TaskTrial(Engine(settings | {"teacher": ""}))

    def begin_episode(self) -> tuple[Any, dict[str, Any]]:
        run = self.trial.run
        while self.robot.real and is_over(run.now) and self.trial.plan() != PUT_BACK:
            self.tell(self.execute(self.trial.plan()))
        if is_over(run.now):
            self.confirm(self._task.body.put_back_instruction)
        if self.robot.real and self.settings.run.body == "arm":  # which nobody can carry
            self.execute(PUT_BACK)
        run.memory.update(self.trial.engine.first_memory())
        reading = self.robot.read()
        self.tell(Step(PUT_BACK, reading, self.robot.truth()))
        return self.observation(reading), self.info_of(reading)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.require_action(action)
        return self.make(int(action), self.trial.commands[int(action)])

    def make(self, action: int, command: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Carries out `command`, which the task takes for `action`."""
        step, now = self.execute(command), self.trial.run.now
        self.trial.run.agent.choice.action, self.trial.run.agent.choice.explored = action, False
        self.tell(step._replace(command=self.trial.commands[action]))
        cut_off = now.cut_off or now.number >= self.trial.total
        return self.observation(step.reading), now.reward, now.ended, cut_off, self.info_of(step.reading)

    def observation(self, reading: Any) -> Any:
        return self.trial.run.now.state

    def action_made(self, state: int, action: int) -> int:
        return action


class ContinuousTaskEnv(TaskEnv):
    """An observation is the raw `senses`. An action is each motor's share, from -1 to 1, of `full_speed`.

    For a body with its own motors, -1 to 1 spans each one's limits instead, and for the arm its actions' moves.
    A colour is LEGO's number for it.
    The reward is the task's own, for whichever of its actions is nearest.
    """

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        task = self._task
        if task.has_manoeuvres:
            self.close()
            raise UserError("Actions that are distances or angles have no speeds to vary. Leave continuous out.")
        body, table = task.body, task.body.table
        order = body.fields if isinstance(body, ArmBody) else _OBSERVED
        self.senses = [name for name in order if name in body.fields and table[name].sense != STATUS]
        self.full_speed = max(abs(value) for values in task.motor_values for value in values)
        self._spans = [(-self.full_speed, self.full_speed)] * 2
        if isinstance(body, MotorsBody):
            self._spans = [(low, high) for _, low, high in ranges_of(self.settings)]
        elif isinstance(body, ArmBody):
            self._spans = [(min(values), max(values)) for values in zip(*task.motor_values)]
        low, high = np.array([(table[name].low, table[name].high) for name in self.senses], np.float32).T
        self.observation_space = spaces.Box(low, high)
        self.action_space = spaces.Box(-1, 1, (len(task.motor_values[0]),), np.float32)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.require_action(np.asarray(action, np.float32))
        values = [(low + high) / 2 + (high - low) / 2 * float(share) for (low, high), share in zip(self._spans, action)]
        known = self._task.motor_values
        if isinstance(self._task.body, ArmBody):  # no farther than the longest action, and a grip is all or nothing
            longest_mm, length_mm = max(math.hypot(*each[:3]) for each in known), math.hypot(*values[:3])
            values = [mm * min(1.0, longest_mm / (length_mm or 1.0)) for mm in values[:3]] + [float(round(values[3]))]
        nearest = min(range(len(known)), key=lambda each: math.dist(known[each], values))
        config = self.trial.engine.config.step
        return self.make(nearest, self._task.body.command(values, config.step_s, config.flow))

    def observation(self, reading: Any) -> Any:
        body = self._task.body
        sensed = dict(zip(body.sensed_names, body.sense(reading, self.trial.engine.params.ultrasonic)))
        return np.array([sensed[name] for name in self.senses], np.float32)


def open_task_env(continuous: bool = False, **given: Any) -> TaskEnv:
    return ContinuousTaskEnv(**given) if continuous else TaskEnv(**given)
