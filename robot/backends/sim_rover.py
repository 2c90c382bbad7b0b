"""The simulated rover."""

from hw.rover import Rover
from hw.senses import extra_fields
from hw.support.settings import Settings
from sim import rigid, rover_world
from sim.rover import SimRover
from sim.simulated import REAL_TIME

SETTINGS = (*rover_world.SETTINGS, *rover_world.SENSE_SETTINGS, *rigid.ROVER_SETTINGS, REAL_TIME)
EMULATOR_SETTINGS = ()


def open_device(settings: Settings) -> Rover:
    if rigid.opens_rigid(settings):
        from sim.rigid.rover import RigidRover

        return RigidRover(settings)
    if not extra_fields(settings["senses"]):
        return SimRover(settings)
    from sim.sensing_rover import SensingRover

    return SensingRover(settings)
