"""CycleGAN over windows: two residual generators, two patch critics, and least-squares, cycle and identity losses."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np
from numpy.random import Generator

from brain.neural.descent import Descent
from brain.neural.network import Array, Layers, Tensor
from brain.transfer.settings import TranslatorConfig
from brain.transfer.signals import Domains, Translator
from brain.transfer.translators.windowed import BATCH, Windows, convolve, in_chunks, leaky, new_convolutions

_WIDTH, _NOISE_CHANNELS = 32, 4
_RATE = 1e-3
# With the 10 and 5 that are usual for pictures, the generators never leave the identity that they start at.
_CYCLE_WEIGHT, _IDENTITY_WEIGHT = 2.0, 0.5


def fit_cyclegan(domains: Domains, config: TranslatorConfig, rng: Generator) -> Translator:
    data, steps = Windows(domains), config.gan_steps
    channels = data.real.shape[2]

    def noise_for(x: Array) -> Array:
        """A generator cannot make noise out of a smooth signal, so it is given some."""
        return rng.standard_normal((*x.shape[:2], _NOISE_CHANNELS), np.float32)

    # In each pair, the first network is for the simulated domain and the second for the real one.
    generators = [new_convolutions(rng, [channels + _NOISE_CHANNELS, _WIDTH, channels], 0.1) for _ in range(2)]
    critics = [new_convolutions(rng, [channels, _WIDTH, _WIDTH, 1], 1.0) for _ in range(2)]
    descent = Descent(_both_players_losses, (generators, critics), _RATE, steps)
    samples = data.samples(rng)
    batches = rng.integers(len(samples[0]), size=(steps, BATCH // 2), dtype=np.int32)
    descent.run((samples, noise_for(samples[0])), batches)
    to_real = descent.parameters[0][1]
    return data.translator(lambda tiles: in_chunks(lambda *rows: _generate(to_real, *rows), tiles, noise_for(tiles)))


@jax.jit
def _generate(layers: Layers, x: Tensor, noise: Tensor) -> Tensor:
    return x + convolve(layers[1], leaky(convolve(layers[0], jnp.concatenate([x, noise], axis=2))))


def _critic_scores(layers: Layers, x: Tensor) -> Tensor:
    for layer in layers[:-1]:
        x = leaky(convolve(layer, x, stride=2))
    return convolve(layers[-1], x)


def _both_players_losses(networks: tuple[list[Layers], list[Layers]], minibatch: tuple[Tensor, Tensor]) -> Tensor:
    """One sum trains all four networks, because each side's terms hold the other side still."""
    (generators, critics), (samples, noise), fixed = networks, minibatch, jax.lax.stop_gradient
    total = jnp.zeros(())
    for source, target in ((0, 1), (1, 0)):
        x, genuine, critic = samples[source], samples[target], critics[target]
        fake = _generate(generators[target], x, noise)
        total += jnp.square(_critic_scores(fixed(critic), fake) - 1).mean()
        total += _CYCLE_WEIGHT * jnp.abs(_generate(generators[source], fake, noise) - x).mean()
        total += _IDENTITY_WEIGHT * jnp.abs(_generate(generators[target], genuine, noise) - genuine).mean()
        total += jnp.square(_critic_scores(critic, genuine) - 1).mean() / 2
        total += jnp.square(_critic_scores(critic, fixed(fake))).mean() / 2
    return total
