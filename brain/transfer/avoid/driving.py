"""The task `avoid` on the flawed rover: logged drives by a given policy, and the search for a better one."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.random import Generator

from brain.core.policy import Policy, follower, policy_among
from brain.core.senses import with_distances
from brain.core.step import Now, task_step
from brain.engine.setup import Engine
from brain.engine.simulator import LOGGED, Simulator
from brain.neural.network import Array
from brain.pretrain.roll_outs import RollOuts
from brain.pretrain.search import search
from brain.pretrain.values import policy_of, table_for
from brain.store.q_table import QTable
from brain.tasks import run_settings
from brain.transfer.avoid.model import EPISODE_STEPS, Departures, flawed_model
from hw.senses import Reading
from hw.support.settings import Settings

_WORLDS = 1000
_NO_DEPARTURES = Departures()


class FlawedRover:
    def __init__(
        self,
        settings: Settings,
        departures: Departures = _NO_DEPARTURES,
        randomised: Mapping[str, tuple[float, float]] | None = None,
    ) -> None:
        self._engine = Engine(run_settings({}) | settings | {"policy": ""})
        self._model, self.task = flawed_model(departures, randomised or {}), self._engine.task

    def drive(self, chances: Array, seed: int, steps: int = EPISODE_STEPS) -> dict[str, Array]:
        """An episode's log, by column. `chances` are those of each action in each state."""
        simulator = copy.copy(self._simulator)
        simulator.policy = Policy(chances.ravel())
        return self._episode(simulator, seed, steps)

    def _episode(self, simulator: Simulator, seed: int, steps: int) -> dict[str, Array]:
        _, rewards, _, log = simulator.play(True, seed, steps, logging=True)
        columns = dict(zip((*LOGGED, *self.task.body.columns), log.T), reward=rewards)
        return {**columns, "range_cm": columns["ultrasonic_cm"]}

    def scores(self, table: QTable, seed: int, episodes: int) -> dict[str, Array]:
        """The scores of each episode that a frozen table drives."""
        frozen = Simulator(self._engine.afresh(frozen=True), self._model)
        frozen.table = table
        logs = [self._episode(frozen, each, EPISODE_STEPS) for each in range(seed, seed + episodes)]
        columns = {name: np.array([log[name] for log in logs]) for name in logs[0]}
        return {
            "return": columns["reward"].sum(axis=1),
            "collisions_per_1000_steps": 1000 * columns["bumped"].mean(axis=1),
            "distance_m": np.hypot(np.diff(columns["x_mm"]), np.diff(columns["y_mm"])).sum(axis=1) / 1000,
        }

    def best_table(self, rng: Generator, start: QTable | None = None) -> QTable:
        roll_outs = RollOuts(self._engine, self._model)
        found = search(roll_outs, _WORLDS, rng, policy_of(start) if start else None)
        return table_for(roll_outs, found, rng)

    def states_of(self, touching: Array, range_cm: Array, actions: Array) -> list[int]:
        """The state before each action, for a robot that had read these ranges."""
        engine, now, states = self._engine, Now(), []
        for touches, distance_cm, action in zip(touching.tolist(), range_cm.tolist(), actions.tolist()):
            sensed = with_distances(Reading(touching=bool(touches), ultrasonic_cm=distance_cm), True)
            state = self.task.state(task_step(engine.parts.step_type, engine.params.labels, sensed, now, 0, 0, None))
            now.last_state, now.action = state, int(action)
            states.append(state)
        return states

    @cached_property
    def _simulator(self) -> Simulator:
        any_policy = policy_among([[0]] * len(self.task.states), len(self.task.actions))
        return Simulator(Engine(self._engine.settings, learner=follower(any_policy)), self._model)


def action_chances(table: QTable, epsilon: float = 0.0) -> Array:
    """By state and action: a frozen table's choices share what is not spent on random actions."""
    policy = policy_among(list(map(table.choices, range(len(table.states)))), len(table.actions), epsilon)
    return np.reshape(policy.chances, (len(table.states), -1))
