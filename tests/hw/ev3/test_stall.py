"""A motor that does not turn is soon left alone, however it is driven, and a sound one never is."""

import contextlib
import itertools

import pytest

from hw.support.errors import Fault
from robot.open import robot_settings
from sim.ev3.brick import EmulatedRover
from sim.ev3.motor import TICK_S
from sim.ev3.motors import EmulatedMotors

HALL = {"width_cm": 3000, "height_cm": 3000, "start": [1500, 1500, 0]}
# Each gives the device's method and its values, from a speed and a sign that changes with each step.
WAYS = {
    "flow": lambda speed, sign: ("flow", speed, speed, 0.25),
    "drive": lambda speed, sign: ("drive", speed, speed, 0.5),
    "pivot": lambda speed, sign: ("flow", speed, 0, 0.25),
    "shuffle": lambda speed, sign: ("flow", sign * speed, sign * speed, 0.1),
    "steer": lambda speed, sign: ("steer", -speed, speed, 0.05),
    "steps of no time": lambda speed, sign: ("flow", -speed, speed, 0),
    "move_on": lambda speed, sign: ("move_on", speed, 0.25),
    "move": lambda speed, sign: ("move", -speed, 0.5),
    "joint": lambda speed, sign: ("move_on", 60, 0.1),
}
EACH_WAY = pytest.mark.parametrize("way", WAYS)
EACH_SPEED = pytest.mark.parametrize("speed", [3, 25, 200])


def opened(way, speed):
    given = {"backend": "ev3", "seed": 1}
    if way == "joint":
        settings = robot_settings({**given, "motors": [("A", "joint", 90)], "joint_deg_s": max(30, speed)})
    elif way.startswith("move"):
        settings = robot_settings({**given, "motors": [("A", "speed", 500)]})
    else:
        settings = robot_settings({**given, "arena": HALL, "senses": []})
    return contextlib.closing((EmulatedMotors if "motors" in settings else EmulatedRover)(settings))


def troubles(device, way, speed, seconds):
    """Those of so many seconds, in which it is asked to move whatever happens."""
    clock, found = device.brick.clock, set()
    end = clock.now + seconds
    for sign in itertools.takewhile(lambda _: clock.now < end, itertools.cycle([1, -1])):
        verb, *values = WAYS[way](speed, sign)
        try:
            found.add(getattr(device, verb)(*values).warning)
        except Fault as fault:
            found.add(str(fault))
            clock.sleep(0.5)
    return found - {""}


@EACH_WAY
@EACH_SPEED
@pytest.mark.parametrize("fault", ["encoder_dead", "jammed"])
def test_a_motor_that_does_not_turn_never_gets_much_power_for_long(way, speed, fault):
    with opened(way, speed) as device:
        for motor in device.brick.motors:
            setattr(motor, fault, True)
        motor, strained_s = device.brick.motors[0], []
        run = motor.run

        def timed_run(now, ticks, *more):
            strained_s.append(ticks * TICK_S * (motor.running and abs(motor.duty) > 0.3))
            return run(now, ticks, *more)

        motor.run = timed_run
        troubles(device, way, speed, 8)
    assert sum(strained_s) < (3.5 if way == "joint" else 2.7)  # only full power tells a jam from a load


@pytest.mark.parametrize("way", ["flow", "move_on", "joint"])
@EACH_SPEED
def test_and_it_is_named(way, speed):
    with opened(way, speed) as device:
        device.brick.motors[0].encoder_dead = True
        assert any("motor" in trouble for trouble in troubles(device, way, speed, 6))


@EACH_WAY
@EACH_SPEED
def test_a_sound_motor_is_never_blamed(way, speed):
    with opened(way, speed) as device:
        assert troubles(device, way, speed, 8) == set()


def test_a_rover_that_has_stalled_at_a_wall_may_still_drive_away():
    settings = robot_settings({"backend": "ev3", "seed": 1, "arena": "empty", "wheels_stall": True})
    with contextlib.closing(EmulatedRover(settings)) as rover:
        assert "has stalled" in [rover.flow(-400, -400, 1) for _ in range(10)][-1].warning
        assert not rover.brick.left.running
        assert [rover.flow(200, 200, 0.25) for _ in range(3)][-1].left_mm > 40
