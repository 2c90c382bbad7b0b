"""Distances, angles and odometry, on the simulator, the real driver and a user's backend."""

import math
import threading

import pytest

from brain.new import examples
from hw.ev3 import buttons
from hw.rover import Reading, Rover
from hw.support.errors import Fault, Stopped, UserError
from robot import navigation
from robot.client import LocalLine
from robot.guard import Guard
from robot.open import open_robot, robot_settings
from robot.rover import Client

SIM, EMULATED = {"backend": "sim"}, {"backend": "ev3", "emulate": True}
HALL = {"width_cm": 600, "height_cm": 600, "start": [300, 300, 0]}
CELL = "+-+\n|>|\n+-+"
GYRO = ["bumper", "gyro", "odometry"]
on_both = pytest.mark.parametrize("backend", [SIM, EMULATED], ids=["sim", "emulated"])


def rover(backend=EMULATED, seed=1, **given):
    robot = open_robot(robot_settings({**backend, "arena": HALL, "senses": GYRO, **given}))
    robot.reset(seed)
    return robot


def brick_of(robot):
    return robot.line.guard.device.brick


def degrees_off(robot, heading_deg):
    return abs((math.degrees(robot.truth()[2]) - heading_deg + 180) % 360 - 180)


@on_both
@pytest.mark.parametrize("senses, low, high", [(GYRO, 0, 4), (["bumper"], 30, 180)])
def test_only_the_gyro_keeps_the_heading_through_many_moves(backend, senses, low, high):
    with rover(backend, senses=senses) as robot:
        for _ in range(12):
            robot.straight(300)
            robot.turn(90)
        assert low <= degrees_off(robot, 0) <= high


@on_both
@pytest.mark.parametrize("speed", [20, 200, 2000])
@pytest.mark.parametrize("mm", [-150, 10, 200])
def test_the_wheels_count_the_distance_at_any_speed(backend, speed, mm):
    with rover(backend, cruise_mm_s=speed) as robot:
        reading = robot.straight(mm)
    assert (reading.left_mm + reading.right_mm) / 2 == pytest.approx(mm, abs=8)
    assert not reading.warning


def test_a_slow_robot_keeps_its_speed_limit_and_is_refused_what_would_take_too_long():
    with rover(SIM, max_speed_mm_s=50) as robot:
        assert robot.straight(500).time_s > 10
        with pytest.raises(UserError, match="from -500 to 500"):
            robot.straight(501)


@on_both
def test_odometry_counts_from_the_start_and_does_not_see_the_slip(backend):
    with rover(backend, arena={**HALL, "start": [300, 300, 90]}) as robot:
        robot.straight(1000)
        robot.turn(-90)
        reading = robot.straight(500)
        assert reading[-3:] == pytest.approx((100, -50, 270), abs=3)
        assert robot.truth()[1] - 3000 == pytest.approx(950, abs=25)
        assert robot.put_back()[-3:] == (0, 0, 0)


@on_both
def test_odometry_follows_timed_moves_and_a_distance_keeps_the_heading_that_they_left(backend):
    with rover(backend) as robot:
        turned_deg = robot.drive(-40, 40, 0.25).odometry_heading_deg
        assert 5 < turned_deg < 15
        assert robot.straight(300).odometry_heading_deg == pytest.approx(turned_deg, abs=3)


def test_a_robot_without_the_sense_gives_no_odometry():
    with rover(senses=["bumper"]) as robot:
        assert robot.straight(100).odometry_x_cm is None


@on_both
def test_bumps_keep_a_robot_in_the_middle_of_its_cell(backend):
    with rover(backend, arena=CELL) as robot:
        assert all(robot.straight(400).bumped for _ in range(10))
        assert robot.truth()[0] == pytest.approx(215, abs=10)  # the outer wall has no thickness, and the wheels slip


def test_the_bumper_brakes_a_distance_at_once():
    with rover(back_off_mm=0, arena=CELL) as robot:
        reading = robot.straight(2000)
        assert reading.left_mm < 110 + 30  # to the wall, and what braked wheels roll on


