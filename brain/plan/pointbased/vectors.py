"""α-vectors. Each gives one plan's value from each state, so the best of them is a lower bound for a belief."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from brain.plan.belief import Belief, mean_reward, new_belief, predict
from brain.plan.model import Model
from sim.rules import Floats, Ints, rule

UNSEEN = -1  # in place of a slot, after an observation that the belief rules out
INFINITE_HORIZON = 1_000_000  # steps left, where the horizon is too far to matter
_NEGLIGIBLE = 1e-9
_LANES = 4  # states added up at a time, which saves passes over the scores


class Vectors(NamedTuple):
    """A vector covers one block of states (see `blocks.py`) at one stage, and has one of that block's slots.

    Stage n is for n + 1 steps left, and the last also for more. There is just one if the horizon hardly matters.
    """

    values: Floats  # [stage, state, slot], float32. A state's row is contiguous, so sparse beliefs are cheap.
    actions: Ints  # [stage, block, slot]: the plan's first
    counts: Ints  # [stage, block]: slots in use
    block_of: Ints  # [state]


class Workspace(NamedTuple):
    predicted: Belief
    states: Ints  # the weighted states being valued
    weights: Floats
    scores: Floats  # [slot]
    action_values: Floats  # [action], from the last look ahead
    successors: Ints  # [action, observation]: the best vector's slot after them, or UNSEEN
    operations: Ints  # a rough count of the multiplications so far, as a clock that every machine agrees on


def new_workspace(model: Model, vectors: Vectors) -> Workspace:
    actions, observations, states = model.emissions.shape
    return Workspace(
        new_belief(model.start),
        np.zeros(states + _LANES, int),
        np.zeros(states + _LANES, np.float32),
        np.zeros(vectors.values.shape[2], np.float32),
        np.zeros(actions),
        np.zeros((actions, observations), int),
        np.zeros(1, int),
    )


@rule
def stage_for(vectors: Vectors, steps_left: int) -> int:
    return min(steps_left, len(vectors.counts)) - 1


@rule
def prediction_cost(model: Model, belief: Belief) -> int:
    return belief.size[0] * (200 + 100 * len(model.outcomes) // model.q.size)


@rule
def best_plan(vectors: Vectors, work: Workspace, belief: Belief, steps_left: int) -> tuple[int, float]:
    """The first action and the value of the best vector, for a belief that follows an observation."""
    stage = stage_for(vectors, steps_left)
    block, slot, value = best_vector(vectors, work, belief, stage)
    return int(vectors.actions[stage, block, slot]), value


@rule
def best_vector(vectors: Vectors, work: Workspace, belief: Belief, stage: int) -> tuple[int, int, float]:
    """The block, slot and value of the best vector for a belief."""
    for i in range(belief.size[0]):
        work.states[i], work.weights[i] = belief.states[i], belief.weights[i]
    return _best_for_weights(vectors, work, belief.size[0], stage)


@rule
def look_ahead(model: Model, vectors: Vectors, work: Workspace, belief: Belief, steps_left: int) -> int:
    """The best action, by its reward and the best vector after each observation. `model` must be discrete."""
    best = 0
    for action in range(len(model.q)):
        value = mean_reward(model, belief, action)
        for observation in range(model.emissions.shape[1]):
            work.successors[action, observation] = UNSEEN
        if steps_left > 1:
            value += model.discount * choose_successors(model, vectors, work, belief, action, steps_left - 1)
        work.action_values[action] = value
        if value > work.action_values[best]:
            best = action
    return best


@rule
def choose_successors(
    model: Model, vectors: Vectors, work: Workspace, prior: Belief, action: int, steps_left: int
) -> float:
    """Fills `work.predicted`, and picks a vector for each observation still UNSEEN. Returns their mean value."""
    belief, stage, total = work.predicted, stage_for(vectors, steps_left), 0.0
    work.operations[0] += prediction_cost(model, prior)
    predict(model, prior, action, belief)
    work.operations[0] += 25 * belief.size[0] * model.emissions.shape[1]
    for observation in range(model.emissions.shape[1]):
        if work.successors[action, observation] != UNSEEN:
            continue
        chances, size = model.emissions[action, observation], 0
        for i in range(belief.size[0]):
            weight = belief.weights[i] * chances[belief.states[i]]
            if weight > _NEGLIGIBLE:
                work.states[size], work.weights[size] = belief.states[i], weight
                size += 1
        if size:
            _, slot, value = _best_for_weights(vectors, work, size, stage)
            work.successors[action, observation] = slot
            total += value
    return total


@rule
def _best_for_weights(vectors: Vectors, work: Workspace, size: int, stage: int) -> tuple[int, int, float]:
    states, weights, scores, values = work.states, work.weights, work.scores, vectors.values[stage]
    block = vectors.block_of[states[0]]
    count = vectors.counts[stage, block]
    for i in range(size, size + _LANES):
        states[i], weights[i] = states[0], 0.0
    for slot in range(count):
        scores[slot] = 0.0
    for i in range(0, size, _LANES):
        a, b, c, d = values[states[i]], values[states[i + 1]], values[states[i + 2]], values[states[i + 3]]
        wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for slot in range(count):
            scores[slot] += (wa * a[slot] + wb * b[slot]) + (wc * c[slot] + wd * d[slot])
    best, best_score = 0, scores[0]
    for slot in range(count):
        if scores[slot] > best_score:
            best, best_score = slot, scores[slot]
    work.operations[0] += (size + 16) * (count + 100)
    return block, best, float(best_score)
