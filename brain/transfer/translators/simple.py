"""The translators without a network: moment matching, and a fitted model of the noise."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from brain.neural.network import Array
from brain.transfer.settings import TranslatorConfig
from brain.transfer.signals import Domains, Translator, frequencies, moments, spectrum


def fit_moments(domains: Domains, config: TranslatorConfig, rng: Generator) -> Translator:
    (mean, spread), (real_mean, real_spread) = moments(domains.simulated), moments(domains.real)
    return lambda traces: [(trace - mean) * real_spread / spread + real_mean for trace in traces]


def fit_noise(domains: Domains, config: TranslatorConfig, rng: Generator) -> Translator:
    """An offset, and Gaussian noise with the power that the simulator lacks at each frequency."""
    offset = moments(domains.real)[0] - moments(domains.simulated)[0]
    missing = np.maximum(spectrum(domains.real) - spectrum(domains.simulated), 0)
    spread = offset_spread(domains)

    def translate(trace: Array) -> Array:
        gain = np.sqrt([np.interp(np.fft.rfftfreq(len(trace)), frequencies(), power) for power in missing.T]).T
        noise = np.fft.irfft(gain * np.fft.rfft(rng.standard_normal(trace.shape), axis=0), len(trace), axis=0)
        return trace + noise + rng.normal(offset, spread)

    return lambda traces: [translate(trace) for trace in traces]


def offset_spread(domains: Domains) -> Array:
    """How much the offset varies from trace to trace. Only aligned traces can tell that from a change of content."""
    if not domains.aligned:
        return np.zeros(len(domains.sensors.names))
    return np.std([(real - replayed).mean(axis=0) for real, replayed in zip(domains.real, domains.simulated)], axis=0)
