"""What the teacher wants: for each state, the chance that each action is the one. Bayes's rule keeps it up to date.

A signal may be mistaken, and may be meant for any of the last few steps. So each of those steps gets the share of it
that it explains, and how late this teacher tends to be is learned along the way.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from brain.teaching import ANSWERED, BAD, GOOD, NO_SIGNAL, SIGNALS
from sim.rules import Floats, Ints, Variables, rule

SURE = 0.85  # a belief from which an action counts as taught
_MISTAKEN = 0.1  # the share of a teacher's signals that are taken to be slips
_OPEN_MIND = 1e-4  # the belief that each signal spreads again, so that a few more can change it
REACTION_S = 0.8  # a person's signal comes within this long
_LEAST_LAGS, _MOST_LAGS = 3, 8
_LAG_RATE = 0.1  # how far one signal moves the chances of lateness
_LEAST_SHARE = 0.002  # so that no lateness is ruled out for good


class Attention(Variables):
    has_lessons = False
    steps = 0
    length = 0  # of the trail
    most_meant = 0  # the cell with the largest share of the last signal
    next_move = NO_SIGNAL  # what the coming step will be, if the teacher makes it
    first_step = 0  # these two are of the teacher's signals
    last_step = 0
    waited_s = 0.0  # for answers


class Lessons(NamedTuple):
    beliefs: Floats  # by cell
    taught: Ints  # by state: 1 once a signal may have been about it
    trail: Ints  # the cells of the last steps, in a ring
    move_lags: Floats  # by steps of lateness: the chance that a move of the teacher's is that late
    press_lags: Floats
    shares: Floats  # by steps of lateness: the share of the present signal
    fits: Floats  # likewise: how likely the signal was, if it was about that step
    factors: Floats  # by action: what it does to the beliefs of one state
    signals: Ints  # counted by kind
    attention: Attention
    actions: int


def make_lessons(states: int, actions: int, step_s: float) -> Lessons:
    lags = min(max(_LEAST_LAGS, math.ceil(REACTION_S / step_s)), _MOST_LAGS)
    return Lessons(
        beliefs=[1.0 / actions] * (states * actions),
        taught=[0] * states,
        trail=[0] * lags,
        move_lags=[0.5 ** (lag + 1) for lag in range(lags)],
        press_lags=[1.0 / lags] * lags,
        shares=[0.0] * lags,
        fits=[0.0] * lags,
        factors=[0.0] * actions,
        signals=[0] * len(SIGNALS),
        attention=Attention(),
        actions=actions,
    )


@rule
def note_cell(lessons: Lessons, cell: int) -> None:
    """The trail goes on through endings, since a fall is scolded after it."""
    attention = lessons.attention
    attention.steps, attention.length = attention.steps + 1, attention.length + 1
    lessons.trail[attention.steps % len(lessons.trail)] = cell


@rule
def hear(lessons: Lessons, signal: int, standing: bool) -> None:
    """Takes in a press, or that the teacher made the last move."""
    attention = lessons.attention
    lessons.signals[signal] += 1
    attention.first_step, attention.last_step = attention.first_step or attention.steps, attention.steps
    is_press = signal in (GOOD, BAD)
    reach = min(attention.length, 1 if standing or signal == ANSWERED else len(lessons.trail))
    lags, shares, fits = lessons.press_lags if is_press else lessons.move_lags, lessons.shares, lessons.fits
    if_wanted, if_not = _likelihoods(signal, lessons.actions)
    total, likeliest = 0.0, 0
    for lag in range(reach):
        belief = lessons.beliefs[_cell_meant(lessons, lag, is_press)]
        fits[lag] = belief * if_wanted + (1.0 - belief) * if_not
        total += lags[lag] * fits[lag]
    for lag in range(reach):
        shares[lag] = lags[lag] * fits[lag] / total
        likeliest = lag if shares[lag] > shares[likeliest] else likeliest
    attention.most_meant = _cell_meant(lessons, likeliest, is_press)
    if reach == len(lags):
        for lag in range(reach):
            lags[lag] += _LAG_RATE * (shares[lag] + _LEAST_SHARE - lags[lag])
    for lag in range(reach):
        if shares[lag] > 0.0:
            _weigh(lessons, lag, reach, is_press, if_wanted, if_not)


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
def is_sure(lessons: Lessons, state: int) -> bool:
    return lessons.beliefs[state * lessons.actions + favourite(lessons, state, 0)] >= SURE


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
def _weigh(lessons: Lessons, first_lag: int, reach: int, is_press: bool, if_wanted: float, if_not: float) -> None:
    """Updates the state of that step by its share of the signal, and by those of earlier steps in the same state."""
    beliefs, actions, shares = lessons.beliefs, lessons.actions, lessons.shares
    state = _cell_meant(lessons, first_lag, is_press) // actions
    factors, moved = lessons.factors, 0.0
    for action in range(actions):
        factors[action] = 1.0
    for lag in range(first_lag, reach):
        cell = _cell_meant(lessons, lag, is_press)
        if cell // actions == state:
            for action in range(actions):
                likelihood = if_wanted if action == cell % actions else if_not
                factors[action] += shares[lag] * (likelihood / lessons.fits[lag] - 1.0)
            moved, shares[lag] = moved + shares[lag], 0.0
    for action in range(actions):
        belief = beliefs[state * actions + action] * factors[action]
        beliefs[state * actions + action] = belief + moved * _OPEN_MIND * (1.0 / actions - belief)
    lessons.taught[state], lessons.attention.has_lessons = 1, True
