"""The simulated arm and bag."""

from sim import bag
from sim.arm import SimArm
from sim.simulated import REAL_TIME

SETTINGS = (*bag.SETTINGS, REAL_TIME)
EMULATOR_SETTINGS = ()
open_device = SimArm
