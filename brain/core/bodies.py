"""A body joins a kind of robot to a task: the commands that it takes, and what is sensed and logged of it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

from brain.core.senses import measured_for, with_distances
from hw.rover import top_speed_mm_s
from hw.senses import DISTANCES, SENSED, STATUS, TABLE, WHEELS, Reading, extra_fields, fields_of, senses_giving
from hw.support.settings import Settings
from robot.client import Command
from sim.rules import rule

READING_COLUMNS = ("bumped", "touching", "ir_percent", "ultrasonic_cm", "left_mm", "right_mm", "battery_v")
POSE_COLUMNS = ("x_mm", "y_mm", "heading_deg")
_NO_POSE = (None, None, None)
_POSE_DECIMALS = 1


@rule
def _bumped(reading: Reading) -> bool:
    return reading.bumped


class Body(ABC):
    reading_type: Any = Reading
    sensed_names: tuple[str, ...] = SENSED
    sense, bumped = staticmethod(with_distances), staticmethod(_bumped)  # rules; the first gives those names' values
    verbs: tuple[str, str]  # of the command that ends at rest, and of the one that flows on

    def __init__(self, fields: Collection[str], columns: Sequence[str]) -> None:
        self.fields = tuple(sorted({*fields, *fields_of([STATUS])}))  # those of `hw.senses.SENSED` that the task sees
        self.columns = columns  # fields of a reading, and POSE_COLUMNS
        self.places = [(*Reading._fields, *POSE_COLUMNS).index(name) for name in columns]
        self.scales = [10 ** (TABLE[name].decimals if name in TABLE else _POSE_DECIMALS) for name in columns]

    @abstractmethod
    def problem_with(self, values: Sequence[float], robot: Settings) -> str:
        """What is wrong with an action's motor values on a robot with these settings. Empty if they will do."""

    def needed(self, sensor: str) -> list[str]:
        """The fields of a reading without which the task cannot go on."""
        return [
            name
            for name in measured_for(self.fields, sensor)
            if TABLE[name].sense != STATUS and TABLE[name].default is None
        ]

    def command(self, values: Sequence[float], seconds: float, flowing: bool) -> Command:
        return (self.verbs[flowing], *values, seconds)

    def cells(self, reading: Reading, truth: tuple[float, ...]) -> list[Any]:
        """One for each column. What is unknown, such as a real robot's pose, is None."""
        values: Any = reading + ((truth[0], truth[1], math.degrees(truth[2])) if truth else _NO_POSE)
        cells = [values[place] for place in self.places]
        for index, scale in enumerate(self.scales):
            if cells[index] is not None:
                cells[index] = round(cells[index] * scale) / scale if scale > 1 else int(cells[index])
        return cells


class RoverBody(Body):
    verbs = "drive", "flow"

    def __init__(self, sensor_fields: Collection[str] = ()) -> None:
        columns = (*READING_COLUMNS, *POSE_COLUMNS, "time_s", *extra_fields(senses_giving(sensor_fields)))
        super().__init__([*sensor_fields, *fields_of([WHEELS])], columns)

    def problem_with(self, values: Sequence[float], robot: Settings) -> str:
        if len(values) != 2:
            return "needs two speeds, for the left and the right wheel."
        if max(map(abs, values)) > top_speed_mm_s(robot):
            return (
                f"is above this robot's limit of {top_speed_mm_s(robot):.0f} mm/s, "
                "which comes from max_speed_mm_s and the wheel size. Lower it."
            )
        return ""


class MotorsBody(Body):
    """The body of a task file that lists its own MOTORS."""

    verbs = "move", "move_on"

    def __init__(self, sensor_fields: Collection[str] = (), ports: Sequence[str] = ()) -> None:
        own = [*[port.lower() + "_deg" for port in ports], "blocked"]
        sensed = [
            name for sense in senses_giving(sensor_fields) for name in fields_of([sense]) if name not in DISTANCES
        ]
        super().__init__([*own, *sensor_fields], (*own, *sensed, "battery_v", "x_mm", "time_s"))

    def problem_with(self, values: Sequence[float], robot: Settings) -> str:
        from hw.motors import ranges_of

        ranges = ranges_of(robot)
        if len(values) != len(ranges):
            return f"needs a number for each motor that is not free: {', '.join(name for name, _, _ in ranges)}."
        for value, (name, low, high) in zip(values, ranges):
            if not low <= value <= high:
                return f"is outside this robot's limits: {name} must be from {low:g} to {high:g}."
        return ""
