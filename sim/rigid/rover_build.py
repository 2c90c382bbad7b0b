"""The rover as rigid bodies: a brick on two tyres and a ball, behind a sliding bumper. x is ahead of its axle."""

from __future__ import annotations

import math

from hw.support.config import fill
from hw.support.settings import Settings
from sim.arena import start_of
from sim.rigid import RigidRoverConfig, RoverShapeConfig
from sim.rigid.parts import LARGE
from sim.rigid.senses import LIGHT_HEIGHT_M, LIGHT_SITES, RANGE_SITES
from sim.rigid.world import Build

WHEELS = ("left", "right")
_TYRE_WIDTH_M, _TYRE_KG, _BUMPER_KG, _BALL_M = 0.028, 0.025, 0.02, 0.009
_BALL_FRICTION = 0.04  # a ball that rolls, as one that slides
_WEIGHT_BEHIND, _WEIGHT_UP_M = 0.27, 0.05  # its centre of mass: a share of the tail, and a height
_RANGE_UP_M = 0.07
_UNDERSIDE_M, _TOP_M = 0.015, 0.11


def rover_build(settings: Settings) -> Build:
    config = fill(RigidRoverConfig, settings)
    shape, senses = config.shape, config.sensors.senses.names
    nose, tail, half_track = shape.nose_mm / 1000, shape.tail_mm / 1000, shape.wheels.track_mm / 2000
    half_width, half_body = half_track + _TYRE_WIDTH_M / 2 + 0.002, max(0.01, half_track - 0.016)
    radii = [shape.wheels.wheel_diameter_mm / 2000 * (1 + side * shape.wheel_mismatch / 2) for side in (1, -1)]
    kg = config.weight.robot_mass_g / 1000 - 2 * _TYRE_KG - _BUMPER_KG
    front, back, up = nose - 0.015, 0.008 - tail, _TOP_M - _UNDERSIDE_M
    sides = front - back, 2 * half_body, up
    inertia = " ".join(str(kg * (sum(side**2 for side in sides) - own**2) / 16) for own in sides)
    tyres = [
        f"""<body pos="0 {side * half_track} {radius}"><joint name="{name}" axis="0 1 0"/>
        <geom type="ellipsoid" size="{radius} {_TYRE_WIDTH_M / 2} {radius}" mass="{_TYRE_KG}"
              friction="{config.weight.rubber_friction}"/></body>"""
        for name, side, radius in zip(WHEELS, (1, -1), radii)
    ]
    bumpers = [_bumper("bumper", nose, half_width)] + [_bumper("bumper2", -tail, half_body)] * ("bumper2" in senses)
    mjcf = f"""<mujoco><compiler angle="degree"/>
      <default><geom contype="0" friction="{config.weight.plastic_friction}"/></default>
      <worldbody><body><freejoint/>
        <inertial pos="{-_WEIGHT_BEHIND * tail} 0 {_WEIGHT_UP_M}" mass="{kg}" diaginertia="{inertia}"/>
        <geom type="box" pos="{(front + back) / 2} 0 {_UNDERSIDE_M + up / 2}"
              size="{sides[0] / 2} {half_body} {up / 2}"/>
        <geom pos="{back + 2 * _BALL_M} 0 {_BALL_M}" size="{_BALL_M}" friction="{_BALL_FRICTION}"/>
        {_sites(shape, senses, max(_RANGE_UP_M, 2 * max(radii) + 0.01))}{"".join(tyres + bumpers)}
      </body></worldbody></mujoco>"""
    return Build(
        mjcf,
        motors=dict.fromkeys(WHEELS, LARGE),
        weight=config.weight,
        sensors=config.sensors,
        bumper_force_n=shape.bumper_force_n,
        arena=config.arena,
        start=start_of(config.arena, shape.light_ahead_mm, shape.light_left_mm),
        reach_mm=1000 * math.hypot(max(nose, tail), half_width),
    )


def _bumper(name: str, face: float, half_width: float) -> str:
    way = math.copysign(1, face)
    return f"""<body pos="{face - way * 0.004} 0 0.04"><joint name="{name}" type="slide" axis="{-way} 0 0"/>
      <geom type="box" size="0.004 {half_width} 0.012" mass="{_BUMPER_KG}"/></body>"""


def _sites(shape: RoverShapeConfig, senses: list[str], range_up: float) -> str:
    sites, out = ['<site name="gyro"/>'], (shape.nose_mm - shape.range_setback_mm) / 1000
    for name, degrees in zip(RANGE_SITES, (shape.range_facing_deg, shape.range2_facing_deg)):
        x, y = out * math.cos(math.radians(degrees)), out * math.sin(math.radians(degrees))
        sites.append(f'<site name="{name}" pos="{x} {y} {range_up}" euler="0 0 {degrees}"/>')
    lights = (shape.light_left_mm, shape.light_facing_deg), (shape.light2_left_mm, shape.light2_facing_deg)
    for name, (left_mm, degrees) in zip(LIGHT_SITES, lights):
        faces_down = name.replace("light", "ambient") not in senses
        up, euler = (LIGHT_HEIGHT_M, "0 90 0") if faces_down else (range_up, f"0 0 {degrees}")
        sites.append(f'<site name="{name}" pos="{shape.light_ahead_mm / 1000} {left_mm / 1000} {up}" euler="{euler}"/>')
    return "".join(sites)
