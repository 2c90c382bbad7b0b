"""An emulated EV3 beneath the real python-ev3dev2: ev3dev's sysfs attributes, moving the simulated rover's world."""

from hw.support.settings import Setting

SETTINGS = (
    Setting("wheels_stall", False, "Emulated wheels stall against a wall, as on a grippy floor, instead of slipping."),
)
