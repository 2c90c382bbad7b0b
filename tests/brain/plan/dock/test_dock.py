import csv
import math

import numpy as np
import pytest

from brain.plan.belief import set_chances
from brain.plan.dock import DockConfig
from brain.plan.dock.floor import Floor
from brain.plan.dock.locator import Locator
from brain.plan.dock.model import ACTIONS, DECLARE
from brain.plan.dock.trial import DockTrial
from brain.report import write_report
from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.tasks import run_settings
from brain.tasks.effects import without_effect
from hw.support.errors import Fault, Stopped, UserError
from robot.client import Step
from sim.rover import SimRover
from sim.rover_world import WorldConfig
from tests.helpers import served


def settings_with(**given):
    return run_settings({"task": "dock", "seed": 1, "simulations": 60, **given})


def rows_of(folder, name):
    with open(f"{folder}/{name}", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_it_docks_where_acting_on_the_likeliest_pose_fails():
    planned = start_run(settings_with(episodes=10), "planned").summary
    guessed = start_run(settings_with(episodes=10, learner="likeliest"), "guessed").summary
    assert planned["right_rate"] >= 0.9
    assert 2 * (10 - planned["right"]) <= 10 - guessed["right"] >= 2
    for folder in ("planned", "guessed"):
        ends = [row for row in rows_of(folder, "steps.csv") if row["action"] == "declare"]
        docked = [math.dist((float(row["x_mm"]), float(row["y_mm"])), (1000, 600)) <= 100 for row in ends]
        declared = [row["result"] for row in rows_of(folder, "episodes.csv") if row["result"] != "gave_up"]
        assert docked == [result == "right" for result in declared]


def test_it_docks_through_the_served_ev3_driver_by_ultrasound(tmp_path):
    with served("--backend", "ev3", "--emulate", "--task", "dock") as server:
        outcome = start_run(settings_with(backend="ev3", sensor="ultrasonic"), "run", server.address)
    assert (outcome.summary["episodes"], outcome.summary["right"]) == (1, 1)
    write_report(["run"])
    assert {path.stem for path in (tmp_path / "run").glob("*.png")} == {"belief", "paths"}


def test_a_stopped_run_resumes_to_the_same_end():
    class Impatient(Operator):
        def after_step(self, step):
            if self.trial.done == 1 and self.trial.this_episode["steps"] == 3:
                raise Stopped("Enough.")

    settings = settings_with(episodes=2, simulations=20, horizon=20)
    start_run(settings | {"episodes": 3}, "whole")
    assert start_run(settings, "broken", operator=Impatient()).cut_short_by
    resume_run("broken", {})
    resume_run("broken", {"episodes": 3})
    assert rows_of("broken", "steps.csv") == rows_of("whole", "steps.csv")


def test_the_model_knows_nothing_of_the_simulators_noise():
    noisy = settings_with(wheel_slip=0.5, wheel_mismatch=0.2, ir_noise_percent=9, ir_wild_rate=0.5)
    usual, other = Locator(settings_with()).model, Locator(noisy).model
    assert np.array_equal(usual.outcomes, other.outcomes)
    assert np.array_equal(usual.signals, other.signals)
    assert np.add.reduceat(usual.outcomes.chance, usual.first[:-1]) == pytest.approx(1)


def test_a_robot_that_is_carried_off_finds_itself_again():
    settings = settings_with(learner="qmdp")
    trial, rover = DockTrial(settings), SimRover(settings)
    for seed in (3, 4):
        rover.reset(seed)
        for number in range(60):
            command = trial.commands[
                ACTIONS.index("forward" if number % 3 == 0 else "quarter_left" if number % 5 else "left")
            ]
            trial.learn(Step(command, rover.drive(*command[1:]), rover.truth()), "person")
        assert math.dist(trial.locator.likeliest_pose()[:2], rover.truth()[:2]) < 100


def test_on_a_real_robot_it_claims_no_success_and_asks_to_be_moved():
    settings = settings_with(learner="qmdp", horizon=2)
    trial, reading = DockTrial(settings), SimRover(settings).read()
    with pytest.raises(Fault, match="IR sensor"):
        trial.learn(Step(trial.commands[0], reading._replace(ir_percent=None), ()), "learner")
    assert trial.totals["steps"] == 0
    trial.learn(Step(trial.commands[DECLARE], reading, ()), "learner")
    assert (trial.scores()["declared"], trial.scores()["right_rate"]) == (1, None)
    assert "Put the robot down" in trial.instruction(trial.plan())
    for command in (trial.plan(), trial.commands[0], trial.commands[0]):
        trial.learn(Step(command, reading, ()), "learner")
    assert trial.scores()["gave_up"] == 1


def test_a_setting_that_the_planner_does_not_read_is_named():
    assert {"on_split", "prepare_s"} <= without_effect(settings_with()).keys()
    assert "simulations" in without_effect(settings_with(learner="qmdp")).keys() - without_effect(settings_with())


def test_runs_share_a_model_unless_a_setting_changes_it():
    usual = Locator(settings_with()).model
    assert Locator(settings_with(seed=2, learner="qmdp")).model is usual
    assert Locator(settings_with(horizon=9)).model.horizon == 9


def test_a_symmetric_arena_gets_its_dock_in_the_middle():
    assert Floor(WorldConfig("boxes"), DockConfig()).dock_mm.tolist() == [1000, 750]


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"dock_cm": [20, 70]}, "too near a wall"),
        ({"dock_cm": [500, 20]}, "outside"),
        ({"dock_cm": [50]}, "two numbers"),
        ({"arena": "empty", "dock_cm": [30, 30]}, "turned half round"),
        ({"arena": {"width_cm": 5000, "height_cm": 5000}}, "too large"),
        ({"max_speed_mm_s": 20}, "max_speed_mm_s"),
    ],
)
def test_an_impossible_job_is_refused(given, complaint):
    with pytest.raises(UserError, match=complaint):
        DockTrial(settings_with(**given))


def test_one_move_from_the_dock_it_does_not_dawdle_against_the_wall():
    trial = DockTrial(settings_with(simulations=200))
    locator = trial.locator
    pose = locator.floor.pose_at(*np.array([1110.0, 565.0, math.pi]))
    set_chances(locator.belief, 1.0 * (np.arange(len(locator.model.start)) == pose))
    chosen = [ACTIONS[trial.planner.choose(locator.belief, 100, np.array([seed]))] for seed in range(10**9, 10**9 + 10)]
    assert chosen.count("forward") >= 9
