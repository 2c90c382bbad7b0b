"""Short simulated drives by fixed policies, in worlds that the task's model varies."""

from __future__ import annotations

import contextlib
import copy
import functools
import math
import pickle
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from brain.core.bodies import RoverBody
from brain.core.policy import Policy, follower, policy_among
from brain.core.scores import FEWER
from brain.engine.setup import Engine
from brain.engine.simulator import Simulated, Simulator
from brain.jit.compiler import as_arrays, copier
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim.rules import Ints

Actions: TypeAlias = NDArray[np.int64]  # a policy that leaves nothing to chance: one for each state
Physics: TypeAlias = Callable[[int], Settings]  # for a world's seed, settings that replace the varied ones
STEPS = 400
_ROAMING_SHARE = 0.4  # of the distance at full speed
_ATTEMPTS = 20  # at a varied world that has room for the robot
_FROM_NOTHING = {"frozen": False, "policy": ""}  # so also without detours: a policy must do without that help


class Outcomes(NamedTuple):
    """Of some policies in one world."""

    rewards: NDArray[np.float64]  # the total of each, less what it gained by staying in one place
    tries: NDArray[np.int64]  # by policy, state and action
    crashes: NDArray[np.int64]


def unfitted(seed: int) -> Settings:
    return {}


class RollOuts:
    def __init__(self, engine: Engine, job_steps: float = math.inf, physics: Physics = unfitted) -> None:
        self.engine, self.physics = engine, physics
        self.shape = states, actions = len(engine.task.states), len(engine.task.actions)
        any_policy = policy_among([[0]] * states, actions)
        self._following = Engine(engine.settings | _FROM_NOTHING, learner=follower(any_policy))
        self._simulator = Simulator(self._following, job_steps=job_steps)
        self._roaming_mm = _roaming_mm(engine)
        self.slow_because, self.compiled = self._simulator.slow_because, self._simulator.compiled

    def __reduce__(self) -> tuple[Any, ...]:
        return _made_again, (pickle.dumps((self.engine.settings, self.physics)),)

    def compare(self, policies: Sequence[Actions], seed: int) -> Outcomes:
        """Each policy meets the same world, with the same luck."""
        simulator = _in_varied_world(self._simulator, seed, self.physics(seed))
        (states, actions), drives = self.shape, []
        for chosen in policies:
            simulator.policy = Policy(np.eye(actions)[chosen].ravel())
            drives.append(simulator.fastest(seed, STEPS, logging=False))

        def by_cell(counts: list[Ints]) -> NDArray[np.int64]:
            return np.array(counts)[:, : states * actions].reshape(-1, states, actions)

        return Outcomes(
            rewards=np.array([self.credit(drive) for drive in drives]),
            tries=by_cell([drive.run.agent.tries for drive in drives]),
            crashes=by_cell([drive.run.crashes for drive in drives]),
        )

    def credit(self, drive: Simulated) -> float:
        """Its reward. Circling can be well paid, so a drive that should roam keeps its gains only as far as it does."""
        reward, made_good_mm = drive.run.totals.reward, drive.run.travel.leg.made_good_mm
        if made_good_mm >= self._roaming_mm:
            return reward
        return reward - drive.rewards.clip(min=0).sum() * (1 - made_good_mm / self._roaming_mm)

    def logged(self, chosen: Actions, epsilon: float, seeds: Sequence[int]) -> list[Simulated]:
        simulator = Simulator(self._following, job_steps=0)
        simulator.policy = policy_among(chosen[:, None].tolist(), self.shape[1], epsilon)
        return [_in_varied_world(simulator, seed, self.physics(seed)).fastest(seed, STEPS, True) for seed in seeds]

    def drive(self, policy: Policy, seed: int, steps: int, physics: Settings) -> Simulated:
        """A logged drive in a varied world, where the settings in `physics` are exactly as given."""
        simulator = _in_varied_world(self._simulator, seed, physics)
        simulator.policy = Policy(np.array(policy.chances, float))
        return simulator.fastest(seed, steps, logging=True)

    def learned(self, seed: int, steps: int) -> Actions:
        """By the task's own learner, from nothing."""
        simulator = Simulator(self.engine.afresh(**_FROM_NOTHING), job_steps=0)
        q = _in_varied_world(simulator, seed, self.physics(seed)).fastest(seed, steps, logging=False).run.agent.q
        states, actions = self.shape
        return np.reshape(q, (-1, actions))[:states].argmax(axis=1)


def _roaming_mm(engine: Engine) -> float:
    """What a drive makes good if it roams. 0 unless it is a rover's, whose task counts `confined` against it."""
    task = engine.task
    if ("confined", FEWER) not in task.scores or not isinstance(task.body, RoverBody) or task.has_manoeuvres:
        return 0.0
    return _ROAMING_SHARE * STEPS * engine.config.step.step_s * max(sum(wheels) / 2 for wheels in task.motor_values)


def _in_varied_world(simulator: Simulator, seed: int, physics: Settings) -> Simulator:
    moved = copy.copy(simulator)
    moved.make_world, world = _varied_world(simulator, seed, physics)
    if simulator.compiled:
        copy_of_world = copier(as_arrays(world))
        moved.make_world = lambda seed: copy_of_world()
    return moved


def _varied_world(simulator: Simulator, seed: int, physics: Settings) -> tuple[Callable[[int], object], object]:
    """What makes it, and one that is made."""
    rng, model = Random(seed), simulator.model
    for _ in range(_ATTEMPTS):
        with contextlib.suppress(UserError):
            make_world = model.world_maker(model.varied(simulator.settings, rng) | physics)
            return make_world, make_world(seed)
    return simulator.make_world, simulator.make_world(seed)


@functools.lru_cache(1)
def _made_again(pickled: bytes) -> RollOuts:
    """In another process."""
    settings, physics = pickle.loads(pickled)
    return RollOuts(Engine(settings), physics=physics)
