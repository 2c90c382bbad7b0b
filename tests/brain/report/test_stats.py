"""Against figures worked by hand, with Student's t from a printed table."""

import math

import numpy as np
import pytest

from brain.analysis.stats import holm, mean_interval, median_interval, p_value, rate_interval

pytestmark = pytest.mark.filterwarnings("error")


def test_the_interval_of_a_mean():
    assert mean_interval([1, 2, 3]) == pytest.approx((2, 4.303 / 3**0.5), rel=1e-3)
    assert mean_interval([7]) == (7, 0)


def test_the_interval_of_a_rate_that_was_never_seen():
    assert rate_interval(0, 10) == pytest.approx((0, 1.96**2 / (10 + 1.96**2)), abs=1e-4)


@pytest.mark.parametrize(("count", "ranks"), [(1, (1, 1)), (5, (1, 5)), (10, (2, 9)), (100, (40, 61))])
def test_the_interval_of_a_median(count, ranks):
    assert median_interval(np.arange(count, 0.0, -1)) == ranks


def test_a_paired_difference():
    t = 2  # of the differences 1 and 3, with one degree of freedom: Cauchy's distribution
    assert p_value([11, 23], [10, 20], paired=True) == pytest.approx(1 - 2 * math.atan(t) / math.pi)


def test_a_few_runs_that_are_alike_by_luck_prove_nothing():
    assert p_value([3, 3.01], [-2, 2] * 10, paired=False) > 0.05  # Welch's test alone gives less than 0.001


def test_a_few_runs_that_scatter_widely_prove_nothing():
    assert p_value([0, 10], [-0.1, 0.1] * 10, paired=False) > 0.05  # Student's test alone gives less than 0.001


@pytest.mark.parametrize(("paired", "permutations"), [(True, 4), (False, 6)])
def test_samples_without_spread_get_a_permutation_test(paired, permutations):
    assert p_value([0, 0], [1, 1], paired) == pytest.approx(2 / permutations)
    assert p_value([1, 1], [1, 1], paired) == 1


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])
