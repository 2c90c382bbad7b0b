"""How fast a run went along a track of tape."""

from __future__ import annotations

from typing import Any

import numpy as np

from hw.rover import WheelConfig
from sim.floor import tape_loops

PUT_BACK_S = 10.0  # what a call for a person is taken to cost
_JUMP_MM, _SHORT_CUT_MM = 400.0, 100.0


def speed_along_tape(arena: Any, x_mm: Any, y_mm: Any, time_s: Any, from_s: float, to_s: float) -> float:
    """Net millimetres a second between two times, the way that it started. So going back counts against it."""
    starts = np.array(tape_loops(arena)[0])
    sides = np.roll(starts, -1, axis=0) - starts
    lengths = np.linalg.norm(sides, axis=1)
    shown = (time_s >= from_s) & (time_s <= to_s)
    places = np.column_stack([x_mm, y_mm])[shown]
    offsets = places[:, None] - starts
    shares = np.clip((offsets * sides).sum(axis=2) / lengths**2, 0, 1)
    nearest = np.linalg.norm(offsets - shares[..., None] * sides, axis=2).argmin(axis=1)
    along_mm = (np.cumsum(lengths) - lengths)[nearest] + shares[np.arange(len(places)), nearest] * lengths[nearest]
    gained_mm = (np.diff(along_mm) + lengths.sum() / 2) % lengths.sum() - lengths.sum() / 2
    moved_mm = np.linalg.norm(np.diff(places, axis=0), axis=1)
    carried, cut_across = moved_mm > _JUMP_MM, abs(gained_mm) > moved_mm + _SHORT_CUT_MM
    return gained_mm[~carried & ~cut_across].sum() / (to_s - from_s + PUT_BACK_S * carried.sum())


def lap_mm(arena: Any) -> float:
    return float(abs(_sides(arena)).sum())


def limit_mm_s(arena: Any, top_mm_s: float) -> float:
    """Of a robot whose axle keeps to the tape, with the outer wheel always at its top speed."""
    sides = _sides(arena)
    turned_rad = abs(np.angle(sides / np.roll(sides, 1))).sum()
    return top_mm_s * lap_mm(arena) / (lap_mm(arena) + turned_rad * WheelConfig().track_mm / 2)


def _sides(arena: Any) -> Any:
    corners = np.array([complex(*point) for point in tape_loops(arena)[0]])
    return np.roll(corners, -1) - corners
