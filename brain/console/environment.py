"""A Gymnasium environment as it draws itself."""

from __future__ import annotations

import collections
import contextlib

from pygame import Surface

from brain.console import paint
from brain.console.world import WorldPanel
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import SEED, Settings
from robot.client import Step
from sim.environment import EnvironmentConfig, Episodes, spaces_of


class EnvironmentPanel(WorldPanel):
    """A twin of the run's environment is told the same steps, so replays are drawn too. `see` only queues them."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._config, self._twin = fill(EnvironmentConfig, settings), None
        self._waiting: collections.deque[Step] = collections.deque()
        self._episode = 0
        if ":" not in self._config.environment:  # such an ID imports a module, which a replay must not run
            with contextlib.suppress(UserError):
                self._twin = Episodes(self._config, settings[SEED.name], render_mode="rgb_array")

    def see(self, step: Step, show_s: float = 0.0) -> None:
        if step.reading.episode != self._episode:
            self._waiting.clear()
        self._episode = step.reading.episode
        self._waiting.append(step)

    def draw(self, surface: Surface) -> None:
        area = paint.card(surface, self._config.environment, f"episode {max(1, self._episode):,}")
        if self._twin is None or "rgb_array" not in self._twin.env.metadata.get("render_modes", ()):
            paint.text(surface, "This environment draws no picture here.", 16, paint.GREY, center=area.center)
            return
        with contextlib.suppress(IndexError):  # the run's thread may clear the queue at any time
            while True:
                self._follow(self._twin, self._waiting.popleft())
        paint.picture(surface, area, self._twin.env.render())

    def _follow(self, twin: Episodes, step: Step) -> None:
        action = int(step.command[1]) if step.command[0] == "act" else None
        if spaces_of(self._config).game:
            twin.env.unwrapped.s, twin.env.unwrapped.lastaction = step.reading.observation, action
            return
        if step.reading.episode != twin.last.episode:
            twin.begin(step.reading.episode)
        if action is not None and not (twin.last.terminated or twin.last.truncated):
            twin.act(action)
