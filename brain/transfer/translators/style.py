"""Neural stylisation of trajectories, after Hathaway, Rastegarpanah and Stolkin (arXiv 2601.20846).

Each simulated window is paired with a real one in a VAE's latent space. It is then changed by gradient descent until
its features keep their own content but have the Gram matrices of its partner's.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.random import Generator

from brain.neural.network import Array, Tensor
from brain.transfer.settings import TranslatorConfig
from brain.transfer.signals import Domains, Translator
from brain.transfer.translators.vae import Vae, encode, features, train_vae
from brain.transfer.translators.windowed import Windows, in_chunks

_RATE, _JITTER = 0.05, 0.05
_CONTENT_BLOCK = 1
_CANDIDATES = 5
_MAX_PARTNERS = 4096


def fit_plain_style(domains: Domains, config: TranslatorConfig, rng: Generator) -> Translator:
    """Stylisation as published, without our additions."""
    data = Windows(domains)
    vae, real = train_vae(data, config.vae_steps, rng), _partners(data, rng)

    def restyle(content: Array) -> Array:
        style = real[pair(_latents(vae, content), _latents(vae, real), 1, rng)]
        return in_chunks(_stylist(vae, config), content, content, style)

    return data.translator(restyle)


def fit_style(domains: Domains, config: TranslatorConfig, rng: Generator) -> Translator:
    """With our additions, since Gram matrices carry a constant offset badly.

    The offset between the domains is added first, and the partner is moved to the content's level, so that only
    its texture counts.
    """
    data = Windows(domains)
    vae, real = train_vae(data, config.vae_steps, rng), _partners(data, rng)
    offset = data.real.mean(axis=(0, 1)) - data.simulated.mean(axis=(0, 1))

    def restyle(content: Array) -> Array:
        content = content + offset
        own, theirs = (_latents(vae, x) for x in (content, real))
        style = real[pair(own - own.mean(axis=0), theirs - theirs.mean(axis=0), _CANDIDATES, rng)]
        style = style + (content - style).mean(axis=1, keepdims=True)
        start = content + _JITTER * rng.standard_normal(content.shape, np.float32)
        return in_chunks(_stylist(vae, config), start, content, style)

    return data.translator(restyle)


def pair(content: Array, style: Array, candidates: int, rng: Generator) -> Array:
    """For each row of `content`, one of the few rows of `style` with the highest cosine similarity."""
    directions = style / (np.linalg.norm(style, axis=1, keepdims=True) + 1e-9)
    count = min(candidates, len(style))
    best = in_chunks(lambda rows: np.argpartition(-rows @ directions.T, count - 1)[:, :count], content)
    return best[np.arange(len(best)), rng.integers(count, size=len(best))]


def gram(block: Tensor) -> Tensor:
    return jnp.einsum("wta,wtb->wab", block, block) / block.shape[1]


@partial(jax.jit, static_argnames="steps")
def stylise(vae: Vae, start: Tensor, content: Tensor, style: Tensor, weight: float, steps: int) -> Tensor:
    wanted_content = features(vae, content)[_CONTENT_BLOCK]
    wanted_grams = [gram(block) for block in features(vae, style)]

    def loss(x: Tensor) -> Tensor:
        """Summed over windows, so that a window's result does not depend on its company."""
        blocks = features(vae, x)
        content_loss = jnp.square(blocks[_CONTENT_BLOCK] - wanted_content).mean()
        style_losses = [jnp.square(gram(block) - wanted).mean() for block, wanted in zip(blocks, wanted_grams)]
        return len(x) * (content_loss + weight * sum(style_losses) / len(style_losses))

    optimiser = optax.adam(optax.linear_schedule(_RATE, _RATE / 10, steps))

    def step(_: int, carried: Any) -> Any:
        x, state = carried
        change, state = optimiser.update(jax.grad(loss)(x), state)
        return x + change, state

    return jax.lax.fori_loop(0, steps, step, (start, optimiser.init(start)))[0]


def _stylist(vae: Vae, config: TranslatorConfig) -> partial[Array]:
    return partial(stylise, vae, weight=config.style_weight, steps=config.style_steps)


def _partners(data: Windows, rng: Generator) -> Array:
    return data.real[rng.permutation(len(data.real))[:_MAX_PARTNERS]]


def _latents(vae: Vae, x: Array) -> Array:
    return in_chunks(partial(_latent_means, vae), x)


@jax.jit
def _latent_means(vae: Vae, x: Tensor) -> Tensor:
    return encode(vae, x, 0.0)[0]
