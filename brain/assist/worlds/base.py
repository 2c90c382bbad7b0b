"""What every world offers. Arrays have a row for each copy; sticks and actions run from -1 to 1 on every axis."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from brain.assist.settings import AssistedWorldConfig
from brain.neural.network import Array
from hw.support.config import fill
from hw.support.settings import Settings

# MISSED is a time-out that need not be waited for: the lander has come to rest beside the pad.
RUNNING, SUCCESS, CRASH, MISSED, TIMEOUT = range(5)
OUTCOMES = ("", "success", "crash", "missed", "timeout")


class Pilot(ABC):
    """Whoever holds the stick. Unlike the assistant, a pilot may look at the whole world, goal included."""

    def __init__(self, world: WorldBatch, rng: np.random.Generator) -> None:
        self.world, self.rng = world, rng

    def reset(self, which: Array) -> None:  # noqa: B027
        """Forgets the episodes of the copies with these numbers."""

    @abstractmethod
    def sticks(self) -> Array:
        """Called once a step."""


class Shield(ABC):
    """Changes an action that would lead to a crash, whoever chose it. It does not know the goal."""

    def reset(self, which: Array) -> None:  # noqa: B027
        """Forgets the episodes of the copies with these numbers."""

    @abstractmethod
    def filter(self, actions: Array) -> Array:
        """The safe actions nearest to `actions`. Called once a step."""


class WorldBatch(ABC):
    axes: tuple[str, ...]
    observation_names: tuple[str, ...]  # the columns of `observations`
    privileged_names: tuple[str, ...]  # the columns of `privileged`
    step_s: float
    max_steps: int
    scripts: Mapping[str, Callable[[WorldBatch, np.random.Generator], Pilot]]
    key_threshold: float  # the wish beyond which a pilot with keys presses one
    largest_observed = 1000.0  # a recording with a larger number is damaged

    def __init__(self, settings: Settings, count: int, rng: np.random.Generator) -> None:
        """`settings` are flat, as any environment's are, since the rover hands them on to its simulator."""
        self.config, self.count, self.rng = fill(AssistedWorldConfig, settings), count, rng
        self.observations = np.zeros((count, len(self.observation_names)))  # all that the residual may know

    @abstractmethod
    def reset(self, which: Array) -> None:
        """Begins a new episode in the copies with these numbers."""

    @abstractmethod
    def step(self, actions: Array, sticks: Array) -> tuple[Array, Array]:
        """Carries out `actions` where the pilots asked for `sticks`. Returns costs, blind to the goal, and outcomes."""

    @abstractmethod
    def privileged(self) -> Array:
        """What a person sees on the screen beyond `observations`, such as the way to the goal."""

    def view_order(self, hidden: Sequence[int]) -> list[int] | slice:
        """The order that a pilot's view would have if `hidden_observations` were these, as for a clone's sake."""
        return slice(None)

    def own_observations(self) -> Any:
        """For each copy, what a pilot's file is handed."""
        return np.concatenate([self.observations, self.privileged()], axis=1)

    def sticks_for(self, actions: Array) -> Array:
        """From what a pilot's file answers."""
        return actions

    @staticmethod
    def blend(sticks: Array, residuals: Array) -> Array:
        """The actions that are carried out. A world may limit what a residual can do."""
        return (sticks + residuals).clip(-1, 1)

    def new_shield(self) -> Shield | None:
        """None in a world where nothing can be damaged."""
        return None

    def measures(self) -> dict[str, Array]:
        """Figures about the episodes so far that only this world has."""
        return {}


def lengths(rows: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i", rows, rows))
