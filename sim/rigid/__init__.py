"""Rigid bodies on MuJoCo, for `physics=3d`. This module has their settings, and needs no MuJoCo."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from hw import rover
from hw.rover import WheelConfig
from hw.senses import SensesConfig
from hw.support.cli import require_extra
from hw.support.config import config, fill, setting, settings_in, shared
from hw.support.errors import UserError
from hw.support.settings import Setting, Settings
from sim import rover_world
from sim.arena import ARENA, with_weight
from sim.bodies import MODEL, is_mjcf
from sim.rng import generator, uniform
from sim.sensor_settings import EchoConfig, GyroConfig, IrConfig, ReflectedConfig

PHYSICS = Setting(
    "physics",
    "auto",
    "The fast flat model, or rigid bodies in 3d. auto is flat unless the arena or the body needs 3d.",
    choices=("auto", "flat", "3d"),
)
# What only the simulator knows, in totals since the run began. They follow the pose in `Device.truth`.
TALLIES = ("falls", "cans_out", "climbed_cm")
FIRST_TALLY = FALLS = 3
FIRST_CAN = FIRST_TALLY + len(TALLIES)  # x and y of each, in millimetres
_FLAT = {each.name: each for each in (*rover_world.SETTINGS, *rover_world.SENSE_SETTINGS)}


@config
class WeightConfig(NamedTuple):
    varied_robot: bool = setting(False, "In 3d, each seed draws a robot with another weight, friction and sensors.")
    robot_mass_g: float = setting(650.0, "In 3d, what the rover or the crawler weighs.", 300, 3000)
    rubber_friction: float = setting(0.9, "In 3d, the friction of a tyre or the crawler's tip on the floor.", 0.05, 2)
    plastic_friction: float = setting(0.3, "In 3d, the friction of a wall, a can or a skid.", 0.01, 2)
    motor_inertia: float = setting(1.0, "In 3d, a factor on the inertia of the motors' gears.", 0.3, 3)


@config
class RoverShapeConfig(NamedTuple):
    tail_mm: float = setting(110.0, "In 3d, from the middle of the axle to the rover's back.", 50, 300)
    bumper_force_n: float = setting(0.75, "In 3d, the force that presses the bumper.", 0.2, 3)
    nose_mm: float = shared(_FLAT["robot_radius_mm"])
    wheel_mismatch: float = shared(_FLAT["wheel_mismatch"])
    wheels: WheelConfig = WheelConfig()
    range_setback_mm: float = shared(_FLAT["range_setback_mm"])
    range_facing_deg: float = shared(_FLAT["range_facing_deg"])
    range2_facing_deg: float = shared(_FLAT["range2_facing_deg"])
    light_ahead_mm: float = shared(_FLAT["light_ahead_mm"])
    light_left_mm: float = shared(_FLAT["light_left_mm"])
    light2_left_mm: float = shared(_FLAT["light2_left_mm"])
    light_facing_deg: float = shared(_FLAT["light_facing_deg"])
    light2_facing_deg: float = shared(_FLAT["light2_facing_deg"])


@config
class SensorModelConfig(NamedTuple):
    senses: SensesConfig = SensesConfig()
    ir: IrConfig = IrConfig()
    echo: EchoConfig = EchoConfig()
    reflected: ReflectedConfig = ReflectedConfig()
    gyro: GyroConfig = GyroConfig()


@config
class RigidRoverConfig(NamedTuple):
    arena: str | dict[str, Any] = shared(ARENA)
    weight: WeightConfig = WeightConfig()
    shape: RoverShapeConfig = RoverShapeConfig()
    sensors: SensorModelConfig = SensorModelConfig()
    thinking_s: float = shared(_FLAT["thinking_s"])


_SHARED = (*_FLAT.values(), *rover.SETTINGS)
ROVER_SETTINGS = (PHYSICS, *[each for each in settings_in(WeightConfig, RoverShapeConfig) if each not in _SHARED])
BODY_SETTINGS = (PHYSICS, *[s for s in settings_in(WeightConfig, SensorModelConfig) if s not in rover.SETTINGS])
# With `varied_robot`, a setting is multiplied by up to this, or divided by it.
_FACTORS = {
    "robot_mass_g": 1.2,
    "rubber_friction": 1.25,
    "plastic_friction": 1.35,
    "motor_inertia": 1.4,
    "tail_mm": 1.15,
    "bumper_force_n": 1.4,
    "robot_radius_mm": 1.15,
    "track_mm": 1.04,
    "thinking_s": 1.5,
    "ir_beam_deg": 1.3,
    "ir_surface_factor": 1.15,
    "ultrasonic_slant_deg": 1.2,
    "light_spot_mm": 1.35,
}
_MISMATCH_SPREAD = 0.02


def is_rigid(settings: Settings) -> bool:
    """Whether these settings' simulated world is one of rigid bodies."""
    physics, needed_for = settings.get(PHYSICS.name, PHYSICS.default), with_weight(settings.get(ARENA.name, "empty"))
    if is_mjcf(settings.get(MODEL.name, "")):
        needed_for = "an MJCF model"
    if physics == "flat" and needed_for:
        raise UserError(f"The flat model cannot simulate {needed_for}. Leave out physics=flat.")
    return physics == "3d" or bool(needed_for)


def opens_rigid(settings: Settings) -> bool:
    """`is_rigid`, for a backend that is about to import MuJoCo."""
    if is_rigid(settings):
        require_extra("3d", "mujoco")
    return is_rigid(settings)


def drawn_for(seed: int, settings: Settings) -> Settings:
    """The robot as it really is with this seed. Its driver goes on believing the settings."""
    if not fill(WeightConfig, settings).varied_robot:
        return settings
    drawn = dict(settings)
    for name in set(_FACTORS).intersection(settings):
        drawn[name] *= math.exp(_either_way(seed, name) * math.log(_FACTORS[name]))
    if "wheel_mismatch" in settings:
        drawn["wheel_mismatch"] += _MISMATCH_SPREAD * _either_way(seed, "wheel_mismatch")
    return drawn


def _either_way(seed: int, name: str) -> float:
    return 2 * uniform(generator(seed, name)) - 1
