"""A report never says "larger than chance" of runs that are not alike."""

import csv
import json
import random
import shutil
from pathlib import Path

import pytest

from benchmarks import verdicts
from brain.report import report_page
from brain.session import start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.tasks import run_settings
from tests.helpers import command, summary_of

TASK_FILE = """
SCORES = {"total_reward": "more", "collisions": "fewer", "made_good_m": "more"}
BUMP = -5
SPEED = 200
STATES = ["near", "far"]
ACTIONS = [("forward", SPEED, SPEED), ("spin", -100, 100)]
def state(step):
    return "near" if step.distance_cm < 25 else "far"
def reward(step):
    return BUMP if step.bumped else float(step.action == "forward")
"""


def runs(name, seeds, **given):
    settings = {"learner": "q", "steps": 100, **given}
    return [start_run(run_settings({**settings, "seed": seed}), f"runs/{name}{seed}").folder for seed in seeds]


def sweep(vary, **given):
    settings = {"runs": 12, "seed": 1, "steps": 500, "report": False, "vary": vary, **given}
    return run_sweep(Experiment(settings), "sweep", cores=1)["folder"]


def compared(folders, **wanted):
    claims = report_page(folders, "out").summary["comparisons"]
    return [claim for claim in claims if wanted.items() <= claim.items()]


def test_another_learner_s_runs_change_nothing_about_alpha():
    own = runs("a", range(4)) + runs("b", range(4, 8), alpha=0.05)
    before = compared(own, setting="alpha", score="total_reward")
    runs("c", range(8, 12), learner="dyna-q")
    summary = summary_of("brain.report", "runs", "--out", "out")
    after = [each for each in summary["comparisons"] if (each["setting"], each["score"]) == ("alpha", "total_reward")]
    assert [each["difference"] for each in after] == [before[0]["difference"]] and not after[0]["significant"]
    assert {each["setting"] for each in summary["comparisons"]} == {"alpha", "learner"}
    with open("out/results.csv", encoding="utf-8") as file:
        rows = {row["folder"]: row for row in csv.DictReader(file)}
    assert len(rows) == 12 and (rows["b5"]["alpha"], rows["c9"]["alpha"]) == ("0.05", "")


def test_runs_that_were_cut_short_are_named_and_not_compared():
    whole, cut = runs("a", range(3)), runs("b", range(3), alpha=0.5, steps=12)
    for folder in cut:
        record = json.loads(Path(folder, "settings.json").read_bytes())
        Path(folder, "settings.json").write_text(json.dumps({**record, "steps": 100}), encoding="utf-8")
    page = report_page(whole + cut, "out")
    assert page.summary["comparisons"] == [] and "b0 (at step 12 of 100)" in page.facts.warnings[0]
    assert "stopped at step 12" in page.save().read_text(encoding="utf-8")


def test_only_a_rate_is_compared_between_runs_of_different_lengths():
    assert {each["score"] for each in compared(runs("a", [1, 2]) + runs("b", [1, 2], steps=200))} == {
        "mean_reward_last_100"
    }


def test_larger_rewards_do_not_make_a_better_robot():
    tenfold = {"forward": 10, "turn": 5, "bump": -50}
    summary = report_page(runs("a", range(3)) + runs("b", range(3), rewards=tenfold), "out").summary
    assert [(each["score"], each["difference"]) for each in summary["comparisons"]] == [
        ("collisions", 0),
        ("made_good_m", 0),
    ]
    assert {each["score"] for each in summary["not_compared"]} == {"total_reward", "mean_reward_last_100"}


def test_sweeps_of_one_reward_are_told_apart_by_the_others():
    for forward in (1, 10):
        given = {"runs": 2, "seed": 1, "steps": 50, "report": False, "learner": "q", "rewards": {"forward": forward}}
        run_sweep(Experiment({**given, "vary": {"rewards": {"bump": [-1, -5]}}}), f"sweeps/{forward}", cores=1)
    assert compared(["sweeps"], setting="rewards.forward") and not compared(["sweeps"], score="total_reward")


def test_across_bump_penalties_the_fewest_crashes_rank_first():
    (first, *_) = compared([sweep({"rewards": {"bump": [0, -5]}}, learner="q")])
    assert (first["a"], first["score"], first["significant"]) == ("-5", "collisions", True) and first["difference"] < 0


