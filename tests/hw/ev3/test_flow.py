"""Steps that flow: their pace, and the promises that must hold between them and while the brain learns."""

import contextlib
import itertools
import random
import time

import pytest

from hw.ev3 import buttons
from hw.rover import FUSE_S, WheelConfig
from hw.support.errors import Fault, Stopped
from robot.open import robot_settings
from sim.ev3.brick import EmulatedRover
from sim.rover_world import put
from tests.rigs import wait_until

MOVES = [(320, 320), (320, 320), (160, 320), (-160, 160), (160, -160), (-160, -160), (0, 200), (0, 0)]


@contextlib.contextmanager
def emulated(**given):
    settings = robot_settings({"backend": "ev3", "arena": "empty", "wheel_slip": 0, "wheel_mismatch": 0, **given})
    with contextlib.closing(EmulatedRover(settings)) as rover:
        rover.allow()
        rover.reset(1)
        put(rover.brick.world, 200, 700, 0)
        rover.read()
        yield rover


@pytest.fixture
def rover():
    with emulated() as rover:
        yield rover


def is_powered(rover):
    with rover.brick.sysfs.lock:
        rover.brick.catch_up()
        return rover.brick.left.running or rover.brick.right.running


def learn():
    pass


@pytest.mark.parametrize(
    ("step_s", "given"), [(0.25, {}), (0.1, {}), (0.25, {"link_delay_s": 0.03, "thinking_s": 0.09})]
)
def test_the_period_is_steady_and_all_travel_is_counted(step_s, given):
    rng = random.Random(1)
    with emulated(**given) as rover:
        put(rover.brick.world, 1890, 700, 0)
        readings = [rover.flow(*rng.choice(MOVES), step_s, learn) for _ in range(300)]
        rover.secure()
        counted_mm = sum(reading.left_mm for reading in [*readings, rover.read()])
        assert counted_mm == pytest.approx(rover.brick.left.counts * WheelConfig().mm_per_count, abs=0.5)
    periods = [after.time_s - before.time_s for before, after in itertools.pairwise(readings)]
    assert periods == pytest.approx([step_s] * 299, rel=0.05)
    assert any(reading.bumped for reading in readings)


@pytest.mark.parametrize("given", [{}, {"link_delay_s": 0.03, "thinking_s": 0.09}, {"learning_s": 0.2}])
def test_the_wheels_keep_their_speed_between_forward_steps(given):
    with emulated(**given) as rover:
        rover.flow(320, 320, 0.25, learn)
        rover.flow(320, 320, 0.25, learn)
        motor, speeds, run = rover.brick.left, [], rover.brick.left.run
        motor.run = lambda *args: speeds.append(motor.speed) or run(*args)
        for _ in range(10):
            rover.flow(320, 320, 0.25, learn)
    assert min(speeds) > 0.95 * max(speeds)


def test_a_slow_brain_lengthens_the_period_and_the_next_step_does_not_hurry(rover):
    times = [rover.flow(-100, 100, 0.25, work).time_s for work in (learn, lambda: rover.brick.clock.work(0.3), learn)]
    assert times[1] - times[0] > 0.3 and times[2] - times[1] == pytest.approx(0.25, abs=0.005)


def test_the_fuse_holds_in_the_gap(rover):
    rover.flow(200, 200, 0.25)
    rover.brick.clock.work(FUSE_S - 0.05)
    assert is_powered(rover)
    rover.brick.clock.work(0.05)
    assert not is_powered(rover)


def test_the_fuse_holds_while_the_brain_hangs(rover):
    def hang():
        rover.brick.clock.work(0.2)
        assert is_powered(rover)
        rover.brick.clock.work(0.05 + FUSE_S)
        assert not is_powered(rover)

    rover.flow(200, 200, 0.25, hang)


