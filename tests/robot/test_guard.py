import contextlib
import os
from pathlib import Path

import pytest

from hw.ev3 import buttons
from hw.support.errors import Fault, Stopped, Unattended, UserError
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


@pytest.fixture
def real(guard, monkeypatch):
    """The emulated brick, taken for a real one, for which every pause is a long one."""
    monkeypatch.setattr(pause, "MAX_PAUSE_S", -1)
    return claimed(Guard(robot_settings({"backend": "ev3"}), guard.device))


def test_to_end_a_long_pause_with_the_centre_button_is_a_person_s_word(guard, real):
    guard.device.brick.buttons.press(buttons.CENTRE)
    with pytest.raises(Fault, match="centre button"):
        real.read()
    guard.device.brick.buttons.press(buttons.CENTRE)
    real.read()
    real.drive(-50, 50, 0.25)


def test_after_a_long_fault_the_robot_can_be_read_but_moves_only_on_a_person_s_word(guard, real):
    brick = guard.device.brick
    brick.sysfs.unplug(brick.touch)
    with pytest.raises(Fault, match="touch sensor"):
        real.read()
    brick.sysfs.plug(brick.touch)
    real.read()
    with pytest.raises(Unattended, match="stood for over"):
        real.drive(-50, 50, 0.25)
    brick.buttons.press(buttons.CENTRE)  # as the brick's screen asks
    assert real.read().button == "pause"
    real.go_on()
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
