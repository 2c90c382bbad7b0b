"""Joints that carry a load, or whose end stop gives: the real driver on the emulated brick."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hw.ev3 import buttons
from hw.ev3.motors import HOLD_S
from hw.motors import STOP_MARGIN_DEG
from hw.rover import FUSE_S
from sim.ev3.motor import TICK_S, Tachometer
from tests.hw.ev3.test_motors import opened, powered, wait

STALL_NM = 0.39  # of a large motor, on the emulated battery
LOADS = pytest.mark.parametrize("load_nm", [-0.25, -0.07, -0.03, 0.05, 0.2])  # below 0 it presses towards the stop


def load(body, load_nm, give_deg=0):
    """The end stop yields by `give_deg` to the motor's full torque."""
    brick = body.brick

    def torque_nm(turned_deg):
        depth_deg = max(0, -STOP_MARGIN_DEG - brick.angles["A"] - turned_deg)
        return load_nm + (STALL_NM * depth_deg / give_deg if give_deg else 0)

    brick.on_port["A"].load_nm = torque_nm
    if give_deg:
        brick.stops["A"] = -90, 135


def angles_over(body, seconds):
    angles = []
    for _ in range(round(seconds / 0.1)):
        body.brick.clock.sleep(0.1)
        body.brick.catch_up()
        angles.append(body.brick.angles["A"])
    return angles


@LOADS
def test_a_loaded_joint_reaches_each_target_and_is_never_blamed(load_nm):
    with opened() as body:
        load(body, load_nm)
        for target in (0, 0, 0, 0, 0, 0, 60, 66, 120, 10, 0, 90):
            reading = body.move_on(target, 0, 1.0)
            assert body.brick.angles["A"] == pytest.approx(target, abs=6)
            assert (reading.blocked, reading.warning) == (False, "")


@LOADS
def test_it_holds_its_place_between_steps(load_nm):
    with opened() as body:
        load(body, load_nm)
        body.move(60, 0, 1.0)
        assert angles_over(body, 3) == pytest.approx([60] * 30, abs=6)


ENDINGS = {
    "stop": lambda body: body.stop(),
    "Back": lambda body: body.brick.buttons.press(buttons.BACK),
    "secure": lambda body: body.secure(),
    "close": lambda body: body.close(),
    "death": lambda body: wait(body, FUSE_S + 0.005),
    "a hang": lambda body: body.brick.clock.sleep(HOLD_S),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_hold_never_outlasts_the_run(ending):
    with opened() as body:
        load(body, -0.1)
        body.move_on(60, 0, 1.0)
        body.brick.clock.sleep(0.5)
        assert powered(body) == ["A"]
        ENDINGS[ending](body)
        assert not powered(body)
        if ending != "death":
            assert angles_over(body, 2)[-1] < 0


def test_a_hold_whose_encoder_dies_loses_its_power():
    with opened() as body:
        load(body, -0.1)
        body.move_on(60, 0, 1.0)
        body.brick.on_port["A"].encoder_dead = True
        for _ in range(20):
            body.move_on(60, 0, 0.5)
        assert not powered(body)


def test_a_load_that_is_too_heavy_is_named_and_left_alone():
    with opened() as body:
        load(body, -0.5)
        readings = [body.move_on(60, 0, 0.5) for _ in range(8)]
        assert "overloaded" in readings[-1].warning
        assert not powered(body)


@settings(max_examples=15)
@given(st.floats(-0.2, 0.2), st.floats(3, 20), st.integers(1, 1000))
def test_homing_lets_the_stop_spring_back_whatever_the_load(load_nm, give_deg, seed):
    with opened(seed=seed) as body:
        load(body, load_nm, give_deg)
        assert body.move(60, 0, 1.0).a_deg == pytest.approx(body.brick.angles["A"], abs=4)


@pytest.mark.parametrize(("counts_per_s", "known_after_s"), [(25, 0.08), (500, 0.02)])
def test_the_emulated_kernel_times_speed_by_the_encoder_s_edges(counts_per_s, known_after_s):
    tachometer, now, counts = Tachometer(0.0, 0.1), 0.0, 0.1

    def measured_after(seconds, speed):
        nonlocal now, counts
        for _ in range(round(seconds / TICK_S)):
            now, counts = now + TICK_S, counts + speed * TICK_S
            tachometer.measure(now, counts, speed)
        return tachometer.counts_per_s

    assert measured_after(known_after_s / 2, counts_per_s) < 0.6 * counts_per_s
    assert measured_after(known_after_s, counts_per_s) == pytest.approx(counts_per_s)
    assert measured_after(0.15, 0) > 0
    assert measured_after(0.07, 0) == 0
