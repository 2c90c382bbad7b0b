"""Belief-based re-use: leaves that lead to nearly the same belief, equally deep, share one decision node.

A leaf's belief is the exact one given that every observation on the way fell in its box. Values are linear in the
belief, so two leaves that agree in it face the same decision.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from brain.plan.belief import Belief, normalise, predict
from brain.plan.comcts.tree import Tree
from brain.plan.model import NONE, Model, Records, chance_between, records
from brain.plan.search import room_for
from sim.rules import Floats, rule

ENTRY = np.dtype([("decision", "i4"), ("level", "i4")])
MAX_ENTRIES = 256  # beliefs on offer, which bounds the time that looking one up takes


class Transpositions(NamedTuple):
    """A transposition table: the decision nodes on offer, by their beliefs."""

    distance: float
    entries: Records
    beliefs: Floats  # [entry, state]; the two rows after the last entry hold the halves being looked at
    limits: Floats  # [axis, low or high], of the box being looked at


def new_transpositions(distance: float, states: int, axes: int) -> Transpositions:
    size = room_for(MAX_ENTRIES, 8 * states)
    return Transpositions(distance, records(size, ENTRY), np.zeros((size + 2, states)), np.zeros((axes, 2)))


@rule
def find_halves(
    model: Model,
    tree: Tree,
    table: Transpositions,
    root: Belief,
    belief: Belief,
    first: int,
    level: int,
    axis: int,
    threshold: float,
) -> bool:
    """Works out the beliefs that a split would give, `level` steps along the simulation that began at visit `first`.

    Says whether they differ enough for the split to be of use.
    """
    lower = tree.used[0].transpositions
    for half in range(2):
        leaf = 0
        for visit in range(first + 1, first + level + 1):
            action = tree.visits[visit - 1].action
            leaf = _find_limits(tree, tree.edges[tree.boxes[leaf].decision, action].child, visit, table.limits)
            if visit == first + level:
                table.limits[axis, 1 - half] = threshold
            predict(model, belief if visit > first + 1 else root, action, belief)
            _reweight_by_box(model, belief, action, table.limits)
            normalise(belief, 0.0)
        for state in range(len(model.start)):
            table.beliefs[lower + half, state] = 0.0
        for i in range(belief.size[0]):
            table.beliefs[lower + half, belief.states[i]] = belief.weights[i]
    return _distance(table, lower, lower + 1) > table.distance


@rule
def share_decisions(tree: Tree, table: Transpositions, lower: int, level: int) -> None:
    """Gives each half that `find_halves` looked at the decision node of a like belief, or offers its own."""
    known = tree.used[0].transpositions
    for half in range(2):
        leaf, nearest, shared = tree.boxes[lower + half], table.distance, False
        for entry in range(known):
            if table.entries[entry].level == level:
                distance = _distance(table, entry, known + half)
                if distance <= nearest:
                    leaf.decision, nearest, shared = table.entries[entry].decision, distance, True
        free = tree.used[0].transpositions
        if not shared and free < len(table.entries):
            table.entries[free].decision, table.entries[free].level = leaf.decision, level
            for state in range(table.beliefs.shape[1]):
                table.beliefs[free, state] = table.beliefs[known + half, state]
            tree.used[0].transpositions += 1


@rule
def _find_limits(tree: Tree, box: int, visit: int, limits: Floats) -> int:
    """The leaf that a visit's observation falls in, with its extent written to `limits`."""
    for axis in range(len(limits)):
        limits[axis, 0], limits[axis, 1] = -math.inf, math.inf
    while tree.boxes[box].lower != NONE:
        split = tree.boxes[box]
        upper = int(tree.observations[visit, split.axis] > split.threshold)
        limits[split.axis, 1 - upper] = split.threshold
        box = split.lower + upper
    return box


@rule
def _reweight_by_box(model: Model, belief: Belief, action: int, limits: Floats) -> None:
    for i in range(belief.size[0]):
        for axis in range(len(limits)):
            belief.weights[i] *= chance_between(model, belief.states[i], action, axis, limits[axis, 0], limits[axis, 1])


@rule
def _distance(table: Transpositions, one: int, other: int) -> float:
    total = 0.0
    for state in range(table.beliefs.shape[1]):
        total += abs(table.beliefs[one, state] - table.beliefs[other, state])
    return total
