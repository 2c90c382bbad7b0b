"""The simulated rover's further senses, as rules: colour sensors, a gyro, a second range sensor and a rear bumper."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from hw.senses import EXTRA_FIELDS, TABLE, SensesConfig, calibrated
from sim.floor import Floor, brightness, colour_at
from sim.geometry import nearest_in_cone, nearest_wall
from sim.rng import bounded_normal, generator
from sim.rover_world import (
    BUMPER_TRAVEL_MM,
    COS,
    HEADING,
    SIN,
    World,
    X,
    Y,
    facing,
    put,
    sense_ir,
    sense_ultrasonic,
)
from sim.rules import Floats, Ints, rule
from sim.sensor_settings import FurtherSensorsConfig

# Items of `Senses.values`.
LIGHT, LIGHT2 = EXTRA_FIELDS.index("light_percent"), EXTRA_FIELDS.index("light2_percent")
AMBIENT, AMBIENT2 = EXTRA_FIELDS.index("ambient_percent"), EXTRA_FIELDS.index("ambient2_percent")
COLOUR, COLOUR2 = EXTRA_FIELDS.index("colour"), EXTRA_FIELDS.index("colour2")
GYRO, GYRO_RATE = EXTRA_FIELDS.index("gyro_deg"), EXTRA_FIELDS.index("gyro_deg_s")
IR2, ULTRASONIC2 = EXTRA_FIELDS.index("ir2_percent"), EXTRA_FIELDS.index("ultrasonic2_cm")
TOUCHING2 = EXTRA_FIELDS.index("touching2")
_ZERO_RAD, _LAST_RAD, _DRIFT_DEG = range(3)
ROOM_PERCENT = 2.0
LAMP_HALF_MM = 500.0  # where the lamp gives half of its most
MOST_DEG_S = 440.0
rule(calibrated)


class Senses(NamedTuple):
    values: Floats  # the EXTRA_FIELDS, as last measured
    gyro: Floats
    light_rng: Ints
    second: World  # as the second range sensor sees it
    floor: Floor
    ahead_mm: float
    left_mm: Floats  # these six by colour sensor
    facing_rad: Floats
    black: Floats
    white: Floats
    tape_percent: Floats
    floor_percent: Floats
    spot_mm: float
    noise_percent: float
    drift_deg_s: float


def make_senses(
    senses_read: SensesConfig, config: FurtherSensorsConfig, seed: int, world: World, floor: Floor
) -> Senses:
    senses_read.check()
    (black, white), (black2, white2) = senses_read.light, senses_read.light2

    def as_each_reads(percent: float) -> list[float]:
        return [percent, as_second_reads(senses_read, percent)]

    second = world._replace(body=list(world.body), ir_rng=generator(seed, "ir2"), echo_rng=generator(seed, "echo2"))
    senses = Senses(
        values=[0.0] * len(EXTRA_FIELDS),
        gyro=[0.0] * 3,
        light_rng=generator(seed, "light"),
        second=second._replace(**facing(config.range2.range2_facing_deg)),
        floor=floor,
        ahead_mm=config.light.ahead_mm,
        left_mm=[config.light.light_left_mm, config.light2.light2_left_mm],
        facing_rad=[math.radians(config.ambient.light_facing_deg), math.radians(config.ambient2.light2_facing_deg)],
        black=[black, black2],
        white=[white, white2],
        spot_mm=config.reflected.light_spot_mm,
        tape_percent=as_each_reads(config.reflected.tape_percent),
        floor_percent=as_each_reads(config.reflected.floor_percent),
        noise_percent=config.reflected.noise_percent,
        drift_deg_s=config.gyro.gyro_drift_deg_s,
    )
    zero_gyro(world, senses)
    return senses


def as_second_reads(senses_read: SensesConfig, percent: float) -> float:
    """The second colour sensor differs from the first as their calibrations say."""
    (black, white), (black2, white2) = senses_read.light, senses_read.light2
    return black2 + (percent - black) * (white2 - black2) / (white - black)


@functools.lru_cache(None)
def measurer(senses: tuple[str, ...]) -> Callable[[World, Senses, float], None]:
    """A rule that fills `values` as the driver would. Only the senses named are compiled into it."""
    light, light2, ambient1, ambient2, colour1, colour2, gyro, range2, bumper2 = [
        name in senses
        for name in ("light", "light2", "ambient", "ambient2", "colour", "colour2", "gyro", "range2", "bumper2")
    ]

    @rule
    def measure(world: World, senses: Senses, since_s: float) -> None:
        values = senses.values
        if light:
            values[LIGHT] = float(calibrated(reflected(world, senses, 0), senses.black[0], senses.white[0]))
        if light2:
            values[LIGHT2] = float(calibrated(reflected(world, senses, 1), senses.black[1], senses.white[1]))
        if ambient1:
            values[AMBIENT] = float(ambient(world, senses, 0))
        if ambient2:
            values[AMBIENT2] = float(ambient(world, senses, 1))
        if colour1:
            values[COLOUR] = float(colour(world, senses, 0))
        if colour2:
            values[COLOUR2] = float(colour(world, senses, 1))
        if gyro:
            measure_turn(world, senses, since_s)
        if range2:
            measure_second_range(world, senses, since_s)
        if bumper2:
            values[TOUCHING2] = 1.0 if touches_behind(world) else 0.0

    return measure


@rule
def reflected(world: World, senses: Senses, which: int) -> int:
    x, y = _place_of_light(world, senses, which)
    share = brightness(senses.floor, x, y, senses.spot_mm)
    tape_percent, floor_percent = senses.tape_percent[which], senses.floor_percent[which]
    return _as_read(senses, tape_percent + share * (floor_percent - tape_percent))


@rule
def colour(world: World, senses: Senses, which: int) -> int:
    x, y = _place_of_light(world, senses, which)
    return colour_at(senses.floor, x, y)


@rule
def ambient(world: World, senses: Senses, which: int) -> int:
    """The lamp counts for less from afar and from the side, and for nothing behind an obstacle."""
    lamp, percent = senses.floor.lamp, ROOM_PERCENT
    if len(lamp) > 0:
        x, y = _place_of_light(world, senses, which)
        to_x, to_y = lamp[0] - x, lamp[1] - y
        mm = max(1.0, math.sqrt(to_x * to_x + to_y * to_y))
        heading = world.body[HEADING] + senses.facing_rad[which]
        square_on = (to_x * math.cos(heading) + to_y * math.sin(heading)) / mm
        if square_on > 0.0 and nearest_in_cone(world.walls, x, y, to_x / mm, to_y / mm, 1e-6, 0.0) > mm - 1.0:
            percent += 100.0 * square_on / (1.0 + mm * mm / (LAMP_HALF_MM * LAMP_HALF_MM))
    return _as_read(senses, percent)


@rule
def zero_gyro(world: World, senses: Senses) -> None:
    gyro = senses.gyro
    gyro[_ZERO_RAD], gyro[_LAST_RAD], gyro[_DRIFT_DEG] = world.body[HEADING], world.body[HEADING], 0.0


@rule
def measure_turn(world: World, senses: Senses, since_s: float) -> None:
    """In whole degrees, anticlockwise. The rate is the mean since the last measurement."""
    gyro, heading = senses.gyro, world.body[HEADING]
    rate = math.degrees(heading - gyro[_LAST_RAD]) / since_s if since_s > 0.0 else 0.0
    gyro[_LAST_RAD] = heading
    gyro[_DRIFT_DEG] += senses.drift_deg_s * since_s
    senses.values[GYRO] = float(math.floor(math.degrees(heading - gyro[_ZERO_RAD]) + gyro[_DRIFT_DEG] + 0.5))
    senses.values[GYRO_RATE] = float(math.floor(min(MOST_DEG_S, max(-MOST_DEG_S, rate + senses.drift_deg_s)) + 0.5))


@rule
def measure_second_range(world: World, senses: Senses, since_s: float) -> None:
    second = senses.second
    put(second, world.body[X], world.body[Y], world.body[HEADING])
    senses.values[IR2], senses.values[ULTRASONIC2] = float(sense_ir(second)), sense_ultrasonic(second, since_s)


@rule
def touches_behind(world: World) -> bool:
    body = world.body
    mm, to_x, to_y = nearest_wall(world.walls, body[X], body[Y])
    return mm < world.radius_mm + BUMPER_TRAVEL_MM and to_x * body[COS] + to_y * body[SIN] < 0.0


@rule
def _place_of_light(world: World, senses: Senses, which: int) -> tuple[float, float]:
    body, ahead, left = world.body, senses.ahead_mm, senses.left_mm[which]
    return body[X] + ahead * body[COS] - left * body[SIN], body[Y] + ahead * body[SIN] + left * body[COS]


@rule
def _as_read(senses: Senses, percent: float) -> int:
    return int(min(100.0, max(0.0, percent + senses.noise_percent * bounded_normal(senses.light_rng))) + 0.5)


def as_fields(senses: Senses, wanted: Collection[str]) -> dict[str, Any]:
    """For a `Reading`."""
    return {field: TABLE[field].kind(value) for field, value in zip(EXTRA_FIELDS, senses.values) if field in wanted}
