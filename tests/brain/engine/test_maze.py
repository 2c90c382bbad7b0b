"""Actions that are distances and angles in a task file, the example `maze`, and the map of a table."""

from pathlib import Path

import pytest

from benchmarks.maze import SECOND_MAZE, Case, episodes_of
from brain.engine.setup import Engine
from brain.engine.simulator import Simulator
from brain.engine.trial import PUT_BACK
from brain.gym import open_env
from brain.new import examples
from brain.report.places import Visits
from brain.session import begin_trial, resume_run, start_run, unattended
from brain.tasks import run_settings
from brain.tasks.effects import without_effect
from hw.support.errors import UserError
from robot.open import open_robot
from tests.rigs import rows_of

MAZE = str(examples()["maze"])
# From each cell of the example, by column and row: the way to the goal.
WAYS = {(0, 0): (1, 0), (1, 0): (0, 1), (1, 1): (-1, 0), (0, 1): (0, 1), (0, 2): (1, 0), (1, 2): (1, 0)}
WAYS |= {(2, 2): (0, -1), (2, 1): (1, 0), (3, 1): (0, 1)}
MIXED = """
STATES = ["near", "far"]
ACTIONS = [("go", 150, "mm"), ("curve", 100, 200), ("wait", 0, 0), ("left", 45, "deg")]
def state(step): return "near" if step.distance_cm < 30 else "far"
def reward(step): return step.left_mm / 100 - 5 * step.bumped {more}
def ended(step): return step.number == 12
def recover(step): return "retrace" if step.number < 4 else "done"
"""


def task_file(text):
    Path("mine.py").write_text(text, encoding="utf-8")
    return "mine.py"


def with_actions(actions, more=""):
    return task_file(
        f'{more}\nSTATES = ["a"]\nACTIONS = [{actions}]\ndef state(step): return 0\ndef reward(step): return 0'
    )


def test_each_kind_of_action_becomes_its_command():
    actions = '("a", 30, "cm"), ("b", -25, "MM"), ("c", -90, "degrees"), ("d", 10, 20)'
    trial = start_run(run_settings({"task": with_actions(actions), "steps": 5}), "run").trial
    assert trial.commands == [("straight", 300), ("straight", -25), ("turn", -90), ("flow", 10, 20, 0.25)]


@pytest.mark.parametrize(
    "actions, more, words",
    [
        ('("a", "30 cm")', "", r'line 3: .* like \("ahead", 30, "cm"\)'),
        ('("a", 30, "inches")', "", "needs two speeds"),
        ('("a", 0, "cm")', "", "other than 0"),
        ('("a", 0, 0, 30, 0)', "", "needs two speeds"),
        ('("a", 201, "cm")', "", "line 3: The action a is too far .* 200 cm"),
        ('("a", 1e308, "cm")', "", "too far"),
        ('("a", 400, "degrees")', "", "most is 360 degrees"),
        ('("a", 30, "cm")', 'MOTORS = [("A", "speed", 300)]', "a number for each motor"),
        ('("a", 30)', 'MOTORS = [("A", "speed", 300)]\ndef ended(step): return step.odometry_x_cm', "for the rover"),
    ],
)
def test_a_mistaken_action_is_named(actions, more, words):
    with pytest.raises(UserError, match=words):
        run_settings({"task": with_actions(actions, more)})


@pytest.mark.parametrize(
    "more, given", [("", {}), ("+ step.odometry_y_cm", {"senses": ["bumper", "range", "gyro", "odometry"]})]
)
@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_sweep_s_model_gives_the_run_of_a_task_with_every_kind_of_action(more, given, compiled):
    settings = run_settings({"task": task_file(MIXED.format(more=more)), "steps": 200, "seed": 3, **given})
    start_run(settings, "run")
    simulator = Simulator(Engine(settings), job_steps=float("inf") if compiled else 0)
    assert simulator.compiled == compiled
    rewards = simulator.play(compiled, 3, 200, False).rewards
    assert rewards.tolist() == [float(row["reward"]) for row in rows_of("run/steps.csv")]


