"""A convolutional variational autoencoder. Stylisation uses its features; with a domain label it translates itself."""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.random import Generator

from brain.neural.descent import Descent
from brain.neural.network import Array, Layers, Tensor, new_layers
from brain.transfer.settings import TranslatorConfig
from brain.transfer.signals import WINDOW, Domains, Translator
from brain.transfer.translators.windowed import BATCH, Windows, convolve, dense, in_chunks, leaky, new_convolutions

WIDTHS, LATENT = [32, 48, 64], 32
_LAST_STEPS = WINDOW // 2 ** len(WIDTHS)
_RATE = 2e-3
_SIMULATED, _REAL = -1.0, 1.0


class Vae(NamedTuple):
    encoder: Layers
    to_latent: tuple[Array, Array]
    from_latent: tuple[Array, Array]
    decoder: Layers


def features(vae: Vae, x: Tensor) -> list[Tensor]:
    """What each of the encoder's blocks puts out."""
    blocks = []
    for layer in vae.encoder:
        x = leaky(convolve(layer, x, stride=2))
        blocks.append(x)
    return blocks


def encode(vae: Vae, x: Tensor, label: Tensor) -> list[Tensor]:
    """The latent mean and log variance. `label` is the domain, or 0 where the VAE is not told."""
    return jnp.split(dense(vae.to_latent, _labelled(features(vae, x)[-1].reshape(len(x), -1), label)), 2, axis=1)


def decode(vae: Vae, latent: Tensor, label: Tensor) -> Tensor:
    x = dense(vae.from_latent, _labelled(latent, label)).reshape(len(latent), _LAST_STEPS, -1)
    for layer in vae.decoder:
        x = dense(layer, leaky(x)).reshape(len(x), 2 * x.shape[1], -1)
    return x


def train_vae(data: Windows, steps: int, rng: Generator, conditional: bool = False) -> Vae:
    x = np.concatenate(data.samples(rng))
    labels = np.repeat(np.array([_SIMULATED, _REAL], np.float32) * conditional, len(x) // 2)
    widths, flat = [x.shape[2], *WIDTHS], _LAST_STEPS * WIDTHS[-1]
    vae = Vae(
        encoder=new_convolutions(rng, widths),
        to_latent=new_layers(rng, [flat + 1, 2 * LATENT], 0.1)[0],
        from_latent=new_layers(rng, [LATENT + 1, flat])[0],
        decoder=[new_layers(rng, [wide, 2 * narrow])[0] for narrow, wide in zip(widths, widths[1:])][::-1],
    )
    descent = Descent(_negative_elbo, vae, _RATE, steps, max_norm=1e3)
    noise = rng.standard_normal((len(x), LATENT), np.float32)
    descent.run((x, labels, noise), rng.integers(len(x), size=(steps, 2 * BATCH), dtype=np.int32))
    return descent.parameters


def fit_conditional_vae(domains: Domains, config: TranslatorConfig, rng: Generator) -> Translator:
    """Encodes as simulated and decodes as real."""
    data = Windows(domains)
    vae = train_vae(data, config.vae_steps, rng, conditional=True)
    return data.translator(lambda tiles: in_chunks(lambda x: _relabel(vae, x), tiles))


@jax.jit
def _relabel(vae: Vae, x: Tensor) -> Tensor:
    return decode(vae, encode(vae, x, _SIMULATED)[0], _REAL)


def _negative_elbo(vae: Vae, minibatch: tuple[Tensor, Tensor, Tensor]) -> Tensor:
    x, labels, noise = minibatch
    mean, log_variance = encode(vae, x, labels)
    rebuilt = decode(vae, mean + jnp.exp(0.5 * log_variance) * noise, labels)
    divergence = 0.5 * (mean**2 + jnp.exp(log_variance) - log_variance - 1).sum()
    return (jnp.square(rebuilt - x).sum() + divergence) / len(x)


def _labelled(rows: Tensor, label: Tensor) -> Tensor:
    return jnp.column_stack([rows, jnp.broadcast_to(label, len(rows))])
