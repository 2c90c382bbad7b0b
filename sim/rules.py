"""Rules are plain functions over numbers, flat sequences and named tuples of those.

Single runs and the brick interpret them; `brain.compiled` hands the same functions to numba. To give the same
result both ways a rule allocates nothing and avoids `sum`, `round`, `**` and `math.hypot`, whose last digits differ.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

Floats: TypeAlias = Any  # a list of floats, or a float64 array when compiled
Ints: TypeAlias = Any  # a list of ints, or an int64 array when compiled
Function = TypeVar("Function", bound=Callable[..., Any])

RULES: list[Callable[..., Any]] = []


def rule(function: Function) -> Function:
    """Lets compiled code call `function`, which stays an ordinary Python function."""
    RULES.append(function)
    return function
