"""The one step, as rules. A single run, a sweep, an environment and a replay all make it out of these."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from brain.advice.coach import Coach, episode_alpha, record_episode, scale_table
from brain.core.bodies import Sensed
from brain.core.escape import Escape, watch_for_loops
from brain.core.task import TaskStep
from brain.core.travel import Travel, lift
from brain.learners.agent import NO_ACTION, Agent
from sim.rules import Floats, Ints, Variables, as_named, rule

RECENT_STEPS = 100
NO_STATE = -1
_LEFT_MM = TaskStep._fields.index("left_mm")
_RIGHT_MM = TaskStep._fields.index("right_mm")


class Now(Variables):
    """The last step."""

    last_state = NO_STATE
    action = 0
    explored = False
    reward = 0.0
    bumped = False
    state = NO_STATE
    ended = False
    number = 0  # in its episode


class Totals(Variables):
    steps = 0
    collisions = 0
    endings = 0
    reward = 0.0
    stretch_reward = 0.0


class Terms(NamedTuple):
    """What stays the same through a run."""

    state_labels: Any  # what the task's rules call each state, and each action
    action_labels: Any
    constants: Any
    advice_factors: Floats
    final_state: int
    learning: bool
    flowing: bool  # the next action is chosen before anything is learned
    epsilon_start: float
    epsilon_end: float
    epsilon_decay: float
    epsilon_half_steps: float
    stretch_steps: int


class Run(NamedTuple):
    """All that changes in a run, but for the world. A checkpoint saves it by these names."""

    agent: Agent
    coach: Coach
    now: Now
    totals: Totals
    recent_rewards: Floats  # a ring
    crashes: Ints  # by cell
    travel: Travel
    escape: Escape
    memory: Any  # the task's
    recovery: Any = 0  # a `Recovery`, if the task has one


@rule
def task_step(terms: Terms, now: Now, sensed: Sensed, state: int, memory: Any) -> TaskStep:
    labels = terms.state_labels
    told = terms.action_labels[now.action], labels[now.last_state], labels[state], now.number, memory, terms.constants
    return as_named(TaskStep, sensed + told)


@rule
def begin_episode(
    state_of: Callable[[TaskStep], int], forget: Callable[[Agent], None], terms: Terms, run: Run, sensed: Sensed
) -> None:
    now = run.now
    now.last_state, now.action, now.number, now.ended = NO_STATE, 0, 0, False
    now.state = state_of(task_step(terms, now, sensed, NO_STATE, run.memory))
    run.agent.choice.action = NO_ACTION
    forget(run.agent)
    lift(run.travel)


@rule
def perceive(state_of: Callable[[TaskStep], int], terms: Terms, run: Run, action: int, sensed: Sensed) -> None:
    """Lets the task say to which state the action just made has led."""
    now, choice = run.now, run.agent.choice
    now.last_state, now.action = now.state, action
    now.explored = choice.explored and choice.action == action
    now.number += 1
    choice.action = NO_ACTION
    now.state = state_of(task_step(terms, now, sensed, now.last_state, run.memory))


@rule
def judge(
    reward_of: Callable[[TaskStep], float],
    has_ended: Callable[[TaskStep], bool],
    terms: Terms,
    run: Run,
    sensed: Sensed,
) -> None:
    """And then what that is worth."""
    now = run.now
    step = task_step(terms, now, sensed, now.state, run.memory)
    now.reward, now.ended, now.bumped = reward_of(step), has_ended(step), step.bumped


@rule
def recovery_step(terms: Terms, run: Run, sensed: Sensed) -> TaskStep:
    """What a task's `recover` sees."""
    now, labels = run.now, terms.state_labels
    ending = terms.action_labels[now.action], labels[now.last_state], labels[now.state]
    return as_named(TaskStep, sensed + ending + (run.recovery.progress.moves, run.memory, terms.constants))


@rule
def escape_loops(run: Run, sensed: Sensed) -> None:
    """For a frozen table, after `judge`."""
    watch_for_loops(run.escape, run.agent, run.now.state, _crashed(run.now), sensed[_LEFT_MM], sensed[_RIGHT_MM])


@rule
def learn_step(learn: Callable[[Agent, int, int, float, int], None], terms: Terms, run: Run) -> None:
    agent, now, totals = run.agent, run.now, run.totals
    state, action, reward, next_state = now.last_state, now.action, now.reward, now.state
    if now.ended:
        next_state = terms.final_state
        totals.endings += 1
    learn(agent, state, action, reward, next_state)
    run.recent_rewards[totals.steps % RECENT_STEPS] = reward
    totals.steps += 1
    totals.reward += reward
    if now.bumped:
        totals.collisions += 1
    if terms.learning:
        cell = state * agent.actions + action
        agent.tries[cell] += 1
        if now.bumped:
            run.crashes[cell] += _crashed(now)
        if agent.rates.epsilon != terms.epsilon_end:
            agent.rates.epsilon = _next_epsilon(terms, agent.rates.epsilon, totals.steps)


@rule
def follow_stretch(terms: Terms, run: Run) -> None:
    """For a learner that takes advice, after `learn_step`: a stretch of steps is its episode."""
    run.totals.stretch_reward += run.now.reward
    if run.totals.steps >= (run.coach.counts.episodes + 1) * terms.stretch_steps:
        record_episode(run.coach, run.totals.stretch_reward)
        run.totals.stretch_reward = 0.0
        run.agent.rates.alpha = episode_alpha(run.coach)


@rule
def take_advice(terms: Terms, run: Run) -> None:
    scale_table(run.agent, run.coach.words, terms.advice_factors)
    run.agent.rates.alpha = episode_alpha(run.coach)


@rule
def never_ends(step: TaskStep) -> bool:
    return False


@rule
def _crashed(now: Now) -> bool:
    return now.bumped and now.reward < 0.0


@rule
def _next_epsilon(terms: Terms, epsilon: float, steps: int) -> float:
    if terms.epsilon_half_steps > 0.0:
        epsilon = terms.epsilon_start * terms.epsilon_half_steps / (terms.epsilon_half_steps + steps)
    else:
        epsilon *= terms.epsilon_decay
    return max(terms.epsilon_end, epsilon)
