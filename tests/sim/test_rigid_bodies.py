"""Other bodies with weight, and the real driver among rigid bodies."""

import contextlib
import json
import math
from pathlib import Path

import pytest

from brain.session import begin_trial
from brain.tasks import run_settings
from hw.support.errors import Fault, UserError
from robot.open import open_robot, robot_settings
from tests.rigs import guard_for

pytest.importorskip("mujoco")
EMULATED = {"backend": "ev3", "emulate": True}
BOTH = pytest.mark.parametrize("backend", [{}, EMULATED], ids=["simulated", "emulated"])
# A level arm, which larger angles lift, with a weight 10 cm out.
LIFT = """<mujoco><worldbody><body pos="0 0 0.3"><joint name="lift" axis="0 -1 0"/>
<geom pos="0.1 0 0" size="0.01" mass="KG"/><site name="gyro" zaxis="0 -1 0"/></body></worldbody>
<actuator><motor name="A" joint="lift" gear="1"/></actuator></mujoco>"""
CART = """<mujoco><worldbody><body pos="0 0 0.028"><freejoint/><geom type="box" size="0.06 0.04 0.01" mass="0.5"/>
<geom pos="-0.05 0 -0.018" size="0.01" friction="0.02"/><site name="range" pos="0.06 0 0.04"/>
<site name="light" pos="0.07 0 -0.02" euler="0 90 0"/>
<body pos="0.03 0 0"><joint name="B" axis="0 1 0"/>
  <geom pos="0 0.07 0" size="0.028" mass="0.02"/><geom pos="0 -0.07 0" size="0.028" mass="0.02"/></body>
<body pos="0.09 0 0"><joint name="bumper" type="slide" axis="-1 0 0"/><geom size="0.01" mass="0.02"/></body></body>
<geom type="box" pos="0.56 0 0.1" size="0.1 0.5 0.1"/>
<geom type="box" pos="0.07 0 0" size="0.02 0.02 0.0001" rgba="0.1 0.3 0.9 1" contype="0" conaffinity="0"/>
</worldbody></mujoco>"""


def opened(**given):
    robot = open_robot((run_settings if "task" in given else robot_settings)(given))
    robot.reset(1)
    robot.read()
    return robot


def lift(kg, gear=1, **given):
    model = LIFT.replace("KG", str(kg)).replace('gear="1"', f'gear="{gear}"')
    return opened(model=model, motors=[("A", "joint", 90)], senses=["gyro"], **given)


def after_a_while(robot, *values):
    return [robot.move_on(*values, 0.5) for _ in range(4)][-1]


@BOTH
@pytest.mark.parametrize("inversed", [[], ["A"]])
def test_a_joint_lifts_and_holds_what_its_motor_can(backend, inversed):
    with lift(0.15, inversed_motors=inversed, **backend) as robot:
        reading = after_a_while(robot, 40)
    assert (reading.a_deg, reading.gyro_deg) == pytest.approx((40, 40), abs=6)
    assert not reading.blocked


@BOTH
def test_a_load_that_stalls_a_medium_motor_is_lifted_through_gears(backend):
    with lift(0.25, medium_motors=["A"], **backend) as robot:
        reading = robot.move(40, 2)
    assert reading.blocked
    assert reading.a_deg < 10
    with lift(0.25, gear=3, medium_motors=["A"], **backend) as robot:
        reading = after_a_while(robot, 90)
    assert (reading.a_deg, reading.gyro_deg) == pytest.approx((90, 30), abs=5)


def test_the_driver_lets_go_of_a_load_when_it_is_secured():
    guard = guard_for(model=LIFT.replace("KG", "0.15"), motors=[("A", "joint", 90)], **EMULATED)
    with contextlib.closing(guard):
        after_a_while(guard.device, 40)
        guard.device.secure()
        guard.device.brick.clock.sleep(2)
        assert guard.device.read().a_deg < 0


@BOTH
def test_a_user_s_body_senses_its_own_scenery(backend):
    Path("cart.xml").write_text(CART, encoding="utf-8-sig", newline="\r\n")
    given = {"model": "cart.xml", "motors": [("B", "speed", 600)], "senses": ["bumper", "range", "colour"]}
    with opened(**given, echo_loss_rate=0, **backend) as robot:
        first = robot.move(0, 0.1)
        readings = [robot.move_on(400, 0.25) for _ in range(12)]
        assert robot.truth()[0] == pytest.approx(360, abs=8)
        assert robot.put_back().b_deg == pytest.approx(readings[-1].b_deg, abs=10)
        assert robot.truth()[0] == pytest.approx(0, abs=1)
    assert (first.ultrasonic_cm, first.colour) == (pytest.approx(40, abs=3), 2)
    assert readings[3].colour == 6
    assert any(reading.bumped for reading in readings)


