"""Q-learning, Q(lambda) and SARSA: each moves a value a step towards what was just seen."""

from __future__ import annotations

from typing import NamedTuple

from brain.learners.agent import GAMMA, LAMBDA, Agent, Shape, best_value, explore_or_exploit, next_action
from hw.support.config import config, fill, setting, shared
from hw.support.settings import Settings
from sim.rules import Floats, Ints, Variables, rule

# A trace this faint is dropped, so that a step costs the same however large the table is.
FAINTEST_TRACE = 1e-3


@rule
def td_error(agent: Agent, cell: int, reward: float, next_value: float) -> float:
    """How much better the step turned out than the table expected."""
    return reward + agent.gamma * next_value - agent.q[cell]


@rule
def learn_q(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    cell = state * agent.actions + action
    agent.q[cell] += agent.rates.alpha * td_error(agent, cell, reward, best_value(agent, next_state))


@rule
def learn_sarsa(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    """Learns from the action it will really take next, exploration included, not from the best one."""
    cell = state * agent.actions + action
    next_cell = next_state * agent.actions + next_action(explore_or_exploit, agent, next_state)
    agent.q[cell] += agent.rates.alpha * td_error(agent, cell, reward, agent.q[next_cell])


@rule
def learn_nothing(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    pass


@rule
def forget_nothing(agent: Agent) -> None:
    pass


@config
class TraceConfig(NamedTuple):
    gamma: float = shared(GAMMA)
    lambda_: float = shared(LAMBDA)
    cut_traces: bool = setting(True, "Watkins's rule: an exploring step cuts the traces.")


class Ring(Variables):
    latest = 0
    length = 0


class Traces(NamedTuple):
    """The cells visited lately."""

    cells: Ints  # the ring twice over, so that reading it never has to wrap round
    weights: Floats  # by age: 1, gamma * lambda, ...
    ring: Ring
    cut: bool


def make_traces(settings: Settings, shape: Shape) -> Traces:
    traces, weights = fill(TraceConfig, settings), [1.0]
    while weights[-1] * traces.gamma * traces.lambda_ >= FAINTEST_TRACE and len(weights) < 1000:
        weights.append(weights[-1] * traces.gamma * traces.lambda_)
    return Traces([0] * 2 * len(weights), weights, Ring(), traces.cut_traces)


@rule
def forget_traces(agent: Agent) -> None:
    agent.memory.ring.length = 0


@rule
def learn_q_lambda(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    """Accumulating traces: a cell visited twice is in the ring twice. With `cut`, this is Watkins's Q(lambda)."""
    traces, cell = agent.memory, state * agent.actions + action
    if traces.cut and agent.q[cell] < best_value(agent, state):
        forget_traces(agent)
    change = bounded(agent.rates.alpha * td_error(agent, cell, reward, best_value(agent, next_state)))
    ring, size = traces.ring, len(traces.weights)
    latest = ring.latest = ring.latest - 1 if ring.latest > 0 else size - 1
    length = ring.length = min(ring.length + 1, size)
    traces.cells[latest] = traces.cells[latest + size] = cell
    for age in range(length):
        agent.q[traces.cells[latest + age]] += change * traces.weights[age]


@rule
def bounded(value: float) -> float:
    """Keeps values finite under advice or settings that make them grow without end."""
    return max(-1e150, min(1e150, value))
