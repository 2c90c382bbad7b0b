"""The Q table in colour, with the current state and the last update lit, and that update told in words."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pygame
from pygame import Rect, Surface

from brain.analysis.words import spaced
from brain.console import paint
from brain.console.paint import Colour
from brain.report import shading
from brain.store.q_table import QTable, state_in_words
from brain.store.taught import Lesson
from hw.joystick import DIGITS

_ICONS = {
    "forward": "↑",
    "forward_left": "↖",
    "forward_right": "↗",
    "spin_left": "↺",
    "spin_right": "↻",
    "backward": "↓",
    "backward_left": "↙",
    "backward_right": "↘",
    "wait": "•",
}
_WIDE_CELL, _ROOMY_CELL, _LETTER_WIDTH = 50, 75, 7
_MAX_ROWS = 20  # of a longer table, the page with the last update is shown
_HEAD_HEIGHT, _KEY_HEIGHT, _EXPLANATION_HEIGHT = 44, 28, 62


class Update(NamedTuple):
    state: int
    action: int
    reward: float
    before: float | None
    explored: bool


class Remark(NamedTuple):
    sentence: str
    conclusion: str
    colour: Colour = paint.SUN


class TablePanel(NamedTuple):
    table: QTable
    state: int  # the current one, or -1
    update: Update | None = None
    title: str = "What it has learned"
    remark: Remark | None = None  # is shown in place of the update
    numbered: bool = False  # an action's number is a key

    def updated(
        self, table: QTable, state: int, action: int, reward: float, next_state: int, explored: bool = False
    ) -> TablePanel:
        update = Update(state, action, reward, self.table.rows[state][action], explored)
        return self._replace(table=table, state=next_state, update=update)

    def draw(self, surface: Surface) -> None:
        area = paint.card(surface, self.title)
        states, actions, rows = self.table.as_shown()[:3]
        shown = _page_with(self.update.state if self.update else self.state, len(states))
        label_width = min(210, 22 + max(paint.font(13).size(state_in_words(states[state]))[0] for state in shown))
        width = max(1, (area.width - label_width) // len(actions))
        room = area.height - _HEAD_HEIGHT - _KEY_HEIGHT - _EXPLANATION_HEIGHT
        height = min(48, room // min(len(states), _MAX_ROWS))
        corner = Rect(area.left + label_width, area.top + _HEAD_HEIGHT, width, height)
        self._draw_head(surface, corner)
        only_taught = self.table.is_only_taught
        for line, state in enumerate(shown):
            cell = corner.move(0, line * height)
            self._draw_label(surface, state, Rect(area.left, cell.top, label_width - 4, height))
            best = self.table.favourites(state)
            for action, (value, colour) in enumerate(zip(rows[state], shading.row_colours(rows[state]))):
                _draw_cell(surface, cell.move(action * width, 0), value, colour, action in best, only_taught)
            if state in self.table.lessons and not only_taught:
                _draw_lesson(surface, cell, self.table.lessons[state])
        if self.update:
            lit = corner.move(self.update.action * width, (self.update.state - shown.start) * height)
            frame = paint.LILAC if self.update.explored else paint.SUN
            paint.box(surface, lit.inflate(7, 7), frame, min(10, width // 3), 4)
        explanation = Rect(area.left, area.bottom - _EXPLANATION_HEIGHT, area.width, _EXPLANATION_HEIGHT)
        if self.table.lessons:
            _draw_lesson_key(surface, area.right, area.top - 18, only_taught)
        _draw_key(surface, area.left + 7, explanation.top - _KEY_HEIGHT // 2)
        self._draw_explanation(surface, explanation)

    def _draw_head(self, surface: Surface, corner: Rect) -> None:
        for number, action in enumerate(self.table.actions):
            x = corner.centerx + number * corner.width
            colour = paint.SUN if self.update and self.update.action == number else paint.GREY
            key = f"{number + 1} " if self.numbered and str(number + 1) in DIGITS else ""
            if all(name in _ICONS for name in self.table.actions):
                paint.text(surface, _ICONS[action], 24, colour, True, center=(x, corner.top - 34))
                label = key + spaced(action.replace("forward_", "").replace("backward_", "back "))
                paint.text(surface, label, 12, colour, width=corner.width - 2, center=(x, corner.top - 11))
            elif corner.width >= _WIDE_CELL:
                lines = textwrap.wrap(key + spaced(action), corner.width // _LETTER_WIDTH, max_lines=3, placeholder="…")
                for up, line in enumerate(reversed(lines)):
                    paint.text(surface, line, 13, colour, width=corner.width - 4, center=(x, corner.top - 12 - 15 * up))
            else:
                upright = pygame.transform.rotate(paint.font(9).render(action, True, colour), 90)
                surface.blit(upright, upright.get_rect(midbottom=(x, corner.top - 2)))

    def _draw_label(self, surface: Surface, state: int, area: Rect) -> None:
        current = state == self.state
        if current:
            paint.box(surface, area.inflate(0, -2), paint.SKY, 8)
        colour = paint.NIGHT if current else paint.WHITE
        name = state_in_words(self.table.states[state])
        paint.text(surface, name, 13, colour, width=area.width - 10, midleft=(area.left + 7, area.centery))

    def _draw_explanation(self, surface: Surface, area: Rect) -> None:
        pygame.draw.rect(surface, paint.NIGHT, area, border_radius=10)
        if self.remark:
            _draw_remark(surface, area, self.remark)
            return
        if not self.update:
            paint.text(surface, "Each step changes a number here.", 16, paint.GREY, center=area.center)
            return
        state, action, reward, before, explored = self.update
        where, move = state_in_words(self.table.states[state]), spaced(self.table.actions[action])
        deed = f"tried “{move}” at random" if explored else f"did “{move}”"
        sentence = f"At “{where}” it {deed} and got {reward:.3g}."
        change = change_in_words(before, self.table.rows[state][action])
        _draw_remark(surface, area, Remark(sentence, change), paint.LILAC if explored else paint.WHITE)


class RulePanel(NamedTuple):
    """What a hand-written rule has done in each state. It may go by more than the state, and so do several things."""

    states: Sequence[str]
    actions: Sequence[str]
    done: Mapping[int, frozenset[int]]  # the actions, by state
    state: int  # of the last step, or -1

    def updated(self, state: int, action: int) -> RulePanel:
        return self._replace(done={**self.done, state: self.done.get(state, frozenset()) | {action}}, state=state)

    def draw(self, surface: Surface) -> None:
        area = paint.card(surface, "What the hand-written rule does", "it learns nothing")
        height = min(48, area.height // min(len(self.states), _MAX_ROWS))
        for line, state in enumerate(_page_with(self.state, len(self.states))):
            row = Rect(area.left, area.top + line * height, area.width, height)
            if state == self.state:
                paint.box(surface, row.inflate(0, -2), paint.SKY, 8)
            colour, width = paint.NIGHT if state == self.state else paint.WHITE, row.width // 2 - 16
            deeds = " or ".join(spaced(self.actions[action]) for action in sorted(self.done.get(state, ())))
            name = state_in_words(self.states[state])
            paint.text(surface, name, 16, colour, width=width, midleft=(row.left + 10, row.centery))
            paint.text(surface, f"→ {deeds}" if deeds else "not met yet", 16, colour, width=width, midleft=row.center)


def change_in_words(before: float | None, after: float | None) -> str:
    if after is None:  # a frozen table
        return "The number stays unknown"
    if before is None:
        return f"Its first try:  ? → {_number(after, 2)}"
    if _number(before, 2) == _number(after, 2):
        return f"The number stays at {_number(after, 2)}"
    return f"{'Better' if after > before else 'Worse'} than it thought:  {_number(before, 2)} → {_number(after, 2)}"


def _page_with(state: int, states: int) -> range:
    first = max(0, state) // _MAX_ROWS * _MAX_ROWS
    return range(first, min(first + _MAX_ROWS, states))


def _draw_remark(surface: Surface, area: Rect, remark: Remark, ink: Colour = paint.WHITE) -> None:
    paint.text(surface, remark.sentence, 16, ink, width=area.width - 20, center=(area.centerx, area.top + 18))
    paint.text(
        surface, remark.conclusion, 18, remark.colour, True, area.width - 20, center=(area.centerx, area.top + 43)
    )


def _draw_lesson(surface: Surface, first_cell: Rect, lesson: Lesson) -> None:
    """A dot in the corner of what the teacher seems to want: hollow while unsure, and red once overruled."""
    for action in lesson.favourites if len(lesson.favourites) == 1 else ():
        corner = first_cell.move(action * first_cell.width, 0).topleft
        _draw_dot(surface, (corner[0] + 8, corner[1] + 8), lesson.is_sure, lesson.overruled)


def _draw_dot(surface: Surface, centre: tuple[int, int], sure: bool, overruled: bool) -> None:
    colour = paint.CORAL if overruled else paint.SUN
    for size, ink in [(16, paint.NIGHT), (12, colour), *[(6, paint.NIGHT)] * (not sure)]:
        paint.box(surface, Rect(centre[0] - size // 2, centre[1] - size // 2, size, size), ink, size // 2)


def _draw_lesson_key(surface: Surface, right: int, y: int, only_taught: bool) -> None:
    if only_taught:
        paint.text(surface, "how sure it is that you want each move", 13, paint.GREY, midright=(right, y))
        return
    for words, sure, overruled in (("overruled", True, True), ("perhaps", False, False), ("taught", True, False)):
        right = paint.text(surface, words, 13, paint.GREY, midright=(right, y)).left - 24
        _draw_dot(surface, (right + 14, y), sure, overruled)
        right -= 4


def _draw_key(surface: Surface, left: int, y: int) -> None:
    left = paint.text(surface, shading.WORST, 13, paint.GREY, midleft=(left, y)).right + 8
    for shade in shading.SHADES:
        left = surface.fill(shade, (left, y - 6, 18, 12)).right
    left = paint.text(surface, shading.BEST, 13, paint.GREY, midleft=(left + 8, y)).right
    left = paint.text(surface, shading.CHOICE, 13, paint.GREY, midleft=(left + 28, y)).right
    left = surface.fill(shading.UNTRIED, (left + 28, y - 6, 18, 12)).right
    paint.text(surface, shading.NOT_TRIED, 13, paint.GREY, midleft=(left + 8, y))


def _number(value: float, decimals: int) -> str:
    return f"{value:z.{decimals}f}" if abs(value) < 1000 else f"{value:.{decimals + 1}g}"


def _draw_cell(surface: Surface, cell: Rect, value: float | None, colour: Colour, best: bool, is_share: bool) -> None:
    if cell.width < 36:
        surface.fill(colour, cell.inflate(-1, -1))
        if best:
            paint.text(surface, "★", 11, paint.ink_on(colour), center=cell.center)
        return
    paint.box(surface, cell.inflate(-3, -3), colour, 7)
    if value is None:
        paint.text(surface, "?", 13, paint.WHITE, center=cell.center)
    else:
        number = f"{value:.0%}" if is_share else _number(value, 2 if cell.width >= _ROOMY_CELL else 1)
        words = "★" * best + number
        paint.text(surface, words, 14, paint.ink_on(colour), best, cell.width - 6, center=cell.center)
