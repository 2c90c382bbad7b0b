import json
import shutil
import statistics
from pathlib import Path

import numpy as np
import pytest

from benchmarks.random_bags import random_bag
from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.shake.baselines import BagPlayer
from brain.shake.episode import scores_of
from brain.shake.moves import Moves
from brain.shake.records import EPISODE_COLUMNS
from brain.shake.simulator import ShakeSimulator
from brain.tasks import run_settings
from brain.tasks.effects import without_effect
from hw.arm import Move
from hw.support.errors import UserError
from sim.arm import SimArm
from sim.bag import BagConfig, fill, shake_once
from tests.helpers import ROOT
from tests.rigs import guard_for, rows_of, serving


def settings_with(**given):
    return run_settings({"task": "shake", **given})


def means(runs, **given):
    simulator = ShakeSimulator(settings_with(**given))
    scores = [scores_of(run.coach, run.episode) for run in map(simulator.run, range(1, runs + 1))]
    return {name: statistics.mean(each[name] for each in scores) for name in scores[0]}


def seconds(runs, **given):
    simulator, column = ShakeSimulator(settings_with(**given)), list(EPISODE_COLUMNS).index("time_seconds")
    return np.array([simulator.run(seed).episode_rows[:, column] for seed in range(runs)])


def test_the_open_moves_are_the_data_set_s():
    moves = Moves(settings_with())
    counts = dict(zip(moves.state_names, map(len, moves.shape.open_actions)))
    assert (len(counts), counts["S(CENTER)"], counts["S(Y+2)"], counts["S(X-1)"]) == (19, 36, 14, 12)


def test_one_move_changes_the_bag_as_worked_by_hand():
    config = BagConfig(stochasticity=0)
    bag = config.make_bag(1)
    fill(bag)
    shake_once(bag, *config.swing_effect(Move(0, 0, -60, 1000)))
    force = 0.35 * 0.7 * 0.8 * (1 - 0.65 * 0.93)
    assert (bag.now.knot, bag.now.tangle) == pytest.approx((0.93 - 0.03 * force, 0.02 - 0.004 * force))


def test_a_bag_saved_in_two_lists_is_restored():
    arm = SimArm(settings_with())
    arm.restore({"bag.hidden": [0.5, 0.25, 3.0], "bag.left": [2], "bag.rng": [7]})
    now = {"bag.now.knot": 0.5, "bag.now.tangle": 0.25, "bag.now.seconds": 3.0, "bag.now.objects_left": 2}
    assert arm.snapshot().items() >= {**now, "bag.rng": [7], "offset_mm": [0, 0, 0]}.items()


def test_a_swing_outside_the_box_is_refused_before_the_run_and_not_in_its_middle():
    with pytest.raises(UserError, match="Z -90"):
        start_run(settings_with(learner="cq-bayes", workspace_mm=[-100, 100, -100, 100, -70, 100]), "run")
    assert not Path("run").exists()


def test_the_emulator_says_that_it_uses_no_port():
    unused = without_effect(settings_with(backend="motoman", emulate=True))
    assert "controller_port" in unused and "controller_port" not in without_effect(settings_with(backend="motoman"))


def test_the_published_learners_score_as_the_reference_does():
    q, cq = means(100, learner="q-lambda"), means(100, learner="cq-lambda")
    assert abs(q["mean_time_s"] - 22.0) <= 0.5 and abs(q["success_rate"] - 0.475) <= 0.015
    assert abs(cq["mean_time_s"] - 14.6) <= 1.3 and abs(cq["success_rate"] - 0.59) <= 0.03


def test_cq_bayes_is_near_the_best_swing_with_little_advice_and_that_advice_helps():
    advised, alone = means(100, learner="cq-bayes"), means(100, learner="cq-bayes", advisor="none")
    assert advised["mean_time_s"] <= 8.85 and advised["success_rate"] >= 0.74 and 0 < advised["interventions"] <= 5
    assert advised["mean_time_first_50_s"] <= min(10.4, alone["mean_time_first_50_s"] - 0.1)


@pytest.mark.parametrize(
    ("bag", "swing"),
    [
        ({"axis_effectiveness": {"X": 1, "Y": 0.4}}, "X, level 3, 1500"),
        ({"axis_effectiveness": {"Z": 1, "Y": 0.35}}, "Z, level 3, 1500"),
        ({"magnitude_effectiveness": {"1": 1, "3": 0.4}}, "Y, level 1, 1500"),
        ({"speed_effectiveness": {"1000": 1, "1500": 0.6}}, "Y, level 3, 1000"),
        ({"swing_effectiveness": {"Y3": 0.3, "X2": 3}}, "X, level 2, 1500"),
    ],
)
def test_cq_bayes_overrules_the_expert_on_another_bag(bag, swing):
    best = BagPlayer(settings_with(**bag)).best_swing(1000)
    assert swing in best.name
    assert means(30, learner="cq-bayes", **bag)["mean_time_s"] <= 1.1 * statistics.mean(best.seconds)


