"""An arena drawn as text, in square cells:

+-+-+-+
|   |G|     - and | are walls, and + marks the corners of the cells
+ + + +     > < ^ v is the robot's start, facing that way
|>|   |     a letter paints the cell's floor
+-+-+-+
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from hw.support.errors import UserError

CELL_CM = 40.0
MAX_CELLS = 20  # a side
_HEADINGS = {">": 0, "^": 90, "<": 180, "v": 270}
_PAINTS = {"G": "green", "R": "red", "Y": "yellow", "B": "blue", "K": "black"}


def fields_of_drawing(text: str, cell_cm: float) -> dict[str, Any]:
    """The fields of an arena file that say the same."""
    lines, posts = _lines_and_posts(text)
    columns, rows = len(posts) - 1, len(lines) // 2
    fields: dict[str, Any] = {"width_cm": columns * cell_cm, "height_cm": rows * cell_cm, "patches": [], "start": []}
    upwards = lines[::-1]
    walls = []
    for y in range(1, rows):
        is_wall = ["-" in upwards[2 * y][left:right] for left, right in zip(posts, posts[1:])]
        walls += [[first, y, last, y] for first, last in _stretches(is_wall)]
    for x in range(1, columns):
        is_wall = [line[posts[x]] == "|" for line in upwards[1::2]]
        walls += [[x, first, x, last] for first, last in _stretches(is_wall)]
    fields["walls"] = [[cell_cm * number for number in wall] for wall in walls]
    for y, x in itertools.product(range(rows), range(columns)):
        for mark in upwards[2 * y + 1][posts[x] + 1 : posts[x + 1]].replace(" ", ""):
            if mark in _PAINTS:
                fields["patches"].append([x * cell_cm, y * cell_cm, cell_cm, cell_cm, _PAINTS[mark]])
            elif fields["start"]:
                raise UserError("The drawing has two starts. Keep one of > < ^ v.")
            else:
                fields["start"] = [(x + 0.5) * cell_cm, (y + 0.5) * cell_cm, _HEADINGS[mark]]
    return fields


def _lines_and_posts(text: str) -> tuple[list[str], list[int]]:
    """The checked lines, and the places in a line of the cells' corners."""
    lines = [line.strip() for line in text.strip().splitlines()]
    posts = [place for place, mark in enumerate(lines[0] if lines else "") if mark == "+"]
    if len(lines) < 3 or len(lines) % 2 == 0 or len(posts) < 2:
        raise UserError(
            "A drawing begins and ends with a line like +-+-+, and has one between any two lines of cells like |> G|."
        )
    if max(len(posts) - 1, len(lines) // 2) > MAX_CELLS:
        raise UserError(f"A drawing may have at most {MAX_CELLS} cells a side.")
    for number, line in enumerate(lines):
        problem = _problem_with(line, number, posts, number in (0, len(lines) - 1))
        if problem:
            raise UserError(f"Line {number + 1} of the drawing, {line!r:.90}, {problem}")
    return lines, posts


def _problem_with(line: str, number: int, posts: Sequence[int], is_border: bool) -> str:
    if len(line) != posts[-1] + 1 or posts[0] != 0:
        return "must reach from the first + of the top line to its last. The outer wall has no gaps."
    has_cells = number % 2 == 1
    for place, mark in enumerate(line):
        if place in posts:
            allowed = ("|" if place in (0, posts[-1]) else "| ") if has_cells else "+"
        else:
            allowed = " " + "".join(sorted([*_HEADINGS, *_PAINTS])) if has_cells else "-" if is_border else "- "
        if mark not in allowed:
            return f"has {mark!r} at place {place + 1}, where only {' or '.join(map(repr, allowed))} can stand."
    return ""


def _stretches(is_wall: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """The first and the last corner of each unbroken wall."""
    for wall, cells in itertools.groupby(range(len(is_wall)), is_wall.__getitem__):
        if wall:
            numbers = list(cells)
            yield numbers[0], numbers[-1] + 1
