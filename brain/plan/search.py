"""What the two tree searches share: UCT's statistics, and running within a budget of simulations or time."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod

import numpy as np

from brain.plan.belief import Belief, copy_belief, new_belief
from brain.plan.leaves import new_leaf_evaluator
from brain.plan.model import MAX_TABLE_BYTES, NONE, Model, Records, compiled
from brain.plan.settings import MAX_SIMULATIONS, PlannerConfig
from sim.rules import Floats, Ints, rule

# One action of one decision node. `child` is what follows it, or NONE.
EDGE = np.dtype([("tries", "i4"), ("child", "i4"), ("total", "f8")])
# Simulations draw their particles from this many times as many, to spare each a pass over the whole belief.
_ROOT_PARTICLES = 16


class TreeSearch(ABC):
    """A planner that builds a new tree for every real step. Row 0 of `edges` is the root."""

    usual_simulations: int
    edges: Records

    def __init__(self, model: Model, config: PlannerConfig) -> None:
        self.model = model
        self.simulations = 0  # in all searches so far
        search = config.search
        self.limit = search.simulations or (MAX_SIMULATIONS if search.think_ms else self.usual_simulations)
        self.depth = min(search.search_depth or model.search_depth, model.horizon)
        self.exploration = search.uct_c * float(np.ptp(model.rewards))
        self.leaves = new_leaf_evaluator(model, config)
        self._root = new_belief(model.start)
        self._belief = new_belief(model.start)  # of the simulation under way
        self._think_s = search.think_ms / 1000

    @abstractmethod
    def simulate(self, belief: Belief, depth: int, rng: Ints, done: int, wanted: int) -> int:
        """Adds simulations to the `done` in the tree (a new tree if none) until it has `wanted` or is full."""

    def choose(self, belief: Belief, steps_left: int, rng: Ints) -> int:
        deadline, depth = time.perf_counter() + self._think_s, min(self.depth, steps_left)
        self.leaves = self.leaves._replace(steps_beyond=steps_left - depth)
        if belief.size[0] > _ROOT_PARTICLES * self.leaves.particles:
            compiled(copy_belief)(self._root, belief, _ROOT_PARTICLES * self.leaves.particles, rng)
            belief = self._root
        done, wanted = 0, 1 if self._think_s else self.limit
        while done < wanted:
            began = time.perf_counter()
            reached = self.simulate(belief, depth, rng, done, wanted)
            if reached < wanted:  # the tree is full
                done = reached
                break
            # Compiled rules have no clock, so each batch is sized to use half of the time that is left.
            now = time.perf_counter()
            affordable = int(0.5 * (deadline - now) * (reached - done) / max(now - began, 1e-6))
            done, wanted = reached, min(self.limit, reached + min(affordable, 4 * reached))
        self.simulations += done
        return int(np.argmax(mean_returns(self.edges[0])))


def room_for(wanted: int, bytes_each: int) -> int:
    """How many rows a table gets, within the memory limit. A search that fills a table ends early."""
    return min(wanted, MAX_TABLE_BYTES // bytes_each)


def mean_returns(edges: Records) -> Floats:
    """The mean return of each action of a decision node; minus infinity for the untried."""
    return np.where(edges["tries"] > 0, edges["total"] / np.maximum(edges["tries"], 1), -np.inf)


@rule
def clear(edges: Records) -> None:
    for edge in edges:
        edge.tries, edge.child, edge.total = 0, NONE, 0.0


@rule
def visits_of(edges: Records) -> int:
    visits = 0
    for edge in edges:
        visits += edge.tries
    return visits


@rule
def uct_action(edges: Records, exploration: float) -> int:
    """An untried action, or else the one with the highest mean return plus a bonus for being little tried."""
    log_visits = math.log(max(visits_of(edges), 1))
    best, best_score = 0, -math.inf
    for action in range(len(edges)):
        edge = edges[action]
        if edge.tries == 0:
            return action
        score = edge.total / edge.tries + exploration * math.sqrt(log_visits / edge.tries)
        if score > best_score:
            best, best_score = action, score
    return best


@rule
def greedy_backup(edges: Records, action: int, value: float) -> float:
    """The value to back up when `action` returned `value`. If it was exploratory, that is the better mean return.

    Otherwise every try of a very bad action would lower the value of the path to this node.
    """
    usual = edges[action]
    for edge in edges:
        if edge.tries > usual.tries:
            usual = edge
    own = edges[action]
    if usual.tries == own.tries:
        return value
    return max(usual.total / usual.tries, (own.total + value) / (own.tries + 1))
