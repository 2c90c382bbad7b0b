"""Beliefs: the chance of each state, updated by Bayes' rule. Only the states that are still possible cost time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from brain.plan.model import (
    ENDED,
    Model,
    Records,
    compiled_if_long,
    density,
    draw_observation,
    is_discrete,
    likelihood,
    outcomes_of,
    sensor_of,
)
from sim.rng import below, uniform
from sim.rules import Floats, Ints, rule

# An observation with less density than this, about 13 σ from every state believed in, counts as impossible.
IMPOSSIBLE = 1e-40
# Inside a search, states less likely than this are forgotten.
NEGLIGIBLE = 1e-4
_TIE = 1e-9


class Belief(NamedTuple):
    """The first `size[0]` states and weights count. The other two arrays are working space."""

    size: Ints
    states: Ints
    weights: Floats
    arrivals: Ints
    arrived: Floats  # by state; all zero between calls


def new_belief(chances: Floats) -> Belief:
    count = len(chances)
    belief = Belief(np.zeros(1, int), np.zeros(count, int), np.zeros(count), np.zeros(count + 1, int), np.zeros(count))
    set_chances(belief, chances)
    return belief


def set_chances(belief: Belief, chances: Floats) -> None:
    possible = np.flatnonzero(chances)
    size = belief.size[0] = len(possible)
    belief.states[:size], belief.weights[:size] = possible, chances[possible] / chances.sum()


def chances_of(belief: Belief) -> Floats:
    chances, size = np.zeros(len(belief.states)), belief.size[0]
    chances[belief.states[:size]] = belief.weights[:size]
    return chances


def update(model: Model, belief: Belief, action: int, observation: Floats) -> bool:
    """The exact belief after a real step that did not end the episode. Says whether the observation was possible.

    After an impossible one the belief starts again from the states that explain it. If none does, it is ignored.
    """
    return compiled_if_long(bayes_update, update_steps(model))(model, belief, action, np.asarray(observation, float))


def update_steps(model: Model) -> int:
    """Of an update's inner loop, if every state is possible."""
    return len(model.outcomes) // len(model.q)


@rule
def bayes_update(model: Model, belief: Belief, action: int, observation: Floats) -> bool:
    predict(model, belief, action, belief)
    evidence = 0.0
    for i in range(belief.size[0]):
        evidence += belief.weights[i] * likelihood(model, belief.states[i], action, observation)
    possible = explained = evidence > IMPOSSIBLE
    if not possible:
        for state in range(len(model.start)):
            explained = explained or likelihood(model, state, action, observation) > IMPOSSIBLE
        if explained or belief.size[0] == 0:
            belief.size[0] = len(model.start)
            for state in range(len(model.start)):
                belief.states[state], belief.weights[state] = state, 1.0
    if explained:
        reweight(model, belief, action, observation)
    normalise(belief, 0.0)
    return possible


@rule
def predict(model: Model, prior: Belief, action: int, belief: Belief) -> float:
    """Fills `belief`, which may be `prior` itself, with the weights after `action`. Returns the chance of going on."""
    count, going_on = 0, 0.0
    for i in range(prior.size[0]):
        for index in outcomes_of(model, prior.states[i], action):
            outcome = model.outcomes[index]
            weight = prior.weights[i] * outcome.chance
            if outcome.next != ENDED and weight > 0.0:
                belief.arrivals[count] = outcome.next
                count += belief.arrived[outcome.next] == 0.0  # an `if` here is mispredicted half the time
                belief.arrived[outcome.next] += weight
                going_on += weight
    for i in range(count):
        state = belief.arrivals[i]
        belief.states[i], belief.weights[i] = state, belief.arrived[state]
        belief.arrived[state] = 0.0
    belief.size[0] = count
    return going_on


