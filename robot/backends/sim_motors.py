"""A body other than the rover, if it has a model to simulate."""

from typing import Any

from hw.motors import Motors
from hw.support.config import settings_in
from hw.support.errors import UserError
from hw.support.settings import Settings
from sim import crawler_world, rigid
from sim.bodies import MotorKindsConfig
from sim.crawler import SimCrawler
from sim.simulated import REAL_TIME

SETTINGS = (*crawler_world.SETTINGS, *settings_in(MotorKindsConfig), *rigid.BODY_SETTINGS, REAL_TIME)
EMULATOR_SETTINGS = ()


def open_device(settings: Settings) -> Motors:
    own = own_world(settings)
    if own:
        from brain.engine.physics import OwnPhysics

        return OwnPhysics(settings, own)
    if not rigid.opens_rigid(settings):
        return SimCrawler(settings)
    from sim.rigid.body import RigidMotors

    return RigidMotors(settings)


def own_world(settings: Settings) -> Any:
    """The `OwnWorld` of a task file whose MODEL is a function, or else None."""
    from brain.engine.physics import OwnWorld, program_with_physics

    program = program_with_physics(settings)
    if program and rigid.is_rigid(settings):
        raise UserError("This task's MODEL is a function, which is its own physics. For 3d, name an MJCF file there.")
    return program and OwnWorld(settings, program)
