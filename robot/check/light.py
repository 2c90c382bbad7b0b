"""Measures what a rover's colour sensors read on black and on white. It moves nothing."""

from __future__ import annotations

import statistics
from collections.abc import Callable

from hw.support.settings import Settings
from robot.client import Robot

_SAMPLES = 5
_LEAST_CONTRAST = 8


def calibrate_light(robot: Robot, prepare: Callable[[str], None]) -> tuple[Settings, list[str]]:
    """The settings found, and the problems. `prepare` has a person follow an instruction."""
    found: Settings = {}
    problems = []
    for sense, sensor in (("light", "colour sensor"), ("light2", "second colour sensor")):
        if _raw_percent(robot, sense) is None:
            continue
        levels = []
        for surface in ("middle of the tape", "bare floor"):
            prepare(f"Stand the robot with its {sensor} over the {surface}. Then press Enter.")
            samples = [_raw_percent(robot, sense) for _ in range(_SAMPLES)]
            levels.append(statistics.median([sample for sample in samples if sample is not None] or [0]))
        black, white = levels
        if white - black < _LEAST_CONTRAST:
            problems.append(
                f"The {sensor} read {black:g} on the tape and {white:g} on the floor, which is too alike. "
                "Mount it 5 to 10 mm above the floor, and use matt black tape on a pale floor."
            )
            continue
        found.update({sense + "_black": black, sense + "_white": white})
        if sense == "light":
            found.update(tape_percent=black, floor_percent=white)
    return found, problems


def _raw_percent(robot: Robot, sense: str) -> int | None:
    facts, _ = robot.line.inquire("diagnose")
    return facts.get(f"{sense}_raw_percent")
