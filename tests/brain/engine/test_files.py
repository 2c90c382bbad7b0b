"""Task and learner files as pupils write them, mistakes included."""

import json
import sys
from pathlib import Path

import pytest

from brain.console.recordings import open_recording
from brain.files.script import Script
from brain.jit.compiler import compile_rule
from brain.report import write_report
from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment, read_experiment
from brain.sweep.workers import slow_because
from brain.tasks import run_settings
from deploy.user_files import for_brick
from hw.support.cli import read_settings_file
from hw.support.errors import UserError
from robot.open import robot_settings
from tests.helpers import command, refusal_of, summary_of
from tests.rigs import rows_of

TASK = '''"""Keep off the walls."""
NEAR = 20
SPEED = 200
HALF = SPEED / 2
STEP_S = 0.2
ARENA = "posts"
STATES = ["near", "far"]
ACTIONS = [("forward", SPEED, SPEED), ("spin", -HALF, HALF)]
def state(step):
    return "near" if step.distance_cm < NEAR else "far"
def reward(step):
    if step.action == "forward":
        return -5 if step.bumped else 1
    return 0
'''
LEARNER = """ALPHA = 0.3
def learn(q, state, action, reward, next_state):
    q[state][action] += ALPHA * (reward + 0.9 * max(q[next_state]) - q[state][action])
"""


def write(text=TASK, *changes, name="mine.py"):
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    Path(name).write_text(text, encoding="utf-8")
    return name


def run(out="run", **given):
    return start_run(run_settings({"seed": 1, "steps": 150, **given}), out)


def test_constants_are_settings_and_what_is_computed_from_them_follows():
    outcome = run(task=write(), speed=101.5, step_s=0.3)
    settings = outcome.trial.settings
    assert outcome.trial.commands == [("flow", 101.5, 101.5, 0.3), ("flow", -50.75, 50.75, 0.3)]
    assert (settings["near"], settings["arena"], "half" in settings) == (20, "posts", False)
    assert robot_settings({"task": "mine.py"})["arena"] == "posts"
    assert run_settings({"task": write(TASK, ("STEP_S = 0.2", "STEP_S = 50 / SPEED")), "speed": 100})["step_s"] == 0.5


def test_a_file_may_hold_its_learner_and_be_saved_by_any_editor():
    Path("both.py").write_bytes(b"\xef\xbb\xbf" + (TASK + LEARNER).replace("\n", "\r\n").encode())
    both, apart = run("both", task="both.py"), run("apart", task=write(), learner=write(LEARNER, name="mind.py"))
    assert both.summary["learner"] == "both.py" and both.trial.table() == apart.trial.table()


@pytest.mark.parametrize(
    ("change", "line", "fix"),
    [
        (("step.bumped", "step.bumpd"), 13, "Did you mean step.bumped?"),
        (('else "far"', 'else "fra"'), 10, "Did you mean 'far'?"),
        (('else "far"', "else 2"), 10, "from 0 to 1"),
        (('== "forward"', '== "foward"'), 12, "Did you mean 'forward'?"),
        (('== "forward"', "== 0"), 12, "like 'forward'"),
        (("    return 0\n", ""), 12, "reward gave None"),
        (("return 0", 'return float("nan")'), 14, "reward gave nan"),
        (("return 0", 'return "0"'), 14, "must be a number"),
        (("return 0", "return 1 / (NEAR - 20)"), 14, "divides by zero"),
        (("return 0", "return NEER"), 14, "Did you mean NEAR?"),
        (("return 0", "return bumped"), 14, "Did you mean step.bumped?"),
        (("return 0", 'return step.memory["turns"]'), 14, "listed in MEMORY"),
        (("return 0", "step.state = 1"), 14, "step cannot be changed"),
        (("return 0", "raise SystemExit"), 14, "SystemExit"),
        (("SPEED = 200", "SPEED = 900"), 8, "limit of"),
        (("-HALF, HALF", "HALF"), 8, "needs two speeds"),
        (('"spin"', '"Forward"'), 8, "taken already"),
        (("def reward(step):", "def reward(step)"), 11, "Python cannot read this"),
        (("def reward(step):", "def reward():"), 11, "def reward(step):"),
        (("def reward(", "def rewards("), None, "Rename rewards"),
        (("STATES", "STATE"), None, "Rename STATE"),
        (("STEP_S = 0.2", "STEP_S = 20"), 5, "step_s must be a number"),
        (("STEP_S = 0.2", 'BACKEND = "ev3"'), 5, "cannot set BACKEND"),
        (("STEP_S = 0.2", 'BLUETOOTH = "COM5"'), 5, "cannot set BLUETOOTH"),
        (("NEAR = 20", "import nothing_of_the_kind"), 2, "not here"),
    ],
)
def test_a_mistake_in_a_task_gets_its_line_and_the_likely_fix(change, line, fix):
    with pytest.raises(UserError) as refusal:
        run(task=write(TASK, change), learner="random")
    assert str(refusal.value).startswith(f"mine.py, line {line}: " if line else "mine.py: ")
    assert fix in str(refusal.value)


