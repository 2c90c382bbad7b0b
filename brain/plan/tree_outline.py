"""The top of a search tree or look ahead, small enough to draw: each first action, and what it expects to see next."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from brain.plan.comcts.planner import Comcts
from brain.plan.comcts.tree import Tree
from brain.plan.domain import Names
from brain.plan.model import NONE, observation_size, transitions
from brain.plan.pft import BeliefTree, PftDpw
from brain.plan.pointbased.planner import PointBased
from brain.plan.pointbased.vectors import UNSEEN, stage_for
from brain.plan.search import TreeSearch, mean_returns
from sim.rules import Floats, Ints

MAX_ACTIONS_SHOWN = 5
MAX_BRANCHES = 5  # after each action


class Branch(NamedTuple):
    observation: str
    visits: float  # or its chance, where nothing was simulated
    next_action: int  # the most tried one, or NONE


class ObservationLabels(NamedTuple):
    """Puts observations into words."""

    axes: Sequence[str]
    observations: Sequence[str]  # if they are discrete

    def of_one(self, observation: Floats) -> str:
        if self.observations:
            return self.observations[int(observation[0])]
        return ", ".join(f"{name} = {value:.2f}" for name, value in zip(self.axes, observation))

    def of_box(self, limits: Floats) -> str:
        if np.isinf(limits).all():
            return "any observation"
        if self.observations:
            low, high = limits[0]
            inside = [name for index, name in enumerate(self.observations) if low < index <= high]
            return ", ".join(inside) if len(inside) <= 3 else f"{inside[0]} to {inside[-1]}"
        return ", ".join(filter(None, (_interval(name, *ends) for name, ends in zip(self.axes, limits))))


def outline_of(planner: TreeSearch | PointBased, names: Names) -> list[dict[str, Any]]:
    """Outlines the planner's last choice, which must have been from the start."""
    size = observation_size(planner.model)
    axes = ["x", "y"] if names.grid else ["z"] if size == 1 else [f"z{axis + 1}" for axis in range(size)]
    labels = ObservationLabels(axes, list(map(str, names.observations)))
    if isinstance(planner, PointBased):
        values, tries = planner.work.action_values, np.zeros(len(names.actions), int)
    else:
        values, tries = mean_returns(planner.edges[0]), planner.edges[0].tries
    return [
        {
            "action": action,
            "tries": int(tries[action]),
            "mean_return": float(values[action]),
            "branches": _branches(planner, action, labels),
        }
        for action in sorted(np.argsort(-values)[:MAX_ACTIONS_SHOWN].tolist())
        if np.isfinite(values[action])
    ]


def _branches(planner: TreeSearch | PointBased, action: int, labels: ObservationLabels) -> list[Branch]:
    if isinstance(planner, PointBased):
        return _successors(planner, action, labels)
    child = planner.edges[0, action].child
    if isinstance(planner, Comcts) and child != NONE:
        return _boxes(planner.tree, child, labels)
    return _beliefs(planner.tree, child, labels) if isinstance(planner, PftDpw) else []


def _successors(planner: PointBased, action: int, labels: ObservationLabels) -> list[Branch]:
    """The likeliest observations. Continuous ones have no names, so they go together by the action that follows."""
    model, vectors = planner.model, planner.vectors
    states, slots = len(model.start), planner.work.successors[action]
    joint = model.emissions[action] * (model.start @ transitions(model)[action * states : (action + 1) * states])
    chances: dict[tuple[str, int], float] = defaultdict(float)
    for observation in np.flatnonzero(slots != UNSEEN).tolist():
        block = vectors.block_of[joint[observation].argmax()]
        next_action = int(vectors.actions[stage_for(vectors, model.horizon - 1), block, slots[observation]])
        name = labels.observations[observation] if labels.observations else ""
        chances[name, next_action] += float(joint[observation].sum())
    form = "{}: {:.0%}" if labels.observations else "{}{:.0%} of observations"
    return _busiest([Branch(form.format(name, chance), chance, then) for (name, then), chance in chances.items()])


def _boxes(tree: Tree, root: int, labels: ObservationLabels) -> list[Branch]:
    """The regression tree, opened at its busiest boxes first."""

    def leaves(box: int) -> list[int]:
        lower = tree.boxes[box].lower
        return [box] if lower == NONE else leaves(lower) + leaves(lower + 1)

    def visits(box: int) -> int:
        return int(tree.boxes.samples[leaves(box)].sum())

    shown = [(root, np.tile([-math.inf, math.inf], (len(labels.axes), 1)))]
    while len(shown) < MAX_BRANCHES:
        split = [place for place, (box, _) in enumerate(shown) if tree.boxes[box].lower != NONE]
        if not split:
            break
        place = max(split, key=lambda place: visits(shown[place][0]))
        box, limits = shown[place]
        node, lower, upper = tree.boxes[box], limits.copy(), limits.copy()
        lower[node.axis, 1] = upper[node.axis, 0] = node.threshold
        shown[place : place + 1] = (node.lower, lower), (node.lower + 1, upper)

    branches = []
    for box, limits in shown:
        inside = leaves(box)
        text = labels.of_box(limits) + (f" ({len(inside)} leaves)" if len(inside) > 1 else "")
        tries = tree.edges.tries[tree.boxes.decision[inside]].sum(axis=0)
        branches.append(Branch(text, visits(box), _most_tried(tries)))
    return branches


def _beliefs(tree: BeliefTree, node: int, labels: ObservationLabels) -> list[Branch]:
    tries_after: dict[str, Ints] = defaultdict(int)  # nodes may repeat a discrete observation
    while node != NONE:
        seen = labels.of_one(tree.observations[node]) if tree.nodes[node].continuation else "the end"
        tries_after[seen] = tries_after[seen] + tree.edges.tries[node]
        node = tree.nodes[node].older
    return _busiest([Branch(seen, max(1, int(tries.sum())), _most_tried(tries)) for seen, tries in tries_after.items()])


def _busiest(branches: list[Branch]) -> list[Branch]:
    return sorted(branches, key=lambda branch: -branch.visits)[:MAX_BRANCHES]


def _most_tried(tries: Ints) -> int:
    return int(tries.argmax()) if tries.any() else NONE


def _interval(name: str, low: float, high: float) -> str:
    if low == -math.inf:
        return "" if high == math.inf else f"{name} ≤ {high:.2f}"
    return f"{name} > {low:.2f}" if high == math.inf else f"{low:.2f} < {name} ≤ {high:.2f}"
