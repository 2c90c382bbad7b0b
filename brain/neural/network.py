"""Multilayer perceptrons and Gaussian policies. They take numpy and JAX arrays alike, and import only numpy."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hw.support.errors import UserError
from hw.support.files import FilePath, write_atomically

Array: TypeAlias = np.ndarray
Tensor: TypeAlias = Any  # an array of numpy or of JAX, in code that JAX may trace
Layers: TypeAlias = list[tuple[Array, Array]]  # weights and biases
MAX_ARCHIVE_BYTES = 500_000_000
_SMALLEST_SCALE = 0.01


def new_layers(rng: np.random.Generator, sizes: Sequence[int], output_gain: float = 1.0) -> Layers:
    """He's initialisation. `sizes` runs from the inputs to the outputs; a gain of 0 makes every output start at 0."""
    gains = [2**0.5] * (len(sizes) - 2) + [output_gain]
    return [
        (rng.normal(0, gain / inputs**0.5, (inputs, outputs)).astype(np.float32), np.zeros(outputs, np.float32))
        for gain, (inputs, outputs) in zip(gains, pairwise(sizes))
    ]


def forward(layers: Layers, x: Tensor) -> Tensor:
    """ReLU layers and then a linear one, along the last axis."""
    for weights, biases in layers[:-1]:
        x = x @ weights + biases
        x = x.__array_namespace__().maximum(x, 0)
    weights, biases = layers[-1]
    return x @ weights + biases


class GaussianPolicy(NamedTuple):
    """A Gaussian over actions, unbounded: the world clips them. Its network sees `(observation - centre) / scale`."""

    layers: Layers
    log_std: Array
    centre: Array
    scale: Array

    def standardise(self, observations: Array) -> Array:
        return (observations.astype(np.float32) - self.centre) / self.scale

    def mean(self, observations: Array) -> Array:
        return forward(self.layers, self.standardise(observations))

    def sample(self, observations: Array, rng: np.random.Generator) -> Array:
        mean = self.mean(observations)
        return mean + np.exp(self.log_std) * rng.standard_normal(mean.shape, np.float32)


def new_policy(
    rng: np.random.Generator, observations: Array, hidden: Sequence[int], actions: int, std: float = 1.0
) -> GaussianPolicy:
    """A policy whose mean is 0 everywhere, standardised for inputs like the rows of `observations`."""
    rows = np.asarray(observations, float)
    return GaussianPolicy(
        layers=new_layers(rng, [rows.shape[1], *hidden, actions], output_gain=0.0),
        log_std=np.full(actions, np.log(std), np.float32),
        centre=rows.mean(axis=0).astype(np.float32),
        scale=np.maximum(rows.std(axis=0), _SMALLEST_SCALE).astype(np.float32),
    )


def save_policy(path: FilePath, policy: GaussianPolicy) -> None:
    arrays = {"log_std": policy.log_std, "centre": policy.centre, "scale": policy.scale}
    for number, (weights, biases) in enumerate(policy.layers):
        arrays |= {f"weights_{number}": weights, f"biases_{number}": biases}
    save_arrays(path, arrays)


def load_policy(path: FilePath) -> GaussianPolicy:
    arrays = load_arrays(path)
    try:
        count = sum(name.startswith("weights_") for name in arrays)
        layers = [(arrays[f"weights_{number}"], arrays[f"biases_{number}"]) for number in range(count)]
        policy = GaussianPolicy(layers, arrays["log_std"], arrays["centre"], arrays["scale"])
        sound = all(np.isfinite(array).all() for array in arrays.values()) and (policy.scale > 0).all()
        if sound and policy.mean(policy.centre).shape == policy.log_std.shape:
            return policy
    except (LookupError, TypeError, ValueError):
        pass
    raise UserError(f"{path} does not hold a policy's weights, or they are damaged. Train it again.")


def save_arrays(path: FilePath, arrays: Mapping[str, Array]) -> None:
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    write_atomically(path, archive.getvalue())


def load_arrays(path: FilePath) -> dict[str, Array]:
    """The arrays of an .npz file. Nothing in it is unpickled."""
    try:
        with zipfile.ZipFile(path) as packed:
            if sum(member.file_size for member in packed.infolist()) > MAX_ARCHIVE_BYTES:
                raise UserError(f"{path} unpacks to more than the limit of {MAX_ARCHIVE_BYTES / 1e6:g} MB.")
        with np.load(path, allow_pickle=False) as archive:
            return dict(archive)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        raise UserError(f"{path} is not an .npz file of plain arrays, or it is damaged.") from None
