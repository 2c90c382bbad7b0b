"""What a task's rules see of a reading: the fields that the task reads, and no others."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from hw.senses import FIELDS, IR_CM_PER_PERCENT, RAW_RANGES, SENSED, TABLE, Reading, senses_giving
from hw.support.errors import Fault
from hw.support.settings import Setting
from sim.rules import rule

SENSOR = Setting("sensor", "ir", "The range sensor that the robot goes by.", choices=("ir", "ultrasonic"))
TOLD = ("action", "last_state", "state", "number", "memory", "constants")
STEP_FIELDS = (*SENSED, *TOLD)
_RAW = [name for names in RAW_RANGES.values() for name in names]

if TYPE_CHECKING:

    class TaskStep(Reading):
        """States and actions are names in a task file, and indexes in other tasks."""

        distance_cm: float
        distance2_cm: float
        action: Any  # the one just made; before the first, the first of the task's actions
        last_state: Any  # the one in which it was made; before the first, the last of the task's states
        state: Any  # the new one, for `reward` and `ended`
        number: int  # of this step in its episode; 0 for the look before the first. In `recover`: moves made so far
        memory: Any  # the task's own, by name
        constants: Any


@functools.lru_cache(None)
def step_type(sensed_names: tuple[str, ...], fields: tuple[str, ...]) -> type:
    """A tuple of what is sensed and told. Of the former it shows only `fields`: any other would be a silent 0."""

    def shown(step: Any) -> str:
        return "step(" + ", ".join(f"{name}={getattr(step, name)!r}" for name in (*fields, *TOLD[:-1])) + ")"

    attributes = {name: property(_getter(name, (*sensed_names, *TOLD).index(name))) for name in (*fields, *TOLD)}
    return type("TaskStep", (tuple,), {**attributes, "__slots__": (), "__repr__": shown})


def _getter(name: str, place: int) -> Callable[[Any], Any]:
    labels = TABLE[name].labels if name in TABLE else ()
    return (lambda step: labels[step[place]]) if labels else itemgetter(place)


@rule
def with_distances(reading: Reading, ultrasonic: bool) -> tuple[Any, ...]:
    """The values of SENSED."""
    if ultrasonic:
        return reading[:] + (reading.ultrasonic_cm, reading.ultrasonic2_cm)
    return reading[:] + ((reading.ir_percent or 0) * IR_CM_PER_PERCENT, (reading.ir2_percent or 0) * IR_CM_PER_PERCENT)


def fields_read(mentioned: Collection[str], listed: Collection[str] | None) -> list[str]:
    """The sensors' fields of a task that mentions these names, and perhaps lists its senses.

    It gets all fields of each sense, but for the raw range of a sensor that it does not mention, and may not have.
    """
    fields = []
    for sense in senses_giving(mentioned) if listed is None else listed:
        raw = [name for name in FIELDS[sense] if name in _RAW and name in mentioned]
        fields += raw + [name for name in FIELDS[sense] if name not in _RAW and (name in mentioned or not raw)]
    return fields


def measured_for(fields: Collection[str], sensor: str) -> list[str]:
    """The fields of a reading that must have a value for a task to read `fields`."""
    raw = [RAW_RANGES[name][sensor == "ultrasonic"] for name in fields if name in RAW_RANGES]
    return [name for name in Reading._fields if name in fields or name in raw]


def require_values(reading: Any, needed: Collection[str]) -> None:
    for name in needed:
        if getattr(reading, name) is None:
            raise Fault(
                _MISSING.get(name, f"The task reads {name}, but that sensor is not connected. Check its cable.")
            )


_MISSING = {
    "ir_percent": "The IR sensor is not connected. Check its cable, or start with --set sensor=ultrasonic.",
    "ultrasonic_cm": "The ultrasonic sensor is not connected. Check its cable, or start with --set sensor=ir.",
}


def distance_cm(reading: Reading, sensor: str) -> float:
    require_values(reading, measured_for(["distance_cm"], sensor))
    return with_distances(reading, sensor == "ultrasonic")[SENSED.index("distance_cm")]
