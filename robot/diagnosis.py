"""What is wrong with a robot, as both `robot.check` and a program's `diagnose()` tell it."""

from __future__ import annotations

from typing import Any

from hw.rover import BatteryConfig, Reading
from hw.support.config import fill
from hw.support.errors import Fault
from robot.client import Line

_BATTERY_RESERVE_V = 0.3  # the motors pull the voltage down by about this much


def diagnose(line: Line, status: dict[str, Any], driven: bool) -> tuple[dict[str, Any], list[str]]:
    """The device's facts, and each problem with its remedy. `driven` says that someone else is driving."""
    try:
        facts, problems = line.inquire("diagnose")
    except Fault as fault:
        facts, problems = {}, [] if driven else [str(fault)]  # an arm in the middle of a job cannot answer
    # A part that is missing makes the reading fail too, which need not be said twice.
    if status["fault"] and (status["reading"] or not problems) and status["fault"] not in problems:
        problems.append(status["fault"])
    if status["kind"] != "arm" and status["reading"]:
        reading = Reading(*status["reading"])
        if reading.touching and not driven:
            problems.append("The bumper is pressed. If nothing touches it, loosen it so that it springs back.")
        needed_v = fill(BatteryConfig, status["settings"]).empty_v(reading) + _BATTERY_RESERVE_V
        if reading.battery_v < needed_v and not status["fault"]:
            problems.append(f"The battery is too low for a run ({reading.battery_v:.1f} V). Charge or change it.")
        if reading.warning and reading.warning not in problems:
            problems.append(reading.warning)
    return facts, problems
