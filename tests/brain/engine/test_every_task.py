"""Every tabular task with every tabular learner, built in or from a file: each way of running it gives the same run."""

import itertools
import json
import re
import shutil
from pathlib import Path

import gymnasium
import pytest

from brain.console.recordings import open_recording
from brain.learners import IMITATION, LEARNERS
from brain.new import examples
from brain.runs import logbook
from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.sweep.workers import slow_because
from brain.tasks import TASKS, run_settings
from brain.tasks.catalogue import spec_named
from deploy.bundle import write_bundle
from tests.brick import PYTHON35, needs_python35, stock_libraries
from tests.helpers import command
from tests.rigs import rows_of

RIGID = ("cans", "table")  # neither compiled nor simulated on a brick: see tests/sim/test_rigid_things.py
FILES = {name: path for name, path in examples().items() if name not in (*TASKS, "backend", *RIGID)}
TASK_FILES = [str(path) for path in FILES.values() if "STATES" in path.read_text(encoding="utf-8")]
ENGINE_TASKS = [*[name for name in TASKS if spec_named(name).make_task], *TASK_FILES]
ALL_TASKS = [*ENGINE_TASKS, "shake"]
ALL_LEARNERS = [*LEARNERS, *[str(path) for path in FILES.values() if str(path) not in TASK_FILES]]
EVERY_PAIR = [pair for pair in itertools.product(ALL_TASKS, ALL_LEARNERS) if pair != ("shake", IMITATION)]
# Compiling takes seconds a pair, so each task and each learner is compiled once. benchmarks/engine.py does all pairs.
_LONGER = max(len(ALL_TASKS), len(ALL_LEARNERS))
SOME_PAIRS = list(itertools.islice(zip(itertools.cycle(ALL_TASKS), itertools.cycle(ALL_LEARNERS[::-1])), _LONGER))

TEACHER = "def policy(step):\n    return {0[0]!r} if step.number % 4 else {0[1]!r}\n"
ON_THE_BRICK = """
import json, sys
from brain.session import start_run
from brain.tasks import run_settings
for number, given in enumerate(json.loads(sys.argv[1])):
    start_run(run_settings(given), "brick" + str(number))
"""


def pairs(chosen):
    return pytest.mark.parametrize(("task", "learner"), chosen, ids=lambda name: Path(name).stem)


def given_for(task, learner):
    given = {"task": task, "learner": learner, "seed": 5, "report": False}
    given |= {"episodes": 3, "max_steps_per_episode": 40} if task == "shake" else {"steps": 120}
    if learner == "cq-lambda":
        given |= {"force_no_human_first_k_episodes": 1} | ({} if task == "shake" else {"stretch_steps": 10})
        given |= {} if run_settings(given)["advisor"] == "expert" else {"advisor": "none"}
    if learner == IMITATION:
        teacher = Path(f"teacher_of_{Path(task).stem}.py")
        teacher.write_text(TEACHER.format(run_settings(given).description["actions"]), encoding="utf-8")
        given |= {"teacher": teacher.name, "teaching_steps": 80}
    return given


def same_files(one, other):
    def files_in(folder):
        return {path.name: path.read_bytes() for path in Path(folder).glob("*.csv") if path.stem != "crashes"}

    return "steps.csv" in files_in(one) and files_in(one) == files_in(other)


class Interrupter(Operator):
    steps = 0

    def after_step(self, step):
        self.steps += 1
        if self.steps == 47:
            raise KeyboardInterrupt


@pairs(EVERY_PAIR)
def test_a_resumed_run_is_the_unbroken_one(task, learner, monkeypatch):
    settings = run_settings(given_for(task, learner))
    unbroken = start_run(settings, "unbroken")
    assert any(value is not None for row in unbroken.trial.table().as_shown().rows for value in row)
    monkeypatch.setattr(logbook, "CHECKPOINT_EVERY_EVENTS", 29)
    outcome, resumes = start_run(settings, "run", operator=Interrupter()), 0
    while outcome.cut_short_by:
        outcome, resumes = resume_run("run", {}, operator=Interrupter()), resumes + 1
    assert resumes and same_files("unbroken", "run") and outcome.summary == unbroken.summary


