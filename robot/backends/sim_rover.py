"""The simulated rover."""

from sim import rover_world
from sim.rover import SimRover
from sim.simulated import REAL_TIME

SETTINGS = (*rover_world.SETTINGS, REAL_TIME)
EMULATOR_SETTINGS = ()
open_device = SimRover
