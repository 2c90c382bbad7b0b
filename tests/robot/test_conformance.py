"""What every backend promises, local or served."""

import contextlib
import itertools
import math

import pytest

from hw.arm import Arm, ArmReading, Move
from hw.motors import Motors
from hw.rover import Reading, Rover
from hw.support.errors import Fault, Stopped, UserError
from robot.open import open_robot, robot_settings
from tests.rigs import guard_for, serving

LEGO = {"backend": "ev3", "emulate": True, "firmware": "lego"}
WIRED = [{"backend": "sim"}, {"backend": "ev3", "emulate": True}, LEGO]
ROVERS = [*WIRED, {**LEGO, "bluetooth": "COM5"}]
ARMS = [{"backend": "sim", "task": "shake"}, {"backend": "motoman", "emulate": True}]
CRAWLERS = [{**given, "task": "crawl"} for given in WIRED]
EVERY_MOTOR = {
    "backend": "ev3",
    "emulate": True,
    "motors": [("A", "joint", 90), ("B", "joint", 400), ("C", "speed", 500), ("D", "speed", 700)],
    "medium_motors": ["B", "D"],
}
BODIES = [*CRAWLERS, EVERY_MOTOR, {**EVERY_MOTOR, **LEGO}]
NAMED = ("backend", "firmware", "bluetooth", "task")
SLOW_SWING = [Move(0, 30, 0, 200), Move(0, -30, 0, 200)]


def everywhere(backends):
    cases = [(given, served) for given in backends for served in (False, True)]
    names = [
        "-".join([*(given[name] for name in NAMED if name in given), "served" if served else "local"])
        for given, served in cases
    ]
    return pytest.mark.parametrize("robot", cases, ids=names, indirect=True)


@pytest.fixture
def robot(request):
    given, served = request.param
    with contextlib.ExitStack() as stack:
        host = stack.enter_context(serving(guard_for(**given))) if served else None
        robot = stack.enter_context(open_robot(robot_settings(given), host))
        robot.reset(5)
        yield robot


def good_values(body):
    return (40, 60, 0.7) if len(body.settings["motors"]) == 3 else (40, 60, 200, -300, 0.7)


def move(robot):
    if isinstance(robot, Rover):
        return robot.drive(-50, 50, 0.25)
    if isinstance(robot, Motors):
        return robot.move(*good_values(robot))
    robot.refill()
    return robot.shake(SLOW_SWING)


@everywhere(ROVERS)
def test_a_rover_drives_for_the_time_given_and_returns_one_reading(robot):
    heading = robot.truth()[2]
    reading = robot.drive(-120, 120, 0.25)
    assert isinstance(robot, Rover) and type(reading) is Reading
    assert (reading.left_mm, reading.right_mm) == pytest.approx((-30, 30), abs=1.5 + 120 * robot.round_trip_s)
    assert (robot.truth()[2] - heading) % (2 * math.pi) == pytest.approx(0.475, abs=0.04 + 2 * robot.round_trip_s)
    assert 0 <= reading.ir_percent <= 100 and 3 <= reading.ultrasonic_cm <= 255 and reading.battery_v > 7


@everywhere(ROVERS)
def test_flowing_steps_keep_their_period_and_their_speed(robot):
    readings = [robot.flow(-200, 200, 0.25) for _ in range(5)]
    jitter_s = 1.5 * robot.round_trip_s
    assert readings[0].right_mm < 45
    for before, reading in itertools.pairwise(readings[1:]):
        assert reading.time_s - before.time_s == pytest.approx(0.25, abs=0.003 + jitter_s)
        assert (reading.left_mm, reading.right_mm, reading.warning) == pytest.approx(
            (-50, 50, ""), abs=1.5 + 200 * jitter_s
        )


@everywhere(ROVERS)
def test_a_rover_that_is_put_back_stands_somewhere_else(robot):
    robot.flow(-200, 200, 0.25)
    before = robot.truth()
    robot.put_back()
    assert math.dist(robot.truth()[:2], before[:2]) > 50
    assert robot.flow(0, 0, 0.25).left_mm == 0


@everywhere(ROVERS)
def test_a_rover_that_keeps_going_bumps(robot):
    assert any(robot.drive(400, 400, 2).bumped for _ in range(5))
    assert robot.read().touching


@everywhere(ROVERS)
def test_a_rover_goes_a_distance_and_turns_an_angle_and_then_stands(robot):
    heading = robot.truth()[2]
    turned = robot.turn(90)
    assert (turned.left_mm, turned.right_mm) == pytest.approx((-94, 94), abs=5)
    assert (robot.truth()[2] - heading) % (2 * math.pi) == pytest.approx(0.95 * math.pi / 2, abs=0.12)
    gone = robot.straight(-25)
    assert (gone.left_mm + gone.right_mm) / 2 == pytest.approx(-25, abs=5)
    assert robot.flow(0, 0, 0.25).left_mm == 0


