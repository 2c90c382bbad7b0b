"""The one loop of shared control: the pilot moves the stick, the assistant adds its residual, the shield checks
the sum, and the world steps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brain.assist.history import History
from brain.assist.pilots import Person, PilotMix
from brain.assist.worlds import WorldMaker
from brain.assist.worlds.base import RUNNING, TIMEOUT, Pilot, WorldBatch, lengths
from brain.neural.network import Array, GaussianPolicy
from hw.support.errors import UserError


class Transition(NamedTuple):
    sticks: Array
    proposed: Array  # stick plus residual
    actions: Array  # what the shield let through
    costs: Array
    outcomes: Array

    def interventions(self) -> Array:
        return lengths(self.actions - self.sticks)

    def shield_interventions(self) -> Array:
        return lengths(self.actions - self.proposed)


class SharedControl:
    """Call `observe`, then `act`, and `reset` the copies that have finished."""

    def __init__(self, world: WorldBatch, pilot: Pilot, shielded: bool) -> None:
        self.world, self.pilot = world, pilot
        self.steps = np.zeros(world.count, int)
        self.running = np.zeros(world.count, bool)
        self.sticks = np.zeros((world.count, len(world.axes)))
        self._history = History(*self.sticks.shape)
        self.set_shielded(shielded)
        self.reset(np.arange(world.count))

    def set_shielded(self, shielded: bool) -> None:
        self._shield = self.world.new_shield() if shielded else None

    def reset(self, which: Array) -> None:
        for part in (self.world, self.pilot, self._history, self._shield):
            if part:
                part.reset(which)
        self.steps[which], self.running[which] = 0, True

    def observe(self) -> Array:
        """Reads the sticks, and returns the assistant's inputs."""
        self.sticks = self.pilot.sticks()
        return self._history.inputs(self.world.observations, self.sticks)

    def assist(self, policy: GaussianPolicy | None) -> Transition:
        """A whole step, with this residual or with none."""
        inputs = self.observe()
        return self.act(residuals_of(policy, inputs) if policy else np.zeros_like(self.sticks))

    def act(self, residuals: Array) -> Transition:
        proposed = self.world.blend(self.sticks, residuals)
        actions = self._shield.filter(proposed) if self._shield else proposed
        self._history.note(self.sticks, actions)
        costs, outcomes = self.world.step(actions, self.sticks)
        self.steps += 1
        outcomes[(outcomes == RUNNING) & (self.steps >= self.world.max_steps)] = TIMEOUT
        self.running &= outcomes == RUNNING
        return Transition(self.sticks, proposed, actions, costs, outcomes)


def residuals_of(policy: GaussianPolicy, inputs: Array) -> Array:
    if inputs.shape[1] != len(policy.centre):
        raise UserError("The assistant was trained on other observations. Give the settings of its training.")
    return policy.mean(inputs)


def open_control(
    make_world: WorldMaker,
    pilots: Sequence[str] | None,
    count: int,
    seed: Sequence[int],
    shielded: bool,
    varied: bool = False,
) -> SharedControl:
    """Without `pilots` a person steers. If `varied`, each episode also draws how bad its pilot's faults are."""
    world_rng, pilot_rng = np.random.default_rng(seed).spawn(2)
    world = make_world(count, world_rng)
    pilot = Person(world, pilot_rng) if pilots is None else PilotMix(world, pilot_rng, pilots, varied)
    return SharedControl(world, pilot, shielded)
