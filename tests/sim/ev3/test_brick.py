"""The emulated brick, seen through the real ev3dev2 classes."""

import errno
import os
import random
from pathlib import Path

import ev3dev2
import pytest
from ev3dev2 import DeviceNotFound
from ev3dev2.motor import LargeMotor
from ev3dev2.power import PowerSupply
from ev3dev2.sensor.lego import InfraredSensor, TouchSensor, UltrasonicSensor

from benchmarks.timing import write_as_plain_files
from robot.open import open_robot, robot_settings
from sim.ev3.brick import Brick, EmulatedRover
from sim.rover_world import has_room, pose_of, put
from tests.helpers import served


@pytest.fixture
def brick(request, monkeypatch):
    given = {"arena": "empty", "wheels_stall": True, "ir_wild_rate": 0, "echo_loss_rate": 0, "sysfs_call_s": 0}
    brick = Brick(robot_settings({**given, **getattr(request, "param", {})}))
    put(brick.world, 1660, 700, 0)
    monkeypatch.setattr(ev3dev2, "list_device_names", lambda *a, **k: iter(brick.sysfs.list_device_names(*a, **k)))
    monkeypatch.setattr(ev3dev2.Device, "_attribute_file_open", lambda device, name: brick.sysfs.open(device, name))
    return brick


@pytest.mark.parametrize("brick", [{"motor_lag_s": 0}], indirect=True)
def test_run_timed_expires_by_itself(brick):
    motor = LargeMotor("outB")
    motor.run_timed(speed_sp=500, time_sp=200)
    motor.speed_sp = 1000  # waits for the next command
    brick.clock.sleep(0.1)
    assert (motor.state, motor.position) == (["running"], pytest.approx(50, abs=1))
    brick.clock.sleep(5)
    assert (motor.state, motor.position) == ([], pytest.approx(100, abs=1))


def test_the_speed_loop_lags_makes_up_for_it_and_rolls_on_when_braked(brick):
    motor = LargeMotor("outB")
    put(brick.world, 1000, 700, 0)
    motor.run_timed(speed_sp=500, time_sp=1000, stop_action="brake")
    brick.clock.sleep(0.03)
    assert 50 < motor.speed < 300
    brick.clock.sleep(0.97)
    powered = motor.position
    assert motor.speed == pytest.approx(500, abs=5) and 475 < powered < 495
    brick.clock.sleep(1)
    assert 30 < motor.position - powered < 45


@pytest.mark.parametrize(("volts", "counts_per_s"), [(7.4, 856), (6.8, 784)])
def test_the_battery_sets_the_top_speed(brick, volts, counts_per_s):
    motor, brick.resting_v = LargeMotor("outB"), volts
    put(brick.world, 1000, 700, 0)
    motor.run_forever(speed_sp=1050)
    brick.clock.sleep(0.02)
    assert PowerSupply().measured_volts < volts - 0.2
    brick.clock.sleep(1)
    assert motor.speed == pytest.approx(counts_per_s, abs=5)


def test_two_bricks_in_one_process_are_independent():
    settings = robot_settings({"backend": "ev3", "emulate": True, "seed": 1})

    def spin(robot):
        return robot.drive(-100, 100, 0.5), robot.truth()

    with open_robot(settings) as alone:
        expected = [spin(alone), spin(alone)]
    with open_robot(settings) as first:
        with open_robot(settings) as second:
            assert spin(first) == expected[0] == spin(second)
        assert spin(first) == expected[1]


def test_wheels_against_a_wall_stall_but_stay_powered(brick):
    motors = LargeMotor("outB"), LargeMotor("outC")
    for motor in motors:
        motor.run_forever(speed_sp=600)
    brick.clock.sleep(3)
    assert motors[0].state == ["running", "stalled"]
    assert TouchSensor().is_pressed
    assert pose_of(brick.world)[0] == pytest.approx(1910)


@pytest.mark.parametrize(
    ("name", "value"), [("speed_sp", 1051), ("speed_sp", -1051), ("time_sp", -1), ("command", "fly")]
)
def test_a_value_out_of_range_is_refused_not_clamped(brick, name, value):
    with pytest.raises(ValueError, match="out of range"):
        setattr(LargeMotor("outB"), name, value)


def test_sensors_and_battery_read_in_the_library_s_units(brick):
    assert UltrasonicSensor().distance_centimeters == pytest.approx(28, abs=3)
    assert InfraredSensor().proximity == pytest.approx(40, abs=5)
    assert PowerSupply().measured_volts == 7.8


def test_an_unplugged_device_stays_gone_and_its_replacement_is_a_new_one(brick):
    old = InfraredSensor()
    old.value()
    brick.sysfs.unplug(brick.ir)
    with pytest.raises(DeviceNotFound):
        InfraredSensor()
    brick.sysfs.plug(brick.ir)
    with pytest.raises(DeviceNotFound):
        old.value()
    brick.ir.error = 0
    new = InfraredSensor()
    brick.ir.error = errno.ENXIO
    with pytest.raises(OSError, match="No such device or address"):
        new.value()


@pytest.mark.parametrize(
    ("class_name", "pattern", "wanted"),
    [
        ("tacho-motor", "*", {}),
        ("tacho-motor", "*", {"address": "outC"}),
        ("tacho-motor", "*", {"address": "outA"}),
        ("lego-sensor", "*", {"driver_name": ["lego-ev3-us", "lego-ev3-ir"]}),
        ("power_supply", "lego-ev3-battery", {}),
        ("power_supply", "other-battery", {}),
    ],
)
def test_devices_are_found_as_the_library_finds_real_files(class_name, pattern, wanted):
    sysfs = Brick(robot_settings({})).sysfs
    for name, device in sysfs.plugged.items():
        write_as_plain_files(name, device)
    real = ev3dev2.list_device_names(f"sys/{class_name}", pattern, **wanted)
    assert sysfs.list_device_names(class_name, pattern, **wanted) == sorted(real)


def test_a_killed_brick_leaves_no_file_behind():
    Path("temp").mkdir()
    with served("--emulate", env={**os.environ, "TMPDIR": os.path.abspath("temp")}):
        pass
    assert not os.listdir("temp")


def test_the_walls_hold_the_robot_in():
    rover, rng = EmulatedRover(robot_settings({"seed": 3})), random.Random(3)
    moves = [(400, 400)] * 4 + [(200, 400), (-300, 300), (-400, -400)]
    bumps = 0
    for _ in range(150):
        bumps += rover.flow(*rng.choice(moves), 0.4).bumped
        assert has_room(rover.brick.world, *rover.truth()[:2], margin_mm=-1.0)
    assert bumps
