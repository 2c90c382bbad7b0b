"""Arenas: a walled floor with things on it, built in or from a user's TOML file. Users measure in centimetres."""

from __future__ import annotations

import math
import os
from typing import Any, TypeAlias

from hw.senses import COLOURS
from hw.support.errors import UserError
from hw.support.files import read_document
from hw.support.settings import Setting, check, fold, match, resolve

Polygon: TypeAlias = list[tuple[float, float]]
MAX_OBSTACLES = 200
MAX_SIDE_CM = 5000
MAX_TAPE_POINTS = 500
MAX_CANS = 20
CAN_DIAMETER_CM = 6.6
WALL_THICKNESS_CM = 2.0
_POST_SIDES = _RAMP_BANDS = 8

FLAT: dict[str, dict[str, Any]] = {
    "boxes": {"width_cm": 200, "height_cm": 150, "boxes": [[45, 40, 30, 25], [125, 85, 30, 30]]},
    "empty": {"width_cm": 200, "height_cm": 150},
    "posts": {"width_cm": 240, "height_cm": 180,
              "posts": [[60, 55, 14], [175, 50, 20], [115, 105, 14], [190, 135, 14]]},
    "rooms": {"width_cm": 300, "height_cm": 180, "walls": [[150, 0, 150, 55], [150, 125, 150, 180]],
              "boxes": [[0, 130, 60, 50], [215, 60, 35, 35]]},
    "pen": {"width_cm": 120, "height_cm": 80, "boxes": [[0, 50, 45, 30]]},
    "corner": {"width_cm": 240, "height_cm": 240, "boxes": [[110, 110, 130, 130]]},
    "oval": {"width_cm": 180, "height_cm": 130, "tape_bend_cm": 30,
             "tapes": [[[35, 35], [145, 35], [145, 95], [35, 95]]]},
    "kidney": {"width_cm": 220, "height_cm": 170, "tape_bend_cm": 22,
               "tapes": [[[35, 35], [185, 35], [185, 135], [140, 135], [110, 85], [80, 135], [35, 135]]]},
    "circuit": {"width_cm": 260, "height_cm": 190, "tape_bend_cm": 15,
                "tapes": [[[35, 35], [225, 35], [225, 155], [180, 155], [180, 85], [135, 85], [110, 155], [35, 155],
                           [35, 115], [70, 95], [35, 70]]]},
    "lamp": {"width_cm": 200, "height_cm": 150, "lamp": [170, 75], "patches": [[150, 55, 40, 40, "yellow"]]},
}  # fmt: skip
BUILT_IN: dict[str, dict[str, Any]] = {
    **FLAT,
    "cans": {"width_cm": 220, "height_cm": 220, "start": [110, 110, 0], "tape_bend_cm": 50, "tape_width_cm": 8,
             "tapes": [[[60, 60], [160, 60], [160, 160], [60, 160]]],
             "cans": [[135, 128], [98, 140], [80, 98], [120, 80]]},
    "table": {"width_cm": 120, "height_cm": 80, "edge": True, "start": [60, 40, 20]},
    "ramp": {"width_cm": 240, "height_cm": 120, "start": [30, 60, 0],
             "ramps": [[60, 60, 120, 60, 50, 10], [180, 60, 120, 60, 50, 10]]},
}  # fmt: skip


def _shapes(name: str, *numbers: str, most: int = MAX_OBSTACLES) -> Setting:
    one_shape = Setting(name, [0.0], "", 0, MAX_SIDE_CM)

    def parse(shapes: Any) -> list[list[float]]:
        if not isinstance(shapes, list) or not all(isinstance(s, list) and len(s) == len(numbers) for s in shapes):
            raise UserError(f"{name} must be a list of lists, like [[{', '.join(numbers)}]].")
        if len(shapes) > most:
            raise UserError(f"An arena may have at most {most} {name}.")
        return [check(one_shape, shape) for shape in shapes]

    return Setting(name, [], "", parse=parse)


def _parse_tapes(tapes: Any) -> list[list[list[float]]]:
    if not isinstance(tapes, list) or not all(isinstance(tape, list) and tape and _is_points(tape) for tape in tapes):
        raise UserError("tapes must be a list of loops, each a list of corners, like [[[30, 30], [90, 30], [60, 80]]].")
    if sum(map(len, tapes)) > MAX_TAPE_POINTS:
        raise UserError(f"An arena's tapes may have at most {MAX_TAPE_POINTS} corners.")
    loops = [[check(Setting("tapes", [0.0], "", 0, MAX_SIDE_CM), corner) for corner in tape] for tape in tapes]
    # A loop closes by itself, so a last corner that repeats the first is dropped.
    loops = [[corner for corner, after in zip(loop, loop[1:] + loop[:1]) if corner != after] for loop in loops]
    if any(len(loop) < 2 for loop in loops):
        raise UserError("Each of tapes needs at least two different corners.")
    return loops


def _is_points(items: list[Any]) -> bool:
    return all(isinstance(item, list) and len(item) == 2 for item in items)


