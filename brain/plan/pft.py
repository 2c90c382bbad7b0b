"""PFT-DPW: a tree of beliefs, in which an action gains new observations ever more slowly as it is tried."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from brain.plan.belief import Belief, imagine, qmdp_action, take
from brain.plan.model import Model, Records, compiled, records
from brain.plan.search import EDGE, NONE, Search, clear, room_for, uct_action, without_exploration
from hw.support.settings import Settings
from sim.rng import below
from sim.rules import Floats, Ints, rule

# A node's belief is `held` states and weights from `start` on. `reward` and `carry` (the discount times the chance of
# going on) are those of the step that led to it. An edge's child is its newest; `rank` counts up along `older`.
NODE = np.dtype(
    [(name, "f8") for name in ("reward", "carry")] + [(n, "i8") for n in ("start", "held", "older", "rank")]
)
STEP = np.dtype([("node", "i8"), ("action", "i8"), ("child", "i8")])


class BeliefTree(NamedTuple):
    nodes: Records
    edges: Records  # [node, action]
    observations: Floats  # [node, axis]: what led to it. The last row is the roll-outs'.
    states: Ints
    weights: Floats
    used: Ints  # the number of nodes


class Options(NamedTuple):
    exploration: float
    particles: int
    widening_k: float
    widening_alpha: float


class PftDpw(Search):
    usual_simulations = 300

    def __init__(self, model: Model, settings: Settings) -> None:
        super().__init__(model, settings)
        actions, states, axes = model.signals.shape
        particles = min(settings["particles"], states)
        nodes = room_for(self.limit + 2, NODE.itemsize + EDGE.itemsize * actions)
        held = room_for(nodes * particles, 16)
        self.edges = records((nodes, actions), EDGE)
        beliefs = np.empty(held, int), np.empty(held)
        self.tree = BeliefTree(records(nodes, NODE), self.edges, np.zeros((nodes, axes)), *beliefs, np.zeros(1, int))
        widening = settings["widening_k"], settings["widening_alpha"]
        self._options = Options(self.exploration, particles, *widening)
        self._path = records(self.depth, STEP)

    def simulate(self, belief: Belief, depth: int, rng: Ints, done: int, wanted: int) -> int:
        parts = self.tree, self._options, belief, self._belief, self._path[:depth]
        return compiled(search)(self.model, *parts, rng, done, wanted)


@rule
def search(
    model: Model,
    tree: BeliefTree,
    options: Options,
    root: Belief,
    belief: Belief,
    path: Records,
    rng: Ints,
    done: int,
    wanted: int,
) -> int:
    if done == 0:
        tree.used[0] = 1
        tree.nodes[0].start = tree.nodes[0].held = 0
        clear(tree.edges[0])
    while done < wanted and _has_room(tree, options.particles):
        steps, value = _descend(tree, options, path, rng), 0.0
        last = path[steps - 1]
        if last.child == NONE:
            node = tree.nodes[last.node]
            if last.node == 0:
                states, weights = root.states[: root.size[0]], root.weights[: root.size[0]]
            else:
                end = node.start + node.held
                states, weights = tree.states[node.start : end], tree.weights[node.start : end]
            take(belief, states, weights, options.particles, rng)
            value = _expand_and_roll_out(model, tree, options, belief, last, len(path) - steps, rng)
        for level in range(steps - 1, -1, -1):
            step = path[level]
            value = tree.nodes[step.child].reward + tree.nodes[step.child].carry * value
            told = without_exploration(tree.edges[step.node], step.action, value)
            edge = tree.edges[step.node, step.action]
            edge.tries += 1
            edge.total += value
            value = told
        done += 1
    return done


@rule
def _has_room(tree: BeliefTree, particles: int) -> bool:
    newest = tree.nodes[tree.used[0] - 1]
    return tree.used[0] + 1 < len(tree.nodes) and newest.start + newest.held + particles <= len(tree.states)


@rule
def _descend(tree: BeliefTree, options: Options, path: Records, rng: Ints) -> int:
    """Follows UCT to an end, or to an action that may have another child (marked NONE). Returns the steps taken."""
    node = 0
    for level in range(len(path)):
        step = path[level]
        step.node, step.action, step.child = node, uct_action(tree.edges[node], options.exploration), NONE
        edge = tree.edges[node, step.action]
        children = 0 if edge.child == NONE else tree.nodes[edge.child].rank
        if children <= options.widening_k * math.pow(edge.tries, options.widening_alpha):
            return level + 1
        node = edge.child
        for _ in range(below(rng, children)):
            node = tree.nodes[node].older
        step.child = node
        if tree.nodes[node].carry == 0.0:
            return level + 1
    return len(path)


@rule
def _expand_and_roll_out(
    model: Model, tree: BeliefTree, options: Options, belief: Belief, step: Records, steps_left: int, rng: Ints
) -> float:
    """Adds the child that `step` leads to, and values it by playing QMDP. Only play shows what information is worth."""
    value, weight, next_action = 0.0, 1.0, NONE
    for ahead in range(steps_left + 1):
        action = qmdp_action(model, belief) if ahead else step.action
        observation = tree.observations[-1 if ahead else tree.used[0]]
        reward, going_on = imagine(model, belief, action, options.particles, rng, observation)
        if ahead == 1:
            next_action = action
        if ahead:
            value += weight * reward
            weight *= model.discount * going_on
        else:
            _add_child(tree, step, belief, reward, model.discount * going_on)
        if going_on == 0.0:
            break
    if next_action != NONE:
        # The roll-out counts as the child's first try. Otherwise the order of the actions would decide its early value.
        edge = tree.edges[step.child, next_action]
        edge.tries, edge.total = 1, value
    return value


@rule
def _add_child(tree: BeliefTree, step: Records, belief: Belief, reward: float, carry: float) -> None:
    step.child = tree.used[0]
    tree.used[0] += 1
    edge, child, before = tree.edges[step.node, step.action], tree.nodes[step.child], tree.nodes[step.child - 1]
    child.reward, child.carry, child.start, child.held = reward, carry, before.start + before.held, belief.size[0]
    child.older, child.rank = edge.child, 1 if edge.child == NONE else tree.nodes[edge.child].rank + 1
    edge.child = step.child
    clear(tree.edges[step.child])
    for i in range(child.held):
        tree.states[child.start + i], tree.weights[child.start + i] = belief.states[i], belief.weights[i]
