"""Proximal policy optimisation (clipped loss, generalised advantages) for continuous actions.

The worlds run outside JAX, in numpy or numba, so any batch of them will do. Only the update is compiled.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple, Protocol

import jax.numpy as jnp
import numpy as np

from brain.neural.descent import Descent, batches_per_epoch, shuffled_batches
from brain.neural.network import Array, GaussianPolicy, Tensor, forward, new_layers, new_policy
from brain.neural.settings import PpoConfig
from hw.support.errors import UserError

_MAX_GRADIENT_NORM = 0.5
_SIZE_KNEE = 0.05  # below this length an action's size is rounded off, so that it has a gradient at 0


class BatchedEnv(Protocol):
    """`ppo_worlds` copies of a world. A copy whose episode is over starts the next one by itself."""

    action_size: int

    def observe(self) -> Array:
        """A row for each copy."""

    def step(self, actions: Array) -> tuple[Array, Array, Array]:
        """For each copy: the reward, whether it reached an end state, and whether it merely ran out of time."""


class Rollout(NamedTuple):
    """Each array runs over steps, then copies. `inputs` and `values` have one more step, for what comes next."""

    inputs: Array
    values: Array
    actions: Array
    log_probs: Array
    rewards: Array
    ended: Array
    timed_out: Array


class Trainer:
    """Call `update` until `updates_done` reaches `updates`.

    `start` is a policy to go on from, with its own noise and input scales. The critic starts afresh.
    """

    def __init__(
        self, env: BatchedEnv, config: PpoConfig, seed: int, steps: int, start: GaussianPolicy | None = None
    ) -> None:
        self._env, self._config, self._seed = env, config, seed
        self.steps_per_update = len(env.observe()) * config.ppo_rollout
        self.updates, self.updates_done = -(-steps // self.steps_per_update), 0
        rng = np.random.default_rng(seed)
        observations, self._value_scale = self._sample_scales(rng, start)
        hidden = config.hidden_layers
        self.policy = start or new_policy(rng, observations, hidden, env.action_size, config.ppo_noise)
        critic = new_layers(rng, [observations.shape[1], *hidden, 1], output_gain=0.1)
        gradients = config.ppo_epochs * batches_per_epoch(self.steps_per_update, config.ppo_minibatch)
        self._descent = Descent(
            partial(loss, clip=config.ppo_clip, entropy_weight=config.ppo_entropy),
            {"actor": self.policy.layers, "log_std": self.policy.log_std, "critic": critic},
            config.ppo_learning_rate,
            self.updates * gradients,
            _MAX_GRADIENT_NORM,
        )

    def update(self, size_weight: float = 0.0) -> Rollout:
        """Plays a rollout and learns from it. `size_weight`, 0 to 1, trades reward for small actions."""
        config = self._config
        rng = np.random.default_rng([self._seed, 1 + self.updates_done])
        rollout = self._roll_out(rng)
        advantage = advantages(rollout, config.ppo_discount, config.ppo_gae)
        columns = (
            rollout.inputs[:-1],
            rollout.actions,
            rollout.log_probs,
            (advantage - advantage.mean()) / (advantage.std() + 1e-8),
            (advantage + rollout.values[:-1]) / self._value_scale,
        )
        data = [column.reshape(-1, *column.shape[2:]) for column in columns]
        batches = shuffled_batches(rng, self.steps_per_update, config.ppo_minibatch, config.ppo_epochs)
        if not np.isfinite(self._descent.run(data, batches, np.float32(size_weight))).all():
            raise UserError("Training diverged. Lower ppo_learning_rate and start again.")
        self._adopt_parameters()
        self.updates_done += 1
        return rollout

    def state(self) -> dict[str, Array]:
        """For `save_arrays`. A trainer with the same arguments goes on from it, exactly if the worlds are put back."""
        arrays = {f"trainer_{number}": array for number, array in enumerate(self._descent.state())}
        standardising = {"centre": self.policy.centre, "scale": self.policy.scale}
        return {**arrays, **standardising, "updates_done": np.array(self.updates_done)}

    def restore(self, state: Mapping[str, Array]) -> None:
        own = self._descent.state()
        saved = [state.get(f"trainer_{number}", np.empty(0)) for number in range(len(own))]
        if any(array.shape != like.shape for array, like in zip(saved, own)):
            raise UserError("The checkpoint does not fit these settings. Undo any change to settings.json.")
        self._descent.restore(saved)
        self.policy = self.policy._replace(centre=state["centre"], scale=state["scale"])
        self._adopt_parameters()
        self.updates_done = int(state["updates_done"])

    def _adopt_parameters(self) -> None:
        parameters = self._descent.parameters
        self.policy = self.policy._replace(layers=parameters["actor"], log_std=parameters["log_std"])

    def _sample_scales(self, rng: np.random.Generator, start: GaussianPolicy | None) -> tuple[Array, float]:
        """Acts as training will at first, to see what observations are like and how large returns are."""
        seen, returns = [], [np.zeros(len(self._env.observe()))]
        for _ in range(max(self._config.ppo_rollout, 256)):
            seen.append(np.array(self._env.observe()))
            noise = self._config.ppo_noise * rng.standard_normal((len(seen[0]), self._env.action_size), "f")
            rewards, ended, timed_out = self._env.step(start.sample(seen[-1], rng) if start else noise)
            returns.append(rewards + self._config.ppo_discount * returns[-1] * np.logical_not(ended + timed_out))
        return np.concatenate(seen), float(np.sqrt(np.mean(np.square(returns)))) or 1.0

    def _roll_out(self, rng: np.random.Generator) -> Rollout:
        policy, env, critic = self.policy, self._env, self._descent.parameters["critic"]
        inputs = [policy.standardise(env.observe())]
        noise = rng.standard_normal((self._config.ppo_rollout, len(inputs[0]), env.action_size), np.float32)
        actions = noise * np.exp(policy.log_std)
        results = np.empty((3, *noise.shape[:2]), np.float32)
        for step, action in enumerate(actions):
            action += forward(policy.layers, inputs[-1])
            results[:, step] = env.step(action)
            inputs.append(policy.standardise(env.observe()))
        values = np.stack([forward(critic, rows)[:, 0] for rows in inputs]) * self._value_scale
        return Rollout(np.stack(inputs), values, actions, log_prob(noise, policy.log_std), *results)


def advantages(rollout: Rollout, discount: float, gae: float) -> Array:
    """How much better than the critic expected each step turned out."""
    values, going_on = rollout.values, (1 - rollout.ended) * (1 - rollout.timed_out)
    # After a time limit the next observation belongs to a new episode, so the last value stands in for it.
    next_values = going_on * values[1:] + (1 - rollout.ended) * rollout.timed_out * values[:-1]
    advantage = rollout.rewards + discount * next_values - values[:-1]
    for step in reversed(range(len(advantage) - 1)):
        advantage[step] += discount * gae * going_on[step] * advantage[step + 1]
    return advantage


def log_prob(deviations: Tensor, log_std: Tensor) -> Tensor:
    """The log density, less its constant, of actions that lie so many standard deviations from the mean."""
    return -0.5 * (deviations * deviations).sum(axis=-1) - log_std.sum()


def loss(
    parameters: Mapping[str, Tensor],
    minibatch: list[Tensor],
    size_weight: Tensor,
    clip: float,
    entropy_weight: float,
) -> Tensor:
    inputs, actions, old_log_probs, advantage, returns = minibatch
    mean, log_std = forward(parameters["actor"], inputs), parameters["log_std"]
    ratio = jnp.exp(log_prob((actions - mean) * jnp.exp(-log_std), log_std) - old_log_probs)
    clipped = -jnp.minimum(ratio * advantage, ratio.clip(1 - clip, 1 + clip) * advantage).mean()
    size = jnp.sqrt((mean * mean).sum(axis=-1) + _SIZE_KNEE**2).mean()
    value_error = jnp.square(forward(parameters["critic"], inputs)[:, 0] - returns).mean()
    return (1 - size_weight) * clipped + size_weight * size + 0.25 * value_error - entropy_weight * log_std.sum()
