import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from brain.report import write_report
from brain.session import start_run
from brain.tasks import run_settings
from brain.transfer.fit.posterior import posterior
from brain.transfer.fit.session import Job, carry_out
from hw.support.cli import read_settings_file
from hw.support.errors import UserError
from tests.helpers import ROOT, summary_of
from tests.rigs import rows_of

# Turns only at the last moment, which a lost echo hides.
RECKLESS = "state,forward,forward_left,forward_right,spin_left,spin_right,backward\n" + "".join(
    f"{touch} {span} cm,{'0,0,0,1' if touch == 'bump' or span == '0-14' else '1,0,0,0'},0,0\n"
    for touch in ("free", "bump")
    for span in ("0-14", "14-28", "28-42", "42-56", "56+")
)
LOSING_ECHOES = {"sensor": "ultrasonic", "echo_loss_rate": 0.35, "echo_loss_s": 0.85}
WITH_A_GYRO = """
STATES = ["left", "right"]
ACTIONS = [("on", 150, 150), ("left", -80, 80), ("right", 80, -80), ("back", -150, -150)]

def state(step):
    return "left" if step.gyro_deg > 0 else "right"

def reward(step):
    return -1 if step.bumped else 0
"""


def logged(out="logs", **robot):
    return start_run(run_settings({"steps": 1200, "seed": 1, "report": False, **robot}), out)


def gap(*logs, **given):
    """The summary, and each setting of the fit by its name."""
    summary = carry_out(Job("gap", logs or ["logs"]), {"seed": 1, **given})
    return summary, {each["name"]: each for each in summary["fit"]}


def holds(setting, truth):
    return setting["interval"][0] <= truth <= setting["interval"][1]


def test_the_posterior_finds_what_the_statistics_show_and_leaves_the_rest_open():
    rng = np.random.default_rng(0)

    def simulate(draws):
        return np.column_stack([3 * draws[:, 0], draws[:, 0]]) + rng.normal(0, 0.3, (len(draws), 2))

    mean, covariance = posterior(simulate, 2, np.array([4.5, 1.5]), np.zeros(2), rng)
    assert mean == pytest.approx([1.5, 0], abs=0.2)
    assert np.sqrt(np.diag(covariance)) == pytest.approx([0.3 / 10**0.5, 1], rel=0.2)


@pytest.mark.slow
def test_a_robot_like_the_simulator_shows_no_gap():
    logged(sensor="ultrasonic")
    assert not gap()[0]["gap"]


@pytest.mark.slow
def test_slip_and_lag_are_found_and_a_mismatch_that_no_sense_shows_is_named():
    logged(sensor="ultrasonic", wheel_slip=0.6, motor_lag_s=0.2, wheel_mismatch=0.15)
    summary, fit = gap()
    assert summary["gap"]
    assert fit["wheel_slip"]["differs"]
    assert fit["motor_lag_s"]["fitted"] == pytest.approx(0.2, rel=0.3)
    assert fit["wheel_mismatch"]["shown"] == "not shown"
    saved = run_settings(read_settings_file(f"{summary['folder']}/settings.json"))
    assert (saved["wheel_slip"], saved["wheel_mismatch"]) == (fit["wheel_slip"]["fitted"], 0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "name", "truth"),
    [("line", "floor_percent", 35), ("crawl", "motor_lag_s", 0.25), ("own.py", "wheel_mismatch", 0.15)],
)
def test_any_task_s_logs_show_what_its_senses_can(task, name, truth):
    Path("own.py").write_text(WITH_A_GYRO, encoding="utf-8")
    logged(task=task, steps=600, **{name: truth})
    summary, fit = gap(task=task)
    assert summary["gap"]
    assert fit[name]["differs"]
    assert holds(fit[name], truth)
    assert name in Path(write_report([summary["folder"]])).read_text(encoding="utf-8")


@pytest.mark.slow
def test_lost_echoes_are_found_and_the_adapted_table_bumps_less_and_earns_more():
    Path("table.csv").write_text(RECKLESS, encoding="utf-8")
    before = logged(policy="table.csv", frozen=True, steps=2400, **LOSING_ECHOES).summary
    options = "--logs", "logs", "--policy", "table.csv", "--seed", 1, "--out", "new"
    (loss,) = [
        each for each in summary_of("brain.transfer", "adapt", *options)["fit"] if each["name"] == "echo_loss_rate"
    ]
    assert loss["differs"]
    assert holds(loss, LOSING_ECHOES["echo_loss_rate"])
    after = logged("after", policy="new", frozen=True, steps=2400, **LOSING_ECHOES).summary
    assert after["collisions"] < 0.7 * before["collisions"]
    assert after["total_reward"] > before["total_reward"]


@pytest.mark.slow
def test_a_table_is_kept_if_the_new_one_does_not_clearly_earn_more():
    logged()
    summary_of("brain.pretrain", "--seed", 1, "--set", "report=false", "--out", "good")
    assert carry_out(Job("adapt", ["logs"], out="new"), {"policy": "good", "worlds": 50, "seed": 1})["kept"]
    assert rows_of("new/q_table.csv") == rows_of("good/q_table.csv")


@pytest.mark.parametrize(
    ("logs", "remedy"),
    [
        (["logs"], "Log for a few minutes"),
        (["logs", "line"], "the task line, not avoid"),
        (["own"], "name it with --task"),
        (["own.py"], "with --column"),
    ],
)
def test_logs_that_cannot_be_fitted_get_their_remedy_and_no_folder(logs, remedy):
    Path("own.py").write_text(WITH_A_GYRO, encoding="utf-8")
    for out, task in (("logs", "avoid"), ("line", "line"), ("own", "own.py")):
        logged(out, task=task, steps=5)
    with pytest.raises(UserError, match=remedy):
        gap(*logs)
    assert not Path("runs").exists()


def test_a_folder_that_adapt_wrote_before_the_fit_gives_its_report_its_table_and_its_settings():
    shutil.copytree(ROOT / "tests/stored/format-5/transfer-adapted", "old")
    (finding,) = json.loads(Path("old/summary.json").read_bytes())["findings"]
    assert finding in Path(write_report(["old"])).read_text(encoding="utf-8")
    logged(**read_settings_file("old/settings.json"), policy="old", frozen=True, steps=5)
    assert rows_of("logs/q_table.csv") == rows_of("old/q_table.csv")
    assert json.loads(Path("logs/settings.json").read_bytes())["ultrasonic_slant_deg"] == 61
