import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from brain.new import examples
from brain.report import write_report
from brain.runs.operator import Operator
from brain.session import start_run
from brain.sweep import on_robot
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment, read_experiment
from brain.tasks import run_settings
from hw.support.cli import read_settings_file
from hw.support.errors import UserError
from tests.helpers import background, refusal_of, summary_of
from tests.rigs import guard_for, rows_of, serving, wait_until

SMALL = {"runs": 3, "seed": 5, "steps": 300, "report": False}


def same_cells(first, second):
    """Equal row by row, whichever way the numbers are spelled and however ties were rounded."""
    assert len(first) == len(second) > 0
    for a, b in zip(first, second):
        for name, cell in a.items():
            assert cell == b[name] or float(cell) == pytest.approx(
                float(b[name]), abs=0.11 if name.endswith(("_mm", "_deg")) else 0
            )


@pytest.mark.parametrize(
    "vary",
    [
        {"learner": ["q", "dyna-q"], "sensor": ["ir", "ultrasonic"]},
        {"learner": ["cq-lambda"], "memory": ["reading", "echo"], "arena": ["posts"]},
    ],
)
@pytest.mark.usefixtures("compiling")
def test_a_compiled_run_is_the_run_that_brain_run_makes(vary):
    run_sweep(Experiment({**SMALL, "log_steps": True, "vary": vary}), "sweep")
    steps = rows_of("sweep/steps.csv")
    for number, row in enumerate(rows_of("sweep/results.csv")):
        own = {name: row[name] for name in vary}
        given = {**read_settings_file("sweep/settings.json"), **own, "seed": int(row["seed"])}
        summary = start_run(run_settings(given), f"run{number}").summary
        assert all(summary[name] == float(row[name]) for name in ("total_reward", "mean_reward_last_100", "collisions"))
        same_cells(rows_of(f"run{number}/steps.csv"), steps[300 * number : 300 * (number + 1)])


@pytest.mark.parametrize(("learner", "moves_per_plan"), [("cq-lambda", 1), ("cq-lambda", 0), ("cq-bayes", 0)])
@pytest.mark.usefixtures("compiling")
def test_so_is_a_compiled_shake(learner, moves_per_plan):
    given = {"task": "shake", "learner": learner, "moves_per_plan": moves_per_plan, "episodes": 25, "seed": 5}
    given.update(report=False, success_reward_threshold_R=60)
    run_sweep(Experiment({**given, "runs": 1}), "sweep")
    start_run(run_settings(given), "run")
    for name in ("steps.csv", "episodes.csv", "interventions.csv"):
        same_cells(rows_of(f"run/{name}"), rows_of(f"sweep/{name}"))


