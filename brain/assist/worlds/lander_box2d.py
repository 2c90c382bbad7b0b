"""Gymnasium's Box2D lander with the pad moved to a random place. All play and all scores happen here."""

from __future__ import annotations

from typing import Any

import numpy as np

from brain.assist.worlds import lander_body as body
from brain.assist.worlds.base import CRASH, MISSED, RUNNING, SUCCESS
from brain.assist.worlds.lander import Lander
from brain.assist.worlds.lander_body import ANGLE, LEFT_LEG, PAD_HALF_WIDTH, RIGHT_LEG, X, Y
from brain.neural.network import Array
from hw.support.cli import require_extra
from hw.support.settings import Settings

_LANDED_HEIGHT = 0.01
_STEPS_TO_LAND = 50
_SOLVER_ITERATIONS = 180, 60  # Gymnasium's, for velocities and for positions


class Box2DLander(Lander):
    """Success is to fall asleep between the flags, or to stay down there for 50 steps, once on both legs."""

    def __init__(self, settings: Settings, count: int, rng: np.random.Generator) -> None:
        require_extra("lander", "Box2D")
        from gymnasium.envs.box2d.lunar_lander import LunarLander

        super().__init__(settings, count, rng)
        self.games: list[Any] = [LunarLander(continuous=True) for _ in range(count)]
        self._outcomes = np.full(count, RUNNING)
        self._steps_down = np.zeros(count, int)
        self._stood = np.zeros(count, bool)

    def reset(self, which: Array) -> None:
        super().reset(which)
        for copy in which:
            game = self.games[copy]
            self.observations[copy] = game.reset(seed=int(self.rng.integers(2**31)))[0]
            game.world.DestroyBody(game.moon)
            game.moon = game.world.CreateStaticBody()
            points = list(zip(np.linspace(0, body.WIDTH_M, body.GROUND_POINTS).tolist(), self.ground_m[copy].tolist()))
            for edge in zip(points, points[1:]):
                game.moon.CreateEdgeFixture(vertices=edge, density=0, friction=0.1)
        self._outcomes[which], self._steps_down[which], self._stood[which] = RUNNING, 0, False

    def step(self, actions: Array, sticks: Array) -> tuple[Array, Array]:
        scatter = self.rng.uniform(-body.MAX_SCATTER_M, body.MAX_SCATTER_M, (self.count, 2))
        running = np.flatnonzero(self._outcomes == RUNNING)
        games = [self.games[copy] for copy in running.tolist()]
        if games:
            columns = self.observations[running, ANGLE], actions[running], scatter[running]
            self.observations[running] = list(map(_advance, games, *(column.tolist() for column in columns)))
        hull_hit, asleep = np.zeros((2, self.count), bool)
        hull_hit[running] = [game.game_over for game in games]
        asleep[running] = [not game.lander.awake for game in games]
        over_pad = abs(self.pad_x - self.observations[:, X]) <= PAD_HALF_WIDTH
        down = over_pad & (self.observations[:, Y] <= _LANDED_HEIGHT)
        self._steps_down = (self._steps_down + 1) * down
        self._stood = down & (self._stood | self.observations[:, [RIGHT_LEG, LEFT_LEG]].all(axis=1))
        landed = (asleep & over_pad) | (self._stood & (self._steps_down >= _STEPS_TO_LAND))
        crashed = hull_hit | (abs(self.observations[:, X]) >= 1)
        outcomes = np.where(crashed, CRASH, np.where(landed, SUCCESS, np.where(asleep, MISSED, RUNNING)))
        self._outcomes[running] = outcomes[running]
        return self.costs(self._outcomes), self._outcomes.copy()


def _advance(game: Any, angle: float, action: list[float], scatter: list[float]) -> tuple[float, ...]:
    """A step of the game's bodies, and the observation. The game's own `step` does the same in twice the time."""
    hull, (right_leg, left_leg) = game.lander, game.legs
    impulse_x, impulse_y, turning = body.engine_impulse(angle, action[0], action[1], scatter)
    if impulse_x or impulse_y:
        hull.ApplyLinearImpulse((impulse_x, impulse_y), hull.position, True)
        hull.ApplyAngularImpulse(turning, True)
    game.world.Step(body.STEP_S, *_SOLVER_ITERATIONS)
    place, speed = hull.position, hull.linearVelocity
    motion = body.observed(place.x, place.y, speed.x, speed.y, hull.angle, hull.angularVelocity)
    return *motion, right_leg.ground_contact, left_leg.ground_contact
