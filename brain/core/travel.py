"""Where the robot really went: scores that no choice of rewards can fake."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from brain.core.scores import OF_TRAVEL
from robot.navigation import Odometer, advance
from sim.rules import Ints, Variables, as_list, rule

LEG_S = 5.0  # about as long as the tightest circle takes, which therefore makes nothing good
SQUARE_MM = 250.0
LATELY_S = 100.0
CONFINED_SQUARES = 8
_UNKNOWN_FLOOR_MM = 4000.0  # a real robot's squares wrap round after this
_SHORTEST_M = 0.1


class Leg(Variables):
    """The distance made good is summed over legs, each the straight line from its first place to its last."""

    from_x = 0.0
    from_y = 0.0
    x = 0.0
    y = 0.0
    steps = -1  # until there is a first place
    made_good_mm = 0.0
    whole = True  # false if the start of the run was not followed


class Travel(NamedTuple):
    leg: Leg
    last_visits: Ints  # by square: the number of the last step that ended there, or 0
    columns: int
    rows: int
    columns_per_mm: float
    rows_per_mm: float
    leg_steps: int
    lately_steps: int
    floor_squares: float  # how many are free of obstacles; 0 where the floor is unknown
    roams: bool  # false for a body without an arena, which may be too slow for its squares to say anything


def make_travel(step_s: float, roams: bool, arena: Any = None) -> Travel:
    """Only a simulator knows its `arena`."""
    width, height, free_share = _UNKNOWN_FLOOR_MM, _UNKNOWN_FLOOR_MM, 0.0
    if arena:
        from sim.arena import outlines

        shapes = outlines(arena)
        width, height = max(shapes[0])
        free_share = max(0.1, sum(map(_signed_area, shapes)) / (width * height))
    columns, rows = max(1, round(width / SQUARE_MM)), max(1, round(height / SQUARE_MM))
    return Travel(
        leg=Leg(),
        last_visits=[0] * (columns * rows),
        columns=columns,
        rows=rows,
        columns_per_mm=columns / width,
        rows_per_mm=rows / height,
        leg_steps=round(LEG_S / step_s),
        lately_steps=round(LATELY_S / step_s),
        floor_squares=free_share * columns * rows,
        roams=roams,
    )


@rule
def reckon(odometer: Odometer, left_mm: float, right_mm: float, track_mm: float) -> None:
    advance(odometer, 0.5 * (left_mm + right_mm), (right_mm - left_mm) / track_mm)


@rule
def follow(travel: Travel, x: float, y: float, step_number: int) -> None:
    leg = travel.leg
    leg.x, leg.y = x, y
    steps = leg.steps + 1
    if steps == travel.leg_steps:
        leg.made_good_mm += _length_mm(leg)
        steps = 0
    if steps == 0:
        leg.from_x, leg.from_y = x, y
    leg.steps = steps
    column, row = math.floor(x * travel.columns_per_mm), math.floor(y * travel.rows_per_mm)
    columns, rows = travel.columns, travel.rows
    if not (0 <= column < columns and 0 <= row < rows):
        column, row = column % columns, row % rows
    travel.last_visits[row * columns + column] = step_number


@rule
def lift(travel: Travel) -> None:
    """The robot is carried somewhere, which makes nothing good."""
    leg = travel.leg
    leg.made_good_mm += _length_mm(leg)
    leg.from_x, leg.from_y, leg.steps = leg.x, leg.y, -1


@rule
def _length_mm(leg: Leg) -> float:
    across, up = leg.x - leg.from_x, leg.y - leg.from_y
    return math.sqrt(across * across + up * up)


def travel_scores(travel: Travel, steps: int, collisions: int) -> dict[str, Any]:
    """None where one is unknown."""
    if not travel.leg.whole:
        return dict.fromkeys(OF_TRAVEL)
    made_good_m = float(travel.leg.made_good_mm + _length_mm(travel.leg)) / 1000
    visits = list(filter(None, as_list(travel.last_visits)))
    lately = len([step for step in visits if step > steps - travel.lately_steps])
    few = min(CONFINED_SQUARES, travel.floor_squares / 3 or CONFINED_SQUARES)
    return {
        "made_good_m": round(made_good_m, 3),
        "floor_covered": round(min(1.0, len(visits) / travel.floor_squares), 3) if travel.floor_squares else None,
        "collisions_per_m": collisions_per_m(collisions, made_good_m),
        "confined": int(travel.roams and steps >= travel.lately_steps and lately <= few),
    }


def collisions_per_m(collisions: float, made_good_m: float) -> float:
    return round(collisions / max(made_good_m, _SHORTEST_M), 4)


def _signed_area(corners: list[tuple[float, float]]) -> float:
    """Positive for the border, which runs anticlockwise, and negative for an obstacle."""
    return sum(x * next_y - next_x * y for (x, y), (next_x, next_y) in zip(corners, corners[1:] + corners[:1])) / 2