@pytest.mark.usefixtures("compiling")
def test_a_mistake_that_only_a_compiled_run_meets_gets_the_same_line():
    late = ("q[next_state]", "q[next_state + (99 if q[state][action] > 6 else 0)]")
    write(LEARNER, late)
    assert slow_because(Experiment({"learner": "mine.py", "seed": 1})) == ""
    Path("e.toml").write_text('learner = "mine.py"\nruns = 100\nseed = 1\n', encoding="utf-8")
    done = command("brain.sweep", "e.toml")
    assert done.returncode == 2 and done.stderr.splitlines()[-1].startswith("mine.py, line 3: There is no such row")


@pytest.mark.parametrize(
    ("change", "fix"),
    [(("q[state][action] +=", "return"), "is not used"), (("+= ALPHA", "+= 1e300"), "not a finite number")],
)
def test_a_learner_that_spoils_the_table_is_told(change, fix):
    with pytest.raises(UserError, match=f"mine.py, line 2: .*{fix}"):
        run(learner=write(LEARNER, change))


def test_what_nothing_uses_is_pointed_out():
    write(TASK + "EPSILON_STRAT = 0.5\ndef endd(step):\n    return True\n")
    said = command("brain.run", "--task", "mine.py", "--steps", 5, "--set", "report=false").stderr
    assert "line 15: Nothing uses EPSILON_STRAT. Did you mean EPSILON_START?" in said
    assert "line 16: Nothing uses endd. Did you mean ended?" in said and len(said.splitlines()) == 2


def test_any_python_is_swept_on_every_core_with_one_line_saying_why_it_is_slow():
    write(TASK, ('step.action == "forward"', 'step.action.startswith("for") and {"a": 1}["a"]'), name="odd.py")
    Path("e.toml").write_text('task = "odd.py"\nruns = 3\nsteps = 150\nseed = 1\nreport = false', encoding="utf-8")
    done = command("brain.sweep", "e.toml", "--out", "sweep", "--jobs", 2)
    assert done.returncode == 0 and "not compiled" in done.stderr and "odd.py, line 12" in done.stderr
    assert float(rows_of("sweep/results.csv")[0]["total_reward"]) == run(task=write()).summary["total_reward"]


def test_a_file_s_own_variables_survive_a_resume_and_do_not_leak_between_swept_runs():
    variables = "import collections, random\ncount = 0\nseen = set()\nvisits = collections.Counter()\n"
    noting = "    global count\n    count += 1\n    seen.add(count % 50)\n    visits[step.state, count % 3] += 1\n"
    points = "    return random.random() - (count + len(seen) + max(visits.values())) / 100"
    write(TASK + variables, ("    return 0", noting + points))

    class Interrupter(Operator):
        def after_step(self, step):
            if self.trial.done == 70:
                raise KeyboardInterrupt

    total = run("unbroken", task="mine.py", seed=2).summary["total_reward"]
    run(task="mine.py", seed=2, steps=40)
    resume_run("run", {"steps": 150}, operator=Interrupter())
    assert resume_run("run", {}).summary["total_reward"] == total
    run_sweep(Experiment({"task": "mine.py", "runs": 2, "steps": 150, "seed": 1, "report": False}), "sweep", cores=1)
    assert float(rows_of("sweep/results.csv")[1]["total_reward"]) == total


@pytest.mark.parametrize(
    ("imports", "draw"), [("import numpy as np", "np.random.rand()"), ("from numpy.random import rand", "rand()")]
)
def test_the_seed_seeds_numpy_too(imports, draw):
    write(f"{TASK}{imports}\n", ("    return 0", f"    return {draw}"))
    totals = [run(f"run{n}", task="mine.py", seed=2).summary["total_reward"] for n in range(2)]
    assert totals[0] == totals[1]


def test_a_variable_that_cannot_be_saved_is_named_on_resuming(capsys):
    run(task=write(TASK + "odd = (each for each in [1])\n"), steps=5)
    assert resume_run("run", {"steps": 6}).summary["finished"] and "odd cannot be saved" in capsys.readouterr().err


def test_reading_a_file_works_out_sums_but_builds_nothing_large():
    text = 'A = -1 / 4\nB = "oval"\nC = "x" * 99999\nD = 9 ** 9 ** 9\nE = 1 << 99999\nF = 1 / 0\n'
    assert Script("mine.py", text).literals == {"A": -0.25, "B": "oval"}


def test_a_learner_file_cannot_lift_an_arm_s_limit():
    with pytest.raises(UserError, match="cannot set MAX_ARM_SPEED_MM_S"):
        run_settings({"task": "shake", "learner": write(LEARNER + "MAX_ARM_SPEED_MM_S = 1500\n")})


