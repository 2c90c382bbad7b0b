"""The rover's world: the arena with the robot, its beam and its trail, or a real robot's live readings."""

from __future__ import annotations

import functools
import math
from collections import deque
from collections.abc import Collection
from typing import Any, NamedTuple

import pygame
from pygame import Rect, Surface, Vector2

from brain.console import paint
from brain.console.paint import Point
from brain.console.world import WorldPanel
from brain.core.senses import SENSOR
from hw.rover import IR_CM_PER_PERCENT, NO_ECHO_CM, Reading
from hw.rover import SETTINGS as WHEEL_SETTINGS
from hw.senses import COLOURS, extra_fields
from hw.support.config import config, fill, shared
from hw.support.settings import Settings
from robot.client import Step
from sim import rover_world
from sim.arena import CAN_DIAMETER_CM, layout_of, outlines, ramp_bands
from sim.floor import floor_of, shapes_on, shown_pixels
from sim.rigid import FALLS, FIRST_CAN, RoverShapeConfig, is_rigid

_GRID = (215, 222, 242)
_OBSTACLES = ((255, 159, 67), paint.LILAC, (255, 128, 171), paint.SKY)
_RAMP, _TABLE_MARGIN_MM = (176, 122, 60), 180
_TRAIL, _BEAM = (40, 120, 235), (255, 190, 30, 110)
_TRAIL_POINTS, _TRAIL_GAP_MM = 240, 25.0
_JUMP_MM = 500.0  # farther than this in one step, the robot was lifted
_OVERSAMPLING = 3
_UNITS = {"percent": " %", "deg": "°", "deg_s": "°/s", "cm": " cm", "": ""}
_ROVER = {each.name: each for each in (*WHEEL_SETTINGS, *rover_world.SETTINGS, *rover_world.SENSE_SETTINGS)}


@config
class ArenaPanelConfig(NamedTuple):
    arena: str | dict[str, Any] = shared(_ROVER["arena"])
    senses: list[str] = shared(_ROVER["senses"])
    sensor: str = shared(SENSOR)
    robot_radius_mm: float = shared(_ROVER["robot_radius_mm"])
    range_facing_deg: float = shared(_ROVER["range_facing_deg"])
    range_setback_mm: float = shared(_ROVER["range_setback_mm"])
    ir_beam_deg: float = shared(_ROVER["ir_beam_deg"])
    ultrasonic_cone_deg: float = shared(_ROVER["ultrasonic_cone_deg"])
    light_ahead_mm: float = shared(_ROVER["light_ahead_mm"])
    light_left_mm: float = shared(_ROVER["light_left_mm"])
    light2_left_mm: float = shared(_ROVER["light2_left_mm"])


