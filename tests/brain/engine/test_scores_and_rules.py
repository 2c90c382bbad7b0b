"""A task's own scores and time limit, and hand-written rules beside learners."""

import json
from pathlib import Path

import gymnasium
import pytest

from brain.console.recordings import open_recording
from brain.new import examples
from brain.session import resume_run, start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.sweep.workers import slow_because
from brain.tasks import run_settings
from deploy.bundle import write_bundle
from hw.support.errors import UserError
from tests.brick import PYTHON35, needs_python35, stock_libraries
from tests.helpers import command
from tests.rigs import rows_of

PARK = str(examples()["park"])
TASK = """STATES = ["near", "far"]
ACTIONS = [("forward", 300, 300), ("spin", -150, 150)]
EPISODE_STEPS = 7
SCORES = {"spins": "fewer", "metres": "more", "collisions": "fewer"}
def state(step):
    return "near" if step.distance_cm < 25 else "far"
def spins(step):
    return step.action == "spin"
def metres(step):
    return step.left_mm / 1000
def reward(step):
    return 1
"""
RULE = """EVERY = 3
MEMORY = {"calls": 0}
def policy(step):
    step.memory["calls"] += 1
    return "spin" if step.state == "near" or step.memory["calls"] % EVERY == 0 else "forward"
"""


def write(text, name="mine.py"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def run(out="run", **given):
    return start_run(run_settings({"seed": 1, "steps": 100, **given}), out)


def test_own_scores_are_summed_logged_printed_and_replayed():
    outcome, rows = run(task=write(TASK)), rows_of("run/steps.csv")
    assert outcome.summary["spins"] == sum(row["action"] == "spin" for row in rows) > 0
    assert outcome.summary["metres"] == pytest.approx(sum(float(row["metres"]) for row in rows))
    assert "Spins" in outcome.trial.describe()
    assert "Metres travelled" not in outcome.trial.describe()
    recording = open_recording("run")
    list(recording.steps())
    assert recording.trial.scores()["spins"] == outcome.summary["spins"]


def test_a_time_limit_starts_the_robot_again_but_is_no_ending():
    outcome = run(task=write(TASK), learner="q", alpha=1, gamma=0.5, steps=700)
    assert [row["cut_off"] for row in rows_of("run/steps.csv")] == list("0000001" * 100)
    assert outcome.summary["time_outs"] == 100
    assert outcome.trial.table().rows[1] == pytest.approx([2, 2])
    with gymnasium.make("brain.gym:Tandem/Task-v0", task="mine.py") as env:
        env.reset(seed=1)
        assert [env.step(1)[2:4] for _ in range(7)] == [(False, False)] * 6 + [(False, True)]


def test_only_a_task_that_asks_for_travel_is_driven_again_after_its_run():
    write(TASK.replace("return 1\n", "print('rewarded')\n    return 1\n"))
    done = command("brain.run", "--task", "mine.py", "--steps", 10, "--set", "report=false", "--out", "run")
    assert done.stdout.count("rewarded") == 10
    assert "test_drive" not in json.loads(Path("run/summary.json").read_bytes())


@pytest.mark.usefixtures("compiling")
@pytest.mark.slow
def test_a_rule_and_a_learner_stand_in_one_compiled_sweep_whose_rows_are_single_runs():
    given = {"task": write(TASK), "steps": 100, "seed": 1}
    vary = {"learner": ["q", write(RULE, "mind.py")], "every": [2, 5]}
    experiment = Experiment({**given, "runs": 1, "report": False, "log_steps": True, "vary": vary})
    assert slow_because(experiment) == ""
    run_sweep(experiment, "sweep")
    for number, row in enumerate(rows_of("sweep/results.csv")):
        every = {"every": int(row["every"])} if row["learner"] == "mind.py" else {}
        summary = run(f"run{number}", **given, learner=row["learner"], **every).summary
        assert (float(row["spins"]), float(row["metres"])) == (summary["spins"], summary["metres"])
    last = rows_of(f"run{number}/steps.csv")
    assert [{name: row[name] for name in last[0]} for row in rows_of("sweep/steps.csv")[-100:]] == last


def test_a_rule_resumes_and_is_replayed_and_leaves_no_table():
    parts = {"task": write(TASK), "learner": write(RULE, "mind.py")}
    run("whole", **parts)
    run("halves", **parts, steps=40)
    resume_run("halves", {"steps": 100})
    assert rows_of("halves/steps.csv") == rows_of("whole/steps.csv")
    assert not Path("whole/q_table.csv").exists()
    assert sum(step.command[0] == "flow" for step, _ in open_recording("whole").steps()) == 100


@pytest.mark.parametrize("task", ["avoid", "line", "crawl", PARK], ids=lambda task: Path(task).stem)
def test_a_shipped_rule_is_as_good_as_a_table_that_has_learned(task):
    def late_points(learner):
        run(learner, task=task, learner=learner, steps=2000)
        return sum(float(row["reward"]) for row in rows_of(f"{learner}/steps.csv")[1000:])

    assert late_points("rule") > 0.9 * late_points("q")


@pytest.mark.parametrize("learner", ["q", "sarsa", "q-lambda", "dyna-q", "q-replay"])
def test_a_task_with_endings_learns_on_from_a_table(learner):
    run("first", task=PARK, learner="q", steps=1000)
    assert run(task=PARK, learner=learner, policy="first", steps=300).summary["endings"] > 1


@needs_python35
def test_a_brick_runs_a_rule_and_keeps_the_order_of_the_scores(tmp_path):
    write_bundle(stock_libraries(tmp_path / "libraries").parent / "bundle")
    for number, (task, learner) in enumerate([(write(TASK), write(RULE, "mind.py")), ("avoid", "rule")]):
        words = "--task", task, "--learner", learner, "--seed", 1, "--steps", 100, "--out", f"brick{number}"
        done = command("brain.run", *words, python=PYTHON35, env={"PYTHONPATH": "bundle:libraries"})
        assert done.returncode == 0, done.stderr
        run(f"laptop{number}", task=task, learner=learner)
        assert Path(f"brick{number}/steps.csv").read_bytes() == Path(f"laptop{number}/steps.csv").read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('"spins": ', '"spinns": '), "line 4: .*Did you mean spins"),
        (('"spins": "fewer"', '"spins": "best"'), 'line 4: Say whether "more" or "fewer"'),
        (('"spins": ', '"reward": '), "line 4: The name reward is taken"),
        (('"spins": ', '"endings": '), "line 4: The score endings needs ended"),
        (('{"spins": "fewer", "metres": "more", "collisions": "fewer"}', '["spins"]'), "line 4: SCORES names"),
        (("step.left_mm / 1000", "[1]"), "line 10: .*metres"),
    ],
)
def test_a_mistake_in_the_scores_gets_its_line(change, message):
    with pytest.raises(UserError, match=message):
        run(task=write(TASK.replace(*change)))


@pytest.mark.parametrize(
    ("rule", "given", "message"),
    [
        (RULE.replace('"forward"', '"forwrad"'), {}, "line 5: .*Did you mean 'forward'"),
        (RULE.replace('step.state == "near"', "step.light_percent"), {}, "step.light_percent is not read"),
        (RULE, {"policy": "."}, "takes no --policy"),
        (RULE, {"task": "shake"}, "needs a task of states and actions"),
    ],
)
def test_a_mistake_with_a_rule_is_named(rule, given, message):
    with pytest.raises(UserError, match=message):
        start_run(run_settings({"task": write(TASK), "learner": write(rule, "mind.py"), **given}))
