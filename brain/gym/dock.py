"""`dock` as a Gymnasium environment."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces

from brain.core.settings import RunSettings
from brain.gym.base import RobotEnv
from brain.plan.dock.trial import PUT_DOWN, DockTrial
from hw.rover import NO_ECHO_CM, Reading
from robot.client import Step


class DockEnv(RobotEnv[DockTrial]):
    """An observation is the range in centimetres and the bump flag. Declaring ends an episode; `horizon` cuts it off.

    `info` holds the raw reading, the `belief` by cell, `chance_docked` and the episode's `result`. On a real robot
    nobody measures whether a declaration is right, so it earns 0.
    """

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self.observation_space = spaces.Box(0.0, np.array([NO_ECHO_CM, 1.0], np.float32))
        self.action_space = spaces.Discrete(len(self.trial.actions))

    def open_trial(self, settings: RunSettings) -> DockTrial:
        return DockTrial(settings)

    def begin_episode(self) -> tuple[Any, dict[str, Any]]:
        self.confirm(PUT_DOWN)
        reading = self.robot.read()
        self.tell(Step(("reset", 0), reading, self.robot.truth()))
        return self._seen(reading)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.require_action(action)
        trial, step = self.trial, self.execute(self.trial.commands[int(action)])
        self.tell(step)
        observation, info = self._seen(step.reading)
        gave_up = trial.verdict == "gave_up"
        return observation, trial.reward or 0.0, bool(trial.verdict) and not gave_up, gave_up, info

    def _seen(self, reading: Reading) -> tuple[Any, dict[str, Any]]:
        trial, locator = self.trial, self.trial.locator
        thought = {"belief": locator.by_cell(), "chance_docked": locator.chance_docked(), "result": trial.verdict}
        return np.array([trial.range_cm(reading), reading.bumped], np.float32), self.info_of(reading) | thought
