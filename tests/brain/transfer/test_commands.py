from pathlib import Path

import numpy as np
import pytest

from brain.neural.network import load_policy
from brain.transfer import pipeline
from brain.transfer.bench import summarise_bench
from brain.transfer.settings import idle_settings, transfer_settings
from brain.transfer.world import Comparison, Retrained, open_world
from tests.helpers import SHARED_DATA, command, refusal_of, summary_of

TABLE = """state,forward,forward_left,forward_right,spin_left,spin_right,backward
free 0-14 cm,0,0,0,1,0,0
free 14-28 cm,0,1,0,0,0,0
free 28-42 cm,1,0,0,0,0,0
free 42-56 cm,1,0,0,0,0,0
free 56+ cm,1,,,,,
bump 0-14 cm,0,0,0,1,0,0
bump 14-28 cm,0,0,0,1,0,0
bump 28-42 cm,0,0,0,1,0,0
bump 42-56 cm,0,0,0,1,0,0
bump 56+ cm,0,0,0,1,0,0
"""


# Turns only at the last moment, which a lost echo hides.
RECKLESS = TABLE.replace("free 14-28 cm,0,1,0,0,0,0", "free 14-28 cm,1,0,0,0,0,0")


def drive(policy, out, steps):
    """A robot that loses echoes, driven by `brain.run`."""
    flaws = "sensor=ultrasonic", "echo_loss_rate=0.3", "echo_loss_s=0.85", "ultrasonic_slant_deg=180", "report=false"
    options = [word for flaw in flaws for word in ("--set", flaw)]
    return summary_of(
        "brain.run", "--policy", policy, "--frozen", "--steps", steps, "--seed", 1, "--out", out, *options
    )


@pytest.mark.slow
def test_a_runs_logs_become_a_table_that_collides_less_and_earns_more_in_brain_run():
    Path("table.csv").write_text(RECKLESS, encoding="utf-8")
    before = drive("table.csv", "logs", 4000)
    options = "--logs", "logs", "--policy", "table.csv", "--methods", "moments,noise", "--seed", 1, "--out", "new"
    options += "--set", "ultrasonic_slant_deg=61"  # at 40, the simulator loses as many echoes as the logs do
    assert summary_of("brain.transfer", "adapt", *options)["chosen"] == "noise"
    after = drive("new", "after", 4000)
    assert after["collisions"] < 0.5 * before["collisions"]
    assert after["total_reward"] > before["total_reward"]
    assert "Chose noise" in Path("new/report.html").read_text(encoding="utf-8")
    summary_of("brain.run", "--config", "new/settings.json", "--policy", "new", "--steps", 1, "--set", "report=false")


@pytest.mark.slow
def test_a_good_table_is_kept_if_the_retrained_one_earns_no_more():
    Path("table.csv").write_text(TABLE, encoding="utf-8")
    given = {"policy": "table.csv", "methods": "noise", "seed": 1, "lesson_episodes": 40, "ultrasonic_slant_deg": 61}
    world = open_world(transfer_settings(given))
    adaptation = pipeline.adapt(world, world.record(np.random.default_rng(0)))
    assert adaptation.validation.best() == "noise" and len(adaptation.comparisons) == 2
    assert adaptation.chosen == "none" and adaptation.policy is world.expert


@pytest.mark.parametrize(("returns", "is_gain"), [((12, 12), True), ((12, 10.5), False), ((9, 30), False)])
def test_a_new_policy_must_be_clearly_ahead_with_every_sensor(returns, is_gain):
    comparisons = {each: Comparison({"return": 10}, {"return": new}, margin=1) for each, new in enumerate(returns)}
    assert Retrained(None, comparisons).is_gain == is_gain


@pytest.mark.parametrize(("name", "reality"), [("avoid", "none"), ("cutting", "none"), ("cutting", "both")])
def test_the_policy_is_kept_without_a_gap_and_for_a_robot_that_moves_differently(name, reality):
    Path("table.csv").write_text(TABLE, encoding="utf-8")
    given = {"world": name, "reality": reality, "minutes": 1, "seed": 1, "policy": "table.csv" * (name == "avoid")}
    world = open_world(transfer_settings(given)).idealised()
    adaptation = pipeline.adapt(world, world.record(np.random.default_rng(0)))
    assert adaptation.chosen == "none" and adaptation.policy is world.expert


