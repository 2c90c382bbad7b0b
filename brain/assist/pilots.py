"""Stand-ins for a person: a world's scripts, users' files, clones of recordings, and faults to lay over them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from brain.assist.held_out_pilots import Mirrored, Tapping
from brain.assist.settings import PilotConfig
from brain.assist.user_code import function_in
from brain.assist.worlds.base import Pilot, WorldBatch
from brain.core.settings import is_file
from brain.neural.network import Array, GaussianPolicy, load_policy
from brain.store.folder import read_record
from hw.support.errors import UserError
from hw.support.settings import fold, match

CLONE_FILE = "pilot.npz"
_SEVERITY = (0.5, 1.3)  # how much training varies a fault
_LAPSE_S = 1.0  # the mean length of a lapse


class Faults(NamedTuple):
    """What is done to a script's stick, in this order. In a `PilotMix` each field holds a column of these."""

    delay_s: float = 0.0
    smoothing_s: float = 0.0  # the time constant of a sluggish hand
    extra_gain: float = 0.0
    tremor: float = 0.0  # the standard deviation of noise on each axis
    keys: float = 0.0  # 1 if each axis is off or at its limit
    noise: float = 0.0  # the chance that an action is random
    hold_steps: float = 0.0  # for how many more steps an action is repeated, on average
    lapse_share: float = 0.0  # of the time, in which the stick is held somewhere regardless of the world
    lapse_push: float = 0.0  # how far from the centre that may be


def faults_by_name(config: PilotConfig, step_s: float) -> dict[str, Faults]:
    lag_steps = config.pilot_lag / (1 - config.pilot_lag)
    return {
        "laggy": Faults(hold_steps=lag_steps),
        "noisy": Faults(noise=config.pilot_noise),
        "keys": Faults(keys=1, hold_steps=lag_steps),
        "delayed": Faults(delay_s=max(step_s, config.pilot_delay_s)),
        "remote": Faults(delay_s=0.4),
        "slow": Faults(delay_s=0.1, smoothing_s=0.3),
        "jerky": Faults(tremor=0.7, hold_steps=0.15 / step_s),
        "overcorrecting": Faults(delay_s=0.2, extra_gain=3),
        "distracted": Faults(lapse_share=0.35),
        "wilful": Faults(lapse_share=0.5, lapse_push=1.5),
    }


def pilot_view(world: WorldBatch) -> Array:
    return np.concatenate([world.observations, world.privileged()], axis=1)


class Person(Pilot):
    stick: Array  # the console, or an outside agent, keeps this up to date

    def sticks(self) -> Array:
        return self.stick[None]


class Absent(Pilot):
    def sticks(self) -> Array:
        return np.zeros((self.world.count, len(self.world.axes)))


class Held(Pilot):
    """Holds the stick at `held_stick` for the whole episode, or else in a random corner."""

    def __init__(self, world: WorldBatch, rng: np.random.Generator) -> None:
        super().__init__(world, rng)
        self._given = world.config.pilots.held_stick
        if self._given and len(self._given) != len(world.axes):
            raise UserError(f"held_stick needs a number for each axis: {', '.join(world.axes)}.")
        self._sticks = np.zeros((world.count, len(world.axes)))

    def reset(self, which: Array) -> None:
        self._sticks[which] = self._given or self.rng.choice([-1, 1], self._sticks[which].shape)

    def sticks(self) -> Array:
        return self._sticks


class Clone(Pilot):
    """Draws its stick at random, as its mean alone would steer better than the person did."""

    def __init__(
        self, world: WorldBatch, rng: np.random.Generator, policy: GaussianPolicy, hidden: Sequence[int]
    ) -> None:
        super().__init__(world, rng)
        self._policy, self._order = policy, world.view_order(hidden)

    def sticks(self) -> Array:
        return self._policy.sample(pilot_view(self.world)[:, self._order], self.rng).clip(-1, 1)


class FromFile(Pilot):
    """The file's one function serves all copies, so it must remember nothing."""

    def __init__(self, world: WorldBatch, rng: np.random.Generator, path: str) -> None:
        super().__init__(world, rng)
        self._function = function_in(path, "pilot(observation)", len(world.axes))

    def sticks(self) -> Array:
        return self.world.sticks_for(np.array(list(map(self._function, self.world.own_observations())))).clip(-1, 1)


def open_own_pilot(world: WorldBatch, rng: np.random.Generator, path: str) -> Pilot:
    if is_file(path):
        return FromFile(world, rng, path)
    if not Path(path, CLONE_FILE).is_file():
        raise UserError(f"{path} holds no cloned pilot. Give a folder that 'tandem assist clone' wrote.")
    policy = load_policy(Path(path, CLONE_FILE))
    if (len(policy.centre), len(policy.log_std)) != (pilot_view(world).shape[1], len(world.axes)):
        raise UserError(f"{path} was cloned in another world. Give the --world that it was recorded in.")
    cloned_with = read_record(path) if Path(path, "settings.json").is_file() else {}
    return Clone(world, rng, policy, cloned_with.get("hidden_observations", []))


