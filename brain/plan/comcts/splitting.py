"""The F-test that decides whether, and where, a leaf's observations are worth telling apart."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np
from scipy import special

from brain.plan.comcts.tree import Tree
from brain.plan.model import NONE, Records, records
from brain.plan.settings import ComctsConfig
from sim.rules import Floats, rule

SUMS = np.dtype([("count", "f8"), ("total", "f8"), ("squares", "f8")])
_MAX_FREEDOM = 1000  # beyond which the critical value hardly changes
_ROUNDING = 1e-12


class SplitTest(NamedTuple):
    critical: Floats  # by degrees of freedom
    min_samples: int
    min_side: int
    thresholds: Floats  # [axis, candidate]
    whole: Records  # [group]: a group for each next action, or one for all when pooled
    below: Records  # [group, axis, candidate]


def new_split_test(config: ComctsConfig, actions: int, axes: int) -> SplitTest:
    groups, candidates = actions if config.split_test == "per-action" else 1, config.split_candidates
    return SplitTest(
        critical_values(config.split_significance),
        config.split_min_samples,
        config.split_min_side,
        np.zeros((axes, candidates)),
        records(groups, SUMS),
        records((groups, axes, candidates), SUMS),
    )


@functools.cache
def critical_values(significance: float) -> Floats:
    return special.fdtri(1, np.arange(_MAX_FREEDOM + 1), 1 - significance)


@rule
def best_split(tree: Tree, box: int, test: SplitTest) -> tuple[int, float]:
    """The axis and threshold that pass the test by the widest margin; the axis is NONE if none passes."""
    candidates = _add_up(tree, box, test)
    best_axis, best_threshold, best_margin = NONE, 0.0, 1.0
    for group in range(len(test.whole)):
        whole = test.whole[group]
        critical = test.critical[max(1, min(int(whole.count) - 2, _MAX_FREEDOM))]
        for axis in range(len(test.thresholds)):
            for candidate in range(candidates):
                below = test.below[group, axis, candidate]
                if test.min_side <= below.count <= whole.count - test.min_side:
                    margin = f_statistic(whole, below) / critical
                    if margin > best_margin:
                        best_axis, best_threshold, best_margin = axis, test.thresholds[axis, candidate], margin
    return best_axis, best_threshold


@rule
def f_statistic(whole: Records, below: Records) -> float:
    """The variance of the returns that a split explains, against what it leaves. 0 if they are all the same."""
    above = whole.count - below.count
    gap = below.total / below.count - (whole.total - below.total) / above
    explained = gap * gap * below.count * above / whole.count
    rounding = _ROUNDING * whole.squares
    if explained <= rounding:
        return 0.0
    residual = whole.squares - whole.total * whole.total / whole.count - explained
    return explained * (whole.count - 2.0) / max(residual, rounding)


@rule
def _add_up(tree: Tree, box: int, test: SplitTest) -> int:
    """Sums a leaf's returns, in all and below each threshold. Returns the number of thresholds on an axis."""
    leaf = tree.boxes[box]
    axes, candidates = len(test.thresholds), min(test.thresholds.shape[1], leaf.samples)
    for whole in test.whole:
        whole.count = whole.total = whole.squares = 0.0
    for below in test.below.flat:
        below.count = below.total = 0.0
    visit = leaf.first
    for candidate in range(candidates):
        for axis in range(axes):
            test.thresholds[axis, candidate] = tree.observations[visit, axis]
        visit = tree.visits[visit].next

    visit = leaf.first
    while visit != NONE:
        record = tree.visits[visit]
        group, value = min(record.action, len(test.whole) - 1), record.value
        whole = test.whole[group]
        whole.count += 1.0
        whole.total += value
        whole.squares += value * value
        for axis in range(axes):
            seen, thresholds, belows = tree.observations[visit, axis], test.thresholds[axis], test.below[group, axis]
            for candidate in range(candidates):
                below, share = belows[candidate], 1.0 if seen <= thresholds[candidate] else 0.0
                below.count += share
                below.total += share * value
        visit = record.next
    return candidates
