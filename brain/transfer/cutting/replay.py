"""Plays logged cuts again in the simulator, so that what differs is the sensing and not what the robot did.

A log does not say what was cut. Each workpiece is fitted, by Gauss-Newton, to how the logged force varied; its mean
is left out of the fit, because that holds the sensor's offset.
"""

from __future__ import annotations

import numpy as np

from brain.neural.network import Array
from brain.transfer.cutting import plant
from brain.transfer.cutting.cuts import ACTIONS, SENSED, WAVE_MM, WORKPIECE_SIZE, Cuts
from brain.transfer.cutting.realities import SIMULATOR, SawRig, Sensing
from brain.transfer.logs import Logs

_FORCES = [7, 9]
_FORCE_ERROR_N = 1.5  # larger than a sensor's noise, since neighbouring errors are alike
_USUAL = np.array([np.log(250.0)] + [0.0] * (WORKPIECE_SIZE - 1))
_SPREAD = np.array([1.0] + [WAVE_MM / 3**0.5] * (WORKPIECE_SIZE - 1))
_LOWEST, _HIGHEST = _USUAL - 2.3 * _SPREAD, _USUAL + 2.3 * _SPREAD
_ROUNDS, _NUDGE = 5, 0.02
_CUTS_AT_ONCE = 32
_NOISELESS = SawRig(sensing=Sensing(white=(0.0, 0.0, 0.0)))


def replays(logs: Logs, rng: np.random.Generator) -> list[Array]:
    """The simulator's version of each trace."""
    by_length = np.argsort([len(trace) for trace in logs.traces])
    found: dict[int, Array] = {}
    for group in np.array_split(by_length, -(-len(by_length) // _CUTS_AT_ONCE)):
        traces, controls = ([rows[cut] for cut in group] for rows in (logs.traces, logs.controls))
        found.update(zip(group, _replay(SIMULATOR, fit_workpieces(traces, controls, rng), controls, rng)))
    return [found[cut] for cut in range(len(found))]


def fit_workpieces(traces: list[Array], controls: list[Array], rng: np.random.Generator) -> Array:
    workpieces = np.tile(_USUAL, (len(traces), 1))
    nudges = np.vstack([np.zeros(WORKPIECE_SIZE), _NUDGE * np.diag(_SPREAD)])
    repeated = [done for done in controls for _ in nudges]
    for _ in range(_ROUNDS):
        tried = _replay(_NOISELESS, (workpieces[:, None] + nudges).reshape(-1, WORKPIECE_SIZE), repeated, rng)
        for cut, trace in enumerate(traces):
            model, *nudged = map(_variation, tried[cut * len(nudges) : (cut + 1) * len(nudges)])
            slopes = (np.array(nudged) - model) / _NUDGE
            pull = slopes @ (_variation(trace) - model) - (workpieces[cut] - _USUAL) / _SPREAD
            change = np.linalg.solve(slopes @ slopes.T + np.eye(WORKPIECE_SIZE), pull)
            workpieces[cut] += _SPREAD * change / max(1, np.abs(change).max())
        workpieces = workpieces.clip(_LOWEST, _HIGHEST)
    return workpieces


def _variation(trace: Array) -> Array:
    forces = trace[:, _FORCES].astype(float)
    return (forces - forces.mean(axis=0)).ravel() / _FORCE_ERROR_N


def _replay(rig: SawRig, workpieces: Array, controls: list[Array], rng: np.random.Generator) -> list[Array]:
    steps = max(map(len, controls))
    padded = np.array([done[np.minimum(np.arange(steps), len(done) - 1)] for done in controls])
    time_offsets, depth_offsets, actions = padded[:, :, 0], padded[:, :, 1], padded[:, :, -ACTIONS:]
    # The data set does not give the scale of its depth action, so the logged depth is followed instead.
    actions[:, :-1, 1] = np.diff(depth_offsets) * plant.RATE_HZ / plant.MAX_DEPTH_RATE_MM_S
    cuts = Cuts(rig, workpieces, rng)
    cuts.start_deeper(np.arange(len(controls)), depth_offsets[:, 0])
    cuts.states[:, plant.STIFFNESS :] = padded[:, 0, 2:5].clip(*plant.STIFFNESS_RANGE)
    under_way = time_offsets[:, 0] != 0
    cuts.states[under_way, plant.PATH] = cuts.states[under_way, plant.POSITION] = plant.ENTRY_MM
    sensed = np.empty((len(controls), steps, SENSED), np.float32)
    for step in range(steps):
        sensed[:, step] = cuts.sense()[:, :SENSED]
        cuts.advance(actions[:, step])
    return [trace[: len(done)] for trace, done in zip(sensed, controls)]
