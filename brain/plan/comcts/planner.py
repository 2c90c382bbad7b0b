"""The search: simulate, back the returns up, and only then test the leaves on the way for a split."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from brain.plan.belief import Belief, draw_state, imagine, qmdp_action, take
from brain.plan.comcts.reuse import Library, find_halves, new_library, share_decisions
from brain.plan.comcts.splitting import SplitTest, best_split, new_split_test
from brain.plan.comcts.tree import BOXES, VISITS, Tree, box_after, leaf_for, new_leaf, new_tree, remember
from brain.plan.model import ENDED, Model, Records, compiled, draw_observation, draw_outcome, records
from brain.plan.search import NONE, Search, uct_action, visits_of, without_exploration
from hw.support.settings import Settings
from sim.rng import below
from sim.rules import Ints, rule

# One step of the simulation under way. `carry` is the discount times the chance that the episode goes on.
STEP = np.dtype([("leaf", "i8"), ("reward", "f8"), ("carry", "f8")])
_RETEST_GROWTH = 2  # a leaf is tested again when it has this many times the samples, so tests cost linear time


class Options(NamedTuple):
    exploration: float
    particles: int
    warm_up: int
    carries_belief: bool
    recall: bool
    reuse: bool


class Comcts(Search):
    usual_simulations = 1000

    def __init__(self, model: Model, settings: Settings) -> None:
        super().__init__(model, settings)
        actions, states, axes = model.signals.shape
        self.tree = new_tree(self.limit, self.depth, actions, axes)
        self.edges = self.tree.edges
        self._options = Options(
            self.exploration,
            settings["particles"],
            warm_up=settings["leaf_warm_up"] if settings["rollout"] == "belief" else 1,
            carries_belief=settings["rollout"] == "belief",
            recall=settings["on_split"] == "recall",
            reuse=settings["on_split"] == "reuse",
        )
        self._test = new_split_test(settings, actions, axes)
        self.library = new_library(settings["reuse_distance"], states, axes)
        self._path = records(self.depth, STEP)

    def simulate(self, belief: Belief, depth: int, rng: Ints, done: int, wanted: int) -> int:
        parts = self.tree, self._options, self._test, self.library, belief, self._belief, self._path[:depth]
        return compiled(search)(self.model, *parts, rng, done, wanted)


@rule
def search(
    model: Model,
    tree: Tree,
    options: Options,
    test: SplitTest,
    library: Library,
    root: Belief,
    belief: Belief,
    path: Records,
    rng: Ints,
    done: int,
    wanted: int,
) -> int:
    if done == 0:
        for item in range(len(tree.used)):
            tree.used[item] = 0
        new_leaf(tree)
    while done < wanted and _has_room(tree, len(path)):
        first = tree.used[VISITS]
        steps, in_tree = _play(model, tree, options, root, belief, path, rng)
        _back_up(tree, options, path, steps, in_tree)
        # From the top down, because a split makes the ones below it pointless.
        for level in range(1, in_tree):
            box = path[level].leaf
            leaf = tree.boxes[box]
            if leaf.samples < max(leaf.due, test.min_samples):
                continue
            leaf.due = _RETEST_GROWTH * leaf.samples
            axis, threshold = best_split(tree, box, test)
            if axis == NONE:
                continue
            if options.reuse and not find_halves(
                model, tree, library, root, belief, first, level, axis, threshold, rng
            ):
                continue
            _split(tree, box, axis, threshold, options.recall)
            if options.reuse:
                share_decisions(tree, library, leaf.lower, level)
            break
        done += 1
    return done


@rule
def _has_room(tree: Tree, depth: int) -> bool:
    """For one more simulation, and for a split that replays every visit."""
    visits = tree.used[VISITS] + depth + 1
    return visits <= len(tree.visits) and tree.used[BOXES] + visits + 2 <= len(tree.boxes)


@rule
def _play(
    model: Model, tree: Tree, options: Options, root: Belief, belief: Belief, path: Records, rng: Ints
) -> tuple[int, int]:
    """One simulation: by UCT as far as the tree goes, then a roll-out. Returns its steps, in all and in the tree."""
    state, leaf, in_tree, visit = 0, 0, 0, tree.used[VISITS]
    if options.carries_belief:
        take(belief, root.states[: root.size[0]], root.weights[: root.size[0]], options.particles, rng)
    else:
        state = draw_state(root, 1.0, rng)
    for level in range(len(path)):
        step = path[level]
        # UCT picks one action for a whole leaf. Until the leaf could split, the roll-out, which sees more, does better.
        by_uct = leaf != NONE and visits_of(tree.edges[tree.boxes[leaf].decision]) >= (options.warm_up if level else 1)
        if by_uct:
            action = uct_action(tree.edges[tree.boxes[leaf].decision], options.exploration)
        else:
            action = qmdp_action(model, belief) if options.carries_belief else below(rng, len(model.q))
        if leaf != NONE:
            step.leaf, tree.visits[visit].action = leaf, action
            visit, in_tree = visit + 1, in_tree + 1

        if options.carries_belief:
            step.reward, going_on = imagine(model, belief, action, options.particles, rng, tree.observations[visit])
        else:
            state, step.reward = draw_outcome(model, state, action, rng)
            going_on = 0.0 if state == ENDED else 1.0
            if by_uct and state != ENDED:
                draw_observation(model, state, action, rng, tree.observations[visit])
        step.carry = model.discount * going_on
        if going_on == 0.0 or level + 1 == len(path):
            return level + 1, in_tree
        leaf = leaf_for(tree, box_after(tree, leaf, action), visit) if by_uct else NONE
    return 0, 0


@rule
def _back_up(tree: Tree, options: Options, path: Records, steps: int, in_tree: int) -> None:
    first, value = tree.used[VISITS], 0.0
    for level in range(steps - 1, -1, -1):
        step = path[level]
        value = step.reward + step.carry * value
        if level < in_tree:
            stay = tree.visits[first + level]
            stay.value, stay.goes_on = value, level + 1 < in_tree
            if options.carries_belief:  # after random roll-outs the better of two means is mostly the luckier
                value = without_exploration(tree.edges[tree.boxes[step.leaf].decision], stay.action, value)
    tree.used[VISITS] += in_tree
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
