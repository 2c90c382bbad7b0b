import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.neural.network import load_policy
from brain.transfer.cutting import dataset, plant
from brain.transfer.cutting.cuts import Cuts, draw_workpieces, play, scores_of, steady
from brain.transfer.cutting.expert import TrainingCuts, grid_search
from brain.transfer.cutting.forces import REAL_SAW, SIMULATED_SAW, Material, material_of, mean_load
from brain.transfer.cutting.realities import REALITIES, SIMULATOR
from brain.transfer.cutting.replay import replays
from brain.transfer.cutting.strategies import NOMINAL_FEED
from brain.transfer.cutting.world import EXPERT_FILE

END_MILL = Material(800, 170, 25, 30)


def flat(*hardnesses):
    return np.column_stack([np.log(hardnesses), np.zeros((len(hardnesses), 6))])


def cut(workpieces, act, rig=SIMULATOR):
    return play(Cuts(rig, workpieces, np.random.default_rng(0)), act)


@pytest.mark.parametrize(
    ("saw", "expected"), [(SIMULATED_SAW, (-36.522, -29.523, 0.80123)), (REAL_SAW, (-69.149, -58.967, 1.50697))]
)
def test_mean_load_of_a_millimetre_at_nominal_feed(saw, expected):
    assert mean_load(saw, END_MILL, saw.nominal_feed_mm_s, 1.0) == pytest.approx(expected, rel=2e-5)


@given(st.floats(0.01, 10), st.floats(0, 50), st.floats(50, 3000))
def test_mean_load_is_the_sum_over_the_teeth_averaged_over_a_turn(depth, feed, hardness):
    saw, material = SIMULATED_SAW, material_of(hardness)
    arc = np.arccos(1 - depth / saw.radius_mm)
    angles = arc * (np.arange(2000) + 0.5) / 2000
    chip = 60 * feed / (saw.teeth * saw.rpm) * np.sin(angles)
    tangential = saw.width_mm * (material.tangential * chip + material.tangential_edge)
    radial = saw.width_mm * (material.radial * chip + material.radial_edge)
    along = -tangential * np.cos(angles) - radial * np.sin(angles)
    into = tangential * np.sin(angles) - radial * np.cos(angles)
    summed = np.mean([along, into, tangential * saw.radius_mm / 1000], axis=1) * saw.teeth * arc / (2 * np.pi)
    assert mean_load(saw, material, feed, depth) == pytest.approx(summed, rel=1e-4, abs=1e-4)


def test_a_saw_in_the_air_feels_nothing():
    assert mean_load(SIMULATED_SAW, END_MILL, 25.0, -0.1) == (0, 0, 0)


def test_a_steady_cut_bends_the_arm_by_force_over_stiffness():
    (episode,) = cut(flat(400), steady(NOMINAL_FEED, 0.0, 1.0))
    end = episode.states[-1]
    along, into, _ = mean_load(SIMULATED_SAW, material_of(400), 25.0, -end[plant.POSITION + 2])
    assert (episode.observations.shape[1], episode.actions.shape[1], episode.terms.shape[1]) == (18, 5, 4)
    assert end[plant.SECONDS] == pytest.approx(4.0, abs=0.03)
    assert end[plant.ERROR : plant.ERROR + 3] == pytest.approx([-along / 5, 0, into / 5], abs=1e-3)


def test_skimming_the_air_and_overloading_both_fail_and_cost():
    for workpiece, act in ((flat(1200), steady(1.0, -3.0, 1.0)), (flat(6000), steady(1.0, 3.0, 1.0))):
        scores = scores_of(cut(workpiece, act), SIMULATOR)
        assert scores["failures"] == 1
        assert scores["return"] < -5


def test_the_expert_really_cuts_and_is_near_a_search_that_knows_the_material():
    workpieces = flat(80, 200, 900)
    expert = scores_of(cut(workpieces, load_policy(EXPERT_FILE).mean), SIMULATOR)
    search = scores_of([grid_search(SIMULATOR, workpiece) for workpiece in workpieces], SIMULATOR)
    assert expert["failures"] == 0
    assert expert["return"] > 0.75 * search["return"] > 0
    assert expert["volume_mm3"] > 0.75 * search["volume_mm3"]
    assert expert["seconds"] < 1.25 * search["seconds"]


def test_practice_restarts_finished_cuts_and_pays_about_nothing_for_usual_work():
    practice = TrainingCuts(SIMULATOR, 32, np.random.default_rng(0))
    steps = [practice.step(np.tile([1.0, 0, 1, 1, 1], (32, 1))) for _ in range(305)]
    rewards, ended, _ = map(np.array, zip(*steps))
    assert (ended.sum(axis=0) == 3).all()
    assert abs(rewards.mean()) < 0.5 * rewards.std()


def test_replaying_logs_uncovers_the_sensors_bias_whatever_was_cut():
    rig, rng = REALITIES["sensing"], np.random.default_rng(1)
    workpieces = draw_workpieces(rig._replace(hardness=(700, 1200)), 12, rng)
    episodes = cut(workpieces, steady(0.0, 1.0, 1.0), rig)
    logs = dataset.logs_of([(episode.observations, episode.actions) for episode in episodes])
    residual = np.concatenate(logs.traces) - np.concatenate(replays(logs, rng))
    assert np.concatenate([episode.states[:, plant.FORCE] for episode in episodes]).mean() < -6
    assert residual[:, 7:10].mean(axis=0) == pytest.approx(rig.sensing.bias_n, abs=0.8)


def test_the_data_sets_layout_is_in_si_units_and_reads_back(tmp_path):
    episodes = cut(flat(*[300] * 5), steady(NOMINAL_FEED, 0.5, 1.0))
    dataset.write_episodes(tmp_path, "real", "origpolicy", episodes)
    last = np.genfromtxt(tmp_path / "val/real/0004_origpolicy.csv", delimiter=",", names=True)[-1]
    assert (last["obs_0"], last["obs_14"], last["obs_17"]) == pytest.approx((0.025, 0.0005, 5000), rel=0.02)
    assert (last["action_0"], last["force_reward"]) == pytest.approx((0.474, 0), abs=1e-3)
    logs = dataset.read_episodes(sorted(tmp_path.glob("train/real/*")), 50)
    assert logs.traces[3] == pytest.approx(episodes[3].observations[:-1, :13], abs=1e-5)
    assert logs.controls[3][:, 5:] == pytest.approx(episodes[3].actions, abs=1e-5)
