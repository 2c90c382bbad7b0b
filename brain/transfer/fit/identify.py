"""Drives the body's model as the logged robot drove, and fits its physical settings until the readings agree.

Logs do not say where the walls or the tape were, so the same commands in the same order would soon meet a wall that
the robot never met. Each drive gives instead, in each state, the commands that the logs gave there, and as often.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from brain.core.policy import Policy
from brain.engine.simulator import LOGGED
from brain.neural.network import Array
from brain.pretrain.roll_outs import RollOuts
from brain.tasks.effects import without_effect
from brain.transfer.fit.posterior import AT_THE_FIT, DRAWS, ROUNDS, Posterior, posterior, tidied
from brain.transfer.fit.statistics import Drive, statistics_of
from hw.support.cli import Progress
from hw.support.settings import Setting, Settings
from robot.backends import known_settings

# Before the logs are seen, a setting plus its offset is log-normal, with this factor for a standard deviation.
PRIORS = {
    "motor_lag_s": (0.02, 2.0),
    "thinking_s": (0.02, 2.2),
    "wheel_slip": (0.1, 1.9),
    "wheel_mismatch": (1.0, 1.08),
    "track_mm": (0.0, 1.15),
    "bumper_width_mm": (1000.0, 1.085),
    "tip_slip": (0.2, 1.6),
    "gyro_drift_deg_s": (100.0, 1.01),
    "ir_surface_factor": (0.0, 1.5),
    "ir_slant_dimming": (0.3, 2.0),
    "ir_noise_percent": (0.5, 2.0),
    "ir_wild_rate": (0.03, 2.0),
    "ultrasonic_slant_deg": (0.0, 1.4),
    "ultrasonic_noise_cm": (0.3, 2.2),
    "echo_loss_rate": (0.1, 1.8),
    "echo_loss_s": (0.0, 2.0),
    "tape_percent": (5.0, 1.8),
    "floor_percent": (0.0, 1.5),
    "light_noise_percent": (0.5, 2.0),
    "light_spot_mm": (0.0, 1.4),
    "light_ahead_mm": (50.0, 1.2),
}
WELL, ROUGHLY, NOT_SHOWN = "well", "roughly", "not shown"
_WELL_BELOW, _ROUGHLY_BELOW = 0.4, 0.75  # the share of the prior's standard deviation that is left
_CHANCE = 4.0  # standard deviations
_GAP = 20.0  # the squared Mahalanobis distance from the fit to the assumed settings
_CHECKS, _MOST_STEPS = 60, 2400
DRIVES = ROUNDS * (DRAWS + AT_THE_FIT) + 2 * _CHECKS
_ERRATIC = 0.7


class Unknown(NamedTuple):
    setting: Setting
    assumed: float

    def at(self, deviations: float) -> float:
        offset, factor = PRIORS[self.setting.name]
        value = (self.assumed + offset) * factor ** float(deviations) - offset
        return float(f"{min(max(value, self.setting.low), self.setting.high):.3g}")


class Fit(NamedTuple):
    unknowns: Sequence[Unknown]
    posterior: Posterior

    def best(self) -> Settings:
        return self._shown(self.posterior.mean)

    def drawn(self, seed: int) -> Settings:
        """A robot that could have written the logs."""
        return self._shown(np.random.default_rng(seed).multivariate_normal(*self.posterior, method="cholesky"))

    def _shown(self, deviations: Array) -> Settings:
        """Only the settings that the logs show. The others stay guesses."""
        rows = zip(self.unknowns, deviations, self.posterior.spreads)
        return {unknown.setting.name: unknown.at(at) for unknown, at, spread in rows if spread < _ROUGHLY_BELOW}


def identify(roll_outs: RollOuts, logs: Drive, chances: Array, rng: Generator) -> tuple[Fit, dict[str, Any]]:
    """The fit, and its part of the summary. `chances` are the logged robot's, of each action in each state."""
    settings = roll_outs.engine.settings
    known, unused = {each.name: each for each in known_settings(settings.run.body)}, without_effect(settings)
    unknowns = [Unknown(known[name], settings[name]) for name in PRIORS if name in known and name not in unused]
    seen = [each for each in statistics_of(logs, roll_outs.engine) if math.isfinite(each.value)]
    values, tolerances = np.array([each.value for each in seen]), np.array([each.tolerance for each in seen])
    with Progress("Drive", DRIVES) as progress:
        done = itertools.count(1)

        def simulate(draws: Array) -> Array:
            rows = []
            for draw in draws:
                physics = {each.setting.name: each.at(deviations) for each, deviations in zip(unknowns, draw)}
                drive = _drive_like(logs, roll_outs, chances, physics, rng)
                made = {each.title: each.value for each in statistics_of(drive, roll_outs.engine)}
                rows.append([made[each.title] for each in seen])
                progress.update(next(done))
            return np.array(rows)

        mean, covariance = found = posterior(simulate, len(unknowns), values, tolerances, rng)
        assumed, fitted = (tidied(simulate(np.tile(at, (_CHECKS, 1)))) for at in (0 * mean, mean))

    def differs(statistics: Array, usable: Array) -> Array:
        return usable & (abs(values - statistics.mean(axis=0)) > _CHANCE * np.hypot(statistics.std(axis=0), tolerances))

    columns = values, assumed[0].mean(axis=0), fitted[0].mean(axis=0), differs(*assumed), differs(*fitted)
    keys = "logged", "assumed", "fitted", "differs", "unexplained"
    rows = zip(seen, assumed[1] & fitted[1], zip(*(column.tolist() for column in columns)))
    statistics = [{"title": each.title, **dict(zip(keys, row))} for each, usable, row in rows if usable]
    fit = list(map(_described, unknowns, mean.tolist(), found.spreads.tolist()))
    # Settings are judged together, since two that act alike may each be uncertain while their sum is not.
    settings_differ = bool(mean @ np.linalg.solve(covariance, mean) > _GAP)
    gap = settings_differ or any(each["differs"] or each["unexplained"] for each in statistics)
    return Fit(unknowns, found), {"fit": fit, "statistics": statistics, "gap": gap}


def _described(unknown: Unknown, mean: float, deviation: float) -> dict[str, Any]:
    shown = WELL if deviation < _WELL_BELOW else ROUGHLY if deviation < _ROUGHLY_BELOW else NOT_SHOWN
    return {
        "name": unknown.setting.name,
        "assumed": unknown.assumed,
        "prior": [unknown.at(-2), unknown.at(2)],
        "fitted": unknown.at(mean),
        "interval": [unknown.at(mean - 2 * deviation), unknown.at(mean + 2 * deviation)],
        "shown": shown,
        "differs": shown != NOT_SHOWN and abs(mean) > 2 * deviation,
    }


def _drive_like(logs: Drive, roll_outs: RollOuts, chances: Array, physics: Settings, rng: Generator) -> Drive:
    """In a room of its own. Where the actions were not logged, each drive is erratic to another degree."""
    epsilon = 0.0 if "action" in logs else rng.uniform(0, _ERRATIC)
    policy = Policy(((1 - epsilon) * chances + epsilon / chances.shape[1]).ravel())
    log = roll_outs.drive(policy, int(rng.integers(2**31)), min(len(logs["follows"]), _MOST_STEPS), physics).log
    drive = dict(zip((*LOGGED, *roll_outs.engine.task.body.columns), log.T))
    follows = np.append(0, 1 - np.maximum(drive["ended"], drive["cut_off"])[:-1])
    return {**drive, "action": drive["action"].astype(int), "follows": follows}
