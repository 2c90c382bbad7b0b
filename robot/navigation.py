"""Odometry, and the control loop of a manoeuvre: a move by a distance or a turn by an angle. These are rules.

    begin(course, ...)
    while plan_step(course):
        reading = the rover's answer to course.left_mm_s and course.right_mm_s, flowing on unless course.stopping
        note_step(course, reading)

The distance comes from the wheels. The angle comes from the gyro if the robot reads one, and else from the wheels too.
"""

from __future__ import annotations

import math

from hw.senses import Reading
from sim.rules import Variables, rule

STEP_S = 0.25  # of the control loop: a run's usual step, which a brick keeps up with
LONGEST_S = 10.0  # a manoeuvre may ask for no more than takes this long at the cruising speed
_APPROACH_S = 0.4  # a wheel's speed is what it has left to go in this time, so it slows down near the target
_TOLERANCE_MM = 3.0  # of each wheel
_MAX_CARRIED_DEG = 15.0  # a larger error means that the robot was turned by something else, and is not made good
_TIME_FACTOR, _SPARE_S = 1.5, 3.0  # the time limit, from the time at the cruising speed
_MAX_STEPS_STUCK = 4


class Odometer(Variables):
    """From where the robot started: x is the way that it faced, and y to its left. The heading is in radians."""

    x = 0.0
    y = 0.0
    heading = 0.0


class Course(Variables):
    """What is left of a manoeuvre, and what has happened in it. Angles are anticlockwise, in degrees."""

    track_mm = 0.0  # these three stay the same
    cruise_mm_s = 0.0
    back_off_mm = 0.0
    has_gyro = False  # `gyro_deg` is that of the last reading
    gyro_deg = 0.0
    asked_mm = 0.0
    asked_deg = 0.0
    to_go_mm = 0.0
    to_turn_deg = 0.0  # what one manoeuvre leaves of it, the next makes good, so errors do not add up
    nearest_mm = 0.0
    steps_left = 0
    steps_stuck = 0
    left_mm_s = 0.0  # these three are for the next step
    right_mm_s = 0.0
    stopping = False
    retreating = False
    blocked = False  # by a bump, on the way there or on the retreat
    bumped = False  # these four are for the manoeuvre's reading
    gave_up = False
    left_mm = 0.0
    right_mm = 0.0


def make_course(track_mm: float, cruise_mm_s: float, back_off_mm: float) -> Course:
    course = Course()
    course.track_mm, course.cruise_mm_s, course.back_off_mm = track_mm, cruise_mm_s, back_off_mm
    return course


@rule
def advance(odometer: Odometer, forward_mm: float, turn: float) -> None:
    midway = odometer.heading + 0.5 * turn
    odometer.x += forward_mm * math.cos(midway)
    odometer.y += forward_mm * math.sin(midway)
    odometer.heading += turn


@rule
def odometry_of(odometer: Odometer) -> tuple[float, float, float]:
    """The fields of the sense `odometry`, to a tenth."""
    tenths_deg = math.floor(10.0 * math.degrees(odometer.heading) + 0.5) % 3600
    return math.floor(odometer.x + 0.5) / 10.0, math.floor(odometer.y + 0.5) / 10.0, tenths_deg / 10.0


@rule
def start_afresh(course: Course, odometer: Odometer) -> None:
    odometer.x, odometer.y, odometer.heading = 0.0, 0.0, 0.0
    course.has_gyro, course.to_turn_deg = False, 0.0


@rule
def follow(course: Course, odometer: Odometer, reading: Reading, has_gyro: bool, gyro_deg: float) -> None:
    """Takes in each reading, whatever moved the robot."""
    forward_mm = 0.5 * (reading.left_mm + reading.right_mm)
    if has_gyro and course.has_gyro:
        turn_deg = gyro_deg - course.gyro_deg
    else:
        turn_deg = math.degrees((reading.right_mm - reading.left_mm) / course.track_mm)
    course.has_gyro, course.gyro_deg = has_gyro, gyro_deg
    course.to_go_mm -= forward_mm
    course.to_turn_deg -= turn_deg
    advance(odometer, forward_mm, math.radians(turn_deg))


@rule
def note_timed_move(course: Course, left_mm_s: float, right_mm_s: float) -> None:
    """After one, the heading to keep is the one that the robot then has."""
    if left_mm_s != 0.0 or right_mm_s != 0.0:
        course.to_turn_deg = 0.0


@rule
def begin(course: Course, mm: float, degrees: float) -> None:
    if abs(course.to_turn_deg) > _MAX_CARRIED_DEG:
        course.to_turn_deg = 0.0
    course.asked_mm, course.asked_deg, course.left_mm, course.right_mm = mm, degrees, 0.0, 0.0
    course.bumped, course.gave_up, course.retreating = False, False, False
    _aim(course, mm, degrees)


@rule
def plan_step(course: Course) -> bool:
    """Sets the wheels' next speeds. Says whether the manoeuvre goes on."""
    if course.stopping:
        if course.retreating or not course.blocked:
            return False
        course.retreating = True
        _aim(course, -course.back_off_mm if course.asked_mm > 0.0 else 0.0, -course.asked_deg)
    farthest_mm = _farthest_mm(course)
    arrived = farthest_mm <= _TOLERANCE_MM
    if not (arrived or course.blocked) and (course.steps_left == 0 or course.steps_stuck == _MAX_STEPS_STUCK):
        course.gave_up = True
    course.stopping = arrived or course.blocked or course.gave_up
    if course.stopping:
        course.left_mm_s, course.right_mm_s = 0.0, 0.0
    else:
        _set_speeds(course)
    return True


@rule
def note_step(course: Course, reading: Reading) -> None:
    """Call it after `follow`."""
    course.left_mm += reading.left_mm
    course.right_mm += reading.right_mm
    if reading.bumped:
        course.bumped, course.blocked = True, True
    course.steps_left -= 1
    course.steps_stuck += 1
    if _farthest_mm(course) < course.nearest_mm:
        course.nearest_mm, course.steps_stuck = _farthest_mm(course), 0


@rule
def _aim(course: Course, mm: float, degrees: float) -> None:
    course.to_go_mm = mm
    course.to_turn_deg += degrees
    course.nearest_mm = _farthest_mm(course)
    cruising_s = min(LONGEST_S, course.nearest_mm / course.cruise_mm_s)
    course.steps_left, course.steps_stuck = int((_TIME_FACTOR * cruising_s + _SPARE_S) / STEP_S), 0
    course.stopping, course.blocked = False, False


@rule
def _set_speeds(course: Course) -> None:
    """The forward speed is capped first, so that the heading is held as firmly far from the target as near it."""
    top = course.cruise_mm_s
    forward = max(-top, min(top, course.to_go_mm / _APPROACH_S))
    around = _around_mm(course) / _APPROACH_S
    share = top / max(top, abs(forward) + abs(around))
    course.left_mm_s = max(-top, min(top, share * (forward - around)))
    course.right_mm_s = max(-top, min(top, share * (forward + around)))


@rule
def _around_mm(course: Course) -> float:
    """How far the right wheel has to go forward, and the left one back, for the rest of the turn."""
    return 0.5 * course.track_mm * math.radians(course.to_turn_deg)


@rule
def _farthest_mm(course: Course) -> float:
    """What is left for the wheel that has farther to go."""
    return abs(course.to_go_mm) + abs(_around_mm(course))
