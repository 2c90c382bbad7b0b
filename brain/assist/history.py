"""The residual policy's inputs. They hold neither the goal nor the kind of pilot."""

from __future__ import annotations

import numpy as np

from brain.assist.worlds.base import lengths
from brain.neural.network import Array

_FADE = np.array([0.3, 0.07])[:, None, None]  # of the quick and the slow running mean
_MAX_HELD_STEPS = 25
_SLIGHT = 0.005  # a stick this near its centre has half a direction


class History:
    """Builds the assistant's inputs from its senses and from what the stick and the machine did lately.

    The past is what tells a slip from an intention, and a stick that is stuck from one that is held.
    """

    def __init__(self, count: int, axes: int) -> None:
        self._last_stick = np.zeros((count, axes))
        self._held_steps = np.zeros((count, 1))
        self._actions_while_held = np.zeros((count, axes))  # their sum
        self._mean_sticks = np.zeros((len(_FADE), count, axes))
        self._mean_actions = np.zeros((len(_FADE), count, axes))

    def reset(self, which: Array) -> None:
        self._last_stick[which] = self._held_steps[which] = self._actions_while_held[which] = 0
        self._mean_sticks[:, which] = self._mean_actions[:, which] = 0

    def inputs(self, observations: Array, sticks: Array) -> Array:
        held = self._held(sticks)
        past = self._last_stick, self._actions_while_held * held, *self._mean_sticks, *self._mean_actions
        sizes = lengths(np.stack([sticks, self._last_stick, sticks - self._last_stick], axis=1))
        directions = sticks / (sizes[:, :1] + _SLIGHT)
        return np.concatenate(
            [observations, sticks, sizes, directions, *past, np.sqrt(self._held_steps * held)], axis=1
        )

    def note(self, sticks: Array, actions: Array) -> None:
        held = self._held(sticks)
        self._held_steps[:] = np.minimum(self._held_steps * held + 1, _MAX_HELD_STEPS)
        total = self._actions_while_held * held + actions
        self._actions_while_held[:] = total.clip(-_MAX_HELD_STEPS, _MAX_HELD_STEPS)
        self._mean_sticks += _FADE * (sticks - self._mean_sticks)
        self._mean_actions += _FADE * (actions - self._mean_actions)
        self._last_stick[:] = sticks

    def _held(self, sticks: Array) -> Array:
        return (sticks == self._last_stick).all(axis=1, keepdims=True)
