"""Finds what the agent always knows, such as its own position in RockSample.

States that can be possible at the same time form a block. After the first observation a belief lies in one block, so a
vector need cover no more, and only that block's vectors compete. This is the gain of a mixed-observability model
(Ong, Png, Hsu and Lee, 2010), without the domain having to declare anything.
"""

from __future__ import annotations

import numpy as np

from brain.plan.model import ENDED, NONE, Model, compiled_if_long, outcomes_of
from sim.rules import Ints, rule

_MAX_PASSES = 200  # each takes the blocks a step further from the start


def find_blocks(model: Model) -> Ints:
    """Each state's block, numbered from 0. `model` must be discrete."""
    states = len(model.start)
    parents = np.arange(states)
    scratch = np.empty(model.emissions.shape[1], int), np.empty(states, int)
    join = compiled_if_long(_join_successors, len(model.outcomes) * model.emissions.shape[1])
    start = np.flatnonzero(model.start)
    join(model, start, np.array([0, len(start)]), parents, *scratch)
    for _ in range(_MAX_PASSES):
        _, block_of = np.unique(parents, return_inverse=True)
        if not join(model, *members_of(block_of), parents, *scratch):
            return block_of
    return np.zeros(states, int)  # one block for all is slower, but always right


def blind_blocks(model: Model) -> Ints:
    """Each state's block for an agent that observes nothing, and so knows only the start and its own actions."""
    actions, states = model.rewards.shape
    return find_blocks(model._replace(emissions=np.ones((actions, 1, states))))


def members_of(block_of: Ints) -> tuple[Ints, Ints]:
    """The states in order of their blocks, and where in that list each block begins, and the last ends."""
    return np.argsort(block_of, kind="stable"), np.concatenate([[0], np.cumsum(np.bincount(block_of))])


@rule
def _join_successors(model: Model, members: Ints, first: Ints, parents: Ints, met: Ints, seen_in: Ints) -> bool:
    """Joins the states that one group, action and observation can lead to. Says whether that joined any blocks.

    `met` holds a state for each observation, and `seen_in` the group and action that last led to each state.
    """
    joined = False
    for state in range(len(seen_in)):
        seen_in[state] = NONE
    for group in range(len(first) - 1):
        for action in range(len(model.q)):
            pair = group * len(model.q) + action
            for observation in range(len(met)):
                met[observation] = NONE
            for state in members[first[group] : first[group + 1]]:
                for index in outcomes_of(model, state, action):
                    reached = model.outcomes[index].next
                    if reached == ENDED or seen_in[reached] == pair:
                        continue
                    seen_in[reached] = pair
                    for observation in range(len(met)):
                        if model.emissions[action, observation, reached] > 0.0:
                            if met[observation] != NONE:
                                joined |= _union(parents, reached, met[observation])
                            met[observation] = reached
    for state in range(len(parents)):
        parents[state] = _root(parents, state)
    return joined


@rule
def _union(parents: Ints, one: int, other: int) -> bool:
    one, other = _root(parents, one), _root(parents, other)
    parents[max(one, other)] = min(one, other)
    return one != other


@rule
def _root(parents: Ints, state: int) -> int:
    while parents[state] != state:
        parents[state] = parents[parents[state]]
        state = parents[state]
    return state
