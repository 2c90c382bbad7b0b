"""The colours of a Q table, which the console and the report share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

Rgb: TypeAlias = tuple[int, int, int]

# From a row's worst action to its best. Orange and blue-green stay apart for colour-blind readers.
SHADES: tuple[Rgb, ...] = (
    (240, 134, 78),
    (246, 172, 124),
    (247, 208, 174),
    (236, 235, 222),
    (178, 226, 214),
    (118, 211, 198),
    (52, 192, 180),
)
_ALIKE = 1e-3  # values that differ by less than this share look the same in print, and so get one colour
UNTRIED: Rgb = (104, 114, 142)
WORST, BEST, NOT_TRIED, CHOICE = "worst in its row", "best", "? not tried", "★ its choice"


def row_colours(row: Sequence[float | None]) -> list[Rgb]:
    """Actions are compared within a row, since that is all that the robot's choice depends on."""
    tried = [value for value in row if value is not None]
    low, high = min(tried, default=0.0), max(tried, default=0.0)

    def colour(value: float) -> Rgb:
        share = (value - low) / (high - low) if high - low > _ALIKE * max(abs(low), abs(high)) else 0.5
        return SHADES[round(share * (len(SHADES) - 1))]

    return [UNTRIED if value is None else colour(value) for value in row]
