"""Behaviour cloning: a Gaussian policy fitted to examples of what someone did."""

from __future__ import annotations

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np

from brain.neural.descent import Descent, batches_per_epoch, shuffled_batches
from brain.neural.network import Array, GaussianPolicy, Layers, Tensor, forward, new_policy
from brain.neural.settings import CloningConfig
from hw.support.errors import UserError

_SMALLEST_STD = 1e-3


def clone(
    observations: Array,
    actions: Array,
    config: CloningConfig,
    seed: int,
    start: GaussianPolicy | None = None,
    on_epoch: Callable[[int, float], None] | None = None,
) -> GaussianPolicy:
    """Fits the mean by least squares, and the spread to what is left.

    `start` is a policy to go on from, as DAgger does. `on_epoch` hears the epochs done and the mean squared error.
    """
    rng = np.random.default_rng(seed)
    policy = start or new_policy(rng, observations, config.hidden_layers, actions.shape[1])
    data = jnp.asarray(policy.standardise(observations)), jnp.asarray(actions.astype(np.float32))
    epochs, size = config.clone_epochs, config.clone_minibatch
    gradients = epochs * batches_per_epoch(len(actions), size)
    descent = Descent(_squared_error, policy.layers, config.clone_learning_rate, gradients)
    for epoch in range(epochs):
        error = float(descent.run(data, shuffled_batches(rng, len(actions), size)).mean())
        if not np.isfinite(error):
            raise UserError("Cloning diverged. Lower clone_learning_rate and start again.")
        if on_epoch:
            on_epoch(epoch + 1, error)
    policy = policy._replace(layers=descent.parameters)
    spread = np.sqrt(np.square(policy.mean(observations) - actions).mean(axis=0))
    return policy._replace(log_std=np.log(np.maximum(spread, _SMALLEST_STD)).astype(np.float32))


def _squared_error(layers: Layers, minibatch: tuple[Tensor, Tensor]) -> Tensor:
    inputs, actions = minibatch
    return jnp.square(forward(layers, inputs) - actions).mean()
