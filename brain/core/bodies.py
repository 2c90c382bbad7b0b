"""A body joins a kind of robot to the engine: commands, senses, logged columns, and a model that sweeps can compile."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, TypeAlias

import hw.senses
from hw.ev3 import GYRO_POLARITY
from hw.rover import FIRST_EXTRA_FIELD, IR_CM_PER_PERCENT, Reading, top_speed_mm_s
from hw.senses import COLOURS, extra_fields, senses_giving
from hw.support.errors import Fault
from hw.support.settings import Setting, Settings
from robot.client import Command
from sim.rover_world import SENSE_SETTINGS

Sensed: TypeAlias = tuple[Any, ...]  # the fields of a `TaskStep` that come before `action`

SENSOR = Setting("sensor", "ir", "The range sensor that the robot goes by.", choices=("ir", "ultrasonic"))
READING_COLUMNS = ("bumped", "touching", "ir_percent", "ultrasonic_cm", "left_mm", "right_mm", "battery_v")
POSE_COLUMNS = ("x_mm", "y_mm", "heading_deg")
FIRST_EXTRA = 9  # where the fields of further senses and other bodies begin in `Sensed`
NO_ANGLES = (0.0, 0.0, 0.0, 0.0, False)
NO_EXTRAS = (0, 0, 0, 0, 0, 0, 0, 0, 0, 0.0, False, *NO_ANGLES, 0.0)
_SETTINGS_OF = {
    "range": ("range_",),
    "range2": ("range2_", "range_setback", "ir_", "ultrasonic_", "echo_"),
    "light": (
        "light_black",
        "light_white",
        "light_left",
        "light_ahead",
        "light_spot",
        "light_noise",
        "tape_",
        "floor_",
    ),
    "light2": (
        "light2_black",
        "light2_white",
        "light2_left",
        "light_ahead",
        "light_spot",
        "light_noise",
        "tape_",
        "floor_",
    ),
    "ambient": ("light_facing", "light_left", "light_ahead", "light_noise"),
    "ambient2": ("light2_facing", "light2_left", "light_ahead", "light_noise"),
    "colour": ("light_left", "light_ahead"),
    "colour2": ("light2_left", "light_ahead"),
    "gyro": ("gyro_",),
}


class Body(NamedTuple):
    problem_with: Callable[[Sequence[float], Settings], str]  # an action's motor values; empty if they will do
    command: Callable[[Sequence[float], Settings], Command]
    senser: Callable[[Collection[str], Settings], Callable[[Any], Sensed]]  # what that returns may raise `Fault`
    unused: Callable[[Collection[str], Settings], dict[str, str]]  # settings of senses that a task does not read
    columns: Sequence[str]
    cells: Callable[[Any, tuple[float, ...]], Sequence[Any]]  # of a reading and a simulator's truth; never None
    model: str  # the module whose `model_for(settings)` gives a `Model`, or refuses to
    worlds: str = ""  # the module that varies its simulated world (see `brain.engine.worlds`)


def distance_cm(ultrasonic: bool, reading: Reading) -> float:
    value = reading.ultrasonic_cm if ultrasonic else reading.ir_percent
    if value is None:
        name, other = ("ultrasonic", "ir") if ultrasonic else ("IR", "ultrasonic")
        raise Fault(f"The {name} sensor is not connected. Check its cable, or start with --set sensor={other}.")
    return value if ultrasonic else value * IR_CM_PER_PERCENT


def range_sensors(senses: Collection[str], settings: Settings) -> tuple[bool, bool]:
    """Whether a task that reads these senses needs the IR sensor, and the ultrasonic one."""
    chosen = settings["sensor"] if "distance_cm" in senses else ""
    return "ir_percent" in senses or chosen == "ir", "ultrasonic_cm" in senses or chosen == "ultrasonic"


def reading_cells(reading: Reading, truth: tuple[float, ...]) -> tuple[Any, ...]:
    """READING_COLUMNS and POSE_COLUMNS. What is unknown, such as a real robot's pose, is left empty."""
    bumped, touching, ir_percent, ultrasonic_cm, left_mm, right_mm, battery_v = reading[:7]
    # Rounding to a whole number and dividing costs a fifth of rounding to decimals.
    cells = (
        1 if bumped else 0,
        1 if touching else 0,
        "" if ir_percent is None else ir_percent,
        "" if ultrasonic_cm is None else ultrasonic_cm,
        round(10.0 * left_mm) / 10,
        round(10.0 * right_mm) / 10,
        round(100.0 * battery_v) / 100,
    )
    if not truth:
        return cells + ("", "", "")
    x, y, heading = truth[:3]
    return cells + (round(10.0 * x) / 10, round(10.0 * y) / 10, round(10.0 * math.degrees(heading)) / 10)


