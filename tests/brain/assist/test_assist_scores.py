"""The assistants that ship, on far fewer episodes than the benchmark, and the statistics of scoring."""

import numpy as np
import pytest

from brain.assist.evaluation import Evaluation, amplifier, summarise
from brain.assist.settings import resolve_for_world
from brain.assist.worlds.base import CRASH, MISSED, SUCCESS, TIMEOUT


def evaluation_of(world, pilot, episodes):
    if world == "lander":
        pytest.importorskip("Box2D")
    return Evaluation(resolve_for_world({"world": world, "pilot": pilot, "episodes": episodes, "seed": 7}))


def test_a_summary_worked_by_hand():
    outcomes = np.array([SUCCESS, CRASH, MISSED, TIMEOUT])
    summary = summarise(
        {"outcome": outcomes, "steps": np.array([10, 10, 20, 60]), "intervention": np.full(4, 5)}, "lander"
    )
    assert [summary[name] for name in ("success", "crash", "timeout", "missed")] == [0.25, 0.25, 0.5, 0.25]
    assert summary["intervention"] == 0.2
    assert summary["success_interval"] == pytest.approx([0.0456, 0.6994], abs=1e-4)
    assert summary["steps_interval"][1] == pytest.approx(25 + 3.1824 * np.std([10, 10, 20, 60], ddof=1) / 2, abs=0.01)


@pytest.mark.parametrize("pilot", ["laggy", "noisy"])
def test_the_lander_is_saved_by_small_corrections(pilot):
    evaluation = evaluation_of("lander", pilot, 20)
    alone, assisted, unshielded = (evaluation.score(name) for name in ("alone", "assisted", "unshielded"))
    assert assisted["success"] >= 0.9 and assisted["crash"] == 0 and assisted["intervention"] < 0.3
    assert unshielded["crash"] <= alone["crash"] / 3 and unshielded["success"] > alone["success"]


@pytest.mark.parametrize("pilot", ["laggy", "noisy"])
def test_the_arm_gets_to_either_goal_sooner_than_with_amplification(pilot):
    evaluation = evaluation_of("reach2", pilot, 100)
    assisted = evaluation.score("assisted")
    assert min(assisted["success_red"], assisted["success_green"]) >= 0.95
    assert assisted["median_steps"] <= evaluation.score("alone")["median_steps"] / 2
    for gain in (3, 12):
        assert assisted["steps"] < summarise(evaluation.roll_out(amplifier(gain)), "reach2")["steps"]


def test_the_rover_hits_less_and_a_random_residual_of_its_size_does_not_help():
    summary = evaluation_of("rover", "careless", 60).summary()
    alone, assisted, random = (summary[name] for name in ("alone", "assisted", "random_residual"))
    assert assisted["hits"] <= alone["hits"] / 10 and assisted["distance_m"] >= 0.9 * alone["distance_m"]
    assert assisted["hits"] < summary["unshielded"]["hits"]
    assert assisted["distance_m"] > summary["shield_only"]["distance_m"]
    assert random["intervention"] == pytest.approx(assisted["intervention"], rel=0.05)
    assert random["hits"] > alone["hits"] / 2 and alone["intervention"] == 0
