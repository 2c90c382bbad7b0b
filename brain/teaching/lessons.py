"""What the teacher wants: for each state, the chance that each action is the one. Bayes's rule keeps it up to date.

A signal may be mistaken, and may be meant for any of the last few steps. So each of those steps gets the share of it
that it explains, and how late this teacher tends to be is learned along the way.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from brain.teaching import ANSWERED, BAD, GOOD, NO_SIGNAL, SIGNALS
from sim.rules import Floats, Ints, Variables, rule

SURE = 0.75  # a belief from which an action counts as taught
_MISTAKEN = 0.1  # the share of a teacher's signals that are taken to be slips
_OPEN_MIND = 0.002  # the belief that is spread again at each signal, so that a teacher can change their mind
_REACTION_S = 0.8  # a person's signal comes within this long
_LEAST_LAGS, _MOST_LAGS = 3, 8
_LAG_DECAY = 0.5
_LAG_PRIOR = 3.0


class Attention(Variables):
    steps = 0
    length = 0  # of the episode
    next_move = NO_SIGNAL  # what the coming step will be, if the teacher makes it
    first_step = 0  # these two are of the teacher's signals
    last_step = 0
    waited_s = 0.0  # for answers


class Lessons(NamedTuple):
    beliefs: Floats  # by cell
    taught: Ints  # by state: 1 once a signal may have been about it
    trail: Ints  # the cells of the episode's last steps, in a ring
    move_lags: Floats  # by steps of lateness: how many of the teacher's moves were that late
    press_lags: Floats
    shares: Floats  # by steps of lateness: the share of the present signal
    fits: Floats  # likewise: how likely the signal was, if it was about that step
    signals: Ints  # counted by kind
    attention: Attention
    actions: int


def make_lessons(states: int, actions: int, step_s: float) -> Lessons:
    lags = min(max(_LEAST_LAGS, math.ceil(_REACTION_S / step_s)), _MOST_LAGS)
    return Lessons(
        beliefs=[1.0 / actions] * (states * actions),
        taught=[0] * states,
        trail=[0] * lags,
        move_lags=[_LAG_PRIOR * _LAG_DECAY**lag for lag in range(lags)],
        press_lags=[_LAG_PRIOR / lags] * lags,
        shares=[0.0] * lags,
        fits=[0.0] * lags,
        signals=[0] * len(SIGNALS),
        attention=Attention(),
        actions=actions,
    )


@rule
def note_cell(lessons: Lessons, cell: int, number: int) -> None:
    """`number` is that of the step in its episode."""
    attention = lessons.attention
    attention.steps, attention.length = attention.steps + 1, number
    lessons.trail[attention.steps % len(lessons.trail)] = cell


@rule
def hear(lessons: Lessons, signal: int, standing: bool) -> None:
    """Takes in a press, or that the teacher made the last move."""
    attention = lessons.attention
    lessons.signals[signal] += 1
    attention.first_step, attention.last_step = attention.first_step or attention.steps, attention.steps
    is_press = signal == GOOD or signal == BAD
    reach = min(attention.length, 1 if standing or signal == ANSWERED else len(lessons.trail))
    lags, shares, fits = lessons.press_lags if is_press else lessons.move_lags, lessons.shares, lessons.fits
    if_wanted, if_not = _likelihoods(signal, lessons.actions)
    total = 0.0
    for lag in range(reach):
        belief = lessons.beliefs[_cell_meant(lessons, lag, is_press)]
        fits[lag] = belief * if_wanted + (1.0 - belief) * if_not
        shares[lag] = lags[lag] * fits[lag]
        total += shares[lag]
    for lag in range(reach):
        shares[lag] /= total
        lags[lag] += shares[lag] * (reach == len(lags))
    for lag in range(reach):
        unmoved = 1.0 - shares[lag]
        weight = shares[lag] / fits[lag]
        _weigh(lessons, _cell_meant(lessons, lag, is_press), unmoved + weight * if_wanted, unmoved + weight * if_not)


@rule
def favourite(lessons: Lessons, state: int, first: int) -> int:
    """The action most believed in. Of equals, `first` or the next after it."""
    row, best = state * lessons.actions, first
    for offset in range(1, lessons.actions):
        action = (first + offset) % lessons.actions
        if lessons.beliefs[row + action] > lessons.beliefs[row + best]:
            best = action
    return best


@rule
def _likelihoods(signal: int, actions: int) -> tuple[float, float]:
    """Of the signal, if the action that it is about is the wanted one, and if not."""
    if signal == GOOD:
        return 1.0 - _MISTAKEN, _MISTAKEN
    if signal == BAD:
        return _MISTAKEN, 1.0 - _MISTAKEN
    return 1.0 - _MISTAKEN + _MISTAKEN / actions, _MISTAKEN / actions


@rule
def _cell_meant(lessons: Lessons, lag: int, is_press: bool) -> int:
    """A late press is about an earlier step. A late move is the answer to an earlier state."""
    trail, steps, actions = lessons.trail, lessons.attention.steps, lessons.actions
    cell = trail[(steps - lag) % len(trail)]
    return cell if is_press else cell - cell % actions + trail[steps % len(trail)] % actions


@rule
def _weigh(lessons: Lessons, cell: int, own_factor: float, others_factor: float) -> None:
    beliefs, actions = lessons.beliefs, lessons.actions
    state = cell // actions
    total = beliefs[cell] * own_factor + (1.0 - beliefs[cell]) * others_factor
    for each in range(state * actions, (state + 1) * actions):
        factor = own_factor if each == cell else others_factor
        beliefs[each] = (1.0 - _OPEN_MIND) * beliefs[each] * factor / total + _OPEN_MIND / actions
    lessons.taught[state] = 1
