import numpy as np
import pytest

from brain.assist.control import SharedControl, open_control
from brain.assist.evaluation import trained
from brain.assist.pilots import PilotMix
from brain.assist.settings import resolve_for_world
from brain.assist.store import load_assistant
from brain.assist.worlds import lander_body, world_class, world_maker
from brain.assist.worlds.base import CRASH
from brain.assist.worlds.lander_shield import LanderShield
from brain.assist.worlds.rover_shield import RoverShield
from hw.support.config import fill
from sim.rover_world import WorldConfig

UNRULY = ["absent", "held", "wilful", "remote", "jerky"]
LEVEL = np.full(lander_body.GROUND_POINTS, lander_body.PAD_HEIGHT_M)


def lander_action(wanted, ground=LEVEL, x=0, y=0.6, vx=0, vy=0):
    observation = np.array([[x, y, vx, vy, 0, 0, 0, 0]], float)
    return LanderShield(observation, ground[None]).filter(np.array([wanted]))[0].tolist()


def test_the_landers_shield_passes_what_is_safe_and_changes_only_the_engine_that_it_must():
    assert lander_action([-0.7, 0.8]) == [-0.7, 0.8]
    main, side = lander_action([-1, 0.2], y=0.2, vy=-0.6)
    assert main > 0 and side == 0.2
    assert lander_action([1, 1], x=0.7, vx=0.7)[1] < -0.5
    assert lander_action([1, 0], y=1.4, vy=0.3) == [0, 0]


def test_the_landers_shield_heeds_the_ground_below_and_no_other():
    def with_hill(point):
        return lander_action([-1, 0], LEVEL + 3 * (np.arange(len(LEVEL)) == point), vy=-0.4)

    assert with_hill(5)[0] > 0 and with_hill(2) == [-1, 0]


@pytest.mark.parametrize("x", [-0.88, 0.88])
def test_the_landers_shield_keeps_off_a_gentle_slope_only_if_that_leads_off_the_screen(x):
    def brakes(rise):
        ground = LEVEL + rise * (np.linspace(-1, 1, len(LEVEL)) - x) * lander_body.WIDTH_M / 2
        return lander_action([-1, 0], ground, x=x, y=0.05)[0] > 0

    assert brakes(rise=-0.2 * np.sign(x)) and not brakes(rise=0.2 * np.sign(x))


@pytest.mark.parametrize("training", [True, False], ids=["model", "box2d"])
def test_no_pilot_crashes_the_shielded_lander_even_with_a_random_residual(training):
    if not training:
        pytest.importorskip("Box2D")

    def crashes(shielded):
        rng = np.random.default_rng(3)
        world = world_class("lander", training)(resolve_for_world({}), 100 if training else 16, rng)
        control, crashed = SharedControl(world, PilotMix(world, rng, UNRULY), shielded), np.zeros(world.count, bool)
        for _ in range(500):
            control.observe()
            running = control.running.copy()
            crashed |= running & (control.act(rng.normal(0, 0.5, (world.count, 2))).outcomes == CRASH)
        return crashed.mean()

    assert crashes(shielded=False) > 0.8 and crashes(shielded=True) <= 0.01


@pytest.mark.parametrize(
    ("sensors", "heading_deg", "gap_cm"),
    [
        *[(sensors, 0, gap_cm) for sensors in ("both", "ir", "ultrasonic") for gap_cm in (4, 90)],
        ("both", -45, 30),
        ("ir", -45, 30),
        ("ultrasonic", -30, 30),  # beyond 40 degrees it hears no wall
    ],
)
def test_a_rover_driven_at_a_wall_stops_short_of_it(sensors, heading_deg, gap_cm):
    arena = {"width_cm": 3000, "height_cm": 3000, "start": [2991 - gap_cm, 1500, heading_deg]}  # only one is in reach
    settings = resolve_for_world({"world": "rover", "held_stick": [1, 0], "arena": arena, "range_sensors": sensors})

    def hits(shielded):
        control = open_control(world_maker(settings), ["held"], 30, [2], shielded)
        for _ in range(80):  # a robot that has swerved off may later graze the wall, at an angle that no sensor sees
            control.assist(None)
        return control.world.measures()["hits"]

    assert hits(shielded=False).all()
    assert not hits(shielded=True).any()


def rover_shield(**robot):
    readings = np.zeros((1, 5))
    shield = RoverShield(fill(WorldConfig, robot), readings)

    def forward_after(count, ir_percent=np.nan, ultrasonic_cm=np.nan, travel_mm=0, spin_mm=0):
        readings[0] = ir_percent, ultrasonic_cm, travel_mm - spin_mm, travel_mm + spin_mm, 0.1
        return [shield.filter(np.array([[1.0, 0]]))[0, 0] for _ in range(count)][-1]

    return forward_after


def test_a_wall_is_remembered_without_an_echo_and_forgotten_once_it_is_seen_to_be_gone():
    forward_after = rover_shield()
    assert forward_after(3, ultrasonic_cm=50) == 1
    assert forward_after(11, ultrasonic_cm=255, travel_mm=40) == 0
    assert forward_after(4, ultrasonic_cm=200) == 1


@pytest.mark.parametrize("spin_mm", [-10, 10])
def test_a_near_wall_counts_while_the_rover_swings_past_it_without_a_good_reading(spin_mm):
    forward_after = rover_shield(track_mm=114.6)  # so that each step turns it by 10 degrees
    forward_after(3, ultrasonic_cm=7)
    assert forward_after(10, ultrasonic_cm=255, spin_mm=spin_mm) == 0
    assert forward_after(6, ultrasonic_cm=255, spin_mm=spin_mm) == 1
    forward_after = rover_shield(track_mm=114.6)
    forward_after(3, ir_percent=8)
    assert [forward_after(1, wild, spin_mm=spin_mm) for wild in (90, 40) * 6][-1] == 0


def test_the_ir_sensors_distance_is_believed_only_if_an_echo_bears_it_out():
    assert rover_shield()(3, ir_percent=28, ultrasonic_cm=20) > rover_shield()(3, ir_percent=28, ultrasonic_cm=255)


def test_the_rover_stops_sooner_if_its_sensor_sits_farther_back():
    assert rover_shield()(3, ultrasonic_cm=17) > 0.4
    assert rover_shield(range_setback_mm=120)(3, ultrasonic_cm=17) == 0


def test_wild_ir_readings_neither_stop_the_rover_nor_free_it():
    forward_after = rover_shield()
    assert forward_after(1, 100) < 0.05
    assert forward_after(3, 100) == forward_after(1, 3) == 1
    assert [forward_after(5, 10), *(forward_after(1, wild) for wild in (90, 40, 70, 100))] == [0] * 5


def test_help_never_speeds_up_reverses_or_starts_the_rover():
    control = open_control(world_maker(resolve_for_world({"world": "rover"})), UNRULY, 100, [1], shielded=True)
    residual, braked = trained(load_assistant("rover")), False
    for _ in range(100):
        step = control.act(residual(control, control.observe()))
        ahead = step.sticks[:, 0] > 0
        assert (step.actions[~ahead] == step.sticks[~ahead]).all()
        assert (step.actions[ahead, 0] >= 0).all() and (step.actions[:, 0] <= step.sticks[:, 0]).all()
        braked |= step.shield_interventions().any()
    assert braked
