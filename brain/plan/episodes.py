"""Episodes: a planner acts in a domain whose state it never sees."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from brain.plan.belief import chances_of, draw_state, new_belief, update
from brain.plan.model import ENDED, Model, draw_observation, draw_outcome
from brain.plan.planners import Planner, make_planner
from brain.plan.settings import SEARCHES
from hw.support.settings import Settings
from sim.rng import generator
from sim.rules import Floats


class Step(NamedTuple):
    state: int
    chances: Floats  # the belief that the action was chosen from; kept only if asked for
    action: int
    reward: float


class Episode(NamedTuple):
    steps: list[Step]
    discounted_return: float
    failed_updates: int  # the observation seemed impossible, or the true state lost all its chance
    simulations: int
    planning_s: float  # CPU time


def play(model: Model, planner: Planner, seed: int, number: int, keep_beliefs: bool = False) -> Episode:
    """Episode `number` starts in the same state whatever the planner."""
    world_rng, planner_rng = generator(seed, f"world {number}"), np.array(generator(seed, f"planner {number}"))
    belief, observation = new_belief(model.start), np.zeros(model.signals.shape[2])
    state, chances = int(draw_state(belief, 1.0, world_rng)), model.start
    steps: list[Step] = []
    earned, failed, planning_s, simulations_before = 0.0, 0, 0.0, planner.simulations
    while state != ENDED and len(steps) < model.horizon:
        began = time.thread_time()
        action = planner.choose(belief, model.horizon - len(steps), planner_rng)
        planning_s += time.thread_time() - began
        reached, reward = draw_outcome(model, state, action, world_rng)
        earned += model.discount ** len(steps) * reward
        steps.append(Step(state, chances if keep_beliefs else None, action, float(reward)))
        state = int(reached)
        if state != ENDED:
            draw_observation(model, state, action, world_rng, observation)
            possible = update(model, belief, action, observation)
            chances = chances_of(belief)
            failed += not (possible and chances[state] > 0)
    return Episode(steps, float(earned), failed, planner.simulations - simulations_before, planning_s)


def play_many(model: Model, settings: Settings, count: int) -> Iterator[Episode]:
    """Episodes 0, 1, ... in order. Searches release the interpreter, so threads keep all cores busy."""

    def batch(first: int) -> list[Episode]:
        planner = make_planner(model, settings)
        return [play(model, planner, settings["seed"], number) for number in range(first, min(first + size, count))]

    searches = settings["planner"] in SEARCHES
    size = max(1, min(count // 50, 20))
    parallel = Parallel(n_jobs=(settings["jobs"] or -1) if searches else 1, prefer="threads", return_as="generator")
    for episodes in parallel(delayed(batch)(first) for first in range(0, count, size)):
        yield from episodes
