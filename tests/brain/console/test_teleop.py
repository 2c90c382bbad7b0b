import csv
import itertools
import json
import math
import sys
import threading
import time
from pathlib import Path

import pygame
import pytest

from benchmarks.console import served_rover
from brain.console.mappings import MAX_JOG_MM
from brain.console.recordings import open_recording
from brain.console.teleop import Teleop
from brain.engine.trial import open_trial
from brain.new import examples
from brain.session import start_run
from brain.store.q_table import read_table
from brain.tasks import run_settings
from brain.teleop import main, session_settings
from hw.support.errors import Fault, Stopped
from robot.open import open_robot
from robot.pause import MAX_PAUSE_S
from robot.rover import STALE_S
from tests import pads
from tests.helpers import ROOT, background, refusal_of, summary_of
from tests.pads import after
from tests.rigs import rows_of


def drive(window, script, given=None, host=None, key=None, assistant=None):
    settings = session_settings({"seed": 1, **(given or {})})
    with open_robot(settings, host, key) as robot:
        teleop = Teleop(window, robot, settings, ".", assistant)

        def once_ready():
            yield lambda: teleop.driver.armed
            yield from script(teleop.driver, robot)

        pads.act(window, once_ready())
        teleop.run()
    with open("steps.csv", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def wheels(driver):
    return driver.setpoint and tuple(round(speed) for speed in driver.setpoint.executed)


def go(pad, driver):
    pad.stick(0, 1)
    pad.button(pads.SHOULDER)
    yield lambda: wheels(driver) == (320, 320)


def hold_again(pad, driver):
    yield after(0.3)
    assert wheels(driver) == (0, 0)
    pad.button(pads.SHOULDER, False)
    yield lambda: driver.armed
    yield from go(pad, driver)


@pytest.mark.parametrize("backend", [{}, {"backend": "ev3", "emulate": True}])
def test_the_rover_moves_only_while_the_button_is_held(window, pad, backend):
    def script(driver, robot):
        start = robot.truth()
        pad.stick(0, 1)
        yield lambda: driver.setpoint and driver.setpoint.asked[0] > 300
        yield after(0.2)
        assert robot.truth() == start
        yield from go(pad, driver)
        yield lambda: math.dist(robot.truth()[:2], start[:2]) > 20
        pad.button(pads.SHOULDER, False)
        yield lambda: wheels(driver) == (0, 0)
        yield after(0.1)

    rows = drive(window, script, backend)
    logged = [(row["held"], row["operator_left_mm_s"], row["executed_left_mm_s"]) for row in rows]
    assert (logged[0], logged[-1]) == (("1", "320.0", "320.0"), ("0", "320.0", "0.0"))


def test_unplugging_in_mid_drive_stops_the_rover(window, pad):
    with served_rover({}) as (rover, host, key, _):

        def script(driver, robot):
            yield from go(pad, driver)
            yield lambda: rover.steered[-1][1] > 0
            pad.unplug()
            yield lambda: rover.steered[-1][1] == 0

        assert drive(window, script, host=host, key=key)[-1]["executed_left_mm_s"] == "0.0"


def test_the_stop_latches_until_cleared_and_held_anew(window, pad):
    def script(driver, robot):
        yield from go(pad, driver)
        pad.button(pads.B)
        yield lambda: isinstance(driver.trouble, Stopped) and robot.line.status()["stopped"]
        pad.button(pads.B, False)
        stopped_at = robot.truth()
        yield after(0.3)
        assert robot.truth() == stopped_at and driver.trouble
        pad.button(pads.A)
        yield lambda: wheels(driver) == (0, 0)
        yield from hold_again(pad, driver)

    drive(window, script)


def test_after_a_lost_link_the_button_must_be_held_anew(window, pad):
    with served_rover({}) as (rover, host, key, _):

        def script(driver, robot):
            yield from go(pad, driver)
            robot.line._steps.hang_up()
            yield lambda: not driver.armed
            yield lambda: rover.steered[-1][1] == 0 and not driver.trouble
            yield from hold_again(pad, driver)

        drive(window, script, host=host, key=key)


def test_a_real_robot_is_driven_again_after_its_server_restarted(window, pad):
    def script(driver, robot):
        guard = robot.line.guard
        yield from go(pad, driver)
        guard._real = True
        guard._pause.note_restart()
        yield lambda: not driver.armed
        yield lambda: driver.setpoint
        yield from hold_again(pad, driver)
        commands = driver.commands
        yield lambda: driver.commands > commands + 3

    drive(window, script)


def test_a_slow_link_drops_stale_commands(window, pad):
    with served_rover({}) as (rover, host, key, _):
        flowing, stuck, steer = threading.Event(), threading.Event(), rover.steer

        def slow_steer(*command):
            reading = steer(*command)
            if command[0] > 0:
                stuck.set()
                flowing.wait(30)
            return reading

        def script(driver, robot):
            rover.steer = slow_steer
            yield from go(pad, driver)
            yield stuck.is_set
            rover.steered.clear()
            for y in (0.9, 0.7, 0.5, -1):
                pad.stick(0, y)
                yield after(0.05)
            yield
            flowing.set()
            yield lambda: rover.steered

        drive(window, script, host=host, key=key)
    assert all(speed <= 0 for _, speed in rover.steered)


def test_a_command_held_up_in_mid_drive_never_reaches_the_wheels():
    with open_robot(session_settings({"seed": 1})) as robot:
        robot.steer(-100, 100, 0.02)
        pose = robot.truth()
        time.sleep(STALE_S + 0.05)
        with pytest.raises(Fault, match="came late"):
            robot.steer(-100, 100, 0.02)
        robot.read()
        assert robot.truth() == pose
        robot.steer(-100, 100, 0.02)
        assert robot.truth() != pose


def test_a_frozen_window_lets_go(window, pad):
    def script(driver, robot):
        yield from go(pad, driver)
        give_up_at = time.monotonic() + 30
        while wheels(driver) != (0, 0):
            assert time.monotonic() < give_up_at
            time.sleep(0.01)
        yield from hold_again(pad, driver)

    drive(window, script)


def test_an_assistant_is_logged_apart_limited_and_powerless_without_the_button(window, pad):
    def script(driver, robot):
        yield lambda: driver.setpoint
        assert wheels(driver) == (0, 0)
        pad.button(pads.SHOULDER)
        yield lambda: driver.commands

    row = drive(window, script, assistant=lambda left, right, reading, seconds: (left + 50, 1e6))[0]
    assert [row[f"{side}_{wheel}_mm_s"] for side in ("operator", "executed") for wheel in ("left", "right")] == [
        *("0.0", "0.0", "50.0", "400.0")
    ]


@pytest.mark.parametrize("backend", [{"task": "shake"}, {"backend": "motoman", "emulate": True}])
def test_the_arm_is_jogged_in_short_hops_inside_its_box(window, backend):
    def script(driver, robot):
        pads.key(pygame.K_w)
        yield after(0.2)
        assert driver.commands == 0
        pads.key(pygame.K_SPACE)
        yield lambda: driver.commands >= 4

    rows = drive(window, script, {**backend, "workspace_mm": [-50, 50, -50, 50, -50, 25], "jog_speed_mm_s": 200})
    heights = [float(row["executed_z_mm"]) for row in rows]
    assert heights[:4] == [10, 20, 25, 25] and float(rows[3]["operator_z_mm"]) == 35
    assert all(abs(b - a) <= MAX_JOG_MM for a, b in itertools.pairwise(heights))


def test_swings_shown_on_a_full_bag_give_a_table_that_makes_them(window):
    def script(driver, robot):
        pads.key(pygame.K_SPACE)
        for key, reached in ((pygame.K_LEFT, lambda y: y >= 60), (pygame.K_RIGHT, lambda y: y <= 20)):
            pads.key(key)
            yield lambda reached=reached: driver.setpoint and reached(driver.setpoint.executed[1])
            pads.key(key, False)

    rows = drive(window, script, {"task": "shake", "workspace_mm": [0, 0, -60, 60, 0, 0], "jog_speed_mm_s": 200})
    assert {row["objects_left"] for row in rows} == {"5"}
    assert [row["swing"] for row in rows if row["swing"]] == ["Y, level 2, 1500 mm/s"]
    start_run(run_settings({"task": "shake", "policy": "q_table.csv", "frozen": True, "episodes": 1}), "after")
    with open("after/steps.csv", encoding="utf-8") as file:
        assert {row["a_id"] for row in csv.DictReader(file)} == {"A(Y+2,v=1500)", "A(Y-2,v=1500)"}


def test_pressing_the_button_is_the_word_that_a_real_robot_waits_for_after_standing(window):
    def script(driver, robot):
        guard = robot.line.guard
        guard._real = True
        guard._pause._began_at -= 2 * MAX_PAUSE_S
        pads.key(pygame.K_w)
        pads.key(pygame.K_SPACE)
        yield lambda: driver.commands or not driver.armed
        assert driver.commands

    drive(window, script, {"task": "shake"})


_SERVE_WITH_A_PAD = """
import os, runpy, sys, threading
from robot.rover import STALE_S
from tests import pads
pad = pads.VirtualPad()
threading.Thread(target=lambda: [exec(line) for line in sys.stdin], daemon=True).start()
sys.argv = ["serve", "--backend", "sim", "--joystick", "--port", "0"]
runpy.run_module("robot.serve", run_name="__main__")
"""


def test_a_pad_on_the_robots_computer_drives_and_stops_it(window):
    with background(sys.executable, "-c", _SERVE_WITH_A_PAD, stdin=-1, cwd=ROOT) as server:
        host = next(line for line in server.stdout if line.startswith("listening")).split()[2]

        def script(driver, robot):
            yield lambda: window.joysticks[-1].read().source != "keyboard"
            print("pad.stick(0, 1); pad.button(pads.SHOULDER)", file=server.stdin, flush=True)
            yield lambda: wheels(driver) == (320, 320)
            print("pad.button(pads.B)", file=server.stdin, flush=True)
            yield lambda: "robot's computer" in robot.line.status()["stopped"]

        drive(window, script, host=host)


def test_a_session_is_a_folder_that_seeds_a_run_and_can_be_replayed(window, monkeypatch, capsys):
    def script():
        yield after(0.3)
        pads.key(pygame.K_LEFT)
        pads.key(pygame.K_SPACE)
        yield lambda: Path("lesson/steps.csv").read_text(encoding="utf-8").count("spin_left") >= 2

    pads.act(window, script())
    monkeypatch.setattr("brain.console.window.Window", lambda *args: window)
    monkeypatch.setattr(
        sys, "argv", ["teleop", "--out", "lesson", "--json", "--set", "learner=sarsa", "--set", "steps=9"]
    )
    main()
    printed, said = capsys.readouterr()
    taught = json.loads(printed)["steps"]
    assert said == "steps has no effect while you drive.\n"
    assert "q_table.png" in Path("lesson/report.html").read_text(encoding="utf-8")
    options = "--config", "lesson/settings.json", "--set", "report=false", "--steps", 5
    assert summary_of("brain.run", "--policy", "lesson", *options)["steps"] == 5
    onwards = open_trial(run_settings({"policy": "lesson", "seed": 1}))
    onwards.begin()
    assert sum(onwards.run.agent.tries) == taught, "it learns from the lesson's steps"
    assert onwards.table().lessons.keys() == read_table("lesson").lessons.keys() != set()
    recording = open_recording("lesson")
    assert len(list(recording.steps())) == taught >= 2 and recording.trial.settings["learner"] == "sarsa"


@pytest.mark.parametrize(
    ("task", "keys", "action"),
    [
        ("touch", [pygame.K_SPACE, pygame.K_LEFT], "left"),
        ("pick", [pygame.K_SPACE, pygame.K_s], "down"),
        ("pick", [pygame.K_5], "grip"),
        ("maze", [pygame.K_SPACE, pygame.K_RIGHT], "right"),
    ],
)
def test_a_task_that_is_not_smooth_is_taught_step_by_step(window, monkeypatch, capsys, task, keys, action):
    log = Path("lesson/teaching.csv")

    def script():
        yield after(0.3)
        for key in keys:
            pads.key(key)
        yield lambda: log.exists() and action in log.read_text(encoding="utf-8")

    pads.act(window, script())
    monkeypatch.setattr("brain.console.view.Window", lambda *args: window)
    file = str(examples()[task])
    monkeypatch.setattr(sys, "argv", ["teleop", "--task", file, "--out", "lesson", "--set", "report=false"])
    main()
    assert "You taught it" in capsys.readouterr().out
    assert {row["action"] for row in rows_of("lesson/steps.csv")} == {action}
    onwards = start_run(run_settings({"task": file, "policy": "lesson", "steps": 1, "seed": 1}), "onwards")
    assert onwards.trial.table().lessons.keys() == read_table("lesson").lessons.keys() != set()


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--task", "shake", "--assist"], "rover"),
        (["--task", "crawl", "--seconds", "5"], "steps=N"),
        (["--set", "dead_zone=2"], "0 to 0.9"),
        (["--seconds", "nan"], "more than 0"),
    ],
)
def test_mistakes_get_one_line(options, cause):
    assert cause in refusal_of("brain.teleop", *options)


def test_clearing_a_stop_does_not_clear_one_that_is_pressed_meanwhile(window, pad):
    def script(driver, robot):
        allow, allowed = robot.allow, []

        def slow_allow():
            allow()
            driver.halt()
            allowed.append(True)

        robot.allow = slow_allow
        pad.tap(pads.B)
        yield lambda: isinstance(driver.trouble, Stopped)
        driver.go_on()
        yield lambda: allowed
        yield after(0.3)
        assert isinstance(driver.trouble, Stopped)

    drive(window, script)