def _parse_patches(patches: Any) -> list[list[Any]]:
    if not isinstance(patches, list) or not all(isinstance(patch, list) and len(patch) == 5 for patch in patches):
        raise UserError('patches must be a list of lists, like [[x, y, width, height, "red"]].')
    boxes = check(_shapes("patches", "x", "y", "width", "height"), [patch[:4] for patch in patches])
    return [[*box, match(patch[4], COLOURS[1:], "colour")] for box, patch in zip(boxes, patches)]


def _parse_picture(picture: Any) -> dict[str, Any]:
    from sim.picture import paints_of

    paints_of(picture)
    return picture


# A layout holds these only if they are given.
_OPTIONAL_FIELDS = (
    Setting("tapes", [], "", parse=_parse_tapes),
    Setting("tape_width_cm", 1.9, "", 0.1, 50),
    Setting("tape_bend_cm", 0.0, "", 0, MAX_SIDE_CM),
    Setting("patches", [], "", parse=_parse_patches),
    Setting("lamp", [], "", 0, MAX_SIDE_CM),
    Setting("picture", {}, "", parse=_parse_picture),
    _shapes("cans", "x", "y", most=MAX_CANS),
    Setting("can_mass_g", 30.0, "", 10, 1000),
    _shapes("ramps", "x1", "y1", "x2", "y2", "width", "rise"),
    Setting("edge", False, ""),
)
_BARE = {field.name: field.default for field in _OPTIONAL_FIELDS}
_WITH_WEIGHT = (("cans", "cans"), ("ramps", "a ramp"), ("edge", "a table's edge"))
_FIELDS = (
    *_OPTIONAL_FIELDS,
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
        return _checked(_with_picture(_with_drawing(value), ""))
    name = str(value)
    if "\n" in name:
        return parse_arena({"drawing": name})
    if fold(name) in BUILT_IN or not (os.path.splitext(name)[1] or os.path.exists(name)):
        return match(name, BUILT_IN, "arena")
    if name.lower().endswith((".png", ".jpg", ".jpeg", ".bmp", ".gif")):
        raise UserError(f'A picture needs an arena file, with picture = "{os.path.basename(name)}" and its width_cm.')
    document = read_document(name)
    try:
        return _checked(
            _with_picture(_with_drawing(document), os.path.dirname(name)), os.path.splitext(os.path.basename(name))[0]
        )
    except UserError as error:
        raise UserError(f"{name}: {error}") from None


ARENA = Setting(
    "arena", "boxes", f"{', '.join(sorted(BUILT_IN))}, the path of an arena file, or a drawing.", parse=parse_arena
)


def layout_of(arena: str | dict[str, Any]) -> dict[str, Any]:
    """Every field of an `arena` setting's layout."""
    return {**_BARE, **(_checked(BUILT_IN[arena], arena) if isinstance(arena, str) else arena)}


def with_weight(arena: str | dict[str, Any]) -> str:
    """What it has that only rigid bodies can simulate, in words. Empty if the flat model will do."""
    given = BUILT_IN[arena] if isinstance(arena, str) else arena
    return " or ".join(words for field, words in _WITH_WEIGHT if given.get(field))


def start_of(arena: str | dict[str, Any], light_ahead_mm: float, light_left_mm: float) -> list[float]:
    """x and y in millimetres and the heading in radians, or nothing for a random start.

    Unless the arena says otherwise, a robot starts along its first tape, with the colour sensor on the right edge.
    """
    given = BUILT_IN[arena] if isinstance(arena, str) else arena
    if given.get("start"):
        x, y, degrees = given["start"]
        return [10 * x, 10 * y, math.radians(degrees)]
    if not given.get("tapes"):
        return []
    (x, y), (next_x, next_y) = given["tapes"][0][:2]
    heading = math.atan2(next_y - y, next_x - x)
    cos, sin = math.cos(heading), math.sin(heading)
    right_mm = 5 * given.get("tape_width_cm", _BARE["tape_width_cm"]) + light_left_mm
    middle_x, middle_y = 5 * (x + next_x), 5 * (y + next_y)
    return [middle_x - light_ahead_mm * cos + right_mm * sin, middle_y - light_ahead_mm * sin - right_mm * cos, heading]


def outlines(arena: str | dict[str, Any]) -> list[Polygon]:
    """The border (anticlockwise) and then each obstacle (clockwise), in millimetres."""
    layout = layout_of(arena)
    shapes = [_box(0, 0, layout["width_cm"], layout["height_cm"])[::-1]]
    for kind, outline in _OUTLINES:
        shapes += [outline(*numbers) for numbers in layout[kind]]
    return [[(10.0 * x, 10.0 * y) for x, y in shape] for shape in shapes]


def walls_of(arena: str | dict[str, Any]) -> list[float]:
    """The arena in the flat form that `sim.geometry` reads."""
    if with_weight(arena):
        raise UserError(f"This works on a flat map of the arena, which cannot hold {with_weight(arena)}. Use another.")
    return sides_of(outlines(arena))


def ramp_outline(ramp: list[float]) -> Polygon:
    """In millimetres. The first and the last corner are at its foot, and the other two at its top."""
    return [(10.0 * x, 10.0 * y) for x, y in _wall(*ramp[:5])]


def ramp_bands(ramp: list[float]) -> list[tuple[float, Polygon]]:
    """For drawing: strips across it, each with the share of its rise there."""
    start, run = ramp[:2], [ramp[2] - ramp[0], ramp[3] - ramp[1]]
    marks = [[start[axis] + run[axis] * band / _RAMP_BANDS for axis in (0, 1)] for band in range(_RAMP_BANDS + 1)]
    return [((n + 1) / _RAMP_BANDS, ramp_outline([*marks[n], *marks[n + 1], ramp[4]])) for n in range(_RAMP_BANDS)]


def sides_of(polygons: list[Polygon]) -> list[float]:
    walls: list[float] = []
    for corners in polygons:
        for (x, y), (next_x, next_y) in zip(corners, corners[1:] + corners[:1]):
            length = _length(next_x - x, next_y - y)
            walls += x, y, (next_x - x) / length, (next_y - y) / length, length
    return walls


def _with_drawing(document: dict[str, Any]) -> dict[str, Any]:
    """Puts in place of a drawing what it shows. Walls and patches that are given beside it are added."""
    given = {fold(name): value for name, value in document.items()}
    if "drawing" not in given:
        return document
    from sim.drawing import CELL_CM, fields_of_drawing

    cell_cm = check(Setting("cell_cm", CELL_CM, "", 10, 250), given.pop("cell_cm", CELL_CM))
    drawn = fields_of_drawing(check(Setting("drawing", "", ""), given.pop("drawing")), cell_cm)
    for name in ("walls", "patches"):
        if isinstance(given.get(name, []), list):
            given[name] = drawn.pop(name) + given.get(name, [])
    for name in ("width_cm", "height_cm", "start"):
        if drawn[name] and name in given:
            raise UserError(f"The drawing gives {name} already. Leave that out.")
    return {**drawn, **given}


def _with_picture(document: dict[str, Any], folder: str) -> dict[str, Any]:
    """Reads a picture that is named by its file. The arena's height follows from it."""
    given = {fold(name): value for name, value in document.items()}
    if not isinstance(given.get("picture"), str):
        return document
    from sim.picture import read_picture

    if "height_cm" in given or type(given.get("width_cm")) not in (int, float):
        raise UserError("With a picture, give width_cm and leave out height_cm, which follows from its shape.")
    picture = read_picture(os.path.join(folder, given["picture"]))
    return {**given, "picture": picture, "height_cm": given["width_cm"] * picture["rows"] / picture["columns"]}


def _checked(document: dict[str, Any], name: str = "my arena") -> dict[str, Any]:
    layout = resolve(_FIELDS, document, {"name": name})
    if not (layout["width_cm"] and layout["height_cm"]):
        raise UserError("An arena needs width_cm and height_cm.")
    if len(layout["start"]) not in (0, 3):
        raise UserError("start must be [x, y, heading in degrees], or left out for a random start.")
    if len(layout["lamp"]) not in (0, 2):
        raise UserError("lamp must be [x, y].")
    for point in [corner for tape in layout["tapes"] for corner in tape] + [layout["lamp"] or [0, 0]] + layout["cans"]:
        if point[0] > layout["width_cm"] or point[1] > layout["height_cm"]:
            raise UserError(f"{point} lies outside the arena. All lengths are in centimetres.")
    for kind in ("boxes", "posts", "walls", "patches", "ramps"):
        for shape in layout[kind]:
            from_to = kind in ("walls", "ramps")
            sizes = [_length(shape[2] - shape[0], shape[3] - shape[1]), *shape[4:]] if from_to else shape[2:4]
            if min(sizes) < 0.1:
                raise UserError(f"{shape} in {kind} has no size. Make it at least 0.1 cm.")
            if shape[0] > layout["width_cm"] or shape[1] > layout["height_cm"]:
                raise UserError(f"{shape} in {kind} lies outside the arena. All lengths are in centimetres.")
    return {field: value for field, value in layout.items() if value != _BARE.get(field)}


def _box(x: float, y: float, width: float, height: float) -> Polygon:
    return [(x, y), (x, y + height), (x + width, y + height), (x + width, y)]


def _post(x: float, y: float, diameter: float) -> Polygon:
    angles = [-2 * math.pi * (side + 0.5) / _POST_SIDES for side in range(_POST_SIDES)]
    return [(x + diameter / 2 * math.cos(angle), y + diameter / 2 * math.sin(angle)) for angle in angles]


def _wall(x1: float, y1: float, x2: float, y2: float, thickness: float = WALL_THICKNESS_CM) -> Polygon:
    scale = thickness / 2 / _length(x2 - x1, y2 - y1)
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
