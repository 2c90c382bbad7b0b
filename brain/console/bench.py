"""The arm at its bench, from the front and from above."""

from __future__ import annotations

from collections.abc import Sequence

import pygame
from pygame import Rect, Surface, Vector2, Vector3

from brain.console import paint
from brain.console.world import WorldPanel
from hw.arm import AXES, GRIPPER, INPUT_FIELDS, StepperConfig
from hw.support.config import fill
from hw.support.settings import Settings
from robot.backends import is_real
from robot.client import Step
from sim.bench import Bench, BenchConfig

_BORDER_MM = 22
_TRAIL_STEPS = 60
_X, _Y, _Z = range(3)


class BenchPanel(WorldPanel):
    """Y runs to the left in both views. A twin of the simulator's bench is told each step, so replays are drawn too."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        stepper = fill(StepperConfig, settings)
        self._box, self._has_gripper = stepper.box_mm, GRIPPER in stepper.senses
        self._bench = Bench(BenchConfig() if is_real(settings) else fill(BenchConfig, settings), 0)
        self._trail = [Vector3()]
        self._note, self._bumped = "", False

    def begin_episode(self) -> None:
        self._bench.lay_out()
        self._bench.now.closed, self._trail = False, [Vector3()]

    def see(self, step: Step, show_s: float = 0.0) -> None:
        reading, bench = step.reading, self._bench
        place = Vector3(reading.x_mm or 0, reading.y_mm or 0, reading.z_mm or 0)
        if step.command[:1] == ("put_back",):
            self.begin_episode()
        bench.now.shift_x_mm, bench.now.shift_y_mm = step.truth[:2] if len(step.truth) == 3 else (0.0, 0.0)
        bench.grip(bool(reading.gripping), tuple(place))
        self._trail = [*self._trail[-_TRAIL_STEPS:], place]
        self._bumped = reading.bumped
        self._start_glide(show_s)
        notes = [name for name in ("blocked", "bumped", *INPUT_FIELDS) if getattr(reading, name)]
        notes += [] if reading.weight_g is None else [f"{round(reading.weight_g)} g"]
        self._note = "   ".join([*notes, *[f"{axis} {mm:+.0f}" for axis, mm in zip(AXES, place)]]) + " mm"

    def draw(self, surface: Surface) -> None:
        area, trail = paint.card(surface, "The arm", self._note), self._trail
        trail = [*trail[:-1], trail[-2:][0].lerp(trail[-1], self._share_glided())]
        x_mm, y_mm, z_mm = (high - low + 2 * _BORDER_MM for low, high in zip(self._box[::2], self._box[1::2]))
        scale = min(area.width / y_mm, (area.height - 8) / (x_mm + z_mm))
        front = Rect(area.left, area.top, area.width, z_mm * scale)
        above = Rect(area.left, front.bottom + 8, area.width, x_mm * scale)
        for view, upward, title in ((front, _Z, "from behind"), (above, _X, "from above")):
            paint.box(surface, view, paint.NIGHT, 8)
            surface.set_clip(view)
            self._draw_view(surface, view, upward, scale, trail)
            surface.set_clip(None)
            paint.text(surface, title, 13, paint.GREY, topleft=(view.left + 8, view.top + 4))

    def _draw_view(self, surface: Surface, view: Rect, upward: int, scale: float, trail: list[Vector3]) -> None:
        bench, now, box = self._bench.config, self._bench.now, self._box
        middle = (Vector3(box[::2]) + Vector3(box[1::2])) / 2
        shift = Vector3(now.shift_x_mm, now.shift_y_mm, 0)

        def at(place: Vector3) -> Vector2:
            return view.center - Vector2((place - middle)[_Y], (place - middle)[upward]) * scale

        def outline(edges: Sequence[float], by: Vector3) -> Rect:
            corner = at(Vector3(edges[1::2]) + by)
            return Rect(corner, at(Vector3(edges[::2]) + by) - corner).inflate(2, 2)

        for solid in bench.solids:
            pygame.draw.rect(surface, paint.EDGE, outline(solid, shift))
        for switch in bench.switches:
            pygame.draw.rect(surface, paint.LILAC, outline(switch, shift), 2)
        floor_mm = (bench.part_mm[_Z] if bench.part_mm else box[4]) - 4
        if bench.pan_mm:
            pygame.draw.rect(surface, paint.EDGE, outline([*bench.pan_mm, floor_mm - 4, floor_mm], shift))
        pygame.draw.rect(surface, paint.GREY, outline(box, Vector3()), 1)
        tool = at(trail[-1])
        if len(trail) > 1:
            pygame.draw.lines(surface, paint.MINT, False, list(map(at, trail)), 2)
        if bench.part_mm:
            part = tool if now.holding else at(Vector3(now.part_x_mm, now.part_y_mm, bench.part_mm[_Z]) + shift)
            pygame.draw.aacircle(surface, paint.CORAL, part, 10)
        if upward == _Z:
            paint.bar(surface, paint.SKY, Vector2(tool.x, view.top), tool - (0, 16 * self._has_gripper), 8)
        if self._has_gripper:
            for side in (-1, 1):
                jaw = tool + (side * (12 if now.closed else 22), 0)
                paint.bar(surface, paint.SUN, jaw - (0, 16), jaw + (0, 8), 5)
                paint.bar(surface, paint.SUN, jaw - (0, 16), tool - (0, 16), 5)
        else:
            pygame.draw.aacircle(surface, paint.CORAL if self._bumped else paint.SUN, tool, 8)
