"""Q-learning with experience replay: a value is the average of what followed each time that its action was tried.

What followed a step is its lambda-return: its reward, and those after it while the robot did what it now thinks best.
Real stretches of steps show what the table cannot, for example that backing off and driving on meets the same wall.
A replay works out some remembered returns anew, so that news spreads without the robot moving. One follows each move
that is new or goes badly. A well-tried move changes little, so several of those share one.

It explores by optimism, which it takes from the rewards it has seen, so their size and sign do not matter.
"""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

from brain.learners.agent import FORBIDDEN, LAMBDA, OPTIMISM, Agent, Shape, explore_or_exploit
from hw.support.config import config, fill, setting, shared
from hw.support.settings import Settings
from sim.rules import Floats, Ints, Variables, rule


@config
class ReplayConfig(NamedTuple):
    lambda_: float = shared(LAMBDA)
    replay_steps: int = setting(4, "q-replay: older steps that each replay works out anew.", 0, 10000)
    replay_every: int = setting(
        8, "q-replay: the most steps between two replays, once its moves are well tried.", 1, 50
    )
    optimism: float = shared(OPTIMISM)


POLICY_TRIES = 20  # a value from --policy counts as the average of this many
_STEPS_BEFORE = 2  # a replay takes in these before the new steps, to pass blame back at once
_TRIES_TO_WAIT_A_STEP = 8
_REMEMBERED_PER_CELL, _LEAST_REMEMBERED, _MOST_REMEMBERED = 2, 128, 2048
_NEAR_BEST = 0.01  # an action this close to the best, as a share of the range of values, does not cut a return
_OTHER_REWARD = 0.25  # rewards this far apart, as a share of their range, are different outcomes
_UNPREDICTABLE = 1 / 3  # a task gets full optimism if this share of its steps turn out otherwise than last time
_PREDICTABLE_REPEATS = 15  # for each that turns out otherwise; a memory is then as good as a real step,
_PREDICTABLE_REPLAY = 5  # so this many times more are replayed
_OPTIMISTIC_SHARE = 0.9  # of the way from the usual return to the best
_MOST_DEVIATIONS = (
    4.0  # in mean deviations above the usual return, so that a rare prize does not keep it exploring for ever
)
_USUAL_STEPS = 100  # over which the usual return is averaged
_PRIOR_EVERY = 7  # steps, after the first of those, which spares a brick
_LONGEST_AVERAGE = 1000  # in tries; beyond that the past fades, in case the world changes
_TIE_BREAK = 1e-9
_NO_CELL = -1


class Seen(Variables):
    """Statistics of one-step returns: a step's reward repeated for ever, or just once if it ends an episode."""

    steps = 0
    best_return = 0.0
    worst_return = 0.0
    usual_return = 0.0
    deviation = 0.0
    repeats = 0  # steps whose cell was tried before
    differing = 0  # those among them with another outcome than the last time
    optimistic_value = 0.0  # the return of a made-up try
    optimism = 0.0
    in_episode = False
    waiting = 0  # steps since the last replay
    replayed = 0  # the place in the ring that was replayed last


class Experience(NamedTuple):
    seen: Seen
    # By cell:
    means: Floats
    counts: Ints
    prior_counts: Floats  # how much the optimism weighs: it grows, but far more slowly than the count
    last_rewards: Floats
    last_next_states: Ints
    # By step, in a ring:
    cells: Ints
    rewards: Floats
    next_states: Ints
    next_cells: Ints
    returns: Floats
    size: int  # of the ring
    final_state: int
    lambda_: float
    optimism: float
    replay_steps: int
    replay_every: int


def make_experience(settings: Settings, shape: Shape) -> Experience:
    replay, states = fill(ReplayConfig, settings), len(shape.open_actions)
    cells = states * shape.actions
    steps = min(max(_REMEMBERED_PER_CELL * cells, _LEAST_REMEMBERED), _MOST_REMEMBERED)
    return Experience(
        seen=Seen(),
        means=[0.0] * cells,
        counts=[0] * cells,
        prior_counts=[0.0] * cells,
        last_rewards=[0.0] * cells,
        last_next_states=[-1] * cells,
        cells=[0] * steps,
        rewards=[0.0] * steps,
        next_states=[0] * steps,
        next_cells=[_NO_CELL] * steps,
        returns=[0.0] * steps,
        size=steps,
        final_state=states - 1 if shape.ends else states,
        lambda_=replay.lambda_,
        optimism=replay.optimism,
        replay_steps=replay.replay_steps,
        replay_every=replay.replay_every,
    )


@rule
def begin_episode(agent: Agent) -> None:
    agent.memory.seen.in_episode = False


@rule
def choose(agent: Agent, state: int) -> int:
    """Like `explore_or_exploit`, but it draws no random number where none is needed: that is slow on a brick."""
    q, actions = agent.q, agent.actions
    first = best = state * actions
    best_value = q[first]
    for cell in range(first + 1, first + actions):
        if q[cell] > best_value:
            best, best_value = cell, q[cell]
    if agent.rates.epsilon > 0.0 or agent.memory.counts[best] == 0:  # untried actions tie
        return explore_or_exploit(agent, state)
    return best - first


