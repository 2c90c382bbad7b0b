"""A Q table as a map of arrows and values, which the console and the report share.

A task need not say that its states are places. They are if the robot is in much the same spot whenever it is in the
same state. States that share a spot, such as one for each heading, are one place.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple, TypeAlias

from brain.report import shading
from brain.store.q_table import QTable
from hw.senses import Reading
from sim.arena import layout_of, start_of

Arena: TypeAlias = str | dict[str, Any]
Point: TypeAlias = tuple[float, float]  # in millimetres

MIN_PLACES = 6
MIN_RETURNS = 20  # to a state that it has been in before
_KEPT_VISITS = 15  # of each state
_NEAR_SHARE = 0.9  # of the returns must end within one spacing of the visit before
_SHORTEST_SPACING_MM = 50.0


class Place(NamedTuple):
    spot: Point
    states: Sequence[int]
    value: float | None  # the highest in its states' rows; None if nothing was tried there
    way: Point | None  # of length 1: where the table's choices lead from there. None if they lead nowhere


class PlaceMap(NamedTuple):
    arena: Arena
    places: Sequence[Place]
    spacing_mm: float  # between neighbours
    reckoned: bool  # by odometry

    def colours(self) -> list[shading.Rgb]:
        """By place, from the lowest value to the highest."""
        return shading.row_colours([place.value for place in self.places])


class Visits:
    """Where each state was met lately, and which states each action led to."""

    def __init__(self, arena: Arena) -> None:
        self._arena, self._reckoned = arena, False
        self._spots: dict[int, deque[Point]] = defaultdict(lambda: deque(maxlen=_KEPT_VISITS))
        self._outcomes: dict[tuple[int, int], Counter[int]] = defaultdict(Counter)

    def note(self, state: int, action: int, next_state: int, reading: Reading, truth: Sequence[float]) -> None:
        """Takes in a step. A simulator knows where it ended, and a real robot's odometry may have an idea."""
        if truth:
            self._spots[next_state].append((truth[0], truth[1]))
        elif reading.odometry_x_cm is not None and reading.odometry_y_cm is not None:
            self._spots[next_state].append((10 * reading.odometry_x_cm, 10 * reading.odometry_y_cm))
            self._reckoned = True
        if next_state != state:
            self._outcomes[state, action][next_state] += 1

    def map_of(self, table: QTable) -> PlaceMap | None:
        """None unless the states are places."""
        visits = {state: list(spots) for state, spots in self._spots.items()}
        spots = {state: _middle(points) for state, points in visits.items()}
        misses = sorted(
            math.dist(point, other) for points in visits.values() for point, other in zip(points, points[1:])
        )
        if len(misses) < MIN_RETURNS:
            return None
        spacing_mm = self._spacing_mm(spots)
        if not spacing_mm or misses[int(_NEAR_SHARE * len(misses))] > spacing_mm:
            return None
        groups = _grouped(sorted(spots, key=lambda state: -len(visits[state])), spots, spacing_mm / 2)
        if len(groups) < MIN_PLACES:
            return None
        middles = [_middle([point for state in group for point in visits[state]]) for group in groups]
        arena, middles = _laid_out(self._arena, middles, spacing_mm) if self._reckoned else (self._arena, middles)
        spot_of = {state: middle for group, middle in zip(groups, middles) for state in group}
        return PlaceMap(arena, [self._place(group, spot_of, table) for group in groups], spacing_mm, self._reckoned)

    def _spacing_mm(self, spots: Mapping[int, Point]) -> float:
        """The usual distance between two states that follow each other, other than in the same spot."""
        pairs = {(state, after) for (state, _), outcomes in self._outcomes.items() for after in outcomes}
        gaps = [math.dist(spots[state], spots[after]) for state, after in pairs if state in spots and after in spots]
        apart = sorted(gap for gap in gaps if gap >= _SHORTEST_SPACING_MM)
        return median(gap for gap in apart if gap > apart[-1] / 4) if apart else 0.0

    def _place(self, states: list[int], spot_of: Mapping[int, Point], table: QTable) -> Place:
        here = spot_of[states[0]]
        values = [(value, state) for state in states for value in table.rows[state] if value is not None]
        if not values:
            return Place(here, states, None, None)
        value, state = max(values)
        for _ in states:  # it may have to turn first
            outcomes = self._outcomes.get((state, table.choices(state)[0]))
            if not outcomes:
                break
            state = outcomes.most_common(1)[0][0]
            length = math.dist(here, spot_of.get(state, here))
            if length:
                x, y = spot_of[state]
                return Place(here, states, value, ((x - here[0]) / length, (y - here[1]) / length))
        return Place(here, states, value, None)


def value_text(value: float) -> str:
    """Short enough for a disc."""
    return f"{value:.1f}" if abs(value) < 100 else f"{value:.3g}"


def _middle(points: Sequence[Point]) -> Point:
    """By medians, to which an episode in which the robot lost its way is nothing."""
    return median(x for x, _ in points), median(y for _, y in points)


def _grouped(states: Sequence[int], spots: Mapping[int, Point], within_mm: float) -> list[list[int]]:
    groups: list[list[int]] = []
    for state in states:
        near = [group for group in groups if math.dist(spots[group[0]], spots[state]) < within_mm]
        if near:
            near[0].append(state)
        else:
            groups.append([state])
    return groups


def _laid_out(arena: Arena, reckoned: list[Point], spacing_mm: float) -> tuple[Arena, list[Point]]:
    """Odometry counts from the start. If the arena has none, the places get a bare floor that just holds them."""
    start = start_of(arena, 0.0, 0.0)
    if start:
        x, y, heading = start
    else:
        xs, ys = zip(*reckoned)
        margin_mm = max(spacing_mm / 2, 150.0)
        x, y, heading = margin_mm - min(xs), margin_mm - min(ys), 0.0
        arena = {
            **layout_of("empty"),
            "width_cm": round((max(xs) + x + margin_mm) / 10),
            "height_cm": round((max(ys) + y + margin_mm) / 10),
        }
    cos, sin = math.cos(heading), math.sin(heading)
    return arena, [(x + ahead * cos - left * sin, y + ahead * sin + left * cos) for ahead, left in reckoned]
