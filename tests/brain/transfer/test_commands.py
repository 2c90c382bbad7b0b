from pathlib import Path

import numpy as np
import pytest

from brain.neural.network import load_policy
from brain.transfer import pipeline
from brain.transfer.bench import summarise_bench
from brain.transfer.cutting.world import CuttingWorld
from brain.transfer.settings import cutting_settings, idle_settings
from tests.helpers import SHARED_DATA, command, refusal_of, summary_of


@pytest.mark.parametrize("reality", ["none", "both"])
def test_the_policy_is_kept_without_a_gap_and_for_a_robot_that_moves_differently(reality):
    world = CuttingWorld(cutting_settings({"reality": reality, "minutes": 1, "seed": 1}))
    adaptation = pipeline.adapt(world, world.record(np.random.default_rng(0)))
    assert adaptation.chosen == "none" and adaptation.policy is world.expert


def test_recorded_cuts_become_a_policy_that_earns_more_in_the_stand_in():
    options = "--world", "cutting", "--minutes", 1, "--seed", 1, "--out", "cuts", "--episodes", 3
    assert "has no use for episodes." in command("brain.transfer", "record", *options).stderr
    given = {"methods": "noise", "seed": 1, "lesson_episodes": 60, "episodes": 20}
    world = CuttingWorld(cutting_settings(given))
    world.save(pipeline.adapt(world, world.read(["cuts"], [])).policy, Path())
    assert world.score(load_policy("policy.npz"), 0)["return"] > world.score(world.expert, 0)["return"] + 0.3


@pytest.mark.parametrize(("name", "unused"), [("gap", ["clone_epochs"]), ("record", ["clone_epochs"]), ("adapt", [])])
def test_a_setting_of_cloning_is_named_where_nothing_is_cloned(name, unused):
    assert idle_settings(cutting_settings({"clone_epochs": 3}), name) == unused


def test_with_hide_echo_the_new_policy_ignores_its_own_past_actions():
    world = CuttingWorld(cutting_settings({"seed": 1, "hide_echo": True, "lesson_episodes": 2}))
    rng = np.random.default_rng(0)
    policy = pipeline.retrain(world, world.demonstrations(rng), list, [7])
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


def test_on_real_logs_the_best_translator_halves_the_spectral_gap():
    if not (path := SHARED_DATA / "real-traces" / "arm_wrench_screwdriving_part1.csv").exists():
        pytest.skip("needs the public recordings")
    world = CuttingWorld(cutting_settings({"methods": "moments,noise", "seed": 1, "lesson_episodes": 40}))
    logs = world.read([str(path)], ["Fx", "Fy", "Fz", "Tx", "Ty", "Tz"])
    validation = pipeline.validate_translators(world, world.domains(logs, np.random.default_rng(0)))
    before, after = (validation.measures[name]["spectral_gap_db"] for name in ("none", validation.best()))
    assert after < before / 2


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (["gap"], "Add --logs"),
        (["bench", "--logs", "x"], "run gap or adapt"),
        (["bench"], "is for --world cutting"),
        (["bench", "--world", "cutting", "--methods", "stile"], "Did you mean 'style'"),
    ],
)
def test_mistakes_get_one_line_and_no_folder(words, remedy):
    assert remedy in refusal_of("brain.transfer", *words)
    assert not Path("runs").exists()