@rule
def reweight(model: Model, belief: Belief, action: int, observation: Floats) -> None:
    if is_discrete(model):
        for i in range(belief.size[0]):
            belief.weights[i] *= model.emissions[action, int(observation[0]), belief.states[i]]
    signals = model.signals[sensor_of(model, action)]
    for axis in range(signals.shape[1]):
        known, factor = signals[0, axis], density(signals[0, axis], observation[axis])
        for i in range(belief.size[0]):
            signal = signals[belief.states[i], axis]
            if not _are_alike(signal, known):
                known, factor = signal, density(signal, observation[axis])
            belief.weights[i] *= factor


@rule
def _are_alike(one: Records, other: Records) -> bool:
    is_same_bell = one.centre == other.centre and one.sigma == other.sigma
    return is_same_bell and one.wild == other.wild and one.span == other.span and one.blank == other.blank


@rule
def normalise(belief: Belief, negligible: float) -> None:
    """Makes the weights add up to 1, dropping those up to `negligible` times the largest."""
    largest, total, kept = 0.0, 0.0, 0
    for i in range(belief.size[0]):
        largest = max(largest, belief.weights[i])
    for i in range(belief.size[0]):
        weight = belief.weights[i]
        is_kept = weight > negligible * largest
        belief.states[kept], belief.weights[kept] = belief.states[i], weight
        total += weight * is_kept
        kept += is_kept
    for i in range(kept):
        belief.weights[i] /= total
    belief.size[0] = kept


@rule
def resample(belief: Belief, states: Ints, weights: Floats, particles: int, rng: Ints) -> None:
    """Makes `belief` a copy of these states, thinned by systematic resampling if they outnumber `particles`."""
    if len(states) <= particles:
        for i in range(len(states)):
            belief.states[i], belief.weights[i] = states[i], weights[i]
        belief.size[0] = len(states)
        return
    kept, drawn, due, share = 0, 0, uniform(rng), 1.0 / particles
    for i in range(len(states)):
        due += weights[i] * particles
        copies = int(due) - drawn
        belief.states[kept], belief.weights[kept] = states[i], copies * share
        drawn += copies
        kept += copies > 0
    belief.size[0] = kept


@rule
def copy_belief(belief: Belief, source: Belief, particles: int, rng: Ints) -> None:
    size = source.size[0]
    resample(belief, source.states[:size], source.weights[:size], particles, rng)


@rule
def draw_state(belief: Belief, total: float, rng: Ints) -> int:
    """A state in proportion to its weight, given what the weights add up to."""
    left, i = total * uniform(rng) - belief.weights[0], 0
    while left >= 0.0 and i + 1 < belief.size[0]:
        i += 1
        left -= belief.weights[i]
    return belief.states[i]


@rule
def mean_reward(model: Model, belief: Belief, action: int) -> float:
    total = 0.0
    for i in range(belief.size[0]):
        total += belief.weights[i] * model.rewards[action, belief.states[i]]
    return total


@rule
def best_with_random_ties(values: Floats, rng: Ints) -> int:
    highest, ties = -np.inf, 0
    for value in values:
        highest = max(highest, value)
    for value in values:
        ties += value >= highest - _TIE
    skipped = below(rng, ties)
    for action in range(len(values)):
        skipped -= int(values[action] >= highest - _TIE)
        if skipped < 0:
            break
    return action


@rule
def simulate_step(
    model: Model, belief: Belief, action: int, particles: int, rng: Ints, observation: Floats
) -> tuple[float, float]:
    """A simulated step of the belief, with a drawn observation. Returns the mean reward and the chance of going on."""
    reward = mean_reward(model, belief, action)
    going_on = predict(model, belief, action, belief)
    if going_on > 0.0:
        draw_observation(model, draw_state(belief, going_on, rng), action, rng, observation)
        if belief.size[0] > 1:
            reweight(model, belief, action, observation)
        normalise(belief, NEGLIGIBLE)
        if belief.size[0] > particles:
            copy_belief(belief, belief, particles, rng)
    return reward, going_on
