"""The one loop of shared control: the pilot moves the stick, the assistant adds its residual, the world steps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brain.assist.memory import Memory
from brain.assist.pilots import Crew
from brain.assist.worlds import world_class
from brain.assist.worlds.base import RUNNING, TIMEOUT, Script, World, lengths
from brain.neural.network import Array
from hw.support.settings import Settings


class Step(NamedTuple):
    sticks: Array
    actions: Array
    costs: Array
    outcomes: Array

    def interventions(self) -> Array:
        return lengths(self.actions - self.sticks)


class Cockpit:
    """Call `look`, then `act`, and `restart` the copies that have finished."""

    def __init__(self, world: World, pilot: Script) -> None:
        self.world, self.pilot = world, pilot
        self.steps = np.zeros(world.count, int)
        self.running = np.zeros(world.count, bool)
        self.sticks = np.zeros((world.count, len(world.axes)))
        self._memory = Memory(*self.sticks.shape)
        self.restart(np.arange(world.count))

    def restart(self, which: Array) -> None:
        self.world.restart(which)
        self.pilot.restart(which)
        self._memory.forget(which)
        self.steps[which], self.running[which] = 0, True

    def look(self) -> Array:
        """Reads the sticks, and returns the assistant's inputs."""
        self.sticks = self.pilot.sticks()
        return self._memory.inputs(self.world.sensed, self.sticks)

    def act(self, residuals: Array) -> Step:
        actions = self.world.blend(self.sticks, residuals)
        self._memory.note(self.sticks, actions)
        costs, outcomes = self.world.step(actions, self.sticks)
        self.steps += 1
        outcomes[(outcomes == RUNNING) & (self.steps >= self.world.max_steps)] = TIMEOUT
        self.running &= outcomes == RUNNING
        return Step(self.sticks, actions, costs, outcomes)


def crewed(settings: Settings, pilots: Sequence[str], count: int, seed: Sequence[int], training: bool) -> Cockpit:
    world_rng, pilot_rng = np.random.default_rng(seed).spawn(2)
    world = world_class(settings["world"], training)(settings, count, world_rng)
    return Cockpit(world, Crew(world, pilot_rng, pilots, varied=training))
