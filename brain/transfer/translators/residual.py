"""A Gaussian process on what the simulator misses: for each channel a periodic kernel, a constant and white noise."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy import linalg, optimize, special
from scipy.ndimage import uniform_filter1d

from brain.neural.network import Array
from brain.transfer.settings import TranslatorConfig
from brain.transfer.signals import WINDOW, Domains, Translator, frequencies, moments, spectrum, windows
from brain.transfer.translators.simple import offset_spread

_HARMONICS = np.arange(1, 9)
_TREND_STEPS = 15


def fit_gp(domains: Domains, config: TranslatorConfig, rng: Generator) -> Translator:
    """Adds a draw from the process. Without aligned traces, the residual is what a moving average leaves."""
    if domains.aligned:
        residuals = [real - replayed for real, replayed in zip(domains.real, domains.simulated)]
    else:
        residuals = [real - uniform_filter1d(real, _TREND_STEPS, axis=0) for real in domains.real]
    offset = moments(domains.real)[0] - moments(domains.simulated)[0]
    spread, size = offset_spread(domains), moments(residuals)[1]
    cut = windows(residuals) / size
    peaks = frequencies()[1:][spectrum(residuals)[1:].argmax(axis=0)]
    tone, period, length, white = np.array([fit_kernel(cut[:, :, at], 1 / peak) for at, peak in enumerate(peaks)]).T
    # The periodic kernel is a sum of cosines weighted by Bessel functions, so a draw is a sum of random sinusoids.
    heights = tone * np.sqrt(2 * special.ive(_HARMONICS[:, None], length**-2))

    def draw(steps: int) -> Array:
        angles = 2 * np.pi * np.arange(steps)[:, None, None] * _HARMONICS[:, None] / period
        waves = heights * rng.rayleigh(1, heights.shape) * np.cos(angles + rng.uniform(0, 2 * np.pi, heights.shape))
        return rng.normal(offset, spread) + size * (waves.sum(axis=1) + white * rng.standard_normal((steps, len(size))))

    return lambda traces: [trace + draw(len(trace)) for trace in traces]


def fit_kernel(cut: Array, period: float) -> Array:
    """The tone's size, its period in steps, its length scale and the white noise that make the windows likeliest."""
    centred = cut - cut.mean(axis=1, keepdims=True)
    scatter, lags = centred.T @ centred / len(cut), np.arange(WINDOW)

    def negative_log_likelihood(logs: Array) -> float:
        tone, period, length, white = np.exp(logs)
        kernel = tone**2 * np.exp(-2 * np.sin(np.pi * lags / period) ** 2 / length**2) + white**2 * (lags == 0)
        # A large constant leaves each window's mean free.
        factor = linalg.cho_factor(linalg.toeplitz(kernel + 100))
        return 2 * np.log(np.diag(factor[0])).sum() + np.trace(linalg.cho_solve(factor, scatter))

    bounds = np.log([(1e-3, 10), (2, WINDOW), (0.3, 5), (1e-2, 10)])
    return np.exp(optimize.minimize(negative_log_likelihood, np.log([1, period, 1.5, 0.7]), bounds=bounds).x)
