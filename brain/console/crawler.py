"""A body other than the rover: the crawler from the side, or else a dial for each motor."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

import pygame
from pygame import Rect, Surface, Vector2

from brain.console import paint
from hw.motors import JOINT
from hw.support.config import fill
from hw.support.settings import Settings
from robot.client import Step
from sim.crawler_world import SHOULDER_AHEAD_MM, BodyConfig, arm_of, make_crawler

_OVERSAMPLING = 2
_VIEW_MM, _MARK_MM, _WHEEL_MM = 470, 100, 22


class MotorsPanel:
    """`see` may be called from another thread than `draw`."""

    def __init__(self, settings: Settings) -> None:
        self.clock: Callable[[], float] = time.monotonic
        body = fill(BodyConfig, settings)
        self._motors = body.motors.described
        self._crawler = make_crawler(body, 0) if body.model == "crawler" else None
        self._blocked = False
        at_rest = (0.0,) * (len(self._motors) + 1)  # each motor's angle, then how far the body has gone
        self._glide = at_rest, at_rest, 0.0, 0.0

    def see(self, step: Step, show_s: float = 0.0) -> None:
        angles = [getattr(step.reading, motor.port.lower() + "_deg") or 0.0 for motor in self._motors]
        rolled_mm = angles[2] / self._crawler.wheel_deg_per_mm if self._crawler and len(angles) > 2 else 0.0
        after = (*angles, step.truth[0] if step.truth else rolled_mm)
        before = after if step.command[:1] == ("put_back",) else self._glide[1]
        self._blocked, self._glide = bool(step.reading.blocked), (before, after, self.clock(), show_s)

    def draw(self, surface: Surface) -> None:
        before, after, since, show_s = self._glide
        share = min(1.0, (self.clock() - since) / show_s) if show_s else 1.0
        *angles, x_mm = (old + share * (new - old) for old, new in zip(before, after))
        note = "BLOCKED   " if self._blocked else ""
        if self._crawler:
            area = paint.card(surface, "The crawler", f"{note}{x_mm / 10:.0f} cm from its start")
            self._draw_crawler(surface, area, angles, x_mm)
        else:
            note += f"{x_mm / 10:.0f} cm from its start" if round(x_mm / 10) else ""
            self._draw_dials(surface, paint.card(surface, "The robot's motors", note), angles)

    def _draw_crawler(self, surface: Surface, area: Rect, angles: list[float], x_mm: float) -> None:
        assert self._crawler
        large = Surface(Vector2(area.size) * _OVERSAMPLING)
        large.fill(paint.CARD)
        scale = large.get_width() / _VIEW_MM
        origin = Vector2(110 * scale, large.get_height() - 60 * scale)
        large.fill(paint.FLOOR, (0, origin.y, large.get_width(), large.get_height()))
        *elbow, tip_x, tip_y = arm_of(self._crawler, angles[0], angles[1])
        tilt = max(0.0, -math.atan2(tip_y, tip_x))  # the tip lifts the body's front

        def at(x: float, y: float) -> Vector2:
            return origin + Vector2(x, -y).rotate_rad(-tilt) * scale

        height = self._crawler.shoulder_height_mm
        paint.bar(large, paint.GREY, at(SHOULDER_AHEAD_MM - 10, 5), at(SHOULDER_AHEAD_MM, height), 10 * scale)
        pygame.draw.polygon(large, paint.SUN, [at(-25, 18), at(115, 18), at(115, 75), at(-25, 75)])
        pygame.draw.polygon(large, paint.MINT, [at(35, 36), at(95, 36), at(95, 66), at(35, 66)])
        hub = origin - (0, _WHEEL_MM * scale)
        pygame.draw.circle(large, paint.EDGE, hub, _WHEEL_MM * scale)
        spoke = Vector2(0.7 * _WHEEL_MM * scale, 0).rotate_rad(x_mm / _WHEEL_MM)
        paint.bar(large, paint.WHITE, hub, hub + spoke, 5 * scale)
        paint.bar(large, paint.SKY, at(SHOULDER_AHEAD_MM, height), at(*elbow), 16 * scale)
        paint.bar(large, paint.LILAC, at(*elbow), at(tip_x, tip_y + 6), 12 * scale)
        pygame.draw.circle(large, paint.CORAL if tilt else paint.WHITE, at(tip_x, tip_y + 7), 7 * scale)
        surface.blit(pygame.transform.smoothscale(large, area.size), area)
        surface.set_clip(area)
        first = math.floor(x_mm / _MARK_MM) - 1
        for mm in range(first * _MARK_MM, first * _MARK_MM + _VIEW_MM + _MARK_MM, _MARK_MM):
            x, y = area.topleft + (origin + ((mm - x_mm) * scale, 0)) / _OVERSAMPLING
            pygame.draw.line(surface, paint.EDGE, (x, y), (x, y + 12), 2)
            paint.text(surface, f"{mm // 10} cm", 14, paint.EDGE, midtop=(x, y + 16))
        surface.set_clip(None)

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
