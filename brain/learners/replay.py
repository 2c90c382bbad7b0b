"""The default learner: it counts what followed each action, and replays those counts to work out its Q table.

It acts by a second table, of optimistic values, in which an action gets the benefit of the doubt until it is well
tried. The Q table holds no optimism, so a frozen copy acts on what is really known.

Once the states prove to hide something, it also counts the steps after the next one (Watkins's lambda-return). Those
show what single steps cannot, for example that backing off and driving on meets the same wall.
"""

from __future__ import annotations

from math import inf, log, sqrt
from typing import NamedTuple

from brain.learners.agent import FORBIDDEN, LAMBDA, OPTIMISM, Agent, Shape, any_action, explore_or_exploit
from brain.learners.aliasing import Contexts, make_contexts, weigh_step
from brain.learners.model import Model, count_step, make_model
from hw.support.config import config, fill, setting, shared
from hw.support.settings import Settings
from sim.rng import below, uniform
from sim.rules import Floats, Ints, Variables, rule


@config
class ReplayConfig(NamedTuple):
    lambda_: float = shared(LAMBDA)
    replay_steps: int = setting(16, "q-replay: values that each replay works out anew.", 0, 10000)
    replay_every: int = setting(
        8, "q-replay: the most steps between two replays, once its moves are well tried.", 1, 50
    )
    optimism: float = shared(OPTIMISM)


POLICY_TRIES = 20  # a value from --policy counts as the average of this many
_USUAL_STEPS = 100  # over which the usual reward is averaged
_TRIES_TO_WAIT_A_STEP = 8  # for a replay, since a well-tried move changes little
_GROWTH = 0.25  # optimism is multiplied by this and the logarithm of the steps, so no action is given up for ever
_PATIENCE = 20  # optimism fades unless one repeated step in this many leads elsewhere than the last time
_HUGE = 1e100
_UNTRIED = _HUGE  # as an optimistic value
_NO_CELL = -1


class Progress(Variables):
    steps = 0
    last_cell = _NO_CELL
    waiting = 0  # steps since the last replay
    replayed = 0  # an index into `Model.tried`


class Hope(Variables):
    """All that optimism is made of. It comes from the rewards seen, so their size and sign do not matter."""

    usual_reward = 0.0  # these three are of steps that were no ending
    best_reward = -_HUGE
    margin = _HUGE  # the least by which a reward differed from the best, or from 0
    best_ending = -_HUGE
    value = 0.0  # of a made-up try, and of a state with an untried action
    repeats = 0  # steps whose cell was tried before
    differing = 0  # those among them that led elsewhere than the last time
    optimism = 0.0


class Experience(NamedTuple):
    progress: Progress
    hope: Hope
    model: Model
    contexts: Contexts
    # By cell:
    optimistic_q: Floats
    variances: Floats  # of a step's return
    last_rewards: Floats
    last_next_states: Ints
    # By state, the highest of each table:
    values: Floats
    optimistic_values: Floats
    final_state: int
    config: ReplayConfig


def make_experience(settings: Settings, shape: Shape) -> Experience:
    states, model = len(shape.open_actions), make_model(len(shape.open_actions), shape.actions)
    cells = states * shape.actions
    return Experience(
        progress=Progress(),
        hope=Hope(),
        model=model,
        contexts=make_contexts(model),
        optimistic_q=[0.0] * cells,
        variances=[0.0] * cells,
        last_rewards=[0.0] * cells,
        last_next_states=[-1] * cells,
        values=[0.0] * states,
        optimistic_values=[0.0] * states,
        final_state=states - 1 if shape.ends else states,
        config=fill(ReplayConfig, settings),
    )


@rule
def begin_episode(agent: Agent) -> None:
    agent.memory.progress.last_cell = _NO_CELL


@rule
def choose(agent: Agent, state: int) -> int:
    """It draws no random number where none is needed: that is slow on a brick."""
    if agent.memory.progress.steps == 0:
        return explore_or_exploit(agent, state)
    if agent.rates.epsilon > 0.0 and uniform(agent.rng) < agent.rates.epsilon:
        return any_action(agent, state)
    optimistic_q, best, row = agent.memory.optimistic_q, agent.memory.optimistic_values[state], state * agent.actions
    chosen, ties = 0, 0
    for action in range(agent.actions):
        if optimistic_q[row + action] == best:
            ties += 1
            if ties == 1 or below(agent.rng, ties) == 0:
                chosen = action
    return chosen


