"""The one table of senses: each field of `Reading` is a row. Logs, Gymnasium's spaces and a task's `step` follow it.

A robot reads only the senses that its setting `senses` lists. Of two sensors of one kind, the one on the higher port
has a 2 in its names.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeVar

from hw.support.config import config, fill, settings_in, shared
from hw.support.errors import UserError
from hw.support.settings import Setting, Settings

IR_CM_PER_PERCENT = 0.7
NO_ECHO_CM = 255.0
COLOURS = ("none", "black", "blue", "green", "yellow", "red", "white", "brown")  # by LEGO's numbers
# What a body has without asking, unlike the senses of its sensors.
STATUS, WHEELS, MOTORS = "status", "wheels", "motors"
ODOMETRY = "odometry"  # a sense with no sensor of its own: see `robot.navigation`
Kind = TypeVar("Kind")


class Field(NamedTuple):
    sense: str
    kind: type
    low: float = -1e6
    high: float = 1e6
    decimals: int = 0  # in a log
    labels: Sequence[str] = ()  # what a task sees in place of each number
    default: Any = None


TABLE: dict[str, Field] = {}


def _row(*columns: Any, **more: Any) -> Any:
    return Field(*columns, **more)


def _tabulated(reading: type[Kind]) -> type[Kind]:
    rows = reading.__new__.__defaults__ or ()
    TABLE.update(zip(reading._fields, rows))  # type: ignore[attr-defined]
    reading.__new__.__defaults__ = tuple(row.default for row in rows)
    return reading


@_tabulated
class Reading(NamedTuple):
    """A sensor that is not plugged in, or not among the robot's `senses`, gives None; a bumper gives False.

    Journals and users' backends go by the order of the fields, so a new one goes last.
    """

    bumped: bool = _row("bumper", bool, 0, 1, default=False)  # it hit something during the move, however briefly
    touching: bool = _row("bumper", bool, 0, 1, default=False)
    ir_percent: int | None = _row("range", int, 0, 100)
    ultrasonic_cm: float | None = _row("range", float, 0, NO_ECHO_CM, decimals=1)
    left_mm: float = _row(WHEELS, float, decimals=1, default=0.0)  # turned since the last reading, slip included
    right_mm: float = _row(WHEELS, float, decimals=1, default=0.0)
    battery_v: float = _row(STATUS, float, decimals=2, default=0.0)
    button: str = _row("", str, default="")  # "pause" or "stop", if pressed on the robot since the last reading
    time_s: float | None = _row(STATUS, float, decimals=3)  # the robot's own clock, since the run began
    warning: str = _row("", str, default="")  # a sentence naming a part that seems to be failing now
    li_ion: bool = _row("", bool, default=False)  # the rechargeable pack is empty at a higher voltage than AA cells
    light_percent: int | None = _row("light", int, 0, 100)  # reflected: 0 at light_black, 100 at light_white
    light2_percent: int | None = _row("light2", int, 0, 100)
    ambient_percent: int | None = _row("ambient", int, 0, 100)
    ambient2_percent: int | None = _row("ambient2", int, 0, 100)
    colour: int | None = _row("colour", int, 0, len(COLOURS) - 1, labels=COLOURS)
    colour2: int | None = _row("colour2", int, 0, len(COLOURS) - 1, labels=COLOURS)
    gyro_deg: int | None = _row("gyro", int)  # anticlockwise, since the run began or the robot was put back
    gyro_deg_s: int | None = _row("gyro", int)
    ir2_percent: int | None = _row("range2", int, 0, 100)
    ultrasonic2_cm: float | None = _row("range2", float, 0, NO_ECHO_CM, decimals=1)
    touching2: bool | None = _row("bumper2", bool, 0, 1)
    a_deg: float | None = _row(MOTORS, float, decimals=1)  # see `hw.motors`
    b_deg: float | None = _row(MOTORS, float, decimals=1)
    c_deg: float | None = _row(MOTORS, float, decimals=1)
    d_deg: float | None = _row(MOTORS, float, decimals=1)
    blocked: bool | None = _row(MOTORS, bool, 0, 1)
    # Where a rover reckons that it is, which drifts. From its start: x is the way that it faced, and y to its left.
    odometry_x_cm: float | None = _row(ODOMETRY, float, decimals=1)
    odometry_y_cm: float | None = _row(ODOMETRY, float, decimals=1)
    odometry_heading_deg: float | None = _row(ODOMETRY, float, 0, 360, decimals=1)


# A task also sees these, which come from the IR or the ultrasonic field, as the setting `sensor` says.
DISTANCES = ("distance_cm", "distance2_cm")
RAW_RANGES = {"distance_cm": ("ir_percent", "ultrasonic_cm"), "distance2_cm": ("ir2_percent", "ultrasonic2_cm")}
TABLE.update({distance: TABLE[ultrasonic] for distance, (_, ultrasonic) in RAW_RANGES.items()})
SENSED = (*Reading._fields, *DISTANCES)


def fields_of(senses: Collection[str]) -> list[str]:
    return [name for name in SENSED if TABLE[name].sense in senses]


FIELDS = {row.sense: fields_of([row.sense]) for row in TABLE.values() if row.sense not in ("", STATUS, WHEELS, MOTORS)}
BASIC = ["bumper", "range"]
EXTRA_FIELDS = [name for name in fields_of(set(FIELDS).difference(BASIC, [ODOMETRY])) if name not in DISTANCES]
COLOUR_SENSOR_USES = ("light", "ambient", "colour")

SENSES = Setting(
    "senses", BASIC, "What the robot reads. A task file's are those that it mentions.", choices=sorted(FIELDS)
)


@config
class LightScale(NamedTuple):
    black: float = shared(
        Setting("light_black", 0.0, "What the colour sensor reads on black, where light_percent is 0.", 0, 100)
    )
    white: float = shared(
        Setting("light_white", 100.0, "What the colour sensor reads on white, where light_percent is 100.", 0, 100)
    )


@config
class Light2Scale(NamedTuple):
    black: float = shared(Setting("light2_black", 0.0, "What a second colour sensor reads on black.", 0, 100))
    white: float = shared(Setting("light2_white", 100.0, "What a second colour sensor reads on white.", 0, 100))


@config
class SensesConfig(NamedTuple):
    names: list[str] = shared(SENSES)
    light: LightScale = LightScale()
    light2: Light2Scale = Light2Scale()

    def check(self) -> None:
        for second, (black, white) in (("", self.light), ("2", self.light2)):
            uses = [FIELDS[use + second][0] for use in COLOUR_SENSOR_USES if use + second in self.names]
            if len(uses) > 1:
                raise UserError(
                    f"One colour sensor cannot give both {uses[0]} and {uses[1]} in a run. "
                    "Use one, or add a second sensor."
                )
            if white <= black:
                raise UserError(f"light{second}_white must be above light{second}_black. Calibrate again.")


SETTINGS = tuple(settings_in(SensesConfig))


def senses_giving(fields: Collection[str]) -> list[str]:
    return [sense for sense in sorted(FIELDS) if any(field in fields for field in FIELDS[sense])]


def with_senses(own: Sequence[str], added: Sequence[str]) -> list[str]:
    """Both lists' senses. A colour sensor has one use at a time, so an added use replaces its own."""
    kept = list(own)
    for second in ("", "2"):
        uses = {use + second for use in COLOUR_SENSOR_USES}
        if uses.intersection(added):
            kept = [sense for sense in kept if sense in added or sense not in uses]
    return kept + sorted(set(added).difference(kept))


def extra_fields(senses: Collection[str]) -> list[str]:
    return [field for field in EXTRA_FIELDS if any(field in FIELDS[sense] for sense in senses)]


def check_senses(settings: Settings) -> None:
    fill(SensesConfig, settings).check()


def calibrated(raw_percent: float, black: float, white: float) -> int:
    return int(min(100.0, max(0.0, 100.0 * (raw_percent - black) / (white - black))) + 0.5)
