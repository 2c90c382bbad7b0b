"""The search: simulate, back the returns up, and only then test the leaves on the way for a split."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from brain.plan.belief import Belief, copy_belief, draw_state, simulate_step
from brain.plan.comcts.reuse import Transpositions, find_halves, new_transpositions, share_decisions
from brain.plan.comcts.splitting import SplitTest, best_split, new_split_test
from brain.plan.comcts.tree import Tree, box_after, leaf_for, new_leaf, new_tree, remember
from brain.plan.leaves import LeafEvaluator, evaluate_leaf
from brain.plan.model import (
    ENDED,
    NONE,
    Model,
    Records,
    compiled,
    draw_observation,
    draw_outcome,
    observation_size,
    records,
)
from brain.plan.search import TreeSearch, greedy_backup, uct_action, visits_of
from brain.plan.settings import PlannerConfig
from sim.rng import below
from sim.rules import Ints, rule

# One step of the simulation under way. `continuation` is the discount times the chance of going on.
STEP = np.dtype([("leaf", "i8"), ("reward", "f8"), ("continuation", "f8")])
_RETEST_GROWTH = 2  # a leaf is tested again when it has this many times the samples, so tests cost linear time


class ComctsOptions(NamedTuple):
    exploration: float
    warm_up: int
    recall: bool


class Comcts(TreeSearch):
    usual_simulations = 1000

    def __init__(self, model: Model, config: PlannerConfig) -> None:
        super().__init__(model, config)
        (actions, states), axes = model.q.shape, observation_size(model)
        self._carries_belief = config.search.rollout != "random"
        self.tree = new_tree(self.limit, self.depth, actions, axes)
        self.edges = self.tree.edges
        warm_up = config.comcts.leaf_warm_up if self._carries_belief else 1
        self._options = ComctsOptions(self.exploration, warm_up, recall=config.comcts.on_split == "recall")
        self._test = new_split_test(config.comcts, actions, axes)
        reuses = config.comcts.on_split == "reuse"
        self.transpositions = new_transpositions(config.comcts.reuse_distance, states, axes) if reuses else None
        self._path = records(self.depth, STEP)

    def simulate(self, belief: Belief, depth: int, rng: Ints, done: int, wanted: int) -> int:
        leaves = self.leaves if self._carries_belief else None
        parts = self.tree, self._options, leaves, self._test, self.transpositions
        return compiled(search)(self.model, *parts, belief, self._belief, self._path[:depth], rng, done, wanted)


@rule
def search(
    model: Model,
    tree: Tree,
    options: ComctsOptions,
    leaves: LeafEvaluator | None,
    test: SplitTest,
    table: Transpositions | None,
    root: Belief,
    belief: Belief,
    path: Records,
    rng: Ints,
    done: int,
    wanted: int,
) -> int:
    """Without `leaves` a simulation carries one state and rolls out at random. Without `table` nothing is re-used."""
    if done == 0:
        used = tree.used[0]
        used.boxes = used.visits = used.transpositions = 0
        new_leaf(tree)
    while done < wanted and _has_room(tree, len(path)):
        first = tree.used[0].visits
        steps = _simulate(model, tree, options, leaves, root, belief, path, rng)
        _back_up(tree, path[:steps], leaves is not None)
        # From the top down, because a split makes the ones below it pointless.
        for level in range(1, steps):
            box = path[level].leaf
            leaf = tree.boxes[box]
            if leaf.samples < max(leaf.due, test.min_samples):
                continue
            leaf.due = _RETEST_GROWTH * leaf.samples
            axis, threshold = best_split(tree, box, test)
            if axis == NONE:
                continue
            if table is not None and not find_halves(model, tree, table, root, belief, first, level, axis, threshold):
                continue
            _split(tree, box, axis, threshold, options.recall)
            if table is not None:
                share_decisions(tree, table, leaf.lower, level)
            break
        done += 1
    return done


@rule
def _has_room(tree: Tree, depth: int) -> bool:
    """Whether the tree has room for one more simulation, and for a split that replays every visit."""
    visits = tree.used[0].visits + depth + 1
    return visits <= len(tree.visits) and tree.used[0].boxes + visits + 2 <= len(tree.boxes)


@rule
def _simulate(
    model: Model,
    tree: Tree,
    options: ComctsOptions,
    leaves: LeafEvaluator | None,
    root: Belief,
    belief: Belief,
    path: Records,
    rng: Ints,
) -> int:
    """Follows UCT as far as the tree goes. Returns the steps taken; the last one's reward includes all that follows."""
    state, leaf, has_vectors = 0, 0, False
    if leaves is None:
        state = draw_state(root, 1.0, rng)
    else:
        copy_belief(belief, root, leaves.particles, rng)
        has_vectors = leaves.vectors is not None
    steps = 0
    while steps < len(path):
        step, visit = path[steps], tree.used[0].visits + steps
        record, edges = tree.visits[visit], tree.edges[tree.boxes[leaf].decision]
        # UCT picks one action for a whole leaf. Until the leaf could split, the roll-out, which sees more, does better.
        if visits_of(edges) < (options.warm_up if steps else int(not has_vectors)):
            break
        action = record.action = uct_action(edges, options.exploration)
        observation = tree.observations[visit + 1]
        if leaves is None:
            state, step.reward = draw_outcome(model, state, action, rng)
            going_on = 0.0 if state == ENDED else 1.0
            if state != ENDED:
                draw_observation(model, state, action, rng, observation)
        else:
            step.reward, going_on = simulate_step(model, belief, action, leaves.particles, rng, observation)
        step.leaf, step.continuation = leaf, model.discount * going_on
        steps += 1
        if going_on == 0.0:
            return steps
        if steps < len(path):
            leaf = leaf_for(tree, box_after(tree, leaf, action), visit + 1)

    if leaves is None:
        action, value = _random_roll_out(model, state, len(path) - steps, rng)
    else:
        action, value = evaluate_leaf(model, leaves, leaves.vectors, belief, len(path) - steps, rng)
    if steps == len(path):
        path[steps - 1].reward += path[steps - 1].continuation * value
        return steps
    path[steps].leaf, path[steps].reward, path[steps].continuation = leaf, value, 0.0
    tree.visits[tree.used[0].visits + steps].action = action
    return steps + 1


