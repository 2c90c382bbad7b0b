"""The body of a task file with BODY = "arm"."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any

from brain.core.bodies import Body, as_it_is
from hw.arm import ALWAYS_SENSED, FIELDS, GRIPPER, INPUT_FIELDS, PROBE, ArmReading, StepperConfig
from hw.senses import TABLE, Field
from hw.support.config import fill
from hw.support.settings import Settings, fold
from robot.client import Command

ACTION_FORM = (
    'needs a move in mm along X, Y and Z after its name, like ("down", 0, 0, -10), '
    'and may end with "grip" or "release", like ("take", 0, 0, 0, "grip")'
)
STEP_FIELDS = (*ALWAYS_SENSED, *[name for names in FIELDS.values() for name in names])
SHIFT_COLUMNS = ("shift_x_mm", "shift_y_mm")  # of a simulated bench, which no task can read
_GRIPS = {"grip": 1.0, "release": -1.0}
_ROWS = {
    name: Field("", float, decimals=1) if name.endswith(("_mm", "_g")) else TABLE["bumped"] for name in STEP_FIELDS
}


def senses_for(mentioned: Collection[str]) -> list[str]:
    """Those of a file that mentions these names."""
    signs = {**FIELDS, PROBE: (*FIELDS[PROBE], "SOLIDS"), GRIPPER: (*FIELDS[GRIPPER], *_GRIPS)}
    folded = set(map(fold, mentioned))
    return [sense for sense, names in signs.items() if folded.intersection(map(fold, names))]


def action_values(move: Sequence[Any], word: Any = None) -> tuple[float, ...] | None:
    """The three distances, and then 1 to close the gripper, -1 to open it, or 0."""
    if len(move) == 3 and (word is None or fold(word) in _GRIPS):
        return *map(float, move), _GRIPS.get(fold(word), 0.0)
    return None


class ArmBody(Body):
    reading_type, sensed_names, table = ArmReading, ArmReading._fields, _ROWS
    sense = staticmethod(as_it_is)
    put_back_instruction = "Set up the next episode, and step out of the arm's reach. It then goes to its centre."

    def __init__(self, mentioned: Collection[str] = STEP_FIELDS) -> None:
        self.senses = senses_for(mentioned)
        read = [
            name for sense in self.senses for name in FIELDS[sense] if name in mentioned or name not in INPUT_FIELDS
        ]
        self.fields = (*ALWAYS_SENSED, *read)
        self.columns = (*self.fields, *SHIFT_COLUMNS)
        self.places = [(*ArmReading._fields, *SHIFT_COLUMNS).index(name) for name in self.columns]
        self.scales = [10 ** _ROWS[name].decimals for name in self.fields] + [10] * len(SHIFT_COLUMNS)

    def problem_with(self, values: Sequence[float], robot: Settings) -> str:
        return fill(StepperConfig, robot).problem_with_step(math.hypot(*values[:3]), values[3])

    def needed(self, sensor: str) -> list[str]:
        return []  # an arm that lacks a sense says so itself

    def command(self, values: Sequence[float], seconds: float, flowing: bool) -> Command:
        return "step", *values, seconds

    def cells(self, reading: Any, truth: tuple[float, ...]) -> list[Any]:
        return super().cells(reading, truth if len(truth) == 3 else ())

    def surroundings(self, reading: Any) -> dict[str, Any]:
        if reading is None:
            return {}
        lasting = {
            name: getattr(reading, name) for name in self.fields if name not in ("bumped", "blocked", "weight_g")
        }
        return {"objects_left": 0, "offset_mm": [], **lasting}
