"""Beliefs: the chance of each state, updated by Bayes' rule. Only the states that are still possible cost time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from brain.plan.model import ENDED, Model, compiled, density, draw_observation, outcomes_of
from sim.rng import uniform
from sim.rules import Floats, Ints, rule

# An observation with less density than this, about 13 σ from every state believed in, counts as impossible.
IMPOSSIBLE = 1e-40
# Inside a search, states less likely than this are forgotten.
NEGLIGIBLE = 1e-4


class Belief(NamedTuple):
    """The first `size[0]` states and weights count. The other two arrays are working space."""

    size: Ints
    states: Ints
    weights: Floats
    arrivals: Ints
    arrived: Floats  # by state; all zero between calls


def new_belief(chances: Floats) -> Belief:
    count = len(chances)
    belief = Belief(np.zeros(1, int), np.zeros(count, int), np.zeros(count), np.zeros(count, int), np.zeros(count))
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
    return compiled(_update)(model, belief, action, np.asarray(observation, float))


@rule
def _update(model: Model, belief: Belief, action: int, observation: Floats) -> bool:
    predict(model, belief, action)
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
        weigh(model, belief, action, observation)
    normalise(belief, 0.0)
    return possible


@rule
def predict(model: Model, belief: Belief, action: int) -> float:
    """Moves the weights through `action`. What is left of them, which it returns, is the chance of going on."""
    count, going_on = 0, 0.0
    for i in range(belief.size[0]):
        for index in outcomes_of(model, belief.states[i], action):
            outcome = model.outcomes[index]
            weight = belief.weights[i] * outcome.chance
            if outcome.next != ENDED and weight > 0.0:
                if belief.arrived[outcome.next] == 0.0:
                    belief.arrivals[count] = outcome.next
                    count += 1
                belief.arrived[outcome.next] += weight
                going_on += weight
    for i in range(count):
        state = belief.arrivals[i]
        belief.states[i], belief.weights[i] = state, belief.arrived[state]
        belief.arrived[state] = 0.0
    belief.size[0] = count
    return going_on


@rule
def likelihood(model: Model, state: int, action: int, observation: Floats) -> float:
    product = 1.0
    for axis in range(len(observation)):
        product *= density(model.signals[action, state, axis], observation[axis])
    return product


@rule
def weigh(model: Model, belief: Belief, action: int, observation: Floats) -> None:
    for i in range(belief.size[0]):
        belief.weights[i] *= likelihood(model, belief.states[i], action, observation)


@rule
def normalise(belief: Belief, negligible: float) -> None:
    """Makes the weights add up to 1, dropping those up to `negligible` times the largest."""
    largest, total, kept = 0.0, 0.0, 0
    for i in range(belief.size[0]):
        largest = max(largest, belief.weights[i])
    for i in range(belief.size[0]):
        if belief.weights[i] > negligible * largest:
            belief.states[kept], belief.weights[kept] = belief.states[i], belief.weights[i]
            total += belief.weights[i]
            kept += 1
    for i in range(kept):
        belief.weights[i] /= total
    belief.size[0] = kept


@rule
def take(belief: Belief, states: Ints, weights: Floats, particles: int, rng: Ints) -> None:
    """Makes `belief` a copy of these states, thinned by systematic resampling if they outnumber `particles`."""
    kept, due = 0, uniform(rng) if len(states) > particles else 0.0
    for i in range(len(states)):
        weight = weights[i]
        if len(states) > particles:
            due += weight * particles
            weight, due = int(due) / particles, due - int(due)
        if weight > 0.0:
            belief.states[kept], belief.weights[kept] = states[i], weight
            kept += 1
    belief.size[0] = kept


@rule
def draw_state(belief: Belief, total: float, rng: Ints) -> int:
    """A state in proportion to its weight, given what the weights add up to."""
    left, i = total * uniform(rng) - belief.weights[0], 0
    while left >= 0.0 and i + 1 < belief.size[0]:
        i += 1
        left -= belief.weights[i]
    return belief.states[i]


@rule
def average(belief: Belief, table: Floats, action: int) -> float:
    total = 0.0
    for i in range(belief.size[0]):
        total += belief.weights[i] * table[action, belief.states[i]]
    return total


@rule
def qmdp_action(model: Model, belief: Belief) -> int:
    best, best_value = 0, -np.inf
    for action in range(len(model.q)):
        value = average(belief, model.q, action)
        if value > best_value:
            best, best_value = action, value
    return best


@rule
def imagine(
    model: Model, belief: Belief, action: int, particles: int, rng: Ints, observation: Floats
) -> tuple[float, float]:
    """A simulated step of the belief, with a drawn observation. Returns the mean reward and the chance of going on."""
    reward = average(belief, model.rewards, action)
    going_on = predict(model, belief, action)
    if going_on > 0.0:
        draw_observation(model, draw_state(belief, going_on, rng), action, rng, observation)
        if belief.size[0] > 1:
            weigh(model, belief, action, observation)
        normalise(belief, NEGLIGIBLE)
        size = belief.size[0]
        if size > particles:
            take(belief, belief.states[:size], belief.weights[:size], particles, rng)
    return reward, going_on