@rule
def _random_roll_out(model: Model, state: int, steps: int, rng: Ints) -> tuple[int, float]:
    """The first action, and the return."""
    first_action, value, weight = NONE, 0.0, 1.0
    for step in range(steps):
        action = below(rng, len(model.q))
        if step == 0:
            first_action = action
        state, reward = draw_outcome(model, state, action, rng)
        value += weight * reward
        weight *= model.discount
        if state == ENDED:
            break
    return first_action, value


@rule
def _back_up(tree: Tree, path: Records, is_greedy: bool) -> None:
    first, value = tree.used[0].visits, 0.0
    for level in range(len(path) - 1, -1, -1):
        step, record = path[level], tree.visits[first + level]
        value = step.reward + step.continuation * value
        record.value, record.goes_on = value, level + 1 < len(path)
        if is_greedy:  # after random roll-outs the better of two means is mostly the luckier
            value = greedy_backup(tree.edges[tree.boxes[step.leaf].decision], record.action, value)
    tree.used[0].visits += len(path)
    remember(tree, 0, first)


@rule
def _split(tree: Tree, box: int, axis: int, threshold: float, recall: bool) -> None:
    """Both halves start empty, unless the simulations that passed through the leaf are recalled."""
    leaf = tree.boxes[box]
    leaf.axis, leaf.threshold, leaf.lower = axis, threshold, new_leaf(tree)
    new_leaf(tree)
    visit = leaf.first if recall else NONE
    while visit != NONE:
        following = tree.visits[visit].next
        remember(tree, box, visit)
        visit = following
