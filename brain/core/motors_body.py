"""The body of a task file that lists its own MOTORS."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from brain.core.bodies import Body, field_cells, senser, unused_by
from hw.motors import ranges_of
from hw.rover import Reading
from hw.senses import FIELDS, senses_giving
from hw.support.settings import Settings
from robot.client import Command
from sim.crawler_world import OWN_SETTINGS

_OF_THE_CRAWLER = [setting.name for setting in OWN_SETTINGS]


def motors_with(ports: Sequence[str], senses: Collection[str], has_physics: bool) -> Body:
    """It logs its motors' angles and the senses that the task reads."""
    sensed = [field for sense in senses_giving(senses) for field in FIELDS[sense] if field in Reading._fields]
    fields = [*[port.lower() + "_deg" for port in ports], "blocked", *sensed]

    def cells(reading: Reading, truth: tuple[float, ...]) -> list[Any]:
        x_mm = round(truth[0], 1) if truth else ""
        return [*field_cells(reading, fields), round(reading.battery_v, 2), x_mm, round(reading.time_s or 0.0, 3)]

    return Body(
        problem_with=_problem,
        command=_command,
        senser=senser,
        unused=_unused,
        columns=(*fields, "battery_v", "x_mm", "time_s"),
        cells=cells,
        model="brain.engine.physics_model" if has_physics else "brain.engine.crawler_model",
    )


def _unused(senses: Collection[str], settings: Settings) -> dict[str, str]:
    of_crawler = () if settings["model"] == "crawler" else _OF_THE_CRAWLER
    return {**unused_by(senses, settings), **dict.fromkeys(of_crawler, "without the model crawler")}


def _problem(values: Sequence[float], settings: Settings) -> str:
    ranges = ranges_of(settings)
    if len(values) != len(ranges):
        return f"needs a number for each motor that is not free: {', '.join(name for name, _, _ in ranges)}."
    for value, (name, low, high) in zip(values, ranges):
        if not low <= value <= high:
            return f"is outside this robot's limits: {name} must be from {low:g} to {high:g}."
    return ""


def _command(values: Sequence[float], settings: Settings) -> Command:
    return ("move_on" if settings["flow"] else "move", *values, settings["step_s"])
