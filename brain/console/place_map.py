"""The rover's world, with an arrow and a value in each place once the task's states turn out to be places."""

from __future__ import annotations

import pygame
from pygame import Surface, Vector2

from brain.console import paint
from brain.console.arena import ArenaPanel
from brain.engine.trial import TaskTrial
from brain.report.places import PlaceMap, Visits, value_text
from hw.support.settings import Settings
from robot.client import Step

_STEPS_BETWEEN_LOOKS = 25  # while there is no map, which for most tasks is for ever
_PLACES_A_STEP = 30  # a larger map is made anew less often


class MapPanel(ArenaPanel):
    """`note` runs on the run's thread."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._visits = Visits(self.config.arena)
        self.map: PlaceMap | None = None
        self._shown: PlaceMap | None = None  # in the frame that is being drawn
        self._state = -1

    def note(self, trial: TaskTrial, step: Step) -> None:
        """Called once the trial has learned from a step."""
        now = trial.run.now
        self._visits.note(now.last_state, now.action, now.state, step.reading, step.truth)
        self._state = now.state
        steps_between = 1 + len(self.map.places) // _PLACES_A_STEP if self.map else _STEPS_BETWEEN_LOOKS
        if trial.done % steps_between == 0:
            self.map = self._visits.map_of(trial.table())

    def has_overlay(self) -> bool:
        return self._shown is not None

    def draw(self, surface: Surface) -> None:
        found = self._shown = self.map
        if found:
            self.lay_floor(found.arena)
        super().draw(surface)

    def draw_overlay(self, surface: Surface) -> None:
        found = self._shown
        if not found:
            return
        spacing = found.spacing_mm * self.scale
        for place, colour in zip(found.places, found.colours()):
            middle = Vector2(self.to_screen(*place.spot))
            if found.reckoned and self._state in place.states:  # in place of the robot, whose true spot is unknown
                pygame.draw.aacircle(surface, paint.SUN, middle, spacing / 3)
            pygame.draw.aacircle(surface, paint.NIGHT, middle, spacing / 4, 1)
            if place.value is None:
                continue
            pygame.draw.aacircle(surface, colour, middle, spacing / 4 - 1)
            size = max(9, min(18, round(spacing / 7)))
            paint.text(surface, value_text(place.value), size, paint.NIGHT, True, center=(middle.x, middle.y))
            if place.way:
                way = Vector2(place.way[0], -place.way[1]) * spacing
                start, end = middle + way / 4, middle + 0.55 * way
                paint.arrow(surface, paint.NIGHT, (start.x, start.y), (end.x, end.y))

    def _draw_trail(self, surface: Surface, pose: tuple[float, ...]) -> None:
        if not self._shown:  # it would run through the numbers
            super()._draw_trail(surface, pose)
