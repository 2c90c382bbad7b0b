"""The LEGO EV3 under ev3dev. The driver is in `hw.ev3.driver`, apart because ev3dev2 is slow to import."""

from __future__ import annotations

from typing import NamedTuple

from hw.senses import SensesConfig
from hw.support.config import config, setting, settings_in, shared
from hw.support.config import fill as fill
from hw.support.settings import Setting

MOTOR_PORTS = ("A", "B", "C", "D")

GYRO_POLARITY = Setting(
    "gyro_polarity", "normal", "inversed if the gyro's arrows face the floor.", choices=("normal", "inversed")
)


@config
class WiringConfig(NamedTuple):
    left_motor: str = setting("B", "Port of the left wheel's motor.", choices=MOTOR_PORTS)
    right_motor: str = setting("C", "Port of the right wheel's motor.", choices=MOTOR_PORTS)
    left_polarity: str = setting(
        "normal", "inversed if the left wheel turns backwards.", choices=("normal", "inversed")
    )
    right_polarity: str = setting(
        "normal", "inversed if the right wheel turns backwards.", choices=("normal", "inversed")
    )


@config
class SensorsConfig(NamedTuple):
    senses: SensesConfig = SensesConfig()
    gyro_polarity: str = shared(GYRO_POLARITY)


SETTINGS = (*settings_in(WiringConfig), GYRO_POLARITY)
