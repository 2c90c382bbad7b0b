"""The crawler from the side. It stays in place while the floor's ruler moves past. Sizes are in millimetres."""

from __future__ import annotations

import math

import pygame
from pygame import Rect, Surface, Vector2

from brain.console import paint
from brain.console.paint import Colour, Point
from sim.crawler_world import SHOULDER_AHEAD_MM, Crawler, arm_of

_OVERSAMPLING = 2
_VIEW_MM, _AXLE_MM, _FLOOR_MM = 400, 85, 42  # the picture's width, and the axle's place from its left and its bottom
_TICK_MM, _LABEL_MM = 10, 100
_WHEEL_MM, _HOLE_GAP_MM = 22, 11
_FRAME, _TYRE = (150, 158, 186), (12, 14, 26)


def draw_crawler(surface: Surface, area: Rect, crawler: Crawler, angles: Point, x_mm: float) -> None:
    """`angles` are the shoulder's and the elbow's."""
    large = Surface(Vector2(area.size) * _OVERSAMPLING)
    large.fill(paint.CARD)
    scale = large.get_width() / _VIEW_MM
    origin = Vector2(_AXLE_MM * scale, large.get_height() - _FLOOR_MM * scale)
    _draw_ruler(large, origin, scale, x_mm)
    elbow_x, elbow_y, tip_x, tip_y = arm_of(crawler, *angles)
    pen = _Pen(large, origin, scale, tilt=max(0.0, -math.atan2(tip_y, tip_x)))  # the tip lifts the body's front
    shoulder = SHOULDER_AHEAD_MM, crawler.shoulder_height_mm
    _draw_body(pen, shoulder)
    _draw_wheel(pen, x_mm / _WHEEL_MM)
    _draw_arm(pen, shoulder, (elbow_x, elbow_y), (tip_x, tip_y + 7))
    surface.blit(pygame.transform.smoothscale(large, area.size), area)


class _Pen:
    """Draws on the tilted body: x is ahead of the axle, and y above the floor."""

    def __init__(self, surface: Surface, origin: Vector2, scale: float, tilt: float) -> None:
        self._surface, self._origin, self._scale, self.tilt = surface, origin, scale, tilt

    def disc(self, colour: Colour, middle: Point | Vector2, radius: float) -> None:
        pygame.draw.circle(self._surface, colour, self._at(middle), radius * self._scale)

    def bar(self, colour: Colour, start: Point | Vector2, end: Point | Vector2, width: float) -> None:
        paint.bar(self._surface, colour, self._at(start), self._at(end), width * self._scale)

    def block(self, colour: Colour, left: float, bottom: float, right: float, top: float) -> None:
        corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
        pygame.draw.polygon(self._surface, colour, list(map(self._at, corners)))
        for start, end in zip(corners, corners[1:] + corners):  # which rounds them
            self.bar(colour, start, end, 8)

    def beam(self, colour: Colour, start: Point, end: Point) -> None:
        self.bar(colour, start, end, 11)
        holes = max(1, round(math.dist(start, end) / _HOLE_GAP_MM))
        for hole in range(holes + 1):
            self.disc(paint.mix(colour, paint.NIGHT, 0.6), Vector2(start).lerp(end, hole / holes), 2.6)

    def _at(self, point: Point | Vector2) -> Vector2:
        return self._origin + Vector2(point[0], -point[1]).rotate_rad(-self.tilt) * self._scale


def _draw_ruler(surface: Surface, origin: Vector2, scale: float, x_mm: float) -> None:
    surface.fill(paint.FLOOR, (0, origin.y, surface.get_width(), surface.get_height()))
    first = math.ceil((x_mm - _AXLE_MM) / _TICK_MM) * _TICK_MM
    for mm in range(first, first + _VIEW_MM, _TICK_MM):
        x, is_labelled = origin.x + (mm - x_mm) * scale, mm % _LABEL_MM == 0
        surface.fill(paint.EDGE, (x - 1, origin.y, 3, (12 if is_labelled else 5) * scale))
        if is_labelled and 25 * scale < x < surface.get_width() - 25 * scale:
            label = f"{mm // 10} cm"
            paint.text(surface, label, 14 * _OVERSAMPLING, paint.EDGE, midtop=(x, origin.y + 16 * scale))


def _draw_body(pen: _Pen, shoulder: Point) -> None:
    front = SHOULDER_AHEAD_MM
    pen.bar(paint.WHITE, (front - 12, 3), (front + 2, 3), 6)  # the skid
    pen.beam(_FRAME, (front - 4, 10), shoulder)
    pen.beam(_FRAME, (-28, _WHEEL_MM), (front - 4, _WHEEL_MM))
    pen.block(paint.SUN, -26, 33, 88, 92)
    pen.block(paint.NIGHT, -12, 58, 24, 80)
    pen.block(paint.MINT, -9, 61, 21, 77)
    for x in (52, 75):
        for colour, ahead, radius in ((paint.NIGHT, 0, 14), (paint.WHITE, 0, 12), (paint.NIGHT, 4, 6)):
            pen.disc(colour, (x + ahead, 92), radius)
    pen.bar(paint.NIGHT, (62, 62), (84, 65), 3)


def _draw_wheel(pen: _Pen, turn: float) -> None:
    hub = Vector2(0, _WHEEL_MM)
    pen.disc(_TYRE, hub, _WHEEL_MM)
    pen.disc(paint.WHITE, hub, 0.64 * _WHEEL_MM)
    for third in range(3):
        pen.disc(_TYRE, hub + Vector2(0.36 * _WHEEL_MM, 0).rotate_rad(third * math.tau / 3 - turn), 3.4)


def _draw_arm(pen: _Pen, shoulder: Point, elbow: Point, tip: Point) -> None:
    pen.beam(paint.LILAC, elbow, tip)
    pen.beam(paint.SKY, shoulder, elbow)
    for motor in (shoulder, elbow):
        for colour, radius in ((paint.WHITE, 13), (paint.CORAL, 8), (paint.NIGHT, 2.6)):
            pen.disc(colour, motor, radius)
    pen.disc(paint.MINT if pen.tilt else paint.WHITE, tip, 7)  # green while it grips
