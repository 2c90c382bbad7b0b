"""One of the console's pictures for a Gymnasium environment: as an array, or in a window."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pygame
from pygame import Rect, Surface

from brain.console.window import BODY, Window, draw_panels

SIZE = (736, 560)


class Viewer:
    def __init__(
        self, title: str, draw: Callable[[Surface], None], on_screen: bool, size: tuple[int, int] = SIZE
    ) -> None:
        self.draw, self._size = draw, size
        self._window = Window(title) if on_screen else None
        self._clock = pygame.time.Clock()

    def pixels(self) -> np.ndarray:
        """Rows, columns and colours."""
        surface = Surface(self._size)
        draw_panels(surface, [(surface.get_rect(), self.draw)])
        return pygame.surfarray.array3d(surface).swapaxes(0, 1)

    def show(self, step_s: float) -> None:
        """At the world's own pace. If the person closes the window, the agent goes on unseen."""
        if not self._window:
            return
        area = Rect((0, 0), self._size)
        area.center = BODY.center
        self._window.poll()
        self._window.show([(area, self.draw)])
        if self._window.closed:
            self.close()
        elif step_s and not self._window.headless:
            self._clock.tick(1 / step_s)

    def close(self) -> None:
        if self._window:
            self._window.close()
            self._window = None
