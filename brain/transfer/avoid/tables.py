"""Scoring and learning Q tables, held as arrays of states by actions with NaN where an action was never tried."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from numpy.random import Generator

from brain.learners.agent import Agent
from brain.neural.network import Array
from brain.transfer.avoid.driving import BUMPED, REWARD, STATE, TRAVEL_MM, Driver
from brain.transfer.world import new_seed

_RUNS, _EPISODES, _ALPHAS = 3, 200, (0.1, 0.01)
_SWEEPS, _TEST_EPISODES = 3, 30


def values_of(agent: Agent) -> Array:
    return np.where(agent.tries, agent.q, np.nan).reshape(-1, agent.actions)


def habits_of(values: Array, exploring: float = 0.0) -> Array:
    """The chance of each action in each state: the best ones share what is not spent on random actions."""
    values = np.nan_to_num(values, nan=-np.inf)
    best = values == values.max(axis=1, keepdims=True)
    return (1 - exploring) * best / best.sum(axis=1, keepdims=True) + exploring / values.shape[1]


def scores_of(logs: Array) -> dict[str, float]:
    return {
        "return": float(logs[:, :, REWARD].sum(axis=1).mean()),
        "collisions_per_1000_steps": float(1000 * logs[:, :, BUMPED].mean()),
        "distance_m": float(logs[:, :, TRAVEL_MM].sum(axis=1).mean() / 1000),
    }


def try_out(drivers: Sequence[Driver], values: Array, seed: int, episodes: int, median: bool = False) -> Array:
    """The logs of episodes driven by the table alone, on each robot in turn."""
    habits, seeds = habits_of(values), range(seed, seed + episodes)
    return np.array([driver.drive(habits, seed, median=median) for driver, seed in zip(cycle(drivers), seeds)])


def learn(drivers: Sequence[Driver], rng: Generator, rival: Array | None = None) -> Array:
    """A few runs of Q-learning, of which the best (or else `rival`) is then polished.

    So coarse a state hides much, and the highest Q value is then often not the best action to take every time.
    """
    tables = [] if rival is None else [rival]
    for _ in range(_RUNS):
        agent = drivers[0].new_agent(new_seed(rng))
        for driver, alpha in zip(cycle(drivers), np.geomspace(*_ALPHAS, _EPISODES)):
            driver.teach(agent, new_seed(rng), alpha)
        tables.append(values_of(agent))
    for _ in range(_SWEEPS):
        seed = new_seed(rng)
        tables = [_polished(drivers, max(tables, key=lambda values: _worth(drivers, values, seed)), seed)]
    return tables[0]


def _worth(drivers: Sequence[Driver], values: Array, seed: int) -> float:
    return scores_of(try_out(drivers, values, seed, _TEST_EPISODES))["return"]


def _polished(drivers: Sequence[Driver], values: Array, seed: int) -> Array:
    """In each state that occurs, tries each action as the best one, by swapping two values, and keeps what pays."""
    worth = _worth(drivers, values, seed)
    for state in np.unique(try_out(drivers, values, seed, _TEST_EPISODES)[:, :, STATE]).astype(int):
        favourite = habits_of(values)[state].argmax()
        unchanged = values
        for action in np.delete(np.arange(values.shape[1]), favourite):
            swapped = unchanged.copy()
            swapped[state, [action, favourite]] = swapped[state, [favourite, action]]
            if (new_worth := _worth(drivers, swapped, seed)) > worth:
                values, worth = swapped, new_worth
    return values
