"""Folders as a released version wrote them. They are never remade: every later version must open them as they are.

Each run was interrupted, so that it can be resumed.
"""

import json
import shutil
from pathlib import Path

import pytest

from brain.console.recordings import open_recording
from brain.report import write_report
from brain.session import resume_run, start_run
from brain.store.q_table import read_table
from brain.study.conduct import run_study
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment, read_experiment
from brain.tasks import run_settings, with_deployed
from hw.support.cli import read_settings_file
from robot import roster
from robot.keys import read_key
from tests.helpers import ROOT
from tests.rigs import rows_of

STORED = ROOT / "tests/stored"


def copy_of(name):
    """Of its whole format, since one folder may start from another's table. Returns the folder's own name."""
    shutil.copytree((STORED / name).parent, ".", dirs_exist_ok=True)
    return Path(name).name


def each_with(pattern):
    names = sorted(path.parent.relative_to(STORED).as_posix() for path in STORED.glob("*/" + pattern))
    return pytest.mark.parametrize("name", names)


def summary_in(folder):
    return json.loads(Path(folder, "summary.json").read_bytes())


@each_with("*/checkpoint.jsonl")
def test_an_interrupted_run_goes_on_from_where_it_was(name):
    folder = copy_of(name)
    logged = rows_of(f"{folder}/steps.csv")
    assert resume_run(folder, {}).summary["finished"]
    assert rows_of(f"{folder}/steps.csv")[: len(logged)] == logged != []
    assert None not in rows_of(f"{folder}/steps.csv")[-1], "a row is wider than its header"


@each_with("*/checkpoint.jsonl")
def test_a_checkpoint_gives_the_table_and_the_points_that_were_saved_with_it(name):
    folder = copy_of(name)
    before, table = summary_in(folder), Path(folder, "q_table.csv")
    length = {unit: before[unit] for unit in ("steps", "episodes") if unit in before}
    if not (table.exists() and all(length.values())):
        return
    saved = rows_of(table)
    after = resume_run(folder, length).summary
    assert after["total_reward"] == pytest.approx(before["total_reward"])
    is_learned_again = before["learner"] in ("cq-bayes", "q-replay") or before["task"] == "racer"  # by today's rules
    if "frozen" in name or not is_learned_again:
        assert rows_of(table) == saved


@pytest.mark.parametrize("name", ["2/line", "3/avoid", "3/crawl", "3/line"])
def test_q_replay_goes_on_from_the_values_and_the_tries_of_an_earlier_release(name):
    folder = copy_of(f"format-{name}")
    checkpoint = Path(folder, "checkpoint.jsonl")
    snapshot = checkpoint.read_bytes().splitlines(keepends=True)[0]
    checkpoint.write_bytes(snapshot)
    saved = json.loads(snapshot)["trial"]
    agent = resume_run(folder, {"steps": saved["totals.steps"] + 1}).trial.run.agent
    assert sum(now != pytest.approx(then) for now, then in zip(agent.q, saved["agent.q"])) == 1
    assert sum(agent.memory.singles.counts) == sum(saved["agent.memory.counts"]) + 1


@pytest.mark.parametrize("name", ["avoid", "crawl", "line", "maze"])
def test_both_of_q_replay_s_models_go_on_from_the_one_of_format_4(name):
    folder = copy_of(f"format-4/{name}")
    checkpoint = Path(folder, "checkpoint.jsonl")
    snapshot = checkpoint.read_bytes().splitlines(keepends=True)[0]
    checkpoint.write_bytes(snapshot)
    saved = json.loads(snapshot)["trial"]
    agent = resume_run(folder, {"steps": saved["totals.steps"]}).trial.run.agent
    assert agent.q == saved["agent.q"]
    for model in (agent.memory.singles, agent.memory.stretches):
        assert model.counts == saved["agent.memory.model.counts"]
        assert model.weights == saved["agent.memory.model.weights"]


def test_a_run_of_an_earlier_release_says_that_it_goes_on_under_today_s_rules(capsys):
    shutil.copytree(STORED / "format-2/avoid", "earlier")
    resume_run("earlier", {})
    assert "earlier was begun by Tandem 0.2.0. It goes on under the rules of" in capsys.readouterr().err


def test_a_file_s_variables_and_memory_go_on():
    """Its reward spells out its count of steps, the size of a set, and its memory's count of turns."""
    folder = copy_of("format-3/task-file")
    resume_run(folder, {})
    rows = rows_of(f"{folder}/steps.csv")
    turns = sum(row["action"] == "spin" for row in rows)
    assert float(rows[-1]["reward"]) == pytest.approx(80 + 50 / 100 + turns / 10000, abs=2e-6)


@pytest.mark.parametrize("name", ["1/avoid", "1/shake", "1/dyna-q", "1/from-policy", "2/crawl", "2/line", "3/frozen"])
def test_its_settings_make_a_run_with_the_same_states_and_actions(name):
    folder = copy_of(f"format-{name}")
    table = start_run(run_settings(read_settings_file(f"{folder}/settings.json")), "again").trial.table()
    stored = rows_of(f"{folder}/q_table.csv")
    assert (list(table.states), ["state", *table.actions]) == ([row["state"] for row in stored], list(stored[0]))


def test_what_a_stored_run_derived_is_derived_again():
    settings = run_settings({**read_settings_file(STORED / "format-1/dyna-q/settings.json"), "learner": "q"})
    assert (settings["epsilon_start"], settings["initial_q"], settings["step_s"]) == (1.0, 0.0, 0.3)


