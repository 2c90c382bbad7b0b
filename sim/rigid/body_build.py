"""A body other than the rover as rigid bodies: a user's MJCF, or the crawler as its building steps describe it."""

from __future__ import annotations

from hw.support.config import fill
from hw.support.settings import Settings
from sim.bodies import MotorKindsConfig, end_stops, is_mjcf
from sim.crawler_world import BENT_DEG, RAISED_DEG, SHOULDER_AHEAD_MM, START_MM, BodyConfig, crawler_ports
from sim.rigid import SensorModelConfig, WeightConfig
from sim.rigid.parts import LARGE, MEDIUM, MotorKind
from sim.rigid.world import Build

_BEAM_KG, _WHEELS_KG = 0.012, 0.03
_BEAM_M, _WEIGHT_AHEAD_M = 0.005, 0.04


def body_build(settings: Settings) -> Build:
    body, weight = fill(BodyConfig, settings), fill(WeightConfig, settings)
    medium_motors = fill(MotorKindsConfig, settings).medium_motors
    motors = {port: MEDIUM if port in medium_motors else LARGE for port, _, _ in body.motors.described}
    mjcf = body.model if is_mjcf(body.model) else _crawler(body, weight, motors)
    sensors = fill(SensorModelConfig, {"senses": [], **settings})
    return Build(mjcf, motors, weight, sensors, stops_deg=end_stops(body.motors))


def _crawler(body: BodyConfig, weight: WeightConfig, motors: dict[str, MotorKind]) -> str:
    """x is ahead of its axle. Its range sensor faces a wall behind it."""
    (shoulder, elbow, *free), sizes = crawler_ports(body), body.crawler
    ahead, up, wheel = SHOULDER_AHEAD_MM / 1000, sizes.shoulder_height_mm / 1000, sizes.free_wheel_mm / 2000
    upper, fore = sizes.upper_arm_mm / 1000, sizes.forearm_mm / 1000 - _BEAM_M
    kg = weight.robot_mass_g / 1000 - motors[elbow].kg - 2 * _BEAM_KG - _WHEELS_KG
    tyre = f'size="{wheel}" mass="{_WHEELS_KG / 2}" friction="{weight.rubber_friction}"'
    unplugged = f'frictionloss="{MEDIUM.friction_nm}" armature="{MEDIUM.inertia_kg_m2}"'  # it still brakes the axle
    axle = f'name="{free[0]}"' if free else unplugged
    return f"""<mujoco><compiler angle="degree"/>
      <default><geom contype="0" friction="{weight.plastic_friction}"/></default>
      <worldbody><body><freejoint/>
        <geom type="box" pos="{_WEIGHT_AHEAD_M} 0 0.05" size="0.07 0.04 0.03" mass="{kg}"/>
        <geom pos="{ahead - 0.01} 0 0.01" size="0.01" mass="0"/>
        <site name="range" pos="-0.02 0 0.05" euler="0 0 180"/>
        <body pos="0 0 {wheel}"><joint {axle} axis="0 1 0"/>
          <geom pos="0 0.05 0" {tyre}/><geom pos="0 -0.05 0" {tyre}/></body>
        <body pos="{ahead} 0 {up}" euler="0 {-RAISED_DEG} 0"><joint name="{shoulder}" axis="0 1 0"/>
          <geom type="capsule" fromto="0 0 0 {upper} 0 0" size="{_BEAM_M}" mass="{_BEAM_KG}"/>
          <geom pos="{0.7 * upper} 0 0" size="{_BEAM_M}" mass="{motors[elbow].kg}"/>
          <body pos="{upper} 0 0" euler="0 {BENT_DEG} 0"><joint name="{elbow}" axis="0 1 0"/>
            <geom type="capsule" fromto="0 0 0 {fore} 0 0" size="{_BEAM_M}" mass="{_BEAM_KG}"
                  friction="{weight.rubber_friction}"/></body></body></body>
        <geom type="plane" pos="{-0.02 - START_MM / 1000} 0 0" zaxis="1 0 0" size="0 0 1" contype="1"/>
      </worldbody></mujoco>"""
