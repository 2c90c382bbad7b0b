import math
import random
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.sensors import echo_statistics, real_ranges_cm, simulated_ranges_cm
from robot.open import robot_settings
from sim.arena import BUILT_IN
from sim.geometry import nearest_wall, on_free_floor
from sim.rover_world import (
    CLEAR_MM,
    CLEAR_X,
    CLOCK_S,
    PRESSED,
    drive,
    make_world,
    pose_of,
    put,
    run_step,
    sense_ir,
    sense_ultrasonic,
)
from tests.helpers import SHARED_DATA

EXACT = {"wheel_slip": 0, "wheel_mismatch": 0, "ir_noise_percent": 0, "ir_wild_rate": 0, "echo_loss_rate": 0}


def world_at(x, y, degrees, **given):
    world = make_world(robot_settings({"arena": "empty", **given}), 1)
    put(world, x, y, math.radians(degrees))
    return world


def test_wheels_move_the_robot_along_the_exact_arc():
    world = world_at(1000, 500, 0, **EXACT)
    drive(world, 100, 200, 1.5)
    turned, radius = 100 * 1.5 / 120, 150 / (100 / 120)
    expected = (1000 + radius * math.sin(turned), 500 + radius * (1 - math.cos(turned)), turned)
    assert pose_of(world) == pytest.approx(expected, abs=1.5)


@given(st.sampled_from(["boxes", "posts", "pen"]), st.integers(0, 10**6))
def test_skipping_a_look_for_the_nearest_wall_changes_nothing(arena, seed):
    skipping, looking = (make_world(robot_settings({"arena": arena}), seed) for _ in range(2))
    rng = random.Random(seed)
    for _ in range(60):
        step = rng.choice([(320, 320), (320, 320), (100, 300), (-160, 160), (-200, -200)]) + (0.25, True)
        looking.body[CLEAR_MM] = 0.0
        assert run_step(skipping, *step) == run_step(looking, *step)
        assert skipping.body[:CLEAR_X] == looking.body[:CLEAR_X]


def test_slip_shortens_a_drive_and_mismatch_bends_it():
    slipping, uneven = world_at(500, 700, 0, wheel_mismatch=0), world_at(500, 700, 0, wheel_slip=0)
    for _ in range(10):
        drive(slipping, 320, 320, 0.25)
        drive(uneven, 320, 320, 0.25)
    assert 1220 < pose_of(slipping)[0] < 1290
    assert pose_of(uneven)[1] < 660


def test_grazing_a_wall_trips_the_bumper_while_the_range_sensor_looks_along_it():
    world = world_at(300, 93, -4, **EXACT, ir_beam_deg=2)
    bumped, ran_s = drive(world, 320, 320, 0.25)
    assert bumped and ran_s == pytest.approx(3 / math.sin(math.radians(4)) / 320, rel=0.01)
    assert sense_ir(world) == 100


def test_a_pressed_bumper_blocks_going_forward_and_is_released_by_backing_off_or_turning_away():
    for escape in [(-160, -160, 0.25), (160, -160, 0.75)]:
        world = world_at(1850, 700, 0, **EXACT)
        assert drive(world, 320, 320, 0.25)[0]
        assert drive(world, 160, 320, 0.25) == (True, 0.0)
        assert not drive(world, *escape)[0]
        assert not world.body[PRESSED]


@given(
    st.sampled_from(sorted(BUILT_IN)),
    st.integers(0, 10**6),
    st.lists(st.tuples(st.floats(-500, 500), st.floats(-500, 500), st.floats(0, 2)), max_size=40),
)
def test_the_robot_never_gets_into_a_wall(arena, seed, drives):
    world = make_world(robot_settings({"arena": arena}), seed)
    for command in drives:
        drive(world, *command)
        x, y, _ = pose_of(world)
        assert on_free_floor(world.walls, x, y) and nearest_wall(world.walls, x, y)[0] > world.radius_mm - 0.5


