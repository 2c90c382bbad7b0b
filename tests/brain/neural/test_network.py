import numpy as np
import pytest

from brain.neural.network import GaussianPolicy, forward, load_policy, new_layers, new_policy, save_arrays, save_policy
from hw.support.errors import UserError


def some_policy():
    layers = new_layers(np.random.default_rng(0), [3, 8, 8, 2])
    return GaussianPolicy(layers, np.log([0.1, 2.0]), np.array([1.0, 2.0, 3.0]), np.array([1.0, 2.0, 4.0]))


def test_forward_pass_worked_by_hand():
    layers = [(np.array([[1.0, -1.0]]), np.array([0.0, 1.0])), (np.array([[2.0], [10.0]]), np.array([-7.0]))]
    assert forward(layers, np.array([[3.0], [-1.0]])).tolist() == [[-1.0], [13.0]]


def test_a_new_policy_does_nothing_and_survives_a_constant_input():
    rows = np.array([[1.0, 5.0], [3.0, 5.0]])
    policy = new_policy(np.random.default_rng(0), rows, [4], 3)
    assert policy.standardise(rows).tolist() == [[-1, 0], [1, 0]]
    assert policy.mean(rows).tolist() == [[0, 0, 0]] * 2


def test_samples_have_the_policys_spread():
    samples = some_policy().sample(np.zeros((4000, 3)), np.random.default_rng(1))
    assert samples.std(axis=0) == pytest.approx([0.1, 2.0], rel=0.05)


def test_a_saved_policy_acts_the_same():
    save_policy("policy.npz", some_policy())
    rows = np.random.default_rng(1).normal(size=(5, 3))
    assert np.array_equal(load_policy("policy.npz").mean(rows), some_policy().mean(rows))


@pytest.mark.parametrize("harm", ["missing", "cut", "text", "pickle", "other arrays", "nan", "shapes"])
def test_damaged_weights_are_refused(harm, tmp_path):
    path, policy = tmp_path / "policy.npz", some_policy()
    if harm == "cut":
        save_policy(path, policy)
        path.write_bytes(path.read_bytes()[:500])
    elif harm == "text":
        path.write_text("weights", encoding="utf-8")
    elif harm == "pickle":
        np.savez(path, centre=np.array([{}]))
    elif harm == "other arrays":
        save_arrays(path, {"x": np.zeros(3)})
    elif harm == "nan":
        save_policy(path, policy._replace(log_std=np.array([0, np.nan])))
    elif harm == "shapes":
        save_policy(path, policy._replace(layers=policy.layers[1:]))
    with pytest.raises(UserError, match="policy.npz"):
        load_policy(path)