@pytest.mark.parametrize(
    "name",
    [
        "1/unfinished-sweep",
        "1/unfinished-shake-sweep",
        "2/unfinished-sweep",
        pytest.param("2/line-sweep", marks=pytest.mark.slow),
        "3/unfinished-sweep",
        "4/unfinished-sweep",
        "5/unfinished-sweep",
    ],
)
def test_an_interrupted_sweep_keeps_its_runs_and_makes_the_rest(name):
    folder = copy_of(f"format-{name}")
    done = rows_of(f"{folder}/results.csv")
    assert run_sweep(Experiment(read_experiment(folder)), folder)["runs"] == 4
    assert rows_of(f"{folder}/results.csv")[: len(done)] == done
    assert done or name == "2/line-sweep", "only that one was stopped before its first run"


@pytest.mark.parametrize(
    "name",
    ["1/avoid", "2/avoid", "3/avoid", "3/pretrained", "4/avoid", "4/teleop", "4/pretrained", "5/avoid", "5/taught"],
)
def test_a_stored_table_drives(name):
    folder = copy_of(f"format-{name}")
    start_run(run_settings({"policy": folder, "frozen": True, "steps": 5}), "driven")
    assert rows_of("driven/q_table.csv") == rows_of(f"{folder}/q_table.csv")


def test_a_stored_table_of_line_brings_the_speeds_that_it_was_found_with():
    folder = copy_of("format-2/line-pretrained")
    start_run(run_settings({"task": "line", "policy": folder, "seed": 5, "steps": 20}), "onwards")
    assert run_settings({"task": "line", "policy": "onwards"})["speed"] == 265


@pytest.mark.parametrize("task, name", [("racer", "racer-pretrained"), ("line", "line")])
def test_a_stored_table_of_a_line_follower_drives(task, name):
    folder = copy_of(f"format-5/{name}")
    start_run(run_settings({"task": task, "policy": folder, "frozen": True, "steps": 5}), "driven")
    assert rows_of("driven/q_table.csv") == rows_of(f"{folder}/q_table.csv")


def test_a_stored_sweep_and_run_are_compared():
    resume_run(copy_of("format-1/avoid"), {})
    assert "5 runs" in Path(write_report(["sweep", "avoid"])).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name",
    ["1/cq-lambda", "1/dock", "1/teleop", "1/plan", "1/assist", "2/task-file", "3/line", "3/pretrained", "4/teleop"],
)
def test_a_stored_folder_gets_its_report(name):
    assert "<table>" in Path(write_report([copy_of(f"format-{name}")])).read_text(encoding="utf-8")


@each_with("*/checkpoint.jsonl")
def test_a_stored_run_is_replayed(name):
    folder = copy_of(name)
    recording = open_recording(folder)
    assert len(list(recording.steps())) >= recording.trial.done
    assert recording.moves == len(rows_of(f"{folder}/steps.csv"))
    assert recording.trial.scores().get("total_reward") == pytest.approx(summary_in(folder).get("total_reward"))


@pytest.mark.parametrize("name", ["2/avoid", "2/crawl", "2/line", "2/task-file", "3/avoid", "3/crawl", "3/line"])
def test_a_replay_of_an_earlier_q_replay_shows_the_table_that_it_had(name):
    folder = copy_of(f"format-{name}")
    recording = open_recording(folder)
    list(recording.steps())
    assert recording.trial.table().rows == read_table(folder).rows


def test_a_stored_lesson_is_replayed_to_the_table_that_it_taught():
    folder = copy_of("format-4/teleop")
    recording = open_recording(folder)
    list(recording.steps())
    assert recording.trial.done == summary_in(folder)["steps"]
    assert recording.trial.table().rows == read_table(folder).rows


def test_a_stored_study_takes_another_participant_and_keeps_its_clock_times_apart():
    folder = copy_of("format-4/study")
    stored, given = rows_of(f"{folder}/episodes.csv"), read_experiment(folder)
    assert run_study({**given, "study": {**given["study"], "participants": 2}}, folder)["finished"] == 2
    assert rows_of(f"{folder}/episodes-yours-1.csv") == stored
    kept = [name for name in stored[0] if name not in ("began_at", "ended_at")]
    again = rows_of(f"{folder}/episodes.csv")[: len(stored)]
    assert [[row[name] for name in kept] for row in again] == [[row[name] for name in kept] for row in stored]


def test_a_stored_robot_is_known_with_its_key_and_settings():
    copy_of("format-1/config")
    assert roster.find("rex").address == "ev3dev.local:18861"
    assert read_key(roster.key_path("rex")) == b"a-sample-key-that-opens-no-robot"
    assert run_settings(with_deployed({}, "rex"), "ev3")["sensor"] == "ultrasonic"


@pytest.mark.parametrize("lost_mm", [100, 10_000])
def test_a_journal_is_followed_where_today_s_rules_would_end_an_episode_elsewhere(lost_mm):
    folder = copy_of("format-5/racer")
    record, logged = Path(folder, "settings.json"), rows_of(f"{folder}/steps.csv")
    record.write_text(json.dumps({**json.loads(record.read_bytes()), "lost_mm": lost_mm}), encoding="utf-8")
    assert resume_run(folder, {"steps": len(logged) + 1}).summary["finished"]
    assert rows_of(f"{folder}/steps.csv")[:-1] == logged
