"""The console's colours, lettering and basic shapes."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

import pygame
from pygame import Rect, Surface, Vector2

from brain.report.fonts import fallback_font

Colour: TypeAlias = tuple[int, int, int]
Point: TypeAlias = tuple[float, float]

NIGHT, CARD, EDGE = (15, 20, 42), (27, 35, 66), (52, 63, 106)
WHITE, GREY = (244, 246, 255), (158, 169, 205)
MINT, SKY, SUN, CORAL, LILAC = (72, 226, 170), (84, 184, 255), (255, 208, 66), (255, 99, 99), (178, 146, 255)
FLOOR = (233, 238, 250)
MARGIN = 14
TITLE_HEIGHT = 40


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second))
    return red, green, blue


@functools.cache
def font(size: int, bold: bool = False, path: str = "") -> pygame.font.Font:
    """By default DejaVu Sans, which has arrows and stars. It comes with matplotlib, which is not imported for it."""
    pygame.font.init()
    matplotlib: Any = find_spec("matplotlib")
    folder = Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"
    return pygame.font.Font(path or folder / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"), size)


@functools.lru_cache(2000)
def _lettering(words: str, size: int, colour: Colour, bold: bool, width: int) -> Surface:
    words = "".join(filter(str.isprintable, words[:300]))
    fallback = fallback_font(words)
    path = fallback.fname if fallback else ""
    while size > 10 and font(size, bold, path).size(words)[0] > width:
        size -= 1
    while len(words) > 2 and font(size, bold, path).size(words)[0] > width:
        words = words[:-2] + "…"
    return font(size, bold, path).render(words, True, colour)


def text(
    surface: Surface,
    words: str,
    size: int = 16,
    colour: Colour = WHITE,
    bold: bool = False,
    width: int = 10_000,
    **anchor: Point,
) -> Rect:
    """One line, shrunk and then cut to `width`. The anchor is one of a Rect's points, such as `center=(x, y)`."""
    image = _lettering(words, size, colour, bold, width)
    return surface.blit(image, image.get_rect(**anchor))


def paragraph(surface: Surface, words: str, area: Rect, size: int = 16, colour: Colour = WHITE) -> None:
    lines = [""]
    for word in words.split():
        if lines[-1] and font(size).size(lines[-1] + word)[0] > area.width:
            lines.append("")
        lines[-1] += word + " "
    for number, line in enumerate(lines):
        text(surface, line, size, colour, topleft=(area.left, area.top + number * font(size).get_linesize()))


def card(surface: Surface, title: str = "", note: str = "") -> Rect:
    """Fills a panel's surface with its background and title, and returns the room that is left."""
    whole = surface.get_rect()
    surface.fill(NIGHT)
    pygame.draw.rect(surface, CARD, whole, border_radius=14)
    used = text(surface, title, 17, bold=True, width=whole.width - 2 * MARGIN, topleft=(MARGIN + 2, 11))
    text(surface, note, 13, GREY, width=whole.width - used.right - 2 * MARGIN, topright=(whole.width - MARGIN, 14))
    top = TITLE_HEIGHT if title else MARGIN
    return Rect(MARGIN, top, whole.width - 2 * MARGIN, whole.height - top - MARGIN)


@functools.lru_cache(1000)
def _smooth_box(size: tuple[int, int], colour: Colour, radius: int, rim: int) -> Surface:
    large = Surface((3 * size[0], 3 * size[1]), pygame.SRCALPHA)
    large.fill((*colour, 0))
    pygame.draw.rect(large, colour, large.get_rect(), 3 * rim, 3 * radius)
    return pygame.transform.smoothscale(large, size)


def box(surface: Surface, area: Rect, colour: Colour, radius: int, rim: int = 0) -> None:
    """A small rounded box with smooth corners: filled, or only a rim that thick."""
    surface.blit(_smooth_box(area.size, colour, radius, rim), area)


def pill(surface: Surface, area: Rect, words: str, fill: Colour, size: int = 15) -> None:
    box(surface, area, fill, min(area.height // 2, 20))
    text(surface, words, size, ink_on(fill), True, area.width - 16, center=area.center)


def picture(surface: Surface, area: Rect, pixels: Any) -> None:
    """An array of rows, columns and colours, as large as fits."""
    image = pygame.surfarray.make_surface(pixels.swapaxes(0, 1))
    fitted = image.get_rect().fit(area)
    surface.blit(pygame.transform.smoothscale(image, fitted.size), fitted)


def ink_on(fill: Colour) -> Colour:
    return NIGHT if 0.3 * fill[0] + 0.6 * fill[1] + 0.1 * fill[2] > 135 else WHITE


def line(surface: Surface, colour: Colour, points: Sequence[Point]) -> None:
    if len(points) > 1:
        pygame.draw.lines(surface, colour, False, points, 3)


def bar(surface: Surface, colour: Colour, start: Vector2, end: Vector2, width: float) -> None:
    """A thick line with round ends."""
    across = (end - start).normalize().rotate(90) * width / 2
    pygame.draw.polygon(surface, colour, [start + across, end + across, end - across, start - across])
    for point in (start, end):
        pygame.draw.circle(surface, colour, point, width / 2)


def arrow(surface: Surface, colour: Colour, start: Point, end: Point) -> None:
    if math.dist(start, end) > 3:
        tip = Vector2(end)
        back = (Vector2(start) - tip).normalize() * min(12.0, math.dist(start, end))
        pygame.draw.line(surface, colour, start, tip + back * 0.7, 4)
        pygame.draw.polygon(surface, colour, [tip, tip + back.rotate(28), tip + back.rotate(-28)])
