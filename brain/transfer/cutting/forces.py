"""The mechanistic force on a straight-toothed saw in up-milling, averaged over a revolution.

Sampling the teeth's own 833 Hz force at the policy's 50 Hz would invent a tone, so the simulator uses the means.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from sim.rules import rule


class Saw(NamedTuple):
    teeth: float
    rpm: float
    nominal_feed_mm_s: float
    radius_mm: float = 25.0
    width_mm: float = 0.5


class Material(NamedTuple):
    """Tangential and radial force per area of chip (N/mm²), then per length of edge (N/mm)."""

    tangential: float
    radial: float
    tangential_edge: float
    radial_edge: float


SIMULATED_SAW = Saw(teeth=50.0, rpm=1000.0, nominal_feed_mm_s=25.0)
REAL_SAW = Saw(teeth=100.0, rpm=500.0, nominal_feed_mm_s=12.5)


@rule
def material_of(hardness: float) -> Material:
    """A made-up family of materials, from foam-like at 50 N/mm² to metal-like at 3000."""
    return Material(hardness, 0.5 * hardness, 0.001 * hardness, 0.001 * hardness)


@rule
def mean_load(saw: Saw, material: Material, feed_mm_s: float, depth_mm: float) -> tuple[float, float, float]:
    """The force on the saw along the feed and into the workpiece, in N, and the spindle's torque in N·m."""
    if depth_mm <= 0.0:
        return 0.0, 0.0, 0.0
    cos = 1.0 - min(depth_mm / saw.radius_mm, 1.0)
    sin, angle = math.sqrt(1.0 - cos * cos), math.acos(cos)
    chip_mm = 60.0 * max(feed_mm_s, 0.0) / (saw.teeth * saw.rpm)
    edge_mm = saw.teeth * saw.width_mm / (2.0 * math.pi)
    # The integrals of sin·cos and of sin² over the arc in which a tooth cuts.
    sin_cos, sin_sin = 0.5 * sin * sin, 0.5 * (angle - sin * cos)
    tangential, radial, tangential_edge, radial_edge = material
    along = chip_mm * (tangential * sin_cos + radial * sin_sin) + tangential_edge * sin + radial_edge * (1.0 - cos)
    into = chip_mm * (tangential * sin_sin - radial * sin_cos) + tangential_edge * (1.0 - cos) - radial_edge * sin
    turning = tangential * chip_mm * (1.0 - cos) + tangential_edge * angle
    return -edge_mm * along, edge_mm * into, edge_mm * turning * saw.radius_mm / 1000.0
