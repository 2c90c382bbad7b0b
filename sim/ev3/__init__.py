"""An emulated EV3 beneath the real python-ev3dev2: ev3dev's sysfs attributes, moving the simulated rover's world."""

from hw.support.settings import Setting

# The ports that the left and the right motor are really on.
MISPLUGGED = {"motors_swapped": "CB", "motors_on_a_and_d": "AD"}
_MISTAKES = (
    *sorted(MISPLUGGED),
    *("left_backwards", "right_backwards"),
    *("no_touch", "no_ir", "no_ultrasonic", "stuck_touch", "stuck_ir", "stuck_ultrasonic"),
)

SETTINGS = (
    Setting("build_mistakes", [], "What is wrong with the emulated brick, for robot.check to find.", choices=_MISTAKES),
    Setting("wheels_stall", False, "Emulated wheels stall against a wall, as on a grippy floor, instead of slipping."),
)
