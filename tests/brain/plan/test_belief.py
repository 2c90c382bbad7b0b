import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from brain.plan.belief import chances_of, new_belief, resample, update
from brain.plan.domain import Domain, Outcome, Signal, tabulate
from brain.plan.grid import grid_domain
from brain.plan.maps import LIGHT_DARK
from brain.plan.model import cdf, density, draw_observation
from brain.plan.tiger import LISTEN, OPEN_LEFT, TIGER
from tests.brain.plan.helpers import new_rng

GRID = grid_domain(LIGHT_DARK, 0.5, 25)
GRID_MODEL, TIGER_MODEL = tabulate(GRID), tabulate(TIGER)
RIGHT = GRID.actions.index("right")


def cell(row, column):
    return GRID.states.index((row - 1, column - 1))


def after(model, chances, action, observation):
    belief = new_belief(np.array(chances))
    possible = update(model, belief, action, observation)
    return chances_of(belief), possible


def certain_of(state):
    return np.eye(len(GRID.states))[state]


def test_listening_shifts_the_odds_and_opening_resets_them():
    assert after(TIGER_MODEL, [0.5, 0.5], LISTEN, [0.5])[0][0] == pytest.approx(0.268941, abs=1e-6)
    assert after(TIGER_MODEL, [0.99, 0.01], OPEN_LEFT, [0.0])[0] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ((9, 3), {(3, 9): 0.96049, (3, 8): 0.00707, (3, 10): 0.00707}),
        ((7, 3), {(3, 8): 0.15358, (3, 7): 0.10387, (4, 7): 0.08099}),
    ],
)
def test_the_grid_posterior_has_its_known_values(seen, expected):
    chances, _ = after(GRID_MODEL, GRID_MODEL.start, RIGHT, seen)
    assert {key: chances[cell(*key)] for key in expected} == pytest.approx(expected, abs=1e-5)


@given(st.integers(0, 2**31), st.floats(-3, 14), st.floats(-3, 9))
def test_an_update_is_bayes_rule(seed, x, y):
    prior = np.random.default_rng(seed).dirichlet(np.ones(49))
    expected = np.zeros(49)
    for (row, column), chance in zip(GRID.states, prior):
        reached = row, (column + 1) % 10
        if reached != (0, 0):  # the episode went on, so that was not the goal
            sigma = math.sqrt(0.5 * (8 - reached[1]) ** 2 + 0.01)
            squared = (x - reached[1] - 1) ** 2 + (y - row - 1) ** 2
            expected[GRID.states.index(reached)] = chance * math.exp(-squared / (2 * sigma**2)) / sigma**2
    assert after(GRID_MODEL, prior, RIGHT, (x, y))[0] == pytest.approx(expected / expected.sum())


@pytest.mark.parametrize("outlier", [1e6, -1e300, math.inf, -math.inf, math.nan])
def test_an_observation_that_no_state_explains_is_ignored(outlier):
    chances, possible = after(TIGER_MODEL, [0.8, 0.2], LISTEN, [outlier])
    assert not possible
    assert chances == pytest.approx([0.8, 0.2])


def test_a_belief_that_was_sure_and_wrong_starts_again():
    chances, possible = after(GRID_MODEL, certain_of(cell(1, 8)), RIGHT, (9, 5))
    assert not possible
    assert chances[cell(5, 9)] > 0.9


@pytest.mark.parametrize("seen", [(9, 3), (math.nan, 0)])
def test_a_belief_survives_an_episode_that_it_thought_must_end(seen):
    chances, possible = after(GRID_MODEL, certain_of(cell(1, 10)), RIGHT, seen)
    assert not possible
    assert chances.sum() == pytest.approx(1)


def sensing(*signals):
    states = range(len(signals))
    return tabulate(Domain(states, ["look"], {0: 1}, lambda s, _: [Outcome(1, s, 0)], lambda s, _: [signals[s]]))


def test_an_exact_reading_outweighs_a_noisy_one():
    model = sensing(Signal(0, 0), Signal(0, 0.01))
    assert after(model, [0.5, 0.5], 0, [0.0])[0] == pytest.approx([1, 0], abs=1e-9)
    assert after(model, [0.5, 0.5], 0, [0.01])[0] == pytest.approx([0, 1])


def test_drawing_density_and_distribution_agree_for_wild_and_blank_readings():
    model, rng, seen = sensing(Signal(3, 0.5, wild=0.2, span=10, blank=0.3)), [12345], np.zeros((4000, 1))
    signal = model.signals[0, 0, 0]
    for row in seen:
        draw_observation(model, 0, 0, rng, row)
    for limit in (2.5, 4, 10):
        chance = cdf(signal, limit)
        assert integrate.quad(lambda z: density(signal, z), 0, limit)[0] == pytest.approx(chance, abs=1e-6)
        assert stats.binomtest(int((seen <= limit).sum()), len(seen), chance).pvalue > 0.001
    assert density(signal, math.inf) == 0.3


def test_thinning_keeps_every_weight_on_average():
    weights, rng, total = np.array([0.5, 0.3, 0.1, 0.06, 0.04]), new_rng(), np.zeros(5)
    belief = new_belief(weights)
    for _ in range(2000):
        resample(belief, np.arange(5), weights, 3, rng)
        assert belief.size[0] <= 3
        total += chances_of(belief)
    assert total / 2000 == pytest.approx(weights, abs=0.015)
