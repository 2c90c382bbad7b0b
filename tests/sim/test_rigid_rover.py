"""The rover as rigid bodies."""

import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brain.runs import logbook
from brain.session import resume_run, start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.tasks import run_settings
from brain.tasks.effects import without_effect
from hw.support.config import settings_in
from hw.support.errors import UserError
from robot.backends.sim_rover import open_device
from robot.open import open_robot, robot_settings
from sim.rigid import FALLS, RoverShapeConfig, WeightConfig
from tests.brain.engine.test_every_task import Interrupter, same_files
from tests.rigs import guard_for, rows_of, serving

pytest.importorskip("mujoco")
EXACT = {"ir_wild_rate": 0, "ir_noise_percent": 0, "ultrasonic_noise_cm": 0, "echo_loss_rate": 0, "wheel_mismatch": 0}
_OF_ITS_SHAPE = ("robot_mass_g", "motor_inertia", "tail_mm", "robot_radius_mm", "track_mm", "bumper_force_n")
_SIZES = [each for each in settings_in(WeightConfig, RoverShapeConfig) if each.name in _OF_ITS_SHAPE]


def rover(start=(200, 200, 0), things=None, **given):
    arena = {"width_cm": 400, "height_cm": 400, "start": list(start), **(things or {})}
    return open_device(robot_settings({"physics": "3d", "seed": 1, "arena": arena, **EXACT, **given}))


def before_a_wall(degrees, **given):
    """Square on, its range sensors are 30 cm from it."""
    return rover((364, 200, degrees), **given).read()


def test_it_goes_as_far_as_its_wheels_turn():
    robot = rover()
    reading = robot.drive(200, 200, 1)
    assert reading.left_mm == pytest.approx(200, abs=6)
    assert robot.truth()[:2] == pytest.approx((2000 + reading.left_mm, 2000), abs=3)
    turned = robot.drive(-94, 94, 1)
    assert robot.truth()[2] == pytest.approx((turned.right_mm - turned.left_mm) / 120, rel=0.03)


def test_its_speed_builds_up():
    robot = rover()
    travel = [robot.flow(300, 300, 0.05).left_mm for _ in range(10)]
    assert travel[0] < travel[1] < travel[2]
    assert travel[-1] == pytest.approx(15, abs=1)


def test_a_wall_presses_its_bumper_which_ends_the_drive():
    robot = rover((370, 200, 0))
    reading = robot.drive(300, 300, 2)
    assert reading.bumped
    assert reading.time_s < 1.2
    assert robot.truth()[0] == pytest.approx(4000 - 90, abs=6)
    assert not robot.drive(-100, -100, 0.5).touching


def test_its_tail_swings_into_a_wall_that_a_disc_would_clear():
    robot = rover((200, 10, 0))
    robot.drive(-100, 100, 1)
    assert robot.truth()[1] > 105


def test_a_slanted_wall_is_dimmer_than_its_distance_alone_would_make_it():
    assert before_a_wall(0).ir_percent == pytest.approx(30 / 0.7, abs=1)
    along_the_beam_cm = 36 / math.cos(math.radians(50)) - 6
    assert 0.7 * before_a_wall(50).ir_percent > 1.1 * along_the_beam_cm


@pytest.mark.parametrize("slant", [25, 40, 55])
def test_an_echo_is_lost_once_the_robot_is_turned_by_the_slant(slant):
    assert before_a_wall(slant - 2, ultrasonic_slant_deg=slant).ultrasonic_cm < 50
    assert before_a_wall(slant + 2, ultrasonic_slant_deg=slant).ultrasonic_cm > 150


def test_an_inside_corner_echoes_and_an_outside_one_does_not():
    assert rover((364, 364, 45)).read().ultrasonic_cm == pytest.approx(44, abs=2)
    assert rover((100, 100, 45), {"boxes": [[130, 130, 100, 100]]}).read().ultrasonic_cm == 255


def test_its_further_senses_measure_the_room():
    things = {"patches": [[200, 190, 20, 20, "red"]], "boxes": [[150, 140, 100, 20]], "walls": [[170, 170, 170, 230]]}
    robot = rover(things=things, senses=["colour", "light2", "gyro", "range2", "bumper2"])
    reading = robot.read()
    assert (reading.colour, reading.touching2) == (5, False)
    assert (reading.light2_percent, reading.ultrasonic2_cm) == pytest.approx((64, 34), abs=3)
    assert any(robot.flow(-100, -100, 0.25).touching2 for _ in range(10))
    robot.put_back()
    assert robot.drive(-200, 200, 2).gyro_deg == pytest.approx(360 + math.degrees(robot.truth()[2]), abs=2)


