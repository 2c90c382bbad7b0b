"""The real driver and the real ev3dev2, on the emulated brick."""

import contextlib
import errno
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ev3dev2
import pytest

from benchmarks.timing import write_as_plain_files
from hw.ev3 import buttons, parts
from hw.support.errors import Fault, Stopped, UserError
from robot.open import open_robot, robot_settings
from sim.ev3.brick import EmulatedRover
from sim.rover_world import PRESSED, put
from tests.helpers import background
from tests.rigs import wait_until

ROLL_ON_S = 0.05  # how much farther than its speed times its powered time a braked robot gets


@pytest.fixture
def rover(request):
    given = {"arena": "empty", "wheel_slip": 0, "wheel_mismatch": 0, **getattr(request, "param", {})}
    with contextlib.closing(EmulatedRover(robot_settings({"backend": "ev3", **given}))) as rover:
        put(rover.brick.world, 500, 700, 0)
        rover.read()
        yield rover


def during_the_step(rover, after_s, happen):
    """Calls `happen` once, that long from now on the emulator's clock."""
    clock, sleep, due = rover.brick.clock, rover.brick.clock.sleep, [rover.brick.clock.monotonic() + after_s]

    def sleep_and_check(seconds):
        end = clock.monotonic() + seconds
        if due and end >= due[0]:
            sleep(due.pop() - clock.monotonic())
            rover.brick.catch_up()
            happen()
        sleep(end - clock.monotonic())

    clock.sleep = sleep_and_check


def travel_mm(rover):
    """How far it has got, after time enough for any motion left over."""
    rover.brick.clock.sleep(10)
    rover.brick.catch_up()
    return rover.truth()[0] - 500


OTHER_BUILD = {"left_motor": "D", "right_motor": "A", "left_polarity": "inversed", "wheel_diameter_mm": 43.2}


@pytest.mark.parametrize("rover", [{}, OTHER_BUILD], indirect=True)
def test_a_drive_goes_as_far_as_asked_on_any_build(rover):
    reading = rover.drive(200, 200, 1.5)
    assert (travel_mm(rover), reading.left_mm, reading.right_mm) == pytest.approx((300, 300, 300), abs=3)


def test_sensors_are_found_on_any_port_and_in_any_mode(rover):
    brick = rover.brick
    brick.sysfs.unplug(brick.ir)
    assert rover.read().ir_percent is None
    brick.ir.values.update(address="ev3-ports:in2", mode="IR-REMOTE")
    brick.sysfs.plug(brick.ir)
    assert rover.read().ir_percent is not None and brick.ir.values["mode"] == "IR-PROX"


@pytest.mark.parametrize("wheels", [(200, 200), (-100, -100)])
def test_a_brief_bump_is_latched_and_stops_the_wheels(rover, wheels):
    presses = iter([1])
    during_the_step(rover, 0.5, lambda: rover.brick.touch.values.update(value0=lambda: next(presses, 0)))
    assert rover.drive(*wheels, 2).bumped
    assert travel_mm(rover) == pytest.approx(wheels[0] * 0.5, rel=0.1)


def test_a_robot_against_a_wall_may_back_away_but_not_push_on(rover):
    put(rover.brick.world, 1910, 700, 0)
    rover.brick.world.body[PRESSED] = 1.0
    pushing, backing = rover.drive(200, 200, 0.25), rover.drive(-200, -200, 0.25)
    assert (pushing.bumped, pushing.left_mm, backing.bumped, backing.touching) == (True, 0, False, False)


def test_a_stop_brakes_within_one_poll(rover):
    during_the_step(rover, 0.5, rover.stop)
    with pytest.raises(Stopped):
        rover.drive(200, 200, 2)
    assert travel_mm(rover) <= 200 * (0.5 + ROLL_ON_S)


@pytest.mark.parametrize("part", ["touch", "left", "right"])
def test_a_cable_pulled_in_mid_step_is_a_named_fault_that_stops_the_wheels(rover, part):
    device = getattr(rover.brick, part)
    during_the_step(rover, 0.5, lambda: rover.brick.sysfs.unplug(device))
    with pytest.raises(Fault, match=part):
        rover.drive(200, 200, 2)
    assert travel_mm(rover) <= 200 * 0.75
    rover.brick.sysfs.plug(device)
    rover.read()
    assert rover.drive(100, 100, 0.5).left_mm == pytest.approx(50, abs=2)


