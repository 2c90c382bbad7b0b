"""The default learner: it counts what followed each action, and replays those counts to work out its Q table.

It acts by a second table, of optimistic values, in which an action gets the benefit of the doubt until it is well
tried. The Q table holds no optimism, so a frozen copy acts on what is really known.

It counts twice over. Single steps are best where a state tells all that matters. Stretches (Watkins's lambda-returns)
show what single steps cannot, for example that backing off and driving on meets the same wall. A robot's states nearly
always hide something, so it starts by the stretches, and goes over to single steps only if a test finds nothing hidden.
"""

from __future__ import annotations

from math import inf, sqrt
from typing import NamedTuple

from brain.learners.agent import FORBIDDEN, LAMBDA, OPTIMISM, Agent, Shape, any_action, explore_or_exploit
from brain.learners.aliasing import Contexts, make_contexts, weigh_step
from brain.learners.model import Model, count_step, halve, make_model
from brain.learners.optimism import Hope, made_up_return, update_hope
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
TESTING_STEPS = 750  # it goes by the stretches for this long, whatever the test says
_FIRST_FORGETTING = 48  # a state's stretches are halved once its visits have grown by this many and a half
_TRIES_TO_WAIT_A_STEP = 8  # for a replay, since a well-tried move changes little
_UNTRIED = 1e100  # as an optimistic value
_NO_CELL = -1


class Progress(Variables):
    steps = 0
    last_cell = _NO_CELL
    waiting = 0  # steps since the last replay
    replayed = 0  # an index into `Model.tried`


class Experience(NamedTuple):
    progress: Progress
    hope: Hope
    singles: Model
    stretches: Model
    contexts: Contexts
    # By cell:
    optimistic_q: Floats
    variances: Floats  # of a step's return
    last_rewards: Floats
    last_next_states: Ints
    # By state:
    values: Floats  # these two are the highest of each table
    optimistic_values: Floats
    visits: Ints
    visits_when_halved: Ints
    final_state: int
    config: ReplayConfig


