"""`racer`, and what quick steps need: a log that never waits, and a link that keeps the pace."""

import errno
import threading

import pytest

from benchmarks.bodies import EMULATED, driven
from benchmarks.racer import straight_table
from benchmarks.tracks import lap_mm, speed_along_tape
from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.tasks import run_settings
from hw.support.errors import UserError
from hw.support.files import GrowingFile
from robot.open import open_robot
from tests.rigs import Relay, guard_for, rows_of, serving


@pytest.fixture
def racing():
    return {"task": "racer", "seed": 1, "policy": straight_table(), "frozen": True}


@pytest.fixture
def taken_for_real(monkeypatch):
    monkeypatch.setattr("robot.client.is_real", lambda settings: True)


@pytest.mark.parametrize(("tape", "floor"), [(8, 25), (20, 80)])
def test_racer_needs_no_calibration_and_its_scores_are_true(racing, tape, floor):
    trial, places = driven({**racing, **EMULATED, "tape_percent": tape, "floor_percent": floor, "wheel_slip": 0}, 60)
    speed, scores = speed_along_tape("oval", *places, 0, 60), trial.scores()
    assert speed > 220
    assert scores["millimetres_a_second"] == pytest.approx(speed, rel=0.1)
    assert scores["laps"] == pytest.approx(60 * speed / lap_mm("oval") - 0.5, abs=1)


def test_racer_mostly_finds_the_line_again_by_itself_and_goes_on_the_same_way(racing):
    runs = [driven({**racing, **EMULATED, "arena": "circuit", "speed": 380, "seed": seed}, 60) for seed in range(1, 7)]
    endings, calls = (sum(trial.scores()[name] for trial, _ in runs) for name in ("endings", "calls_for_help"))
    assert endings > 4 * calls
    assert all(speed_along_tape("circuit", *places, 0, 60) > 150 for _, places in runs)


def test_a_card_that_hangs_holds_up_no_quick_step_and_loses_none(racing, taken_for_real, monkeypatch):
    settings, append, is_free = run_settings({**racing, "steps": 200}), GrowingFile.append, threading.Event()
    start_run(settings, "unhindered")

    def hanging(file, text):
        assert is_free.wait(60)
        append(file, text)

    class Freeing(Operator):
        def after_step(self, step):
            if self.trial.done == 1:
                monkeypatch.setattr(GrowingFile, "append", hanging)
            if self.trial.done == 200:
                is_free.set()

    start_run(settings, "run", operator=Freeing())
    assert len(rows_of("run/steps.csv")) == 200
    assert rows_of("run/steps.csv") == rows_of("unhindered/steps.csv")


def test_a_card_that_fills_up_behind_quick_steps_ends_the_run_which_then_resumes(racing, taken_for_real, monkeypatch):
    settings = run_settings({**racing, "steps": 200})
    start_run(settings, "unbroken")

    def full(file, text):
        raise OSError(errno.ENOSPC, "No space left on device")

    class Filling(Operator):
        def after_step(self, step):
            patch.setattr(GrowingFile, "append", full)

    with monkeypatch.context() as patch:
        assert isinstance(start_run(settings, "run", operator=Filling()).cut_short_by, OSError)
    resume_run("run", {})
    assert rows_of("run/steps.csv") == rows_of("unbroken/steps.csv")


def test_a_link_that_is_too_slow_is_refused_before_the_robot_is_taken(taken_for_real):
    guard = guard_for(task="racer")
    with serving(guard) as host, Relay(host, delay_s=0.02) as relay:
        with pytest.raises(UserError, match=r"0\.07 s are too short for the link.*learn by itself"):
            open_robot(run_settings({"task": "racer"}), relay.address)
        assert not guard.latch.turn
        open_robot(run_settings({"task": "racer", "step_s": 2}), relay.address).close()
