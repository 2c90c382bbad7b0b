"""When the robot does as it was taught, and when it knows better. This needs nothing of the learner but its table.

It drives by its lessons for a stretch, now and then goes its own way for one, and keeps to whichever earns more.
Mixing the two step by step would spoil both: the lessons' results, and the learner's exploring.
"""

from __future__ import annotations

from typing import NamedTuple

from brain.learners.agent import Agent
from brain.teaching import ASKED
from brain.teaching.lessons import SURE, Lessons, favourite, is_sure
from sim.rules import Ints, Variables, rule

STRETCH = 50  # steps of the robot's own making
SETBACKS = 3  # in a state, after which it asks there, and its table may overrule the lesson
_LEAST_OWN_SHARE = 0.1  # of the stretches. The more that its table disagrees with the lessons, the more it takes
_FRUITLESS_STEPS = 30  # with no points and no ending. After more, it may be going round in a loop


class Way(Variables):
    """Following the lessons, or going by the learner."""

    stretches = 0
    points = 0.0  # a step, in the last ones


class Stretch(Variables):
    is_own = False
    steps = 0
    points = 0.0
    followed = 0
    disputed = 0  # of those steps: the table knew a better action
    fruitless = 0  # steps of following since the last points or ending
    own_due = 0.0  # stretches
    judged_until = 0  # the step of the last signal that following has been judged by


class Trust(NamedTuple):
    taught: Way
    own: Way
    stretch: Stretch
    setbacks: Ints  # these two by state
    setbacks_when_asked: Ints


def make_trust(states: int) -> Trust:
    return Trust(Way(), Way(), Stretch(), [0] * states, [0] * states)


@rule
def follow_lessons(lessons: Lessons, trust: Trust, agent: Agent, state: int, learning: bool) -> None:
    """Puts the taught action in place of the learner's choice, unless experience speaks against that."""
    own, row = agent.choice.action, state * agent.actions
    taught = favourite(lessons, state, own)
    has_reason = learning or agent.tries[row + own] > 0
    if trust.stretch.is_own or (has_reason and lessons.beliefs[row + taught] < SURE):
        return
    better = better_than(agent, state, taught)
    is_troubled = trust.setbacks[state] >= SETBACKS
    trust.stretch.followed += 1
    trust.stretch.disputed += better != taught
    if not (learning and is_troubled and trust.stretch.fruitless > _FRUITLESS_STEPS):
        agent.choice.action, agent.choice.explored = better if is_troubled else taught, False


@rule
def better_than(agent: Agent, state: int, taught: int) -> int:
    """The best of the actions tried, if the taught one is among them; otherwise that one."""
    row, best = state * agent.actions, taught
    if agent.tries[row + taught] > 0:
        for action in range(agent.actions):
            if agent.tries[row + action] > 0 and agent.q[row + action] > agent.q[row + best]:
                best = action
    return best


@rule
def prefers_own_way(trust: Trust) -> bool:
    """Before its own way has been tried, that counts as earning nothing."""
    return trust.taught.points < trust.own.points


@rule
def note_outcome(
    trust: Trust, state: int, as_taught: bool, reward: float, bumped: bool, ended: bool, learning: bool
) -> None:
    """A setback is a taught move that bumps for nothing, ends with a loss, or is one of many that get nowhere."""
    stretch = trust.stretch
    stretch.fruitless = 0 if reward > 0.0 or ended or stretch.is_own else stretch.fruitless + learning
    hurts = (bumped and reward <= 0.0) or (ended and reward < 0.0)
    trust.setbacks[state] += as_taught and (hurts or stretch.fruitless > _FRUITLESS_STEPS)


@rule
def count_towards_stretch(lessons: Lessons, trust: Trust, reward: float) -> None:
    stretch = trust.stretch
    stretch.steps += 1
    stretch.points += reward
    if stretch.steps < STRETCH:
        return
    if stretch.is_own:
        _rate(trust.own, stretch.points)
    else:
        _rate(trust.taught, stretch.points)
        stretch.own_due += max(_LEAST_OWN_SHARE, stretch.disputed / max(1, stretch.followed))
        stretch.judged_until = lessons.attention.last_step
    if prefers_own_way(trust):  # lessons that have lost get another stretch only if they have changed
        stretch.is_own, stretch.own_due = stretch.judged_until == lessons.attention.last_step, 0.0
    else:
        stretch.is_own = stretch.own_due >= 1.0
        stretch.own_due -= stretch.is_own
    stretch.steps, stretch.points, stretch.followed, stretch.disputed = 0, 0.0, 0, 0


@rule
def is_in_doubt(lessons: Lessons, trust: Trust, state: int) -> bool:
    """It was not taught this state, or keeps doing badly there. For each question, that takes twice the setbacks."""
    keeps_doing_badly = trust.setbacks[state] >= SETBACKS + 2 * trust.setbacks_when_asked[state]
    return keeps_doing_badly or not is_sure(lessons, state)


@rule
def note_question(lessons: Lessons, trust: Trust, state: int, seconds: float) -> None:
    lessons.signals[ASKED] += 1
    lessons.attention.waited_s += seconds
    trust.setbacks_when_asked[state] = trust.setbacks[state]


@rule
def _rate(way: Way, points: float) -> None:
    """The last stretch counts for half."""
    way.points += (points / STRETCH - way.points) * (0.5 if way.stretches else 1.0)
    way.stretches += 1
