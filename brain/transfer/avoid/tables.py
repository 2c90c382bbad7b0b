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
_HEATS = (8, 24, 56, 120)  # episodes after which a race may end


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
    return np.array([drivers[each % len(drivers)].drive(habits, each, median=median) for each in seeds])


def learn(drivers: Sequence[Driver], rng: Generator, start: Array | None = None) -> Array:
    """Polishes the best of a few tables from Q-learning, and also `start`, and then the better of the two again.

    So coarse a state hides much, and the highest Q value is then often not the best action to take every time.
    """

    def best_of(tables: list[Array]) -> Array:
        seed = new_seed(rng)
        return max(tables, key=lambda values: _returns(drivers, values, seed, _HEATS[-1]).mean())

    learned = best_of([_q_learned(drivers, rng) for _ in range(_RUNS)])
    tables = [learned] if start is None else [start, np.where(np.isnan(learned).all(axis=1)[:, None], start, learned)]
    best = best_of([_polished(drivers, values, new_seed(rng)) for values in tables])
    return _polished(drivers, best, new_seed(rng))


def _q_learned(drivers: Sequence[Driver], rng: Generator) -> Array:
    agent = drivers[0].new_agent(new_seed(rng))
    for driver, alpha in zip(cycle(drivers), np.geomspace(*_ALPHAS, _EPISODES)):
        driver.teach(agent, new_seed(rng), alpha)
    return values_of(agent)


def _returns(drivers: Sequence[Driver], values: Array, seed: int, episodes: int) -> Array:
    return try_out(drivers, values, seed, episodes)[:, :, REWARD].sum(axis=1)


def _polished(drivers: Sequence[Driver], values: Array, seed: int) -> Array:
    """In each state that occurs, tries each action as the best one, by swapping two values, and keeps what pays."""
    logs = try_out(drivers, values, seed, _HEATS[-1])
    returns = logs[:, :, REWARD].sum(axis=1)
    # From the last state back, so that the rows for lost echoes are mended before the others make up for them.
    for state in np.unique(logs[:, :, STATE]).astype(int)[::-1]:
        favourite, unchanged = habits_of(values)[state].argmax(), values
        for action in np.delete(np.arange(values.shape[1]), favourite):
            swapped = unchanged.copy()
            swapped[state, [action, favourite]] = swapped[state, [favourite, action]]
            if (better := _race(drivers, swapped, seed, returns)) is not None:
                values, returns = swapped, better
    return values


def _race(drivers: Sequence[Driver], values: Array, seed: int, to_beat: Array) -> Array | None:
    """The table's returns, if they beat the others' by more than luck would. A clear loser is dropped early."""
    returns = np.empty(0)
    for episodes in _HEATS:
        returns = np.append(returns, _returns(drivers, values, seed + len(returns), episodes - len(returns)))
        gains = returns - to_beat[:episodes]
        luck = gains.std() / episodes**0.5
        if gains.mean() < -luck:
            return None
    return returns if gains.mean() > luck else None
