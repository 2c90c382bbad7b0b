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


def lists_in(state: Any) -> list[list[Any]]:
    """The lists inside a (nested) named tuple, which are all that rules can change."""
    if isinstance(state, tuple):
        return [found for part in state for found in lists_in(part)]
    return [state] if isinstance(state, list) else []


def restore_lists(state: Any, saved: list[list[Any]]) -> None:
    """Undoes all changes to `state` since a copy of `lists_in(state)` was saved."""
    for own, values in zip(lists_in(state), saved):
        own[:] = values
