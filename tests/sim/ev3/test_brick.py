"""The emulated brick, seen through the real ev3dev2 classes."""

import contextlib
import errno

import pytest
from ev3dev2 import DeviceNotFound
from ev3dev2.motor import LargeMotor
from ev3dev2.power import PowerSupply
from ev3dev2.sensor.lego import InfraredSensor, TouchSensor, UltrasonicSensor

from robot.open import robot_settings
from sim.ev3.brick import Brick
from sim.rover_world import pose_of, put


@pytest.fixture
def brick():
    brick = Brick(robot_settings({"arena": "empty", "wheels_stall": True, "ir_wild_rate": 0, "echo_loss_rate": 0}))
    put(brick.world, 1660, 700, 0)
    with contextlib.closing(brick.sysfs):
        yield brick


def test_run_timed_expires_by_itself(brick):
    motor = LargeMotor("outB")
    motor.run_timed(speed_sp=500, time_sp=200)
    motor.speed_sp = 1000  # waits for the next command
    brick.clock.sleep(0.1)
    assert (motor.state, motor.position) == (["running"], 50)
    brick.clock.sleep(5)
    assert (motor.state, motor.position) == ([], 100)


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
