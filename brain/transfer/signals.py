"""Sensor traces: what their channels are, and cutting them into windows. A trace is an array of steps by channels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from brain.neural.network import Array
from hw.support.errors import UserError

Traces: TypeAlias = Sequence[Array]
Translator: TypeAlias = Callable[[Traces], Traces]  # keeps their shapes
WINDOW = 32
SMALLEST_SPREAD = 1e-6


class Sensors(NamedTuple):
    names: tuple[str, ...]
    units: tuple[str, ...]
    rate_hz: float

    def select(self, channels: Sequence[int]) -> Sensors:
        names, units = (tuple(words[channel] for channel in channels) for words in (self.names, self.units))
        return self._replace(names=names, units=units)


class Domains(NamedTuple):
    """Real traces and simulated ones. If `aligned`, each simulated trace is its real one played again."""

    sensors: Sensors
    simulated: Traces
    real: Traces
    aligned: bool = False

    def slowed_to(self, rate_hz: float) -> Domains:
        """For real traces logged more slowly than the policy runs: the simulated ones, end to end, at that rate."""
        if rate_hz == self.sensors.rate_hz:
            return self
        rows = np.concatenate(self.simulated)
        steps = np.arange(0, len(rows), self.sensors.rate_hz / rate_hz).astype(int)
        if len(steps) < 3 * WINDOW:
            raise UserError(f"{rate_hz:.2g} rows a second are too few to compare. If that is wrong, set log_rate_hz.")
        return Domains(self.sensors._replace(rate_hz=rate_hz), [rows[steps]], self.real)


def windows(traces: Traces, stride: int = WINDOW // 4) -> Array:
    """Windows by steps by channels. None spans two traces."""
    return np.array([trace[at : at + WINDOW] for trace in traces for at in range(0, len(trace) - WINDOW + 1, stride)])


def tile(traces: Traces) -> Array:
    """Windows that hold every step once. A trace's last window is filled up with its mirror image."""
    return windows([np.pad(trace, ((0, -len(trace) % WINDOW), (0, 0)), "symmetric") for trace in traces], WINDOW)


def untile(tiles: Array, like: Traces) -> list[Array]:
    ends = np.cumsum([-(-len(trace) // WINDOW) for trace in like])
    return [part.reshape(-1, tiles.shape[2])[: len(trace)] for part, trace in zip(np.split(tiles, ends[:-1]), like)]


def moments(traces: Traces) -> tuple[Array, Array]:
    """Each channel's mean and standard deviation."""
    rows = np.concatenate(traces, dtype=float)
    return rows.mean(axis=0), np.maximum(rows.std(axis=0), SMALLEST_SPREAD)


def spectrum(traces: Traces) -> Array:
    """Mean power by frequency and channel, of Hann windows less their means. White noise gives its variance."""
    cut, taper = windows(traces), np.hanning(WINDOW + 1)[:-1, None]
    tapered = (cut - cut.mean(axis=1, keepdims=True)) * taper
    return np.square(np.abs(np.fft.rfft(tapered, axis=1)[:, 1:])).mean(axis=0) / np.square(taper).sum()


def frequencies(rate_hz: float = 1.0) -> Array:
    """The frequencies of the rows of `spectrum`."""
    return np.fft.rfftfreq(WINDOW, 1 / rate_hz)[1:]


def hold_out(domains: Domains) -> tuple[Domains, Domains]:
    """Two thirds to fit on and a third to judge by, with no step in both. Long traces are cut into stretches first."""

    def parts(traces: Traces) -> tuple[Traces, Traces]:
        longest = max(WINDOW, sum(map(len, traces)) // 9)
        pieces = [piece for trace in traces for piece in np.array_split(trace, max(1, len(trace) // longest))]
        return [piece for number, piece in enumerate(pieces) if number % 3 != 1], pieces[1::3]

    fitting, judging = (
        domains._replace(simulated=simulated, real=real)
        for simulated, real in zip(parts(domains.simulated), parts(domains.real))
    )
    return fitting, judging
