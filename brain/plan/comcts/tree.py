"""The tree. Decision nodes alternate with regression trees, whose nodes are boxes of observations."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from brain.plan.model import NONE, Records, records
from brain.plan.search import EDGE, clear, room_for
from sim.rules import Floats, rule

# A leaf has a `decision` node and a chain of visits, from `first` to `last`, and is tested when it has `due` of them.
# A box that was split has two halves: `lower`, for observations up to `threshold` on `axis`, and the box after that.
BOX = np.dtype(
    [("threshold", "f8")] + [(name, "i4") for name in ("axis", "lower", "decision", "first", "last", "samples", "due")],
    align=True,
)
# One simulation's visit to one leaf: the action it took there and the return from there on. Its visit one step deeper,
# if it `goes_on` inside the tree, is the following record; `next` is the same leaf's next visit.
VISIT = np.dtype([("value", "f8"), ("action", "i2"), ("goes_on", "?"), ("next", "i4")], align=True)
COUNTS = np.dtype([(name, "i8") for name in ("boxes", "visits", "transpositions")])


class Tree(NamedTuple):
    boxes: Records
    edges: Records  # [decision node, action]; an edge's child is the root of its regression tree
    visits: Records
    observations: Floats  # [visit, axis]: what led to the leaf
    used: Records  # one record of COUNTS


def new_tree(simulations: int, depth: int, actions: int, axes: int) -> Tree:
    visits = room_for((simulations + 1) * (depth + 1), VISIT.itemsize + 8 * axes)
    # Recall rebuilds what lay below a split leaf, and the old nodes are not handed out again.
    boxes = room_for(16 * visits, BOX.itemsize + EDGE.itemsize * actions)
    tables = records(boxes, BOX), records((boxes, actions), EDGE), records(visits, VISIT)
    return Tree(*tables, np.empty((visits, axes)), records(1, COUNTS))


@rule
def new_leaf(tree: Tree) -> int:
    """Its decision node has the same number, unless re-use gives it another's."""
    box = tree.used[0].boxes
    tree.used[0].boxes += 1
    leaf = tree.boxes[box]
    leaf.lower, leaf.decision, leaf.first, leaf.samples, leaf.due = NONE, box, NONE, 0, 0
    clear(tree.edges[box])
    return box


@rule
def box_after(tree: Tree, leaf: int, action: int) -> int:
    """The root of the regression tree that follows `action`. A new one is one leaf for all observations."""
    edge = tree.edges[tree.boxes[leaf].decision, action]
    if edge.child == NONE:
        edge.child = new_leaf(tree)
    return edge.child


@rule
def leaf_for(tree: Tree, box: int, visit: int) -> int:
    while tree.boxes[box].lower != NONE:
        split = tree.boxes[box]
        box = split.lower + (tree.observations[visit, split.axis] > split.threshold)
    return box


@rule
def remember(tree: Tree, box: int, visit: int) -> None:
    """Sends a simulation down from `box`, giving every leaf on its way the observation, action and return."""
    while True:
        box = leaf_for(tree, box, visit)
        leaf, record = tree.boxes[box], tree.visits[visit]
        if leaf.first == NONE:
            leaf.first = visit
        else:
            tree.visits[leaf.last].next = visit
        leaf.last, record.next = visit, NONE
        leaf.samples += 1
        edge = tree.edges[leaf.decision, record.action]
        edge.tries += 1
        edge.total += record.value
        if not record.goes_on:
            return
        box, visit = box_after(tree, box, record.action), visit + 1
