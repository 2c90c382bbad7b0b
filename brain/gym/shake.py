"""`shake` as a Gymnasium environment."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces

from brain.core.settings import RunSettings
from brain.gym.base import RobotEnv
from brain.shake.episode import reward_of
from brain.shake.moves import CENTRE
from brain.shake.trial import REFILL, REFILL_INSTRUCTION, ShakeTrial
from hw.arm import ArmReading
from hw.support.settings import BY_USER


class ShakeEnv(RobotEnv[ShakeTrial]):
    """An observation is the arm's point, and an action one move; or, if `moves_per_plan` is given, that many.

    The Motoman runs a whole episode as one job, so there the moves are gathered, and the last step runs them all and
    brings the whole reward. A move that is not open at its point stands for the open one at that index, counted round.
    `info` has the `action_mask` and the `actions` really run, filled up with -1 to `moves_per_plan`.
    An episode ends when the bag is empty or the moves are used up. A first job that meets `trouble` is tried once more
    from a refill; any other trouble cuts the episode off.
    """

    resets_each_episode = False  # a refill does that, and a Motoman's first job after a reset is slowed

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self._moves, self._params = self.trial.moves, self.trial.params
        actions, per_plan = len(self._moves.actions), self._params.moves_per_plan
        several = per_plan > 1 and self.settings.set_by.get("moves_per_plan") == BY_USER
        self.observation_space = spaces.Discrete(len(self._moves.state_names))
        self.action_space = spaces.MultiDiscrete([actions] * per_plan) if several else spaces.Discrete(actions)

    def open_trial(self, settings: RunSettings) -> ShakeTrial:
        trial = ShakeTrial(settings)
        trial.params = trial.params._replace(epsilon_start=0.0, epsilon_end=0.0)  # for the log: Tandem explores nothing
        return trial

    def begin_episode(self) -> tuple[int, dict[str, Any]]:
        self._state, self._moves_run = CENTRE, 0
        self._plan: list[int] = []
        self._refill(REFILL_INSTRUCTION)
        return self._state, self._info([])

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self.require_action(action)
        moves_left = max(1, self._params.max_moves - self._moves_run)
        for wanted in np.atleast_1d(action).tolist()[:moves_left]:
            self._plan.append(self.action_made(self._state, wanted))
            self._state = self._moves.leads_to[self._plan[-1]]
        if len(self._plan) < min(self._params.moves_per_plan, moves_left):
            return self._state, 0.0, False, False, self._info([])
        plan, self._plan = self._plan, []
        reading = self._shake(plan)
        if reading.trouble and not self._moves_run:
            self._refill(f"{reading.trouble} {REFILL_INSTRUCTION}")
            reading = self._shake(plan)
        ran = [] if reading.trouble else plan[: len(reading.falls)]
        self._state = self._moves.leads_to[ran[-1]] if ran else self._state
        self._moves_run += len(ran)
        reward = float(sum(map(reward_of, reading.falls[: len(ran)], reading.times_s)))
        ended = not reading.trouble and (not reading.objects_left or self._moves_run >= self._params.max_moves)
        return self._state, reward, ended, bool(reading.trouble), self._info(ran)

    def action_made(self, state: int, action: int) -> int:
        allowed = self._moves.shape.open_actions[state]
        return action if action in allowed else allowed[action % len(allowed)]

    def _refill(self, instruction: str) -> None:
        self.confirm(instruction)
        self.trial.leave_episode()
        step = self.execute(REFILL)
        self._reading: ArmReading = step.reading
        self.tell(step)

    def _shake(self, plan: list[int]) -> ArmReading:
        step = self.execute(self._moves.shake_command(plan))
        self._reading = step.reading
        if self._moves_run < self._params.max_moves:  # an agent may step on after the end
            self.trial.follow_plan(plan)
            self.tell(step)
        return step.reading

    def _info(self, ran: list[int]) -> dict[str, Any]:
        mask, reading = np.zeros(len(self._moves.actions), np.int8), self._reading
        mask[list(self._moves.shape.open_actions[self._state])] = 1
        padded = np.array(ran + [-1] * (self._params.moves_per_plan - len(ran)))
        return {
            "action_mask": mask,
            "actions": padded,
            "objects_left": reading.objects_left,
            "trouble": reading.trouble,
        }
