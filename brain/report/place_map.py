"""The figure of a run whose states are places: an arrow and a value in each."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from brain.report.arena import draw_arena
from brain.report.page import Page, new_figure
from brain.report.places import Arena, PlaceMap, Visits, value_text
from brain.store import q_table
from hw.senses import Reading
from hw.support.settings import Settings, fold
from hw.support.tables import MAX_LOG_BYTES, Table
from sim.arena import ARENA, layout_of

_MOST_STEPS = 20_000  # the last so many of a log are gone through
_INK = "#1b2342"
_SPACING_IN, _SIDE_RANGE_IN = 1.0, (4.0, 14.0)


def add_map(page: Page, folder: Path, steps: int, settings: Settings) -> None:
    """Of a run that long with a table, if its states are places."""
    found = map_in(folder, steps, settings[ARENA.name]) if ARENA.name in settings else None
    if found:
        caption = (
            "Each disc is a place. Its number is the most points that the robot expects from there, "
            "and its arrow is the way that it would go on. One without has no way on yet, or ends the episode."
        )
        page.figure("map", map_figure(found), caption + " The places are where its odometry put them." * found.reckoned)


def map_in(folder: Path, steps: int, arena: Arena) -> PlaceMap | None:
    table, visits = q_table.read_table(folder), Visits(arena)
    log = Table(folder / "steps.csv", ["state", "action", "next_state"], MAX_LOG_BYTES)
    log.leave_out(range(steps - _MOST_STEPS))
    states, actions = ({_name(name): index for index, name in enumerate(names)} for names in table[:2])
    for line, row in log.rows():
        x_mm, y_mm, x_cm, y_cm = (
            log.number(row[name], line) if row.get(name) else None
            for name in ("x_mm", "y_mm", "odometry_x_cm", "odometry_y_cm")
        )
        state, action, after = _name(row["state"]), _name(row["action"]), _name(row["next_state"])
        if state in states and action in actions and after in states:  # the table may have been edited
            truth = () if x_mm is None or y_mm is None else (x_mm, y_mm)
            reading = Reading(odometry_x_cm=x_cm, odometry_y_cm=y_cm)
            visits.note(states[state], actions[action], states[after], reading, truth)
    return visits.map_of(table)


def map_figure(found: PlaceMap) -> Figure:
    layout = layout_of(found.arena)
    spacing_cm, side_cm = found.spacing_mm / 10, max(layout["width_cm"], layout["height_cm"])
    inches_per_cm = np.clip(_SPACING_IN * side_cm / spacing_cm, *_SIDE_RANGE_IN) / side_cm
    figure = new_figure(max(5.0, layout["width_cm"] * inches_per_cm + 1), layout["height_cm"] * inches_per_cm + 1.2)
    axes = figure.subplots()
    draw_arena(axes, found.arena)
    points = min(20.0, 72 * inches_per_cm * spacing_cm / 7)
    for place, colour in zip(found.places, found.colours()):
        x, y = place.spot[0] / 10, place.spot[1] / 10
        if place.value is None:
            axes.add_patch(Circle((x, y), spacing_cm / 4, fill=False, edgecolor=_INK, linestyle=":"))
            continue
        axes.add_patch(Circle((x, y), spacing_cm / 4, facecolor=[part / 255 for part in colour], edgecolor=_INK))
        axes.text(x, y, value_text(place.value), size=points, color=_INK, weight="bold", ha="center", va="center")
        if place.way:
            across, up = (spacing_cm * part for part in place.way)
            shape = {"width": spacing_cm / 22, "head_length": spacing_cm / 7, "length_includes_head": True}
            axes.arrow(x + across / 4, y + up / 4, 0.3 * across, 0.3 * up, color=_INK, **shape)
    axes.set(title="The way from each place", xlabel="cm", ylabel="cm")
    return figure


def _name(text: str) -> str:
    return fold(text).lstrip("'")