@pairs(SOME_PAIRS)
@pytest.mark.slow
@pytest.mark.usefixtures("compiling")
def test_a_compiled_run_is_the_interpreted_one(task, learner):
    assert_compiled_agrees(task, learner)


def assert_compiled_agrees(task, learner):
    given = given_for(task, learner)
    experiment = Experiment({**given, "runs": 1, "log_steps": True})
    assert slow_because(experiment) == "" or re.search("its own physics|arm's steps", slow_because(experiment))
    (swept,), single = run_sweep(experiment, "sweep")["conditions"], start_run(run_settings(given), "run").summary
    assert swept == {name: single[name] for name in swept}
    logged = rows_of("run/steps.csv")
    assert [{name: row[name] for name in logged[0]} for row in rows_of("sweep/steps.csv")] == logged


@needs_python35
def test_python_3_5_gives_the_same_runs(tmp_path):
    write_bundle(stock_libraries(tmp_path / "libraries").parent / "bundle")
    runs = [given_for(task, learner) for task, learner in itertools.product(ENGINE_TASKS, ALL_LEARNERS)]
    runs = [given for given in runs if run_settings(given)["body"] != "arm"]
    Path("on_the_brick.py").write_text(ON_THE_BRICK, encoding="utf-8")
    done = command("on_the_brick", json.dumps(runs), python=PYTHON35, env={"PYTHONPATH": "bundle:libraries"})
    assert done.returncode == 0, done.stderr
    for number, given in enumerate(runs):
        start_run(run_settings(given), f"laptop{number}")
        assert same_files(f"brick{number}", f"laptop{number}"), given


@pytest.mark.parametrize("task", ENGINE_TASKS, ids=lambda name: Path(name).stem)
def test_the_environment_gives_the_run_s_states_and_rewards(task):
    outcome = start_run(run_settings(given_for(task, "q")), "run")
    states, actions = outcome.trial.table()[:2]
    with gymnasium.make("brain.gym:Tandem/Task-v0", task=task, steps=120) as env:
        state, _ = env.reset(seed=5)
        for row in rows_of("run/steps.csv"):
            assert states[state] == row["state"]
            state, reward, ended, cut_off, _ = env.step(actions.index(row["action"]))
            assert (states[state], reward, ended) == (row["next_state"], float(row["reward"]), row.get("ended") == "1")
            if ended or cut_off:
                break


@pairs(SOME_PAIRS)
def test_a_replay_gives_the_run_s_table_without_its_code(task, learner):
    outcome = start_run(run_settings(given_for(task, learner)), "run")
    shutil.rmtree("run/code", ignore_errors=True)
    recording = open_recording("run")
    assert list(recording.steps()) and recording.trial.table().rows == outcome.trial.table().rows
    assert recording.trial.table().lessons == outcome.trial.table().lessons
    assert recording.trial.scores()["total_reward"] == pytest.approx(outcome.summary["total_reward"])


@pytest.mark.parametrize("task", ALL_TASKS, ids=lambda name: Path(name).stem)
def test_the_textbook_learner_gives_exactly_q_s_run(task):
    its_constants = {"alpha": 0.1, "gamma": 0.9, "initial_q": 10, "epsilon_start": 0.1}
    for name, learner in (("file", str(FILES["learner"])), ("q", "q")):
        start_run(run_settings({**given_for(task, learner), **its_constants}), name)
    for file in ("steps.csv", "q_table.csv"):  # shake's rows begin with the learner's name
        assert Path("file", file).read_bytes().replace(b"learner.py,", b"q,") == Path("q", file).read_bytes()
