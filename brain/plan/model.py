"""A domain as tables, which is the one form that beliefs and searches read, and the rules that simulate it."""

from __future__ import annotations

import collections
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from brain.jit.compiler import compile_rule
from sim.rng import normal, uniform
from sim.rules import Floats, Ints, rule

Records: TypeAlias = Any  # a numpy record array, or one of its records

NONE = -1  # in place of an index
MAX_TABLE_BYTES = 200_000_000  # of any one table of a planner
ENDED = -1  # the next state of an outcome that ends the episode
OUTCOME = np.dtype([("chance", "f8"), ("next", "i8"), ("reward", "f8")])
SIGNAL = np.dtype([(name, "f8") for name in ("centre", "sigma", "wild", "span", "blank")])
# An exact match with a noiseless signal outweighs any density, since a noisy one never hits a given number.
_EXACT_DENSITY = 1e12
_PEAK_DENSITY = 1 / math.sqrt(2 * math.pi)  # of a standard normal
_INTERPRETED_STEPS = 20_000  # take less time than compiling even a small rule

compiled = functools.cache(compile_rule)
_steps_asked: collections.Counter[Any] = collections.Counter()  # by rule, since a program's small jobs add up


def compiled_if_long(function: Callable[..., Any], steps: int) -> Callable[..., Any]:
    """For a job of so many `steps` of the rule's inner loop. The rule is compiled once they would repay that."""
    _steps_asked[function] += steps
    return compiled(function) if _steps_asked[function] > _INTERPRETED_STEPS else function


class Model(NamedTuple):
    first: Ints  # action a in state s has the outcomes from first[a * states + s] up to the next entry
    outcomes: Records
    signals: Records  # [sensor, next state, axis], see `brain.plan.domain.Signal`; no axes if observations are discrete
    emissions: Floats  # [action, observation, next state]: the chance of each discrete observation, if there are any
    rewards: Floats  # [action, state], averaged over the outcomes
    q: Floats  # [action, state], for an agent that always knows its state
    start: Floats
    discount: float
    horizon: int
    search_depth: int


def make_model(
    counts: Ints, outcomes: Records, sensor: np.ndarray, start: Floats, discount: float, horizon: int, search_depth: int
) -> Model:
    """`counts[action, state]` says how many of the `outcomes`, in their order, belong to that pair.

    `sensor[action, next state]` holds a SIGNAL for each axis, or the chance of each discrete observation.
    """
    if sensor.dtype == SIGNAL:
        signals, chances = sensor, np.zeros((*counts.shape, 0))
    else:
        signals, chances = np.zeros((*counts.shape, 0), SIGNAL), sensor
    if (signals == signals[0]).all():
        signals = signals[:1].copy()  # which then fit the processor's cache
    emissions = np.ascontiguousarray(chances.transpose(0, 2, 1))
    first = np.concatenate([[0], np.cumsum(counts)])
    rewards = np.add.reduceat(outcomes["chance"] * outcomes["reward"], first[:-1]).reshape(counts.shape)
    tables = first, outcomes.view(np.recarray), signals.view(np.recarray), emissions, rewards, rewards
    model = Model(*tables, start / start.sum(), float(discount), int(horizon), int(search_depth))
    return model._replace(q=np.asfortranarray(action_values(model, np.max)))  # roll-outs read it by state


def with_noise(model: Model, factor: float) -> Model:
    """`model` with every σ multiplied by `factor`."""
    signals = model.signals.copy()
    signals["sigma"] *= factor
    return model._replace(signals=signals)


def observation_size(model: Model) -> int:
    """An observation is an array: a number for each axis, or just the index of a discrete observation."""
    return max(model.signals.shape[2], 1)


def transitions(model: Model) -> csr_array:
    """[action * states + state, next state]. What a row lacks to 1 is the chance that the episode ends."""
    chances = np.where(model.outcomes.next == ENDED, 0.0, model.outcomes.chance)
    shape = model.rewards.size, len(model.start)
    return csr_array((chances, np.maximum(model.outcomes.next, 0), model.first.copy()), shape=shape)


def action_values(model: Model, choose: Callable[..., Floats]) -> Floats:
    """Exact values over the horizon when later actions are the best (`np.max`) or random (`np.mean`)."""
    moves, q = transitions(model), model.rewards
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


def records(shape: int | tuple[int, ...], dtype: np.dtype[Any]) -> Records:
    """Records yet to be filled. The system provides their memory only as it is used, so spare room costs nothing."""
    return np.empty(shape, dtype).view(np.recarray)


@rule
def is_discrete(model: Model) -> bool:
    return model.emissions.shape[1] > 0


@rule
def sensor_of(model: Model, action: int) -> int:
    """Which of the tables of signals applies after `action`. There is only one if all actions sense alike."""
    return min(action, len(model.signals) - 1)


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
    if is_discrete(model):
        left = uniform(rng)
        for index in range(model.emissions.shape[1]):
            chance = model.emissions[action, index, state]
            if chance > 0.0 and left >= 0.0:
                observation[0] = index
            left -= chance
    for axis in range(model.signals.shape[2]):
        signal = model.signals[sensor_of(model, action), state, axis]
        if signal.blank > 0.0 and uniform(rng) < signal.blank:
            observation[axis] = math.inf
        elif signal.wild > 0.0 and uniform(rng) < signal.wild:
            observation[axis] = signal.span * uniform(rng)
        else:
            observation[axis] = signal.centre + (signal.sigma * normal(rng) if signal.sigma > 0.0 else 0.0)


@rule
def likelihood(model: Model, state: int, action: int, observation: Floats) -> float:
    if is_discrete(model):
        listed = 0 <= observation[0] < model.emissions.shape[1]
        return model.emissions[action, int(observation[0]), state] if listed else 0.0
    product = 1.0
    for axis in range(len(observation)):
        product *= density(model.signals[sensor_of(model, action), state, axis], observation[axis])
    return product


@rule
def chance_between(model: Model, state: int, action: int, axis: int, low: float, high: float) -> float:
    """The chance that one number of the observation is above `low` and at most `high`."""
    if not is_discrete(model):
        signal = model.signals[sensor_of(model, action), state, axis]
        return cdf(signal, high) - cdf(signal, low)
    total = 0.0
    for index in range(model.emissions.shape[1]):
        if low < index <= high:
            total += model.emissions[action, index, state]
    return total


@rule
def density(signal: Records, value: float) -> float:
    """The probability density of a reading. The factor 1/σ matters, because σ differs between states."""
    if value == math.inf:
        return signal.blank
    if signal.sigma > 0.0:
        precision = 1.0 / signal.sigma
        z = (value - signal.centre) * precision
        usual = math.exp(-0.5 * z * z) * precision * _PEAK_DENSITY
    else:
        usual = _EXACT_DENSITY if value == signal.centre else 0.0
    if signal.wild > 0.0:
        usual = (1.0 - signal.wild) * usual + (signal.wild / signal.span if 0.0 <= value <= signal.span else 0.0)
    return (1.0 - signal.blank) * usual


@rule
def cdf(signal: Records, limit: float) -> float:
    """The chance of reading at most `limit`."""
    if limit == math.inf:
        return 1.0
    if signal.sigma > 0.0:
        usual = 0.5 * math.erfc((signal.centre - limit) / (math.sqrt(2.0) * signal.sigma))
    else:
        usual = 1.0 if signal.centre <= limit else 0.0
    wild = min(max(limit / signal.span, 0.0), 1.0)
    return (1.0 - signal.blank) * ((1.0 - signal.wild) * usual + signal.wild * wild)
