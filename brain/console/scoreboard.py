"""A run's running totals, and how much it explores."""

from __future__ import annotations

from typing import NamedTuple

from pygame import Rect, Surface

from brain.console import paint

_GAP = 8


class Scoreboard(NamedTuple):
    reward: float
    mishaps: int
    made_good_m: float | None
    epsilon: float
    explored: bool  # in the last step
    mishaps_name: str

    def draw(self, surface: Surface) -> None:
        travelled = "?" if self.made_good_m is None else f"{self.made_good_m:,.1f} m"
        tiles = (
            ("total points", f"{self.reward:,.1f}".removesuffix(".0"), 128),
            (self.mishaps_name, f"{self.mishaps:,}", 100),
            ("travelled", travelled, 128),
        )
        left = 0
        for label, value, width in tiles:
            _draw_tile(surface, Rect(left, 0, width, surface.get_height()), label, value, paint.CARD)
            left += width + _GAP
        rest = Rect(left, 0, surface.get_width() - left, surface.get_height())
        chance = f"{self.epsilon:.1%}" if 0 < self.epsilon < 0.1 else f"{self.epsilon:.0%}"
        if self.explored:
            _draw_tile(surface, rest, "chance of a random move", f"{chance}  ⚄ random!", paint.LILAC)
        else:
            _draw_tile(surface, rest, "chance of a random move", chance, paint.CARD)


def _draw_tile(surface: Surface, area: Rect, label: str, value: str, fill: paint.Colour) -> None:
    paint.box(surface, area, fill, 14)
    ink = paint.ink_on(fill)
    paint.text(surface, label, 13, paint.mix(ink, fill, 0.3), topleft=(area.left + 16, 7))
    paint.text(surface, value, 22, ink, True, area.width - 26, bottomleft=(area.left + 16, area.bottom - 7))
