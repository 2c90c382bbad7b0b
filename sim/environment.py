"""A Gymnasium environment in a robot's place. Its observations are numbered, after being cut into bins if need be."""

from __future__ import annotations

import functools
import itertools
import json
import math
import os
import sys
from typing import Any, NamedTuple

from hw.support.config import config, setting, shared
from hw.support.errors import UserError
from hw.support.settings import Setting
from sim.rng import generator


def _parse_options(table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UserError("options must be a table, as in --set options.is_slippery=false.")
    return table


OPTIONS = Setting("options", {}, "The keywords for gymnasium.make.", parse=_parse_options)


@config
class EnvironmentConfig(NamedTuple):
    environment: str = setting("", "The ID of a Gymnasium environment. --task gymnasium:ID gives it.")
    options: dict[str, Any] = shared(OPTIONS)
    bins: list[int] = setting(
        [10], "Into how many bins a continuous observation is cut: one number, or one each.", 1, 10000
    )
    bins_from: list[float] = setting([], "Where each observation's first bin begins, if not at its lowest value.")
    bins_to: list[float] = setting([], "Where each observation's last bin ends. Values beyond count as in it.")


class Outcome(NamedTuple):
    """What stands in for a robot's reading."""

    observation: int
    points: float
    terminated: bool
    truncated: bool
    episode: int


def make(environment: EnvironmentConfig, **more: Any) -> Any:
    import gymnasium

    if ":" in environment.environment and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # so that MODULE:ID finds a user's own file; last, so that it hides nothing
    try:
        return gymnasium.make(environment.environment, **{**environment.options, **more})
    except Exception as error:  # an environment may raise anything for an option that it does not take
        cause = str(error).partition(" was raised from")[0]
        raise UserError(f"Gymnasium cannot make {environment.environment!r:.80}: {cause:.300}") from None


class Axis(NamedTuple):
    """One number of an observation. A whole one has bins of width 1."""

    low: float
    width: float
    size: int


class Spaces:
    def __init__(self, environment: EnvironmentConfig) -> None:
        from gymnasium import spaces

        env = make(environment)
        if not isinstance(env.action_space, spaces.Discrete):
            raise UserError(f"A Q table needs discrete actions, and {environment.environment} has {env.action_space}.")
        self.first_action, self.actions = int(env.action_space.start), int(env.action_space.n)
        self.is_continuous = isinstance(env.observation_space, spaces.Box)
        self.axes = _bins(env.observation_space, environment) if self.is_continuous else _axes(env.observation_space)
        self.states = math.prod(axis.size for axis in self.axes)
        self.time_limit: int = env.spec.max_episode_steps or 0
        # Gymnasium's own text games publish all their chances, and can so be compiled.
        plain = str(env.spec.entry_point).startswith("gymnasium.envs.toy_text.") and not env.spec.additional_wrappers
        game = env.unwrapped
        self.game: Any = game if plain and hasattr(game, "P") and not getattr(game, "fickle_passenger", False) else None

    def state_names(self) -> list[str]:
        """An observation's own numbers, or those of its bins, counted from 0."""
        firsts = [0 if self.is_continuous else int(axis.low) for axis in self.axes]
        ranges = [range(first, first + axis.size) for first, axis in zip(firsts, self.axes)]
        return [" ".join(map(str, numbers)) for numbers in itertools.product(*ranges)]

    def state_of(self, observation: Any) -> int:
        import numpy as np

        state = 0
        for axis, value in zip(self.axes, np.ravel(observation).tolist(), strict=True):
            if math.isnan(value):
                raise UserError("The environment gave an observation of nan, which belongs in no bin.")
            state = state * axis.size + int(min(axis.size - 1, max(0, (value - axis.low) / axis.width)))
        return state


def spaces_of(environment: EnvironmentConfig) -> Spaces:
    return _spaces_of(json.dumps(environment))


@functools.lru_cache(16)
def _spaces_of(environment: str) -> Spaces:
    return Spaces(EnvironmentConfig(*json.loads(environment)))


def _axes(space: Any) -> list[Axis]:
    from gymnasium import spaces

    if isinstance(space, spaces.Discrete):
        return [Axis(int(space.start), 1, int(space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        return [Axis(low, 1, size) for low, size in zip(space.start.ravel().tolist(), space.nvec.ravel().tolist())]
    if isinstance(space, spaces.Tuple) and all(isinstance(part, spaces.Discrete) for part in space):
        return [axis for part in space for axis in _axes(part)]
    raise UserError(
        f"A Q table needs observations that are whole numbers, or a Box to cut into bins, not {space!s:.200}."
    )


def _bins(box: Any, environment: EnvironmentConfig) -> list[Axis]:
    count = math.prod(box.shape)
    sizes = environment.bins * count if len(environment.bins) == 1 else environment.bins
    lows, highs = environment.bins_from or box.low.ravel().tolist(), environment.bins_to or box.high.ravel().tolist()
    if not len(sizes) == len(lows) == len(highs) == count:
        raise UserError(f"An observation has {count} numbers, so bins, bins_from and bins_to need as many.")
    for number, (low, high) in enumerate(zip(lows, highs), 1):
        if not 0 < high - low < 1e30:
            raise UserError(
                f"Number {number} of an observation runs from {low:g} to {high:g}, which cannot be cut into bins. "
                f"Give the usual range of all {count} with bins_from and bins_to."
            )
    return [Axis(low, (high - low) / size, size) for low, high, size in zip(lows, highs, sizes)]


class Episodes:
    """Plays any environment. Each episode has a seed of its own, so its number and its actions say where it is."""

    def __init__(self, environment: EnvironmentConfig, seed: int, **more: Any) -> None:
        self.env, self._spaces, self._seed = make(environment, **more), spaces_of(environment), seed
        self.begin(1)

    def begin(self, episode: int) -> Outcome:
        observation, _ = self.env.reset(seed=generator(self._seed, f"episode {episode}")[0])
        self.actions: list[int] = []
        self.last = Outcome(self._spaces.state_of(observation), 0.0, False, False, episode)
        return self.last

    def act(self, action: int) -> Outcome:
        observation, points, terminated, truncated, _ = self.env.step(self._spaces.first_action + action)
        if not math.isfinite(points):
            raise UserError(f"The environment gave a reward of {points}, from which nothing can be learned.")
        self.actions.append(action)
        state = self._spaces.state_of(observation)
        self.last = Outcome(state, float(points), bool(terminated), bool(truncated), self.last.episode)
        return self.last