def test_a_lamp_shines_on_it_unless_something_is_in_the_way():
    lit, shaded = (
        rover(things={"lamp": [250, 200], **more}, senses=["ambient"]) for more in ({}, {"posts": [[230, 200, 9]]})
    )
    assert lit.read().ambient_percent > 50
    assert shaded.read().ambient_percent < 6


def test_a_varied_robot_is_another_for_each_seed():
    def turned(seed, varied):
        robot = rover(seed=seed, varied_robot=varied)
        robot.drive(-100, 100, 1)
        return robot.truth()[2]

    assert turned(1, False) == turned(2, False)
    assert turned(1, True) == turned(1, True) != turned(2, True)


@pytest.mark.parametrize("seed", range(10))
def test_a_random_start_is_clear_of_everything(seed):
    robot = open_device(robot_settings({"physics": "3d", "arena": "pen", "seed": seed}))
    before = robot.truth()
    assert not robot.flow(0, 0, 0.5).touching
    assert robot.truth()[:2] == pytest.approx(before[:2], abs=1)


def test_a_start_in_a_wall_is_refused():
    with pytest.raises(UserError, match="start is inside or too near"):
        rover((10, 200, 0))


def test_a_snapshot_goes_on_exactly_in_another_device():
    given = {"senses": ["bumper", "range", "gyro", "light"], "varied_robot": True, "echo_loss_rate": 0.5}
    one, other = rover((370, 200, 10), **given), rover((370, 200, 10), seed=2, **given)
    for speeds in [(300, 300)] * 5 + [(-150, 150), (0, 0), (-200, -100)]:
        other.restore(json.loads(json.dumps(one.snapshot())))
        assert other.read() == one.read()
        assert (other.flow(*speeds, 0.25), other.truth()) == (one.flow(*speeds, 0.25), one.truth())


@pytest.mark.parametrize("task", ["avoid", "line"])
def test_a_resumed_run_and_a_swept_one_are_the_unbroken_one(task, monkeypatch):
    given = {"task": task, "physics": "3d", "varied_robot": True, "seed": 5, "steps": 100, "report": False}
    monkeypatch.setattr("brain.engine.standard_drive.DRIVE_S", 1.0)
    start_run(run_settings(given), "unbroken")
    run_sweep(Experiment({**given, "runs": 1, "log_steps": True}), "sweep")
    logged = rows_of("unbroken/steps.csv")
    assert [{name: row[name] for name in logged[0]} for row in rows_of("sweep/steps.csv")] == logged
    monkeypatch.setattr(logbook, "CHECKPOINT_EVERY_EVENTS", 29)
    outcome = start_run(run_settings(given), "run", operator=Interrupter())
    while outcome.cut_short_by:
        outcome = resume_run("run", {}, operator=Interrupter())
    assert same_files("unbroken", "run")


def test_each_model_s_own_settings_are_named_as_idle_in_the_other():
    assert without_effect(run_settings({"physics": "3d"}))["wheel_slip"] == "in 3d"
    assert "robot_mass_g" not in without_effect(run_settings({"physics": "3d"}))
    assert "robot_mass_g" in without_effect(run_settings({}))


def test_without_mujoco_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"\.\[3d\]"):
        rover()


@pytest.mark.parametrize("backend", [{}, {"backend": "ev3", "emulate": True}])
def test_it_can_be_served(backend):
    given = {"arena": "cans", "senses": ["bumper", "range", "light", "gyro"], **backend}
    with serving(guard_for(**given)) as host, open_robot(robot_settings(given), host) as robot:
        robot.read()
        assert robot.turn(90).gyro_deg == pytest.approx(90, abs=5)
        assert robot.truth()[2] == pytest.approx(math.pi / 2, abs=0.1)


@settings(max_examples=25)
@given(st.fixed_dictionaries({each.name: st.floats(each.low, each.high) for each in _SIZES}), st.integers(0, 99))
def test_any_robot_that_the_settings_allow_stands_and_drives(sizes, seed):
    robot = rover(**sizes, varied_robot=True, seed=seed)
    assert not robot.flow(0, 0, 0.5).bumped
    robot.drive(60, 60, 1)
    assert 2010 < robot.truth()[0] < 2100
    assert robot.truth()[FALLS] == 0
