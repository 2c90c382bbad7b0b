"""A body other than the rover, on a real EV3 or an emulated one."""

from __future__ import annotations

import sim.ev3
from hw.ev3 import BRICK_SETTINGS
from hw.motors import Motors, MotorsConfig
from hw.support.config import fill
from hw.support.settings import Settings
from robot.backends import BackendConfig, sim_motors
from robot.backends.ev3 import open_driver
from sim import rigid

SETTINGS = BRICK_SETTINGS
EMULATOR_SETTINGS = (*sim_motors.SETTINGS, *sim.ev3.BOARD_SETTINGS)


def open_device(settings: Settings) -> Motors:
    if fill(BackendConfig, settings).emulate:
        from sim.ev3.motors import EmulatedMotors, MotorsBrick

        own_world = sim_motors.own_world(settings)
        if not rigid.opens_rigid(settings):
            return EmulatedMotors(settings, MotorsBrick(settings, own_world))
        from sim.ev3.rigid import RigidMotorsBrick

        return EmulatedMotors(settings, RigidMotorsBrick(settings))
    from hw.ev3.motors import Ev3Motors

    return open_driver(Ev3Motors, settings, fill(MotorsConfig, settings).joint_ports)
