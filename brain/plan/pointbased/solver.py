"""Works out a model's vectors within a budget that is counted in operations, so that every run gets the same ones."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from brain.plan.model import MAX_TABLE_BYTES, SIGNAL, Model, compiled, records, transitions
from brain.plan.pointbased.backup import back_up_path, new_trials, prune, walk
from brain.plan.pointbased.blocks import find_blocks
from brain.plan.pointbased.discretise import discrete_emissions
from brain.plan.pointbased.vectors import INFINITE_HORIZON, Vectors, look_ahead, new_workspace
from hw.support.cli import Progress
from hw.support.errors import UserError
from sim.rng import generator, uniform
from sim.rules import Floats, Ints

OPERATIONS_A_SECOND = 25e9  # on the machine of docs/planning.md
MAX_SLOTS = 496  # an odd number of cache lines, so that the states' rows do not evict each other
_MIN_SLOTS = 80  # more than there can be actions
_SLIGHT = 0.01  # a share of the return that is not worth looking further for
_TOLERANCE = 1e-5  # as a share of the size of the values
_ROUND_SHARE = 0.2  # of the work so far
_SHORTEST_ROUND, _LONGEST_ROUND = 2e8, OPERATIONS_A_SECOND
_CALL_OPERATIONS = 1_000_000  # what it costs Python to start a trial
_PROBES = 200
_MAX_SWEEPS = 2000


class Solution(NamedTuple):
    emissions: Floats  # of the discrete model that the vectors are for
    vectors: Vectors
    is_stationary: bool  # the vectors take no account of the horizon
    progress: Floats  # [round]: nominal seconds so far, and the lower bound at the start


def solve(model: Model, seconds: float) -> Solution:
    """Vectors that ignore the horizon serve every step, so they improve faster. They are used wherever they will do."""
    if not vectors_fit(model):
        most = MAX_TABLE_BYTES // (4 * _MIN_SLOTS * len(model.start))
        raise UserError(f"Without a discount, vectors for so many states fit a horizon of {most} steps. Lower it.")
    model = as_discrete(model, discrete_emissions(model))
    block_of, budget = find_blocks(model), seconds * OPERATIONS_A_SECOND
    weight_at_horizon = model.discount**model.horizon
    solvers = []
    if model.discount < 1:
        solvers.append(_Solver(model, block_of, is_stationary=True))
    if weight_at_horizon > _SLIGHT and _slots(model, model.horizon) >= _MIN_SLOTS:
        solvers.append(_Solver(model, block_of, is_stationary=False))
    solver = solvers[0]
    if len(solvers) == 2:
        stationary, staged = solvers
        stationary.improve(budget / 2)
        staged.improve(budget / 4)
        if staged.lower_bound() > stationary.lower_bound() or weight_at_horizon * stationary.share_cut_off() > _SLIGHT:
            solver = staged
        budget *= 1 / 2 if solver is staged else 3 / 4  # what the other has not used
    solver.improve(budget)
    return Solution(model.emissions, solver.vectors, solver.is_stationary, np.array(solver.progress))


def vectors_fit(model: Model) -> bool:
    """Without a discount, each step of the horizon needs vectors of its own."""
    return model.discount < 1 or _slots(model, model.horizon) >= _MIN_SLOTS


def as_discrete(model: Model, emissions: Floats) -> Model:
    return model._replace(signals=records((*model.rewards.shape, 0), SIGNAL), emissions=emissions)


class _Solver:
    def __init__(self, model: Model, block_of: Ints, is_stationary: bool) -> None:
        self.model, self.is_stationary = model, is_stationary
        self.vectors = _blind_policies(model, block_of, is_stationary)
        self.progress: list[tuple[float, float]] = []
        self._steps_left = INFINITE_HORIZON if is_stationary else model.horizon
        self._work = new_workspace(model, self.vectors)
        # The range of the rewards alone would let one huge penalty hide every other difference.
        self._tolerance = _TOLERANCE * float(min(np.ptp(model.rewards), np.abs(model.q.max(axis=0)) @ model.start))
        self._trials = new_trials(model, self.vectors, _steps_until(model, _SLIGHT, model.horizon), self._tolerance)
        self._rng = np.array(generator(0, "vectors"))
        self._idle_trials = 0  # since one gained anything
        self._first_action = 0

    def improve(self, budget: float) -> None:
        with Progress("Working out vectors, per cent", 100) as shown:
            while not self.progress or (self._spent() < budget and not self._has_settled(budget)):
                length = np.clip(_ROUND_SHARE * self._spent(), _SHORTEST_ROUND, _LONGEST_ROUND)
                self._round(int(min(self._spent() + length, budget)))
                shown.update(min(int(100 * self._spent() / budget), 100))

    def lower_bound(self) -> float:
        compiled(look_ahead)(self.model, self.vectors, self._work, self._trials.start, self._steps_left)
        return float(self._work.action_values.max())

    def share_cut_off(self) -> float:
        """The share of the policy's episodes that the horizon cuts off."""
        longest = len(self._trials.path_sizes)
        return sum(self._walk(epsilon=0.0, guided=0.0) == longest for _ in range(_PROBES)) / _PROBES

    def _walk(self, epsilon: float, guided: float) -> int:
        parts = self.model, self.vectors, self._work, self._trials
        return compiled(walk)(*parts, self._first_action, self._steps_left, epsilon, guided, self._rng)

    def _round(self, until: int) -> None:
        parts, rng = (self.model, self.vectors, self._work, self._trials), self._rng
        while self._spent() < until:
            # No one way of exploring suits every problem, so each walk draws its own.
            steps = self._walk(epsilon=uniform(rng) * uniform(rng), guided=uniform(rng))
            gained = compiled(back_up_path)(*parts, steps, self._steps_left)
            self._first_action = int(self._work.action_values.argmax())  # the start was backed up last
            self._idle_trials = 0 if gained else self._idle_trials + 1
            self._work.operations[0] += _CALL_OPERATIONS
        prune(self.vectors, self._trials, self._spent() // 2)
        self.progress.append((self._spent() / OPERATIONS_A_SECOND, self.lower_bound()))

    def _has_settled(self, budget: float) -> bool:
        """No backup gains any more, or the bound has stood still for long. Early on it often pauses, and then leaps."""
        if self._idle_trials >= _PROBES:
            return True
        if self._spent() < budget / 4 or len(self.progress) < 2:
            return False
        seconds, bounds = np.transpose(self.progress)
        return bounds[-1] - np.interp(seconds[-1] / 2, seconds, bounds) <= self._tolerance

    def _spent(self) -> int:
        return int(self._work.operations[0])


def _blind_policies(model: Model, block_of: Ints, is_stationary: bool) -> Vectors:
    """The first vectors: the value of repeating one action."""
    actions, states = model.rewards.shape
    stages, blocks = 1 if is_stationary else model.horizon, block_of.max() + 1
    slots = _slots(model, stages)
    vectors = Vectors(
        np.zeros((stages, states, slots), np.float32),
        np.zeros((stages, blocks, slots), np.int8),
        np.full((stages, blocks), actions),
        block_of,
    )
    all_moves = transitions(model)
    sweeps = _steps_until(model, _TOLERANCE, _MAX_SWEEPS) if is_stationary else 1
    for action, rewards in enumerate(model.rewards):
        moves = all_moves[action * states : (action + 1) * states]
        # Starting from the worst that can happen, every sweep is a lower bound.
        values = np.full(states, min(rewards.min(), 0) / (1 - model.discount) if is_stationary else 0.0)
        for stage in range(stages):
            for _ in range(sweeps):
                values = rewards + model.discount * (moves @ values)
            vectors.values[stage, :, action] = values
        vectors.actions[:, :, action] = action
    return vectors


def _slots(model: Model, stages: int) -> int:
    return min(MAX_SLOTS, MAX_TABLE_BYTES // (4 * stages * len(model.start)))


def _steps_until(model: Model, weight: float, most: int) -> int:
    """How many steps it takes the discount to fall to `weight`."""
    if model.discount == 1:
        return most
    return min(math.ceil(math.log(weight, max(model.discount, weight))), most)
