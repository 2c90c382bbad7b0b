"""Maps of the light-dark grids, typed as text."""

from __future__ import annotations

import os

from hw.support.errors import UserError
from hw.support.files import read_text

MARKS = ".GL?#"
LEGEND = ". floor, G goal, L light, ? possible start, # wall"
MAX_CELLS = 10_000

LIGHT_DARK = ["G.......L."] + ["........L."] * 4
DETOUR = ["....???L...."] * 10 + ["...G???L...."] + ["....???L...."] * 10


def parse_map(value: object) -> str:
    """The rows, joined by /, so that a run does not depend on the file afterwards."""
    text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
    if not text:
        return ""
    if text.lower().endswith(".txt") or os.path.isfile(text):
        text = read_text(text)
    rows = ["".join(line.split()).upper() for line in text.replace("/", "\n").splitlines() if line.strip()]
    while rows and _is_title(rows[0]):
        del rows[0]
    if sum(map(len, rows)) > MAX_CELLS:
        raise UserError(f"A map may have at most {MAX_CELLS} cells.")
    for number, row in enumerate(rows, 1):
        strange = [mark for mark in row if mark not in MARKS]
        if strange:
            raise UserError(f"Row {number} of the map has a {strange[0]!r}. Use only: {LEGEND}.")
        if len(row) != len(rows[0]):
            raise UserError(
                f"Row {number} of the map has {len(row)} cells, but row 1 has {len(rows[0])}. Even them up."
            )
    joined = "/".join(rows)
    if "G" not in joined or "L" not in joined:
        raise UserError(f"The map needs a goal and a light ({LEGEND}). Give a text file, or rows separated by /.")
    return joined


def _is_title(row: str) -> bool:
    """Mostly words. A row with a few wrong marks is a mistake, which must not pass for a title."""
    words = [mark for mark in row if mark.isalpha() and mark not in MARKS]
    return 2 * len(words) > len(row) and len(set(words)) > 1
