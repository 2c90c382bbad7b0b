"""Distances to an arena's walls, in millimetres.

`walls` is flat, five numbers a wall: where it starts (x, y), its direction (dx, dy, of length 1) and its length.
The free floor lies on each wall's left. The loops count walls, since a range with a stride compiles to slower code.
"""

from __future__ import annotations

import math

from sim.rules import Floats, rule

WALL = 5
FAR_MM = 1e6
# A fan is flat too: the cosine and sine of each ray's angle from its axis, rising, and then what the ray last met.
RAYS = 5
RAY, RAY_PER_MM, RAY_SQUARENESS = 4, 2, 3


@rule
def nearest_wall(walls: Floats, x: float, y: float) -> tuple[float, float, float]:
    """The distance to the nearest point of any wall, and the vector to that point."""
    best, best_x, best_y = FAR_MM * FAR_MM, 0.0, 0.0
    for wall in range(len(walls) // WALL):
        i = wall * WALL
        to_x, to_y, dx, dy = walls[i] - x, walls[i + 1] - y, walls[i + 2], walls[i + 3]
        along = min(max(-to_x * dx - to_y * dy, 0.0), walls[i + 4])
        to_x += along * dx
        to_y += along * dy
        squared = to_x * to_x + to_y * to_y
        if squared < best:
            best, best_x, best_y = squared, to_x, to_y
    return math.sqrt(best), best_x, best_y


@rule
def nearest_in_cone(
    walls: Floats, x: float, y: float, cos: float, sin: float, spread: float, min_squareness: float
) -> float:
    """The distance to the nearest wall inside a cone that opens along (cos, sin), or FAR_MM.

    `spread` is the tangent of its half-angle. A wall counts only if the cosine of the angle between its normal and
    the cone's axis is at least `min_squareness`; one that is more slanted is invisible, as it is to ultrasound.
    """
    best = FAR_MM * FAR_MM
    for wall in range(len(walls) // WALL):
        i = wall * WALL
        to_x, to_y, dx, dy = walls[i] - x, walls[i + 1] - y, walls[i + 2], walls[i + 3]
        square_on = to_x * dy - to_y * dx
        aside_rate = dy * cos - dx * sin
        if square_on <= 0.0 or aside_rate < min_squareness or square_on * square_on >= best:
            continue
        ahead, aside = (to_x * cos + to_y * sin) * spread, to_y * cos - to_x * sin
        ahead_rate = (dx * cos + dy * sin) * spread
        first, last = _clip(0.0, walls[i + 4], ahead + aside, ahead_rate + aside_rate)
        first, last = _clip(first, last, ahead - aside, ahead_rate - aside_rate)
        if first <= last:
            foot = -to_x * dx - to_y * dy
            beside = min(max(foot, first), last) - foot
            best = min(best, square_on * square_on + beside * beside)
    return math.sqrt(best)


def new_fan(angles: list[float]) -> list[float]:
    return [number for angle in angles for number in (math.cos(angle), math.sin(angle), 0.0, 1.0)]


@rule
def cast_fan(walls: Floats, x: float, y: float, cos: float, sin: float, fan: Floats) -> None:
    """Notes for each ray 1 / the distance to the first wall, or 0, and the cosine of its angle to the normal."""
    last = (RAYS - 1) * RAY
    for ray in range(RAYS):
        fan[ray * RAY + RAY_PER_MM] = 0.0
    for wall in range(len(walls) // WALL):
        i = wall * WALL
        to_x, to_y, dx, dy = walls[i] - x, walls[i + 1] - y, walls[i + 2], walls[i + 3]
        square_on = to_x * dy - to_y * dx
        ahead, aside = to_x * cos + to_y * sin, to_y * cos - to_x * sin
        ahead_rate, aside_rate = dx * cos + dy * sin, dy * cos - dx * sin
        end_ahead, end_aside = ahead + walls[i + 4] * ahead_rate, aside + walls[i + 4] * aside_rate
        right_of_all = max(fan[0] * aside - fan[1] * ahead, fan[0] * end_aside - fan[1] * end_ahead)
        left_of_all = max(fan[last + 1] * ahead - fan[last] * aside, fan[last + 1] * end_ahead - fan[last] * end_aside)
        if min(square_on - 1e-9, right_of_all, left_of_all) < 0.0:
            continue
        per_mm_square_on = 1.0 / square_on
        for ray in range(RAYS):
            j = ray * RAY
            ray_cos, ray_sin = fan[j], fan[j + 1]
            between_ends = min(ahead * ray_sin - aside * ray_cos, ray_cos * end_aside - ray_sin * end_ahead)
            squareness = ray_cos * aside_rate - ray_sin * ahead_rate
            per_mm = squareness * per_mm_square_on
            first = min(between_ends, per_mm - fan[j + RAY_PER_MM]) > 0.0
            fan[j + RAY_PER_MM] = per_mm if first else fan[j + RAY_PER_MM]
            fan[j + RAY_SQUARENESS] = squareness if first else fan[j + RAY_SQUARENESS]


@rule
def _clip(first: float, last: float, value: float, rate: float) -> tuple[float, float]:
    """The part of [first, last] where value + rate * t is not negative."""
    if rate > 0.0:
        return max(first, -value / rate), last
    if rate < 0.0:
        return first, min(last, -value / rate)
    return first, last if value >= 0.0 else -1.0


@rule
def on_free_floor(walls: Floats, x: float, y: float) -> bool:
    """Whether a point is inside the arena and outside every obstacle, by the walls' winding number."""
    winding = 0
    for i in range(0, len(walls), WALL):
        to_x, to_y, dx, dy = walls[i] - x, walls[i + 1] - y, walls[i + 2], walls[i + 3]
        end_y = to_y + dy * walls[i + 4]
        side = to_x * dy - to_y * dx
        if to_y <= 0.0 < end_y and side > 0.0:
            winding += 1
        elif end_y <= 0.0 < to_y and side < 0.0:
            winding -= 1
    return winding == 1