@rule
def learn_replay(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    memory, cell = agent.memory, state * agent.actions + action
    progress, model, last_cell = memory.progress, memory.model, memory.progress.last_cell
    if progress.steps == 0:
        _adopt_table(agent)
    progress.steps += 1
    lambda_ = 0.0
    if last_cell != _NO_CELL and memory.last_next_states[last_cell] == state:
        if not memory.contexts.verdict.aliased:
            weigh_step(memory.contexts, model, last_cell, cell, next_state)
        elif _is_best(agent, state, cell):
            lambda_ = memory.config.lambda_
    progress.last_cell = cell
    count_step(model, cell, reward, next_state, agent.gamma, lambda_)
    _compare_with_last_try(agent, cell, reward, next_state)
    _update_hope(agent, reward, next_state)
    _work_out(agent, cell)
    progress.waiting += 1
    if progress.waiting >= memory.config.replay_every or progress.waiting >= model.counts[cell] / _TRIES_TO_WAIT_A_STEP:
        _replay(agent)


@rule
def _work_out(agent: Agent, cell: int) -> None:
    """The Q-learning target, averaged over all that has followed the cell, for both tables."""
    memory, q = agent.memory, agent.q
    model, values, optimistic_values = memory.model, memory.values, memory.optimistic_values
    weights, successors, first = model.weights, model.successors, cell * model.slots
    tries, hope, optimism = model.counts[cell], memory.hope.value, memory.hope.optimism
    total = optimistic_total = model.reward_sums[cell]
    for slot in range(first, first + model.slots_used[cell]):
        weight, following = weights[slot], successors[slot]
        total += weight * values[following]
        optimistic_total += weight * (optimistic_values[following] if optimistic_values[following] < _UNTRIED else hope)
    state, before = cell // agent.actions, q[cell]
    q[cell] = total / tries
    with_made_up_tries = (optimistic_total + optimism * hope) / (tries + optimism)
    memory.optimistic_q[cell] = with_made_up_tries + optimism * sqrt(memory.variances[cell] / tries)
    if tries == 1 or before == values[state] or q[cell] > values[state]:
        values[state] = _best_tried(agent, state)
    optimistic_values[state] = max(memory.optimistic_q[state * agent.actions : (state + 1) * agent.actions])


@rule
def _replay(agent: Agent) -> None:
    """Takes the tried cells in turn, from the newest to the oldest, so that news spreads without the robot moving."""
    model, progress = agent.memory.model, agent.memory.progress
    for _ in range(min(agent.memory.config.replay_steps, model.lengths.tried)):
        progress.replayed = (progress.replayed or model.lengths.tried) - 1
        _work_out(agent, model.tried[progress.replayed])
    progress.waiting = 0


@rule
def _best_tried(agent: Agent, state: int) -> float:
    q, counts, best = agent.q, agent.memory.model.counts, -inf
    for cell in range(state * agent.actions, (state + 1) * agent.actions):
        if q[cell] > best and counts[cell] > 0:
            best = q[cell]
    return best


@rule
def _is_best(agent: Agent, state: int, cell: int) -> bool:
    """By either table, whoever chose the action."""
    memory = agent.memory
    is_best = agent.q[cell] == memory.values[state] or memory.optimistic_q[cell] == memory.optimistic_values[state]
    return is_best and memory.model.counts[cell] > 0


@rule
def _compare_with_last_try(agent: Agent, cell: int, reward: float, next_state: int) -> None:
    """Half the square of the difference between two tries estimates their variance."""
    memory = agent.memory
    last_next_state = memory.last_next_states[cell]
    if last_next_state >= 0:
        further = memory.values[next_state] - memory.values[last_next_state]
        difference = reward - memory.last_rewards[cell] + agent.gamma * further
        memory.variances[cell] += (difference * difference / 2 - memory.variances[cell]) / memory.model.counts[cell]
        memory.hope.repeats += 1
        memory.hope.differing += next_state != last_next_state
    memory.last_rewards[cell], memory.last_next_states[cell] = reward, next_state


@rule
def _update_hope(agent: Agent, reward: float, next_state: int) -> None:
    """It hopes for the best ending seen, or else for a reward halfway from the usual one to beyond the best, for ever.

    Without the margin beyond the best, a small steady reward would end the search for a larger one.
    """
    memory = agent.memory
    hope = memory.hope
    if next_state == memory.final_state:
        hope.best_ending = max(hope.best_ending, reward)
    else:
        hope.usual_reward += (reward - hope.usual_reward) / min(memory.progress.steps, _USUAL_STEPS)
        if reward > hope.best_reward:
            hope.best_reward = reward
        for difference in (abs(reward), hope.best_reward - reward):
            if 0.0 < difference < hope.margin:
                hope.margin = difference
    beyond_best = hope.best_reward + (hope.margin if hope.margin < _HUGE else 1e-9)
    hope.value = max(hope.best_ending, (hope.usual_reward + beyond_best) / 2 / (1.0 - agent.gamma))
    unpredictable = min(1.0, _PATIENCE * (1 + hope.differing) / (_PATIENCE + hope.repeats))
    hope.optimism = memory.config.optimism * unpredictable * _GROWTH * log(1 + memory.progress.steps)


@rule
def _adopt_table(agent: Agent) -> None:
    """A value that is there before the first step counts as tries that all returned just that."""
    memory, model = agent.memory, agent.memory.model
    for state in range(memory.final_state):
        first, end = state * agent.actions, (state + 1) * agent.actions
        for cell in range(first, end):
            if agent.tries[cell] > 0:
                model.counts[cell] = model.counts[cell] or POLICY_TRIES
                model.reward_sums[cell] = model.counts[cell] * agent.q[cell]
            memory.optimistic_q[cell] = agent.q[cell] if agent.tries[cell] or agent.q[cell] == FORBIDDEN else _UNTRIED
        memory.values[state] = _best_tried(agent, state) if max(model.counts[first:end]) > 0 else 0.0
        memory.optimistic_values[state] = max(memory.optimistic_q[first:end])
