"""What a run may ask of a served robot, so that another task needs no new server. None of it lifts a limit.

A run adds senses, and takes none away: a robot that was set up with a bumper always needs it. It chooses the pace of
its manoeuvres, within the robot's top speed. An arm is only ever as it was served.
"""

from __future__ import annotations

from typing import Any

from hw.senses import SENSES, check_senses, with_senses
from hw.support.errors import UserError
from hw.support.settings import Settings, check
from robot.backends import kind_module

ADJUSTABLE = {"rover": (SENSES.name, "cruise_mm_s", "back_off_mm"), "motors": (SENSES.name,)}


def wishes_of(settings: Settings, chosen: Any, kind: str) -> tuple[tuple[str, Any], ...]:
    """The adjustable ones among the names in `chosen`, with their values, in the plain form that the link carries."""
    pairs = [(name, settings[name]) for name in ADJUSTABLE.get(kind, ()) if name in chosen]
    return tuple((name, tuple(value) if isinstance(value, list) else value) for name, value in pairs)


def fitted(own: Settings, wishes: Any, kind: str) -> Settings:
    """What changes in a robot's `own` settings for a driver with these wishes, which may be anything at all."""
    if type(wishes) is not tuple or not all(type(pair) is tuple and len(pair) == 2 for pair in wishes):
        raise UserError("Refused a malformed claim.")
    changes = {}
    for name, value in wishes:
        if name not in ADJUSTABLE.get(kind, ()):
            raise UserError("Refused to change a setting that belongs to the server.")
        value = check(next(each for each in kind_module(kind).SETTINGS if each.name == name), value)
        if name == SENSES.name:
            value = with_senses(own[name], value)
            check_senses({**own, name: value})
        if value != own[name]:
            changes[name] = value
    return changes
