"""How unlike two sets of traces are, and whether a translation kept what its source said."""

from __future__ import annotations

import numpy as np
import scipy
from scipy.ndimage import uniform_filter1d

from brain.neural.network import Array
from brain.transfer.signals import WINDOW, Traces, moments, spectrum, windows

_LOW_PASS_STEPS = 9
_POWER_FLOOR = 1e-10
_DB_PER_LEVEL = 10.0  # a level that is off by one standard deviation counts like a spectrum that is off by 10 dB
_MAX_CLASSIFIED = 1000


def decibels(traces: Traces) -> Array:
    return 10 * np.log10(spectrum(traces) + _POWER_FLOOR)


def spectral_gap_db(first: Traces, second: Traces) -> Array:
    """For each channel, the root mean square difference between the two spectra."""
    return _rms(decibels(first) - decibels(second))


def spectral_error_db(real: Traces) -> float:
    """The standard error of a stationary signal's spectrum, estimated from these traces."""
    return 10 / np.log(10) / np.sqrt(sum(map(len, real)) / WINDOW)


def wasserstein(first: Traces, second: Traces) -> Array:
    """For each channel, how far readings must move on average to turn one histogram into the other."""
    channels = zip(np.concatenate(first).T, np.concatenate(second).T)
    return np.array([scipy.stats.wasserstein_distance(a, b) for a, b in channels])


def level_gap(first: Traces, second: Traces) -> Array:
    """For each channel, the offset in standard deviations."""
    (mean, spread), (other_mean, other_spread) = moments(first), moments(second)
    return np.abs(mean - other_mean) / np.maximum(spread, other_spread)


def mismatch(first: Traces, second: Traces) -> float:
    """The one figure by which translators are ranked: spectra and levels together, in decibels."""
    return float(_rms(spectral_gap_db(first, second)) + _DB_PER_LEVEL * _rms(level_gap(first, second)))


def classifier_accuracy(first: Traces, second: Traces) -> float:
    """How often a linear classifier tells the sets' windows apart, on later windows than it learned from."""

    def features(traces: Traces) -> list[Array]:
        cut = windows(traces, WINDOW // 2)[:_MAX_CLASSIFIED]
        sizes = [cut.var(axis=1), np.diff(cut, axis=1).var(axis=1)]
        return np.array_split(np.column_stack([cut.mean(axis=1), *np.log(np.add(sizes, _POWER_FLOOR))]), 2)

    (known_a, new_a), (known_b, new_b) = features(first), features(second)
    if not (len(new_a) and len(new_b)):
        return 0.5
    scatter = np.cov(known_a.T, ddof=0) + np.cov(known_b.T, ddof=0)
    scatter += np.diag(0.1 * np.diag(scatter) + _POWER_FLOOR)
    direction = np.linalg.solve(scatter, known_a.mean(axis=0) - known_b.mean(axis=0))
    border = (known_a.mean(axis=0) + known_b.mean(axis=0)) @ direction / 2
    return float(np.mean(new_a @ direction > border) + np.mean(new_b @ direction <= border)) / 2


def content_correlation(source: Traces, translated: Traces) -> float:
    """The correlation of low-passed output with low-passed source, averaged over the channels that carry a signal."""
    a, b = (
        np.concatenate([uniform_filter1d(trace.astype(float), _LOW_PASS_STEPS, axis=0) for trace in traces])
        for traces in (source, translated)
    )
    products = ((a - a.mean(axis=0)) * (b - b.mean(axis=0))).mean(axis=0)
    correlations = products / np.maximum(a.std(axis=0) * b.std(axis=0), _POWER_FLOOR)
    # The filter leaves a third of white noise, so a channel that keeps half of its spread holds more than noise.
    carries_signal = a.std(axis=0) > 0.5 * moments(source)[1]
    return float(correlations[carries_signal].mean()) if carries_signal.any() else 1.0


def distances(made: Traces, real: Traces) -> dict[str, float]:
    """Every measure of how far `made` is from `real`. Wasserstein's is in standard deviations of the real traces."""
    return {
        "spectral_gap_db": float(_rms(spectral_gap_db(made, real))),
        "wasserstein": float(np.mean(wasserstein(made, real) / moments(real)[1])),
        "classifier_accuracy": classifier_accuracy(made, real),
        "mismatch_db": mismatch(made, real),
    }


def _rms(values: Array) -> Array:
    return np.sqrt(np.square(values).mean(axis=0))
