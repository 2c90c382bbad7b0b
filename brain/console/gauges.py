"""The parts that every screen shares: the header, the row of buttons, a notice, and the stick's dial."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import pygame
from pygame import Rect, Surface

from brain.console import paint
from brain.console.paint import Colour, Point
from brain.console.window import BODY, FOOTER, HEADER, Panel, Window
from hw.joystick import KEYBOARD, STOP, Input

Caption: TypeAlias = tuple[str, Colour]  # in the middle of the header

LEARNER, PERSON = ("The robot is in control", paint.MINT), ("You are in control", paint.SUN)
STOP_BUTTON = {STOP: "STOP  Esc"}
_EMPTY_V, _FULL_V = 6.0, 8.2
_SLOW_LINK_MS = 100
_TITLE_LETTERS = 38  # to a line


class Header(NamedTuple):
    title: str
    control: str  # who is in control, or why nobody is
    colour: Colour
    progress: str = ""
    delay_ms: float | None = None
    battery_v: float | None = None

    def panel(self) -> Panel:
        return HEADER, self.draw

    def draw(self, surface: Surface) -> None:
        whole = surface.get_rect()
        name = paint.text(surface, "Tandem", 26, paint.SUN, True, midleft=(4, whole.centery))
        _draw_title(surface, self.title, name.right + 12, whole.centery + 3)
        paint.pill(surface, Rect(400, 4, 376, 40), self.control, self.colour, 18)
        paint.text(surface, self.progress, 16, bold=True, width=170, midleft=(796, whole.centery))
        if self.delay_ms is not None:
            colour = paint.CORAL if self.delay_ms > _SLOW_LINK_MS else paint.GREY
            paint.text(surface, f"link {self.delay_ms:.0f} ms", 14, colour, midright=(1062, whole.centery))
        if self.battery_v:
            _draw_battery(surface, Rect(1082, whole.centery - 9, 36, 18), self.battery_v)


def _draw_title(surface: Surface, title: str, left: int, middle: int) -> None:
    lines = textwrap.wrap(title, _TITLE_LETTERS, max_lines=2, placeholder="…")
    for number, line in enumerate(lines):
        y = middle + 16 * number - 8 * (len(lines) - 1)
        paint.text(surface, line, 16 if len(lines) == 1 else 13, paint.GREY, width=250, midleft=(left, y))


def _draw_battery(surface: Surface, body: Rect, volts: float) -> None:
    charge = min(1.0, max(0.08, (volts - _EMPTY_V) / (_FULL_V - _EMPTY_V)))
    pygame.draw.rect(surface, paint.GREY, body, 2, border_radius=4)
    pygame.draw.rect(surface, paint.GREY, (body.right, body.centery - 3, 3, 6))
    level = Rect(body.left + 4, body.top + 4, (body.width - 8) * charge, body.height - 8)
    pygame.draw.rect(surface, paint.MINT if charge > 0.25 else paint.CORAL, level)
    paint.text(surface, f"{volts:.1f} V", 14, paint.GREY, midleft=(body.right + 10, body.centery))


def footer(window: Window, buttons: dict[str, str], hint: str) -> Panel:
    """A row of clickable buttons, from their labels by name, with STOP at the far right and the hint between."""
    areas, left = {}, 0
    for name, label in buttons.items():
        width = max(48, paint.font(15, True).size(label)[0] // 24 * 24 + 48)
        areas[name] = Rect(FOOTER.width - width if name == STOP else left, 0, width, FOOTER.height)
        left += 0 if name == STOP else width + 8
    window.buttons = {name: area.move(FOOTER.topleft) for name, area in areas.items()}
    right = areas[STOP].left if STOP in areas else FOOTER.width

    def draw(surface: Surface) -> None:
        for name, area in areas.items():
            paint.pill(surface, area, buttons[name], paint.CORAL if name == STOP else paint.EDGE)
        paint.text(surface, hint, 15, width=right - left - 16, center=((left + right) / 2, FOOTER.height / 2))

    return FOOTER, draw


def hold_button(now: Input) -> str:
    """What to hold, in words."""
    return "SPACE" if now.source == KEYBOARD else "a shoulder button"


def notice(words: str, colour: Colour) -> Panel:
    """A message over the middle of the window."""

    def draw(surface: Surface) -> None:
        whole = surface.get_rect()
        pygame.draw.rect(surface, paint.NIGHT, whole, border_radius=16)
        pygame.draw.rect(surface, colour, whole, 3, border_radius=16)
        paint.paragraph(surface, words, whole.inflate(-48, -40), 19)

    return Rect(BODY.centerx - 360, BODY.centery - 70, 720, 140), draw


def with_warning(panel: Panel, words: str) -> list[Panel]:
    """The panel, which makes room below for a strip if there are words, about trouble that stops nothing."""

    def draw(surface: Surface) -> None:
        whole = surface.get_rect()
        pygame.draw.rect(surface, paint.SUN, whole, border_radius=14)
        paint.text(surface, "⚠", 30, paint.NIGHT, midleft=(12, whole.centery))
        paint.paragraph(surface, words, Rect(52, 7, whole.width - 62, whole.height - 14), 14, paint.NIGHT)

    if not words:
        return [panel]
    area, draw_panel = panel
    strip = Rect(area.left, area.bottom - 64, area.width, 64)
    return [(Rect(area.topleft, (area.width, strip.top - 8 - area.top)), draw_panel), (strip, draw)]


def draw_dial(surface: Surface, area: Rect, arrows: Sequence[tuple[str, Colour, Point, Point]]) -> None:
    """A stick seen from above, with a legend. Each arrow is (label, colour, from, to), in the stick's -1 to 1."""
    radius = min(area.width, area.height - 30) // 2 - 4
    middle = pygame.Vector2(area.centerx, area.top + radius + 4)
    pygame.draw.circle(surface, paint.NIGHT, middle, radius)
    pygame.draw.circle(surface, paint.EDGE, middle, radius, 2)
    pygame.draw.circle(surface, paint.EDGE, middle, 5)
    for number, (label, colour, *ends) in enumerate(arrows):
        start, end = [(middle.x + radius * x, middle.y - radius * y) for x, y in ends]
        paint.arrow(surface, colour, start, end)
        place = area.left + area.width * (number + 0.5) / len(arrows), area.bottom
        paint.text(surface, label, 14, colour, True, midbottom=place)
