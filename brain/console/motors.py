"""A body other than the rover: the crawler from the side, or else a dial for each motor."""

from __future__ import annotations

import pygame
from pygame import Rect, Surface, Vector2

from brain.console import paint
from brain.console.crawler import draw_crawler
from brain.console.world import WorldPanel
from hw.motors import JOINT
from hw.support.config import fill
from hw.support.settings import Settings
from robot.client import Step
from sim.crawler_world import BodyConfig, make_crawler


class MotorsPanel(WorldPanel):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        body = fill(BodyConfig, settings)
        self._motors = body.motors.described
        self._crawler = make_crawler(body, 0) if body.model == "crawler" else None
        self._blocked = False
        at_rest = (0.0,) * (len(self._motors) + 1)  # each motor's angle, then how far the body has gone
        self._poses = at_rest, at_rest

    def see(self, step: Step, show_s: float = 0.0) -> None:
        angles = [getattr(step.reading, motor.port.lower() + "_deg") or 0.0 for motor in self._motors]
        rolled_mm = angles[2] / self._crawler.wheel_deg_per_mm if self._crawler and len(angles) > 2 else 0.0
        after = (*angles, step.truth[0] if step.truth else rolled_mm)
        before = after if step.command[:1] == ("put_back",) else self._poses[1]
        self._blocked, self._poses = bool(step.reading.blocked), (before, after)
        self._start_glide(show_s)

    def draw(self, surface: Surface) -> None:
        share = self._share_glided()
        *angles, x_mm = (old + share * (new - old) for old, new in zip(*self._poses))
        note = "BLOCKED   " if self._blocked else ""
        if self._crawler:
            area = paint.card(surface, "The crawler", f"{note}{x_mm / 10:.0f} cm from its start")
            draw_crawler(surface, area, self._crawler, (angles[0], angles[1]), x_mm)
        else:
            note += f"{x_mm / 10:.0f} cm from its start" if round(x_mm / 10) else ""
            self._draw_dials(surface, paint.card(surface, "The robot's motors", note), angles)

    def _draw_dials(self, surface: Surface, area: Rect, angles: list[float]) -> None:
        width = area.width / len(self._motors)
        radius = min(width / 2 - 12, area.height / 3)
        for number, (motor, angle) in enumerate(zip(self._motors, angles)):
            middle = Vector2(area.left + (number + 0.5) * width, area.centery - 20)
            pygame.draw.aacircle(surface, paint.EDGE, middle, radius)
            hand = middle + Vector2(0, -0.9 * radius).rotate(angle)
            paint.arrow(
                surface, paint.SKY if motor.role == JOINT else paint.SUN, (middle.x, middle.y), (hand.x, hand.y)
            )
            paint.text(surface, f"{angle:.0f}°", 22, bold=True, midtop=(middle.x, middle.y + radius + 10))
            paint.text(
                surface, f"{motor.port}: {motor.role}", 14, paint.GREY, midtop=(middle.x, middle.y + radius + 40)
            )
