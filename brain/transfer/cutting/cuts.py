"""Many cuts side by side, as a policy sees them: 18 observations and 5 actions from -1 to 1."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from brain.jit.compiler import compile_rule
from brain.neural.network import Array
from brain.transfer.cutting import plant
from brain.transfer.cutting.plant import DEPTH_OFFSET, ERROR, FORCE, PATH, POSITION, SECONDS, STIFFNESS, VELOCITY
from brain.transfer.cutting.realities import SawRig

ACTIONS, OBSERVATIONS, SENSED = 5, 18, 13  # the observations after the sensed ones echo earlier actions
WORKPIECE_SIZE = 1 + 2 * plant.SURFACE_WAVES
WAVE_MM = 1 / (plant.SURFACE_WAVES * 2**0.5)  # keeps the surface within 1 mm of where it should be
_MIN_MEAN_DEPTH_MM = 0.5
_LEVER_M = np.array([0.05, 0.0, -0.15])  # from the wrist's sensor to the blade
_TORQUE_OF_FORCE = np.cross(_LEVER_M, np.eye(3))
_TORQUE_NOISE_M = 0.1  # torque noise for each newton of force noise
_HARMONICS = ((1, 1.0), (2, 0.4), (3, 0.2))
_AXIS_PHASES = np.array([0.0, np.pi / 4, np.pi / 2])
_compiled = cache(compile_rule)


def draw_workpieces(rig: SawRig, count: int, rng: np.random.Generator) -> Array:
    workpieces = rng.uniform(-WAVE_MM, WAVE_MM, (count, WORKPIECE_SIZE))
    softest, hardest = np.log(rig.hardness)
    workpieces[:, 0] = rng.uniform(softest, hardest, count)
    return workpieces


class Cuts:
    def __init__(self, rig: SawRig, workpieces: Array, rng: np.random.Generator) -> None:
        count = len(workpieces)
        self.rig, self.workpieces, self._rng = rig, workpieces.copy(), rng
        self.states = np.zeros((count, plant.STATE_SIZE))
        self._queued = np.zeros((rig.delay_steps, count, ACTIONS))
        self._phase, self._bias, self._drift = np.zeros((count, 1)), np.zeros((count, 3)), np.zeros((count, 3))
        self._coloured = rng.standard_normal((count, 4, 3))
        self.restart(np.arange(count), workpieces)

    def restart(self, which: Array, workpieces: Array) -> None:
        sensing, shape = self.rig.sensing, (len(which), 3)
        self.workpieces[which], self.states[which], self._queued[:, which] = workpieces, 0.0, 0.0
        self.start_deeper(which, np.zeros(len(which)))
        self.states[which, STIFFNESS:] = np.mean(plant.STIFFNESS_RANGE)
        self._phase[which, 0] = self._rng.uniform(0, 2 * np.pi, len(which))
        self._bias[which] = self._rng.normal(sensing.bias_n, sensing.bias_spread_n, shape)
        self._drift[which] = self._rng.normal(0, sensing.drift_n_s, shape)

    def start_deeper(self, which: Array, offsets_mm: Array) -> None:
        """Moves cuts that have not begun to these depth offsets."""
        offsets_mm = offsets_mm.clip(-plant.MAX_DEPTH_OFFSET_MM, plant.MAX_DEPTH_OFFSET_MM)
        self.states[which, DEPTH_OFFSET] = offsets_mm
        self.states[which, POSITION + 2] = -plant.NOMINAL_DEPTH_MM - offsets_mm

    def advance(self, actions: Array) -> Array:
        """Takes a step, and returns the four terms of each cut's reward."""
        queue = np.concatenate([self._queued, np.clip(actions, -1, 1)[None]])
        self._queued, terms = queue[1:], np.empty((len(actions), len(plant.REWARD_TERMS)))
        _compiled(plant.step_all)(self.rig.mechanics, self.workpieces, self.states, queue[0], terms)
        return terms

    def ended(self) -> Array:
        return (self.states[:, PATH] >= plant.PATH_MM) | (_size(self.states, FORCE) >= plant.MAX_FORCE_N)

    def timed_out(self) -> Array:
        return self.states[:, SECONDS] >= plant.MAX_SECONDS

    def sense(self) -> Array:
        """A fresh reading for each cut, in mm, mm/s, N, N·m, s and N/mm."""
        states, sensing, noise = self.states, self.rig.sensing, self._noise()
        force = states[:, FORCE : FORCE + 3]
        force = force + sensing.cross_talk * (force.sum(axis=1, keepdims=True) - force)
        force += self._bias + self._drift * states[:, SECONDS, None]
        velocity = states[:, VELOCITY : VELOCITY + 3] + noise[:, 1]
        return np.column_stack(
            [
                velocity[:, 0],
                states[:, ERROR : ERROR + 3] + noise[:, 0],
                velocity,
                force + noise[:, 2],
                force @ _TORQUE_OF_FORCE + noise[:, 3],
                states[:, PATH] / self.rig.mechanics.saw.nominal_feed_mm_s - states[:, SECONDS],
                states[:, DEPTH_OFFSET],
                states[:, STIFFNESS:],
            ]
        ).astype(np.float32)

    def _noise(self) -> Array:
        """By cut, then position, speed, force and torque, then axis."""
        sensing, shape = self.rig.sensing, self._coloured.shape
        sizes = np.array([sensing.white, sensing.coloured, sensing.tone])
        white, coloured, tone = np.column_stack([sizes, _TORQUE_NOISE_M * sizes[:, 2]])[:, :, None]
        noise = white * self._rng.standard_normal(shape, np.float32)
        if coloured.any():
            fresh = self._rng.standard_normal(shape, np.float32)
            self._coloured = sensing.colour * self._coloured + (1 - sensing.colour**2) ** 0.5 * fresh
            noise += coloured * self._coloured
        if tone.any():
            angle = 2 * np.pi * sensing.tone_hz * self.states[:, SECONDS, None] + self._phase + _AXIS_PHASES
            wave = np.sum([height * np.sin(order * angle, dtype="f") for order, height in _HARMONICS], axis=0)
            noise += tone * wave[:, None]
        return noise