@given(st.lists(st.tuples(st.floats(-400, 400), st.floats(-400, 400), st.floats(0, 2), st.booleans()), max_size=20))
def test_without_lag_or_thinking_a_step_is_motion_at_steady_speeds(steps):
    stepped, driven = (world_at(500, 700, 0, motor_lag_s=0, thinking_s=0) for _ in range(2))
    for left, right, seconds, flowing in steps:
        bumped, ran_s = drive(driven, left, right, seconds)
        assert run_step(stepped, left, right, seconds, flowing) == (bumped, left * ran_s, right * ran_s)
        assert pose_of(stepped) == pose_of(driven)


@pytest.mark.parametrize("step_s", [0.02, 0.1, 0.25])
def test_flowing_wheels_run_behind_by_lag_and_thinking_however_long_the_steps(step_s):
    world, steps = world_at(300, 700, 0, **EXACT, motor_lag_s=0.06, thinking_s=0.04), round(2 / step_s)
    going = sum(run_step(world, 300, 300, step_s, True)[1] for _ in range(steps))
    stopping = sum(run_step(world, 0, 0, step_s, True)[1] for _ in range(steps))
    assert (going, stopping, pose_of(world)[0]) == pytest.approx((570, 30, 900))
    assert world.body[CLOCK_S] == pytest.approx(2 * steps * max(step_s, 0.04)), "no step is shorter than its thinking"


def test_a_turn_chosen_too_late_still_bumps_unless_the_robot_stood():
    for flowing in (True, False):
        world = world_at(1900 - (57.6 if flowing else 80), 700, 0, **EXACT, motor_lag_s=0.05, thinking_s=0.02)
        assert not run_step(world, 320, 320, 0.25, flowing)[0]
        assert run_step(world, -160, 160, 0.25, flowing)[0] == flowing


def test_ir_is_noisy_and_now_and_then_wild_with_nothing_moving():
    world = world_at(2000 - 60 - 350, 700, 0)
    readings = [sense_ir(world) for _ in range(5000)]
    tame = [reading for reading in readings if abs(reading - 50) <= 5]
    assert 1 - len(tame) / 5000 == pytest.approx(0.05 * 0.9, abs=0.01)
    assert (statistics.mean(tame), statistics.stdev(tame)) == pytest.approx((50, 1.55), abs=0.15)


def test_ultrasound_hears_a_wall_inside_its_cone_but_not_a_slanted_one():
    quiet = {**EXACT, "ultrasonic_noise_cm": 0}
    assert sense_ultrasonic(world_at(1640, 700, 0, **quiet), 0.25) == 30.0
    assert sense_ultrasonic(world_at(1640, 700, 20, **quiet), 0.25) == pytest.approx(30.4, abs=0.1)
    corridor = {"width_cm": 2000, "height_cm": 60}
    assert sense_ultrasonic(world_at(1000, 300, 10, **quiet, arena=corridor), 0.25) == 255.0


@pytest.mark.parametrize("interval_s", [0.02, 0.25])
def test_echoes_are_lost_at_the_set_rate_however_often_they_are_read(interval_s):
    world = world_at(1640, 700, 0)
    readings = [sense_ultrasonic(world, interval_s) for _ in range(40000)]
    assert readings.count(255.0) / 40000 == pytest.approx(0.1, abs=0.02)


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="the real ultrasonic logs are not here")
def test_echoes_are_lost_as_in_two_real_logs():
    following, leading = (
        echo_statistics(real_ranges_cm(SHARED_DATA / f"real-traces/ev3_ultrasonic_vehicle{n}.csv")) for n in (2, 1)
    )
    facing, roaming = (echo_statistics(simulated_ranges_cm(roam)) for roam in (False, True))
    assert facing.lost_share == pytest.approx(following.lost_share, abs=0.03)
    assert facing.run_s == pytest.approx(following.run_s, rel=0.25)
    assert roaming.lost_share == pytest.approx(leading.lost_share, abs=0.15)
