"""What the neural translators share: standardised windows, and convolutions over them."""

from __future__ import annotations

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from numpy.random import Generator

from brain.neural.network import Array, Layers, Tensor, new_layers
from brain.transfer.signals import Domains, Traces, Translator, moments, tile, untile, windows

# Fixed sizes, so that logs of any length use the same compiled code.
SAMPLES, BATCH, CHUNK = 4096, 32, 128


class Windows:
    """Traces as a network's input. Both domains share one scale, or their offset and gain would be erased."""

    def __init__(self, domains: Domains) -> None:
        channels = domains.simulated, domains.real
        (mean, spread), (real_mean, real_spread) = map(moments, channels)
        self._centre = (mean + real_mean) / 2
        self._scale = np.sqrt((spread**2 + real_spread**2) / 2 + ((mean - real_mean) / 2) ** 2)
        self.simulated, self.real = (self._standardised(windows(traces)) for traces in channels)

    def samples(self, rng: Generator) -> tuple[Array, Array]:
        """Equally many simulated and real windows, unpaired."""
        return rng.choice(self.simulated, SAMPLES), rng.choice(self.real, SAMPLES)

    def translator(self, restyle: Callable[[Array], Array]) -> Translator:
        """Makes a translator of a function on standardised windows."""

        def translate(traces: Traces) -> Traces:
            return untile(restyle(self._standardised(tile(traces))) * self._scale + self._centre, traces)

        return translate

    def _standardised(self, cut: Array) -> Array:
        return ((cut - self._centre) / self._scale).astype(np.float32)


def in_chunks(function: Callable[..., Array], *arrays: Array) -> Array:
    """`function` on `CHUNK` rows of the arrays at a time."""
    count = len(arrays[0])
    chunks = (np.arange(count + -count % CHUNK) % count).reshape(-1, CHUNK)
    return np.concatenate([np.asarray(function(*(array[rows] for array in arrays))) for rows in chunks])[:count]


def new_convolutions(rng: Generator, channels: list[int], last_gain: float = 2**0.5) -> Layers:
    gains = [2**0.5] * (len(channels) - 2) + [last_gain]
    return [new_layers(rng, [3 * a, b], gain)[0] for a, b, gain in zip(channels, channels[1:], gains)]


def convolve(layer: tuple[Tensor, Tensor], x: Tensor, stride: int = 1) -> Tensor:
    """A kernel of three steps, as a matrix product, which XLA differentiates faster on a CPU than a convolution."""
    if stride == 1:
        centre, before, after = x, _later(x), jnp.concatenate([x[:, 1:], x[:, -1:]], axis=1)
    else:
        centre, after = jnp.split(x.reshape(len(x), -1, 2 * x.shape[2]), 2, axis=2)
        before = _later(after)
    return dense(layer, jnp.concatenate([before, centre, after], axis=2))


def dense(layer: tuple[Tensor, Tensor], x: Tensor) -> Tensor:
    weights, biases = layer
    return (x.reshape(-1, x.shape[-1]) @ weights + biases).reshape(*x.shape[:-1], -1)


def leaky(x: Tensor) -> Tensor:
    return jnp.where(x > 0, x, 0.2 * x)


def _later(x: Tensor) -> Tensor:
    return jnp.concatenate([x[:, :1], x[:, :-1]], axis=1)
