"""The arm's world: the arm, the bag that it holds, and the objects that have fallen onto the scale."""

from __future__ import annotations

from collections.abc import Sequence

import pygame
from pygame import Rect, Surface, Vector2, Vector3

from brain.console import paint
from brain.console.world import WorldPanel
from hw.arm import AXES, ArmConfig
from hw.support.config import fill
from hw.support.settings import Settings
from robot.client import Step

_OBJECTS = (paint.CORAL, paint.SUN, paint.MINT, paint.SKY, paint.LILAC)
_ARM, _BAG = (58, 132, 235), (236, 240, 252)
_MAX_DRAWN = 24
_SWING_PIXELS = 80


class BagPanel(WorldPanel):
    """Seen from the front: Y runs to the right, Z up, and X towards the viewer."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        arm = fill(ArmConfig, settings)
        self._objects = arm.num_objects
        self._scale = _SWING_PIXELS / max([3 * arm.level_step_mm, *map(abs, arm.workspace_mm)])
        # The arm's offset and the objects left, before the last step and after each of its moves.
        self._keyframes = [(Vector3(), self._objects)]

    def see(self, step: Step, show_s: float = 0.0) -> None:
        reading = step.reading
        frames = [(self._keyframes[-1][0], reading.objects_left + sum(reading.falls))]
        for move, fallen in zip(step.command[1] if reading.falls else (), reading.falls):
            frames.append((Vector3(move[:3]), frames[-1][1] - fallen))
        if not reading.falls:
            frames.append((Vector3(reading.offset_mm), reading.objects_left))
        self._keyframes = frames
        self._start_glide(show_s)

    def draw(self, surface: Surface) -> None:
        offset, left, lag = self._now()
        place = "   ".join(f"{axis} {mm:+.0f}" for axis, mm in zip(AXES, offset))
        area = paint.card(surface, "The arm and the bag", place + " mm")
        home = Vector2(area.centerx + 50, area.top + 0.27 * area.height)
        hand = home + Vector2(offset.y - 0.4 * offset.x, 0.3 * offset.x - 0.7 * offset.z) * self._scale
        scale = Rect(home.x - 140, area.bottom - 30, 280, 30)
        paint.pill(surface, scale, f"{self._objects - left} of {self._objects} are out", paint.EDGE)
        _draw_objects(surface, Vector2(scale.centerx, scale.top - 9), range(left, self._objects), 12)
        _draw_arm(surface, Vector2(home.x - 256, area.bottom), hand, 0.56 * area.height)
        bag = Rect(0, 0, 104, 104)
        bag.midtop = round(hand.x - 0.3 * lag * self._scale), round(hand.y + 22)
        pygame.draw.polygon(surface, _BAG, [hand, (bag.left + 14, bag.top + 20), (bag.right - 14, bag.top + 20)])
        paint.box(surface, bag, _BAG, 44)
        _draw_objects(surface, Vector2(bag.centerx, bag.bottom - 24), range(left), 4)
        pygame.draw.circle(surface, paint.SUN, hand, 11)

    def _now(self) -> tuple[Vector3, int, float]:
        """The offset, the objects left, and how far the present move goes to the right."""
        frames = self._keyframes
        reached = (len(frames) - 1) * self._share_glided()
        if reached >= len(frames) - 1:
            return *frames[-1], 0.0
        (start, left), (end, _) = frames[int(reached)], frames[int(reached) + 1]
        return start.lerp(end, reached % 1), left, end.y - start.y


def _draw_arm(surface: Surface, foot: Vector2, hand: Vector2, limb: float) -> None:
    shoulder = foot - (0, 110)
    half = (hand - shoulder) / 2
    elbow = shoulder + half + half.normalize().rotate(-90) * max(0.0, limb**2 - half.length_squared()) ** 0.5
    paint.box(surface, Rect(foot.x - 40, shoulder.y, 80, 110), paint.EDGE, 14)
    for start, end, width in ((shoulder, elbow, 34), (elbow, hand, 24)):
        paint.bar(surface, _ARM, start, end, width)
        pygame.draw.circle(surface, _ARM, start, width / 2 + 10)
        pygame.draw.circle(surface, paint.NIGHT, start, 9)


def _draw_objects(surface: Surface, bottom: Vector2, numbers: Sequence[int], in_a_row: int) -> None:
    numbers = numbers[: min(_MAX_DRAWN, 4 * in_a_row)]
    for place, number in enumerate(numbers):
        row, column = divmod(place, in_a_row)
        across = column - (min(in_a_row, len(numbers) - row * in_a_row) - 1) / 2
        area = Rect(bottom.x + 19 * across - 9, bottom.y - 18 * row - 9, 18, 18)
        paint.box(surface, area, _OBJECTS[number % len(_OBJECTS)], 9)
