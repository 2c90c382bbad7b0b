"""The rover's shield: it brakes so that the robot never closes on an obstacle faster than it could stop.

A range reading marks points across its beam. They move with the wheels' odometry, so an obstacle still counts after
it has left the beam or its echo is lost, until the same sensor has seen through it. Lengths are in millimetres, from
the middle of the axle, with x ahead and y to the left.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from brain.assist.worlds.base import Shield
from brain.assist.worlds.rover_controls import FULL_SPEED_MM_S
from brain.jit.compiler import compile_rule
from brain.neural.network import Array
from hw.rover import IR_CM_PER_PERCENT, NO_ECHO_CM
from sim.rover_world import WorldConfig
from sim.rules import Floats, rule

# The items of a reading. A sensor that is not plugged in reads NaN.
READING_ITEMS = IR_PERCENT, ULTRASONIC_CM, LEFT_MM, RIGHT_MM, ELAPSED_S = range(5)
_X, _Y, _EVIDENCE_S = range(3)  # of a point, which is gone once it has been seen through for that long
_POINTS = 40  # for each sensor
_SAME_POINT_MM, _RANGE_ERROR_MM, _BEAM_ERROR_MM = 30.0, 40.0, 10.0
_MOST_EVIDENCE_S, _MOST_EDGE_EVIDENCE_S = 0.3, 0.19
_QUICK_TURN_RAD_S = 1.5  # the beam then leaves a point before wild readings can wear it away
_MARGIN_BESIDE_MM, _MARGIN_AHEAD_MM = 20.0, 60.0
_CLOSING_S = 0.25  # the least time in which a gap may close, on top of the robot's delays
_SLANTED_SHARE = 0.6  # a wall met at 55° is only about this share as far from the IR beam's edge as it seems
_SWERVE = 0.5  # of the stick, for each unit of braking
# A first reading may be wild, or its echo lost. Until a few have come, or it is clear that none will, the robot creeps.
_FIRST_READINGS, _LONGEST_SILENCE_S, _CREEP_MM_S = 2, 2.0, 10.0


class Beam(NamedTuple):
    half_angle_rad: float
    reach_mm: float  # nothing farther is marked
    near_mm: float  # the robot can swing towards a wall this near, and reach it, within a run of bad readings
    points: Floats  # this and the rest are for each robot
    marked_mm: Floats  # the range that was last marked
    turned_rad: Floats  # since that came near


class ObstacleMap(NamedTuple):
    """What the shield knows of its robots."""

    radius_mm: float  # of the circle that holds the bumper's corners
    sensor_ahead_mm: float
    track_mm: float
    closing_s: float
    audible_rad: float  # how far from square on a wall can be faced, and still echo
    ir: Beam
    ultrasonic: Beam
    last_ir_mm: Floats
    readiness: Floats  # 1 once the first readings are in


class RoverShield(Shield):
    """`readings` has a row for each robot, which its owner fills before each call of `filter`."""

    def __init__(self, robot: WorldConfig, readings: Array) -> None:
        self._readings, count = readings, len(readings)
        self._known = ObstacleMap(
            radius_mm=math.hypot(robot.chassis.robot_radius_mm, robot.chassis.bumper_width_mm / 2),
            sensor_ahead_mm=robot.chassis.robot_radius_mm - robot.range.setback_mm,
            track_mm=robot.wheels.track_mm,
            closing_s=_CLOSING_S + 2 * (robot.lag.motor_lag_s + robot.lag.thinking_s),
            audible_rad=math.radians(robot.echo.ultrasonic_slant_deg),
            ir=_new_beam(robot.ir.ir_beam_deg, reach_mm=650.0 * _SLANTED_SHARE, near_mm=100.0, count=count),
            ultrasonic=_new_beam(robot.echo.ultrasonic_cone_deg, reach_mm=1200.0, near_mm=300.0, count=count),
            last_ir_mm=np.full(count, np.nan),
            readiness=np.zeros(count),
        )
        self.filter(np.zeros((0, 2)))  # compiles now, before any motion

    def reset(self, which: Array) -> None:
        known = self._known
        known.readiness[which], known.last_ir_mm[which] = 0, np.nan
        for beam in (known.ir, known.ultrasonic):
            beam.points[which], beam.marked_mm[which] = 0, np.inf

    def filter(self, actions: Array) -> Array:
        safe = actions.astype(float)
        _filter_all(self._known, self._readings, safe)
        return safe


def _new_beam(half_angle_deg: float, reach_mm: float, near_mm: float, count: int) -> Beam:
    points = np.zeros((count, _POINTS, 3))
    return Beam(math.radians(half_angle_deg), reach_mm, near_mm, points, np.full(count, np.inf), np.zeros(count))


def filter_all(known: ObstacleMap, readings: Floats, actions: Floats) -> None:
    for copy in range(len(actions)):
        update_map(known, copy, readings[copy])
        ir_ahead, ir_beside, ir_away = safe_speeds(known, known.ir, copy)
        echo_ahead, echo_beside, echo_away = safe_speeds(known, known.ultrasonic, copy)
        forward = min(actions[copy, 0], ir_ahead, echo_ahead)
        actions[copy, 0] = min(forward, ir_beside, echo_beside)
        # No sensor can clear a point beside its beam, so braking alone might hold the robot there for ever.
        swerve = _SWERVE * (forward - actions[copy, 0]) * (ir_away if ir_beside < echo_beside else echo_away)
        actions[copy, 1] = min(max(actions[copy, 1] + swerve, -1.0), 1.0)
        if known.readiness[copy] < 1:
            actions[copy, 0] = min(actions[copy, 0], _CREEP_MM_S / FULL_SPEED_MM_S)


@rule
def update_map(known: ObstacleMap, copy: int, reading: Floats) -> None:
    left_mm, right_mm, seconds = reading[LEFT_MM], reading[RIGHT_MM], reading[ELAPSED_S]
    travel_mm, turn_rad = (left_mm + right_mm) / 2, (right_mm - left_mm) / known.track_mm
    move(known.ir.points[copy], travel_mm, turn_rad)
    move(known.ultrasonic.points[copy], travel_mm, turn_rad)

    # An IR reading may be wild, so it must bear out the last one. In a quick turn few do, and any may clear.
    ir_mm = 10 * IR_CM_PER_PERCENT * reading[IR_PERCENT]
    last_mm, known.last_ir_mm[copy] = known.last_ir_mm[copy], ir_mm
    confirmed = abs(ir_mm - last_mm) < _RANGE_ERROR_MM + 2 * max(abs(left_mm), abs(right_mm))
    # A slanted wall seems farther than it is, and returns no echo. So only an echo can vouch for the IR's distance.
    echo_mm = 10 * reading[ULTRASONIC_CM]
    ir_mm *= 1.0 if echo_mm < ir_mm + _RANGE_ERROR_MM else _SLANTED_SHARE
    if confirmed or abs(turn_rad) > _QUICK_TURN_RAD_S * seconds:
        clear(known, known.ir, copy, ir_mm, seconds)
    held_mm = held_range_mm(known, known.ir, copy, travel_mm, turn_rad)
    mark(known, known.ir, copy, ir_mm if confirmed else held_mm, seconds)

    echo = reading[ULTRASONIC_CM] < NO_ECHO_CM  # without one, there may still be a wall
    if echo:
        clear(known, known.ultrasonic, copy, echo_mm, seconds)
    held_mm = held_range_mm(known, known.ultrasonic, copy, travel_mm, turn_rad)
    mark(known, known.ultrasonic, copy, echo_mm if echo else held_mm, seconds)
    known.readiness[copy] += 1 / _FIRST_READINGS if confirmed or echo else seconds / _LONGEST_SILENCE_S


@rule
def held_range_mm(known: ObstacleMap, beam: Beam, copy: int, travel_mm: float, turn_rad: float) -> float:
    """The range to use in place of a lost or wild reading, or infinity.

    A robot that turns from a near wall may first swing through it, and no point marks that part of the wall. So the
    last range is held until the robot must have turned past square on.
    """
    if beam.marked_mm[copy] > beam.near_mm:
        beam.turned_rad[copy] = 0.0
        return math.inf
    beam.turned_rad[copy] += turn_rad
    return beam.marked_mm[copy] - travel_mm if abs(beam.turned_rad[copy]) < known.audible_rad else math.inf


@rule
def move(points: Floats, travel_mm: float, turn_rad: float) -> None:
    ahead, aside = travel_mm * math.cos(turn_rad / 2), travel_mm * math.sin(turn_rad / 2)
    sin, cos = math.sin(turn_rad), math.cos(turn_rad)
    for i in range(_POINTS):
        x, y = points[i, _X] - ahead, points[i, _Y] - aside
        points[i, _X], points[i, _Y] = cos * x + sin * y, cos * y - sin * x


@rule
def range_in_beam(known: ObstacleMap, spread: float, x: float, y: float) -> float:
    """A point's distance from the sensor, or infinity beside the beam. `spread` is its half-angle's tangent."""
    ahead = x - known.sensor_ahead_mm
    return math.sqrt(ahead * ahead + y * y) if abs(y) <= spread * ahead + _BEAM_ERROR_MM else math.inf


@rule
def clear(known: ObstacleMap, beam: Beam, copy: int, range_mm: float, seconds: float) -> None:
    """Takes evidence from the points that the beam passes through."""
    points, spread = beam.points[copy], math.tan(beam.half_angle_rad)
    for i in range(_POINTS):
        if range_in_beam(known, spread, points[i, _X], points[i, _Y]) < range_mm - _RANGE_ERROR_MM:
            points[i, _EVIDENCE_S] -= seconds


@rule
def mark(known: ObstacleMap, beam: Beam, copy: int, range_mm: float, seconds: float) -> None:
    """The obstacle may be anywhere across the beam, so its middle and both edges get a point."""
    beam.marked_mm[copy] = range_mm
    if range_mm > beam.reach_mm:
        return
    points = beam.points[copy]
    for edge in (-1, 0, 1):
        x = known.sensor_ahead_mm + range_mm * math.cos(edge * beam.half_angle_rad)
        y = range_mm * math.sin(edge * beam.half_angle_rad)
        slot, evidence_s = slot_for(points, x, y)
        most_s = max(evidence_s, _MOST_EDGE_EVIDENCE_S) if edge else _MOST_EVIDENCE_S
        points[slot, _X], points[slot, _Y], points[slot, _EVIDENCE_S] = x, y, min(evidence_s + seconds, most_s)


@rule
def slot_for(points: Floats, x: float, y: float) -> tuple[int, float]:
    """A point already there, with its evidence; else a free slot; else that of the farthest point."""
    spare, farthest = 0, -1.0
    for i in range(_POINTS):
        own_x, own_y, in_use = points[i, _X], points[i, _Y], points[i, _EVIDENCE_S] > 0
        if in_use and abs(own_x - x) + abs(own_y - y) < _SAME_POINT_MM:
            return i, points[i, _EVIDENCE_S]
        squared = own_x * own_x + own_y * own_y if in_use else math.inf
        if squared > farthest:
            spare, farthest = i, squared
    return spare, 0.0


@rule
def safe_speeds(known: ObstacleMap, beam: Beam, copy: int) -> tuple[float, float, float]:
    """The most forward stick that the points in the beam allow, the same for those beside it, and the way to turn from
    the latter, 1 for left. Each point is a control barrier. The robot is round, so turning changes no gap."""
    points, spread = beam.points[copy], math.tan(beam.half_angle_rad)
    ahead, beside, away = math.inf, math.inf, 0.0
    for i in range(_POINTS):
        x, y = points[i, _X], points[i, _Y]
        if points[i, _EVIDENCE_S] > 0 and x > 0:
            distance = math.sqrt(x * x + y * y)
            closing_share = x / distance
            margin = _MARGIN_BESIDE_MM + (_MARGIN_AHEAD_MM - _MARGIN_BESIDE_MM) * closing_share
            gap_mm = max(0.0, distance - known.radius_mm - margin)
            allowed = gap_mm / (known.closing_s * closing_share * FULL_SPEED_MM_S)
            if range_in_beam(known, spread, x, y) < math.inf:
                ahead = min(ahead, allowed)
            elif allowed < beside:
                beside, away = allowed, -math.copysign(1.0, y)
    return ahead, beside, away


_filter_all = compile_rule(filter_all)
