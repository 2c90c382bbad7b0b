"""A Q table, and choosing actions from it. Every tabular learner works on one of these."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from hw.support.config import config, setting, shared
from hw.support.settings import Setting
from sim.rng import below, generator, uniform
from sim.rules import Floats, Ints, Variables, rule

NO_ACTION = -1
FORBIDDEN = -1e100  # the value of an action that is not open in its state
GAMMA = Setting("gamma", 0.9, "Discount: what a reward one step later is worth now.", 0, 0.999)
LAMBDA = Setting("lambda_", 0.75, "How far back a TD error reaches, in learners with traces.", 0, 1)
OPTIMISM = Setting(
    "optimism", 2.0, "q-replay and dyna-q: how much benefit of the doubt a little-tried action gets.", 0, 1000
)


@config
class AgentConfig(NamedTuple):
    alpha: float = setting(0.1, "Learning rate: how far one step moves a value.", 0, 1)
    gamma: float = shared(GAMMA)
    initial_q: float = setting(0.0, "The value of a cell never tried.", -1e6, 1e6)
    epsilon_start: float = setting(1.0, "Exploration: the chance of a random action at the start.", 0, 1)
    epsilon_end: float = setting(0.0, "The chance of a random action never falls below this.", 0, 1)


class Rates(Variables):
    """A task may change these as a run goes on."""

    epsilon = 0.0
    alpha = 0.0


class Choice(Variables):
    """The next action, from when it is chosen until it is made."""

    action = NO_ACTION
    explored = False
    is_settled = False  # what was taught has had its say
    by_teacher = False  # this alone is of the step that is being learned: a teacher made it


class Agent(NamedTuple):
    """The cell of a state and an action is `state * actions + action`."""

    q: Floats
    tries: Ints  # above 0 once anything has been learned about the cell
    rates: Rates
    choice: Choice
    open_actions: Ints  # those of state s are open_actions[first_open[s] : first_open[s + 1]]
    first_open: Ints
    rng: Ints
    actions: int
    gamma: float
    memory: Any  # whatever else the learner keeps: a named tuple of numbers, lists and `Variables`


class Shape(NamedTuple):
    """What a learner may know of a task beforehand."""

    actions: int
    open_actions: Sequence[Sequence[int]]  # for each state, the actions allowed there
    stands_for: Sequence[int] = ()  # for each state, the first of the states that are much like it
    undoes: Sequence[bool] = ()  # by action * actions + next action: whether the second takes the first back
    ends: bool = False  # the last state is where every episode ends, and is worth 0 for ever


def make_agent(config: AgentConfig, frozen: bool, seed: int, shape: Shape, memory: Any) -> Agent:
    q, first_open = [], [0]
    for allowed in shape.open_actions:
        q += [config.initial_q if action in allowed else FORBIDDEN for action in range(shape.actions)]
        first_open.append(first_open[-1] + len(allowed))
    if shape.ends:
        q[-shape.actions :] = [0.0] * shape.actions
    rates = Rates()
    rates.alpha = config.alpha
    rates.epsilon = 0.0 if frozen else max(config.epsilon_start, config.epsilon_end)
    return Agent(
        q=q,
        tries=[0] * len(q),
        rates=rates,
        choice=Choice(),
        open_actions=[action for allowed in shape.open_actions for action in allowed],
        first_open=first_open,
        rng=generator(seed, "agent"),
        actions=shape.actions,
        gamma=config.gamma,
        memory=memory,
    )


@rule
def open_span(agent: Agent, state: int) -> tuple[int, int]:
    """Where the state's actions begin and end in `open_actions`."""
    first_open = agent.first_open
    if not 0 <= state < len(first_open) - 1:  # users' learners get here, and compiled code checks nothing
        raise IndexError("There is no such state.")
    return first_open[state], first_open[state + 1]


@rule
def best_value(agent: Agent, state: int) -> float:
    first, end = open_span(agent, state)
    return _best_of(agent.q, state * agent.actions, agent.open_actions[first:end])


@rule
def best_action(agent: Agent, state: int) -> int:
    """The action with the highest value. A tie is broken at random."""
    first, end = open_span(agent, state)
    q, row, actions = agent.q, state * agent.actions, agent.open_actions[first:end]
    best, ties, chosen = _best_of(q, row, actions), 0, 0
    for action in actions:
        if q[row + action] == best:
            ties += 1
            if ties == 1 or below(agent.rng, ties) == 0:
                chosen = action
    return chosen


@rule
def _best_of(q: Floats, row: int, actions: Ints) -> float:
    best = q[row + actions[0]]
    for action in actions:
        if q[row + action] > best:
            best = q[row + action]
    return best


@rule
def any_action(agent: Agent, state: int) -> int:
    agent.choice.explored = True
    first, end = open_span(agent, state)
    return agent.open_actions[first + below(agent.rng, end - first)]


@rule
def explore_or_exploit(agent: Agent, state: int) -> int:
    """With chance epsilon any action, otherwise the best one."""
    if uniform(agent.rng) < agent.rates.epsilon:
        return any_action(agent, state)
    return best_action(agent, state)


@rule
def next_action(choose: Any, agent: Agent, state: int) -> int:
    """The action to make in `state`. It is chosen once, however often this is asked."""
    choice = agent.choice
    if choice.action == NO_ACTION:
        choice.explored = choice.is_settled = False
        action = choose(agent, state)
        if not 0 <= action < agent.actions:
            raise IndexError("The learner chose an action that the task does not have.")
        choice.action = action
    return choice.action
