"""The EV3 that this program runs on, or an emulated one."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import hw.ev3
import sim.ev3
from hw.ev3 import buttons
from hw.ev3.clock import Clock
from hw.rover import Rover
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import Settings
from robot.backends import BackendConfig, sim_rover
from sim import rigid

if TYPE_CHECKING:
    from hw.ev3.parts import ListDevices

SETTINGS = hw.ev3.SETTINGS
EMULATOR_SETTINGS = sim_rover.SETTINGS + sim.ev3.SETTINGS


def open_device(settings: Settings) -> Rover:
    if fill(BackendConfig, settings).emulate:
        from sim.ev3.brick import EmulatedRover

        if not rigid.is_rigid(settings):
            return EmulatedRover(settings)
        rigid.require_mujoco()
        from sim.ev3.rigid import RigidRoverBrick

        return EmulatedRover(settings, RigidRoverBrick(settings))
    brick = this_brick()
    from hw.ev3.driver import Ev3Rover

    return Ev3Rover(settings, *brick)


def this_brick() -> tuple[ListDevices, buttons.Buttons, Clock]:
    """What a driver needs of the EV3 that this program runs on."""
    if not os.path.exists(buttons.DEVICE):
        raise UserError("This computer is not an EV3. Reach a brick with --host, or pretend with --emulate.")
    from ev3dev2 import list_devices

    return list_devices, buttons.Buttons(), Clock()
