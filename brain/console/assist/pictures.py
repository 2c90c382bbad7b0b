"""Draws the first copy of a world in the console."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pygame
from pygame import Rect, Surface, Vector2

from brain.assist.settings import ENVIRONMENT
from brain.assist.worlds import lander_body as lander
from brain.assist.worlds import reach
from brain.assist.worlds.base import WorldBatch
from brain.console import paint
from brain.console.arena import ArenaPanel
from brain.neural.network import Array
from robot.client import Step

if TYPE_CHECKING:  # they load numba
    from brain.assist.worlds.environment import Environment
    from brain.assist.worlds.lander import Lander
    from brain.assist.worlds.rover import Rover

PICTURE_SIZE = (826, 560)
_TRAIL_STEPS = 400
_MOON, _SPACE = (176, 182, 208), (8, 11, 28)


class WorldPicture(ABC):
    """`stick_layout` has a row for each of the pad's x, y, x2 and y2, and a column for each of the world's axes."""

    stick_layout: Array
    hint: str

    def __init__(self, world: WorldBatch) -> None:
        self.world = world
        self.begin()

    def begin(self) -> None:
        """A new episode starts."""
        self.action = np.zeros(len(self.world.axes))
        self.trail: list[Array] = []

    def see(self, action: Array, glide_s: float = 0.0) -> None:
        """A step was made. A picture may take `glide_s` to show it."""
        self.action, self.trail = action, [*self.trail[-_TRAIL_STEPS:], self.world.observations[0].copy()]

    @abstractmethod
    def draw(self, surface: Surface) -> None: ...


class LanderPicture(WorldPicture):
    world: Lander
    stick_layout = np.array([[0, 1], [1, 0], [0, 0], [0, 0]])
    hint = "Up fires the engine; left and right lean. Land between the flags."
    _STARS = np.random.default_rng(0).random((70, 2))

    def draw(self, surface: Surface) -> None:
        sky = surface.subsurface(paint.card(surface))
        sky.fill(_SPACE)
        self._size = sky.get_size()
        for star in self._STARS * self._size:
            pygame.draw.circle(sky, paint.GREY, star, 1)
        ground = zip(np.linspace(0, lander.WIDTH_M, lander.GROUND_POINTS), self.world.ground_m[0])
        pygame.draw.polygon(sky, _MOON, [self._pixel(point) for point in [(0, 0), *ground, (lander.WIDTH_M, 0)]])
        for side in (-1, 1):
            x_m = (self.world.pad_x[0] + side * lander.PAD_HALF_WIDTH + 1) * lander.WIDTH_M / 2
            foot = self._pixel((np.clip(x_m, 0.05, lander.WIDTH_M - 0.05), lander.PAD_HEIGHT_M))
            pygame.draw.line(sky, paint.WHITE, foot, foot - (0, 46), 2)
            pygame.draw.polygon(sky, paint.SUN, [foot - (0, 46), foot - (side * 24, 38), foot - (0, 30)])
        paint.line(sky, paint.EDGE, [(x, y) for x, y in map(self._pixel, map(lander.place_m, self.trail))])
        self._draw_lander(sky)

    def _draw_lander(self, sky: Surface) -> None:
        observation, (main, side) = self.world.observations[0], self.action
        angle, place = observation[lander.ANGLE], lander.place_m(observation)

        def placed(*points: tuple[float, float]) -> list[Vector2]:
            return [self._pixel(Vector2(point).rotate_rad(angle) + place) for point in points]

        if main > 0:
            pygame.draw.polygon(sky, paint.SUN, placed((-0.25, -0.33), (0.25, -0.33), (0, -1.1 - 0.8 * main)))
        if abs(side) > lander.SIDE_DEAD_BAND:
            nozzle = -0.5 * np.sign(side)
            pygame.draw.polygon(sky, paint.SUN, placed((nozzle, 0.5), (nozzle, 0.25), (nozzle - 0.7 * side, 0.38)))
        for out in (-1, 1):
            pygame.draw.lines(sky, paint.WHITE, False, placed((0.5 * out, 0), (0.78 * out, -0.2), (0.9 * out, -0.6)), 4)
        pygame.draw.polygon(sky, paint.LILAC, placed(*lander.HULL))
        pygame.draw.circle(sky, paint.NIGHT, placed((0, 0.17))[0], 8)

    def _pixel(self, metres: Sequence[float] | Vector2) -> Vector2:
        width, height = self._size
        return Vector2(metres[0] / lander.WIDTH_M * width, height * (1 - metres[1] / lander.HEIGHT_M))


class ArmPicture(WorldPicture):
    world: reach.Reach
    stick_layout = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 0], [0, 0, 1]])
    hint = "Left stick or arrows: over the table. Right stick or W and S: height."
    _PIXELS_PER_M = 500
    # For each view, the screen's right and down in the arm's forward, left and up.
    _FROM_ABOVE, _FROM_THE_SIDE = np.array([[0, -1], [-1, 0], [0, 0]]), np.array([[1, 0], [0, 0], [0, -1]])

    def draw(self, surface: Surface) -> None:
        height = surface.get_height()
        self._draw_view(surface.subsurface(0, 0, 310, height), "From above", self._FROM_ABOVE, 155)
        self._draw_view(
            surface.subsurface(320, 0, surface.get_width() - 320, height), "From the side", self._FROM_THE_SIDE, 55
        )

    def _draw_view(self, surface: Surface, title: str, view: Array, base_x: int) -> None:
        area, world = paint.card(surface, title), self.world
        base = np.array([base_x, area.bottom - 50])

        def pixels(points: Array | list[Array]) -> Any:
            return (base + self._PIXELS_PER_M * np.asarray(points) @ view).tolist()

        table = area if view is self._FROM_ABOVE else Rect(area.left, base[1], area.width, 50)
        pygame.draw.rect(surface, paint.EDGE, table, border_radius=8)
        links = pixels([np.zeros(3), *world.arms.joints[0], world.arms.tool[0]])
        for start, end, width in zip(links, links[1:], (40, 36, 34, 32, 30, 28, 24, 12)):
            for point in np.linspace(start, end, 40):
                pygame.draw.circle(surface, paint.GREY, point, width / 2)
        for joint in links[1:-1]:
            pygame.draw.circle(surface, paint.WHITE, joint, 11)
        wants_red = isinstance(world, reach.TwoGoals) and world.wants_red[0]
        colours = (paint.CORAL, paint.MINT) if wants_red else (paint.MINT, paint.CORAL)
        radius = reach.GOAL_RADIUS_M * self._PIXELS_PER_M
        if isinstance(world, reach.TwoGoals):
            pygame.draw.circle(surface, colours[1], pixels(world.other_goal[0]), radius, 2)
        pygame.draw.circle(surface, colours[0], pixels(world.goal[0]), radius, 5)
        paint.text(surface, "goal", 14, colours[0], True, midleft=tuple(np.add(pixels(world.goal[0]), (radius + 4, 0))))
        paint.line(surface, paint.SKY, pixels(np.reshape([seen[:3] for seen in self.trail], (-1, 3))))
        pygame.draw.circle(surface, paint.SUN, links[-1], 8)


class RoverPicture(WorldPicture):
    world: Rover
    stick_layout = np.array([[0, -1], [1, 0], [0, 0], [0, 0]])
    hint = "Drive for half a minute without hitting anything."

    def begin(self) -> None:
        super().begin()
        self._arena = ArenaPanel(self.world.settings)
        self.see(self.action)

    def see(self, action: Array, glide_s: float = 0.0) -> None:
        self._arena.see(Step((), self.world.reading(0), self.world.pose(0)), glide_s)

    def draw(self, surface: Surface) -> None:
        self._arena.draw(surface)


class EnvironmentPicture(WorldPicture):
    world: Environment
    hint = "Left and right work its first action, up and down its second; the right stick the next two."

    def __init__(self, world: WorldBatch) -> None:
        super().__init__(world)
        self.stick_layout, self._env = np.eye(4, len(world.axes)), self.world.envs[0].unwrapped
        self._draws = "rgb_array" in self._env.metadata.get("render_modes", ())
        self._env.render_mode = "rgb_array" if self._draws else None

    def draw(self, surface: Surface) -> None:
        area = paint.card(surface)
        if not self._draws:
            paint.text(surface, "This environment draws no picture.", 16, paint.GREY, center=area.center)
            return
        paint.picture(surface, area, self._env.render())


PICTURES: dict[str, type[WorldPicture]] = {
    "lander": LanderPicture,
    "reach": ArmPicture,
    "reach2": ArmPicture,
    "green-red": ArmPicture,
    "rover": RoverPicture,
    ENVIRONMENT: EnvironmentPicture,
}
