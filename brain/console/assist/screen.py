"""A session in the console's window: the world, the stick with its correction, and the score."""

from __future__ import annotations

import time

import numpy as np
import pygame
from pygame import Rect, Surface

from brain.assist.pilots import Person
from brain.assist.recordings import Session
from brain.assist.settings import AssistConfig, kind_of
from brain.console import paint
from brain.console.assist.pictures import PICTURE_SIZE, PICTURES
from brain.console.gauges import Header, draw_dial, footer
from brain.console.window import BODY, Panel, Window
from hw.joystick import ACCEPT, PAUSE, STOP

_REST_S = 1.2  # to look at how an episode ended, and again at how the next begins
_MAX_CATCH_UP_S = 0.1
_ENDINGS = {
    "success": ("Well done!", paint.MINT),
    "crash": ("Crash!", paint.CORAL),
    "missed": ("Down, but off the pad", paint.SUN),
    "timeout": ("Out of time", paint.SUN),
}
_WORLD = Rect(BODY.topleft, PICTURE_SIZE)
_WORLD_ALONE = _WORLD.move((BODY.width - _WORLD.width) // 2, 0)
_STICK = Rect(_WORLD.right + 10, BODY.top, BODY.width - _WORLD.width - 10, 350)
_SCORE = Rect(_STICK.left, _STICK.bottom + 10, _STICK.width, BODY.height - _STICK.height - 10)


class Screen:
    def __init__(self, window: Window, session: Session, config: AssistConfig, blind: bool = False) -> None:
        """If `blind`, as in a study, the help is neither shown nor can it be switched."""
        self._blind, self._switchable = blind, bool(session.assistant) and not blind
        self._window, self._session, self._control = window, session, session.control
        self._config = config
        self._picture = PICTURES[kind_of(config.world)](self._control.world)
        self._person = self._control.pilot if isinstance(self._control.pilot, Person) else None
        self._stick = self._action = np.zeros(len(self._control.world.axes))
        self._paused = self._stopped = False
        self._paced = bool(self._person) or not window.headless
        self._due_at = time.monotonic() + _REST_S

    def run(self) -> None:
        self._window.run(self.listen, self.panels, self._over)

    def listen(self) -> None:
        now = self._window.poll()
        self._stopped |= STOP in now.pressed
        self._paused = (self._paused ^ (PAUSE in now.pressed)) or now.unplugged
        if ACCEPT in now.pressed and self._switchable:
            self._session.set_helping(not self._session.helping)
        if self._person:
            self._person.stick = np.array(now[:4]) @ self._picture.stick_layout
        if self._paused or self._all_played() or not self._due():
            return
        if self._control.running[0]:
            step = self._session.step()
            self._stick, self._action = step.sticks[0], step.actions[0]
            self._picture.see(self._action, self._control.world.step_s)
        else:
            self._control.reset(np.arange(1))
            self._picture.begin()
        under_way = self._control.running[0] and self._control.steps[0]
        wait_s = self._control.world.step_s if under_way else _REST_S
        self._due_at = max(self._due_at, time.monotonic() - _MAX_CATCH_UP_S) + wait_s

    def panels(self) -> list[Panel]:
        session = self._session
        number = len(session.episodes) + int(self._control.running[0])
        progress = f"episode {number} of {self._config.episodes}"
        buttons = {PAUSE: "Go on" if self._paused else "Pause"}
        if self._switchable:
            buttons[ACCEPT] = "Help off (Enter)" if session.helping else "Help on (Enter)"
        body: list[Panel] = [(_WORLD, self._picture.draw), (_STICK, self._draw_stick), (_SCORE, self._draw_score)]
        return [
            Header(self._config.world, *self._status(), progress).panel(),
            *([(_WORLD_ALONE, self._picture.draw)] if self._blind else body),
            footer(self._window, {**buttons, STOP: "Finish"}, self._picture.hint),
        ]

    def _due(self) -> bool:
        return not self._paced or time.monotonic() >= self._due_at

    def _all_played(self) -> bool:
        return len(self._session.episodes) >= self._config.episodes

    def _over(self) -> bool:
        return self._window.closed or self._stopped or (self._all_played() and self._due())

    def _status(self) -> tuple[str, paint.Colour]:
        if self._paused:
            return "Paused", paint.SUN
        if not self._control.running[0]:
            return _ENDINGS[self._session.episodes[-1].outcome]
        if not self._control.steps[0]:
            return "Get ready", paint.SUN
        if self._blind:
            return "Your turn", paint.SKY
        who = "You" if self._person else f"The {self._config.pilot} pilot"
        return (f"{who} and the assistant", paint.LILAC) if self._session.helping else (f"{who}, alone", paint.SKY)

    def _draw_stick(self, surface: Surface) -> None:
        area = paint.card(surface, "Sum = pilot + correction")
        layout = self._picture.stick_layout
        stick, action = layout @ self._stick, layout @ self._action
        dials = [pair for pair in (slice(0, 2), slice(2, 4)) if layout[pair].any()]
        for number, pair in enumerate(dials):
            # A stick fills a square, whose corners must fit in the round dial.
            asked, done = (tuple(0.7 * point[pair]) for point in (stick, action))
            arrows = [("pilot", paint.SUN, (0, 0), asked), ("correction", paint.LILAC, asked, done)]
            place = Rect(
                area.left, area.top + number * area.height // len(dials), area.width, area.height // len(dials)
            )
            draw_dial(surface, place, [("sum", paint.MINT, (0, 0), done), *arrows])

    def _draw_score(self, surface: Surface) -> None:
        area = paint.card(surface, "Successes")
        for row, (label, helped) in enumerate((("alone", False), ("with help", True))):
            outcomes = [episode.outcome for episode in self._session.episodes if episode.helped == helped]
            top = area.top + 6 + 72 * row
            paint.text(surface, label, 17, paint.GREY, topleft=(area.left, top))
            score = f"{outcomes.count('success')} of {len(outcomes)}"
            paint.text(surface, score, 20, bold=True, topright=(area.right, top))
            for place, outcome in enumerate(outcomes[-14:]):
                pygame.draw.circle(surface, _ENDINGS[outcome][1], (area.left + 9 + 22 * place, top + 42), 8)
