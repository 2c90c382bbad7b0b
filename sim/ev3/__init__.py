"""An emulated EV3 beneath the real python-ev3dev2: ev3dev's sysfs attributes, moving the simulated rover's world."""

from __future__ import annotations

from typing import NamedTuple

from hw.support.config import config, setting, settings_in

# The ports that the left and the right motor are really on.
MISPLUGGED = {"motors_swapped": "CB", "motors_on_a_and_d": "AD"}
_MISTAKES = (
    *sorted(MISPLUGGED),
    *("left_backwards", "right_backwards"),
    *("no_touch", "no_ir", "no_ultrasonic", "stuck_touch", "stuck_ir", "stuck_ultrasonic", "dead_touch"),
    *("no_colour", "no_gyro", "stuck_colour", "stuck_gyro"),
    *("jammed_left", "jammed_right", "dead_left_encoder", "dead_right_encoder", "medium_left", "medium_right"),
)


@config
class ElectronicsConfig(NamedTuple):
    battery_type: str = setting("li-ion", "The emulated brick's battery.", choices=("li-ion", "aa"))
    battery_charge_v: float = setting(7.8, "The emulated battery's voltage at rest.", 4, 10)
    sysfs_call_s: float = setting(0.001, "What an emulated brick takes to read or set a motor or a sensor.", 0, 0.01)
    learning_s: float = setting(
        0.04, "What an emulated brick takes to learn from a step and log it, while it moves.", 0, 2
    )
    link_delay_s: float = setting(0.0, "A link's round trip, which an emulated brick waits before each step.", 0, 2)


@config
class BuildConfig(NamedTuple):
    build_mistakes: list[str] = setting(
        [], "What is wrong with the emulated brick, for tandem check to find.", choices=_MISTAKES
    )
    wheels_stall: bool = setting(
        False, "Emulated wheels stall against a wall, as on a grippy floor, instead of slipping."
    )


BOARD_SETTINGS = tuple(settings_in(ElectronicsConfig))
SETTINGS = (*settings_in(BuildConfig), *BOARD_SETTINGS)
