"""A search over policies, judged by the reward that they earn and not by estimated values.

Where states look alike, the action with the highest value is often not the best one to take every time, so this finds
better tables than learning does. It keeps a chance for each action in each state. In each world it tries a few policies
drawn by those chances, and shifts the chances towards the actions of those that did better than the others there.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, SupportsInt

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from numpy.typing import NDArray

from brain.pretrain.roll_outs import Actions, Outcomes, RollOuts

ROUNDS = 40
POLICIES_A_WORLD = 5
_FINAL_SHARE = 0.1  # of the worlds, in which the best policies are compared at the end
_FINALISTS_EVERY = 5  # rounds
_LESSONS, _LESSON_STEPS = 3, 1500
_HEAD_START = 1.0  # of the first policy's actions, in the logarithm of their chance
_STEP_SIZE = 4.0
_KEPT = 0.9  # of the preferences from round to round: what suited the early, clumsy policies must fade
_STRAYS = 1.0  # states in which a drawn policy takes any action, on average, so that none is given up for good
_PRIOR_DRIVES = 4.0  # made-up drives without an advantage, which keep a rarely drawn action from jumping
_MOST_BEHIND = 4.0  # in the logarithm of the chance


class Found(NamedTuple):
    policy: Actions
    tries: NDArray[np.int64]  # by state and action, over the whole search
    crashes: NDArray[np.int64]
    rewards: list[float]  # a step, of the policies tried in each round


def search(
    roll_outs: RollOuts,
    worlds: int,
    rng: Generator,
    start: Actions | None = None,
    cores: int = 1,
    on_round: Callable[[int], None] = lambda done: None,
) -> Found:
    """Begins at `start`, or else at the best of a few short lessons. The result is the same on any number of cores."""
    if not (roll_outs.compiled or roll_outs.slow_because):  # too small to wait for a compiler, or for other processes
        cores = 1
    # Compiled drives release the GIL, so threads use every core without each having to load numba.
    with Parallel(n_jobs=cores, backend="loky" if roll_outs.slow_because else "threading") as parallel:

        def compare(groups: Sequence[Sequence[Actions]]) -> list[Outcomes]:
            jobs = list(zip(groups, rng.integers(2**31, size=len(groups)).tolist()))
            shares = parallel(delayed(_compare_all)(roll_outs, jobs[core::cores]) for core in range(cores))
            return [shares[number % cores][number // cores] for number in range(len(jobs))]

        def best_of(policies: Sequence[Actions], world_count: int) -> Actions:
            different = list(np.unique(policies, axis=0))
            rewards = sum(outcomes.rewards for outcomes in compare([different] * world_count))
            return different[int(np.argmax(rewards))]

        final_worlds = max(1, round(_FINAL_SHARE * worlds))
        round_worlds = max(1, (worlds - final_worlds) // ROUNDS)
        if start is None:
            seeds = rng.integers(2**31, size=_LESSONS).tolist()
            start = best_of([roll_outs.learned(seed, _LESSON_STEPS) for seed in seeds], round_worlds)
        preferences = _HEAD_START * np.eye(roll_outs.shape[1])[start]
        tries, crashes = np.zeros((2, *roll_outs.shape), np.int64)
        finalists, rewards = [start], []
        for done in range(1, ROUNDS + 1):
            policies = _draw(preferences, np.count_nonzero(tries.sum(axis=1)), (round_worlds, POLICIES_A_WORLD), rng)
            outcomes = Outcomes(*map(np.array, zip(*compare(list(policies)))))
            preferences = _KEPT * preferences + _STEP_SIZE * _advantages(outcomes)
            preferences = np.maximum(preferences - preferences.max(axis=1, keepdims=True), -_MOST_BEHIND)
            tries += outcomes.tries.sum(axis=(0, 1))
            crashes += outcomes.crashes.sum(axis=(0, 1))
            rewards.append(float(outcomes.rewards.sum() / outcomes.tries.sum()))
            if done > ROUNDS / 2 and done % _FINALISTS_EVERY == 0:
                finalists.append(preferences.argmax(axis=1))
            on_round(done)
        return Found(best_of(finalists, final_worlds), tries, crashes, rewards)


def _compare_all(roll_outs: RollOuts, jobs: list[tuple[Sequence[Actions], int]]) -> list[Outcomes]:
    return [roll_outs.compare(policies, seed) for policies, seed in jobs]


def _draw(preferences: NDArray[np.float64], states_met: SupportsInt, size: tuple[int, int], rng: Generator) -> Actions:
    chances = np.exp(preferences)
    chances /= chances.sum(axis=1, keepdims=True)
    straying = _STRAYS / max(2, int(states_met))
    chances = (1 - straying) * chances + straying / chances.shape[1]
    draws = rng.random((*size, len(chances), 1))
    return (draws > chances.cumsum(axis=1)[:, :-1]).sum(axis=-1)


def _advantages(outcomes: Outcomes) -> NDArray[np.float64]:
    """By state and action: how much better the drives that used it did than the others in their worlds."""
    gains = outcomes.rewards - np.median(outcomes.rewards, axis=1, keepdims=True)
    # A drive that got stuck loses far more than any gains, and would drown the fine differences.
    gains = np.tanh(gains / (2 * np.median(abs(gains)) or abs(gains).max() or 1.0))
    used = outcomes.tries > 0
    sums, counts = np.einsum("wp,wpsa->sa", gains, used), used.sum(axis=(0, 1))
    usual = sums.sum(axis=1, keepdims=True) / np.maximum(1, counts.sum(axis=1, keepdims=True))
    return (sums - counts * usual) / (counts + _PRIOR_DRIVES)
