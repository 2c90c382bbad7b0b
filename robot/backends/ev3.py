"""The EV3 that this program runs on or is plugged into, or an emulated one."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, TypeVar

import hw.ev3
import sim.ev3
from hw.ev3 import FirmwareConfig, buttons
from hw.ev3.clock import Clock
from hw.rover import Rover
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import Settings
from robot.backends import BackendConfig, sim_rover
from sim import rigid

if TYPE_CHECKING:
    from hw.ev3.transport import Transport

Driver = TypeVar("Driver")

SETTINGS = hw.ev3.SETTINGS
EMULATOR_SETTINGS = sim_rover.SETTINGS + sim.ev3.SETTINGS


def open_device(settings: Settings) -> Rover:
    if fill(BackendConfig, settings).emulate:
        from sim.ev3.brick import EmulatedRover

        if not rigid.opens_rigid(settings):
            return EmulatedRover(settings)
        from sim.ev3.rigid import RigidRoverBrick

        return EmulatedRover(settings, RigidRoverBrick(settings))
    from hw.ev3.driver import Ev3Rover

    return open_driver(Ev3Rover, settings)


def open_driver(
    driver: Callable[[Settings, Transport], Driver], settings: Settings, joint_ports: Collection[str] = ()
) -> Driver:
    transport = _connect(fill(FirmwareConfig, settings), joint_ports)
    try:
        return driver(settings, transport)
    except BaseException:
        transport.close()
        raise


def _connect(config: FirmwareConfig, joint_ports: Collection[str]) -> Transport:
    on_a_brick = os.path.exists(buttons.DEVICE)
    if config.is_lego(on_a_brick):
        if on_a_brick:
            raise UserError("This brick runs ev3dev. Leave out the settings firmware, brick and bluetooth.")
        import importlib.util

        if importlib.util.find_spec("hw.ev3.lego"):  # a bundle, which is for ev3dev, leaves it out
            from hw.ev3.lego.transport import connect

            return connect(config, joint_ports)
    if not on_a_brick:
        raise UserError("This computer is not an EV3. Reach a brick with --host, or pretend with --emulate.")
    from ev3dev2 import list_devices

    from hw.ev3.transport import Transport

    return Transport(list_devices, buttons.Buttons(), Clock())
