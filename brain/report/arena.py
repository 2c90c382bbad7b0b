"""An arena on a chart, in centimetres."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Circle, Polygon

from sim.arena import CAN_DIAMETER_CM, layout_of, outlines, ramp_bands, ramp_outline
from sim.floor import floor_of, shapes_on, shown_pixels

CAN_COLOUR = "#c2185b"
_BEYOND_THE_EDGE = "#c9ced8"
_MARGIN_CM, _TABLE_MARGIN_CM = 1.5, 18.0


def draw_arena(axes: Axes, arena: str | dict[str, Any]) -> None:
    """With any cans where they start."""
    layout = layout_of(arena)
    border, *obstacles = (np.array(corners) / 10 for corners in outlines(arena))
    axes.add_patch(Polygon(border, color="#fbf8f1", zorder=-1))
    _draw_floor(axes, arena)
    if layout["edge"]:
        axes.set_facecolor(_BEYOND_THE_EDGE)
    else:
        axes.add_patch(Polygon(border, fill=False, edgecolor="#39424e", linewidth=3))
    for ramp in layout["ramps"]:
        for share, band in ramp_bands(ramp):
            axes.add_patch(Polygon(np.array(band) / 10, color="#b07a3c", alpha=0.15 + 0.6 * share, lw=0, zorder=-0.7))
        top = np.mean(ramp_outline(ramp)[1:3], axis=0) / 10
        axes.annotate(f"{ramp[5]:g} cm up", top, ha="center", va="center", size=9, rotation=90 * (ramp[1] == ramp[3]))
    for place in layout["cans"]:
        axes.add_patch(Circle(place, CAN_DIAMETER_CM / 2, facecolor="white", edgecolor=CAN_COLOUR, linewidth=1.5))
    for corners in obstacles:
        axes.add_patch(Polygon(corners, color="#8d96a3"))
    margin = _TABLE_MARGIN_CM if layout["edge"] else _MARGIN_CM
    width, height = border.max(axis=0) + margin
    axes.set(aspect="equal", xlim=(-margin, width), ylim=(-margin, height))
    axes.spines[:].set_visible(False)


def _draw_floor(axes: Axes, arena: str | dict[str, Any]) -> None:
    floor = floor_of(arena)
    if floor.columns:
        pixels = np.frombuffer(shown_pixels(floor), np.uint8).reshape(floor.rows, floor.columns, 3)
        width_cm, height_cm = np.array([floor.columns, floor.rows]) / floor.pixels_per_mm / 10
        axes.imshow(pixels, extent=(0, width_cm, 0, height_cm), origin="lower", zorder=-0.9)
    shapes = shapes_on(floor)
    colours = [np.array(rgb) / 255 for rgb, _ in shapes]
    corners = [np.array(corners) / 10 for _, corners in shapes]
    axes.add_collection(PolyCollection(corners, facecolors=colours, edgecolors=colours, linewidths=0.3, zorder=-0.8))
    if floor.lamp:
        axes.plot(*np.array(floor.lamp) / 10, "*", markersize=26, color="#ffb300", markeredgecolor="#39424e")
