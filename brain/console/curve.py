"""A learning curve: the running mean of a value that each step or each episode has."""

from __future__ import annotations

from collections import deque

import pygame
from pygame import Surface

from brain.console import paint
from brain.console.paint import Point

_MAX_POINTS = 400
_NARROW = 300  # too much so for a note beside the title


class Curve:
    """Up to `total` values are expected, of which `done` came before the window opened."""

    def __init__(self, title: str, unit: str, total: int, mean_of: int, done: int = 0) -> None:
        self._title, self._unit, self._total, self._count = title, unit, total, done
        self._recent: deque[float] = deque(maxlen=mean_of)
        self._every = 1
        self._points: list[Point] = []
        self._latest: list[Point] = []

    @property
    def has_values(self) -> bool:
        return bool(self._latest)

    def add(self, value: float) -> None:
        self._count += 1
        self._recent.append(value)
        self._latest = [(self._count, sum(self._recent) / len(self._recent))]
        # A mean of the first few values would swing so widely as to set the scale.
        if self._count % self._every == 0 and 5 * len(self._recent) >= (self._recent.maxlen or 0):
            self._points = self._points + self._latest
        if len(self._points) > _MAX_POINTS:
            self._points, self._every = self._points[::2], 2 * self._every

    def draw(self, surface: Surface) -> None:
        note = f"mean of the last {self._recent.maxlen} {self._unit}s"
        area = paint.card(surface, self._title, note if surface.get_width() > _NARROW else "")
        points = self._points + self._latest
        if not points:
            return
        plot = area.inflate(-96, -12).move(-4, 0)
        low, high = min(0.0, *[y for _, y in points]), max(0.0, *[y for _, y in points])
        high = high if high - low > 1e-9 else 1.0
        span = max(self._count, min(self._total, max(2 * self._count, self._recent.maxlen or 0)))

        def place(x: float, y: float) -> Point:
            return plot.left + plot.width * x / span, plot.bottom - plot.height * (y - low) / (high - low)

        for level in (low, high):
            y = place(0, level)[1]
            pygame.draw.line(surface, paint.EDGE, (plot.left, y), (plot.right, y))
            paint.text(surface, _short(level), 12, paint.GREY, midright=(plot.left - 6, y))
        line = [place(*point) for point in points]
        ground = place(0, 0.0)[1]
        shade = [(line[0][0], ground), *line, (line[-1][0], ground)]
        pygame.draw.polygon(surface, paint.mix(paint.CARD, paint.MINT, 0.2), shade)
        paint.line(surface, paint.MINT, line)
        pygame.draw.circle(surface, paint.WHITE, line[-1], 5)
        paint.text(surface, _short(points[-1][1]), 15, bold=True, midleft=(line[-1][0] + 9, line[-1][1]))


def _short(value: float) -> str:
    return f"{round(value, 2) + 0.0:.2f}".removesuffix(".00") if abs(value) < 10 else f"{value:.0f}"
