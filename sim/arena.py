"""Arenas: a walled rectangle with obstacles, built in or from a user's TOML file. Users measure in centimetres."""

from __future__ import annotations

import math
import os
from typing import Any, TypeAlias

from hw.support.errors import UserError
from hw.support.files import read_document
from hw.support.settings import Setting, check, fold, match, resolve

Polygon: TypeAlias = list[tuple[float, float]]
MAX_OBSTACLES = 200
MAX_SIDE_CM = 5000
_WALL_THICKNESS_CM = 2.0
_POST_SIDES = 8

BUILT_IN: dict[str, dict[str, Any]] = {
    "boxes": {"width_cm": 200, "height_cm": 150, "boxes": [[45, 40, 30, 25], [125, 85, 30, 30]]},
    "empty": {"width_cm": 200, "height_cm": 150},
    "posts": {"width_cm": 240, "height_cm": 180,
              "posts": [[60, 55, 14], [175, 50, 20], [115, 105, 14], [190, 135, 14]]},
    "rooms": {"width_cm": 300, "height_cm": 180, "walls": [[150, 0, 150, 55], [150, 125, 150, 180]],
              "boxes": [[0, 130, 60, 50], [215, 60, 35, 35]]},
    "pen": {"width_cm": 120, "height_cm": 80, "boxes": [[0, 50, 45, 30]]},
    "corner": {"width_cm": 240, "height_cm": 240, "boxes": [[110, 110, 130, 130]]},
}  # fmt: skip


def _shapes(name: str, *numbers: str) -> Setting:
    one_shape = Setting(name, [0.0], "", 0, MAX_SIDE_CM)

    def parse(shapes: Any) -> list[list[float]]:
        if not isinstance(shapes, list) or not all(isinstance(s, list) and len(s) == len(numbers) for s in shapes):
            raise UserError(f"{name} must be a list of lists, like [[{', '.join(numbers)}]].")
        if len(shapes) > MAX_OBSTACLES:
            raise UserError(f"An arena may have at most {MAX_OBSTACLES} {name}.")
        return [check(one_shape, shape) for shape in shapes]

    return Setting(name, [], "", parse=parse)


_FIELDS = (
    Setting("name", "my arena", ""),
    Setting("width_cm", 0.0, "", 30, MAX_SIDE_CM),
    Setting("height_cm", 0.0, "", 30, MAX_SIDE_CM),
    Setting("start", [], "", -360, MAX_SIDE_CM),
    _shapes("boxes", "x", "y", "width", "height"),
    _shapes("posts", "x", "y", "diameter"),
    _shapes("walls", "x1", "y1", "x2", "y2"),
)


def parse_arena(value: Any) -> str | dict[str, Any]:
    """A built-in arena's name, or else the whole layout, so that a run does not depend on the file afterwards."""
    if isinstance(value, dict):
        return _checked(value)
    name = str(value)
    if fold(name) in BUILT_IN or not (os.path.splitext(name)[1] or os.path.exists(name)):
        return match(name, BUILT_IN, "arena")
    document = read_document(name)
    try:
        return _checked(document, os.path.splitext(os.path.basename(name))[0])
    except UserError as error:
        raise UserError(f"{name}: {error}") from None


ARENA = Setting("arena", "boxes", f"{', '.join(sorted(BUILT_IN))}, or the path of an arena file.", parse=parse_arena)


def layout_of(arena: str | dict[str, Any]) -> dict[str, Any]:
    """Every field of an `arena` setting's layout."""
    return _checked(BUILT_IN[arena], arena) if isinstance(arena, str) else arena


def outlines(arena: str | dict[str, Any]) -> list[Polygon]:
    """The border (anticlockwise) and then each obstacle (clockwise), in millimetres."""
    layout = layout_of(arena)
    shapes = [_box(0, 0, layout["width_cm"], layout["height_cm"])[::-1]]
    for kind, outline in _OUTLINES:
        shapes += [outline(*numbers) for numbers in layout[kind]]
    return [[(10.0 * x, 10.0 * y) for x, y in shape] for shape in shapes]


def walls_of(arena: str | dict[str, Any]) -> list[float]:
    """The arena in the flat form that `sim.geometry` reads."""
    walls: list[float] = []
    for corners in outlines(arena):
        for (x, y), (next_x, next_y) in zip(corners, corners[1:] + corners[:1]):
            length = _length(next_x - x, next_y - y)
            walls += x, y, (next_x - x) / length, (next_y - y) / length, length
    return walls


def _checked(document: dict[str, Any], name: str = "my arena") -> dict[str, Any]:
    layout = resolve(_FIELDS, document, {"name": name})
    if not (layout["width_cm"] and layout["height_cm"]):
        raise UserError("An arena needs width_cm and height_cm.")
    if len(layout["start"]) not in (0, 3):
        raise UserError("start must be [x, y, heading in degrees], or left out for a random start.")
    for kind, _ in _OUTLINES:
        for shape in layout[kind]:
            size = _length(shape[2] - shape[0], shape[3] - shape[1]) if kind == "walls" else min(shape[2:])
            if size < 0.1:
                raise UserError(f"{shape} in {kind} has no size. Make it at least 0.1 cm.")
            if shape[0] > layout["width_cm"] or shape[1] > layout["height_cm"]:
                raise UserError(f"{shape} in {kind} lies outside the arena. All lengths are in centimetres.")
    return layout


def _box(x: float, y: float, width: float, height: float) -> Polygon:
    return [(x, y), (x, y + height), (x + width, y + height), (x + width, y)]


def _post(x: float, y: float, diameter: float) -> Polygon:
    angles = [-2 * math.pi * (side + 0.5) / _POST_SIDES for side in range(_POST_SIDES)]
    return [(x + diameter / 2 * math.cos(angle), y + diameter / 2 * math.sin(angle)) for angle in angles]


def _wall(x1: float, y1: float, x2: float, y2: float) -> Polygon:
    scale = _WALL_THICKNESS_CM / 2 / _length(x2 - x1, y2 - y1)
    left_x, left_y = (y1 - y2) * scale, (x2 - x1) * scale
    return [
        (x1 + left_x, y1 + left_y),
        (x2 + left_x, y2 + left_y),
        (x2 - left_x, y2 - left_y),
        (x1 - left_x, y1 - left_y),
    ]


def _length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


_OUTLINES: tuple[tuple[str, Any], ...] = (("boxes", _box), ("posts", _post), ("walls", _wall))
