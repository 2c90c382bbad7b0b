"""Any Gymnasium environment with continuous actions, of which the assistant knows nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from brain.assist.settings import ENVIRONMENT, AssistConfig, OutsideConfig
from brain.assist.user_code import function_in
from brain.assist.worlds.base import CRASH, RUNNING, SUCCESS, TIMEOUT, WorldBatch
from brain.neural.network import Array
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim.environment import EnvironmentConfig, make

_USUAL_STEPS, _USUAL_FPS = 1000, 50
_MAX_OBSERVED = 1000
COST = "cost(observation, action, next_observation, terminated)"


class Environment(WorldBatch):
    """The stick's -1 to 1 spans the action's bounds. The cost is the reward's negative, unless a file gives one.

    An episode is a success if `info["is_success"]` says so or, without that, if it terminates with a reward above 0.
    """

    scripts = {}
    key_threshold = 0.4
    largest_observed = 1e15  # its units are unknown, but a square must fit the networks' float32

    def __init__(self, settings: Settings, count: int, rng: np.random.Generator) -> None:
        name, outside = fill(AssistConfig, settings).world[len(ENVIRONMENT) :], fill(OutsideConfig, settings)
        self.envs = [make(EnvironmentConfig(name, outside.options)) for _ in range(count)]
        env = self.envs[0]
        self._observation_space = env.observation_space
        self._space, size = _action_space_of(env, name), _observation_size_of(env, name)
        if max(outside.hidden_observations, default=0) >= size:
            raise UserError(f"hidden_observations must be from 0 to {size - 1}, since {name} observes {size} numbers.")
        self._hidden = sorted(set(outside.hidden_observations))
        self._shown = [index for index in range(size) if index not in self._hidden]
        self.axes = tuple(map(str, range(self._space.low.size)))
        self.observation_names = tuple(f"observation_{index}" for index in self._shown)
        self.privileged_names = tuple(f"observation_{index}" for index in self._hidden)
        self.step_s = 1 / (env.metadata.get("render_fps") or _USUAL_FPS)
        self.max_steps = env.spec.max_episode_steps or _USUAL_STEPS
        super().__init__(settings, count, rng)
        self._cost = function_in(outside.cost_file, COST, 1) if outside.cost_file else None
        self._raw: list[Any] = [None] * count
        self._flat, self._returns = np.zeros((count, size)), np.zeros(count)
        self._outcomes = np.full(count, RUNNING)

    def reset(self, which: Array) -> None:
        for copy in which:
            self._see(copy, self.envs[copy].reset(seed=int(self.rng.integers(2**31)))[0])
        self._outcomes[which], self._returns[which] = RUNNING, 0.0
        self._show()

    def step(self, actions: Array, sticks: Array) -> tuple[Array, Array]:
        low, high, costs = self._space.low, self._space.high, np.zeros(self.count)
        own = (low + (high - low) * (actions.reshape(-1, *low.shape) + 1) / 2).astype(self._space.dtype).clip(low, high)
        for copy in np.flatnonzero(self._outcomes == RUNNING).tolist():
            observation, reward, terminated, truncated, info = self.envs[copy].step(own[copy])
            costs[copy] = self._cost(self._raw[copy], own[copy], observation, terminated)[0] if self._cost else -reward
            self._returns[copy] += reward
            self._see(copy, observation)
            if terminated or truncated:
                succeeded = info.get("is_success", terminated and reward > 0)
                self._outcomes[copy] = SUCCESS if succeeded else CRASH if terminated else TIMEOUT
        self._show()
        return costs, self._outcomes.copy()

    def privileged(self) -> Array:
        return self._flat[:, self._hidden]

    def measures(self) -> dict[str, Array]:
        return {"return": self._returns}

    def view_order(self, hidden: Sequence[int]) -> list[int]:
        viewed = self._shown + self._hidden
        return sorted(range(len(viewed)), key=lambda place: (viewed[place] in hidden, viewed[place]))

    def own_observations(self) -> Any:
        return self._raw

    def sticks_for(self, actions: Array) -> Array:
        low, high = self._space.low.ravel(), self._space.high.ravel()
        return 2 * (actions - low) / (high - low) - 1

    def _show(self) -> None:
        if not ((abs(self._flat) <= self.largest_observed).all() and np.isfinite(self._returns).all()):
            raise UserError("The environment gave nan, or too large a number, as an observation or a reward.")
        self.observations = self._flat[:, self._shown]

    def _see(self, copy: int, observation: Any) -> None:
        self._raw[copy] = observation
        self._flat[copy] = np.asarray(spaces.flatten(self._observation_space, observation))


def _action_space_of(env: Any, name: str) -> spaces.Box:
    space = env.action_space
    if not (isinstance(space, spaces.Box) and space.is_bounded() and (space.low < space.high).all()):
        raise UserError(f"An assistant needs continuous actions with bounds, and {name} has {space!s:.100}.")
    return space


def _observation_size_of(env: Any, name: str) -> int:
    size = spaces.flatdim(env.observation_space) if env.observation_space.is_np_flattenable else 0
    if not 0 < size <= _MAX_OBSERVED:
        raise UserError(f"An assistant takes up to {_MAX_OBSERVED} numbers, and no pictures. {name} gives others.")
    return size
