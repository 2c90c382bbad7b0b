"""Failing parts are named while the robot drives, and sound ones never are."""

import random

import pytest

from hw.ev3.buttons import BACK
from hw.support.errors import Fault, Stopped
from robot.open import open_robot, robot_settings
from sim.ev3.devices import sensor

MOVES = [(320, 320)] * 3 + [(160, 320), (320, 160), (-160, 160), (160, -160), (-160, -160)]


def emulated(**given):
    return open_robot(robot_settings({"backend": "ev3", "emulate": True, "seed": 1, **given}))


def roam(robot, steps, step_s=0.25, moves=MOVES):
    """The first warning of a random drive that keeps each move for a while."""
    rng, move, stood_s = random.Random(1), moves[0], 0.0
    for _ in range(steps):
        reading = robot.flow(*move, step_s)
        if reading.warning:
            return reading.warning
        stood_s = 0.0 if reading.left_mm or reading.right_mm else stood_s + step_s
        if stood_s >= 1.5 and move == MOVES[-1]:
            move = moves[0]  # to push back against a wall for longer is a true stall
        elif reading.bumped or rng.random() < 0.3:
            move = rng.choice(moves)
    return ""


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ("stuck_ir", "The IR sensor never changed from 100"),
        ("stuck_ultrasonic", "The ultrasonic sensor never changed from 255"),
        ("stuck_touch", "The touch sensor stays pressed"),
        ("dead_touch", "The touch sensor feels nothing"),
        ("medium_left", "One wheel has a large motor and the other a medium one"),
    ],
)
def test_a_failing_part_is_named_in_readings_and_by_diagnose(mistake, named):
    with emulated(build_mistakes=[mistake]) as robot:
        assert roam(robot, 400).startswith(named)
        assert sum(problem.startswith(named) for problem in robot.diagnose()[1]) == 1


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"wheels_stall": True, "arena": "corner"},
        {"arena": {"width_cm": 3000, "height_cm": 3000}, "ir_wild_rate": 0, "ir_noise_percent": 0},
    ],
)
@pytest.mark.parametrize("step_s", [0.1, 0.25])
def test_a_sound_robot_gives_no_warning(given, step_s):
    with emulated(**given) as robot:
        assert roam(robot, 500, step_s) == ""


@pytest.mark.parametrize("mistake", ["jammed_left", "dead_left_encoder"])
@pytest.mark.parametrize("moves", [MOVES, [(-100, 100)]])
def test_a_wheel_that_does_not_turn_is_a_fault_until_it_is_seen_to_turn(mistake, moves):
    with emulated(build_mistakes=[mistake]) as robot:
        motor = robot.line.guard.device.brick.left
        for call in (lambda: roam(robot, 30, moves=moves), robot.read, lambda: robot.flow(100, 100, 0.25)):
            with pytest.raises(Fault, match="left motor does not turn"):
                call()
            assert not motor.running
        assert ["left motor does not turn" in problem for problem in robot.diagnose()[1]].count(True) == 1
        motor.jammed = motor.encoder_dead = False
        motor.counts += 30
        robot.read()
        assert robot.flow(-100, -100, 0.25).left_mm < -5


@pytest.mark.parametrize("mistake", ["no_touch", "jammed_left"])
def test_back_stops_a_run_that_a_fault_has_paused(mistake):
    with emulated(build_mistakes=[mistake]) as robot:
        with pytest.raises(Fault):
            roam(robot, 30)
        robot.line.guard.device.brick.buttons.press(BACK)
        with pytest.raises(Stopped, match="Back button"):
            robot.read()


def test_a_wrong_sensor_in_the_bumper_s_place_is_named():
    with emulated(build_mistakes=["no_touch"]) as robot:
        robot.line.guard.device.brick.sysfs.plug(sensor("lego-ev3-color", 1, "COL-REFLECT", 0, int))
        with pytest.raises(Fault, match=r"touch sensor is not connected.*Port 1 has a colour sensor.*NXT"):
            robot.read()


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({}, None),
        ({"build_mistakes": ["stuck_touch"]}, "The bumper is pressed"),
        ({"build_mistakes": ["no_touch"]}, "No touch sensor"),
        ({"battery_charge_v": 7.0}, "The battery is low"),
        ({"battery_charge_v": 7.0, "battery_type": "aa"}, None),
    ],
)
def test_a_program_s_diagnose_gives_what_the_check_finds(given, problem):
    with emulated(**given) as robot:
        facts, problems = robot.diagnose()
    assert facts["ports"]["B"] == "large motor"
    assert [text[: len(problem or "")] for text in problems] == ([problem] if problem else [])


def test_a_sag_under_load_does_not_pause_a_run_but_an_empty_battery_does():
    with emulated(battery_type="aa", battery_charge_v=6.6) as robot:
        assert roam(robot, 200, 0.1, [(-300, 300), (300, -300)]) == ""
        robot.line.guard.device.brick.resting_v = 6.1
        with pytest.raises(Fault, match="battery is low"):
            roam(robot, 20, moves=[(-100, 100)])


@pytest.mark.parametrize("step_s", [0.1, 0.25])
def test_a_half_full_pack_lasts_through_random_steps(step_s):
    rng = random.Random(1)
    with emulated(battery_charge_v=7.5) as robot:
        assert min(robot.flow(*rng.choice(MOVES), step_s).battery_v for _ in range(400)) > 7.1


def test_a_speed_that_the_battery_cannot_give_keeps_the_curve_and_is_told():
    hall = {"width_cm": 1000, "height_cm": 1000, "start": [500, 500, 0]}
    with emulated(battery_type="aa", battery_charge_v=6.5, wheel_diameter_mm=43.2, arena=hall) as robot:
        reading = [robot.flow(380, 190, 0.25) for _ in range(6)][-1]
    assert reading.left_mm / reading.right_mm == pytest.approx(2, rel=0.04)
    assert reading.warning.startswith("The motors reach only 282 mm/s")