def test_a_turn_that_bumps_is_undone():
    with rover() as robot:
        brick = brick_of(robot)
        brick.touch.values["value0"] = lambda: int(0.3 < brick.clock.now < 0.35)
        assert robot.turn(180).bumped
        assert degrees_off(robot, 0) < 4


@on_both
def test_a_stop_ends_it_on_the_way(backend):
    with rover(backend, real_time=True) as robot:
        threading.Timer(0.3, robot.stop).start()
        with pytest.raises(Stopped):
            robot.straight(2000)
        assert robot.line.guard.device.truth()[0] < 3000 + 1000


@pytest.mark.parametrize("mistake", ["dead_left_encoder", "jammed_right"])
def test_a_broken_wheel_is_named_and_no_longer_driven(mistake):
    with rover(build_mistakes=[mistake]) as robot, pytest.raises(Fault, match="does not turn"):
        for _ in range(3):
            robot.straight(2000)
    assert brick_of(robot).clock.now < 5


def test_with_a_frozen_gyro_a_turn_gives_up_within_one_round():
    with rover(build_mistakes=["stuck_gyro"]) as robot:
        reading = robot.turn(90)
    assert "gave up" in reading.warning
    assert reading.right_mm < math.pi * 120


def test_a_gyro_that_is_unplugged_leaves_the_turn_to_the_wheels():
    with rover() as robot:
        brick_of(robot).sysfs.unplug(brick_of(robot).sensors["gyro"])
        robot.turn(90)
        assert degrees_off(robot, 90) < 12


@pytest.mark.parametrize("presses, button", [(1, "pause"), (2, "")])
def test_the_centre_button_counts_at_the_end(presses, button):
    with rover() as robot:
        device, pressed = robot.line.guard.device, iter(range(presses))
        flow = device.flow

        def flow_after_a_press(*args):
            if next(pressed, None) is not None:
                device.brick.buttons.press(buttons.CENTRE)
            return flow(*args)

        device.flow = flow_after_a_press
        reading = robot.straight(400)
    assert (reading.button, reading.odometry_x_cm) == (button, pytest.approx(40, abs=1))


def test_a_snapshot_puts_the_odometry_and_the_heading_to_keep_back():
    with rover(SIM) as robot, rover(SIM, seed=2) as other:
        robot.turn(45)
        other.restore(robot.snapshot())
        assert other.straight(300) == robot.straight(300)


def test_a_backend_file_that_only_drives_can_do_both():
    with open_robot(robot_settings({"backend": str(examples()["backend"]), "senses": ["odometry"]})) as robot:
        robot.reset(1)
        x, y, heading = robot.truth()
        robot.turn(90)
        robot.straight(300)
        assert robot.truth()[:2] == pytest.approx((x - 300 * math.sin(heading), y + 300 * math.cos(heading)), abs=8)


class Crawling(Rover):
    """Its wheels count a hundredth of what they are asked, and it forgets to refuse a motion after a stop."""

    share, seconds = 0.01, 0.0

    def drive(self, left_mm_s, right_mm_s, seconds):
        self.seconds += seconds
        self.meanwhile()
        return self.read()._replace(
            left_mm=self.share * left_mm_s * seconds, right_mm=self.share * right_mm_s * seconds
        )

    def read(self):
        return Reading(battery_v=8.0)

    def meanwhile(self, *args):
        pass

    steer = stop = allow = meanwhile


def on(device):
    robot = Client(LocalLine(Guard(robot_settings({}), device)))
    robot.claim()
    return robot


@pytest.mark.parametrize("share, seconds", [(0.01, 18), (0.0, 1)])
def test_it_gives_up_at_its_time_limit_or_soon_after_it_gets_no_nearer(share, seconds):
    device = Crawling()
    device.share = share
    assert "gave up" in on(device).straight(2000).warning
    assert device.seconds == seconds


def test_a_stop_ends_it_on_a_device_that_ignores_stops():
    device = Crawling()
    robot = on(device)
    device.meanwhile = robot.stop
    with pytest.raises(Stopped):
        robot.straight(2000)
    assert device.seconds == navigation.STEP_S
