"""PFT-DPW: a tree of beliefs, in which an action gains new observations ever more slowly as it is tried."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from brain.plan.belief import Belief, resample, simulate_step
from brain.plan.leaves import LeafEvaluator, evaluate_leaf
from brain.plan.model import NONE, Model, Records, compiled, observation_size, records
from brain.plan.search import EDGE, TreeSearch, clear, greedy_backup, room_for, uct_action
from brain.plan.settings import PftConfig, PlannerConfig
from sim.rng import below
from sim.rules import Floats, Ints, rule

# A node's belief is `support` states and weights from `start` on. `reward` and `continuation` (the discount times the
# chance of going on) are those of the step that led to it. An edge's child is its newest; `rank` counts up along
# `older`.
NODE = np.dtype(
    [(name, "f8") for name in ("reward", "continuation")] + [(n, "i8") for n in ("start", "support", "older", "rank")]
)
STEP = np.dtype([("node", "i8"), ("action", "i8"), ("child", "i8")])


class BeliefTree(NamedTuple):
    nodes: Records
    edges: Records  # [node, action]
    observations: Floats  # [node, axis]: what led to it
    states: Ints
    weights: Floats
    used: Ints  # the number of nodes


class PftDpw(TreeSearch):
    usual_simulations = 300

    def __init__(self, model: Model, config: PlannerConfig) -> None:
        super().__init__(model, config)
        actions, axes = len(model.q), observation_size(model)
        nodes = room_for(self.limit + 2, NODE.itemsize + EDGE.itemsize * actions)
        held = room_for(nodes * self.leaves.particles, 16)
        self.edges = records((nodes, actions), EDGE)
        beliefs = np.empty(held, int), np.empty(held)
        self.tree = BeliefTree(records(nodes, NODE), self.edges, np.zeros((nodes, axes)), *beliefs, np.zeros(1, int))
        self._config = config.pft
        self._path = records(self.depth, STEP)

    def simulate(self, belief: Belief, depth: int, rng: Ints, done: int, wanted: int) -> int:
        parts = self.tree, self._config, self.exploration, self.leaves, belief, self._belief, self._path[:depth]
        return compiled(search)(self.model, *parts, rng, done, wanted)


@rule
def search(
    model: Model,
    tree: BeliefTree,
    config: PftConfig,
    exploration: float,
    leaves: LeafEvaluator,
    root: Belief,
    belief: Belief,
    path: Records,
    rng: Ints,
    done: int,
    wanted: int,
) -> int:
    if done == 0:
        tree.used[0] = 1
        tree.nodes[0].start = tree.nodes[0].support = 0
        clear(tree.edges[0])
    while done < wanted and _has_room(tree, leaves.particles):
        steps = _descend(tree, config, exploration, path, rng)
        last, value = path[steps - 1], 0.0
        is_new = last.child == NONE
        if is_new or leaves.vectors is not None:  # vectors also value a belief at the greatest depth
            _load_belief(tree, last.node if is_new else last.child, root, belief, leaves.particles, rng)
            if is_new:
                seen = tree.observations[tree.used[0]]
                reward, going_on = simulate_step(model, belief, last.action, leaves.particles, rng, seen)
                _add_child(tree, last, belief, reward, model.discount * going_on)
            if tree.nodes[last.child].continuation > 0.0:
                next_action, value = evaluate_leaf(model, leaves, leaves.vectors, belief, len(path) - steps, rng)
                if is_new and next_action != NONE:
                    # That counts as its first try. Otherwise the order of the actions would decide its early value.
                    first_try = tree.edges[last.child, next_action]
                    first_try.tries, first_try.total = 1, value
        for level in range(steps - 1, -1, -1):
            step = path[level]
            sampled = tree.nodes[step.child].reward + tree.nodes[step.child].continuation * value
            value = greedy_backup(tree.edges[step.node], step.action, sampled)
            edge = tree.edges[step.node, step.action]
            edge.tries += 1
            edge.total += sampled
        done += 1
    return done


@rule
def _has_room(tree: BeliefTree, particles: int) -> bool:
    newest = tree.nodes[tree.used[0] - 1]
    return tree.used[0] + 1 < len(tree.nodes) and newest.start + newest.support + particles <= len(tree.states)


@rule
def _descend(tree: BeliefTree, config: PftConfig, exploration: float, path: Records, rng: Ints) -> int:
    """Follows UCT to an end, or to an action that may have another child (marked NONE). Returns the steps taken."""
    node = 0
    for level in range(len(path)):
        step = path[level]
        step.node, step.action, step.child = node, uct_action(tree.edges[node], exploration), NONE
        edge = tree.edges[node, step.action]
        children = 0 if edge.child == NONE else tree.nodes[edge.child].rank
        if children <= config.widening_k * math.pow(edge.tries, config.widening_alpha):
            return level + 1
        node = edge.child
        for _ in range(below(rng, children)):
            node = tree.nodes[node].older
        step.child = node
        if tree.nodes[node].continuation == 0.0:
            return level + 1
    return len(path)


@rule
def _load_belief(tree: BeliefTree, node: int, root: Belief, belief: Belief, particles: int, rng: Ints) -> None:
    start = tree.nodes[node].start
    end = start + (tree.nodes[node].support if node else root.size[0])
    states, weights = (tree.states, tree.weights) if node else (root.states, root.weights)
    resample(belief, states[start:end], weights[start:end], particles, rng)


@rule
def _add_child(tree: BeliefTree, step: Records, belief: Belief, reward: float, continuation: float) -> None:
    step.child = tree.used[0]
    tree.used[0] += 1
    edge, child, before = tree.edges[step.node, step.action], tree.nodes[step.child], tree.nodes[step.child - 1]
    child.reward, child.continuation = reward, continuation
    child.start, child.support = before.start + before.support, belief.size[0]
    child.older = edge.child
    child.rank = 1 if edge.child == NONE else tree.nodes[edge.child].rank + 1
    edge.child = step.child
    clear(tree.edges[step.child])
    for i in range(child.support):
        tree.states[child.start + i], tree.weights[child.start + i] = belief.states[i], belief.weights[i]
