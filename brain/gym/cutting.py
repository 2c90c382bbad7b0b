"""The cutting world as a Gymnasium environment."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from brain.neural.network import Array
from brain.transfer.cutting import plant
from brain.transfer.cutting.cuts import ACTIONS, OBSERVATIONS, Cuts, draw_workpieces, skimmed
from brain.transfer.cutting.realities import REALITIES
from hw.support.errors import UserError
from hw.support.settings import match

if TYPE_CHECKING:
    from brain.console.viewer import Viewer

_LARGEST = 1e4


class CuttingEnv(gymnasium.Env[Array, Array]):
    """The observations, actions and rewards of docs/transfer.md. `reality` is none, sensing, dynamics or both.

    `info["outcome"]` is running, success, crash for an overload, missed for a cut that only skims, or timeout.
    """

    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": plant.RATE_HZ}

    def __init__(self, reality: str = "none", render_mode: str | None = None) -> None:
        self._rig = REALITIES[match(reality, REALITIES, "reality")]
        self.render_mode = render_mode and match(render_mode, self.metadata["render_modes"], "render_mode")
        self.observation_space = Box(-_LARGEST, _LARGEST, (OBSERVATIONS,), np.float32)
        self.action_space = Box(-1, 1, (ACTIONS,), np.float32)
        self._states: list[Array] = []
        self._viewer: Viewer | None = None
        if self.render_mode:
            from brain.console.cutting import draw_cut
            from brain.console.viewer import Viewer

            self._viewer = Viewer(
                "cutting", lambda surface: draw_cut(surface, self._states), self.render_mode == "human"
            )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._cuts = Cuts(self._rig, draw_workpieces(self._rig, 1, self.np_random), self.np_random)
        self._states = []
        return self._seen(), {"outcome": "running", **dict.fromkeys(plant.REWARD_TERMS, 0.0)}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        action, cuts = np.asarray(action, float), self._cuts
        if action.shape != (ACTIONS,) or not np.isfinite(action).all():
            raise UserError(f"An action is {ACTIONS} finite numbers, not {action!r}.")
        terms = cuts.advance(action[None])[0]
        ended, timed_out = bool(cuts.ended()[0]), bool(cuts.timed_out()[0])
        outcome = self._ending() if ended else "timeout" if timed_out else "running"
        info = {"outcome": outcome, **dict(zip(plant.REWARD_TERMS, terms.tolist()))}
        return self._seen(), float(terms.sum()), ended, timed_out and not ended, info

    def render(self) -> Array | None:
        return self._viewer.pixels() if self._viewer and self.render_mode == "rgb_array" else None

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()

    def _ending(self) -> str:
        if self._cuts.states[0, plant.PATH] < plant.PATH_MM:
            return "crash"
        return "missed" if skimmed(self._cuts.states, self._rig)[0] else "success"

    def _seen(self) -> Array:
        if self._viewer:
            self._states.append(self._cuts.states[0].copy())
            self._viewer.show(1 / plant.RATE_HZ)
        return self._cuts.sense()[0]
