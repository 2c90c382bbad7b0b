"""Short simulated drives by fixed policies, in worlds that the task's body varies."""

from __future__ import annotations

import contextlib
import copy
import functools
import json
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from brain.core.step import Run
from brain.engine.lookup import engine_for
from brain.engine.setup import Engine
from brain.engine.simulator import Simulated, Simulator
from brain.engine.worlds import varied
from brain.jit.compiler import as_arrays, copier
from brain.learners import FROZEN
from brain.learners.agent import Agent
from hw.support.errors import UserError
from sim.rules import Ints, rule

Policy: TypeAlias = NDArray[np.int64]  # an action for each state
STEPS = 400
_ATTEMPTS = 20  # at a varied world that has room for the robot
# Not `frozen`, which breaks loops: a policy must do without that help.
_FIXED = {"learner": "q", "alpha": 0.0, "epsilon_start": 0.0, "epsilon_end": 0.0, "frozen": False, "policy": ""}


class Outcomes(NamedTuple):
    """Of some policies in one world."""

    rewards: NDArray[np.float64]  # the total of each
    tries: NDArray[np.int64]  # by policy, state and action
    crashes: NDArray[np.int64]


class VariedSimulator(Simulator):
    """Its runs can be given a world and a policy."""

    values: list[float] | None = None

    def in_world(self, seed: int) -> VariedSimulator:
        moved = copy.copy(self)
        moved.make_world, world = self._varied_world(seed)
        if not self.slow_because:
            copy_of_world = copier(as_arrays(world))
            moved.make_world = lambda seed: copy_of_world()
        return moved

    def follow(self, policy: Policy) -> None:
        self.values = np.eye(len(self.engine.task.actions))[policy].ravel().tolist()

    def fresh_run(self, seed: int) -> Run:
        return self._with_values(super().fresh_run(seed))

    def _new_run(self, engine: Engine, seed: int) -> Run:
        return self._with_values(super()._new_run(engine, seed))

    def _with_values(self, run: Run) -> Run:
        if self.values:
            run.agent.q[: len(self.values)] = self.values
        return run

    def _varied_world(self, seed: int) -> tuple[Callable[[int], object], object]:
        """What makes it, and one that is made."""
        rng = Random(seed)
        for _ in range(_ATTEMPTS):
            with contextlib.suppress(UserError):
                make_world = self.model.world_maker(varied(self.engine.task.body, self.settings, rng))
                return make_world, make_world(seed)
        return self.make_world, self.make_world(seed)


class InterpretedSimulator(VariedSimulator):
    """For a few thousand steps, which are over before another loop would be compiled."""

    slow_because = "it is too short to compile"

    def accelerate(self, *unused: object) -> None:
        pass


class RollOuts:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.shape = len(engine.task.states), len(engine.task.actions)
        fixed = engine.afresh(**_FIXED)
        fixed.learner = FROZEN._replace(choose=_marked_action)  # the same drive, with far less to compile
        self._simulator = VariedSimulator(fixed)
        self.slow_because = self._simulator.slow_because

    def __reduce__(self) -> tuple[Any, ...]:
        return _made_again, (json.dumps(self.engine.settings),)

    def compare(self, policies: Sequence[Policy], seed: int) -> Outcomes:
        """Each policy meets the same world, with the same luck."""
        simulator, runs = self._simulator.in_world(seed), []
        for policy in policies:
            simulator.follow(policy)
            runs.append(simulator.fastest(seed, STEPS, logging=False).run)
        states, actions = self.shape

        def by_cell(counts: list[Ints]) -> NDArray[np.int64]:
            return np.array(counts)[:, : states * actions].reshape(-1, states, actions)

        return Outcomes(
            rewards=np.array([run.totals.reward for run in runs]),
            tries=by_cell([run.agent.tries for run in runs]),
            crashes=by_cell([run.crashes for run in runs]),
        )

    def logged(self, policy: Policy, epsilon: float, seeds: Sequence[int]) -> list[Simulated]:
        simulator = InterpretedSimulator(self.engine.afresh(**{**_FIXED, "epsilon_end": epsilon}))
        simulator.follow(policy)
        return [simulator.in_world(seed).fastest(seed, STEPS, logging=True) for seed in seeds]

    def learned(self, seed: int, steps: int) -> Policy:
        """By the task's own learner, from nothing."""
        simulator = InterpretedSimulator(self.engine.afresh(policy=""))
        q = simulator.in_world(seed).fastest(seed, steps, logging=False).run.agent.q
        states, actions = self.shape
        return np.reshape(q, (-1, actions))[:states].argmax(axis=1)


@rule
def _marked_action(agent: Agent, state: int) -> int:
    """The one that `VariedSimulator.follow` gave a value."""
    for action in range(agent.actions):
        if agent.q[state * agent.actions + action] > 0.0:
            return action
    return 0


@functools.lru_cache(1)
def _made_again(settings_json: str) -> RollOuts:
    """In another process."""
    return RollOuts(engine_for(json.loads(settings_json)))