class ArenaPanel(WorldPanel):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.config = config = fill(ArenaPanelConfig, settings)
        self.scale = 1.0  # pixels a millimetre
        self._origin = Vector2()
        self._senses_read = config.senses
        self._shape = fill(RoverShapeConfig, settings) if is_rigid(settings) else None
        self._cans: tuple[tuple[float, ...], tuple[float, ...]] = (), ()  # their places, before the step and after
        self._falls, self._is_down = 0.0, False
        self._arena: str | dict[str, Any] = ""
        self.lay_floor(config.arena)
        self._reading: Reading | None = None
        self._poses: tuple[tuple[float, ...], tuple[float, ...]] = (), ()
        self._trail: deque[Point] = deque(maxlen=_TRAIL_POINTS)
        self._bumps: deque[Point | None] = deque(maxlen=_TRAIL_POINTS)  # each point of the trail ages them

    def lay_floor(self, arena: str | dict[str, Any]) -> None:
        if arena != self._arena:
            self._arena, self._outlines, self._laid = arena, outlines(arena), floor_of(arena)
            self._layout = layout_of(arena)
            self._floor: Surface | None = None

    def see(self, step: Step, show_s: float = 0.0) -> None:
        """The robot glides to its new pose in `show_s`."""
        before, pose = self._poses[1], step.truth[:3]
        cans, falls = step.truth[FIRST_CAN:], step.truth[FALLS] if len(step.truth) > FALLS else 0
        self._cans = self._cans[1] or cans, cans
        self._falls, self._is_down = falls, self._is_down or bool(before and falls > self._falls)
        if pose and (
            not before or math.dist(before[:2], pose[:2]) > _JUMP_MM or step.command[:1] in (("reset",), ("put_back",))
        ):
            before, self._cans, self._is_down = pose, (cans, cans), False
            self._trail.clear()
        if pose and (not self._trail or math.dist(self._trail[-1], before[:2]) > _TRAIL_GAP_MM):
            self._trail.append((before[0], before[1]))
            self._bumps.append(None)
        if pose and step.reading.bumped and not (self._reading and self._reading.bumped):
            self._bumps.append(_ahead(pose, self.config.robot_radius_mm))
        self._reading, self._poses = step.reading, (before, pose)
        self._start_glide(show_s)

    def to_screen(self, x_mm: float, y_mm: float) -> Point:
        return self._origin.x + x_mm * self.scale, self._origin.y - y_mm * self.scale

    def has_overlay(self) -> bool:
        """With one, a real robot's arena is drawn too."""
        return False

    def draw_overlay(self, surface: Surface) -> None:
        """For subclasses: drawn on the floor, under the robot."""

    def draw(self, surface: Surface) -> None:
        pose = self._pose_now()
        on_map = bool(pose) or self.has_overlay()
        area = paint.card(surface, "The robot's world" if on_map else "What the robot senses", self._senses())
        if not on_map:
            self._draw_readings(surface, area)
            return
        floor = self._draw_floor(surface, area)
        self.draw_overlay(surface)
        if pose:
            surface.set_clip(area if self._layout["edge"] else floor)
            self._draw_trail(surface, pose)
            self._draw_cans(surface)
            self._draw_rover(surface, pose)
            surface.set_clip(None)

    def _pose_now(self) -> tuple[float, ...]:
        before, after, share = *self._poses, self._share_glided()
        if share >= 1 or not after:
            return after
        turn = (after[2] - before[2] + math.pi) % math.tau - math.pi
        x, y = Vector2(before[:2]).lerp(after[:2], share)
        return x, y, before[2] + turn * share

    def _range(self) -> tuple[float | None, float]:
        """What the range sensor in use says, in centimetres, and the half-angle of its beam."""
        reading = self._reading if "range" in self._senses_read else None
        if reading and reading.ir_percent is not None and self.config.sensor != "ultrasonic":
            return reading.ir_percent * IR_CM_PER_PERCENT, self.config.ir_beam_deg
        heard = reading and reading.ultrasonic_cm is not None and reading.ultrasonic_cm < NO_ECHO_CM
        return reading.ultrasonic_cm if reading and heard else None, self.config.ultrasonic_cone_deg

    def _senses(self) -> str:
        distance_cm = self._range()[0]
        bumped = "BUMP!   " if self._reading and self._reading.bumped else ""
        bumped = "FALLEN!   " if self._is_down else bumped
        words = [f"{name} {value}" for name, value in _extras_in_words(self._reading, self._senses_read)]
        if "range" in self._senses_read:
            way = "away" if self.config.range_facing_deg else "ahead"
            words.insert(0, "sees nothing" if distance_cm is None else f"sees {distance_cm:.0f} cm {way}")
        return bumped + "   ".join(words[:2])

    def _draw_floor(self, surface: Surface, area: Rect) -> Rect:
        width, height = max(self._outlines[0])
        beyond = 2 * _TABLE_MARGIN_MM * self._layout["edge"]
        self.scale = min(area.width / (width + beyond), area.height / (height + beyond))
        floor = Rect(0, 0, width * self.scale, height * self.scale)
        floor.center = area.center
        self._origin = Vector2(floor.bottomleft)
        if self._floor is None or self._floor.get_size() != floor.size:
            self._floor = self._paint_floor(floor)
        return surface.blit(self._floor, floor)

    def _paint_floor(self, floor: Rect) -> Surface:
        large = Surface(Vector2(floor.size) * _OVERSAMPLING)
        whole, scale = large.get_rect(), self.scale * _OVERSAMPLING
        large.fill(paint.FLOOR)
        for mm in range(0, int(max(whole.size) / scale), 250):
            pygame.draw.line(large, _GRID, (mm * scale, 0), (mm * scale, whole.height), _OVERSAMPLING)
            y = whole.height - mm * scale
            pygame.draw.line(large, _GRID, (0, y), (whole.width, y), _OVERSAMPLING)
        if self._laid.columns:
            picture = pygame.image.frombytes(shown_pixels(self._laid), (self._laid.columns, self._laid.rows), "RGB")
            large.blit(pygame.transform.scale(pygame.transform.flip(picture, False, True), whole.size))
        for rgb, outline in shapes_on(self._laid):
            pygame.draw.polygon(large, rgb, [(x * scale, whole.height - y * scale) for x, y in outline])
        for share, band in [band for ramp in self._layout["ramps"] for band in ramp_bands(ramp)]:
            corners = [(x * scale, whole.height - y * scale) for x, y in band]
            pygame.draw.polygon(large, paint.mix(paint.FLOOR, _RAMP, 0.15 + 0.6 * share), corners)
        if self._laid.lamp:
            lamp = self._laid.lamp[0] * scale, whole.height - self._laid.lamp[1] * scale
            for colour, radius in ((paint.NIGHT, 13), (paint.SUN, 11), (paint.WHITE, 6)):
                pygame.draw.circle(large, colour, lamp, radius * _OVERSAMPLING)
        for number, outline in enumerate(self._outlines[1:]):
            corners = [(x * scale, whole.height - y * scale) for x, y in outline]
            colour = _OBSTACLES[number % len(_OBSTACLES)]
            pygame.draw.polygon(large, colour, corners)
            pygame.draw.polygon(large, paint.mix(colour, paint.NIGHT, 0.3), corners, 2 * _OVERSAMPLING)
        if not self._layout["edge"]:
            pygame.draw.rect(large, paint.GREY, whole, 3 * _OVERSAMPLING)
        return pygame.transform.smoothscale(large, floor.size)

    def _draw_trail(self, surface: Surface, pose: tuple[float, ...]) -> None:
        points = [self.to_screen(*point) for point in (*tuple(self._trail), pose[:2])]
        for first in range(0, len(points), 10):
            colour = paint.mix(paint.FLOOR, _TRAIL, min(1.0, 0.1 + (first + 10) / len(points)))
            paint.line(surface, colour, points[first : first + 11])
        for bump in filter(None, tuple(self._bumps)):
            paint.text(surface, "✸", 22, paint.CORAL, center=self.to_screen(*bump))

    def _draw_cans(self, surface: Surface) -> None:
        share, radius = self._share_glided(), 5 * CAN_DIAMETER_CM * self.scale
        places = [old + share * (new - old) for old, new in zip(*self._cans)]
        for x_mm, y_mm in zip(places[::2], places[1::2]):
            pygame.draw.aacircle(surface, paint.CORAL, self.to_screen(x_mm, y_mm), radius)
            pygame.draw.aacircle(surface, paint.WHITE, self.to_screen(x_mm, y_mm), 0.55 * radius)

    def _draw_rover(self, surface: Surface, pose: tuple[float, ...]) -> None:
        radius_mm = self.config.robot_radius_mm
        distance_cm, half_angle = self._range()
        if distance_cm is not None:
            facing = (*pose[:2], pose[2] + math.radians(self.config.range_facing_deg))
            out_mm = radius_mm - self.config.range_setback_mm
            eye = Vector2(self.to_screen(*_ahead(facing, out_mm)))
            reach = Vector2(10 * distance_cm * self.scale, 0).rotate_rad(-facing[2])
            _draw_beam(surface, [eye, *[eye + reach.rotate(half_angle * part / 4) for part in range(-4, 5)]])
        touching = bool(self._reading and (self._reading.bumped or self._reading.touching))
        if self._shape:
            sprite = _rigid_sprite(self._shape, self.scale, touching)
        else:
            sprite = _rover_sprite(max(6, round(radius_mm * self.scale)), touching)
        turned = pygame.transform.rotozoom(sprite, math.degrees(pose[2]), 1.0)
        turned.set_alpha(110 if self._is_down else 255)
        surface.blit(turned, turned.get_rect(center=self.to_screen(*pose[:2])))
        for field, left_mm in (
            ("light_percent", self.config.light_left_mm),
            ("light2_percent", self.config.light2_left_mm),
        ):
            percent = getattr(self._reading, field, None)
            if percent is not None:  # a spot where the sensor is, as bright as it sees the floor
                beside = (*_ahead(pose, self.config.light_ahead_mm), pose[2] + math.pi / 2)
                spot = self.to_screen(*_ahead(beside, left_mm))
                pygame.draw.aacircle(surface, paint.CORAL, spot, 6)
                pygame.draw.aacircle(surface, paint.mix(paint.NIGHT, paint.WHITE, percent / 100), spot, 4)

    def _draw_readings(self, surface: Surface, area: Rect) -> None:
        """Nobody knows where a real robot is, so it stays put, facing up, with what it senses around it."""
        self.scale = area.height / 1050
        self._origin = Vector2(area.left + area.width * 0.3, area.bottom - 110 * self.scale)
        for cm in (25, 50, 75) if "range" in self._senses_read else ():
            x, y = self.to_screen(0, 10 * cm + self.config.robot_radius_mm - self.config.range_setback_mm)
            pygame.draw.line(surface, paint.EDGE, (x - 100, y), (x + 100, y))
            paint.text(surface, f"{cm} cm", 13, paint.GREY, midright=(x - 108, y))
        surface.set_clip(area)
        self._draw_rover(surface, (0.0, 0.0, math.pi / 2))
        surface.set_clip(None)
        lines = _readings_in_words(self._reading, self._senses_read) if self._reading else []
        for number, (name, value) in enumerate(lines):
            left, top = area.left + area.width * 0.64, area.top + 6 + number * area.height / max(5, len(lines))
            paint.text(surface, name, 13, paint.GREY, topleft=(left, top))
            paint.text(surface, value, 22, bold=True, topleft=(left, top + 17))


