"""A Q table, and choosing actions from it. Every tabular learner works on one of these."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from hw.support.settings import Settings
from sim.rng import below, generator, uniform
from sim.rules import Floats, Ints, rule

EPSILON, ALPHA = range(2)


class Agent(NamedTuple):
    """The cell of a state and an action is `state * actions + action`."""

    q: Floats
    tries: Ints  # above 0 once anything has been learned about the cell
    rates: Floats  # EPSILON and ALPHA, which a task may change as a run goes on
    open_actions: Ints  # those of state s are open_actions[first_open[s] : first_open[s + 1]]
    first_open: Ints
    rng: Ints
    actions: int
    gamma: float
    memory: Any  # whatever else the learner keeps: a named tuple of numbers and lists


class Shape(NamedTuple):
    """What a learner may know of a task beforehand."""

    actions: int
    open_actions: Sequence[Sequence[int]]  # for each state, the actions allowed there
    stands_for: Sequence[int] = ()  # for each state, the first of the states that are much like it
    undoes: Sequence[bool] = ()  # by action * actions + next action: whether the second takes the first back


def make_agent(settings: Settings, seed: int, shape: Shape, memory: Any) -> Agent:
    cells = len(shape.open_actions) * shape.actions
    first_open = [0]
    for allowed in shape.open_actions:
        first_open.append(first_open[-1] + len(allowed))
    return Agent(
        q=[settings["initial_q"]] * cells,
        tries=[0] * cells,
        rates=[settings["epsilon_start"], settings["alpha"]],
        open_actions=[action for allowed in shape.open_actions for action in allowed],
        first_open=first_open,
        rng=generator(seed, "agent"),
        actions=shape.actions,
        gamma=settings["gamma"],
        memory=memory,
    )


@rule
def best_value(agent: Agent, state: int) -> float:
    row, first = state * agent.actions, agent.first_open[state]
    best = agent.q[row + agent.open_actions[first]]
    for i in range(first + 1, agent.first_open[state + 1]):
        value = agent.q[row + agent.open_actions[i]]
        best = value if value > best else best
    return best


@rule
def best_action(agent: Agent, state: int) -> int:
    """The action with the highest value. A tie is broken at random."""
    row, best, ties, chosen = state * agent.actions, best_value(agent, state), 0, 0
    for i in range(agent.first_open[state], agent.first_open[state + 1]):
        if agent.q[row + agent.open_actions[i]] == best:
            ties += 1
            if ties == 1 or below(agent.rng, ties) == 0:
                chosen = agent.open_actions[i]
    return chosen


@rule
def any_action(agent: Agent, state: int) -> int:
    first = agent.first_open[state]
    return agent.open_actions[first + below(agent.rng, agent.first_open[state + 1] - first)]


@rule
def explore_or_exploit(agent: Agent, state: int) -> int:
    """With chance epsilon any action, otherwise the best one."""
    if uniform(agent.rng) < agent.rates[EPSILON]:
        return any_action(agent, state)
    return best_action(agent, state)
