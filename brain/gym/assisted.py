"""The assisted worlds as Gymnasium environments. The agent is the pilot, so it is shown the goal and paid for it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from brain.assist.control import SharedControl, Transition
from brain.assist.pilots import Person, pilot_view
from brain.assist.settings import AssistConfig, resolve_for_env
from brain.assist.store import load_assistant
from brain.assist.worlds import world_class
from brain.assist.worlds.base import CRASH, OUTCOMES, RUNNING, SUCCESS, TIMEOUT
from brain.neural.network import Array
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.files import FilePath
from hw.support.settings import match

if TYPE_CHECKING:
    from brain.console.viewer import Viewer

_RENDER_MODES = ["rgb_array", "human"]


def _info(outcome: int, action: Array, intervention: float) -> dict[str, Any]:
    return {"outcome": OUTCOMES[outcome], "action": action.astype(np.float32), "intervention": float(intervention)}


class AssistedEnv(gymnasium.Env[Array, Array], ABC):
    """The action is the stick. `assistant` is True for the one that ships, or a folder that `train` wrote.

    Other keywords are the world's settings. `shield` is on if there is an assistant, unless it is given.
    """

    world_name: ClassVar[str]
    observation_limits: ClassVar[float | list[float]]

    def __init__(self, assistant: bool | FilePath = False, render_mode: str | None = None, **given: Any) -> None:
        self.render_mode = render_mode and match(render_mode, _RENDER_MODES, "render_mode")
        self.settings = resolve_for_env(self.world_name, given, assisted=bool(assistant))
        self._config = config = fill(AssistConfig, self.settings)
        folder = None if isinstance(assistant, bool) else assistant
        self._policy = load_assistant(self.world_name, folder, config.shield) if assistant else None
        self._viewer: Viewer | None = None
        self._open_world()
        self._first_seed: int | None = config.seed
        self.action_space = Box(-1, 1, (len(self.world.axes),), np.float32)
        limits = np.broadcast_to(self.observation_limits, self._observation().shape).astype(np.float32)
        self.observation_space = Box(-limits, limits)

    @abstractmethod
    def potential(self) -> float:
        """Each step is paid the rise of this."""

    def step_reward(self, step: Transition) -> float:
        """What a step is paid besides."""
        return 0.0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        seed, self._first_seed = self._first_seed if seed is None else seed, None
        super().reset(seed=seed)
        if seed is None:
            self._control.reset(np.arange(1))
        else:
            self._open_world()
        if self.render_mode:
            self._begin_picture()
        return self._observation(), _info(RUNNING, np.zeros(len(self.world.axes)), 0.0)

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        control, stick = self._control, np.asarray(action, float)
        if stick.shape != self.action_space.shape or not np.isfinite(stick).all():
            raise UserError(f"An action is a finite number for each of {', '.join(self.world.axes)}, not {action!r}.")
        if not control.running[0]:
            raise gymnasium.error.ResetNeeded("The episode is over. Call reset.")
        self._pilot.stick, before = stick.clip(-1, 1), self.potential()
        step = control.assist(self._policy)
        if self._viewer:
            self._picture.see(step.actions[0])
            self._viewer.show(self.world.step_s)
        outcome = step.outcomes[0]
        truncated = self._ran_out_of_time(outcome)
        info = _info(outcome, step.actions[0], step.interventions()[0])
        reward = float(self.potential() - before + self.step_reward(step))
        return self._observation(), reward, bool(outcome != RUNNING and not truncated), truncated, info

    def render(self) -> Array | None:
        return self._viewer.pixels() if self._viewer and self.render_mode == "rgb_array" else None

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()
            self._viewer = None

    def _begin_picture(self) -> None:
        from brain.console.assist.pictures import PICTURE_SIZE, PICTURES
        from brain.console.viewer import Viewer

        self._picture = PICTURES[self.world_name](self.world)
        on_screen = self.render_mode == "human"
        self._viewer = self._viewer or Viewer(self.world_name, self._picture.draw, on_screen, PICTURE_SIZE)
        self._viewer.draw = self._picture.draw
        self._viewer.show(self.world.step_s)

    def _open_world(self) -> None:
        self.world = world_class(self.world_name)(self.settings, 1, self.np_random)
        self._pilot = Person(self.world, self.np_random)
        self._control = SharedControl(self.world, self._pilot, self._config.shield)

    def _observation(self) -> Array:
        return pilot_view(self.world)[0].astype(np.float32)

    def _ran_out_of_time(self, outcome: int) -> bool:
        return bool(outcome == TIMEOUT)


class LanderEnv(AssistedEnv):
    """Observes Gymnasium's eight numbers and the pad's x. The reward is Gymnasium's, aimed at that pad."""

    world_name = "lander"
    metadata = {"render_modes": _RENDER_MODES, "render_fps": 50}
    observation_limits = [2, 400, 30, 30, 2000, 40, 1, 1, 1]  # Box2D's top speeds, kept up for a whole episode

    def potential(self) -> float:
        _, y, vx, vy, angle, _, right_leg, left_leg = self.world.observations[0]
        distance = math.hypot(self.world.privileged()[0, 0], y)
        return 10 * (right_leg + left_leg) - 100 * (distance + math.hypot(vx, vy) + abs(angle))

    def step_reward(self, step: Transition) -> float:
        main, side = step.actions[0]
        fuel = (0.15 * (main + 1) if main > 0 else 0) + (0.03 * abs(side) if abs(side) > 0.5 else 0)
        return {SUCCESS: 100, CRASH: -100}.get(step.outcomes[0], 0) - fuel

    def _observation(self) -> Array:
        observation, to_pad = self.world.observations[0], self.world.privileged()[0]
        return np.append(observation, observation[0] + to_pad).astype(np.float32)


class ReachEnv(AssistedEnv):
    """Observes the hand's place and the way to the goal. Pays for centimetres gained, less a little for each step."""

    world_name = "reach"
    metadata = {"render_modes": _RENDER_MODES, "render_fps": 25}
    observation_limits = 1.0

    def potential(self) -> float:
        return -100 * float(np.linalg.norm(self.world.privileged()))

    def step_reward(self, step: Transition) -> float:
        return {SUCCESS: 10, CRASH: -100}.get(step.outcomes[0], 0) - 0.1


class Reach2Env(ReachEnv):
    world_name = "reach2"


class RoverEnv(AssistedEnv):
    """Observes the sensors and the room on three sides. Pays 1 for a metre driven, and -1 for a hit."""

    world_name = "rover"
    metadata = {"render_modes": _RENDER_MODES, "render_fps": 10}
    observation_limits = 1.0

    def potential(self) -> float:
        measures = self.world.measures()
        return measures["distance_m"][0] - measures["hits"][0]

    def _ran_out_of_time(self, outcome: int) -> bool:
        return bool(outcome != RUNNING)