@pytest.mark.parametrize("in_the_gap", [True, False])
def test_a_brief_bump_is_latched_and_brakes_while_the_brain_works(rover, in_the_gap):
    def touch_briefly():
        for value in (1, 0):
            rover.brick.touch.values["value0"] = value
            rover.brick.clock.work(0.03)
            assert not is_powered(rover)

    assert not rover.flow(200, 200, 0.25).bumped
    if in_the_gap:
        touch_briefly()
    reading = rover.flow(200, 200, 0.25, None if in_the_gap else touch_briefly)
    assert (reading.bumped, reading.touching, is_powered(rover)) == (True, False, False)
    assert not rover.flow(200, 200, 0.25).bumped and is_powered(rover)


def test_a_stop_in_the_gap_brakes_at_once_and_refuses_the_next_step(rover):
    rover.flow(200, 200, 0.25)
    rover.stop()
    assert not is_powered(rover)
    with pytest.raises(Stopped):
        rover.flow(200, 200, 0.25)
    assert not is_powered(rover)


def test_a_step_that_reports_the_centre_button_leaves_the_wheels_braked(rover):
    assert rover.flow(200, 200, 0.25, lambda: rover.brick.buttons.press(buttons.CENTRE)).button == "pause"
    assert not is_powered(rover)


def test_back_brakes_at_once_while_the_brain_hangs(rover):
    def hang():
        rover.brick.buttons.press(buttons.BACK)
        assert not is_powered(rover)

    with pytest.raises(Stopped):
        rover.flow(200, 200, 0.25, hang)


def test_the_menu_has_the_buttons_only_while_nobody_drives(rover):
    assert rover.brick.buttons.grabbed
    rover.stop()
    assert not rover.brick.buttons.grabbed


def test_an_error_while_learning_brakes(rover):
    with pytest.raises(ZeroDivisionError):
        rover.flow(200, 200, 0.25, lambda: 1 / 0)
    assert not is_powered(rover)


def test_a_bumper_unplugged_in_the_gap_brakes_and_faults_the_next_step(rover):
    rover.flow(200, 200, 0.25)
    rover.brick.sysfs.unplug(rover.brick.touch)
    rover.brick.clock.work(0.03)
    assert not is_powered(rover)
    with pytest.raises(Fault, match="touch sensor"):
        rover.flow(200, 200, 0.25)


def test_a_seed_gives_the_same_run_whatever_came_before(rover):
    def run():
        rng = random.Random(2)
        rover.reset(7)
        rover.read()
        verbs = [rover.flow, rover.flow, rover.drive]
        return [(rng.choice(verbs)(*rng.choice(MOVES), 0.25), rover.truth()) for _ in range(60)]

    first = run()
    rover.flow(100, 300, 0.123)
    assert run() == first


@pytest.mark.parametrize("seed", range(10))
def test_no_motor_is_ever_promised_more_than_the_fuse_whatever_goes_wrong(rover, seed):
    rng, brick, unplugged = random.Random(seed), rover.brick, []

    def mishap():
        part = rng.choice([brick.left, brick.right, brick.touch, brick.ir])
        if rng.random() < 0.1 and part not in unplugged:
            brick.sysfs.unplug(part)
            unplugged.append(part)
        rng.choice([learn] * 6 + [rover.stop, lambda: brick.buttons.press(buttons.BACK)])()
        brick.clock.work(rng.choice([0, 0.05, 0.3]))

    for _ in range(40):
        try:
            rover.flow(*rng.choice(MOVES), 0.25, mishap)
            assert all(motor.runs_until <= brick.clock.now + FUSE_S for motor in (brick.left, brick.right))
            mishap()
        except (Fault, Stopped):
            brick.catch_up()
            assert not any(motor.running for motor in (brick.left, brick.right) if motor not in unplugged)
            while unplugged:
                brick.sysfs.plug(unplugged.pop())
            rover.allow()
            rover.read()


def test_a_real_thread_brakes_at_a_bump_while_the_brain_computes():
    with emulated(real_time=True, sysfs_call_s=0) as rover:

        def compute_through_a_bump():
            rover.brick.touch.values["value0"] = 1
            deadline = time.monotonic() + 30
            while not rover._motion.bumped and time.monotonic() < deadline:
                pass
            assert rover._motion.bumped
            wait_until(lambda: not is_powered(rover))
            rover.brick.touch.values["value0"] = 0

        assert rover.flow(50, 50, 0.1, compute_through_a_bump).bumped