@rule
def learn_replay(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    memory, cell = agent.memory, state * agent.actions + action
    seen = memory.seen
    steps = seen.steps
    step_return = reward if next_state == memory.final_state else reward / (1.0 - agent.gamma)
    if steps == 0:
        _adopt_policy(agent)
    if steps == 0 or step_return < seen.worst_return:
        seen.worst_return = step_return
    if steps == 0 or step_return > seen.best_return:
        seen.best_return = step_return
        _update_prior(agent, cell, reward, step_return, next_state)
        _renew_optimistic_values(agent)
    elif steps < _USUAL_STEPS or steps % _PRIOR_EVERY == 0:
        _update_prior(agent, cell, reward, step_return, next_state)
    _remember(memory, state, cell, reward, next_state)
    waiting = seen.waiting = seen.waiting + 1
    is_news = step_return <= seen.worst_return or waiting * _TRIES_TO_WAIT_A_STEP >= memory.counts[cell]
    if is_news or waiting >= memory.replay_every:
        _replay(agent)


@rule
def _replay(agent: Agent) -> None:
    """Works out the latest returns anew, and then some older ones, going back in time."""
    memory = agent.memory
    seen, means, counts, prior_counts, returns = (
        memory.seen,
        memory.means,
        memory.counts,
        memory.prior_counts,
        memory.returns,
    )
    cells, rewards, next_states, next_cells = memory.cells, memory.rewards, memory.next_states, memory.next_cells
    q, actions, gamma, lambda_, size = agent.q, agent.actions, agent.gamma, memory.lambda_, memory.size
    near, optimistic_value, optimism = (
        _NEAR_BEST * (seen.best_return - seen.worst_return),
        seen.optimistic_value,
        seen.optimism,
    )
    latest, older = seen.waiting + _STEPS_BEFORE, memory.replay_steps
    if seen.repeats >= _PREDICTABLE_REPEATS * (1 + seen.differing):
        older *= _PREDICTABLE_REPLAY
    last_slot = seen.steps - 1 if seen.steps < size else size - 1
    slot = seen.steps % size
    for turn in range(latest + older):
        if turn == latest:
            slot = seen.replayed
        slot = slot - 1 if slot else last_slot
        cell, next_cell, row = cells[slot], next_cells[slot], next_states[slot] * actions
        future = max(q[row : row + actions])
        if next_cell >= 0 and q[next_cell] >= future - near:
            future += lambda_ * (returns[slot + 1 - size] - future)
        new_return, tries, prior = rewards[slot] + gamma * future, counts[cell], optimism * prior_counts[cell]
        mean = means[cell] = means[cell] + (new_return - returns[slot]) / tries
        returns[slot] = new_return
        q[cell] = (tries * mean + prior * optimistic_value) / (tries + prior)
    seen.replayed, seen.waiting = slot, 0


@rule
def _remember(memory: Experience, state: int, cell: int, reward: float, next_state: int) -> None:
    seen, counts, next_states, next_cells = memory.seen, memory.counts, memory.next_states, memory.next_cells
    slot = seen.steps % memory.size
    if seen.in_episode and next_states[slot - 1] == state:
        next_cells[slot - 1] = cell
    memory.cells[slot], next_cells[slot] = cell, _NO_CELL
    memory.rewards[slot] = memory.last_rewards[cell] = reward
    next_states[slot] = memory.last_next_states[cell] = next_state
    memory.returns[slot] = memory.means[cell]  # which leaves the mean as it is, until the step is replayed
    tries = counts[cell] + 1
    if tries <= _LONGEST_AVERAGE + memory.size:
        counts[cell], memory.prior_counts[cell] = tries, sqrt(sqrt(tries))
    seen.steps += 1
    seen.in_episode = True


@rule
def _update_prior(agent: Agent, cell: int, reward: float, step_return: float, next_state: int) -> None:
    """Sets the optimism from the rewards seen. Where an action always does the same, one real try tells all."""
    memory = agent.memory
    seen = memory.seen
    share = 1.0 / min(seen.steps + 1, _USUAL_STEPS)
    seen.usual_return += share * (step_return - seen.usual_return)
    seen.deviation += share * (abs(step_return - seen.usual_return) - seen.deviation)
    seen.optimistic_value = seen.usual_return + min(
        _OPTIMISTIC_SHARE * (seen.best_return - seen.usual_return), _MOST_DEVIATIONS * seen.deviation
    )
    if memory.last_next_states[cell] >= 0:
        reward_range = (seen.best_return - seen.worst_return) * (1.0 - agent.gamma)
        other_reward = abs(reward - memory.last_rewards[cell]) > _OTHER_REWARD * reward_range
        seen.repeats += 1
        seen.differing += other_reward or next_state != memory.last_next_states[cell]
        seen.optimism = memory.optimism * min(1.0, seen.differing / seen.repeats / _UNPREDICTABLE)


@rule
def _renew_optimistic_values(agent: Agent) -> None:
    memory = agent.memory
    best, optimistic_value, optimism = memory.seen.best_return, memory.seen.optimistic_value, memory.seen.optimism
    for cell in range(memory.final_state * agent.actions):
        tries, prior = memory.counts[cell], optimism * memory.prior_counts[cell]
        if tries > 0:
            agent.q[cell] = (tries * memory.means[cell] + prior * optimistic_value) / (tries + prior)
        elif agent.q[cell] != FORBIDDEN:
            agent.q[cell] = best + _TIE_BREAK * (1.0 + abs(best))


@rule
def _adopt_policy(agent: Agent) -> None:
    for cell in range(len(agent.q)):
        if agent.tries[cell] > 0:
            agent.memory.means[cell], agent.memory.counts[cell] = agent.q[cell], POLICY_TRIES
