"""What a range sensor reads of the surfaces that its rays meet, as rules. Any world that can cast a ray may use them.

A `squareness` is the cosine of an angle from a surface's normal: 1 is square on.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from hw.rover import IR_CM_PER_PERCENT, NO_ECHO_CM
from sim.geometry import RAYS
from sim.rng import below, bounded_normal, uniform
from sim.rules import Ints, rule
from sim.sensor_settings import EchoConfig, IrConfig

_DARKEST = 1e-12  # a surface a kilometre away


def ir_ray_angles(ir: IrConfig) -> list[float]:
    """In radians from the sensor's axis, from right to left."""
    return [math.radians(ir.ir_beam_deg) * (2 * ray / (RAYS - 1) - 1) for ray in range(RAYS)]


@rule
def ray_brightness(ir: IrConfig, per_mm: float, squareness: float) -> float:
    """Of a surface whose distance is 1 / `per_mm`. `squareness` is that of the ray, and must be above 0."""
    return per_mm * per_mm * squareness / (squareness + ir.ir_slant_dimming * (1.0 - squareness))


def ray_weights(ir: IrConfig, angles: Sequence[float], strengths: Sequence[float]) -> list[float]:
    """What each ray's brightness counts for in the beam's, so that a wall square on seems as far as it is."""
    in_all = math.fsum(each * ray_brightness(ir, cos, cos) for each, cos in zip(strengths, map(math.cos, angles)))
    return [strength / in_all for strength in strengths]


@rule
def seeming_mm(ir: IrConfig, brightness: float) -> float:
    """How far away the beam's brightness makes things seem. A ray that meets nothing adds none."""
    return ir.ir_surface_factor / math.sqrt(brightness + _DARKEST)


@rule
def ir_reading(ir: IrConfig, rng: Ints, brightness: float) -> int:
    if uniform(rng) < ir.ir_wild_rate:
        return below(rng, 101)
    percent = seeming_mm(ir, brightness) / (10.0 * IR_CM_PER_PERCENT)
    return int(min(100.0, max(0.0, percent + ir.ir_noise_percent * bounded_normal(rng) + 0.5)))


def least_echoing_squareness(echo: EchoConfig) -> float:
    """A surface in the cone echoes if the sensor's axis, and not the ray, is at least this square to it."""
    return math.cos(math.radians(echo.ultrasonic_slant_deg))


@rule
def echo_is_lost(echo: EchoConfig, rng: Ints, was_lost: float, since_last_s: float) -> bool:
    """Echoes get lost in runs: a two-state Markov chain in continuous time. `was_lost` is 0 or 1."""
    rate = echo.echo_loss_rate
    memory = math.exp(-since_last_s / (echo.echo_loss_s * (1.0 - rate)))
    return uniform(rng) < rate + (was_lost - rate) * memory


@rule
def echo_reading(echo: EchoConfig, rng: Ints, mm: float) -> float:
    """Centimetres, in steps of 0.1, for the nearest surface that echoes."""
    mm += 10.0 * echo.ultrasonic_noise_cm * bounded_normal(rng)
    return int(min(10.0 * NO_ECHO_CM, max(30.0, mm + 0.5))) / 10.0
