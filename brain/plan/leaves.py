"""The value of a belief at a leaf of a search: by the vectors, or by a roll-out of QMDP."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from brain.plan.belief import Belief, simulate_step
from brain.plan.model import NONE, Model, observation_size
from brain.plan.pointbased.cache import solution_for
from brain.plan.pointbased.vectors import Vectors, Workspace, best_plan, new_workspace
from brain.plan.settings import PlannerConfig
from sim.rules import Floats, Ints, rule


class LeafEvaluator(NamedTuple):
    vectors: tuple[Vectors, Workspace] | None  # None for roll-outs
    steps_beyond: int  # from the search's greatest depth to the horizon
    particles: int
    observation: Floats  # this and the next are a roll-out's working space
    action_values: Floats


def new_leaf_evaluator(model: Model, config: PlannerConfig) -> LeafEvaluator:
    vectors = None
    if config.search.rollout == "vectors":
        solution = solution_for(model, config.prepare_s)
        vectors = solution.vectors, new_workspace(model, solution.vectors)
    particles = min(config.search.particles, len(model.start))
    return LeafEvaluator(vectors, 0, particles, np.zeros(observation_size(model)), np.zeros(len(model.q)))


@rule
def evaluate_leaf(
    model: Model,
    leaves: LeafEvaluator,
    vectors: tuple[Vectors, Workspace] | None,
    belief: Belief,
    depth_left: int,
    rng: Ints,
) -> tuple[int, float]:
    """The first action, or NONE, and the value. It uses `belief` up.

    `leaves.vectors` is also an argument of its own, so that numba compiles only the branch that it takes.
    """
    if vectors is not None:
        steps_left = depth_left + leaves.steps_beyond
        return best_plan(*vectors, belief, steps_left) if steps_left else (NONE, 0.0)
    # QMDP's own value takes information to be free. Only a roll-out shows the value of information.
    first_action, value, weight = NONE, 0.0, 1.0
    for step in range(depth_left):
        action = _qmdp_action(model, belief, leaves.action_values)
        if step == 0:
            first_action = action
        reward, going_on = simulate_step(model, belief, action, leaves.particles, rng, leaves.observation)
        value += weight * reward
        weight *= model.discount * going_on
        if going_on == 0.0:
            break
    return first_action, value


@rule
def _qmdp_action(model: Model, belief: Belief, values: Floats) -> int:
    for action in range(len(values)):
        values[action] = 0.0
    for i in range(belief.size[0]):
        state, weight = belief.states[i], belief.weights[i]
        for action in range(len(values)):
            values[action] += weight * model.q[action, state]
    best = 0
    for action in range(len(values)):
        if values[action] > values[best]:
            best = action
    return best
