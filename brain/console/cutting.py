"""A cut from the side, with its depth stretched."""

from __future__ import annotations

import math
from collections.abc import Sequence

import pygame
from pygame import Rect, Surface

from brain.console import paint
from brain.neural.network import Array
from brain.transfer.cutting.plant import FORCE, PATH_MM, POSITION, VOLUME

_SHOWN_DEPTH_MM = 6.0
_WORKPIECE = (176, 138, 96)
_SAW_PIXELS = 70


def draw_cut(surface: Surface, states: Sequence[Array]) -> None:
    """`states` are those of the cut so far."""
    if not states:
        paint.card(surface, "The cut")
        return
    now = states[-1]
    area = paint.card(surface, "The cut", f"{math.hypot(now[FORCE], now[FORCE + 2]):.1f} N    {now[VOLUME]:.0f} mm³")
    block = Rect(area.left + _SAW_PIXELS, area.centery, area.width - 2 * _SAW_PIXELS, area.height // 2 - 30)
    pygame.draw.rect(surface, _WORKPIECE, block)
    path = [
        (
            block.left + block.width * state[POSITION] / PATH_MM,
            block.top - block.height * state[POSITION + 2] / _SHOWN_DEPTH_MM,
        )
        for state in states
    ]
    x, y = path[-1]
    pygame.draw.polygon(surface, paint.NIGHT, [block.topleft, *path, (x, block.top)])
    pygame.draw.circle(surface, paint.GREY, (x, y - _SAW_PIXELS), _SAW_PIXELS)
    pygame.draw.circle(surface, paint.NIGHT, (x, y - _SAW_PIXELS), 8)
    legend = f"{PATH_MM:g} mm long, {_SHOWN_DEPTH_MM:g} mm deep"
    paint.text(surface, legend, 14, paint.GREY, midtop=(block.centerx, block.bottom + 6))
