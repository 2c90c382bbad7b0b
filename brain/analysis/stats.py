"""Confidence intervals, and tests of whether a difference is larger than chance."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy  # which loads its parts when they are first used, so only statistics wait for scipy.stats
from numpy.typing import ArrayLike, NDArray

_ROUNDING = 1e-9


def mean_interval(values: ArrayLike) -> tuple[Any, Any]:
    """The mean along the first axis, and half of its 95% interval (Student's t); 0 for a single value."""
    array = np.asarray(values, dtype=float)
    return array.mean(axis=0), half_width(array.std(axis=0, ddof=min(1, len(array) - 1)), len(array))


def half_width(deviation: Any, count: int) -> Any:
    """Half of the 95% interval of a mean, from the sample's standard deviation; 0 for a single value."""
    return scipy.stats.t.ppf(0.975, count - 1) * deviation / np.sqrt(count) if count > 1 else 0.0 * deviation


def rate_interval(hits: int, count: int) -> tuple[float, float]:
    """Wilson's 95% interval of a rate."""
    low, high = scipy.stats.binomtest(int(hits), int(count)).proportion_ci(method="wilson")
    return float(low), float(high)


def median_interval(values: NDArray[np.float64]) -> tuple[float, float]:
    """The 95% interval of a median, from order statistics. Of fewer than six values it is their range."""
    low, high = scipy.stats.quantile_test(values).confidence_interval()
    return float(np.fmax(low, values.min())), float(np.fmin(high, values.max()))


def p_value(first: ArrayLike, second: ArrayLike, paired: bool) -> float:
    """The two-sided p-value of a difference in means. Needs two values a side."""
    return float(p_values(np.array([first], dtype=float), np.array([second], dtype=float), paired)[0])


def p_values(a: NDArray[np.float64], b: NDArray[np.float64], paired: bool) -> NDArray[np.float64]:
    """As `p_value`, for each row of two arrays.

    Unpaired, it is the larger of Welch's and Student's: a few runs that happen to be alike would fool Welch's alone.
    """
    a_count, b_count = a.shape[1], b.shape[1]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # of samples without spread, which are seen to below
        if paired:
            by_t_test = scipy.stats.ttest_rel(a, b, axis=1).pvalue
        else:
            student = scipy.stats.ttest_ind(a, b, axis=1).pvalue
            welch = scipy.stats.ttest_ind(a, b, axis=1, equal_var=False).pvalue
            by_t_test = np.maximum(student, welch)
    # Counts can agree by luck, which a t-test takes for certainty. Then the p-value is that of a permutation test.
    spread = np.ptp(a - b, axis=1) if paired else np.ptp(a, axis=1) + np.ptp(b, axis=1)
    permutations = 2**a_count if paired else math.comb(a_count + b_count, a_count)
    tested = np.where(spread < _ROUNDING, 2 / permutations, by_t_test)
    gaps = abs(a.mean(axis=1) - b.mean(axis=1))
    return np.where(gaps < _ROUNDING, 1.0, tested)


def holm(uncorrected: Sequence[float], more_tests: int = 0) -> list[float]:
    """P-values raised by Holm's method, so that asking many questions does not produce lucky answers."""
    adjusted, floor = [0.0] * len(uncorrected), 0.0
    for rank, index in enumerate(np.argsort(uncorrected)):
        floor = adjusted[index] = max(floor, min(1.0, (len(uncorrected) + more_tests - rank) * uncorrected[index]))
    return adjusted
