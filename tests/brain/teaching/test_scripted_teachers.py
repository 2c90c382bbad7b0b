"""Whole runs with a scripted teacher: what it is worth, and that it is kept."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from brain.console.recordings import open_recording
from brain.engine.setup import Engine
from brain.engine.simulator import Simulator
from brain.engine.taught import lessons_of, verdict_on_lessons
from brain.new import examples
from brain.report import write_report
from brain.session import start_run
from brain.store.q_table import policy_files, read_table
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.sweep.workers import slow_because
from brain.tasks import run_settings
from brain.tasks.effects import without_effect
from hw.support.errors import UserError
from tests.helpers import refusal_of
from tests.rigs import rows_of

TRICK = str(examples()["trick"])
SHY = {"touched": "back", "close": "back", "near": "right", "far": "forward", "nothing there": "forward"}
LEARN = "def learn(q, state, action, reward, next_state, by_teacher):\n"
WAYS = ("lesson", "corrections", "buttons")


def runs_of(seeds, **given):
    simulator = Simulator(Engine(run_settings({"seed": 0, **given})), job_steps=0)
    return [simulator.run(seed) for seed in range(seeds)]


def run(out="run", **given):
    return start_run(run_settings({"seed": 1, "report": False, **given}), out)


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize("way", WAYS)
def test_a_trick_is_taught_without_a_reward_and_a_frozen_robot_does_it(way):
    run(task=TRICK, teacher="rule", teaching=way, teaching_steps=500, steps=500)
    run("shown", task=TRICK, policy="run", frozen=True, steps=200)
    assert np.mean([row["action"] == SHY[row["state"]] for row in rows_of("shown/steps.csv")]) > 0.9


def test_it_asks_less_as_it_learns():
    run(task=TRICK, teacher="rule", teaching_steps=600, steps=600)
    asked = [int(row["step"]) for row in rows_of("run/teaching.csv") if row["signal"] == "asked"]
    assert sum(step <= 300 for step in asked) > 2 * sum(step > 300 for step in asked)


def test_it_asks_again_where_it_keeps_doing_badly():
    written("ram.py", 'def policy(step):\n    return "forward"\n')
    run(task=TRICK, teacher="ram.py", teacher_errors=0, steps=240)
    asked = [row for row in rows_of("run/teaching.csv") if (row["signal"], row["state"]) == ("asked", "touched")]
    assert 3 <= len(asked) <= 8, "each question waits for twice the bumps"


@pytest.mark.parametrize("learner", ["q-replay", "q", "sarsa", "dyna-q", "q-lambda"])
def test_corrections_save_any_learner_s_practice(learner):
    alone, taught = (runs_of(4, task="crawl", learner=learner, steps=150, **more) for more in ({}, {"teacher": "rule"}))
    assert np.mean([each.rewards for each in taught]) > np.mean([each.rewards for each in alone]) + 0.3


@pytest.mark.parametrize("way", WAYS[:2])
def test_a_wrong_teacher_is_found_out(way):
    written("wrong.py", 'def policy(step):\n    return "up out" if step.state != "up out" else "up in"\n')
    taught = runs_of(4, task="crawl", teacher="wrong.py", teaching=way, teaching_steps=100, steps=700)
    alone = runs_of(4, task="crawl", steps=700)
    assert np.mean([each.rewards[-100:] for each in taught]) > 0.9 * np.mean([each.rewards[-100:] for each in alone])
    assert all("goes its own way" in verdict_on_lessons(each.run, lessons_of(each.run)) for each in taught)


def test_a_frozen_robot_does_what_its_table_is_shown_to_choose_even_after_a_wrong_teacher():
    written("wrong.py", 'def policy(step):\n    return "backward"\n')
    run(teacher="wrong.py", steps=900)
    table = read_table("run")
    assert any(lesson.overruled for lesson in table.lessons.values())
    run("shown", policy="run", frozen=True, detours=False, steps=400)
    for row in rows_of("shown/steps.csv"):
        assert table.actions.index(row["action"]) in table.choices(table.states.index(row["state"]))
    assert read_table("shown").lessons == table.lessons


def test_lessons_go_along_with_a_policy_and_add_up_over_several():
    for seed in (1, 2):
        run(f"class/{seed}", task=TRICK, teacher="rule", teacher_errors=0, steps=1, seed=seed, arena="pen")
    one = read_table("class/1").lessons
    assert "taught.csv" in policy_files("class/1")
    onwards = run(task=TRICK, policy=["class/1", "class/1/../2"], steps=1).trial.table().lessons
    assert onwards.keys() == one.keys() | read_table("class/2").lessons.keys()
    assert all(max(onwards[state].beliefs) >= max(lesson.beliefs) for state, lesson in one.items())


def test_taught_csv_may_be_written_by_hand_as_a_spreadsheet_saves_it():
    run(task=TRICK, teacher="rule", steps=1)
    rows = "".join(f"{state.upper()};Stay;0,95\r\n" for state in SHY)
    Path("run/taught.csv").write_bytes(f"\ufeffState;Action;Belief\r\n\r\n{rows}".encode())
    run("shown", task=TRICK, policy="run", frozen=True, steps=5)
    assert {row["action"] for row in rows_of("shown/steps.csv")} == {"stay"}
    written("run/taught.csv", "state,action,belief\nfar,jump,1\n")
    with pytest.raises(UserError, match="line 2.*jump"):
        read_table("run")


@pytest.mark.parametrize("way", WAYS)
def test_a_replay_gives_the_lessons_without_the_teacher_s_code(way):
    shutil.copy(examples()["trick"], "mine.py")
    outcome = run(task="mine.py", teacher="rule", teaching=way, steps=120)
    shutil.rmtree("run/code")
    recording = open_recording("run")
    list(recording.steps())
    assert recording.trial.table().lessons == outcome.trial.table().lessons != {}


def test_a_learner_file_sees_who_acted():
    written("count.py", LEARN + "    q[0][0] += by_teacher\n")
    outcome = run(learner="count.py", teacher="rule", steps=100)
    assert outcome.trial.run.agent.q[0] == sum(row["by"] == "teacher" for row in rows_of("run/steps.csv")) > 0


@pytest.mark.slow
@pytest.mark.usefixtures("compiling")
def test_a_compiled_sweep_of_ways_gives_the_single_runs():
    written(
        "count.py",
        LEARN + "    q[state][action] += reward + by_teacher\n",
    )
    given = {"learner": "count.py", "teacher": "rule", "steps": 400, "seed": 3, "report": False}
    experiment = Experiment({**given, "runs": 1, "log_steps": True, "vary": {"teaching": list(WAYS)}})
    assert slow_because(experiment) == ""
    for swept in run_sweep(experiment, "sweep")["conditions"]:
        way = swept.pop("teaching")
        single, logged = run(way, **given, teaching=way).summary, rows_of(f"{way}/steps.csv")
        assert swept == {name: single[name] for name in swept}
        rows = [row for row in rows_of("sweep/steps.csv") if row["teaching"] == way]
        assert [{name: row[name] for name in logged[0]} for row in rows] == logged


def test_the_report_of_a_trick_shows_what_was_taught_and_no_points():
    run(task=TRICK, teacher="rule", steps=60)
    page = Path(write_report(["run"])).read_text(encoding="utf-8")
    assert "Steps as taught" in page
    assert "Points" not in page


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"task": TRICK}, "only from a teacher"),
        ({"teacher": "person"}, "No person can teach here"),
        ({"teaching": "buttons"}, "No person can teach here"),
        ({"teacher": "rule", "learner": "rule"}, "learns nothing"),
        ({"teacher": "rule", "teaching": "words", "learner": "q"}, "takes no advice"),
        ({"teacher": "rule", "task": "shake"}, "does not apply"),
        ({"teacher": "persn"}, "person"),
    ],
)
def test_teaching_that_cannot_happen_is_refused(given, cause):
    with pytest.raises(UserError, match=cause):
        run(**given)
    assert not Path("run").exists()


def test_a_misspelt_reward_is_no_task_without_one():
    written("mine.py", examples()["task"].read_text(encoding="utf-8").replace("def reward", "def rewrad"))
    with pytest.raises(UserError, match="Rename rewrad"):
        run(task="mine.py")


def test_pretraining_needs_a_reward():
    assert "goes by a task's reward" in refusal_of("brain.pretrain", "--task", TRICK)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ({}, "teacher_errors"),
        ({}, "patience_s"),
        ({"teacher": "rule", "teaching": "lesson"}, "teacher_share"),
        ({"teacher": "rule", "teaching": "buttons"}, "patience_s"),
    ],
)
def test_settings_of_a_teacher_who_is_not_there_are_named(given, name):
    assert name in without_effect(run_settings(given))
    assert name not in without_effect(run_settings({"teacher": "rule"}))
