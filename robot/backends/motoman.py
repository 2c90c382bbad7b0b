"""The Motoman UP6 on this machine's serial ports, or an emulated one."""

from __future__ import annotations

import hw.motoman.settings
import sim.xrc.settings
from hw.arm import Arm
from hw.support.config import fill
from hw.support.settings import Settings
from robot.backends import BackendConfig, sim_arm

SETTINGS = hw.motoman.settings.SETTINGS
EMULATOR_SETTINGS = sim_arm.SETTINGS + sim.xrc.settings.SETTINGS


def open_device(settings: Settings) -> Arm:
    if fill(BackendConfig, settings).emulate:
        from sim.xrc.arm import EmulatedArm

        return EmulatedArm(sim.xrc.settings.cell_config(settings))
    from hw.motoman.arm import open_arm

    return open_arm(fill(hw.motoman.settings.RigConfig, settings))
