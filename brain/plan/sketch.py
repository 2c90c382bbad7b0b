"""The top of a finished search tree, small enough to draw: each first action, and what it expects to see next."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from brain.plan.comcts.planner import Comcts
from brain.plan.comcts.tree import Tree
from brain.plan.pft import BeliefTree
from brain.plan.search import NONE, mean_returns

MAX_ACTIONS_SHOWN = 5
MAX_BRANCHES = 5  # after each action


class Branch(NamedTuple):
    observation: str
    visits: int
    next_action: int  # the most tried one, or NONE


def sketch_of(planner: Any, axis_names: Sequence[str]) -> list[dict[str, Any]]:
    axes = planner.model.signals.shape[2]
    names = list(axis_names) or (["z"] if axes == 1 else [f"z{axis + 1}" for axis in range(axes)])
    branches_of = _boxes if isinstance(planner, Comcts) else _beliefs
    root, means = planner.edges[0], mean_returns(planner.edges[0])
    return [
        {
            "action": action,
            "tries": int(root[action].tries),
            "mean_return": float(means[action]),
            "branches": [] if root[action].child == NONE else branches_of(planner.tree, root[action].child, names),
        }
        for action in sorted(np.argsort(-means)[:MAX_ACTIONS_SHOWN].tolist())
        if root[action].tries
    ]


def _boxes(tree: Tree, root: int, names: Sequence[str]) -> list[Branch]:
    """The regression tree, opened at its busiest boxes first."""

    def leaves(box: int) -> list[int]:
        lower = tree.boxes[box].lower
        return [box] if lower == NONE else leaves(lower) + leaves(lower + 1)

    def visits(box: int) -> int:
        return int(tree.boxes.samples[leaves(box)].sum())

    shown = [(root, np.tile([-math.inf, math.inf], (len(names), 1)))]
    while len(shown) < MAX_BRANCHES and (split := [i for i, (b, _) in enumerate(shown) if tree.boxes[b].lower != NONE]):
        i = max(split, key=lambda i: visits(shown[i][0]))
        box, lower, upper = tree.boxes[shown[i][0]], shown[i][1].copy(), shown[i][1].copy()
        lower[box.axis, 1] = upper[box.axis, 0] = box.threshold
        shown[i : i + 1] = (box.lower, lower), (box.lower + 1, upper)

    branches = []
    for box, limits in shown:
        text = ", ".join(filter(None, (_interval(name, *ends) for name, ends in zip(names, limits))))
        inside = leaves(box)
        text = (text or "any observation") + (f" ({len(inside)} leaves)" if len(inside) > 1 else "")
        tries = tree.edges.tries[tree.boxes.decision[inside]].sum(axis=0)
        branches.append(Branch(text, visits(box), _most_tried(tries)))
    return branches


def _beliefs(tree: BeliefTree, node: int, names: Sequence[str]) -> list[Branch]:
    branches = []
    while node != NONE:
        seen = ", ".join(f"{name} = {value:.2f}" for name, value in zip(names, tree.observations[node]))
        tries = tree.edges.tries[node]
        branches.append(
            Branch(seen if tree.nodes[node].carry else "the end", max(1, int(tries.sum())), _most_tried(tries))
        )
        node = tree.nodes[node].older
    return sorted(branches, key=lambda branch: -branch.visits)[:MAX_BRANCHES]


def _most_tried(tries: Any) -> int:
    return int(tries.argmax()) if tries.any() else NONE


def _interval(name: str, low: float, high: float) -> str:
    if low == -math.inf:
        return "" if high == math.inf else f"{name} ≤ {high:.2f}"
    return f"{name} > {low:.2f}" if high == math.inf else f"{low:.2f} < {name} ≤ {high:.2f}"
