"""The simulated arm and bag."""

from sim import bag, bench
from sim.arm import SimArm
from sim.simulated import REAL_TIME

SETTINGS = (*bag.SETTINGS, *bench.SETTINGS, REAL_TIME)
EMULATOR_SETTINGS = ()
open_device = SimArm