def test_a_sweep_s_example_and_table_do_not_favour_the_mildest_penalty():
    Path("e.toml").write_text('learner = "q"\nsteps = 500\nreport = false\n[vary]\nrewards.bump = [5, -5]', "utf-8")
    table = command("brain.sweep", "e.toml", "--runs", 5, "--seed", 1, "--out", "sweep").stdout
    paid, fined = json.loads(Path("sweep/summary.json").read_bytes())["conditions"]
    assert paid["total_reward"] > fined["total_reward"] and paid["collisions"] > 3 * fined["collisions"]
    assert json.loads(Path("sweep/example/settings.json").read_bytes())["rewards"]["bump"] == -5
    assert "total_reward" not in table.splitlines()[2] and "by different rules: total_reward" in table


def test_lengths_that_a_file_works_out_from_a_varied_setting_reach_the_report():
    Path("mine.py").write_text(TASK_FILE + "STEP_S = 50 / SPEED\nSTEPS = SPEED // 5\n", encoding="utf-8")
    given = {"task": "mine.py", "learner": "q", "runs": 2, "seed": 1, "report": False, "vary": {"speed": [100, 200]}}
    folder = run_sweep(Experiment(given), "sweep", cores=1)["folder"]
    assert compared([folder], score="made_good_m") and not compared([folder], score="collisions")


@pytest.mark.parametrize(
    ("edit", "given", "points_compare"),
    [
        (("", ""), {"speed": 100}, True),
        (("", ""), {"bump": -1}, False),
        (("< 25", "< 35"), {}, True),
        (("float", "2 * float"), {}, False),
    ],
)
def test_a_task_file_is_read_for_whether_its_points_still_mean_the_same(edit, given, points_compare):
    Path("mine.py").write_text(TASK_FILE, encoding="utf-8")
    folders = runs("a", [1, 2], task="mine.py", steps=20)
    Path("mine.py").write_text(TASK_FILE.replace(*edit), encoding="utf-8")
    folders += runs("b", [1, 2], task="mine.py", steps=20, **given)
    assert compared(folders, score="collisions") and bool(compared(folders, score="total_reward")) == points_compare


def test_two_changes_at_once_are_not_credited_to_one():
    folders = runs("a", [1, 2]) + runs("b", [1, 2], alpha=0.5, gamma=0.5)
    assert {each["setting"] for each in compared(folders)} == {"alpha and gamma"}
    page = report_page(folders + runs("c", [1, 2], alpha=0.5, gamma=0.7), "out")
    assert {each["setting"] for each in page.summary["comparisons"]} == {"gamma"}
    assert {each["because"] for each in page.summary["not_compared"]} == {"other settings were changed too"}


def test_an_effect_that_depends_on_another_setting_is_given_for_each_of_its_values():
    folder = sweep({"learner": ["q", "dyna-q"], "epsilon_decay": [0.9, 1.0]}, runs=30)
    claims = compared([folder], setting="epsilon_decay", score="total_reward")
    assert {each["when"]["learner"]: each["significant"] for each in claims} == {"q": True, "dyna-q": False}
    assert claims[0]["depends_on"] == ["learner"]


def test_copies_of_one_run_count_once():
    (one,), (other,) = runs("a", [1]), runs("b", [2], alpha=0.5)
    copies = [shutil.copytree(folder, f"{folder}-{copy}") for folder in (one, other) for copy in range(6)]
    assert [each["p_value"] for each in compared(copies, score="total_reward")] == [None]


@pytest.mark.parametrize("design", ["3 runs against 30", "another learner in one group only", "runs cut short"])
def test_at_most_one_report_in_twenty_claims_what_is_not_there(design):
    rng = random.Random(1)

    def scores(skill):
        level = skill + rng.gauss(0, 0.1) + (rng.random() < 0.6)  # many runs get stuck, and the rest are alike
        bumps = round(rng.expovariate(0.1))
        return {"total_reward": 500 * level, "mean_reward_last_100": level, "collisions": bumps}

    pools = {"q": [scores(0) for _ in range(500)], "dyna-q": [scores(2) for _ in range(500)]}
    false, found = verdicts.shares(design, pools, reports=200)
    assert false <= 0.05 and (found > 0.9) == ("learner" in design)
