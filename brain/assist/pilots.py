"""Stand-ins for a person: a world's scripts, the faults that can be laid over them, and clones of recordings."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brain.assist.worlds.base import Script, World
from brain.neural.network import Array, Policy, load_policy
from hw.support.errors import UserError
from hw.support.settings import fold, match

FAULTS = ("laggy", "noisy", "keys", "delayed")
CLONE_FILE = "pilot.npz"


def view_of(world: World) -> Array:
    return np.concatenate([world.sensed, world.pilot_clues()], axis=1)


class Person(Script):
    stick: Array  # the console keeps this up to date

    def sticks(self) -> Array:
        return self.stick[None]


class Clone(Script):
    """Draws its stick at random, as its mean alone would fly better than the person did."""

    def __init__(self, world: World, rng: np.random.Generator, policy: Policy) -> None:
        super().__init__(world, rng)
        self._policy = policy

    def sticks(self) -> Array:
        return self._policy.sample(view_of(self.world), self.rng).clip(-1, 1)


class Crew(Script):
    """A pilot for each copy, drawn from `names` for each episode. `varied` also draws how bad its fault is."""

    def __init__(self, world: World, rng: np.random.Generator, names: Sequence[str], varied: bool = False) -> None:
        super().__init__(world, rng)
        names = [known_pilot(name, type(world)) for name in names]
        sources = ["clean" if name in FAULTS else name for name in names]
        distinct = list(dict.fromkeys(sources))
        self._scripts = [self._open(source) for source in distinct]
        self._script_of = np.array([distinct.index(source) for source in sources])
        self._names, self._varied = np.array(names), varied
        self._delay = max(1, round(world.settings["pilot_delay_s"] / world.step_s)) if "delayed" in names else 0
        self._wishes = np.zeros((self._delay + 1, world.count, len(world.axes)))  # the newest first
        self._last = np.zeros_like(self._wishes[0])
        self._script, self._late = np.zeros((2, world.count), int)
        self._lag, self._noise = np.zeros((2, world.count))
        self._keys, self._fresh = np.zeros((2, world.count), bool)

    def restart(self, which: Array) -> None:
        drawn = self.rng.integers(len(self._names), size=len(which))
        name, settings = self._names[drawn], self.world.settings
        severity = self.rng.uniform(0.5, 1.3, len(which)) if self._varied else 1.0
        # Severity stretches the time for which a stick is held, which is 1 / (1 - lag).
        lag = np.maximum(0, 1 - (1 - settings["pilot_lag"]) / severity)
        self._script[which] = self._script_of[drawn]
        self._keys[which] = name == "keys"
        self._lag[which] = lag * ((name == "laggy") | (name == "keys"))
        self._noise[which] = settings["pilot_noise"] * severity * (name == "noisy")
        self._late[which] = self._delay * (name == "delayed")
        self._wishes[:, which], self._fresh[which] = 0, True
        for script in self._scripts:
            script.restart(which)

    def sticks(self) -> Array:
        copies = np.arange(self.world.count)
        self._wishes[1:] = self._wishes[:-1]
        self._wishes[0] = np.stack([script.sticks() for script in self._scripts])[self._script, copies]
        sticks = self._wishes[self._late, copies]
        tosses = self.rng.random((2, self.world.count))
        for faulty, instead in (
            (self._keys, np.sign(sticks) * (abs(sticks) > self.world.key_threshold)),
            (tosses[0] < self._noise, self.rng.uniform(-1, 1, sticks.shape)),
            ((tosses[1] < self._lag) & ~self._fresh, self._last),
        ):
            np.copyto(sticks, instead, where=faulty[:, None])
        self._last, self._fresh[:] = sticks, False
        return sticks

    def _open(self, source: str) -> Script:
        world = self.world
        if source in world.scripts:
            return world.scripts[source](world, self.rng)
        policy = load_policy(Path(source, CLONE_FILE))
        if (len(policy.centre), len(policy.log_std)) != (len(world.senses + world.clues), len(world.axes)):
            raise UserError(f"{source} was cloned in another world. Give the --world that it was recorded in.")
        return Clone(world, self.rng, policy)


def known_pilot(name: str, world: type[World]) -> str:
    """A scripted pilot's own name, or the folder of a clone."""
    scripted = [*world.scripts, *FAULTS]
    if fold(name) in scripted or not (Path(name).exists() or Path(name).name != name):
        return match(name, scripted, "pilot")
    if not Path(name, CLONE_FILE).is_file():
        raise UserError(f"{name} holds no cloned pilot. Give a folder that 'python -m brain.assist clone' wrote.")
    return name
