"""A domain as tables, which is the one form that beliefs and searches read, and the rules that simulate it."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from brain.compiled import compile_rule
from sim.rng import normal, uniform
from sim.rules import Floats, Ints, rule

Records: TypeAlias = Any  # a numpy record array, or one of its records

ENDED = -1  # the next state of an outcome that ends the episode
OUTCOME = np.dtype([("chance", "f8"), ("next", "i8"), ("reward", "f8")])
SIGNAL = np.dtype([(name, "f8") for name in ("centre", "sigma", "wild", "span", "blank")])
# An exact match with a noiseless signal outweighs any density, since a noisy one never hits a given number.
_EXACT_DENSITY = 1e12

compiled = functools.cache(compile_rule)


class Model(NamedTuple):
    first: Ints  # action a in state s has the outcomes from first[a * states + s] up to the next entry
    outcomes: Records
    signals: Records  # [action, next state, axis]; see `brain.plan.domain.Signal`
    rewards: Floats  # [action, state], averaged over the outcomes
    q: Floats  # [action, state], for an agent that always knows its state
    start: Floats
    discount: float
    horizon: int
    search_depth: int


def make_model(
    counts: Ints, outcomes: Records, signals: Records, start: Floats, discount: float, horizon: int, search_depth: int
) -> Model:
    """`counts[action, state]` says how many of the `outcomes`, in their order, belong to that pair."""
    first = np.concatenate([[0], np.cumsum(counts)])
    rewards = np.add.reduceat(outcomes["chance"] * outcomes["reward"], first[:-1]).reshape(counts.shape)
    tables = first, outcomes.view(np.recarray), signals.view(np.recarray), rewards, rewards
    model = Model(*tables, start / start.sum(), float(discount), int(horizon), int(search_depth))
    return model._replace(q=action_values(model, np.max))


def action_values(model: Model, choose: Any) -> Floats:
    """Exact values over the horizon when later actions are the best (`np.max`) or random (`np.mean`)."""
    states = len(model.start)
    chances = np.where(model.outcomes.next == ENDED, 0.0, model.outcomes.chance)
    moves = csr_array((chances, np.maximum(model.outcomes.next, 0), model.first), shape=(model.rewards.size, states))
    q = model.rewards
    for _ in range(model.horizon - 1):
        q = model.rewards + model.discount * (moves @ choose(q, axis=0)).reshape(q.shape)
    return q


def bounds(model: Model) -> dict[str, float]:
    """Exact mean returns: two that no planner can beat, and that of random actions."""
    return {
        "state_known": float(model.q.max(axis=0) @ model.start),
        "state_known_after_one_step": float((model.q @ model.start).max()),
        "random": float(action_values(model, np.mean).mean(axis=0) @ model.start),
    }


def records(shape: Any, dtype: np.dtype[Any]) -> Records:
    """Records yet to be filled. The system provides their memory only as it is used, so spare room costs nothing."""
    return np.empty(shape, dtype).view(np.recarray)


@rule
def outcomes_of(model: Model, state: int, action: int) -> range:
    pair = action * len(model.start) + state
    return range(model.first[pair], model.first[pair + 1])


@rule
def draw_outcome(model: Model, state: int, action: int, rng: Ints) -> tuple[int, float]:
    """The next state, or ENDED, and the reward."""
    left, index = uniform(rng), 0
    for index in outcomes_of(model, state, action):
        left -= model.outcomes[index].chance
        if left < 0.0:
            break
    return model.outcomes[index].next, model.outcomes[index].reward


@rule
def draw_observation(model: Model, state: int, action: int, rng: Ints, observation: Floats) -> None:
    for axis in range(len(observation)):
        signal = model.signals[action, state, axis]
        if signal.blank > 0.0 and uniform(rng) < signal.blank:
            observation[axis] = math.inf
        elif signal.wild > 0.0 and uniform(rng) < signal.wild:
            observation[axis] = signal.span * uniform(rng)
        else:
            observation[axis] = signal.centre + (signal.sigma * normal(rng) if signal.sigma > 0.0 else 0.0)


@rule
def density(signal: Records, value: float) -> float:
    """May exceed 1. The factor 1/σ matters, because σ differs between states."""
    if value == math.inf:
        return signal.blank
    if signal.sigma > 0.0:
        z = (value - signal.centre) / signal.sigma
        usual = math.exp(-0.5 * z * z) / (math.sqrt(2.0 * math.pi) * signal.sigma)
    else:
        usual = _EXACT_DENSITY if value == signal.centre else 0.0
    if signal.wild > 0.0:
        usual = (1.0 - signal.wild) * usual + (signal.wild / signal.span if 0.0 <= value <= signal.span else 0.0)
    return (1.0 - signal.blank) * usual


@rule
def chance_up_to(signal: Records, limit: float) -> float:
    """The chance of reading at most `limit`."""
    if limit == math.inf:
        return 1.0
    if signal.sigma > 0.0:
        usual = 0.5 * math.erfc((signal.centre - limit) / (math.sqrt(2.0) * signal.sigma))
    else:
        usual = 1.0 if signal.centre <= limit else 0.0
    wild = min(max(limit / signal.span, 0.0), 1.0)
    return (1.0 - signal.blank) * ((1.0 - signal.wild) * usual + signal.wild * wild)