class Episode(NamedTuple):
    """`observations` and `states` have one more row than the rest, for how the cut ended."""

    observations: Array
    states: Array
    actions: Array
    terms: Array


def play(cuts: Cuts, act: Callable[[Array], Array]) -> list[Episode]:
    """Runs each cut to its end."""
    observations, states, actions, terms = [cuts.sense()], [cuts.states.copy()], [], []
    lengths = np.zeros(len(cuts.states), int)
    while not lengths.all():
        actions.append(np.clip(act(observations[-1]), -1, 1))
        terms.append(cuts.advance(actions[-1]))
        observations.append(cuts.sense())
        states.append(cuts.states.copy())
        lengths[(lengths == 0) & (cuts.ended() | cuts.timed_out())] = len(actions)
    seen, held, done, earned = (np.stack(rows, axis=1) for rows in (observations, states, actions, terms))
    return [
        Episode(seen[cut, : steps + 1], held[cut, : steps + 1], done[cut, :steps], earned[cut, :steps])
        for cut, steps in enumerate(lengths)
    ]


def steady(feed: Array | float, depth_offset_mm: Array | float, stiffness: Array | float) -> Callable[[Array], Array]:
    """A controller that holds a feed and a stiffness (as actions), and goes straight to a depth offset."""

    def act(observations: Array) -> Array:
        sinking = (depth_offset_mm - observations[:, SENSED + 1]) * plant.RATE_HZ / plant.MAX_DEPTH_RATE_MM_S
        return np.column_stack(np.broadcast_arrays(feed, sinking, stiffness, stiffness, stiffness))

    return act


def scores_of(episodes: Sequence[Episode], rig: SawRig) -> dict[str, float]:
    """Means over the episodes. A cut fails if it stops short of the path's end, or only skims the surface."""
    ends = np.array([episode.states[-1] for episode in episodes])
    forces = [_size(episode.states, FORCE) for episode in episodes]
    scores = {
        "return": [episode.terms.sum() for episode in episodes],
        "failures": (ends[:, PATH] < plant.PATH_MM) | skimmed(ends, rig),
        "seconds": ends[:, SECONDS],
        "volume_mm3": ends[:, plant.VOLUME],
        "mean_force_n": [force.mean() for force in forces],
        "peak_force_n": [force.max() for force in forces],
        "path_error_mm": [_size(episode.states, ERROR).mean() for episode in episodes],
        "action_change": [np.abs(np.diff(episode.actions, axis=0)).mean() for episode in episodes],
    }
    return {name: float(np.mean(values)) for name, values in scores.items()}


def skimmed(states: Array, rig: SawRig) -> Array:
    """Whether each finished cut was too shallow on average."""
    return states[:, plant.VOLUME] < _MIN_MEAN_DEPTH_MM * rig.mechanics.saw.width_mm * plant.PATH_MM


def _size(states: Array, vector: int) -> Array:
    return np.hypot(states[:, vector], states[:, vector + 2])
