"""A scripted person with a ruler calibrates emulated bricks whose true build is known."""

import json
import math
import re
import socket
from pathlib import Path

import pytest

from hw.support.config import fill
from hw.support.errors import UserError
from robot.check import timing
from robot.check.bug_report import FILE, bug_report
from robot.check.calibrate import Calibration
from robot.open import open_robot, robot_settings
from sim import rover_world
from sim.rover_world import HEADING, WorldConfig, X, Y
from sim.sensor_settings import SENSOR_SETBACK_MM
from tests.rigs import guard_for, serving

FLOOR = {"width_cm": 400, "height_cm": 400}


class ScriptedPerson:
    def __init__(self, brick, crooked_deg=0):
        self.brick, self.crooked_rad = brick, math.radians(crooked_deg)

    def __call__(self, question):
        world = self.brick.world
        x, y, turned = world.body[X] - 2000, world.body[Y] - 2000, world.body[HEADING]
        if "Which wheel" in question:
            return "right" if x * turned > 0 else "left"
        if "Which way would" in question:
            return "forwards" if x > 0 else "backwards"
        if "centimetres" in question:
            return f"{math.hypot(x, y) / 10:.1f}" if x > 0 else pytest.fail("it drove backwards")
        if "degrees" in question:
            return str(round(-math.degrees(turned)))
        if "Stand the robot" in question:
            rover_world.put(world, 1000 if "tape" in question else 2000, 1000, math.pi / 2)
            return ""
        wall_cm = re.search(r"(\d+) cm from", question)
        sensor_mm = world.radius_mm - SENSOR_SETBACK_MM
        x, heading = (4000 - 10 * int(wall_cm[1]) - sensor_mm, self.crooked_rad) if wall_cm else (2000, 0.0)
        rover_world.put(world, x, 2000, heading)
        return ""


def calibrate(true_track_mm=120.0, true_tyre_mm=56.0, crooked_deg=0, truly=None, **given):
    settings = robot_settings({"backend": "ev3", "emulate": True, "arena": FLOOR, "seed": 3, **given})
    with open_robot(settings) as robot:
        brick = robot.line.guard.device.brick
        brick._world_config = fill(WorldConfig, {**settings, "track_mm": true_track_mm, **(truly or {})})
        brick.reset(settings["seed"])
        brick._left_mm, brick._right_mm = [mm * true_tyre_mm / 56 for mm in (brick._left_mm, brick._right_mm)]
        calibration = Calibration(robot, ScriptedPerson(brick, crooked_deg))
        with bug_report(robot, calibration):
            return calibration.run(), calibration.problems


@pytest.mark.parametrize(
    ("mistakes", "wiring"),
    [
        ([], "B normal C normal"),
        (["left_backwards", "right_backwards"], "B inversed C inversed"),
        (["motors_swapped"], "C normal B normal"),
        (["motors_swapped", "left_backwards"], "C inversed B normal"),
    ],
)
def test_the_wiring_is_found_and_then_holds(mistakes, wiring):
    names = ("left_motor", "left_polarity", "right_motor", "right_polarity")
    found, _ = calibrate(build_mistakes=mistakes)
    assert [found[name] for name in names] == wiring.split()
    again, _ = calibrate(build_mistakes=mistakes, **{name: found[name] for name in names})
    assert [again[name] for name in names] == wiring.split()


@pytest.mark.parametrize(("track_mm", "tyre_mm"), [(104, 56), (150, 43.2), (128, 81.6)])
def test_track_and_tyre_are_found(track_mm, tyre_mm):
    found, _ = calibrate(track_mm, tyre_mm, wheel_slip=0)
    assert found["track_mm"] == pytest.approx(track_mm, rel=0.02)
    assert found["wheel_diameter_mm"] == pytest.approx(tyre_mm, rel=0.01)


def test_slip_is_not_taken_for_a_smaller_tyre():
    found, _ = calibrate(wheel_slip=0.1)
    assert found["wheel_diameter_mm"] == 56 and 0 < found["wheel_slip"] < 0.2


def test_the_range_sensors_become_simulator_settings():
    found, problems = calibrate(ir_surface_factor=1.4, ir_noise_percent=2, ultrasonic_noise_cm=3, echo_loss_rate=0)
    assert problems == [] and found["ir_surface_factor"] == pytest.approx(1.4, abs=0.05)
    assert found["ir_noise_percent"] == pytest.approx(2, rel=0.3)
    assert found["ultrasonic_noise_cm"] == pytest.approx(3, rel=0.3) and found["echo_loss_rate"] == 0
    robot_settings(found)


