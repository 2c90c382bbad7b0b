"""The translators without a network: moment matching, and a fitted model of the noise."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from brain.neural.network import Array
from brain.transfer.measures import lost_share, mean_run_s
from brain.transfer.settings import TranslatorConfig
from brain.transfer.signals import Domains, Sensors, Traces, Translator, frequencies, moments, spectrum

_SPIKE_SHARE = 0.2  # of full scale: a reading that far from both of its neighbours, which agree, is a wild one


def fit_moments(domains: Domains, config: TranslatorConfig, rng: Generator) -> Translator:
    (mean, spread), (real_mean, real_spread) = moments(domains.simulated), moments(domains.real)
    return lambda traces: [(trace - mean) * real_spread / spread + real_mean for trace in traces]


def fit_noise(domains: Domains, config: TranslatorConfig, rng: Generator) -> Translator:
    """An offset, and Gaussian noise with the power that the simulator lacks at each frequency."""
    if domains.sensors.limits:
        return _fit_range_noise(domains, rng)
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


def _fit_range_noise(domains: Domains, rng: Generator) -> Translator:
    """Runs of lost readings from a two-state chain, wild readings, and jitter.

    There is no offset: without ground truth a longer range cannot be told from a larger room.
    """
    sensors, simulated, real, _ = domains
    lost = _excess(lost_share(sensors, real), lost_share(sensors, simulated))
    recovery = 1 / max(mean_run_s(sensors, real) * sensors.rate_hz, 1)
    onset = min(recovery * lost / max(1 - lost, 1e-3), 1)
    (real_jitter, real_spikes), (jitter, spikes) = _roughness(sensors, real), _roughness(sensors, simulated)
    extra_jitter, wild = max(real_jitter**2 - jitter**2, 0) ** 0.5, _excess(real_spikes, spikes)
    readings = np.concatenate([sensors.bridged(trace) for trace in real])

    def translate(trace: Array) -> Array:
        noisy = trace + extra_jitter * rng.standard_normal(trace.shape) * ~sensors.lost(trace)[:, None]
        noisy = np.where(rng.random(trace.shape) < wild, rng.choice(readings, len(trace)), noisy)
        silent = [rng.random() < lost]
        for chance in rng.random(len(trace) - 1).tolist():
            silent.append(chance >= recovery if silent[-1] else chance < onset)
        noisy[silent] = np.inf
        return noisy

    return lambda traces: [translate(trace) for trace in traces]


def _roughness(sensors: Sensors, traces: Traces) -> tuple[float, float]:
    """The jitter's standard deviation and the share of spikes, from every three readings heard in a row."""
    triples = np.concatenate([np.lib.stride_tricks.sliding_window_view(trace[:, 0], 3) for trace in traces])
    full_scale = sensors.limits[1] if sensors.limits else np.inf
    before, reading, after = triples[triples.max(axis=1) < full_scale].T
    if not len(reading):
        return 0.0, 0.0
    bend, spike = np.abs(reading - (before + after) / 2), _SPIKE_SHARE * full_scale
    # The lower quartile comes from steps at which the robot went straight. White noise has it at 0.39 deviations.
    jitter = np.quantile(bend, 0.25) / 0.39
    return float(jitter), float(np.mean((bend > spike) & (np.abs(after - before) < spike / 2)))


def _excess(real_share: float, simulated_share: float) -> float:
    """The share of the remaining steps to which something must happen, to get from one share to the other."""
    return max(real_share - simulated_share, 0) / max(1 - simulated_share, 1e-9)
