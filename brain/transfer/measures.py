"""How unlike two sets of traces are, and whether a translation kept what its source said."""

from __future__ import annotations

import numpy as np
import scipy
from scipy.ndimage import uniform_filter1d

from brain.neural.network import Array
from brain.transfer.signals import WINDOW, Sensors, Traces, moments, spectrum, windows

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


def lost_share(sensors: Sensors, traces: Traces) -> float:
    return float(sensors.lost(np.concatenate(traces)).mean())


def mean_run_s(sensors: Sensors, traces: Traces) -> float:
    """How long a run of lost readings lasts."""
    runs = sum(np.count_nonzero(np.diff(sensors.lost(trace), prepend=False, append=False)) // 2 for trace in traces)
    return lost_share(sensors, traces) * sum(map(len, traces)) / max(runs, 1) / sensors.rate_hz


def level_gap(sensors: Sensors, first: Traces, second: Traces) -> Array:
    """For each channel, the offset in standard deviations. A range's mean tells of the room, so its losses count."""
    if sensors.limits:
        return np.array([abs(lost_share(sensors, first) - lost_share(sensors, second))])
    (mean, spread), (other_mean, other_spread) = moments(first), moments(second)
    return np.abs(mean - other_mean) / np.maximum(spread, other_spread)


def mismatch(sensors: Sensors, first: Traces, second: Traces) -> float:
    """The one figure by which translators are ranked: spectra and levels together, in decibels."""
    return float(_rms(spectral_gap_db(first, second)) + _DB_PER_LEVEL * _rms(level_gap(sensors, first, second)))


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


def content_correlation(sensors: Sensors, source: Traces, translated: Traces) -> float:
    """The correlation of low-passed output with low-passed source, averaged over the channels that carry a signal.

    A lost reading says nothing rather than something false, so the steps at which the output is lost are left out.
    A range must also keep its value, since logs cannot tell a sensor that reads long from a larger room: it gets
    Lin's concordance, which an offset or a gain lowers.
    """
    heard = [~sensors.lost(trace) for trace in translated]
    raw, output = ([trace[kept] for trace, kept in zip(traces, heard)] for traces in (source, translated))
    if sum(map(len, raw)) < WINDOW:
        return 0.0
    a, b = (
        np.concatenate([uniform_filter1d(trace.astype(float), _LOW_PASS_STEPS, axis=0) for trace in traces])
        for traces in (raw, output)
    )
    products = ((a - a.mean(axis=0)) * (b - b.mean(axis=0))).mean(axis=0)
    strict = (a.var(axis=0) + b.var(axis=0) + np.square((a - b).mean(axis=0))) / 2
    correlations = products / np.maximum(strict if sensors.limits else a.std(axis=0) * b.std(axis=0), _POWER_FLOOR)
    # The filter leaves a third of white noise, so a channel that keeps half of its spread holds more than noise.
    carries_signal = a.std(axis=0) > 0.5 * moments(raw)[1]
    return float(correlations[carries_signal].mean()) if carries_signal.any() else 1.0


def distances(sensors: Sensors, made: Traces, real: Traces) -> dict[str, float]:
    """Every measure of how far `made` is from `real`. Wasserstein's is in standard deviations of the real traces."""
    return {
        "spectral_gap_db": float(_rms(spectral_gap_db(made, real))),
        "wasserstein": float(np.mean(wasserstein(made, real) / moments(real)[1])),
        "classifier_accuracy": classifier_accuracy(made, real),
        "mismatch_db": mismatch(sensors, made, real),
    }


def _rms(values: Array) -> Array:
    return np.sqrt(np.square(values).mean(axis=0))
