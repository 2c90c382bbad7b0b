"""LEGO's sensors, at the sites of a MuJoCo model. Each looks along its site's x axis, and a gyro turns about its z."""

from __future__ import annotations

import math
from typing import Any

import mujoco
import numpy as np

from hw.senses import COLOUR_SENSOR_USES, COLOURS, NO_ECHO_CM
from hw.support.errors import UserError
from sim.floor import RGB, brightness, colour_at, floor_of
from sim.ranging import ir_reading, ray_brightness, ray_weights
from sim.rigid import SensorModelConfig
from sim.rigid.parts import Bumper
from sim.rigid.room import CARPET, FLOOR
from sim.rng import generator, normal, uniform
from sim.senses import LAMP_HALF_MM, MOST_DEG_S, ROOM_PERCENT, as_second_reads

RANGE_SITES, LIGHT_SITES, GYRO_SITE = ("range", "range2"), ("light", "light2"), "gyro"
BUMPER_JOINTS = ("bumper", "bumper2")
_PARTS = {
    "bumper": ("joint", "bumper"),
    "range": ("site", "range"),
    "gyro": ("site", GYRO_SITE),
    **dict.fromkeys(COLOUR_SENSOR_USES, ("site", "light")),
}
LIGHT_HEIGHT_M = 0.008  # where a colour sensor reads as the settings say
_RAYS = 17  # in a level fan
_FARTHEST_M = NO_ECHO_CM / 100
_NEAREST_ECHO_CM = 3.0
_SIGMAS_TO_HALF_POWER = math.sqrt(2 * math.log(2))
_SQUARE_COS = 0.1  # two walls that are nearer to a right angle than this send sound back
_DARKEST, _BRIGHTEST = 0.7, 1.2  # of the walls round a varied robot
_HALF_LIGHT_M = 0.012  # lifted by this, a colour sensor gets half of its light back
_FARTHEST_COLOUR_M = 0.025
_LAMP_HEIGHT_M = 0.06


