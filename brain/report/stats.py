"""Confidence intervals, and tests of whether a difference is larger than chance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


def half_width(deviation: Any, count: int) -> Any:
    """Half of the 95% interval of a mean (Student's t), from the sample's deviation; 0 for a single value."""
    return special.stdtrit(count - 1, 0.975) * deviation / np.sqrt(count) if count > 1 else 0.0 * deviation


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


def chance_of_difference(first: ArrayLike, second: ArrayLike, paired: bool) -> float:
    """The two-sided p-value of a difference in means: a paired t-test, or else Welch's. Needs two values a side."""
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    samples = [a - b] if paired else [a, b]
    variances = [sample.var(ddof=1) / len(sample) for sample in samples]
    gap = abs(a.mean() - b.mean())
    if sum(variances) == 0:
        return float(gap == 0)
    freedom = sum(variances) ** 2 / sum(v * v / (len(sample) - 1) for v, sample in zip(variances, samples))
    return float(2 * special.stdtr(freedom, -gap / np.sqrt(sum(variances))))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values raised by Holm's method, so that asking many questions does not produce lucky answers."""
    adjusted, floor = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        floor = adjusted[index] = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted
