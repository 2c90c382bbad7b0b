"""A served robot takes on a run's senses and pace, and keeps its limits."""

import json
from pathlib import Path
from random import Random

import pytest

from brain.session import resume_run, start_run
from brain.tasks import run_settings
from hw.senses import FIELDS
from hw.support.errors import Fault, Stopped, UserError
from robot.backends import ev3
from robot.client import LocalLine
from robot.open import open_robot, robot_settings
from robot.protocol import OK, REFUSED
from robot.rover import Client
from tests.rigs import guard_for, rows_of, serving

EMULATED = {"backend": "ev3", "emulate": True}
GYRO = (("senses", ("gyro",)),)
TURNER = """
CRUISE_MM_S = 120
STATES = ["left", "right"]
ACTIONS = [("turn", 40, "degrees")]
def state(step): return "left" if step.gyro_deg > 0 else "right"
def reward(step): return 0
"""


def driver(guard, wishes):
    robot = Client(LocalLine(guard))
    robot.line.wishes = wishes
    robot.claim()
    return robot


def test_a_run_reads_a_sense_that_the_server_was_not_started_with_and_resumes_on_another():
    Path("turner.py").write_text(TURNER, encoding="utf-8")
    settings = run_settings({"task": "turner.py", "steps": 2, "report": False, **EMULATED})
    with serving(guard_for(**EMULATED)) as host:
        start_run(settings, "run", host)
    with serving(guard_for(**EMULATED)) as host:
        resume_run("run", {"steps": 4}, host)
    angles = [float(row["gyro_deg"]) for row in rows_of("run/steps.csv")]
    assert angles == pytest.approx([40, 80, 40, 80], abs=8)
    recorded = json.loads(Path("run/settings.json").read_text(encoding="utf-8"))
    assert (recorded["senses"], recorded["cruise_mm_s"]) == (["bumper", "range", "gyro"], 120)


def test_a_robot_that_was_served_for_the_line_does_the_main_task():
    with serving(guard_for(task="line", **EMULATED)) as host:
        start_run(run_settings({"steps": 3, "report": False, **EMULATED}), "run", host)
    assert all(row["ir_percent"] for row in rows_of("run/steps.csv"))


def test_an_added_use_of_the_colour_sensor_replaces_the_servers():
    reading = driver(guard_for(task="line", **EMULATED), (("senses", ("colour",)),)).read()
    assert (reading.light_percent, reading.colour is None) == (None, False)


def test_senses_that_a_user_takes_away_are_not_silently_kept():
    with serving(guard_for()) as host, pytest.raises(UserError, match="senses belongs to the server"):
        open_robot(robot_settings({"senses": ["range"]}), host)


def test_added_senses_end_with_their_run():
    guard = guard_for(**EMULATED)
    robot = driver(guard, GYRO)
    assert robot.read().gyro_deg == 0
    robot.release()
    assert robot.reading_type(*LocalLine(guard).status()["reading"]).gyro_deg is None
    driver(guard, GYRO).release()
    assert driver(guard, ()).read().gyro_deg is None


def test_another_run_or_a_stop_keeps_the_device_as_it_is():
    guard = guard_for(**EMULATED)
    first, device = driver(guard, ()), guard.device
    with pytest.raises(Fault, match="is driving"):
        driver(guard, GYRO)
    first.stop()
    with pytest.raises(Stopped):
        driver(guard, GYRO)
    assert guard.device is device


def test_a_stop_while_the_device_opens_holds(monkeypatch):
    guard, open_device = guard_for(**EMULATED), ev3.open_device

    def stopped_meanwhile(settings):
        assert guard.handle(None, "stop", "Enough.")[0] == OK
        return open_device(settings)

    monkeypatch.setattr(ev3, "open_device", stopped_meanwhile)
    with pytest.raises(Stopped, match="Enough"):
        driver(guard, GYRO)


def test_the_back_button_works_on_the_new_device():
    guard = guard_for(**EMULATED)
    driver(guard, GYRO)
    guard.device.brick.buttons.on_back()
    assert "Back button" in guard.latch.stop_reason


def test_a_device_that_would_not_open_is_tried_again(monkeypatch):
    def unplugged(settings):
        raise Fault("No brick.")

    guard = guard_for(**EMULATED)
    with monkeypatch.context() as broken, pytest.raises(Fault, match="No brick"):
        broken.setattr(ev3, "open_device", unplugged)
        driver(guard, GYRO)
    assert driver(guard, ()).drive(100, 100, 0.3).left_mm > 0


def test_no_wishes_lift_a_limit_or_take_the_bumper_away():
    rng, answers = Random(1), set()
    guard = guard_for(max_speed_mm_s=150)
    names = ["senses", "senses", "cruise_mm_s", "back_off_mm", "max_speed_mm_s", "backend", "task", None, ()]
    for _ in range(150):
        values = [tuple(rng.sample(sorted(FIELDS), rng.randrange(3))), 2000, 50, float("nan"), "mine.py", None, ((),)]
        wishes = rng.choice([((rng.choice(names), rng.choice(values)),)] * 5 + values)
        answers.add(guard.handle("caller", "claim", "token", "name", "", wishes)[0])
        robot = Client(LocalLine(guard), "token")
        robot.line.wishes = wishes if guard.is_driver("caller") else ()
        robot.claim()
        with pytest.raises(UserError, match="from -150 to 150"):
            robot.drive(151, 151, 0.1)
        with pytest.raises(UserError, match="mm must be"):
            robot.straight(1501)
        assert "bumper" in {**guard.settings, **guard._changes}["senses"]
        robot.release()
    assert answers == {OK, REFUSED}


def test_an_arm_is_only_as_it_was_served():
    assert guard_for(body="arm").handle("caller", "claim", "token", "name", "", (("senses", ()),))[0] == REFUSED
