"""Colour sensors, the gyro and second sensors: the real driver on the emulated brick, beside the simulator."""

import contextlib
import errno
import math
import random

import pytest

from hw.ev3.motors import Ev3Motors
from hw.ev3.sensor_health import gyro_change
from hw.senses import COLOURS
from hw.support.errors import UserError
from robot.backends import sim_rover
from robot.check.examine import examine
from robot.client import LocalLine
from robot.open import robot_settings
from sim.ev3.brick import EmulatedRover
from sim.ev3.devices import sensor
from sim.ev3.motors import MotorsBrick
from sim.rover_world import put
from tests.rigs import claimed, guard_for

ARENA = {
    "width_cm": 200,
    "height_cm": 100,
    "start": [50, 30, 0],
    "tapes": [[[40, 30], [80, 30]]],
    "patches": [[40, 31, 40, 10, "red"]],
    "lamp": [106.5, 30],
}
NOISES = ("light_noise_percent", "ir_noise_percent", "ir_wild_rate", "ultrasonic_noise_cm", "echo_loss_rate")
EXACT = {"arena": ARENA, **dict.fromkeys((*NOISES, "wheel_slip", "wheel_mismatch"), 0)}


def emulated(*senses, **more):
    settings = robot_settings({"backend": "ev3", **EXACT, "senses": list(senses), **more})
    return contextlib.closing(EmulatedRover(settings))


@pytest.mark.parametrize(
    ("senses", "more", "expected"),
    [
        (["light", "light2"], {"light2_left_mm": -30}, {"light_percent": 8, "light2_percent": 70}),
        (["light"], {"light_left_mm": -9.5, "light_black": 8, "light_white": 70}, {"light_percent": 50}),
        (["colour", "colour2"], {}, {"colour": COLOURS.index("black"), "colour2": COLOURS.index("red")}),
        (["ambient", "ambient2"], {"light2_facing_deg": 120}, {"ambient_percent": 52, "ambient2_percent": 2}),
        (["range", "range2"], {"range_facing_deg": 90}, {"ir_percent": 91, "ultrasonic2_cm": 24.0, "ir2_percent": 34}),
        (["bumper2"], {"arena": {**ARENA, "start": [9.1, 50, 0]}}, {"touching2": True, "touching": False}),
    ],
)
def test_the_driver_and_the_simulator_read_what_is_there(senses, more, expected):
    simulated = sim_rover.open_device(robot_settings({**EXACT, "senses": senses, **more}))
    with emulated(*senses, **more) as rover:
        for reading in (rover.read(), simulated.read()):
            assert {name: getattr(reading, name) for name in expected} == expected and not reading.warning


@pytest.mark.parametrize("polarity", ["normal", "inversed"])
def test_the_gyro_counts_anticlockwise_from_the_start_and_past_its_own_range(polarity):
    with emulated("gyro", gyro_polarity=polarity) as rover:
        assert rover.read().gyro_deg == 0
        for speed in (-120, 120, 120):
            readings = [rover.flow(-speed, speed, 0.5) for _ in range(4)]
            assert readings[-1].gyro_deg == pytest.approx(math.degrees(rover.brick.world.body[2]), abs=4)
            assert readings[-1].gyro_deg_s == pytest.approx(math.degrees(speed / 60), rel=0.1)
        assert rover.put_back().gyro_deg == 0 and rover.brick.sensors["gyro"].values["mode"] == "GYRO-G&A"


def test_a_sense_that_is_not_asked_for_is_neither_needed_nor_read():
    with emulated("light") as rover:
        assert list(rover.brick.sensors) == ["colour"] and rover.diagnose()[1] == []
        rover.brick.ir.values["value0"] = lambda: pytest.fail("it was read")
        rover.brick.sysfs.plug(rover.brick.ir)
        rover.read()
        assert rover.drive(100, 100, 0.5).ir_percent is None


def test_a_bumper_that_is_plugged_in_brakes_even_if_no_sense_reads_it():
    with emulated("range") as rover:
        put(rover.brick.world, 1850, 500, 0)
        assert rover.drive(200, 200, 1.0).bumped


def test_one_of_two_sensors_never_stands_in_for_the_other():
    with emulated("light", "light2", light2_left_mm=-30) as rover:
        first = rover.brick.sensors["colour"]
        rover.brick.sysfs.unplug(first)
        for _ in range(3):
            reading = rover.read()
            assert None in (reading.light_percent, reading.light2_percent)
        assert "No second colour sensor" in reading.warning
        rover.brick.sysfs.plug(first)
        reading = rover.read()
        assert (reading.light_percent, reading.light2_percent, reading.warning) == (8, 70, "")