def test_results_do_not_depend_on_the_number_of_workers():
    experiment = Experiment({**SMALL, "runs": 400, "vary": {"alpha": [0.1, 0.5]}})
    for cores in (1, 3):
        run_sweep(experiment, f"on{cores}", cores)
    assert all(
        Path("on1", name).read_bytes() == Path("on3", name).read_bytes() for name in ("results.csv", "curves.csv")
    )


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_keeps_its_runs_and_goes_on(ending):
    Path("e.toml").write_text("runs = 800\nreport = false\n", encoding="utf-8")
    sweep = sys.executable, "-m", "brain.sweep", "e.toml", "--out", "cut", "--jobs", 1
    with background(*sweep, stderr=subprocess.PIPE) as process:
        wait_until(lambda: Path("cut/results.csv").stat().st_size > 1000, 200)
        process.send_signal(ending)
        assert "Traceback" not in process.communicate()[1]
    kept = Path("cut/results.csv").read_bytes()
    assert "another, unfinished sweep" in refusal_of("brain.sweep", "e.toml", "--out", "cut", "--runs", 9)
    seed = summary_of("brain.sweep", "cut")["seed"]
    run_sweep(Experiment({**read_experiment("e.toml"), "seed": seed}), "whole")
    assert Path("cut/results.csv").read_bytes() == Path("whole/results.csv").read_bytes()
    assert Path("cut/results.csv").read_bytes().startswith(kept)
    assert "never overwritten" in refusal_of("brain.sweep", "e.toml", "--out", "cut")


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_results():
    distributed = pytest.importorskip("distributed")
    shutil.copy(examples()["task"], "mine.py")
    run_sweep(
        Experiment({**SMALL, "task": "mine.py", "vary": {"near": [15, 25]}, "steps": 2000, "runs": 1200}), "local"
    )
    Path("mine.py").unlink()  # so the workers can only have it from the sweep
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=0, **local) as cluster, distributed.Client(cluster) as client:
        worker = (sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--nthreads", 1)
        worker += ("--no-nanny", "--no-dashboard", "--host", "127.0.0.1")
        with background(*worker) as doomed, background(*worker):
            client.wait_for_workers(2, timeout=200)
            sweep = (
                sys.executable,
                "-m",
                "brain.sweep",
                "local",
                "--out",
                "far",
                "--scheduler",
                cluster.scheduler_address,
            )
            with background(*sweep) as process:
                wait_until(lambda: all(client.processing().values()), 200)
                doomed.kill()
                assert process.wait() == 0
    assert Path("far/results.csv").read_bytes() == Path("local/results.csv").read_bytes()


def test_on_a_real_robot_runs_are_shuffled_and_wait_for_the_person(monkeypatch):
    instructions, guard = [], guard_for()
    guard.settings["backend"] = "ev3"  # a simulator that passes for real
    monkeypatch.setattr(Operator, "confirm", lambda self, instruction: instructions.append(instruction))
    given = {**SMALL, "steps": 60, "vary": {"alpha": [0.1, 0.3, 0.5]}}
    with serving(guard) as address:
        run_sweep(Experiment(given, "ev3"), "robot", host=address)
    run_sweep(Experiment(given), "compiled")
    on_floor, compiled = rows_of("robot/results.csv"), rows_of("compiled/results.csv")
    for row in compiled:
        row["floor_covered"] = ""  # nobody knows where a real robot is
    assert len(instructions) == 9 and all(
        row["alpha"] in instruction for row, instruction in zip(on_floor, instructions)
    )
    assert on_floor != compiled and on_floor == [compiled[index] for index in on_robot.shuffled(Experiment(given))]
    summaries = [json.loads(Path(name, "summary.json").read_bytes()) for name in ("robot", "compiled")]
    for condition in summaries[1]["conditions"]:
        del condition["floor_covered"]
    summaries[1]["scores"].remove("floor_covered")
    assert summaries[0] == summaries[1]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            {"vary": {name: [0.01 * n for n in range(50)] for name in ("alpha", "gamma", "lambda_")}},
            "125,000 conditions",
        ),
        ({"runs": 10**6, "steps": 10**7}, "limit is 100 hours"),
        ({"runs": 10**6, "log_steps": True}, "log_steps=false"),
        ({"vary": {"alpha": 0.1}}, "list of values"),
        ({"vary": {"actions": ["forward", "backward"]}}, "list of lists"),
        ({"vary": {"alpha": [0.1, 0.1]}}, "the same"),
        ({"vary": {"seed": [1, 2]}}, "cannot be varied"),
        ({"vary": {"lerner": ["q"]}}, "'learner'"),
        ({"advisor": "terminal", "learner": "cq-lambda"}, "cannot ask a person"),
        ({"policy": "nowhere"}, "Cannot read"),
    ],
)
def test_an_impossible_experiment_is_refused_before_anything_is_written(given, message):
    with pytest.raises(UserError, match=message):
        run_sweep(Experiment(given), "sweep")
    assert not Path("sweep").exists()


def test_the_shipped_experiment_can_be_copied_and_each_of_its_suggestions_works():
    summary_of("brain.sweep", "science-fair", "--copy", "mine.toml")
    assert "exists" in refusal_of("brain.sweep", "science-fair", "--copy", "mine.toml")
    lines = Path("mine.toml").read_text(encoding="utf-8").splitlines()
    Path("all.toml").write_text(
        "\n".join(line[2:] if " = " in line and line[0] == "#" else line for line in lines), encoding="utf-8"
    )
    assert len(Experiment(read_experiment("all.toml")).conditions) == 2 * 2 * 3 * 3 * 3 * 2 * 2 * 3


def test_dock_is_swept_and_a_row_is_the_single_run():
    given = {"task": "dock", "episodes": 1, "seed": 3, "simulations": 30, "horizon": 8}
    summary = run_sweep(Experiment({**given, "runs": 2, "vary": {"sensor": ["ir", "ultrasonic"]}}), "sweep", cores=1)
    single = start_run(run_settings(given), "run").summary
    assert float(rows_of("sweep/results.csv")[0]["mean_bumps"]) == single["mean_bumps"]
    assert rows_of("sweep/episodes.csv")[0] == {"sensor": "ir", "run": "1", **rows_of("run/episodes.csv")[0]}
    assert "Steps an episode" in write_report([summary["folder"]]).read_text(encoding="utf-8")


@pytest.mark.parametrize("spelt", ["rewards.bump", '"rewards.bump"'])
@pytest.mark.parametrize(("change", "varied"), [("rewards.forward=2", ["rewards.bump"]), ("rewards.bump=-2", [])])
def test_the_command_line_ends_the_varying_of_only_what_it_sets(spelt, change, varied):
    Path("bumps.toml").write_text(f"runs = 1\nsteps = 5\nreport = false\n[vary]\n{spelt} = [-1, -9]\n", "utf-8")
    assert summary_of("brain.sweep", "bumps.toml", "--set", change)["varied"] == varied
