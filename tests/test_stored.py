"""Folders as a released version wrote them. They are never remade: every later version must open them as they are.

Each run was interrupted. ends.json has a hash of each file as that version went on to finish it, and seeds.json the
total reward and the table's hash of some runs of that version.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from brain.console.recordings import open_recording
from brain.report import write_report
from brain.session import resume_run, start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment, read_experiment
from brain.tasks import run_settings, with_deployed
from hw.support.cli import read_settings_file
from robot import roster
from robot.keys import read_key
from tests.helpers import ROOT
from tests.rigs import rows_of

STORED = ROOT / "tests/stored/format-1"
FORMATS = sorted(STORED.parent.iterdir())
AS_IT_WAS = {"motor_lag_s": 0, "thinking_s": 0, "flow": False}


@pytest.fixture(autouse=True)
def stored():
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def each_with(file):
    found = [path.parent for version in FORMATS for path in sorted(version.glob("*/" + file))]
    return pytest.mark.parametrize("original", found, ids=lambda path: f"{path.parent.name}/{path.name}")


def copy_of(original):
    """Its name, and the hashes that its files should end with."""
    shutil.copytree(original, "copy")
    return "copy", json.loads((original.parent / "ends.json").read_bytes()).get(original.name, {})


def hash_of(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]


@each_with("checkpoint.jsonl")
def test_an_interrupted_run_resumes_where_it_was_and_ends_as_it_would_have(original):
    folder, ends = copy_of(original)
    logged = rows_of(f"{folder}/steps.csv")
    assert resume_run(folder, {}).summary["finished"]
    assert rows_of(f"{folder}/steps.csv")[: len(logged)] == logged != []
    assert None not in rows_of(f"{folder}/steps.csv")[-1], "a row is wider than its header"
    assert {name: hash_of(f"{folder}/{name}") for name in ends} == ends


@pytest.mark.parametrize(
    "name", ["1/avoid", "1/shake", "1/dyna-q", "1/sarsa", "1/from-policy", "2/avoid", "2/crawl", "2/line"]
)
def test_its_settings_repeat_a_stored_run(name):
    folder, _ = copy_of(STORED.parent / f"format-{name}")
    start_run(run_settings(read_settings_file(f"{folder}/settings.json")), "again")
    resume_run(folder, {})
    assert hash_of("again/q_table.csv") == hash_of(f"{folder}/q_table.csv")


def test_what_a_stored_run_derived_is_derived_again():
    settings = run_settings({**read_settings_file("dyna-q/settings.json"), "learner": "q"})
    assert (settings["epsilon_start"], settings["initial_q"], settings["step_s"]) == (1.0, 0.0, 0.3)


@pytest.mark.parametrize(
    "name",
    [
        "1/unfinished-sweep",
        "1/unfinished-shake-sweep",
        "2/unfinished-sweep",
        pytest.param("2/line-sweep", marks=pytest.mark.slow),
    ],
)
def test_an_interrupted_sweep_ends_as_it_would_have(name):
    folder, ends = copy_of(STORED.parent / f"format-{name}")
    assert run_sweep(Experiment(read_experiment(folder)), folder)["runs"] == 4
    assert {name: hash_of(f"{folder}/{name}") for name in ends} == ends


@pytest.mark.parametrize(("given", "total_reward", "table"), json.loads((STORED / "seeds.json").read_bytes()))
def test_a_seed_gives_the_run_that_it_gave(given, total_reward, table):
    outcome = start_run(run_settings(given if "task" in given else {**given, **AS_IT_WAS}), "run")
    assert (outcome.summary["total_reward"], hash_of("run/q_table.csv")) == (total_reward, table)


def test_a_stored_table_drives():
    start_run(run_settings({"policy": "avoid", "frozen": True, "steps": 5}), "driven")
    assert rows_of("driven/q_table.csv") == rows_of("avoid/q_table.csv")


def test_a_stored_table_of_line_brings_the_speeds_and_rewards_that_it_was_found_with():
    folder, ends = copy_of(STORED.parent / "format-2/line-pretrained")
    learner_as_it_was = {"replay_every": 1, "lambda_": 0.65}
    start_run(run_settings({"task": "line", "policy": folder, "seed": 5, "steps": 200, **learner_as_it_was}), "onwards")
    onwards = run_settings({"task": "line", "policy": "onwards"})
    assert (onwards["speed"], onwards["lost_points"]) == (265, -12)
    assert {name: hash_of(f"onwards/{name}") for name in ends} == ends


def test_a_stored_sweep_and_run_are_compared():
    resume_run("avoid", {})
    assert "5 runs" in Path(write_report(["sweep", "avoid"])).read_text(encoding="utf-8")


@pytest.mark.parametrize("folder", ["cq-lambda", "dock", "teleop", "plan", "assist"])
def test_a_stored_folder_gets_its_report(folder):
    assert "<table>" in Path(write_report([folder])).read_text(encoding="utf-8")


@pytest.mark.parametrize("folder", ["cq-lambda", "sarsa", "cq-bayes", "dock"])
def test_a_stored_run_is_replayed(folder):
    recording = open_recording(folder)
    assert len(list(recording.steps())) >= recording.trial.done and recording.moves == len(
        rows_of(f"{folder}/steps.csv")
    )
    if folder != "dock":
        assert (
            recording.trial.scores()["total_reward"]
            == json.loads(Path(folder, "summary.json").read_bytes())["total_reward"]
        )


def test_a_stored_robot_is_known_with_its_key_and_settings():
    assert roster.find("rex").address == "ev3dev.local:18861"
    assert read_key(roster.key_path("rex")) == b"a-sample-key-that-opens-no-robot"
    assert run_settings(with_deployed({}, "rex"), "ev3")["sensor"] == "ultrasonic"
