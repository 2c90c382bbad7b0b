"""The operator console: one window to watch a robot learn, drive it, teach it and advise it."""

import hw.joystick  # noqa: F401 (it sets pygame's environment, so it must come first)
