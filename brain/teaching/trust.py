"""When the robot does as it was taught, when it knows better, and when it asks."""

from __future__ import annotations

from typing import NamedTuple

from brain.learners.agent import Agent
from brain.teaching import ASKED
from brain.teaching.lessons import SURE, Lessons, favourite
from sim.rules import Ints, Variables, rule

FAIR_TRIES = 3  # of a taught action, before the table may overrule it
_TRIES_FOR_ONE_OWN = 10  # it tries an idea of its own once for this many tries of the taught action
ODDS = 4.0  # by which the teacher must prefer an action to the learner's
_SETBACKS = 3  # in a state before it asks there. Each question doubles that


class Rewards(Variables):
    worst = 0.0
    best = -1e100


class Troubles(NamedTuple):
    setbacks: Ints  # these two by state
    asked: Ints
    rewards: Rewards


def make_troubles(states: int) -> Troubles:
    return Troubles([0] * states, [0] * states, Rewards())


@rule
def follow_lessons(lessons: Lessons, agent: Agent, state: int, learning: bool) -> None:
    """Puts the taught action in place of the learner's choice, unless experience speaks against that."""
    own, row = agent.choice.action, state * agent.actions
    taught = favourite(lessons, state, own)
    has_reason = learning or agent.tries[row + own] > 0
    if has_reason and lessons.beliefs[row + taught] < ODDS * lessons.beliefs[row + own]:
        return
    is_own_turn = learning and agent.tries[row + taught] >= _TRIES_FOR_ONE_OWN * (1 + agent.tries[row + own])
    if not (is_own_turn or is_overruled(agent, state, taught)):
        agent.choice.action, agent.choice.explored = taught, False


@rule
def is_overruled(agent: Agent, state: int, taught: int) -> bool:
    """Whether the taught action has had its chance, and another has done better."""
    row = state * agent.actions
    if agent.tries[row + taught] >= FAIR_TRIES:
        for cell in range(row, row + agent.actions):
            if agent.tries[cell] > 0 and agent.q[cell] > agent.q[row + taught]:
                return True
    return False


@rule
def is_sure(lessons: Lessons, state: int) -> bool:
    return lessons.beliefs[state * lessons.actions + favourite(lessons, state, 0)] >= SURE


@rule
def note_outcome(troubles: Troubles, state: int, reward: float, bumped: bool) -> None:
    """A setback is a bump that earns nothing, or the worst loss that the task has given."""
    rewards = troubles.rewards
    if reward > rewards.best:
        rewards.best = reward
    if reward <= 0.0:
        rewards.worst = min(rewards.worst, reward)
        troubles.setbacks[state] += bumped or reward == rewards.worst < min(0.0, rewards.best)


@rule
def keeps_doing_badly(troubles: Troubles, state: int) -> bool:
    return troubles.setbacks[state] >= _SETBACKS << troubles.asked[state]


@rule
def is_in_doubt(lessons: Lessons, troubles: Troubles, state: int) -> bool:
    return keeps_doing_badly(troubles, state) or not is_sure(lessons, state)


@rule
def note_question(lessons: Lessons, troubles: Troubles, state: int, seconds: float) -> None:
    lessons.signals[ASKED] += 1
    lessons.attention.waited_s += seconds
    troubles.asked[state] += keeps_doing_badly(troubles, state)
    troubles.setbacks[state] = 0
