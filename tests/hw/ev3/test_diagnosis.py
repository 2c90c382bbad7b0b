import contextlib

import pytest

from hw.ev3.buttons import CENTRE
from robot.open import robot_settings
from sim.ev3.brick import EmulatedRover
from sim.ev3.devices import sensor


def emulated(**given):
    return contextlib.closing(EmulatedRover(robot_settings({"backend": "ev3", "emulate": True, **given})))


@pytest.mark.parametrize(
    ("mistakes", "remedies"),
    [
        ([], []),
        (["no_ir"], []),
        (["no_ir", "no_ultrasonic"], ["No IR or ultrasonic sensor"]),
        (["motors_on_a_and_d"], ["set left_motor=A", "set right_motor=D"]),
    ],
)
def test_wiring_problems_come_with_remedies(mistakes, remedies):
    with emulated(build_mistakes=mistakes) as rover:
        problems = rover.diagnose()[1]
    assert len(problems) == len(remedies) and all(remedy in text for remedy, text in zip(remedies, problems))


def test_other_sensors_are_listed_and_doubles_are_reported():
    with emulated(build_mistakes=["no_ultrasonic"]) as rover:
        rover.brick.sysfs.plug(sensor("lego-ev3-gyro", 3, "GYRO-ANG", 0, int))
        rover.brick.sysfs.plug(sensor("lego-ev3-touch", 2, "TOUCH", 0, int))
        facts, (problem,) = rover.diagnose()
    assert facts["ports"]["3"] == "gyro sensor" and problem.startswith("Ports 1 and 2 each have a touch sensor")


def test_a_range_sensor_is_stuck_only_after_long_driving():
    with emulated(build_mistakes=["stuck_ir"]) as rover:
        rover.read()
        for _ in range(12):
            assert rover.diagnose()[1] == []
            rover.drive(400, -400, 2)
        rover.drive(400, -400, 2)
        rover.drive(400, -400, 2)
        (problem,) = rover.diagnose()[1]
    assert problem.startswith("The IR sensor never changed from 100")


def test_diagnosing_swallows_no_button_press():
    with emulated() as rover:
        rover.read()
        rover.brick.buttons.press(CENTRE)
        rover.diagnose()
        assert rover.read().button == "pause"


def test_polarity_survives_the_menus_reset_of_the_motors():
    with emulated(left_polarity="inversed") as rover:
        rover.read()
        rover.brick.left.write("command", "reset", 0.0)
        rover.read()
        assert rover.brick.left.read("polarity") == "inversed"


def test_a_rover_can_drive_as_soon_as_it_is_opened():
    with emulated() as rover:
        assert rover.drive(-50, 50, 0.2).right_mm == pytest.approx(10, abs=2)
