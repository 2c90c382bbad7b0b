"""--policy with several runs, or a folder of them: the learner starts from all their steps."""

import shutil
from pathlib import Path

import pytest

from brain.console.recordings import open_recording
from brain.new import examples
from brain.session import start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.tasks import run_settings
from hw.support.errors import UserError
from tests.helpers import summary_of
from tests.rigs import rows_of

PARK = examples()["park"]


def run(out, **given):
    return start_run(run_settings({"seed": 1, "steps": 100, **given}), out)


def table_from(policy, **given):
    outcome = run(None, policy=policy, frozen=True, steps=1, **given)
    return outcome.trial.table().rows


@pytest.mark.parametrize("task", ["avoid", str(PARK), "gymnasium:FrozenLake-v1"], ids=lambda task: Path(task).stem)
def test_one_run_s_steps_teach_what_they_taught_that_run(task):
    own = run("class/one", task=task, learner="q", steps=400).trial.table().rows
    assert table_from("class", task=task, learner="q") == own


def test_the_steps_of_any_learner_or_rule_count_and_each_run_counts_once():
    for learner in ("random", "rule", "sarsa"):
        run(f"class/{learner}", learner=learner)
    words = "--policy", "class", "--policy", "class/rule", "--steps", 1, "--set", "report=false", "--out", "all"
    summary_of("brain.run", *words)
    assert sum(open_recording("all").trial.run.agent.tries) == 300


def test_a_sweep_of_them_gives_what_a_run_gives():
    for seed in (2, 3):
        run(f"class/{seed}", seed=seed, learner="random", speed_mm_s=200)
    given = {"policy": ["class/2", "class/3"], "steps": 100, "seed": 1}
    vary = {"learner": ["q-replay", "sarsa"]}
    run_sweep(Experiment({**given, "runs": 1, "report": False, "vary": vary}), "sweep", cores=1)
    for row in rows_of("sweep/results.csv"):
        outcome = run(row["learner"], **given, learner=row["learner"])
        assert float(row["total_reward"]) == outcome.summary["total_reward"]
        assert outcome.trial.settings["speed_mm_s"] == 200


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"task": "line"}, "class/b is a run of the task line.py|class/b is a run of the task line,"),
        ({"task": "edited/park.py"}, "class/b is a run of another version of park.py"),
        ({"task": "park.py", "crash": -1}, "class/b was run with crash = -1"),
        ({"task": "park.py", "sensor": "ultrasonic"}, "class/b was run with sensor = ultrasonic"),
    ],
)
def test_the_logs_of_another_task_are_refused_by_name(other, message):
    shutil.copy(PARK, "park.py")
    Path("edited").mkdir()
    Path("edited/park.py").write_text(PARK.read_text("utf-8").replace("else -1", "else 0"), "utf-8")
    run("class/a", task="park.py")
    run("class/b", **other)
    with pytest.raises(UserError, match=message):
        run("all", task="park.py", policy="class")
    assert not Path("all").exists()


def test_another_arena_or_learner_is_the_same_task():
    run("class/a", task="line", gamma=0.5, steps=50)
    run("class/b", task="line", arena="posts", learner="q", steps=70)
    assert sum(run("all", task="line", policy="class", steps=1).trial.run.agent.tries) == 121