@pytest.mark.parametrize(
    ("slant_deg", "dimming", "build"),
    [
        (25, 0.3, {}),
        (40, 1, {"crooked_deg": 6, "true_track_mm": 150}),
        (65, 3, {"build_mistakes": ["motors_swapped", "left_backwards"], "true_tyre_mm": 43.2}),
    ],
)
def test_turning_before_a_wall_measures_what_a_slant_does_to_each_sensor(slant_deg, dimming, build):
    found, _ = calibrate(**build, truly={"ultrasonic_slant_deg": slant_deg, "ir_slant_dimming": dimming})
    assert found["ultrasonic_slant_deg"] == pytest.approx(slant_deg, abs=4)
    assert found["ir_slant_dimming"] == pytest.approx(dimming, rel=0.3, abs=0.2)


@pytest.mark.parametrize(("lag_s", "thinking_s"), [(0.0, 0.0), (0.05, 0.02), (0.1, 0.09)])
def test_timing_is_measured_exactly_on_the_simulator(lag_s, thinking_s):
    with open_robot(robot_settings({"arena": FLOOR, "seed": 1, "motor_lag_s": lag_s, "thinking_s": thinking_s})) as sim:
        assert timing.thinking_s(sim) == pytest.approx(thinking_s)
        assert timing.delay_s(timing.twist(sim, 150, -150), 150) == pytest.approx(lag_s + thinking_s)


def test_a_slow_link_shows_as_thinking_time_and_not_as_motor_lag():
    near, far = calibrate()[0], calibrate(link_delay_s=0.06)[0]
    assert far["thinking_s"] - near["thinking_s"] == pytest.approx(0.06, abs=0.005)
    assert (near["motor_lag_s"], far["motor_lag_s"]) == pytest.approx((0.04, 0.04), abs=0.015)


def test_the_report_holds_the_results_or_what_went_wrong():
    found, _ = calibrate()
    report = json.loads(Path(FILE).read_text(encoding="utf-8"))
    assert report["found"] == found and report["robot"]["ports"]["B"] == "large motor" and report["readings"]["twists"]
    with pytest.raises(UserError, match="set as right does not turn"):
        calibrate(build_mistakes=["dead_right_encoder"])
    assert "encoder is broken" in json.loads(Path(FILE).read_text(encoding="utf-8"))["ended_by"]


def test_a_dead_range_sensor_is_reported_and_not_fitted():
    found, (problem,) = calibrate(build_mistakes=["stuck_ir", "no_ultrasonic"])
    assert "IR sensor" in problem and not any(name.startswith(("ir_", "ultra", "echo")) for name in found)


def test_a_collision_spoils_the_measurement():
    with pytest.raises(UserError, match="hit something"):
        calibrate(arena={**FLOOR, "boxes": [[225, 150, 20, 100]]})


def test_the_link_may_drop_while_the_person_measures():
    guard = guard_for(backend="ev3", emulate=True, arena=FLOOR, wheel_slip=0)
    person = ScriptedPerson(guard.device.brick)

    def slow_person(question):
        if "centimetres" in question:
            guard._driver.shutdown(socket.SHUT_RDWR)
        return person(question)

    with serving(guard) as address, open_robot(guard.settings, address) as robot:
        assert Calibration(robot, slow_person).run()["track_mm"] == pytest.approx(120, rel=0.02)


@pytest.mark.parametrize(("floor_percent", "calibrated"), [(25, True), (12, False)])
def test_black_and_white_are_found_whatever_they_were_set_to(floor_percent, calibrated):
    arena = {**FLOOR, "start": [200, 200, 0], "tapes": [[[100, 50], [100, 150]]]}
    given = {"senses": ["light"], "light_black": 20, "light_white": 80, "light_noise_percent": 0}
    found, problems = calibrate(**given, arena=arena, tape_percent=8, floor_percent=floor_percent)
    expected = {"light_black": 8, "light_white": 25, "tape_percent": 8, "floor_percent": 25}
    assert (expected.items() <= found.items(), "too alike" in "".join(problems)) == (calibrated, not calibrated)
    assert "motor_lag_s" in found and "ir_noise_percent" not in found


@pytest.mark.parametrize(("link", "round_trip_s"), [({"firmware": "lego"}, 0.008), ({"bluetooth": "COM5"}, 0.061)])
def test_a_brick_with_lego_s_firmware_is_calibrated_with_its_link(link, round_trip_s):
    found, problems = calibrate(true_track_mm=104, true_tyre_mm=43.2, build_mistakes=["left_backwards"], **link)
    assert (found["left_polarity"], found["wheel_diameter_mm"], problems) == ("inversed", 43.2, [])
    assert found["track_mm"] == pytest.approx(104, rel=0.05)
    assert found["thinking_s"] == pytest.approx(round_trip_s, abs=0.02)
    assert found["motor_lag_s"] == pytest.approx(0.05, abs=0.03)
