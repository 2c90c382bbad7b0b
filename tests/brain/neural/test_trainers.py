import numpy as np
import pytest

from brain.neural.cloning import clone
from brain.neural.ppo import Rollout, Trainer, advantages, loss
from brain.neural.settings import CloningConfig, PpoConfig

SMALL = PpoConfig(hidden_layers=[16], ppo_rollout=16, ppo_minibatch=128, ppo_learning_rate=0.01)


class Homing:
    """Points on a line, paid for being near 100. An action counts only from the next step on."""

    action_size = 1

    def __init__(self):
        self.rng, self.steps = np.random.default_rng(0), 0
        self.x = self.rng.uniform(98, 102, (64, 1))

    def observe(self):
        return self.x

    def step(self, actions):
        rewards = -abs(self.x[:, 0] - 100)
        self.steps += 1
        over = self.steps % 8 == 0
        self.x = self.rng.uniform(98, 102, (64, 1)) if over else self.x + actions.clip(-1, 1)
        return rewards, np.zeros(64, bool), np.full(64, over)


def test_advantages_worked_by_hand():
    # Three copies: one goes on, one reaches an end state in its first step, one runs out of time in its first step.
    values = np.array([[2.0] * 3, [4.0] * 3, [8.0] * 3])
    ended, timed_out = np.array([[0, 1, 0], [0, 0, 0]]), np.array([[0, 0, 1], [0, 0, 0]])
    rollout = Rollout(None, values, None, None, np.ones((2, 3)), ended, timed_out)
    assert advantages(rollout, discount=0.5, gae=0.5).tolist() == [[1.25, -1, 0], [1, 1, 1]]


@pytest.mark.parametrize(("gain", "size_weight", "expected"), [(1, 0, -1.2), (-1, 0, 2), (1, 0.5, -0.6 + 1.5)])
def test_the_loss_clips_only_what_would_profit(gain, size_weight, expected):
    always_three = [(np.zeros((1, 1)), np.array([3.0]))]
    parameters = {"actor": always_three, "critic": always_three, "log_std": np.zeros(1)}
    twice_as_likely_now = np.zeros((1, 1)), np.array([[3.0]]), np.log([0.5]), np.array([gain]), np.array([3.0])
    assert loss(parameters, twice_as_likely_now, size_weight, 0.2, 0.0) == pytest.approx(expected, abs=1e-3)


def test_ppo_learns_from_delayed_reward_and_a_size_weight_quiets_it():
    trainer = Trainer(Homing(), SMALL, seed=1, steps=60_000)
    sides = np.array([[99.0], [101.0]])
    for _ in range(30):
        trainer.update()
    assert trainer.policy.mean(sides)[:, 0] == pytest.approx([1, -1], abs=0.45)
    assert np.array_equal(Trainer(Homing(), SMALL, 2, 1, trainer.policy).policy.mean(sides), trainer.policy.mean(sides))
    while trainer.updates_done < trainer.updates:
        trainer.update(size_weight=0.95)
    assert abs(trainer.policy.mean(sides)).max() < 0.1


def test_cloning_recovers_the_mean_and_the_spread():
    rng = np.random.default_rng(0)
    seen = rng.uniform(40, 60, (2000, 1))
    done = abs(seen - 50) / 10 + rng.normal(0, 0.2, (2000, 1))
    policy = clone(seen, done, CloningConfig(hidden_layers=[16]), seed=1)
    assert policy.mean(np.array([[42.0], [55.0]]))[:, 0] == pytest.approx([0.8, 0.5], abs=0.05)
    assert np.exp(policy.log_std) == pytest.approx([0.2], abs=0.02)
