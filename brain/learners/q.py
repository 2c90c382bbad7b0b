"""Q-learning, Q(lambda) and SARSA: each moves a value a step towards what was just seen."""

from __future__ import annotations

from typing import NamedTuple

from brain.learners.agent import ALPHA, Agent, Shape, best_value, explore_or_exploit
from hw.support.settings import Settings
from sim.rules import Floats, Ints, rule

# A trace this faint is dropped, so that a step costs the same however large the table is.
FAINTEST_TRACE = 1e-3


@rule
def surprise(agent: Agent, cell: int, reward: float, next_value: float) -> float:
    """How much better the step turned out than the table expected."""
    return reward + agent.gamma * next_value - agent.q[cell]


@rule
def learn_q(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    cell = state * agent.actions + action
    agent.q[cell] += agent.rates[ALPHA] * surprise(agent, cell, reward, best_value(agent, next_state))


@rule
def learn_nothing(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    pass


class Traces(NamedTuple):
    """The cells visited lately, as a ring: the latest is at `place[0]`, and `place[1]` of them count."""

    cells: Ints  # the ring twice over, so that reading it never has to wrap round
    weights: Floats  # by age: 1, gamma * lambda, ...
    place: Ints
    cut: bool


def make_traces(settings: Settings, shape: Shape) -> Traces:
    weights = [1.0]
    while weights[-1] * settings["gamma"] * settings["lambda_"] >= FAINTEST_TRACE and len(weights) < 1000:
        weights.append(weights[-1] * settings["gamma"] * settings["lambda_"])
    return Traces([0] * 2 * len(weights), weights, [0, 0], settings["cut_traces"])


@rule
def forget_traces(traces: Traces) -> None:
    traces.place[1] = 0


@rule
def learn_q_lambda(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    """Accumulating traces: a cell visited twice is in the ring twice. With `cut`, this is Watkins's Q(lambda)."""
    traces, cell = agent.memory, state * agent.actions + action
    if traces.cut and agent.q[cell] < best_value(agent, state):
        forget_traces(traces)
    change = bounded(agent.rates[ALPHA] * surprise(agent, cell, reward, best_value(agent, next_state)))
    size = len(traces.weights)
    at = traces.place[0] = traces.place[0] - 1 if traces.place[0] > 0 else size - 1
    count = traces.place[1] = min(traces.place[1] + 1, size)
    traces.cells[at] = traces.cells[at + size] = cell
    for age in range(count):
        agent.q[traces.cells[at + age]] += change * traces.weights[age]


@rule
def bounded(value: float) -> float:
    """Keeps values finite under advice or settings that make them grow without end."""
    return max(-1e150, min(1e150, value))


class Promise(NamedTuple):
    next: Ints  # the state that SARSA has already chosen an action for, and that action


def make_promise(settings: Settings, shape: Shape) -> Promise:
    return Promise([-1, 0])


@rule
def learn_sarsa(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    """Learns from the action it will really take next, exploration included, not from the best one."""
    cell, next_action = state * agent.actions + action, explore_or_exploit(agent, next_state)
    agent.memory.next[0], agent.memory.next[1] = next_state, next_action
    agent.q[cell] += agent.rates[ALPHA] * surprise(
        agent, cell, reward, agent.q[next_state * agent.actions + next_action]
    )


@rule
def choose_sarsa(agent: Agent, state: int) -> int:
    return agent.memory.next[1] if agent.memory.next[0] == state else explore_or_exploit(agent, state)