def _rover_cells(reading: Reading, truth: tuple[float, ...]) -> tuple[Any, ...]:
    time_s = reading.time_s
    return reading_cells(reading, truth) + ("" if time_s is None else round(1000.0 * time_s) / 1000,)


def _rover_problem(values: Sequence[float], settings: Settings) -> str:
    if len(values) != 2:
        return "needs two speeds, for the left and the right wheel."
    if max(map(abs, values)) > top_speed_mm_s(settings):
        return (
            f"is above this robot's limit of {top_speed_mm_s(settings):.0f} mm/s, "
            "which comes from max_speed_mm_s and the wheel size. Lower it."
        )
    return ""


def _rover_command(values: Sequence[float], settings: Settings) -> Command:
    return ("flow" if settings["flow"] else "drive", *values, settings["step_s"])


def senser(senses: Collection[str], settings: Settings) -> Callable[[Reading], Sensed]:
    ranging, ultrasonic = "distance_cm" in senses, settings["sensor"] == "ultrasonic"
    second_range = ("ultrasonic2_cm" if ultrasonic else "ir2_percent") if "distance2_cm" in senses else ""
    always_there = ("bumped", "touching", "left_mm", "right_mm", "battery_v", "time_s")
    needed = [name for name in Reading._fields if (name in senses or name == second_range) and name not in always_there]
    has_extras = any(Reading._fields.index(name) >= FIRST_EXTRA_FIELD for name in needed)

    def extras(reading: Any) -> Sensed:
        values = reading[FIRST_EXTRA_FIELD:]
        colours = COLOURS[reading.colour or 0], COLOURS[reading.colour2 or 0]
        second_cm = getattr(reading, second_range) * (1.0 if ultrasonic else IR_CM_PER_PERCENT) if second_range else 0.0
        return values[:4] + colours + values[6:] + (second_cm,)

    def sensed(reading: Reading) -> Sensed:
        for name in needed:
            if getattr(reading, name) is None:
                raise Fault(f"The task reads {name}, but that sensor is not connected. Check its cable.")
        bumped, touching, ir_percent, ultrasonic_cm, left_mm, right_mm, battery_v, _, time_s = reading[:FIRST_EXTRA]
        distance = distance_cm(ultrasonic, reading) if ranging else 0.0
        basic = bumped, touching, ir_percent, ultrasonic_cm, distance, left_mm, right_mm, battery_v, time_s or 0.0
        return basic + (extras(reading) if has_extras else NO_EXTRAS)

    return sensed


def unused_by(senses: Collection[str], settings: Settings) -> dict[str, str]:
    ir, ultrasonic = range_sensors(senses, settings)
    ranging = "distance_cm" in senses or "distance2_cm" in senses
    unused = {} if ranging else {"sensor": "on a task that does not read distance_cm"}
    in_use = tuple(start for sense in senses_giving(senses) for start in _SETTINGS_OF.get(sense, ()))
    of_senses = [setting.name for setting in (*hw.senses.SETTINGS[1:], *SENSE_SETTINGS, GYRO_POLARITY)]
    for name in settings:
        if name.startswith(in_use):
            continue
        if name.startswith("ir_"):
            unused.update({} if ir else {name: "while the IR sensor is not read"})
        elif name.startswith(("ultrasonic_", "echo_")):
            unused.update({} if ultrasonic else {name: "while the ultrasonic sensor is not read"})
        elif name in of_senses:
            unused[name] = "while that sense is not read"
    return unused


ROVER = Body(
    problem_with=_rover_problem,
    command=_rover_command,
    senser=senser,
    unused=unused_by,
    columns=(*READING_COLUMNS, *POSE_COLUMNS, "time_s"),
    cells=_rover_cells,
    model="brain.engine.rover_model",
    worlds="brain.engine.rover_worlds",
)


def rover_with(senses: Collection[str]) -> Body:
    """The rover of a task that reads these fields. Those of further senses are logged after the usual columns."""
    fields = extra_fields(senses_giving(senses))
    if not fields:
        return ROVER

    def cells(reading: Reading, truth: tuple[float, ...]) -> list[Any]:
        return [*_rover_cells(reading, truth), *field_cells(reading, fields)]

    return ROVER._replace(
        columns=(*ROVER.columns, *fields),
        cells=cells,
        model="brain.engine.sensing_model",
        worlds="brain.engine.track_worlds",
    )


def field_cells(reading: Reading, fields: Sequence[str]) -> list[Any]:
    values = [getattr(reading, field) for field in fields]
    return ["" if value is None else int(value) if isinstance(value, bool) else value for value in values]