def _readings_in_words(reading: Reading, senses: Collection[str]) -> list[tuple[str, str]]:
    lines = _extras_in_words(reading, senses)
    if "range" in senses:
        echo = "no echo" if reading.ultrasonic_cm == NO_ECHO_CM else f"{reading.ultrasonic_cm} cm"
        lines.append(("infrared", "not plugged in" if reading.ir_percent is None else f"{reading.ir_percent} %"))
        lines.append(("ultrasonic", "not plugged in" if reading.ultrasonic_cm is None else echo))
    if "bumper" in senses:
        lines.append(("bumper", "pressed" if reading.bumped or reading.touching else "free"))
    return [*lines, ("left wheel", f"{reading.left_mm:+.0f} mm"), ("right wheel", f"{reading.right_mm:+.0f} mm")]


def _extras_in_words(reading: Reading | None, senses: Collection[str]) -> list[tuple[str, str]]:
    lines = []
    for field in extra_fields(senses):
        value, (name, _, unit) = getattr(reading, field, None), field.partition("_")
        if value is not None:
            lines.append((name, COLOURS[int(value) % len(COLOURS)] if "colour" in name else f"{value:g}{_UNITS[unit]}"))
    return lines


def _ahead(pose: tuple[float, ...], mm: float) -> Point:
    return pose[0] + mm * math.cos(pose[2]), pose[1] + mm * math.sin(pose[2])