def test_settings_that_do_not_fit_the_kind_of_actions_are_named():
    assert "step_s" in without_effect(run_settings({"task": MAZE}))
    assert "cruise_mm_s" in without_effect(run_settings({}))
    with pytest.raises(UserError, match="Detours cannot"):
        run_settings({"task": MAZE, "detours": True})
    with pytest.raises(UserError, match="no speeds"):
        open_env(MAZE, continuous=True)


def test_a_recovery_by_manoeuvres_calls_for_help_within_its_time():
    settings = run_settings({"task": task_file(MIXED.format(more=""))})
    assert Engine(settings).new_run(0).recovery.most_moves == 30 / 1.25


def test_the_example_is_short():
    assert len(Path(MAZE).read_text(encoding="utf-8").splitlines()) <= 35


def late_successes(case, **given):
    return sum(ended for ended, _ in episodes_of(case, 7, **given)[-10:])


def test_the_emulated_brick_solves_the_example():
    assert late_successes(Case(), steps=1000) >= 9


def test_so_does_its_rule():
    assert late_successes(Case(), steps=600, learner="maze.py") >= 9


@pytest.mark.slow
def test_it_solves_another_maze_with_the_gyro_but_not_without():
    assert late_successes(Case(SECOND_MAZE)) >= 9
    assert late_successes(Case(SECOND_MAZE, gyro=False)) < 5


def map_after(given, with_truth=True, arena=None):
    settings = run_settings({"seed": 2, **given})
    visits = Visits(arena or settings["arena"])
    with open_robot(settings) as robot:
        trial = begin_trial(settings, robot)
        for rows in unattended(trial, robot):
            if rows:
                now, reading = trial.run.now, robot.read()
                visits.note(now.last_state, now.action, now.state, reading, robot.truth() if with_truth else ())
    return visits.map_of(trial.table())


@pytest.mark.parametrize("with_truth, arena", [(True, None), (False, None), (False, "boxes")])
def test_the_map_has_a_place_for_each_cell_and_its_arrows_lead_to_the_goal(with_truth, arena):
    found = map_after({"task": MAZE, "steps": 1000}, with_truth, arena)
    by_cell = {(place.spot[0] // 400, place.spot[1] // 400): place for place in found.places}
    assert len(found.places) == len(by_cell) == 12
    assert {cell: tuple(map(round, by_cell[cell].way)) for cell in WAYS} == WAYS
    assert max(by_cell, key=lambda cell: by_cell[cell].value or 0) == (3, 1)
    assert found.reckoned != with_truth


@pytest.mark.parametrize("task", ["avoid", "line", str(examples()["park"])])
def test_states_that_are_no_places_get_no_map(task):
    assert map_after({"task": task, "steps": 400}) is None


def test_a_robot_whose_odometry_started_again_is_put_back_before_it_learns_more():
    settings = run_settings({"task": MAZE, "seed": 2})
    with open_robot(settings) as robot:
        trial = begin_trial(settings, robot)
        at_start = robot.read()
        while robot.read().odometry_x_cm < 30:
            trial.learn(robot.execute(trial.plan()), "learner")
        trial.observe(robot.read())
        assert trial.plan() != PUT_BACK
        trial.observe(at_start)  # as a real robot reads once its program was restarted, wherever it stands
        assert trial.instruction(trial.plan()) == "Put the robot back at its start."
        trial.learn(robot.execute(trial.plan()), "learner")
        assert trial.plan() != PUT_BACK


def test_a_resumed_run_on_a_brick_begins_a_new_episode_since_its_odometry_does():
    start_run(run_settings({"task": MAZE, "backend": "ev3", "emulate": True, "seed": 2, "steps": 20}), "run")
    assert resume_run("run", {"steps": 21}).trial.run.now.number == 1
