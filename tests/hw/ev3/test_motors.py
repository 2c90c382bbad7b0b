"""Joints, motors with a speed and free motors: the real driver on the emulated brick."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hw.ev3 import buttons
from hw.ev3.motors import Ev3Motors
from hw.rover import FUSE_S
from hw.support.errors import Fault, Stopped, UserError
from robot.open import open_robot, robot_settings
from sim.ev3.motors import EmulatedMotors, MotorsBrick

MOTORS = [("A", "joint", 120), ("B", "speed", 600), ("D", "free")]
SIZES = pytest.mark.parametrize("body", [{}, {"medium_motors": ["A", "B"], "inversed_motors": ["A"]}], indirect=True)


class Death(BaseException):
    pass


def opened(**more):
    return contextlib.closing(EmulatedMotors(robot_settings({"backend": "ev3", "motors": MOTORS, "seed": 1, **more})))


@pytest.fixture
def body(request):
    with opened(**getattr(request, "param", {})) as body:
        yield body


def after(body, seconds, happen):
    """Calls `happen` once, in the first sleep that long from now."""
    clock, due = body.brick.clock, [body.brick.clock.now + seconds]
    sleep = clock.sleep

    def sleep_and_check(seconds):
        if due and clock.now >= due[0]:
            due.clear()
            happen()
        sleep(seconds)

    clock.sleep = sleep_and_check


def wait(body, seconds):
    body.brick.clock.now += seconds  # and no code of the driver's runs meanwhile
    body.brick.catch_up()


def powered(body):
    return [port for port, motor in body.brick.on_port.items() if motor.running]


@SIZES
def test_a_joint_finds_its_end_stop_and_counts_from_there(body):
    assert body.brick.angles["A"] > 20 and body.read().a_deg == 0
    for target in (90, 0, 120, 45):
        reading = body.move(target, 0, 1.0)
        assert (reading.a_deg, body.brick.angles["A"]) == pytest.approx((target, target), abs=4)
    assert not reading.blocked and not powered(body) and body.brick.on_port["D"].values["stop_action"] == "coast"


@settings(max_examples=40)
@given(st.floats(0.03, 2.2), st.sampled_from([[], ["A", "B"]]), st.sampled_from([300, 750]), st.booleans())
def test_whenever_the_program_dies_the_power_ends_and_a_joint_stays_in_its_travel(seconds, medium, speed, homed):
    with opened(medium_motors=medium, joint_deg_s=speed) as body:

        def die():
            body._brake = lambda: None
            raise Death

        if homed:
            body.move(0, 0, 0.1)
            body.brick.stops.clear()
        after(body, seconds, die)
        with pytest.raises(Death):
            for target in (120, 0) * 3:
                body.move_on(target, 600, 0.5)
        wait(body, FUSE_S + 0.005)
        assert not powered(body)
        wait(body, 2)
        assert -8 <= body.brick.angles["A"] <= 128


@SIZES
def test_a_blocked_joint_gives_up_and_goes_on_once_it_is_free(body):
    body.move(0, 0, 0.3)
    body.brick.stops["A"] = -5, 50
    seen = []
    after(body, 0.7, lambda: seen.append(powered(body)))
    reading = body.move(120, 0, 2.0)
    assert reading.blocked and reading.a_deg == pytest.approx(50, abs=3) and seen == [[]]
    body.brick.stops["A"] = -5, 135
    reading = body.move(120, 0, 1.0)
    assert not reading.blocked and reading.a_deg == pytest.approx(120, abs=3)


@SIZES
@pytest.mark.parametrize("port", ["A", "B"])
def test_a_motor_with_a_dead_encoder_is_soon_not_driven_any_more(body, port):
    body.move(60, 0, 1.0)
    body.brick.on_port[port].encoder_dead = True
    for _ in range(5):
        reading = body.move(120, 300, 0.5)
    after(body, 0.1, lambda: port in powered(body) and pytest.fail("it is still driven"))
    assert body.move(120, 300, 0.5).blocked and f"port {port} does not turn" in reading.warning
    with pytest.raises(Fault, match=f"port {port} does not turn"):
        for _ in range(6):
            body.move(0, -300, 0.5)


@SIZES
def test_a_joint_without_an_end_stop_turns_no_farther_however_often_it_is_tried(body):
    body.brick.stops.clear()
    start = body.brick.angles["A"]
    for _ in range(4):
        with pytest.raises(Fault, match="no end stop"):
            body.move(60, 0, 0.5)
        wait(body, 1)
        body.read()
    assert start - 165 < body.brick.angles["A"] < start - 150


@pytest.mark.parametrize("seconds", [0.1, 1.6])
def test_a_stop_or_the_back_button_ends_a_move_or_a_homing_at_once(body, seconds):
    def stop():
        body.stop()
        assert not powered(body)

    after(body, seconds, stop)
    with pytest.raises(Stopped):
        body.move_on(120, 300, 2.0)
    with pytest.raises(Stopped):
        body.move(0, 300, 0.2)
    body.allow()
    after(body, 0.1, lambda: body.brick.buttons.press(buttons.BACK))
    began = body.brick.clock.now
    with pytest.raises(Stopped):
        body.move_on(0, 300, 2.0)
    assert body.brick.clock.now < began + 0.2
    assert not powered(body)


def test_an_unplugged_joint_stops_the_rest_and_is_homed_again(body):
    body.move(60, 0, 1.0)
    joint = body.brick.on_port["A"]
    after(body, 0.1, lambda: body.brick.sysfs.unplug(joint))
    with pytest.raises(Fault, match="port A"):
        body.move_on(120, 300, 1.0)
    assert "B" not in powered(body)
    with pytest.raises(Fault, match="No motor is on port A"):
        body.read()
    body.brick.sysfs.plug(joint)
    body.read()
    body.move(30, 0, 1.0)
    assert body.brick.angles["A"] == pytest.approx(30, abs=4)


@pytest.mark.parametrize(
    ("motors", "words"),
    [
        (MOTORS, "on a brick only"),
        ([("A", "joint")], "a limit"),
        ([("E", "free")], "motor port"),
        ([("A", "jiont", 90)], "Did you mean 'joint'"),
        ([("A", "joint", 90), ("a", "free")], "twice"),
        ([("A", "joint", float("inf"))], "10 to 3600"),
        ("A", "must be a list"),
    ],
)
def test_a_body_that_cannot_be_simulated_or_built_says_why(motors, words):
    with pytest.raises(UserError, match=words):
        open_robot(robot_settings({"motors": motors}))


def test_only_a_new_run_lets_a_joint_without_an_end_stop_try_again():
    settings = robot_settings({"backend": "ev3", "motors": MOTORS, "seed": 1})
    brick = MotorsBrick(settings)
    body, start = Ev3Motors(settings, brick.connect()), brick.angles["A"]
    stops, brick.stops = brick.stops, {}
    for _ in range(4):
        body.reset(1)
        with pytest.raises(Fault, match="no end stop"):
            body.move(60, 0, 0.5)
    assert brick.angles["A"] > start - 165
    brick.stops, brick.angles["A"] = stops, 30.0
    body.new_driver()
    assert body.move(60, 0, 1.0).a_deg == pytest.approx(60, abs=3)
