"""How real logs differ from the simulator, in figures and in words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from brain.transfer import measures
from brain.transfer.signals import WINDOW, Examples, Traces, frequencies, moments, spectrum

# Below these, a difference is not worth a new policy even if it is real.
NOTICEABLE_DB, NOTICEABLE_LOSS_SHARE, NOTICEABLE_OFFSET = 3.0, 0.05, 0.25
_CHANCE_MARGIN = 2.5
_TONE_DB = 4.0
_EXCERPT_STEPS, _HISTOGRAM_BINS = 200, 40


def findings(examples: Examples) -> list[str]:
    """A sentence for each difference that is large enough to matter, and too large to be chance."""
    sensors, simulated, real, _ = examples
    found = []
    levels = measures.level_gap(sensors, simulated, real)
    level_margins = _CHANCE_MARGIN * _level_error(examples)
    excess_db = measures.decibels(real) - measures.decibels(simulated)
    unlike = measures.spectral_gap_db(simulated, real) > max(NOTICEABLE_DB, _CHANCE_MARGIN * _spectral_error_db(real))
    offsets = moments(real)[0] - moments(simulated)[0]
    noise, simulated_noise = (np.sqrt(spectrum(traces)[1:].mean(axis=0)) for traces in (real, simulated))
    for at, (name, unit) in enumerate(zip(sensors.names, sensors.units)):
        if sensors.limits and levels[at] > max(NOTICEABLE_LOSS_SHARE, level_margins[at]):
            found.append(
                f"The sensor finds nothing in {measures.lost_share(sensors, real):.0%} of the logged readings, in runs "
                f"of {measures.mean_run_s(sensors, real):.2g} s; in the simulator, "
                f"in {measures.lost_share(sensors, simulated):.0%}."
            )
        elif not sensors.limits and levels[at] > max(NOTICEABLE_OFFSET, level_margins[at]):
            direction = "higher" if offsets[at] > 0 else "lower"
            found.append(f"The {name} reads {abs(offsets[at]):.3g} {unit} {direction} than in the simulator.")
        if unlike[at]:
            peak = excess_db[:, at].argmax()
            is_tone = peak > 1 and excess_db[peak, at] > max(0, np.median(excess_db[:, at])) + _TONE_DB
            tone = f", most of all near {frequencies(sensors.rate_hz)[peak]:.2g} Hz" if is_tone else ""
            found.append(
                f"The {name} jitters by {noise[at]:.3g} {unit}, against {simulated_noise[at]:.3g} in the simulator{tone}."
            )
    return found


def is_gap(examples: Examples) -> bool:
    return bool(findings(examples))


def summarise(examples: Examples) -> dict[str, Any]:
    sensors, simulated, real, _ = examples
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
    if sensors.limits:
        for side, traces in (("simulated", simulated), ("real", real)):
            channels[0][f"{side}_lost_share"] = measures.lost_share(sensors, traces)
    found = findings(examples)
    return {**measures.distances(sensors, simulated, real), "channels": channels, "findings": found, "gap": bool(found)}


def curves(examples: Examples, others: Mapping[str, Traces]) -> dict[str, Any]:
    """What a report draws, by channel last: an excerpt, the spectrum and the histogram of each set of traces."""
    sets = {"simulator": examples.simulated, "logs": examples.real, **others}
    rows = {name: np.concatenate(traces).T for name, traces in sets.items()}
    edges = [np.histogram_bin_edges(channel, _HISTOGRAM_BINS) for channel in np.hstack(list(rows.values()))]
    return {
        "rate_hz": examples.sensors.rate_hz,
        "frequencies_hz": frequencies(examples.sensors.rate_hz).tolist(),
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


def _spectral_error_db(real: Traces) -> float:
    """What a spectrum from so few windows is off by, if the signal is steady."""
    return 10 / np.log(10) / np.sqrt(sum(map(len, real)) / WINDOW)


def _level_error(examples: Examples) -> Any:
    """The standard error of `level_gap`, from how it varies between stretches of the logs."""
    sensors, simulated, real, aligned = examples
    rows = np.concatenate(real) - np.concatenate(simulated) if aligned else np.concatenate(real)
    size = np.maximum(moments(real)[1], moments(simulated)[1])
    levels = sensors.lost(rows)[:, None] if sensors.limits else rows / size
    means = [stretch.mean(axis=0) for stretch in np.array_split(levels, 10)]
    return np.std(means, axis=0, ddof=1) / np.sqrt(len(means))
