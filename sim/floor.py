"""What lies on an arena's floor, as rules: a picture, coloured patches on that, and tape on top. In millimetres."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, TypeAlias

from hw.senses import COLOURS
from sim.arena import Polygon, layout_of, sides_of
from sim.geometry import FAR_MM, WALL, nearest_wall
from sim.rules import Floats, rule

Point: TypeAlias = tuple[float, float]
BLACK, WHITE = COLOURS.index("black"), COLOURS.index("white")
# A paint is one of LEGO's colours, by its number, or one of the greys after those, from black to white.
FIRST_GREY, GREYS = len(COLOURS), 9
# Under the sensor's red lamp, from 0 for tape to 1 for the bare floor. These are estimates.
BRIGHTNESS = (0.0, 0.0, 0.1, 0.15, 0.95, 0.9, 1.0, 0.35, *[grey / (GREYS - 1) for grey in range(GREYS)])
RGB = (
    *[
        (0, 0, 0),
        (0, 0, 0),
        (30, 80, 220),
        (30, 160, 70),
        (250, 220, 30),
        (220, 35, 35),
        (255, 255, 255),
        (130, 80, 40),
    ],
    *[(255 * grey // (GREYS - 1),) * 3 for grey in range(GREYS)],
)
_TAPE_RGB = (40, 44, 56)
_PATCH = 5  # numbers: left, bottom, right, top, colour
_BOX = 4  # numbers: left, bottom, right, top
_STRETCH = 6 * WALL  # numbers of `tapes` in each box
_BEND_STEP_RAD = math.radians(7.5)
_SAMPLES = 4  # across the sensor's spot, each way


class Floor(NamedTuple):
    tapes: Floats  # in the form of `sim.geometry`'s walls
    tape_boxes: Floats  # round each stretch of those, so that a sensor looks only at the ones near it
    tape_half_width: float
    patches: Floats
    pixels: bytes  # paints, in rows from the bottom
    columns: int
    rows: int
    pixels_per_mm: float
    lamp: Floats  # x and y, or nothing


def floor_of(arena: str | dict[str, Any]) -> Floor:
    layout = layout_of(arena)
    patches: list[float] = []
    for x, y, width, height, colour in layout["patches"]:
        patches += 10.0 * x, 10.0 * y, 10.0 * (x + width), 10.0 * (y + height), float(COLOURS.index(colour))
    pixels, columns = b"", 0
    if layout["picture"]:
        from sim.picture import paints_of

        pixels, columns = paints_of(layout["picture"]), layout["picture"]["columns"]
    tapes = sides_of(tape_loops(arena))
    return Floor(
        tapes=tapes,
        tape_boxes=[edge for i in range(0, len(tapes), _STRETCH) for edge in _box_round(tapes[i : i + _STRETCH])],
        tape_half_width=5.0 * layout["tape_width_cm"],
        patches=patches,
        pixels=pixels,
        columns=columns,
        rows=len(pixels) // max(1, columns),
        pixels_per_mm=columns / (10.0 * layout["width_cm"]),
        lamp=[10.0 * cm for cm in layout["lamp"]],
    )


def tape_loops(arena: str | dict[str, Any]) -> list[Polygon]:
    """The middle line of each loop of tape, with its bends."""
    layout = layout_of(arena)
    loops = [[(10.0 * x, 10.0 * y) for x, y in tape] for tape in layout["tapes"]]
    return [_rounded(corners, 10.0 * layout["tape_bend_cm"]) for corners in loops]


def shapes_on(floor: Floor) -> list[tuple[tuple[int, ...], Polygon]]:
    """For drawing: the colour and the outline of each patch, and then of each stretch of tape."""
    shapes: list[tuple[tuple[int, ...], Polygon]] = []
    for i in range(0, len(floor.patches), _PATCH):
        left, bottom, right, top, colour = floor.patches[i : i + _PATCH]
        shapes.append((RGB[int(colour)], [(left, bottom), (right, bottom), (right, top), (left, top)]))
    for i in range(0, len(floor.tapes), WALL):
        x, y, dx, dy, length = floor.tapes[i : i + WALL]
        outline = []
        for along, turn in ((length, 0.0), (0.0, math.pi)):  # a half circle round each end
            for angle in [math.atan2(dy, dx) + turn + math.pi * (part / 6 - 0.5) for part in range(7)]:
                reach = floor.tape_half_width
                outline.append((x + along * dx + reach * math.cos(angle), y + along * dy + reach * math.sin(angle)))
        shapes.append((_TAPE_RGB, outline))
    return shapes


def shown_pixels(floor: Floor) -> bytes:
    """For drawing: the picture's red, green and blue."""
    return b"".join(map([bytes(rgb) for rgb in RGB].__getitem__, floor.pixels))


