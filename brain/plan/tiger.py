"""Continuous Tiger, and its exact solution.

A tiger is behind the left or the right door. Listening costs 1 and gives -1 (left) or +1 (right) plus Gaussian noise.
The free door pays 10 and the tiger's costs 100; after either, the tiger is placed afresh.
"""

from __future__ import annotations

import functools
import math

import numpy as np
from scipy.special import expit, ndtr

from brain.plan.comcts.tree import Tree
from brain.plan.domain import Domain, Outcome, Signal
from brain.plan.model import NONE
from brain.plan.search import mean_returns
from sim.rules import Floats

SIDES = ("left", "right")
LISTEN, OPEN_LEFT, OPEN_RIGHT = range(3)
_REWARDS = np.array([[-1.0, -1.0], [-100.0, 10.0], [10.0, -100.0]])  # [action, side]
_SOUNDS = np.array([-1.0, 1.0])
_ACTIONS = ("listen", "open left", "open right")
LOG_ODDS = np.linspace(-15, 15, 1201)  # of the tiger being left
_FFT_SIZE = 4096  # over three times as many


def _step(side: str, action: str) -> list[Outcome]:
    reward = _REWARDS[_ACTIONS.index(action), SIDES.index(side)]
    return [Outcome(1.0, side, reward)] if action == "listen" else [Outcome(0.5, new, reward) for new in SIDES]


def _sense(side: str, action: str) -> list[Signal]:
    return [Signal(_SOUNDS[SIDES.index(side)], 1.0) if action == "listen" else Signal(0.0, 0.0)]


# The game has no end, but after 135 steps the discount leaves a thousandth of it.
TIGER = Domain(SIDES, _ACTIONS, dict.fromkeys(SIDES, 0.5), _step, _sense, discount=0.95, horizon=135, search_depth=3)


@functools.lru_cache(maxsize=8)
def optimal_values(sigma: float, horizon: int, discount: float = TIGER.discount) -> Floats:
    """[action, belief]: each action's value at each of LOG_ODDS, by value iteration."""
    beliefs = np.array([expit(LOG_ODDS), expit(-LOG_ODDS)])
    # Hearing z adds -2z/σ² to the log-odds whatever they are, so the value after listening is a convolution.
    reach, spacing = len(LOG_ODDS), LOG_ODDS[1] - LOG_ODDS[0]
    borders = (np.arange(-reach, reach) + 0.5) * spacing * sigma**2 / 2
    shifts = np.diff(ndtr((borders - _SOUNDS[:, None]) / sigma), prepend=0.0, append=1.0)  # [side, grid steps down]
    spectra = np.fft.rfft(shifts, _FFT_SIZE)
    values = np.zeros((len(_ACTIONS), len(LOG_ODDS)))
    for _ in range(horizon):
        best = values.max(axis=0)
        heard = np.fft.irfft(spectra * np.fft.rfft(np.pad(best, reach, "edge"), _FFT_SIZE))[:, 2 * reach : 3 * reach]
        values = _REWARDS @ beliefs
        values[LISTEN] += discount * (beliefs * heard).sum(axis=0)
        values[[OPEN_LEFT, OPEN_RIGHT]] += discount * best[len(best) // 2]
    return values


def optimum(sigma: float, horizon: int, discount: float = TIGER.discount) -> float:
    return float(optimal_values(sigma, horizon, discount)[:, len(LOG_ODDS) // 2].max())


def opening_threshold(sigma: float, horizon: int) -> float:
    """The best policy opens a door when it is free with at least this chance."""
    values = optimal_values(sigma, horizon, TIGER.discount)
    return float(expit(np.interp(0.0, values[OPEN_RIGHT] - values[LISTEN], LOG_ODDS)))


def two_step_value(tree: Tree, sigma: float) -> float:
    """The exact value, at even odds, of the first two steps of the plan in a COMCTS tree."""

    def best_action(box: int) -> int:
        return int(mean_returns(tree.edges[tree.boxes[box].decision]).argmax())

    def value_of(box: int, low: float, high: float) -> float:
        """Of the second step, over the sounds from `low` to `high`."""
        if box != NONE and tree.boxes[box].lower != NONE:
            lower, threshold = tree.boxes[box].lower, tree.boxes[box].threshold
            return value_of(lower, low, threshold) + value_of(lower + 1, threshold, high)
        chances = 0.5 * (ndtr((high - _SOUNDS) / sigma) - ndtr((low - _SOUNDS) / sigma))
        return float(_REWARDS[LISTEN if box == NONE else best_action(box)] @ chances)

    first = best_action(0)
    return _REWARDS[first].mean() + TIGER.discount * value_of(tree.edges[0, first].child, -math.inf, math.inf)
