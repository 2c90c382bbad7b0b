"""Shows a brick's readings live while a person works its sensors, and finds those that do not respond."""

from __future__ import annotations

import time
from collections import defaultdict
from typing import Any

from hw.ev3 import MOTOR_PORTS
from hw.rover import Reading
from hw.support.cli import say, show_status
from robot.check.examine import sensor_values
from robot.check.show import in_words
from robot.client import Line

_SAMPLE_S = 0.05
_PLUG_IN_AGAIN = "Uncover it, and plug it in again."
_SENSORS = {
    "touching": ("touch sensor", "Check that the bumper pushes its red button, and lets it go."),
    "ir_percent": ("IR sensor", _PLUG_IN_AGAIN),
    "ultrasonic_cm": ("ultrasonic sensor", _PLUG_IN_AGAIN),
    "left_mm": ("left motor's encoder", "If you turned its wheel, change the cable or the motor."),
    "right_mm": ("right motor's encoder", "If you turned its wheel, change the cable or the motor."),
    "touching2": ("second touch sensor", "Check that its red button is pushed, and let go."),
    "ir2_percent": ("second IR sensor", _PLUG_IN_AGAIN),
    "ultrasonic2_cm": ("second ultrasonic sensor", _PLUG_IN_AGAIN),
    **dict.fromkeys(("light_percent", "ambient_percent", "colour"), ("colour sensor", _PLUG_IN_AGAIN)),
    **dict.fromkeys(("light2_percent", "ambient2_percent", "colour2"), ("second colour sensor", _PLUG_IN_AGAIN)),
    "gyro_deg": ("gyro", "If you turned the robot, plug the gyro in again."),
    **{
        port.lower() + "_deg": (f"encoder on port {port}", "If you turned that motor, change its cable or the motor.")
        for port in MOTOR_PORTS
    },
}


def watch(line: Line, seconds: float) -> list[str]:
    """Returns a problem for each sensor that never changed."""
    say(f"For {seconds:g} s: turn each motor and the robot, press any bumper, and wave your hand at each sensor.")
    seen: dict[str, set[Any]] = defaultdict(set)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        status = line.status()
        values = _values(Reading(*status["reading"]), status) if status["reading"] else {}
        for name, value in values.items():
            seen[name].add(value)
        show_status("   ".join(f"{name} {in_words(value)}" for name, value in values.items()))
        time.sleep(_SAMPLE_S)
    show_status("")
    return [
        f"The {sensor} never changed in {seconds:g} s. {remedy}"
        for name, (sensor, remedy) in _SENSORS.items()
        if len(seen[name]) == 1
    ]


def _values(reading: Reading, status: dict[str, Any]) -> dict[str, Any]:
    wheels = {"left_mm": round(reading.left_mm, 1), "right_mm": round(reading.right_mm, 1)}
    return {**sensor_values(reading, status), **(wheels if status["kind"] == "rover" else {})}
