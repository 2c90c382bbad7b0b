"""A body joins a kind of robot to a task: the commands that it takes, and what is sensed and logged of it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

from brain.core.senses import measured_for, with_distances
from hw.senses import BASIC, DISTANCES, SENSED, STATUS, TABLE, WHEELS, Reading, fields_of, senses_giving
from hw.support.config import fill
from hw.support.settings import Settings
from robot.client import Command
from robot.navigator import NavigatorConfig
from sim.rules import rule

READING_COLUMNS = ("bumped", "touching", "ir_percent", "ultrasonic_cm", "left_mm", "right_mm", "battery_v")
POSE_COLUMNS = ("x_mm", "y_mm", "heading_deg")
_NO_POSE = (None, None, None)
_POSE_DECIMALS = 1
_SURROUNDINGS = [name for name in Reading._fields if TABLE[name].sense not in ("", STATUS, WHEELS) and name != "bumped"]


@rule
def _bumped(reading: Reading) -> bool:
    return reading.bumped


@rule
def as_it_is(reading: Any, ultrasonic: bool) -> tuple[Any, ...]:
    """The `sense` of a body whose task sees just the fields of its reading."""
    return reading[:]


def manoeuvre_values(mm: float, degrees: float) -> tuple[float, ...]:
    """The motor values of a rover's action that is a distance or an angle. They follow the two wheels' speeds."""
    return 0.0, 0.0, mm, degrees


def manoeuvre_of(values: Sequence[float]) -> tuple[float, float]:
    """The distance in millimetres and the angle in degrees of a rover's action. Both are 0 for a timed one."""
    return (values[2], values[3]) if len(values) == 4 else (0.0, 0.0)


class Body(ABC):
    reading_type: Any = Reading
    sensed_names: tuple[str, ...] = SENSED
    sense, bumped = staticmethod(with_distances), staticmethod(_bumped)  # rules; the first gives those names' values
    verbs: tuple[str, str]  # of the command that ends at rest, and of the one that flows on
    table = TABLE  # has a row for each of `fields`
    put_back_instruction = "Put the robot back at its start."

    def __init__(self, fields: Collection[str], columns: Sequence[str]) -> None:
        self.fields = tuple(sorted({*fields, *fields_of([STATUS])}))  # those of `hw.senses.SENSED` that the task sees
        self.senses = senses_giving(self.fields)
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

    def seconds_of(self, command: Command, robot: Settings) -> float:
        """About how long a `command` takes on a robot with these settings."""
        return command[-1]

    def surroundings(self, reading: Any) -> dict[str, Any]:
        """What a reading says of where the robot is, and not of the motion before it. It makes a `reading_type`."""
        return {name: getattr(reading, name) for name in _SURROUNDINGS} if isinstance(reading, Reading) else {}

    def cells(self, reading: Reading, truth: tuple[float, ...]) -> list[Any]:
        """One for each column. What is unknown, such as a real robot's pose, is None."""
        values: Any = reading + ((truth[0], truth[1], math.degrees(truth[2])) if truth else _NO_POSE)
        return [
            None if value is None else round(value * scale) / scale if scale > 1 else int(value)
            for value, scale in zip(map(values.__getitem__, self.places), self.scales)
        ]


class RoverBody(Body):
    verbs = "drive", "flow"

    def __init__(self, sensor_fields: Collection[str] = ()) -> None:
        further = [
            name for name in fields_of(set(senses_giving(sensor_fields)).difference(BASIC)) if name not in DISTANCES
        ]
        columns = (*READING_COLUMNS, *POSE_COLUMNS, "time_s", *further)
        super().__init__([*sensor_fields, *fields_of([WHEELS])], columns)

    def problem_with(self, values: Sequence[float], robot: Settings) -> str:
        config, (mm, degrees) = fill(NavigatorConfig, robot), manoeuvre_of(values)
        if abs(mm) > config.longest_mm:
            return f"is too far for one action. At this cruise_mm_s, the most is {config.longest_mm / 10:.0f} cm."
        if abs(degrees) > config.widest_deg:
            return f"turns too far for one action. The most is {config.widest_deg:.0f} degrees."
        if max(map(abs, values[:2])) > config.wheels.top_speed_mm_s:
            return (
                f"is above this robot's limit of {config.wheels.top_speed_mm_s:.0f} mm/s, "
                "which comes from max_speed_mm_s and the wheel size. Lower it."
            )
        return ""

    def command(self, values: Sequence[float], seconds: float, flowing: bool) -> Command:
        mm, degrees = manoeuvre_of(values)
        if mm or degrees:
            return ("straight", mm) if mm else ("turn", degrees)
        return super().command(values[:2], seconds, flowing)

    def seconds_of(self, command: Command, robot: Settings) -> float:
        verb, amount = command[0], command[-1]
        if verb not in ("straight", "turn"):
            return amount
        return fill(NavigatorConfig, robot).seconds_for(*((amount, 0.0) if verb == "straight" else (0.0, amount)))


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