@everywhere(ROVERS)
def test_a_bump_ends_a_distance_and_the_rover_backs_away(robot):
    reading = next(reading for reading in map(robot.straight, [2000] * 3) if reading.bumped)
    assert reading.left_mm < 1950
    assert not robot.read().touching


@everywhere(ROVERS)
def test_a_distance_or_an_angle_that_is_not_a_number_in_range_moves_nothing(robot):
    before = robot.truth()
    for verb, most in (("straight", 2000), ("turn", 360)):
        for values in [(), (10, 10), (most + 1,), (-most - 1,), *[(bad,) for bad in NOT_NUMBERS]]:
            with pytest.raises(UserError, match="Refused"):
                robot.execute((verb, *values))
    robot.read()
    assert robot.truth() == before


@everywhere(BODIES)
def test_a_body_s_joints_go_to_their_angles_and_its_other_motors_keep_their_speeds(robot):
    before, reading = move(robot), move(robot)
    assert type(reading) is Reading and not reading.blocked and not reading.warning
    assert (reading.a_deg, reading.b_deg) == pytest.approx((40, 60), abs=3)
    if reading.c_deg is not None:
        assert (reading.c_deg - before.c_deg, reading.d_deg - before.d_deg) == pytest.approx((140, -210), rel=0.15)


@everywhere(BODIES)
def test_a_body_keeps_the_limits_that_it_was_set_up_with(robot):
    good, before = good_values(robot), robot.read()
    robot.settings["motors"][0][2] = 3000
    spoiled = [(*good[:at], bad, *good[at + 1 :]) for at in range(len(good)) for bad in [*NOT_NUMBERS[:-1], 701, -701]]
    for values in [*spoiled, (-1, *good[1:]), (91, *good[1:]), good[1:], (*good, 1)]:
        for verb in ("move", "move_on"):
            with pytest.raises(UserError, match="Refused"):
                robot.execute((verb, *values))
    for command in [("drive", 100, 100, 0.1), ("straight", 100)]:
        with pytest.raises(UserError, match="Refused"):
            robot.execute(command)
    assert robot.read()._replace(time_s=0) == before._replace(time_s=0)


@everywhere(ARMS)
def test_an_arm_runs_its_moves_only_after_a_refill(robot):
    assert robot.shake(SLOW_SWING).trouble
    assert robot.refill().objects_left == 5
    reading = robot.shake(SLOW_SWING * 3)
    assert isinstance(robot, Arm) and type(reading) is ArmReading and not reading.trouble
    assert len(reading.falls) == len(reading.times_s) == 6 and sorted(reading.times_s) == list(reading.times_s)
    assert reading.objects_left == 5 - sum(reading.falls)


@everywhere(ROVERS + CRAWLERS + ARMS)
def test_reading_moves_nothing(robot):
    before = robot.truth()
    robot.read()
    assert robot.truth() == before


@everywhere(ROVERS + BODIES + ARMS)
def test_a_stop_latches_and_clearing_it_moves_nothing(robot):
    move(robot)
    before = robot.truth()
    robot.stop("Stopped by a test.")
    for _ in range(2):
        with pytest.raises(Stopped, match="by a test"):
            move(robot)
    robot.line.ask_urgently("clear")
    with pytest.raises(Fault):
        move(robot)
    with pytest.raises(Stopped):
        robot.claim(returning=True)
    robot.claim()
    robot.read()
    assert robot.truth() == before
    move(robot)


NOT_NUMBERS = [math.nan, math.inf, -math.inf, 1e9, -1e9, 10**400, "1", None, True, 1j, b"1", (1,), [1]]


@everywhere(ROVERS + ARMS)
def test_a_command_that_is_not_a_number_in_range_moves_nothing(robot):
    is_rover = isinstance(robot, Rover)
    good, before = (100, 100, 0.1) if is_rover else tuple(SLOW_SWING[0]), robot.truth()
    spoiled = [(*good[:at], bad, *good[at + 1 :]) for at in range(len(good)) for bad in NOT_NUMBERS]
    for values in [*spoiled, good[:-1], (*good, 1), (*good[:-1], -0.01)]:
        rover_commands = [(verb, *values) for verb in ("drive", "flow", "steer")]
        for command in rover_commands if is_rover else [("jog", values), ("shake", (good, values))]:
            with pytest.raises(UserError, match="Refused"):
                robot.execute(command)
    for command in [("close",), ("__init__",), ("restore", 1), (), ("reset", -1), (["drive"], 1, 1, 1)]:
        with pytest.raises(UserError, match="Refused"):
            robot.execute(command)
    robot.read()
    assert robot.truth() == before