_IN_EVERY_WORLD = {"absent": Absent, "held": Held, "mirrored": Mirrored, "tapping": Tapping}


class PilotMix(Pilot):
    """A pilot for each copy, drawn from `names` for each episode. `varied` also draws how bad its faults are."""

    def __init__(self, world: WorldBatch, rng: np.random.Generator, names: Sequence[str], varied: bool = False) -> None:
        super().__init__(world, rng)
        own = world.config.pilots.clean_pilot
        clean = partial(open_own_pilot, path=own) if own else world.scripts.get("clean", _no_clean_pilot)
        world.scripts = {**world.scripts, "clean": clean}
        scripts, faults = {**world.scripts, **_IN_EVERY_WORLD}, faults_by_name(world.config.pilots, world.step_s)
        names = [_known_pilot(name, [*scripts, *faults]) for name in names]
        sources = ["clean" if name in faults else name for name in names]
        distinct = list(dict.fromkeys(sources))
        self._scripts = [scripts.get(name, partial(open_own_pilot, path=name))(world, rng) for name in distinct]
        self._script_of_name = np.array([distinct.index(source) for source in sources])
        self._faults_of_name = np.array([faults.get(name, Faults()) for name in names], float)
        self._varied = varied

        self._script = np.zeros(world.count, int)
        self._fault_table = np.zeros((len(Faults._fields), world.count, 1))
        self._faults = Faults(*self._fault_table)
        longest_s = _SEVERITY[1] * max(faults.get(name, Faults()).delay_s for name in names)
        self._commands = np.zeros((round(longest_s / world.step_s) + 1, world.count, len(world.axes)))  # a ring
        self._now = 0
        self._smoothed, self._last, self._lapse_sticks = np.zeros((3, world.count, len(world.axes)))
        self._fresh, self._lapsed = np.zeros((2, world.count, 1), bool)

    def reset(self, which: Array) -> None:
        drawn = self.rng.integers(len(self._script_of_name), size=len(which))
        faults = self._faults_of_name[drawn].T
        if self._varied:
            faults = faults * self.rng.uniform(*_SEVERITY, faults.shape)
        self._script[which], self._fault_table[:, which, 0] = self._script_of_name[drawn], faults
        self._commands[:, which] = self._smoothed[which] = 0
        self._fresh[which], self._lapsed[which] = True, False
        for script in self._scripts:
            script.reset(which)

    def sticks(self) -> Array:
        faults, step_s = self._faults, self.world.step_s
        noise_toss, hold_toss, lapse_toss = self.rng.random((3, self.world.count, 1))
        at_random = self.rng.uniform(-1, 1, self._last.shape)
        kept = faults.smoothing_s / (step_s + faults.smoothing_s)
        self._smoothed = kept * self._smoothed + (1 - kept) * self._delayed_commands()
        sticks = (1 + faults.extra_gain) * self._smoothed + faults.tremor * self.rng.standard_normal(at_random.shape)
        sticks = np.where(faults.keys > 0, np.sign(sticks) * (abs(sticks) > self.world.key_threshold), sticks)
        sticks = np.where(noise_toss < faults.noise, at_random, sticks)
        repeats = hold_toss < faults.hold_steps / (1 + faults.hold_steps)
        self._last = np.where(repeats & ~self._fresh, self._last, sticks)
        self._fresh[:] = False

        ends = step_s / _LAPSE_S
        begins = ends * faults.lapse_share / (1 - faults.lapse_share)
        self._lapse_sticks = np.where(self._lapsed, self._lapse_sticks, faults.lapse_push * at_random)
        self._lapsed = np.where(self._lapsed, lapse_toss >= ends, lapse_toss < begins)
        return np.where(self._lapsed, self._lapse_sticks, self._last).clip(-1, 1)

    def _delayed_commands(self) -> Array:
        copies = np.arange(self.world.count)
        self._now = (self._now + 1) % len(self._commands)
        self._commands[self._now] = np.stack([script.sticks() for script in self._scripts])[self._script, copies]
        late_steps = np.rint(self._faults.delay_s / self.world.step_s).astype(int).ravel()
        return self._commands[self._now - late_steps, copies]


def _known_pilot(name: str, scripted: Sequence[str]) -> str:
    """A scripted pilot's own name, or else a path."""
    is_path = Path(name).exists() or Path(name).name != name or is_file(name)
    return match(name, scripted, "pilot") if fold(name) in scripted or not is_path else name


def _no_clean_pilot(world: WorldBatch, rng: np.random.Generator) -> Pilot:
    raise UserError(
        "This world has no scripted pilot. Give --pilot a Python file or a clone's folder; or give that as "
        "clean_pilot, to lay faults over it."
    )
