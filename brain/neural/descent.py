"""Minibatch gradient descent, compiled whole. Every trainer is this loop with a loss of its own."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import optax

from brain.neural.network import Array
from hw.support.files import cache_folder

_LAST_RATE_SHARE = 0.05

# Keeps the networks' compiled code for the next run.
if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
    jax.config.update("jax_compilation_cache_dir", os.path.join(cache_folder(), "jax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


class Descent:
    """Adam on `loss(parameters, minibatch, *extras)`, at a rate that falls linearly over `total_steps` gradients.

    `parameters` is any JAX tree. Between calls of `run` it holds numpy arrays.
    """

    def __init__(
        self, loss: Callable[..., Array], parameters: Any, rate: float, total_steps: int, max_norm: float = np.inf
    ) -> None:
        schedule = optax.linear_schedule(rate, rate * _LAST_RATE_SHARE, total_steps)
        optimiser = optax.chain(optax.clip_by_global_norm(max_norm), optax.adam(schedule, eps=1e-5))

        def run(start: Any, data: Any, batches: Array, *extras: Any) -> Any:
            def step(carried: Any, rows: Array) -> Any:
                parameters, moments = carried
                minibatch = jax.tree.map(lambda column: column[rows], data)
                value, gradient = jax.value_and_grad(loss)(parameters, minibatch, *extras)
                change, moments = optimiser.update(gradient, moments)
                return (optax.apply_updates(parameters, change), moments), value

            return jax.lax.scan(step, start, batches)

        self._run = jax.jit(run)
        self.parameters, self.moments = jax.device_get((parameters, jax.jit(optimiser.init)(parameters)))

    def run(self, data: Any, batches: Array, *extras: Any) -> Array:
        """One step for each row of `batches`, which indexes every array in the tree `data`. Returns their losses."""
        end, losses = jax.device_get(self._run((self.parameters, self.moments), data, batches, *extras))
        self.parameters, self.moments = end
        return losses

    def state(self) -> list[Array]:
        return jax.tree.leaves((self.parameters, self.moments))

    def restore(self, state: list[Array]) -> None:
        self.parameters, self.moments = jax.tree.unflatten(jax.tree.structure((self.parameters, self.moments)), state)


def shuffled_batches(rng: np.random.Generator, rows: int, size: int, epochs: int = 1) -> Array:
    """Row numbers, a minibatch to a line. Each epoch leaves out the few rows that do not fill a minibatch."""
    size = min(size, rows)
    orders = [rng.permutation(rows)[: rows - rows % size] for _ in range(epochs)]
    return np.concatenate(orders).reshape(-1, size).astype(np.int32)


def batches_per_epoch(rows: int, size: int) -> int:
    return max(1, rows // size)
