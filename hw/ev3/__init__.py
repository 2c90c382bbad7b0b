"""The LEGO EV3. The driver is in `hw.ev3.driver`, apart because ev3dev2 is slow to import."""

from __future__ import annotations

from typing import NamedTuple

from hw.senses import SensesConfig
from hw.support.config import config, setting, settings_in, shared
from hw.support.config import fill as fill
from hw.support.errors import UserError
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


@config
class FirmwareConfig(NamedTuple):
    firmware: str = setting(
        "auto",
        "What the brick runs. auto is ev3dev on a brick or the emulator, and else LEGO's own.",
        choices=("auto", "ev3dev", "lego"),
    )
    brick: str = setting("", "The name of a brick with LEGO's firmware, if several are plugged in.")
    bluetooth: str = setting(
        "", "A brick's Bluetooth serial port, such as COM5. With --emulate, any port gives Bluetooth's delays."
    )

    def is_lego(self, has_ev3dev: bool) -> bool:
        named = bool(self.brick or self.bluetooth)
        if self.firmware == "ev3dev" and named:
            raise UserError("brick and bluetooth are for LEGO's firmware. Reach a brick that has ev3dev with --host.")
        return self.firmware == "lego" or (self.firmware == "auto" and (named or not has_ev3dev))


BRICK_SETTINGS = (GYRO_POLARITY, *settings_in(FirmwareConfig))  # whatever is built round it
SETTINGS = (*settings_in(WiringConfig), *BRICK_SETTINGS)
