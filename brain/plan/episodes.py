"""Episodes: a planner acts in a domain whose state it never sees."""

from __future__ import annotations

import functools
import threading
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from brain.plan.belief import Belief, bayes_update, chances_of, draw_state, new_belief, update_steps
from brain.plan.model import ENDED, Model, compiled_if_long, draw_observation, draw_outcome, observation_size
from brain.plan.planners import Planner, planner_from
from brain.plan.pointbased.planner import PointBased
from brain.plan.search import TreeSearch
from brain.plan.settings import EvaluationConfig
from sim.rng import generator
from sim.rules import Floats, Ints, rule

_FEW_STATES = 30  # with which a look ahead takes less time than passing the interpreter between threads


class PlannedStep(NamedTuple):
    state: int
    chances: Floats  # the belief that the action was chosen from; kept only if asked for
    action: int
    reward: float


class PlannedEpisode(NamedTuple):
    steps: list[PlannedStep]
    discounted_return: float
    failed_updates: int  # the observation seemed impossible, or the true state lost all its chance
    simulations: int
    planning_s: float  # CPU time


def play(model: Model, planner: Planner, seed: int, number: int, keep_beliefs: bool = False) -> PlannedEpisode:
    """Episode `number` starts in the same state whatever the planner."""
    world_rng = np.array(generator(seed, f"world {number}"))
    planner_rng = np.array(generator(seed, f"planner {number}"))
    belief, observation = new_belief(model.start), np.zeros(observation_size(model))
    state = int(draw_state(belief, 1.0, world_rng))
    act = _act_for(model, episodes=1)
    steps: list[PlannedStep] = []
    earned, failed_updates, planning_s, simulations_before = 0.0, 0, 0.0, planner.simulations
    while state != ENDED and len(steps) < model.horizon:
        chances = chances_of(belief) if keep_beliefs else None
        began = time.thread_time()
        action = planner.choose(belief, model.horizon - len(steps), planner_rng)
        planning_s += time.thread_time() - began
        reached, reward, has_failed = act(model, belief, state, action, world_rng, observation)
        earned += model.discount ** len(steps) * float(reward)
        failed_updates += bool(has_failed)
        steps.append(PlannedStep(state, chances, action, float(reward)))
        state = int(reached)
    return PlannedEpisode(steps, earned, failed_updates, planner.simulations - simulations_before, planning_s)


def play_many(model: Model, config: EvaluationConfig, assumed: Model | None = None) -> Iterator[PlannedEpisode]:
    """Episodes 0, 1, ... in order. The planner looks ahead in the `assumed` model, if there is one.

    Planners release the interpreter, so threads keep all cores busy.
    """
    new_planner = functools.partial(planner_from, assumed or model, config.planner)
    planner = new_planner()  # any preparation happens here, where Ctrl-C can end it
    _act_for(model, config.episodes)  # so that a long job does not begin interpreted
    takes_long = isinstance(planner, TreeSearch) or (isinstance(planner, PointBased) and len(model.start) > _FEW_STATES)
    if config.jobs == 1 or not takes_long:
        yield from (play(model, planner, config.seed, number) for number in range(config.episodes))
        return
    from joblib import Parallel, delayed  # slow to import

    per_thread = threading.local()

    def play_in_thread(number: int) -> PlannedEpisode:
        if not hasattr(per_thread, "planner"):
            per_thread.planner = new_planner()
        return play(model, per_thread.planner, config.seed, number)

    batch_size = max(1, min(config.episodes // 50, 20))
    parallel = Parallel(config.jobs or -1, prefer="threads", return_as="generator", batch_size=batch_size)
    yield from parallel(map(delayed(play_in_thread), range(config.episodes)))


def _act_for(model: Model, episodes: int) -> Callable[..., tuple[int, float, bool]]:
    return compiled_if_long(_act, episodes * model.horizon * update_steps(model))


@rule
def _act(
    model: Model, belief: Belief, state: int, action: int, rng: Ints, observation: Floats
) -> tuple[int, float, bool]:
    """A real step. Returns the state reached, the reward, and whether updating the belief failed."""
    reached, reward = draw_outcome(model, state, action, rng)
    if reached == ENDED:
        return reached, reward, False
    draw_observation(model, reached, action, rng, observation)
    possible, has_truth = bayes_update(model, belief, action, observation), False
    for i in range(belief.size[0]):
        has_truth |= belief.states[i] == reached
    return reached, reward, not (possible and has_truth)