def test_a_sensor_that_loses_sync_gives_no_value_rather_than_an_old_one(rover):
    rover.brick.ultrasonic.error = errno.ENXIO
    assert rover.drive(100, 100, 0.25).ultrasonic_cm is None


def test_a_jammed_wheel_does_not_hang_the_step(rover):
    rover.brick.left.jammed = True
    reading = rover.drive(100, 100, 0.5)
    assert (reading.left_mm, reading.right_mm) == (0, pytest.approx(50, abs=2))


def test_back_ends_the_step_and_a_short_press_of_centre_is_not_lost(rover):
    rover.brick.buttons.press(buttons.CENTRE)
    assert [rover.read().button, rover.read().button] == ["pause", ""]
    during_the_step(rover, 0.5, lambda: rover.brick.buttons.press(buttons.BACK))
    with pytest.raises(Stopped):
        rover.drive(200, 200, 2)
    assert travel_mm(rover) <= 200 * (0.5 + ROLL_ON_S)


def test_the_button_device_is_heard_unasked_and_admits_one_program(monkeypatch):
    os.mkfifo("buttons")
    monkeypatch.setattr(buttons, "DEVICE", "buttons")
    with contextlib.closing(buttons.Buttons()) as device, open("buttons", "wb", 0) as kernel:
        back = threading.Event()
        device.on_back = back.set
        for code in (buttons.CENTRE, buttons.BACK):
            kernel.write(buttons.EVENT.pack(0, 0, buttons.EV_KEY, code, 1) + buttons.EVENT.pack(0, 0, 0, 0, 0))
        assert back.wait(60)
        assert [device.take_centre_press(), device.take_centre_press()] == [True, False]
        with pytest.raises(UserError, match="Another Tandem program"):
            buttons.Buttons()
    buttons.Buttons().close()


def test_steering_that_is_not_renewed_runs_out(rover):
    rover.steer(200, 200, 0.02)
    assert travel_mm(rover) == pytest.approx(200 * (0.2 + ROLL_ON_S), abs=3)


# The emulated kernel dies with the server, so it first tells when each motor command will expire.
TELLING_SERVER = """
import sys
from robot import serve
from sim.ev3.motor import TachoMotor
obey = TachoMotor._obey
def obey_and_tell(motor, command, now):
    obey(motor, command, now)
    if motor.running:
        print(motor.runs_until, flush=True)
TachoMotor._obey = obey_and_tell
sys.argv[1:] = "--emulate --port 0 --set real_time=true".split()
serve.main()
"""


def test_the_kernel_stops_the_wheels_within_a_quarter_second_of_the_server_being_killed():
    with background(sys.executable, "-c", TELLING_SERVER) as server, ThreadPoolExecutor() as pool:
        address = server.stdout.readline().split()[-1]
        with open_robot(robot_settings({"backend": "ev3"}), address) as robot:
            robot.read()
            step = pool.submit(robot.drive, -20, 20, 2)
            expiries = [server.stdout.readline() for _ in range(4)]
            server.kill()
            server.wait()
            killed_at = time.monotonic()
            wait_until(step.done)
            assert isinstance(step.exception(), Fault)
        assert max(map(float, expiries + server.stdout.readlines())) <= killed_at + 0.25


def test_values_are_read_afresh_from_real_files(rover, monkeypatch):
    for name, device in rover.brick.sysfs.plugged.items():
        write_as_plain_files(name, device)
    (value,) = [
        path.with_name("value0") for path in Path("sys").glob("*/*/mode") if "IR-PROX" in path.read_text("utf-8")
    ]
    monkeypatch.setattr(ev3dev2.Device, "DEVICE_ROOT_PATH", "sys")
    sensor = parts.Sensor(ev3dev2.list_devices, parts.IR, "IR-PROX")
    assert sensor.look()
    for percent in (100, 7, 42):
        value.write_text(f"{percent}\n", "utf-8")
        assert sensor.value_if_present() == percent