@pytest.mark.usefixtures("compiling")
def test_constants_and_learner_files_are_varied_with_one_compiled_loop_each():
    from brain.engine.simulator import _compiled_loop

    write(LEARNER + "BOLD = 1\n", ("+= ALPHA", "+= BOLD * ALPHA"), name="mind.py")
    given = {"task": write(), "runs": 1, "steps": 150, "seed": 1, "report": False}
    before = _compiled_loop.cache_info().currsize
    run_sweep(Experiment({**given, "learner": "mind.py", "vary": {"near": [15, 30], "bold": [1, 2]}}), "sweep")
    assert _compiled_loop.cache_info().currsize == before + 1
    for number, row in enumerate(rows_of("sweep/results.csv")):
        single = run(f"run{number}", task="mine.py", learner="mind.py", near=int(row["near"]), bold=int(row["bold"]))
        assert float(row["total_reward"]) == single.summary["total_reward"]
    mixed = Experiment({**given, "bold": 2, "vary": {"learner": ["q", "mind.py"]}})
    assert [each.get("bold") for each in mixed.conditions] == [None, 2]
    Path("mine.py").unlink()
    assert Experiment(read_experiment("sweep")).conditions[0]["near"] == 15


def test_a_changed_constant_that_a_rule_imports_is_compiled_anew():
    Path("user.py").write_text(
        "import limits\nfrom limits import LOW\nfrom brain.jit.compiler import compile_rule\n"
        "def total():\n    return LOW + limits.HIGH\n",
        encoding="utf-8",
    )
    sys.path.insert(0, ".")
    try:
        for low, high in ((1, 20), (200, 20), (200, 4000)):
            Path("limits.py").write_text(f"LOW, HIGH = {low}, {high}\n", encoding="utf-8")
            assert compile_rule(__import__("user").total)() == low + high
            del sys.modules["user"], sys.modules["limits"]
    finally:
        sys.path.remove(".")


def test_only_the_options_that_name_a_file_and_resume_run_its_code():
    write(TASK + "open('ran', 'w').close()\n")
    summary_of("brain.run", "--task", "mine.py", "--steps", 20, "--out", "run", "--set", "report=false")
    Path("mine.py").unlink()
    Path("ran").unlink()
    assert "Keep off the walls" in write_report(["run"]).read_text(encoding="utf-8")
    assert len(list(open_recording("run").steps())) == 20
    assert "name it with --task" in refusal_of("brain.run", "--config", "run/settings.json")
    assert "other states" in refusal_of("brain.run", "--policy", "run")
    assert not Path("ran").exists()
    done = command("brain.run", "--resume", "run", "--steps", 30)
    assert done.returncode == 0 and "Running the code in run/code/mine.py" in done.stderr and Path("ran").exists()


def test_an_edited_file_outranks_what_an_earlier_run_took_from_it():
    run(task=write(), speed=150)
    write(TASK, ("NEAR = 20", "NEAR = 33"))
    for given in (read_settings_file("run/settings.json"), {"policy": "run"}):
        settings = run_settings({**given, "task": "mine.py"})
        assert (settings["near"], settings["speed"]) == (33, 150)


def test_an_example_is_copied_and_nothing_is_overwritten():
    assert {"task", "learner"} <= set(summary_of("brain.new"))
    assert "--task my_task.py" in Path(summary_of("brain.new", "task")["file"]).read_text(encoding="utf-8")
    assert "there already" in refusal_of("brain.new", "task")
    assert "would hide" in refusal_of("brain.new", "task", "robot.py")


def test_a_brick_gets_newer_syntax_rewritten_on_the_same_lines_or_a_refusal():
    text = 'N = 1_000\nA = (f"é{N}"\n     f"{N:>6}")\nB = "é" + f"{A!r}"\n'
    lowered, before, after = for_brick(Script("mine.py", text), ()), {}, {}
    exec(text, before)
    exec(lowered, after)
    assert after["B"] == before["B"] and lowered.splitlines()[3].startswith("B =") and 'f"' not in lowered
    for line, lack in [("import numpy", "numpy"), ("x = (y := 1)", ":="), ("x = math.tau", "math.tau")]:
        with pytest.raises(UserError, match=f"mine.py, line 2: A brick's Python 3.5 has no {lack}"):
            for_brick(Script("mine.py", "import math\n" + line), ())


def test_the_settings_file_does_not_hold_the_code():
    run(task=write())
    assert Path("run/code/mine.py").read_text(encoding="utf-8") == TASK
    assert "sources" not in json.loads(Path("run/settings.json").read_bytes())


def test_a_learner_s_own_discount_replaces_the_task_s(capsys):
    Path("patient.py").write_text(
        "GAMMA = 0.97\ndef learn(q, state, action, reward, next_state): pass\n", encoding="utf-8"
    )
    Path("hasty.py").write_text(TASK + "GAMMA = 0.5\n", encoding="utf-8")
    assert run_settings({"task": "crawl", "learner": "patient.py"})["gamma"] == 0.97
    assert "replaces" not in capsys.readouterr().err
    assert run_settings({"task": "hasty.py", "learner": "patient.py"})["gamma"] == 0.97
    assert "GAMMA in patient.py replaces that in hasty.py" in capsys.readouterr().err