def _draw_beam(surface: Surface, corners: list[Vector2]) -> None:
    xs, ys = zip(*corners)
    box = Rect(min(xs), min(ys), max(xs) - min(xs) + 2, max(ys) - min(ys) + 2).clip(surface.get_rect())
    light = Surface(box.size, pygame.SRCALPHA)
    pygame.draw.polygon(light, _BEAM, [corner - box.topleft for corner in corners])
    surface.blit(light, box)


@functools.lru_cache(8)
def _rover_sprite(radius: int, touching: bool) -> Surface:
    """The robot from above, facing right."""
    large = Surface((240, 240), pygame.SRCALPHA)
    pygame.draw.circle(large, paint.CORAL if touching else paint.NIGHT, (120, 120), 112, 0, True, False, False, True)
    for top in (6, 188):
        pygame.draw.rect(large, (58, 62, 84), (52, top, 104, 46), border_radius=16)
    pygame.draw.circle(large, paint.NIGHT, (120, 120), 94)
    pygame.draw.circle(large, paint.SUN, (120, 120), 86)
    pygame.draw.rect(large, paint.NIGHT, (52, 88, 44, 64), border_radius=10)
    pygame.draw.rect(large, paint.MINT, (59, 95, 30, 50), border_radius=6)
    for y in (84, 156):
        pygame.draw.circle(large, paint.NIGHT, (156, y), 38)
        pygame.draw.circle(large, paint.WHITE, (156, y), 32)
        pygame.draw.circle(large, paint.NIGHT, (168, y), 16)
    side = round(2.14 * radius)
    return pygame.transform.smoothscale(large, (side, side))


@functools.lru_cache(8)
def _rigid_sprite(shape: RoverShapeConfig, scale: float, touching: bool) -> Surface:
    """The rigid robot from above, facing right, round the middle of its axle. It is drawn in millimetres."""
    nose, tail, track, wheel = shape.nose_mm, shape.tail_mm, shape.wheels.track_mm, shape.wheels.wheel_diameter_mm
    middle = max(nose, tail, track / 2 + 16) + 2
    large = Surface((2 * middle, 2 * middle), pygame.SRCALPHA)

    def block(colour: tuple[int, ...], back: float, front: float, width: float, left: float = 0.0) -> None:
        pygame.draw.rect(large, colour, (middle + back, middle - left - width / 2, front - back, width), 0, 8)

    for side in (1, -1):
        block((58, 62, 84), -wheel / 2, wheel / 2, 28, side * track / 2)
    block(paint.NIGHT, -tail, nose - 8, track - 26)
    block(paint.SUN, 6 - tail, nose - 18, track - 38)
    block(paint.MINT, 20 - tail, 50 - tail, track / 3)
    block(paint.CORAL if touching else paint.NIGHT, nose - 12, nose, track + 32)
    for side in (1, -1):
        for colour, ahead, radius in ((paint.NIGHT, 45, 22), (paint.WHITE, 45, 18), (paint.NIGHT, 38, 9)):
            pygame.draw.circle(large, colour, (middle + nose - ahead, middle + side * 21), radius)
    return pygame.transform.smoothscale_by(large, max(scale, 8 / middle))