def make_experience(settings: Settings, shape: Shape) -> Experience:
    states = len(shape.open_actions)
    cells, singles = states * shape.actions, make_model(states, shape.actions)
    return Experience(
        progress=Progress(),
        hope=Hope(),
        singles=singles,
        stretches=make_model(states, shape.actions),
        contexts=make_contexts(singles),
        optimistic_q=[0.0] * cells,
        variances=[0.0] * cells,
        last_rewards=[0.0] * cells,
        last_next_states=[-1] * cells,
        values=[0.0] * states,
        optimistic_values=[0.0] * states,
        visits=[0] * states,
        visits_when_halved=[0] * states,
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
    progress = memory.progress
    if progress.steps == 0:
        _adopt_table(agent)
    progress.steps += 1
    _count(agent, state, cell, reward, next_state)
    _forget(agent, state)
    model = memory.stretches if progress.steps < TESTING_STEPS or memory.contexts.verdict.aliased else memory.singles
    _compare_with_last_try(agent, model, cell, reward, next_state)
    update_hope(memory.hope, reward, next_state == memory.final_state, agent.gamma, memory.config.optimism)
    _work_out(agent, model, cell)
    progress.waiting += 1
    if progress.waiting >= memory.config.replay_every or progress.waiting >= model.counts[cell] / _TRIES_TO_WAIT_A_STEP:
        _replay(agent, model)


@rule
def _count(agent: Agent, state: int, cell: int, reward: float, next_state: int) -> None:
    """A stretch goes on through a best action, and through a repeated one: one spin seldom shows what spinning does."""
    memory = agent.memory
    last_cell, memory.progress.last_cell = memory.progress.last_cell, cell
    follows = last_cell != _NO_CELL and memory.last_next_states[last_cell] == state
    if not memory.contexts.verdict.aliased:
        if follows:
            weigh_step(memory.contexts, memory.singles, last_cell, cell, next_state)
        count_step(memory.singles, cell, reward, next_state, agent.gamma, 0.0)
    goes_on = follows and (cell == last_cell or _is_best(agent, state, cell))
    count_step(memory.stretches, cell, reward, next_state, agent.gamma, memory.config.lambda_ if goes_on else 0.0)


@rule
def _forget(agent: Agent, state: int) -> None:
    """An old stretch shows how the robot acted then. So an action that was judged early gets another chance."""
    memory = agent.memory
    memory.visits[state] += 1
    if memory.visits[state] >= 1.5 * memory.visits_when_halved[state] + _FIRST_FORGETTING:
        memory.visits_when_halved[state] = memory.visits[state]
        for cell in range(state * agent.actions, (state + 1) * agent.actions):
            halve(memory.stretches, cell)


@rule
def _work_out(agent: Agent, model: Model, cell: int) -> None:
    """The Q-learning target, averaged over all that has followed the cell, for both tables."""
    memory, q = agent.memory, agent.q
    hope, values, optimistic_values = memory.hope, memory.values, memory.optimistic_values
    weights, successors, first = model.weights, model.successors, cell * model.slots
    total = optimistic_total = model.reward_sums[cell]
    for slot in range(first, first + model.slots_used[cell]):
        weight, following = weights[slot], successors[slot]
        total += weight * values[following]
        hoped = optimistic_values[following]
        optimistic_total += weight * (hoped if hoped < _UNTRIED else hope.value)
    state, tries, before = cell // agent.actions, model.counts[cell], q[cell]
    value = q[cell] = total / tries
    with_made_up_tries = (optimistic_total + hope.optimism * made_up_return(hope, value)) / (tries + hope.optimism)
    memory.optimistic_q[cell] = with_made_up_tries + hope.optimism * sqrt(memory.variances[cell] / tries)
    if tries == 1 or before == values[state] or value > values[state]:
        values[state] = _best_tried(agent, state)
    optimistic_values[state] = max(memory.optimistic_q[state * agent.actions : (state + 1) * agent.actions])


@rule
def _replay(agent: Agent, model: Model) -> None:
    """Takes the tried cells in turn, from the newest to the oldest, so that news spreads without the robot moving."""
    progress = agent.memory.progress
    for _ in range(min(agent.memory.config.replay_steps, model.lengths.tried)):
        progress.replayed = (progress.replayed or model.lengths.tried) - 1
        _work_out(agent, model, model.tried[progress.replayed])
    progress.waiting = 0


@rule
def _best_tried(agent: Agent, state: int) -> float:
    q, counts, best = agent.q, agent.memory.stretches.counts, -inf
    for cell in range(state * agent.actions, (state + 1) * agent.actions):
        if q[cell] > best and counts[cell] > 0:
            best = q[cell]
    return best


@rule
def _is_best(agent: Agent, state: int, cell: int) -> bool:
    """By either table, whoever chose the action."""
    memory = agent.memory
    is_best = agent.q[cell] == memory.values[state] or memory.optimistic_q[cell] == memory.optimistic_values[state]
    return is_best and memory.stretches.counts[cell] > 0


@rule
def _compare_with_last_try(agent: Agent, model: Model, cell: int, reward: float, next_state: int) -> None:
    """Half the square of the difference between two tries estimates their variance."""
    memory = agent.memory
    last_next_state = memory.last_next_states[cell]
    if last_next_state >= 0:
        further = memory.values[next_state] - memory.values[last_next_state]
        difference = reward - memory.last_rewards[cell] + agent.gamma * further
        memory.variances[cell] += (difference * difference / 2 - memory.variances[cell]) / model.counts[cell]
        memory.hope.repeats += 1
        memory.hope.differing += next_state != last_next_state
    memory.last_rewards[cell], memory.last_next_states[cell] = reward, next_state


@rule
def _adopt_table(agent: Agent) -> None:
    """A value that is there before the first step counts as tries that all returned just that."""
    memory = agent.memory
    for state in range(memory.final_state):
        first, end = state * agent.actions, (state + 1) * agent.actions
        for cell in range(first, end):
            if agent.tries[cell] > 0:
                tries = memory.stretches.counts[cell] or POLICY_TRIES
                memory.singles.counts[cell] = memory.stretches.counts[cell] = tries
                memory.singles.reward_sums[cell] = memory.stretches.reward_sums[cell] = tries * agent.q[cell]
            memory.optimistic_q[cell] = agent.q[cell] if agent.tries[cell] or agent.q[cell] == FORBIDDEN else _UNTRIED
        memory.values[state] = _best_tried(agent, state) if max(memory.stretches.counts[first:end]) > 0 else 0.0
        memory.optimistic_values[state] = max(memory.optimistic_q[first:end])
