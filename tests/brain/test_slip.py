"""Wheels that turn are not travel."""

import random
from pathlib import Path

import pytest

from brain.report import write_report
from brain.runs.operator import Operator
from brain.runs.slip import GOING_NOWHERE, IN_THE_OPEN_M, IN_VIEW_M, SlipWatch
from brain.session import start_run
from brain.tasks import run_settings
from hw.senses import Reading
from robot.guard import Guard
from robot.open import open_robot, robot_settings
from tests.rigs import guard_for, rows_of, serving

HALL = {"width_cm": 3000, "height_cm": 3000, "start": [100, 1500, 0]}


def steps_to_alarm(readings):
    watch = SlipWatch()
    for number, reading in enumerate(readings, 1):
        watch.notice(reading)
        if watch.going_nowhere:
            return number
    return None


def driven(wheels, steps, **given):
    with open_robot(robot_settings({"seed": 1, **given})) as robot:
        return [robot.flow(*wheels, 0.25) for _ in range(steps)]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("percent", "metres"), [(20, IN_VIEW_M), (100, IN_THE_OPEN_M)])
def test_noise_and_wild_readings_do_not_pass_for_travel(seed, percent, metres):
    rng = random.Random(seed)
    seen = (rng.randrange(101) if rng.random() < 0.05 else min(100, rng.gauss(percent, 1.5)) for _ in range(5000))
    steps = steps_to_alarm(Reading(ir_percent=round(value), left_mm=80, right_mm=80) for value in seen)
    assert 0.9 * metres < 0.08 * steps < 2 * metres


def test_backing_against_a_wall_is_noticed_through_lost_echoes():
    assert steps_to_alarm(driven((-320, -320), 200, arena={"width_cm": 100, "height_cm": 100, "start": [50, 50, 0]}))


@pytest.mark.parametrize(
    ("wheels", "steps"), [((320, 320), 350), ((-160, 160), 2000), ((160, 320), 2000), ((0, 0), 99)]
)
@pytest.mark.parametrize("senses", [["bumper", "range"], ["light"]])
def test_crossing_an_empty_hall_spinning_circling_and_standing_are_no_alarm(wheels, steps, senses):
    arena = HALL if wheels[0] == 320 else {**HALL, "start": [1500, 1500, 0]}
    assert not steps_to_alarm(driven(wheels, steps, arena=arena, senses=senses, wheel_mismatch=0))


def test_a_real_robot_that_goes_nowhere_stands_until_a_person_has_seen_to_it():
    device, asked_at = guard_for(backend="ev3", emulate=True, arena="empty").device, []
    grounded = device.brick._left_mm, device.brick._right_mm

    class Person(Operator):
        def after_step(self, step):
            if self.trial.done == 1:
                device.brick._left_mm = device.brick._right_mm = 0.0

        def await_word(self, cause):
            asked_at.append((self.trial.done, any(motor.running for motor in device.brick.motors)))
            device.brick._left_mm, device.brick._right_mm = grounded

    Path("onward.py").write_text(
        'def policy(step):\n    return "spin_left" if step.touching else "forward"\n', encoding="utf-8"
    )
    with serving(Guard(robot_settings({"backend": "ev3"}), device)) as address:
        outcome = start_run(
            run_settings({"steps": 400, "learner": "onward.py", "seed": 1}, "ev3"), "run", address, operator=Person()
        )
    ((step, was_driven),) = asked_at
    assert not was_driven
    assert rows_of("run/pauses.csv") == [{"step": str(step), "cause": GOING_NOWHERE}]
    assert outcome.summary["finished"]
    assert "Metres by odometry" in outcome.trial.describe()
    assert "Metres by odometry" in write_report(["run"]).read_text(encoding="utf-8")


def test_a_simulated_robot_that_goes_nowhere_warns_once_and_goes_on():
    Path("back.py").write_text('def policy(step):\n    return "backward"\n', encoding="utf-8")
    outcome = start_run(run_settings({"steps": 1500, "learner": "back.py", "seed": 1, "arena": "pen"}), "run")
    assert [row["warning"] for row in rows_of("run/warnings.csv")] == [GOING_NOWHERE]
    assert "Metres travelled" in outcome.trial.describe()