@pytest.mark.parametrize(
    ("senses", "more", "words"),
    [(["light", "colour"], {}, "cannot give both"), (["light"], {"light_white": 0}, "above")],
)
def test_senses_that_cannot_work_are_refused(senses, more, words):
    with pytest.raises(UserError, match=words):
        emulated(*senses, **more)


@pytest.mark.parametrize("drift", [0, 12])
def test_a_check_finds_a_drifting_gyro(drift, monkeypatch):
    monkeypatch.setattr("robot.check.examine._DRIFT_WATCH_S", 0.5)
    guard = guard_for(backend="ev3", emulate=True, real_time=True, senses=["gyro"], gyro_drift_deg_s=drift)
    with contextlib.closing(LocalLine(guard)) as line:
        assert ["drifts" in problem for problem in examine(line, "here").problems] == [True] * bool(drift)


def problems_of(guard):
    return examine(LocalLine(guard), "here").problems


@pytest.fixture
def quick_check(monkeypatch):
    monkeypatch.setattr("robot.check.examine._DRIFT_WATCH_S", 0)


@pytest.mark.parametrize(("sense", "sensor"), [("gyro", "gyro"), ("light", "colour")])
@pytest.mark.parametrize("frozen", [False, True])
def test_a_frozen_sensor_is_named_in_readings_and_by_a_check(sense, sensor, frozen, quick_check):
    guard = guard_for(backend="ev3", emulate=True, senses=[sense], build_mistakes=[f"stuck_{sensor}"] * frozen)
    robot, named = claimed(guard), f"The {sensor} sensor never changed"
    warning = [robot.flow(-300, 300, 2) for _ in range(20)][-1].warning
    robot.secure()
    robot.release()
    assert warning.startswith(named) if frozen else not warning
    assert [problem[: len(named)] for problem in problems_of(guard)] == [named] * frozen


def test_so_is_one_on_a_body_of_motors():
    settings = robot_settings({"backend": "ev3", "motors": [("A", "speed", 700)]})
    brick = MotorsBrick(settings)
    brick.sysfs.plug(sensor("lego-ev3-color", 1, "COL-REFLECT", 0, int))
    body = Ev3Motors({**settings, "senses": ["light"]}, brick.connect())
    assert [body.move_on(700, 2) for _ in range(17)][-1].warning.startswith("The colour sensor never changed")


def lose_sync():
    raise OSError(errno.ENXIO, "No such device or address")


@pytest.mark.parametrize(("sense", "sensor"), [("gyro", "gyro"), ("light", "colour"), ("colour2", "colour2")])
def test_a_sensor_that_gives_no_value_is_named(sense, sensor, quick_check):
    guard = guard_for(backend="ev3", emulate=True, senses=[sense])
    values = guard.device.brick.sensors[sensor].values
    measure, values["value0"] = values["value0"], lose_sync
    assert ["sensor gives no value" in problem for problem in problems_of(guard)] == [True]
    assert "gives no value" in claimed(guard).read().warning
    values["value0"] = measure
    assert guard.device.read().warning == ""


@pytest.mark.parametrize("speed", [0, 100])
def test_a_gyro_that_starts_again_from_0_is_named_and_makes_no_phantom_turn(speed):
    with emulated("gyro") as rover:
        values = rover.brick.sensors["gyro"].values
        count = values["value0"]
        rover.read()
        for _ in range(4):
            rover.flow(-speed, speed, 0.5)
        zero = count()
        values["value0"] = lambda: gyro_change(zero, count())
        reading = rover.flow(-speed, speed, 0.5)
        assert reading.gyro_deg == pytest.approx(math.degrees(rover.brick.world.body[2]), abs=4)
        assert "started again from 0" in reading.warning
        assert rover.diagnose()[1] == [reading.warning]


@pytest.mark.parametrize("verb", ["flow", "drive"])
def test_a_gyro_that_only_passes_0_is_not(verb):
    rng = random.Random(1)
    with emulated("gyro") as rover:
        values = rover.brick.sensors["gyro"].values
        count, zero = values["value0"], values["value0"]()
        values["value0"] = lambda: gyro_change(zero, count())
        for _ in range(150):
            speed = math.copysign(rng.uniform(20, 300), -rover.brick.world.body[2])
            assert not getattr(rover, verb)(-speed, speed, 0.25).warning