@pytest.mark.parametrize(
    ("model", "more", "words"),
    [
        (CART.replace('"B"', '"C"'), {}, "no motor B"),
        (CART.replace('"B"', '"B" type="slide"'), {}, "no motor B"),
        (CART.replace('"range"', '"eye"'), {"senses": ["range"]}, 'needs a <site name="range"/>'),
        (CART.replace(' type="slide"', ""), {}, "bumper must have"),
        (CART.replace("<freejoint/>", "<freejont/>"), {}, "MuJoCo cannot use.*freejont"),
        (CART[:200], {}, "MuJoCo cannot use"),
        (CART.replace("<worldbody>", '<include file="other.xml"/><worldbody>'), {}, "names another file"),
        ("<robot/>", {}, "not MJCF"),
        ("missing.xml", {}, "Cannot read"),
        ("crawlr", {}, "Did you mean 'crawler'"),
        (CART, {"physics": "flat"}, "cannot simulate an MJCF"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_model_is_explained(model, more, words):
    with pytest.raises(UserError, match=words):
        opened(model=model, motors=[("B", "speed", 600)], **more)


def test_a_body_s_snapshot_goes_on_exactly():
    one, other = (guard_for(task="crawl", physics="3d", seed=3).device for _ in range(2))
    for pose in [(30, 0), (50, 70), (0, 70), (30, 0), (50, 40)]:
        other.restore(json.loads(json.dumps(one.snapshot())))
        assert (other.move_on(*pose, 0.6), other.truth()) == (one.move_on(*pose, 0.6), one.truth())


@BOTH
@pytest.mark.parametrize("measure", ["wheel", "ultrasonic"])
def test_the_crawler_of_the_building_steps_lifts_itself_and_gets_on(backend, measure):
    settings = run_settings(
        {"task": "crawl", "physics": "3d", "measure": measure, "learner": "rule", "seed": 1, **backend}
    )
    with open_robot(settings) as robot:
        trial = begin_trial(settings, robot)
        for _ in range(18):
            step = robot.execute(trial.plan())
            trial.learn(step, "learner")
            assert not step.reading.blocked
    assert step.truth[0] > 80
    assert 10 * trial.scores()["total_reward"] == pytest.approx(step.truth[0], rel=0.5)


def test_the_real_driver_meets_the_rigid_rover_as_the_simulator_does():
    ends = []
    for backend in ({}, EMULATED):
        arena = {"width_cm": 200, "height_cm": 150, "start": [100, 50, 0]}
        with opened(physics="3d", arena=arena, **backend) as robot:
            for speeds in [(300, 300)] * 4 + [(-150, 150)] * 2 + [(100, 300)] * 2:
                robot.flow(*speeds, 0.25)
            ends.append(robot.truth())
            assert any(robot.drive(300, 300, 2).bumped for _ in range(3))
    assert math.dist(ends[0][:2], ends[1][:2]) < 15
    assert ends[0][2] == pytest.approx(ends[1][2], abs=0.1)


def test_build_mistakes_move_the_rigid_rover():
    with opened(physics="3d", build_mistakes=["left_backwards"], arena="oval", **EMULATED) as robot:
        before = robot.truth()
        robot.drive(100, 100, 1)
        assert math.dist(before[:2], robot.truth()[:2]) < 15
        assert robot.truth()[2] == pytest.approx(200 / 120, abs=0.15)
    with opened(physics="3d", build_mistakes=["jammed_left"], arena="oval", **EMULATED) as robot, pytest.raises(Fault):
        for speed in [200, -200] * 10:
            assert abs(robot.drive(speed, speed, 1).left_mm) < 2


HAND = """
MOTORS = [("B", "speed", 500), ("D", "free")]
STATES = ["close", "far"]
ACTIONS = [("forward", 300)]
WORLD = {"t": 0.0}
def state(step):
    return "close" if step.distance_cm < 15 else "far"
def reward(step):
    return step.light_percent + step.gyro_deg
def physics(world, seconds):
    world["t"] += seconds
    world["x_mm"], world["d_deg"] = world["b_deg"] / 2, 10 * world["t"]
    world["ir_percent"], world["light_percent"], world["gyro_deg"] = 90 - world["x_mm"] / 7, 40, 5 * world["t"]
MODEL = physics
"""


@BOTH
def test_a_task_s_own_physics_runs_beneath_the_real_driver_too(backend):
    Path("hand.py").write_text(HAND, encoding="utf-8")
    with opened(task="hand.py", light_black=10, light_white=60, **backend) as robot:
        reading = after_a_while(robot, 300)
        assert robot.truth()[0] == pytest.approx(reading.b_deg / 2, abs=5)
    assert reading.ir_percent == pytest.approx(90 - reading.b_deg / 14, abs=2)
    assert (reading.d_deg, reading.gyro_deg) == pytest.approx((10 * reading.time_s, 5 * reading.time_s), abs=2)
    assert reading.light_percent == 40


def test_a_mistake_in_it_is_named_on_the_emulated_brick():
    Path("hand.py").write_text(HAND.replace("/ 7", "/ (world['b_deg'] < 90)"), encoding="utf-8")
    with opened(task="hand.py", **EMULATED) as robot, pytest.raises(UserError, match="line 13: This divides by zero"):
        after_a_while(robot, 300)