def test_recorded_cuts_become_a_policy_that_earns_more_in_the_stand_in():
    options = "--world", "cutting", "--minutes", 1, "--seed", 1, "--out", "cuts", "--episodes", 3
    assert "has no use for episodes." in command("brain.transfer", "record", *options).stderr
    given = {"world": "cutting", "methods": "noise", "seed": 1, "lesson_episodes": 60, "episodes": 20}
    world = open_world(transfer_settings(given))
    world.save(pipeline.adapt(world, world.read(["cuts"], [])).policy, Path())
    assert world.score(load_policy("policy.npz"), 0)["return"] > world.score(world.expert, 0)["return"] + 0.3


@pytest.mark.parametrize(("name", "unused"), [("gap", ["clone_epochs"]), ("record", ["clone_epochs"]), ("adapt", [])])
def test_a_setting_of_cloning_is_named_where_nothing_is_cloned(name, unused):
    assert idle_settings(transfer_settings({"world": "cutting", "clone_epochs": 3}), name) == unused


def test_with_hide_echo_the_new_policy_ignores_its_own_past_actions():
    world = open_world(transfer_settings({"world": "cutting", "seed": 1, "hide_echo": True, "lesson_episodes": 2}))
    rng = np.random.default_rng(0)
    policy = pipeline.retrain(world, world.demonstrations(rng), list, [7]).policy
    seen = np.array([policy.centre, policy.centre + np.eye(18)[14], policy.centre + np.eye(18)[7]])
    usual, deeper, loaded = policy.mean(seen)
    assert deeper == pytest.approx(usual) and loaded != pytest.approx(usual)


@pytest.mark.slow
def test_bench_scores_the_methods_asked_for_beside_the_oracle():
    small = "lesson_episodes=12", "oracle_steps=1", "clone_epochs=2", "methods=gp,gp-dagger,median"
    options = "--world", "cutting", "--trainings", 1, "--episodes", 4, "--minutes", 0.5, "--seed", 1, "--out", "bench"
    summary = summary_of("brain.transfer", "bench", *options, *(word for each in small for word in ("--set", each)))
    assert set(summary["gap_closed"]) == {"none", "gp", "gp-dagger", "median", "oracle", "chosen"}
    assert summary["scores"]["chosen"] == summary["scores"][summary["chosen"][0]]
    assert Path("bench/returns.png").exists()


def test_gap_closed_is_the_share_of_the_way_to_the_oracle_where_there_is_one():
    def shares(*trainings):
        named = [dict(zip(("none", "style", "oracle"), ({"return": value} for value in each))) for each in trainings]
        return summarise_bench([{"chosen": "style", "measures": {}, "scores": each} for each in named])["gap_closed"]

    assert shares((1, 2, 5), (1, 4, 5)) == {"none": 0, "style": 0.5, "oracle": 1}
    assert shares((1, 2, 1.5), (1, 4, 0.6))["style"] is None


@pytest.mark.parametrize(
    ("name", "file", "columns"),
    [
        ("avoid", "ev3_ultrasonic_vehicle1.csv", "distance"),
        ("avoid", "ev3_ultrasonic_vehicle2.csv", "distance"),
        ("cutting", "arm_wrench_screwdriving_part1.csv", "Fx Fy Fz Tx Ty Tz"),
    ],
)
def test_on_real_logs_the_best_translator_halves_the_spectral_gap(name, file, columns):
    if not (path := SHARED_DATA / "real-traces" / file).exists():
        pytest.skip("needs the public recordings")
    Path("table.csv").write_text(TABLE, encoding="utf-8")
    given = {"world": name, "methods": "moments,noise", "seed": 1, "policy": "table.csv" * (name == "avoid")}
    world = open_world(transfer_settings({**given, "lesson_episodes": 40})).idealised()
    logs = world.read([str(path)], columns.split())
    validation = pipeline.validate_translators(world, world.domains(logs, np.random.default_rng(0)))
    before, after = (validation.measures[name]["spectral_gap_db"] for name in ("none", validation.best()))
    assert after < before / 2


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (["gap"], "Add --logs"),
        (["bench", "--logs", "x"], "run gap or adapt"),
        (["bench", "--methods", "stile"], "Did you mean 'style'"),
    ],
)
def test_mistakes_get_one_line_and_no_folder(words, remedy):
    assert remedy in refusal_of("brain.transfer", *words)
    assert not Path("runs").exists()


def test_the_logs_of_another_task_are_refused_by_its_name():
    summary_of("brain.run", "--task", "line", "--steps", 5, "--set", "report=false", "--out", "logs")
    assert "of the task line" in refusal_of("brain.transfer", "gap", "--logs", "logs")
