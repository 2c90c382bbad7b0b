"""What `bandit` and `cq-bayes` share: each repeats one swing, out and back, for a whole episode."""

from __future__ import annotations

from typing import NamedTuple

from brain.learners.agent import Agent
from brain.shake.moves import CENTRE, Moves
from sim.rules import Ints, rule


class Swings(NamedTuple):
    """By swing: its two actions, and the states that they lead to."""

    outs: Ints
    backs: Ints
    out_states: Ints
    back_states: Ints


def make_swings(moves: Moves) -> Swings:
    outs, backs = (list(actions) for actions in zip(*moves.swings()))
    return Swings(outs, backs, [moves.leads_to[out] for out in outs], [moves.leads_to[back] for back in backs])


@rule
def choose(agent: Agent, state: int) -> int:
    swings, swing = agent.memory.swings, agent.memory.now.swing
    return swings.backs[swing] if state == swings.out_states[swing] else swings.outs[swing]


@rule
def show_value(agent: Agent, swing: int, value: float) -> None:
    """Writes a swing's value into the Q table, which these learners keep only for display and for frozen runs."""
    swings = agent.memory.swings
    out, back = swings.outs[swing], swings.backs[swing]
    agent.q[CENTRE + out] = agent.q[swings.back_states[swing] * agent.actions + out] = value
    agent.q[swings.out_states[swing] * agent.actions + back] = value
