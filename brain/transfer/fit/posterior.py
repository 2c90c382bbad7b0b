"""The method of simulated moments, with a Gaussian prior. Unknowns are in standard deviations of that prior."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from brain.neural.network import Array

ROUNDS, DRAWS, AT_THE_FIT = 4, 200, 50
_MOST_MISSING = 0.3  # of the drives may lack a statistic that is used
_OUTLIER = 3.0  # standard deviations
_FARTHEST = 4.0


class Posterior(NamedTuple):
    mean: Array
    covariance: Array

    @property
    def spreads(self) -> Array:
        return np.sqrt(np.diag(self.covariance))


def posterior(
    simulate: Callable[[Array], Array], size: int, seen: Array, tolerances: Array, rng: Generator
) -> Posterior:
    """`simulate` gives a row of statistics for each row of `size` unknowns. Each round draws around the last fit."""
    fit = Posterior(np.zeros(size), np.eye(size) / 2)
    for _ in range(ROUNDS):
        # Wider than the fit, so that slopes show above the luck of the drives.
        draws = rng.multivariate_normal(fit.mean, 2 * fit.covariance + 0.03 * np.eye(size), DRAWS, method="cholesky")
        statistics, usable = tidied(simulate(np.vstack([draws, np.tile(fit.mean, (AT_THE_FIT, 1))])))
        around, at_the_fit = np.split(statistics[:, usable], [DRAWS])
        slopes, noise = _linearised(draws, around)
        surprise = seen[usable] - at_the_fit.mean(axis=0) + slopes @ fit.mean
        fit = _linear_posterior(slopes, noise + np.diag(tolerances[usable] ** 2), surprise)
    return fit


def tidied(statistics: Array) -> tuple[Array, Array]:
    """The statistics with medians in their gaps, and which of them most drives have."""
    usable = np.isnan(statistics).mean(axis=0) <= _MOST_MISSING
    medians = np.nanmedian(np.where(usable, statistics, 0), axis=0)
    return np.where(np.isnan(statistics), medians, statistics), usable


def _linearised(draws: Array, statistics: Array) -> tuple[Array, Array]:
    """The slopes, and the covariance of what they leave, which is mostly the luck of a drive and of its room."""
    design = np.column_stack([np.ones(len(draws)), draws])
    weights = np.linalg.lstsq(design, statistics, rcond=None)[0]
    left = statistics - design @ weights
    return weights[1:].T, left.T @ left / (len(draws) - len(weights))


def _linear_posterior(slopes: Array, noise: Array, surprise: Array) -> Posterior:
    """`surprise` is how far the statistics are from those of the prior's mean."""
    misfit = np.zeros(len(surprise))
    for _ in range(5):
        gain = np.linalg.solve(slopes @ slopes.T + noise + np.diag(misfit), slopes).T
        mean = gain @ surprise
        # A statistic that no setting explains shows something that the model lacks, and must not drag the fit.
        misfit = np.maximum(0, ((surprise - slopes @ mean) / _OUTLIER) ** 2 - np.diag(noise)) * _OUTLIER**2
    return Posterior(mean.clip(-_FARTHEST, _FARTHEST), np.eye(len(mean)) - gain @ slopes)
