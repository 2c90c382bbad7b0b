"""One trial of point-based value iteration: walk from the start, then back up the beliefs on the way, last first.

As in FSVI (Shani, Brafman and Shimony, 2007) a walk knows its true state, which can lead it to distant rewards.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from brain.plan.belief import (
    Belief,
    best_with_random_ties,
    copy_belief,
    draw_state,
    new_belief,
    normalise,
    predict,
    reweight,
)
from brain.plan.model import ENDED, Model, draw_observation, draw_outcome, outcomes_of
from brain.plan.pointbased.blocks import members_of
from brain.plan.pointbased.vectors import (
    Vectors,
    Workspace,
    best_plan,
    best_vector,
    choose_successors,
    look_ahead,
    prediction_cost,
    stage_for,
)
from sim.rng import below, uniform
from sim.rules import Floats, Ints, rule

_PARTICLES = 2048
_NEGLIGIBLE = 1e-6


class Trials(NamedTuple):
    """What trials need besides the vectors."""

    start: Belief
    belief: Belief
    observation: Floats
    path_sizes: Ints  # [step]: the beliefs of the last walk
    path_states: Ints  # [step, particle]
    path_weights: Floats
    members: Ints  # see `members_of`
    first_member: Ints
    successor_values: Floats  # [next state], for the vector being made
    new_values: Floats  # [state]
    last_used: Ints  # [stage, block, slot]: `work.operations` when the vector was last the best
    tolerance: float  # a smaller gain is not worth a new vector


def new_trials(model: Model, vectors: Vectors, steps: int, tolerance: float) -> Trials:
    states = len(model.start)
    path = steps, min(states, _PARTICLES)
    return Trials(
        new_belief(model.start),
        new_belief(model.start),
        np.zeros(1),
        np.zeros(steps, int),
        np.zeros(path, int),
        np.zeros(path),
        *members_of(vectors.block_of),
        np.zeros(states),
        np.zeros(states),
        np.zeros(vectors.actions.shape, int),
        tolerance,
    )


@rule
def walk(
    model: Model,
    vectors: Vectors,
    work: Workspace,
    trials: Trials,
    first_action: int,
    horizon: int,
    epsilon: float,
    guided: float,
    rng: Ints,
) -> int:
    """Fills the path, and returns its length. `first_action` is the best from the start, which has no vector.

    A share `epsilon` of the actions explores: of those a share `guided` by the true state, and the rest at random.
    """
    belief, particles = trials.belief, trials.path_states.shape[1]
    for step in range(len(trials.path_sizes)):
        copy_belief(belief, belief if step else trials.start, particles, rng)
        if step == 0:
            state = draw_state(belief, 1.0, rng)
        trials.path_sizes[step] = belief.size[0]
        for i in range(belief.size[0]):
            trials.path_states[step, i], trials.path_weights[step, i] = belief.states[i], belief.weights[i]
        if uniform(rng) < epsilon:
            is_guided = uniform(rng) < guided
            action = best_with_random_ties(model.q[:, state], rng) if is_guided else below(rng, len(model.q))
        elif step == 0:
            action = first_action
        else:
            action = best_plan(vectors, work, belief, horizon - step)[0]
        state = draw_outcome(model, state, action, rng)[0]
        if state == ENDED:
            return step + 1
        draw_observation(model, state, action, rng, trials.observation)
        work.operations[0] += 2 * prediction_cost(model, belief)
        predict(model, belief, action, belief)
        reweight(model, belief, action, trials.observation)
        normalise(belief, _NEGLIGIBLE)
        if belief.size[0] == 0:
            return step + 1
    return len(trials.path_sizes)


@rule
def back_up_path(model: Model, vectors: Vectors, work: Workspace, trials: Trials, steps: int, horizon: int) -> bool:
    """Gives each belief the vector of its best plan, if that beats those that there are. Says whether any did."""
    belief, gained = trials.belief, False
    for step in range(steps - 1, -1, -1):
        belief.size[0] = trials.path_sizes[step]
        for i in range(belief.size[0]):
            belief.states[i], belief.weights[i] = trials.path_states[step, i], trials.path_weights[step, i]
        work.operations[0] += 3000 * len(model.q)
        action, stage = look_ahead(model, vectors, work, belief, horizon - step), stage_for(vectors, horizon - step)
        if not _in_one_block(vectors, belief):
            continue
        block, old_slot, old_value = best_vector(vectors, work, belief, stage)
        trials.last_used[stage, block, old_slot] = work.operations[0]
        if work.action_values[action] - old_value > trials.tolerance:
            members = trials.members[trials.first_member[block] : trials.first_member[block + 1]]
            _evaluate_plan(model, vectors, work, trials, members, action, horizon - step)
            slot = _slot_for_new_values(vectors, trials, members, stage, old_slot)
            for state in members:
                vectors.values[stage, state, slot] = trials.new_values[state]
            vectors.actions[stage, block, slot] = action
            trials.last_used[stage, block, slot] = work.operations[0]
            gained = True
    return gained


@rule
def _evaluate_plan(
    model: Model, vectors: Vectors, work: Workspace, trials: Trials, members: Ints, action: int, steps_left: int
) -> None:
    """Fills `new_values` for taking `action`, and then the plans that the last look ahead chose."""
    for state in members:
        trials.new_values[state] = model.rewards[action, state]
    if steps_left == 1:
        return
    # The plan must also say what to do after observations that its belief rules out: what suits the whole block.
    reachable, next_stage = work.predicted, stage_for(vectors, steps_left - 1)
    reachable.size[0] = len(members)
    for i in range(len(members)):
        reachable.states[i], reachable.weights[i] = members[i], 1.0
    choose_successors(model, vectors, work, reachable, action, steps_left - 1)
    for reached in reachable.states[: reachable.size[0]]:
        value = 0.0
        for observation in range(model.emissions.shape[1]):
            chance = model.emissions[action, observation, reached]
            if chance > 0.0:
                slot = max(work.successors[action, observation], 0)
                value += chance * vectors.values[next_stage, reached, slot]
                trials.last_used[next_stage, vectors.block_of[reached], slot] = work.operations[0]
        trials.successor_values[reached] = value
    for state in members:
        for index in outcomes_of(model, state, action):
            outcome = model.outcomes[index]
            if outcome.next != ENDED:
                trials.new_values[state] += model.discount * outcome.chance * trials.successor_values[outcome.next]
    work.operations[0] += prediction_cost(model, reachable) + len(members) * (600 + 60 * model.emissions.shape[1])


@rule
def _in_one_block(vectors: Vectors, belief: Belief) -> bool:
    """Only the start belief can span blocks. It needs no vector, since a planner looks ahead from it."""
    block, together = vectors.block_of[belief.states[0]], True
    for i in range(belief.size[0]):
        together &= vectors.block_of[belief.states[i]] == block
    return together


@rule
def _slot_for_new_values(vectors: Vectors, trials: Trials, members: Ints, stage: int, old_slot: int) -> int:
    """The old vector's slot if the new values dominate it, else a free slot, else the least recently used."""
    block, dominates = vectors.block_of[members[0]], True
    for state in members:
        dominates &= trials.new_values[state] >= vectors.values[stage, state, old_slot] - trials.tolerance
    if dominates:
        return old_slot
    count, last_used = vectors.counts[stage, block], trials.last_used[stage, block]
    if count < len(last_used):
        vectors.counts[stage, block] += 1
        return count
    oldest = 0
    for slot in range(count):
        if last_used[slot] < last_used[oldest]:
            oldest = slot
    return oldest


def prune(vectors: Vectors, trials: Trials, unused_since: int) -> None:
    """Drops the vectors that were last the best before `unused_since`, but never all of a block's."""
    in_use = np.arange(trials.last_used.shape[2]) < vectors.counts[..., None]
    kept = in_use & (trials.last_used >= unused_since)
    counts = kept.sum(axis=2)
    for stage, block in np.argwhere((counts > 0) & (counts < vectors.counts)):
        count = vectors.counts[stage, block] = counts[stage, block]
        gaps, moved = np.flatnonzero(~kept[stage, block, :count]), count + np.flatnonzero(kept[stage, block, count:])
        members = trials.members[trials.first_member[block] : trials.first_member[block + 1], None]
        vectors.values[stage, members, gaps] = vectors.values[stage, members, moved]
        for table in (vectors.actions, trials.last_used):
            table[stage, block, gaps] = table[stage, block, moved]
