"""A run's scores so far, and how much it explores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pygame import Rect, Surface

from brain.console import paint

MAX_SCORES = 3
_GAP = 8
_EXPLORING_WIDTH = 200


class Scoreboard(NamedTuple):
    scores: Sequence[tuple[str, str]]  # each one's title and value, with the headline first
    epsilon: float  # it has no tile at 0, where the default learner always is
    explored: bool  # in the last step

    def draw(self, surface: Surface) -> None:
        whole = surface.get_rect()
        room = whole.width - _EXPLORING_WIDTH if self.epsilon else whole.width + _GAP
        width = room // len(self.scores)
        for place, (title, value) in enumerate(self.scores):
            area = Rect(place * width, 0, width - _GAP, whole.height)
            _draw_tile(surface, area, title, value, paint.CARD if place else paint.MINT)
        if self.epsilon:
            chance = f"{self.epsilon:.1%}" if self.epsilon < 0.1 else f"{self.epsilon:.0%}"
            value, fill = (f"{chance}  ⚄ random!", paint.LILAC) if self.explored else (chance, paint.CARD)
            _draw_tile(surface, Rect(room, 0, _EXPLORING_WIDTH, whole.height), "Chance of a random move", value, fill)


def _draw_tile(surface: Surface, area: Rect, label: str, value: str, fill: paint.Colour) -> None:
    paint.box(surface, area, fill, 14)
    ink = paint.ink_on(fill)
    paint.text(surface, label, 13, paint.mix(ink, fill, 0.3), width=area.width - 20, topleft=(area.left + 14, 7))
    paint.text(surface, value, 22, ink, True, area.width - 22, bottomleft=(area.left + 14, area.bottom - 7))
