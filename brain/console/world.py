"""What every picture of a robot's world shares: it is told each step, and acts that out over the next frames."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from pygame import Surface

from robot.client import Step


class WorldPanel(ABC):
    """`see` may be called from another thread than `draw`."""

    def __init__(self) -> None:
        self.clock: Callable[[], float] = time.monotonic  # a film has its own
        self._glide = 0.0, 0.0  # when the last step came, and how long it is shown

    @abstractmethod
    def see(self, step: Step, show_s: float = 0.0) -> None: ...

    @abstractmethod
    def draw(self, surface: Surface) -> None: ...

    def _start_glide(self, show_s: float) -> None:
        self._glide = self.clock(), show_s

    def _share_glided(self) -> float:
        """How much of the last step has been acted out, from 0 to 1."""
        since, show_s = self._glide
        return min(1.0, max(0.0, (self.clock() - since) / show_s)) if show_s else 1.0
