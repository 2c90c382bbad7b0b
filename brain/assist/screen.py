"""A flight in the console's window: the world, the stick with its correction, and the score."""

from __future__ import annotations

import time

import numpy as np
import pygame
from pygame import Rect, Surface

from brain.assist.pictures import PICTURES
from brain.assist.pilots import Person
from brain.assist.recordings import Flight
from brain.console import paint
from brain.console.gauges import Header, draw_dial, footer
from brain.console.window import BODY, Panel, Window
from hw.joystick import ACCEPT, PAUSE, STOP
from hw.support.settings import Settings

_REST_S = 1.2  # to look at how an episode ended, and again at how the next begins
_MAX_CATCH_UP_S = 0.1
_ENDINGS = {
    "success": ("Well done!", paint.MINT),
    "crash": ("Crash!", paint.CORAL),
    "missed": ("Down, but off the pad", paint.SUN),
    "timeout": ("Out of time", paint.SUN),
}
_WORLD = Rect(BODY.left, BODY.top, 826, BODY.height)
_STICK = Rect(_WORLD.right + 10, BODY.top, BODY.width - _WORLD.width - 10, 350)
_SCORE = Rect(_STICK.left, _STICK.bottom + 10, _STICK.width, BODY.height - _STICK.height - 10)


class Screen:
    def __init__(self, window: Window, flight: Flight, settings: Settings) -> None:
        self._window, self._flight, self._settings, self._cockpit = window, flight, settings, flight.cockpit
        self._picture = PICTURES[settings["world"]](self._cockpit.world)
        self._person = self._cockpit.pilot if isinstance(self._cockpit.pilot, Person) else None
        self._stick = self._action = np.zeros(len(self._cockpit.world.axes))
        self._paused = self._stopped = False
        self._paced = bool(self._person) or not window.headless
        self._due_at = time.monotonic() + _REST_S

    def run(self) -> None:
        self._window.run(self.listen, self.panels, self._over)

    def listen(self) -> None:
        now = self._window.poll()
        self._stopped |= STOP in now.pressed
        self._paused = (self._paused ^ (PAUSE in now.pressed)) or now.unplugged
        if ACCEPT in now.pressed and self._flight.assistant:
            self._flight.helping = not self._flight.helping
        if self._person:
            self._person.stick = np.array(now[:4]) @ self._picture.stick_layout
        if self._paused or self._all_flown() or not self._due():
            return
        if self._cockpit.running[0]:
            step = self._flight.step()
            self._stick, self._action = step.sticks[0], step.actions[0]
            self._picture.see(self._action)
        else:
            self._cockpit.restart(np.arange(1))
            self._picture.begin()
        in_flight = self._cockpit.running[0] and self._cockpit.steps[0]
        wait_s = self._cockpit.world.step_s if in_flight else _REST_S
        self._due_at = max(self._due_at, time.monotonic() - _MAX_CATCH_UP_S) + wait_s

    def panels(self) -> list[Panel]:
        flight = self._flight
        number = len(flight.episodes) + int(self._cockpit.running[0])
        progress = f"episode {number} of {self._settings['episodes']}"
        buttons = {PAUSE: "Go on" if self._paused else "Pause"}
        if flight.assistant:
            buttons[ACCEPT] = "Help off (Enter)" if flight.helping else "Help on (Enter)"
        return [
            Header(self._settings["world"], *self._status(), progress).panel(),
            (_WORLD, self._picture.draw),
            (_STICK, self._draw_stick),
            (_SCORE, self._draw_score),
            footer(self._window, {**buttons, STOP: "Finish"}, self._picture.hint),
        ]

    def _due(self) -> bool:
        return not self._paced or time.monotonic() >= self._due_at

    def _all_flown(self) -> bool:
        return len(self._flight.episodes) >= self._settings["episodes"]

    def _over(self) -> bool:
        return self._window.closed or self._stopped or (self._all_flown() and self._due())

    def _status(self) -> tuple[str, paint.Colour]:
        if self._paused:
            return "Paused", paint.SUN
        if not self._cockpit.running[0]:
            return _ENDINGS[self._flight.episodes[-1].outcome]
        if not self._cockpit.steps[0]:
            return "Get ready", paint.SUN
        who = "You" if self._person else f"The {self._settings['pilot']} pilot"
        return (f"{who} and the assistant", paint.LILAC) if self._flight.helping else (f"{who}, alone", paint.SKY)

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
            outcomes = [episode.outcome for episode in self._flight.episodes if episode.helped == helped]
            top = area.top + 6 + 72 * row
            paint.text(surface, label, 17, paint.GREY, topleft=(area.left, top))
            score = f"{outcomes.count('success')} of {len(outcomes)}"
            paint.text(surface, score, 20, bold=True, topright=(area.right, top))
            for place, outcome in enumerate(outcomes[-14:]):
                pygame.draw.circle(surface, _ENDINGS[outcome][1], (area.left + 9 + 22 * place, top + 42), 8)