class Senses:
    """See `sim.surroundings`."""

    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        config: SensorModelConfig,
        arena: str | dict[str, Any] | None,
        seed: int,
        varied_walls: bool,
    ) -> None:
        self._model, self._data, self._config, self._floor = model, data, config, floor_of(arena or "empty")
        self._sites = {model.site(n).name: (data.site(n), int(model.site_bodyid[n])) for n in range(model.nsite)}
        joints = [model.joint(number).name for number in range(model.njnt)]
        self.bumpers = [Bumper(data, name) if name in joints else None for name in BUMPER_JOINTS]
        for sense in config.senses.names:
            kind, name = _PARTS.get(sense.rstrip("2"), ("", ""))
            name += "2" * sense.endswith("2")
            if kind and name not in (joints if kind == "joint" else self._sites):
                raise UserError(f'The task reads the sense {sense}, so the model needs a <{kind} name="{name}"/>.')
        self._names = [model.geom(number).name for number in range(model.ngeom)]
        walls = generator(seed, "walls")
        self._albedo = [
            _DARKEST + (_BRIGHTEST - _DARKEST) * uniform(walls) if varied_walls else 1.0 for _ in self._names
        ]
        sigma = math.radians(config.ir.ir_beam_deg) / _SIGMAS_TO_HALF_POWER
        # A flat wall is lost at the slant: the cone's edge then meets it at more than the angle that still echoes.
        cone = math.radians(min(config.echo.ultrasonic_cone_deg, 0.6 * config.echo.ultrasonic_slant_deg))
        self._echo_cos = math.cos(math.radians(config.echo.ultrasonic_slant_deg) - cone)
        beam = np.linspace(-1, 1, _RAYS) * min(1.2, 2 * sigma)
        self._ir_weights = ray_weights(config.ir, beam.tolist(), np.exp(-0.5 * (beam / sigma) ** 2).tolist())
        angles = np.concatenate([beam, np.linspace(-cone, cone, _RAYS)])
        self._fans = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(angles))])
        self._hit, self._metres = np.zeros(len(angles), np.int32), np.zeros(len(angles))
        self._normals = np.zeros(3 * len(angles))
        self.has_gyro = "gyro" in config.senses.names
        self._rngs = {name: generator(seed, name) for name in (*RANGE_SITES, "light")}
        self._echo_lost, self._turn, self._gyro_axes = [False, False], [0.0, 0.0], [0.0] * 9
        self.changing = {"rngs": self._rngs, "lost": self._echo_lost, "turn": self._turn, "axes": self._gyro_axes}

    def pressed(self, which: int) -> bool:
        bumper = self.bumpers[which]
        return bumper is not None and bumper.pressed()

    def ranges(self, which: int, since_s: float) -> tuple[int, float]:
        (site, body), rng = self._sites[RANGE_SITES[which]], self._rngs[RANGE_SITES[which]]
        rays, found = self._fans @ site.xmat.reshape(3, 3).T, (self._hit, self._metres, self._normals)
        mujoco.mj_multiRay(self._model, self._data, site.xpos, rays.ravel(), None, True, body, *found, len(rays), 1e9)
        normals = self._normals.reshape(-1, 3)
        metres, square_on = self._metres.tolist(), np.abs((rays * normals).sum(axis=1)).tolist()
        echo_m = self._echo_m(metres[_RAYS:], square_on[_RAYS:], rays[_RAYS:], normals[_RAYS:])
        return self._ir_percent(metres, square_on, rng), self._as_heard(which, echo_m, since_s, rng)

    def reflected(self, which: int) -> int:
        config, (geom, metres, x_mm, y_mm) = self._config.reflected, self._spot(which)
        if geom < 0 or self._names[geom] == CARPET:
            return self._as_read(0.0)
        if self._names[geom].startswith(FLOOR):
            share = brightness(self._floor, x_mm, y_mm, config.light_spot_mm * max(0.5, metres / LIGHT_HEIGHT_M))
        else:
            share = float(self._model.geom_rgba[geom, 0])  # its lamp is red
        percent = config.tape_percent + share * (config.floor_percent - config.tape_percent)
        if which:
            percent = as_second_reads(self._config.senses, percent)
        return self._as_read(percent / (1 + (max(0.0, metres - LIGHT_HEIGHT_M) / _HALF_LIGHT_M) ** 2))

    def colour(self, which: int) -> int:
        geom, metres, x_mm, y_mm = self._spot(which)
        if geom < 0 or metres > _FARTHEST_COLOUR_M or self._names[geom] == CARPET:
            return COLOURS.index("none")
        if self._names[geom].startswith(FLOOR):
            return colour_at(self._floor, x_mm, y_mm)
        rgb = 255 * self._model.geom_rgba[geom, :3]
        return min(range(1, len(COLOURS)), key=lambda colour: math.dist(rgb, RGB[colour]))

    def ambient(self, which: int) -> int:
        (site, body), percent = self._sites[LIGHT_SITES[which]], ROOM_PERCENT
        if self._floor.lamp:
            to_lamp = np.array([*self._floor.lamp, 1000 * _LAMP_HEIGHT_M]) / 1000 - site.xpos
            metres = max(0.001, float(np.linalg.norm(to_lamp)))
            in_shadow = 0 <= self._ray(site, to_lamp / metres, body) < metres - 0.001
            square_on = 0.0 if in_shadow else max(0.0, float(site.xmat[::3] @ to_lamp) / metres)
            percent += 100 * square_on / (1 + (1000 * metres / LAMP_HALF_MM) ** 2)
        return self._as_read(percent)

    def turn(self, since_s: float) -> tuple[int, int]:
        return round(self._turn[0]), round(max(-MOST_DEG_S, min(MOST_DEG_S, self._turn[1])))

    def zero_gyro(self) -> None:
        if self.has_gyro:
            self._turn[:], self._gyro_axes[:] = (0.0, 0.0), self._sites[GYRO_SITE][0].xmat.tolist()

    def follow_turn(self, seconds: float) -> None:
        old, new = self._gyro_axes, self._sites[GYRO_SITE][0].xmat.tolist()
        along, aside = (new[0] * old[axis] + new[3] * old[3 + axis] + new[6] * old[6 + axis] for axis in (0, 1))
        deg_s = math.degrees(math.atan2(aside, along)) / seconds + self._config.gyro.gyro_drift_deg_s
        self._turn[:], self._gyro_axes[:] = (self._turn[0] + deg_s * seconds, deg_s), new

    def _ir_percent(self, metres: list[float], square_on: list[float], rng: list[int]) -> int:
        ir, light = self._config.ir, 0.0
        for weight, distance, cos, geom in zip(self._ir_weights, metres, square_on, self._hit.tolist()):
            if distance > 0.0 and cos > 0.0:
                light += weight * self._albedo[geom] * ray_brightness(ir, 0.001 / distance, cos)
        return ir_reading(ir, rng, light)

    def _echo_m(self, metres: list[float], square_on: list[float], rays: Any, normals: Any) -> float:
        """From a surface that faces a ray nearly square on, or from an inside corner between two rays."""
        echoes = [distance for distance, cos in zip(metres, square_on) if distance >= 0.0 and cos >= self._echo_cos]
        for ray in np.flatnonzero(np.abs((normals[1:] * normals[:-1]).sum(axis=1)) < _SQUARE_COS).tolist():
            one, other = metres[ray : ray + 2]
            between = other * rays[ray + 1] - one * rays[ray]
            if (
                0.0 < 0.9 * max(one, other) < min(one, other)
                and normals[ray] @ between > 0 > normals[ray + 1] @ between
            ):
                echoes.append(max(one, other))
        return min(echoes, default=_FARTHEST_M)

    def _as_heard(self, which: int, metres: float, since_s: float, rng: list[int]) -> float:
        """Echoes are lost in runs, as in the logs of real robots."""
        config, rate = self._config.echo, self._config.echo.echo_loss_rate
        if uniform(rng) >= math.exp(-since_s / (config.echo_loss_s * (1 - rate))):
            self._echo_lost[which] = uniform(rng) < rate
        if self._echo_lost[which] or metres >= _FARTHEST_M:
            return NO_ECHO_CM
        return round(max(_NEAREST_ECHO_CM, min(NO_ECHO_CM, 100 * metres + config.ultrasonic_noise_cm * normal(rng))), 1)

    def _spot(self, which: int) -> tuple[int, float, float, float]:
        """The shape that a colour sensor's lamp falls on, how far that is, and the spot's x and y in millimetres."""
        site, body = self._sites[LIGHT_SITES[which]]
        way = site.xmat[::3].copy()
        metres = self._ray(site, way, body)
        x_mm, y_mm, _ = (1000 * (site.xpos + metres * way)).tolist()
        return int(self._hit[0]), metres, x_mm, y_mm

    def _ray(self, site: Any, way: Any, body: int) -> float:
        return mujoco.mj_ray(self._model, self._data, site.xpos, way, None, True, body, self._hit[:1])

    def _as_read(self, percent: float) -> int:
        return round(max(0.0, min(100.0, percent + self._config.reflected.noise_percent * normal(self._rngs["light"]))))