@pytest.mark.parametrize("learner", ["cq-bayes", "bandit"])
def test_a_resonance_at_a_weak_point_is_found(learner):
    last_hundred = seconds(50, learner=learner, swing_effectiveness={"X1": 8})[:, -100:].mean(axis=1)
    assert (last_hundred > 1.15 * 5.3).sum() <= 2


def test_cq_bayes_ends_near_the_best_swing_of_random_bags():
    for bag in map(random_bag, range(500, 506)):
        best = statistics.mean(BagPlayer(settings_with(**bag)).best_swing(300).seconds)
        assert seconds(3, learner="cq-bayes", **bag)[:, -100:].mean() <= 1.15 * best


@pytest.mark.parametrize("wrong_axis", "XZ")
def test_wrong_advice_costs_less_than_right_advice_gains(wrong_axis):
    words = {axis: "significantly_increase" if axis == wrong_axis else "significantly_decrease" for axis in "XYZ"}
    alone, right, wrong = (
        seconds(300, learner="cq-bayes", episodes=20, **given).mean()
        for given in ({"advisor": "none"}, {}, {"center_control": words, "swing_control": words})
    )
    assert max(wrong - alone, 0.1) < alone - right


def test_the_bandit_tries_each_swing_once_and_asks_nobody():
    given = {"learner": "bandit", "episodes": 25, "seed": 4, "moves_per_plan": 0}
    summary = start_run(settings_with(**given), "run").summary
    first_moves = [row["a_id"] for row in rows_of("run/steps.csv") if row["step_idx"] == "1"]
    assert len(set(first_moves[:18])) == 18 and summary["interventions"] == 0
    compiled = ShakeSimulator(settings_with(**given)).run(4)
    assert scores_of(compiled.coach, compiled.episode)["total_reward"] == summary["total_reward"]


@pytest.mark.parametrize("bag", [{"num_objects": 20}, {"num_objects": 1}, {"dt_seconds": 1}, {"knot_difficulty": 0.3}])
def test_success_follows_the_bag_so_that_cq_lambda_still_asks(bag):
    assert 0.4 <= means(4, learner="q-lambda", epsilon_end=1, epsilon_start=1, **bag)["success_rate"] <= 0.55
    assert means(4, learner="cq-lambda", **bag)["interventions"] >= 5


def test_the_standard_bag_s_threshold_and_a_given_one_are_kept():
    assert settings_with()["success_reward_threshold_R"] == 25
    assert settings_with(num_objects=20, success_reward_threshold_R=25)["success_reward_threshold_R"] == 25


def test_success_follows_a_served_arm_s_own_bag():
    with serving(guard_for(task="shake", num_objects=20)) as address:
        start_run(settings_with(episodes=1, moves_per_plan=0), "run", address)
        resumed = resume_run("run", {"episodes": 2})
    recorded = json.loads(Path("run/settings.json").read_bytes())["success_reward_threshold_R"]
    assert recorded == resumed.trial.coach.success_reward == settings_with(num_objects=20)["success_reward_threshold_R"]


def test_a_stored_run_keeps_its_threshold_on_another_bag():
    record = Path(shutil.copytree(ROOT / "tests/stored/format-1/cq-bayes", "run"), "settings.json")
    record.write_text(json.dumps({**json.loads(record.read_bytes()), "knot_difficulty": 0.3}), encoding="utf-8")
    assert resume_run("run", {}).trial.coach.success_reward == 25


@pytest.mark.parametrize("moves_per_plan", [1, 7, 0])
def test_a_served_arm_gives_the_same_run(moves_per_plan):
    settings = settings_with(seed=3, episodes=8, moves_per_plan=moves_per_plan)
    start_run(settings, "here")
    with serving(guard_for(task="shake")) as address:
        start_run(settings, "far", address)
    assert rows_of("here/steps.csv") == rows_of("far/steps.csv") != []


def test_an_episode_cut_short_is_logged_and_not_learned_from():
    guard = guard_for(task="shake")
    shake, troubles = guard.device.shake, iter(["Alarm 4315."])
    guard.device.shake = lambda moves: shake(moves)._replace(trouble=next(troubles, ""))

    class Watcher(Operator):
        def after_step(self, step):
            learned.append(max(self.trial.agent.q) > 0)

    learned = []
    with serving(guard) as address:
        start_run(settings_with(seed=3, episodes=1, moves_per_plan=0), "run", address, operator=Watcher())
    assert learned == [False, False, False, True]
    assert [row["cause"] for row in rows_of("run/cut_short.csv")] == ["Alarm 4315."]
    assert len(rows_of("run/steps.csv")) == int(rows_of("run/episodes.csv")[0]["steps"])
