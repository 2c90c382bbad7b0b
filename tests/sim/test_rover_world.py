import cmath
import math
import random
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.sensors import echo_statistics, real_ranges_cm, simulated_ranges_cm
from robot.open import robot_settings
from sim.arena import FLAT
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
        run_step(slipping, 320, 320, 0.25, False)
        run_step(uneven, 320, 320, 0.25, False)
    assert 1220 < pose_of(slipping)[0] < 1290
    assert pose_of(uneven)[1] < 660


def test_grazing_a_wall_trips_the_bumper_while_the_range_sensor_looks_along_it():
    world = world_at(300, 93, -4, **EXACT, ir_beam_deg=2)
    bumped, ran_s = drive(world, 320, 320, 0.25)
    assert bumped and ran_s == pytest.approx(3 / math.sin(math.radians(4)) / 320, rel=0.01)
    assert sense_ir(world) == 100


@pytest.mark.parametrize("way", [-1, 1])
def test_a_straight_bumper_s_corner_catches_a_wall_that_a_round_one_clears(way):
    def spin(width_mm):
        world = world_at(1900, 700, 0, **EXACT, bumper_width_mm=width_mm)
        bumps = [run_step(world, -160 * way, 160 * way, 0.25, True)[0] for _ in range(6)]
        return sum(bumps), 2000 - pose_of(world)[0]

    assert spin(0) == (0, 100)
    bumps, shoved_to_mm = spin(150)
    assert 1 <= bumps <= 2
    assert shoved_to_mm == pytest.approx(math.hypot(90, 75), abs=4)


def test_a_pressed_bumper_blocks_going_forward_and_is_released_by_backing_off_or_turning_away():
    for escape in [(-160, -160, 0.25), (160, -160, 0.75)]:
        world = world_at(1850, 700, 0, **EXACT)
        assert drive(world, 320, 320, 0.25)[0]
        assert run_step(world, 160, 320, 0.25, True) == (True, 0.0, 0.0)
        assert not drive(world, *escape)[0]
        assert not world.body[PRESSED]


@given(
    st.sampled_from(sorted(FLAT)),
    st.integers(0, 10**6),
    st.sampled_from([0, 150]),
    st.lists(st.tuples(st.floats(-500, 500), st.floats(-500, 500), st.floats(0, 2), st.booleans()), max_size=40),
)
def test_the_robot_never_gets_into_a_wall(arena, seed, width_mm, drives):
    world = make_world(robot_settings({"arena": arena, "bumper_width_mm": width_mm}), seed)
    for command in drives:
        run_step(world, *command)
        x, y, _ = pose_of(world)
        assert on_free_floor(world.walls, x, y) and nearest_wall(world.walls, x, y)[0] > world.radius_mm - 0.5


@given(st.lists(st.tuples(st.integers(-400, 400), st.integers(-400, 400), st.floats(0, 2), st.booleans()), max_size=20))
def test_without_lag_or_thinking_a_step_is_motion_at_steady_speeds(steps):
    stepped, driven = (world_at(500, 700, 0, **EXACT, motor_lag_s=0, thinking_s=0) for _ in range(2))
    for left, right, seconds, flowing in steps:
        bumped, ran_s = drive(driven, left, right, seconds)
        assert run_step(stepped, left, right, seconds, flowing) == pytest.approx((bumped, left * ran_s, right * ran_s))
        assert stepped.body[:PRESSED] == pytest.approx(driven.body[:PRESSED], abs=1e-3)
        if bumped:
            break


def test_a_wheel_s_speed_builds_up_once_the_robot_has_thought():
    def mm_after(seconds):
        return run_step(world_at(300, 700, 0, motor_lag_s=0.06, thinking_s=0.02), 300, 300, seconds, True)[1]

    assert mm_after(0.02) == 0
    for seconds in (0.005, 0.03, 0.06, 0.12):
        speed = (mm_after(0.02 + seconds + 1e-5) - mm_after(0.02 + seconds)) / 1e-5
        assert speed == pytest.approx(300 * (1 - math.exp(-seconds / 0.06)), rel=0.01)


@pytest.mark.parametrize("step_s", [0.03, 0.1, 0.25])
def test_two_arcs_a_step_follow_the_path_of_many(step_s):
    world, rng = world_at(2000, 2000, 0, **EXACT, arena={"width_cm": 400, "height_cm": 400}), random.Random(1)
    place, heading, speeds, asked = 2000 + 2000j, 0.0, np.zeros(2), np.zeros(2)
    for _ in range(20):
        command = rng.choice([(320, 320), (160, 320), (320, 50), (-160, 160), (-160, -160)])
        run_step(world, *command, step_s, True)
        for ms in range(round(1000 * step_s)):
            asked = np.array(command) if ms == 20 else asked
            before, speeds = speeds, asked + (speeds - asked) * math.exp(-1 / 50)
            left, right = (before + speeds) / 2000
            place += (left + right) / 2 * cmath.exp(1j * (heading + (right - left) / 240))
            heading += (right - left) / 120
    assert pose_of(world)[:2] == pytest.approx((place.real, place.imag), abs=4)


def test_a_robot_that_has_backed_into_a_wall_can_spin():
    world = world_at(120, 700, 0, **EXACT)
    for command in [(-160, -160)] * 3 + [(-160, 160)]:
        run_step(world, *command, 0.25, True)
    assert pose_of(world)[2] == pytest.approx(2 * 160 * (0.25 - 0.07) / 120, rel=0.15)


@pytest.mark.parametrize("step_s", [0.02, 0.05, 0.1, 0.25])
def test_flowing_wheels_run_behind_by_lag_and_thinking_however_long_the_steps(step_s):
    world, steps = world_at(300, 700, 0, **EXACT, motor_lag_s=0.06, thinking_s=0.04), round(2 / max(step_s, 0.04))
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


QUIET_IR = {**EXACT, "arena": {"width_cm": 200, "height_cm": 2000}}


@pytest.mark.parametrize("degrees", [0, 30, 50, 60])
@pytest.mark.parametrize(("dimming", "power"), [(0, 1), (1, 1.5)])
def test_a_matt_wall_s_brightness_falls_with_its_slant_and_its_distance_squared(degrees, dimming, power):
    cos = math.cos(math.radians(degrees))
    world = world_at(1860 - 60 * cos, 10_000, degrees, **QUIET_IR, ir_beam_deg=1, ir_slant_dimming=dimming)
    assert sense_ir(world) == pytest.approx(20 / cos**power, abs=0.6)


def test_what_fills_only_part_of_the_ir_beam_seems_farther_and_hides_only_that_part():
    def seen(*boxes):
        return sense_ir(world_at(1380, 1000, 0, **EXACT, arena={"width_cm": 200, "height_cm": 200, "boxes": [*boxes]}))

    assert seen([165, 50, 5, 100]) + 5 < seen([165, 99, 5, 50]) < seen([165, 99, 5, 2]) < seen() - 5
    assert seen([165, 50, 5, 100]) == seen([165, 50, 5, 100], [175, 50, 5, 100])


@pytest.mark.parametrize("slant_deg", [15, 40, 55])
@pytest.mark.parametrize("way", [-1, 1])
def test_a_wall_s_echo_is_lost_once_the_robot_is_turned_by_the_slant_that_users_measure(slant_deg, way):
    def heard(degrees):
        return sense_ultrasonic(world_at(1640, 10_000, way * degrees, **QUIET_IR, ultrasonic_slant_deg=slant_deg), 1)

    assert heard(slant_deg - 1) < 60
    assert heard(slant_deg + 1) == 255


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