def _box_round(sides: list[float]) -> tuple[float, float, float, float]:
    xs, ys = sides[0::WALL], sides[1::WALL]
    for i in range(0, len(sides), WALL):
        x, y, dx, dy, length = sides[i : i + WALL]
        xs.append(x + length * dx)
        ys.append(y + length * dy)
    return min(xs), min(ys), max(xs), max(ys)


def _rounded(corners: Polygon, radius: float) -> Polygon:
    points: Polygon = []
    for before, corner, after in zip(corners[-1:] + corners[:-1], corners, corners[1:] + corners[:1]):
        points += _bend(before, corner, after, radius)
    return [point for point, following in zip(points, points[1:] + points[:1]) if _apart(point, following) > 1e-6]


def _bend(before: Point, corner: Point, after: Point, radius: float) -> Polygon:
    """An arc in place of a corner. It takes at most half of either side, and is tighter where it must be."""
    heading = math.atan2(corner[1] - before[1], corner[0] - before[0])
    turn = (math.atan2(after[1] - corner[1], after[0] - corner[0]) - heading + math.pi) % (2 * math.pi) - math.pi
    if not radius or not _BEND_STEP_RAD < abs(turn) < math.pi - _BEND_STEP_RAD:
        return [corner]
    cut = min(radius * math.tan(abs(turn) / 2), _apart(before, corner) / 2, _apart(corner, after) / 2)
    leftwards = cut / math.tan(turn / 2)  # from the arc's start to its centre
    x = corner[0] - cut * math.cos(heading) - leftwards * math.sin(heading)
    y = corner[1] - cut * math.sin(heading) + leftwards * math.cos(heading)
    steps = math.ceil(abs(turn) / _BEND_STEP_RAD - 1e-9)
    angles = [heading + turn * step / steps for step in range(steps + 1)]
    return [(x + leftwards * math.sin(angle), y - leftwards * math.cos(angle)) for angle in angles]


def _apart(one: Point, other: Point) -> float:
    across, up = one[0] - other[0], one[1] - other[1]
    return math.sqrt(across * across + up * up)


@rule
def brightness(floor: Floor, x: float, y: float, spot_mm: float) -> float:
    """The mean over a sensor's spot, from 0 on tape to 1 on the bare floor."""
    beneath = 1.0
    if len(floor.patches) > 0 or floor.columns > 0:
        beneath, pitch = 0.0, 0.886 * spot_mm / _SAMPLES  # a square of the spot's area
        for sample in range(_SAMPLES * _SAMPLES):
            across, up = sample % _SAMPLES - 0.5 * (_SAMPLES - 1), sample // _SAMPLES - 0.5 * (_SAMPLES - 1)
            beneath += BRIGHTNESS[_paint_at(floor, x + across * pitch, y + up * pitch)] / (_SAMPLES * _SAMPLES)
    half = floor.tape_half_width
    off_mm = _off_tape(floor, x, y, half + spot_mm)
    taped = _share_before((half - off_mm) / spot_mm) - _share_before((-half - off_mm) / spot_mm)
    return beneath * (1.0 - taped)


@rule
def colour_at(floor: Floor, x: float, y: float) -> int:
    if _off_tape(floor, x, y, 2.0 * floor.tape_half_width) <= floor.tape_half_width:
        return BLACK
    paint = _paint_at(floor, x, y)
    if paint < FIRST_GREY:
        return paint
    return WHITE if BRIGHTNESS[paint] >= 0.5 else BLACK


@rule
def _off_tape(floor: Floor, x: float, y: float, within_mm: float) -> float:
    """The distance to the middle of the nearest tape. One beyond `within_mm` may come out too large."""
    boxes, off_mm = floor.tape_boxes, FAR_MM
    for i in range(0, len(boxes), _BOX):
        in_line = boxes[i] - within_mm < x < boxes[i + 2] + within_mm
        if in_line and boxes[i + 1] - within_mm < y < boxes[i + 3] + within_mm:
            first = i // _BOX * _STRETCH
            off_mm = min(off_mm, nearest_wall(floor.tapes[first : first + _STRETCH], x, y)[0])
    return off_mm


@rule
def _share_before(edge: float) -> float:
    """Of a spot, before a straight edge that is this many diameters past its middle."""
    across = min(1.0, max(0.0, edge + 0.5))
    return across * across * (3.0 - 2.0 * across)


@rule
def _paint_at(floor: Floor, x: float, y: float) -> int:
    patches = floor.patches
    for i in range(len(patches) - _PATCH, -1, -_PATCH):
        if patches[i] <= x < patches[i + 2] and patches[i + 1] <= y < patches[i + 3]:
            return int(patches[i + 4])
    column, row = math.floor(x * floor.pixels_per_mm), math.floor(y * floor.pixels_per_mm)
    if 0 <= column < floor.columns and 0 <= row < floor.rows:
        return int(floor.pixels[row * floor.columns + column])
    return WHITE
