"""The operator console: one window to watch a robot learn, drive it, teach it and advise it."""

from hw import joystick

# Importing the joystick first also sets up pygame's environment.
SETTINGS = joystick.SETTINGS
