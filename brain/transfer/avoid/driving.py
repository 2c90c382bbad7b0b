"""The task `avoid` on the flawed rover: logged drives by a given policy, and the search for a better one."""

from __future__ import annotations

import copy
from functools import cached_property

import numpy as np
from numpy.random import Generator

from brain.core.task import Task, TaskStep
from brain.engine.setup import Engine
from brain.engine.simulator import LOGGED
from brain.files.programs import Programs
from brain.learners import FROZEN
from brain.learners.agent import Agent
from brain.neural.network import Array
from brain.pretrain.roll_outs import RollOuts, VariedSimulator
from brain.pretrain.search import search
from brain.pretrain.values import policy_of, table_for
from brain.store.q_table import QTable
from brain.tasks import avoid, run_settings
from brain.transfer.avoid import model
from brain.transfer.avoid.model import EPISODE_STEPS, Departures
from hw.support.settings import Settings
from sim.rules import rule

_WORLDS = 1000
_NO_DEPARTURES = Departures()


class FlawedRover:
    def __init__(self, settings: Settings, departures: Departures = _NO_DEPARTURES) -> None:
        own = {"departures": departures, "policy": ""}
        self._engine = Engine(run_settings({}) | settings | own, _flawed_task)
        self.task = self._engine.task

    def drive(self, chances: Array, seed: int, steps: int = EPISODE_STEPS) -> dict[str, Array]:
        """An episode's log, by column. `chances` are those of each action in each state."""
        simulator = copy.copy(self._simulator)
        simulator.values = chances.ravel().tolist()
        _, rewards, log = simulator.play(True, seed, steps, logging=True)
        return dict(zip((*LOGGED, *model.MODEL.columns), log.T), reward=rewards)

    def scores(self, table: QTable, seed: int, episodes: int) -> dict[str, Array]:
        """Each episode's."""
        chances = action_chances(table)
        logs = [self.drive(chances, each) for each in range(seed, seed + episodes)]
        columns = {name: np.array([log[name] for log in logs]) for name in logs[0]}
        return {
            "return": columns["reward"].sum(axis=1),
            "collisions_per_1000_steps": 1000 * columns["bumped"].mean(axis=1),
            "distance_m": np.hypot(np.diff(columns["x_mm"]), np.diff(columns["y_mm"])).sum(axis=1) / 1000,
        }

    def best_table(self, rng: Generator, start: QTable | None = None) -> QTable:
        roll_outs = RollOuts(self._engine)
        found = search(roll_outs, _WORLDS, rng, policy_of(start) if start else None)
        return table_for(roll_outs, found, rng)

    def states_of(self, touching: Array, range_cm: Array, actions: Array) -> list[int]:
        """The state before each action, for a robot that had read these ranges."""
        blank = TaskStep._make([0] * len(TaskStep._fields))._replace(constants=self.task.constants)
        states, state, last_action = [], -1, 0
        for touches, distance_cm, action in zip(touching.tolist(), range_cm.tolist(), actions.tolist()):
            step = blank._replace(touching=bool(touches), distance_cm=distance_cm, last_state=state, action=last_action)
            state, last_action = avoid.state(step), int(action)
            states.append(state)
        return states

    @cached_property
    def _simulator(self) -> VariedSimulator:
        engine = self._engine.afresh(frozen=True)  # which breaks out of loops, as the robot will
        engine.learner = FROZEN._replace(choose=_by_chance)
        return VariedSimulator(engine)


def action_chances(table: QTable, epsilon: float = 0.0) -> Array:
    """By state and action: a frozen table's choices share what is not spent on random actions."""
    best = np.zeros((len(table.states), len(table.actions)))
    for state, row in enumerate(best):
        row[table.choices(state)] = 1
    return (1 - epsilon) * best / best.sum(axis=1, keepdims=True) + epsilon / len(table.actions)


def _flawed_task(settings: Settings, programs: Programs) -> Task:
    task = avoid.make_task(settings)
    return task._replace(body=task.body._replace(model=model.__name__, worlds=model.__name__))


@rule
def _by_chance(agent: Agent, state: int) -> int:
    """The agent's table holds chances here."""
    return model.draw(agent.q[state * agent.actions : (state + 1) * agent.actions], agent.rng)
