"""`avoid` as a Gymnasium environment."""

from __future__ import annotations

from typing import Any

from gymnasium import spaces

from brain.avoid import rules
from brain.avoid.trial import NOTHING, state_from
from brain.gym import RobotEnv
from hw.support.errors import UserError


class AvoidEnv(RobotEnv):
    """Observations are rows of the Q table and actions its columns. It never ends, and is cut off after `steps`.

    `info` holds the raw reading.
    """

    task_name = "avoid"

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self._task = rules.make_task(self.settings)
        self.observation_space = spaces.Discrete(len(rules.state_names(self.settings)))
        self.action_space = spaces.Discrete(len(self.settings["actions"]))

    def begin_episode(self) -> tuple[int, dict[str, Any]]:
        reading = self.robot.read()
        self._state, self._steps = state_from(self._task, reading, NOTHING, 0), 0
        return self._state, reading._asdict()

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if action not in self.action_space:
            raise UserError(f"{action!r} is not in the action space {self.action_space}.")
        task, action = self._task, int(action)
        reading = self.robot.drive(task.left_mm_s[action], task.right_mm_s[action], task.step_s)
        self._state = state_from(task, reading, self._state, action)
        self._steps += 1
        reward = rules.reward_of(task, action, reading.bumped)
        return self._state, reward, False, self._steps >= self.settings["steps"], reading._asdict()
