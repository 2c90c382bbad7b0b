"""A body other than the rover, if it has a model to simulate."""

from hw.motors import Motors
from hw.support.settings import Settings
from sim import crawler_world
from sim.crawler import SimCrawler
from sim.simulated import REAL_TIME

SETTINGS = (*crawler_world.SETTINGS, REAL_TIME)
EMULATOR_SETTINGS = ()


def open_device(settings: Settings) -> Motors:
    from brain.engine.physics import OwnPhysics, program_with_physics

    program = program_with_physics(settings)
    return OwnPhysics(settings, program) if program else SimCrawler(settings)
