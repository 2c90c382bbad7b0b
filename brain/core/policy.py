"""A policy chooses an action, and learns nothing: by a chance for each action in each state, or by a hand-written rule.

A Q table stands for a policy too: that of its best actions.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from brain.learners import FROZEN, Learner
from brain.learners.agent import Agent
from sim.rng import drawn
from sim.rules import Floats, rule


class Policy(NamedTuple):
    chances: Floats  # by cell; those of a state add up to 1


class Rule(NamedTuple):
    """The `policy(step)` of a file. It sees what the task sees, with states and actions by their names."""

    choose: Callable[[Any], int]
    memory: Mapping[str, Any]  # what it adds to the task's
    file: str


def policy_among(choices: Sequence[Sequence[int]], actions: int, epsilon: float = 0.0) -> Policy:
    """In each state, its `choices` share what is not spent on random actions."""
    return Policy(
        [(1 - epsilon) * (action in own) / len(own) + epsilon / actions for own in choices for action in range(actions)]
    )


def follower(policy: Policy) -> Learner:
    """What stands in a learner's place to act by the policy."""
    return FROZEN._replace(choose=_choose, make_memory=lambda settings, shape: policy)


@rule
def _choose(agent: Agent, state: int) -> int:
    return drawn(agent.rng, agent.memory.chances[state * agent.actions : (state + 1) * agent.actions])
