import contextlib
import os
import types
from pathlib import Path

import pytest

from hw.ev3 import buttons
from hw.support.errors import Fault, Stopped, Unattended, UserError
from robot import guard as guard_module
from robot import latch, pause
from robot.client import LocalLine
from robot.guard import Guard
from robot.open import robot_settings
from tests.rigs import claimed, guard_for


@pytest.fixture
def guard():
    with contextlib.closing(guard_for(backend="ev3", emulate=True)) as guard:
        yield guard


@pytest.mark.parametrize(
    ("given", "top"), [({}, 400), ({"max_speed_mm_s": 150}, 150), ({"wheel_diameter_mm": 30}, 274)]
)
def test_speed_and_duration_are_capped_in_both_directions(given, top):
    robot = claimed(guard_for(**given))
    robot.drive(top, -top, 2)
    for command in [(top + 1, 0, 1), (0, -top - 1, 1), (1, 1, 2.01)]:
        with pytest.raises(UserError, match="must be a number from"):
            robot.drive(*command)


def test_one_driver_at_a_time_while_anyone_may_look_and_stop(guard):
    driver, other = claimed(guard), LocalLine(guard)
    with pytest.raises(Fault, match="is driving this robot"):
        claimed(guard)
    for request in [("execute", 1, ("drive", 1, 1, 1)), ("read",), ("outcome",)]:
        with pytest.raises(Fault, match="place"):
            other.ask(*request)
    other.ask("release", "not its token")
    assert other.status()["driver"]
    other.ask("stop", "Teacher.")
    with pytest.raises(Stopped, match="Teacher"):
        driver.drive(1, 1, 1)
    with pytest.raises(Stopped, match="Teacher"):
        claimed(guard)


def test_a_numbered_command_is_carried_out_once(guard):
    line = claimed(guard).line
    first = line.ask("execute", 1, ("drive", -50, 50, 0.25))
    assert line.ask("execute", 1, ("drive", 50, 50, 1)) == first
    assert guard.device.truth() == first[2]
    line.ask("execute", 2, ("drive", -50, 50, 0.25))
    with pytest.raises(UserError, match="already carried out"):
        line.ask("execute", 1, ("drive", -50, 50, 0.25))


def test_a_request_left_over_on_a_run_s_old_connection_is_refused(guard):
    old = claimed(guard)
    LocalLine(guard).ask("claim", old.token, "again", guard.latch.turn)
    with pytest.raises(Fault, match="place"):
        old.drive(50, 50, 0.25)


def test_a_low_battery_holds_the_robot_until_it_is_really_charged(guard):
    robot, gauge = claimed(guard), guard.device.brick.battery.values
    gauge["voltage_now"] = 6_100_000
    robot.drive(-50, 50, 0.25)
    with pytest.raises(Fault, match="battery is low"):
        robot.drive(-50, 50, 0.25)
    gauge["voltage_now"] = 6_300_000
    with pytest.raises(Fault, match="battery is low"):
        robot.read()
    gauge["voltage_now"] = 7_500_000
    robot.read()
    assert robot.drive(-50, 50, 0.25).battery_v == 7.5


def test_the_centre_button_pauses_and_back_latches_a_stop(guard):
    press = guard.device.brick.buttons.press
    press(buttons.BACK)  # in the brick's menu, before the run
    robot = claimed(guard)
    press(buttons.CENTRE)
    robot.drive(-50, 50, 0.25)
    with pytest.raises(Fault, match="centre button"):
        robot.drive(-50, 50, 0.25)
    press(buttons.CENTRE)
    robot.claim(returning=True)
    robot.read()
    press(buttons.BACK)
    for _ in range(2):
        with pytest.raises(Stopped, match="Back button"):
            robot.drive(-50, 50, 0.25)


@pytest.mark.parametrize("has_lost_its_place", [False, True])
def test_back_in_a_dropout_latches_a_stop(guard, has_lost_its_place):
    robot = claimed(guard)
    if has_lost_its_place:
        guard.forget(robot.line)
    guard.device.brick.buttons.press(buttons.BACK)
    with pytest.raises(Stopped, match="Back button"):
        robot.claim(returning=True)


def test_back_in_the_menu_after_a_run_does_not_keep_the_next_from_starting(guard):
    claimed(guard).release()
    guard.device.brick.buttons.press(buttons.BACK)
    assert claimed(guard).drive(-50, 50, 0.25).right_mm > 0


def test_a_new_run_starts_once_the_battery_that_ended_the_last_is_charged(guard):
    robot = claimed(guard)
    guard.device.brick.resting_v = 6.0
    robot.drive(-50, 50, 0.25)
    robot.release()
    guard.device.brick.resting_v = 8.0
    claimed(guard).reset(1)


@pytest.fixture
def real(guard, clock):
    """The emulated brick, taken for a real one."""
    return claimed(Guard(robot_settings({"backend": "ev3"}), guard.device))


@pytest.fixture
def clock(monkeypatch):
    clock = types.SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    for module in (guard_module, pause):
        monkeypatch.setattr(module, "time", clock)
    return clock


def test_a_real_robot_that_has_stood_for_long_is_read_and_put_back_but_moves_only_on_a_word(real, clock):
    for clock.now in (29, 58):
        real.drive(-50, 50, 0.25)
    clock.now = 89
    real.read()
    real.reset(1)
    real.put_back()
    with pytest.raises(Unattended, match="stood for over"):
        real.drive(-50, 50, 0.25)
    real.go_on()
    real.drive(-50, 50, 0.25)


@pytest.mark.parametrize(("unread_s", "outcome"), [(1, contextlib.nullcontext()), (40, pytest.raises(Unattended))])
def test_the_press_that_ends_a_pause_is_a_word_unless_it_may_be_old(guard, real, clock, unread_s, outcome):
    guard.device.brick.buttons.press(buttons.CENTRE)
    for clock.now in (0, 100):
        with pytest.raises(Fault, match="centre button"):
            real.read()
    guard.device.brick.buttons.press(buttons.CENTRE)
    clock.now += unread_s
    with outcome:
        real.drive(-50, 50, 0.25)


def test_a_press_that_answers_a_question_pauses_nothing(guard, real):
    guard.device.brick.buttons.press(buttons.CENTRE)
    assert [real.poll_button(), real.poll_button()] == [True, False]
    real.drive(-50, 50, 0.25)


def test_a_stop_is_kept_on_a_full_disk_and_a_damaged_latch_counts_as_one(monkeypatch):
    def reopened():
        found = latch.Latch()
        found.keep_in("my.latch")
        return found

    def no_space(file):
        raise OSError("No space left on device")

    reopened().begin_turn()
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", no_space)
        reopened().stop("Halt.")
        assert reopened().stop_reason
        reopened().clear()
    assert (reopened().stop_reason, reopened().turn) == ("", "")
    Path("my.latch").write_text("{}", encoding="utf-8")
    assert "--clear" in reopened().stop_reason
