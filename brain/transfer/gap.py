"""How real logs differ from the simulator, in figures and in words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from brain.neural.network import Array
from brain.transfer import measures
from brain.transfer.signals import Domains, Traces, frequencies, moments, spectrum

# Below these, a difference is not worth a new policy even if it is real.
NOTICEABLE_DB, NOTICEABLE_OFFSET = 3.0, 0.25
_CHANCE = 2.5  # standard errors
_TONE_RATIO = 4.0
_EXCERPT_STEPS, _HISTOGRAM_BINS = 96, 40


def findings(domains: Domains) -> list[str]:
    """A sentence for each sensor that differs by enough to matter, and by more than chance would."""
    return [
        f"The {name} {', and '.join(clauses)}."
        for name, *differences in zip(domains.sensors.names, _levels(domains), _noises(domains))
        if (clauses := list(filter(None, differences)))
    ]


def summarise_gap(domains: Domains) -> dict[str, Any]:
    sensors, simulated, real, _ = domains
    (mean, spread), (real_mean, real_spread) = moments(simulated), moments(real)
    columns = {
        "simulated_mean": mean,
        "real_mean": real_mean,
        "simulated_deviation": spread,
        "real_deviation": real_spread,
        "spectral_gap_db": measures.spectral_gap_db(simulated, real),
        "wasserstein": measures.wasserstein(simulated, real),
    }
    channels = [
        {"name": name, "unit": unit, **{figure: float(values[at]) for figure, values in columns.items()}}
        for at, (name, unit) in enumerate(zip(sensors.names, sensors.units))
    ]
    found = findings(domains)
    return {**measures.distances(simulated, real), "channels": channels, "findings": found, "gap": bool(found)}


def curves(domains: Domains, others: Mapping[str, Traces]) -> dict[str, Any]:
    """What a report draws, by channel last: an excerpt, the spectrum and the histogram of each set of traces."""
    sets = {"simulator": domains.simulated, "logs": domains.real, **others}
    rows = {name: np.concatenate(traces).T for name, traces in sets.items()}
    edges = [np.histogram_bin_edges(channel, _HISTOGRAM_BINS) for channel in np.hstack(list(rows.values()))]
    return {
        "rate_hz": domains.sensors.rate_hz,
        "frequencies_hz": frequencies(domains.sensors.rate_hz).tolist(),
        "edges": np.array(edges).tolist(),
        "sets": [
            {
                "name": name,
                "excerpts": rows[name][:, :_EXCERPT_STEPS].tolist(),
                "decibels": measures.decibels(traces).T.tolist(),
                "shares": [(np.histogram(row, bins)[0] / len(row)).tolist() for row, bins in zip(rows[name], edges)],
            }
            for name, traces in sets.items()
        ],
    }


def _levels(domains: Domains) -> list[str]:
    """For each channel, how its level differs, or nothing."""
    sensors, simulated, real, _ = domains
    differs = measures.level_gap(simulated, real) > np.maximum(NOTICEABLE_OFFSET, _CHANCE * _level_error(domains))
    offsets = zip(moments(real)[0] - moments(simulated)[0], sensors.units)
    clauses = [f"reads {abs(by):.3g} {unit} {'higher' if by > 0 else 'lower'}" for by, unit in offsets]
    return [clause if shown else "" for clause, shown in zip(clauses, differs)]


def _noises(domains: Domains) -> list[str]:
    """For each channel, how its spectrum differs, or nothing."""
    sensors, simulated, real, _ = domains
    differs = measures.spectral_gap_db(simulated, real) > max(NOTICEABLE_DB, _CHANCE * measures.spectral_error_db(real))
    clauses = []
    # The lowest frequency holds mostly what the robot was doing.
    for power, simulated_power, unit in zip(spectrum(real)[1:].T, spectrum(simulated)[1:].T, sensors.units):
        peak = (power - simulated_power).argmax()
        is_tone = peak > 0 and power[peak] > _TONE_RATIO * max(simulated_power[peak], np.median(power))
        tone = f", with a tone near {frequencies(sensors.rate_hz)[1 + peak]:.2g} Hz" if is_tone else ""
        sizes = f"{power.mean() ** 0.5:.3g} {unit} ({simulated_power.mean() ** 0.5:.3g} in the simulator)"
        clauses.append(f"fluctuates by {sizes}{tone}")
    return [clause if shown else "" for clause, shown in zip(clauses, differs)]


def _level_error(domains: Domains) -> Array:
    """The standard error of `level_gap`, from how it varies between stretches of the logs."""
    _, simulated, real, aligned = domains
    rows = np.concatenate(real) - np.concatenate(simulated) if aligned else np.concatenate(real)
    size = np.maximum(moments(real)[1], moments(simulated)[1])
    means = [stretch.mean(axis=0) for stretch in np.array_split(rows / size, 10)]
    return np.std(means, axis=0, ddof=1) / np.sqrt(len(means))
