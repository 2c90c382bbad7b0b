"""Confidence intervals, and tests of whether a difference is larger than chance."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy  # which loads its parts when they are first used, so a single run does not wait for them
from numpy.typing import ArrayLike, NDArray

_ROUNDING = 1e-9


def half_width(deviation: Any, count: int) -> Any:
    """Half of the 95% interval of a mean (Student's t), from the sample's deviation; 0 for a single value."""
    return scipy.special.stdtrit(count - 1, 0.975) * deviation / np.sqrt(count) if count > 1 else 0.0 * deviation


def mean_interval(values: ArrayLike) -> tuple[Any, Any]:
    """The mean along the first axis, and half of its 95% interval."""
    array = np.asarray(values, dtype=float)
    return array.mean(axis=0), half_width(array.std(axis=0, ddof=min(1, len(array) - 1)), len(array))


def rate_interval(hits: int, count: int) -> tuple[float, float]:
    """Wilson's 95% interval of a rate."""
    z = 1.959964
    centre = (hits + z * z / 2) / (count + z * z)
    spread = z * (hits * (count - hits) / count + z * z / 4) ** 0.5 / (count + z * z)
    return max(0.0, centre - spread), min(1.0, centre + spread)


def p_value(first: ArrayLike, second: ArrayLike, paired: bool) -> float:
    """The two-sided p-value of a difference in means. Needs two values a side."""
    return float(p_values(np.array([first], dtype=float), np.array([second], dtype=float), paired)[0])


def p_values(a: NDArray[np.float64], b: NDArray[np.float64], paired: bool) -> NDArray[np.float64]:
    """As `p_value`, for each row of two arrays.

    Unpaired, it is the larger of Welch's and Student's: a few runs that happen to be alike would fool Welch's alone.
    """
    a_count, b_count, gaps = a.shape[1], b.shape[1], abs(a.mean(axis=1) - b.mean(axis=1))

    def t_test(variance_of_gap: ArrayLike, freedom: ArrayLike) -> NDArray[np.float64]:
        return 2 * scipy.special.stdtr(freedom, -gaps / np.sqrt(variance_of_gap))  # scipy.stats is slow to import

    with np.errstate(all="ignore"):  # samples without spread are seen to below
        if paired:
            chances = t_test((a - b).var(axis=1, ddof=1) / a_count, a_count - 1)
        else:
            freedom = a_count + b_count - 2
            pooled = (a_count * a.var(axis=1) + b_count * b.var(axis=1)) / freedom
            of_a, of_b = a.var(axis=1, ddof=1) / a_count, b.var(axis=1, ddof=1) / b_count
            welch_freedom = (of_a + of_b) ** 2 / (of_a**2 / (a_count - 1) + of_b**2 / (b_count - 1))
            chances = np.maximum(
                t_test(pooled / a_count + pooled / b_count, freedom), t_test(of_a + of_b, welch_freedom)
            )
    spread = np.ptp(a - b, axis=1) if paired else np.ptp(a, axis=1) + np.ptp(b, axis=1)
    # Counts can agree by luck, which a t-test takes for certainty. Then the chance is that of a permutation test.
    orders = 2**a_count if paired else math.comb(a_count + b_count, a_count)
    chances = np.where(spread < _ROUNDING, 2 / orders, chances)
    return np.where(gaps < _ROUNDING, 1.0, chances)


def holm(chances: Sequence[float], more_tests: int = 0) -> list[float]:
    """P-values raised by Holm's method, so that asking many questions does not produce lucky answers."""
    adjusted, floor = [0.0] * len(chances), 0.0
    for rank, index in enumerate(np.argsort(chances)):
        floor = adjusted[index] = max(floor, min(1.0, (len(chances) + more_tests - rank) * chances[index]))
    return adjusted
