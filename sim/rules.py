"""Rules are plain functions over numbers, flat sequences and named tuples of those.

Single runs and the brick interpret them; `brain.jit.compiler` hands the same functions to numba. To give the same
result both ways a rule allocates nothing and avoids `sum`, `round`, `**` and `math.hypot`, whose last digits differ.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

Floats: TypeAlias = Any  # a list of floats, or a float64 array when compiled
Ints: TypeAlias = Any  # a list of ints, or an int64 array when compiled
Function = TypeVar("Function", bound=Callable[..., Any])

RULES: list[Callable[..., Any]] = []
# as_named(Kind, values) is Kind(*values) for any subclass of tuple. Rules may use it.
as_named = tuple.__new__


def rule(function: Function) -> Function:
    """Lets compiled code call `function`, which stays an ordinary Python function."""
    RULES.append(function)
    return function


def as_list(numbers: Floats) -> list[Any]:
    """Python goes through a list much faster than through an array."""
    return numbers if isinstance(numbers, list) else numbers.tolist()


class Variables:
    """Numbers that rules change, by name. A subclass lists them as class attributes, whose values give their types."""

    def named(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in vars(type(self)) if not name.startswith("_")}


def snapshot(state: Any, path: str = "") -> dict[str, Any]:
    """A copy of all that rules can change in a nest of named tuples and dictionaries, by dotted name."""
    if isinstance(state, list):
        return {path[:-1]: list(state)}
    if isinstance(state, Variables):
        return {path + name: value for name, value in state.named().items()}
    return {name: saved for key, part in _parts(state) for name, saved in snapshot(part, f"{path}{key}.").items()}


def restore(state: Any, saved: Mapping[str, Any], path: str = "") -> None:
    """Puts a snapshot back. What an older one lacks, be it a name or the end of a list, stays as it is."""
    if isinstance(state, list):
        values = saved.get(path[:-1], ())
        state[: len(values)] = values
    elif isinstance(state, Variables):
        for name, value in state.named().items():
            setattr(state, name, type(value)(saved.get(path + name, value)))
    else:
        for key, part in _parts(state):
            restore(part, saved, f"{path}{key}.")


def _parts(state: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(state, tuple):
        return zip(getattr(state, "_fields", range(len(state))), state)
    return state.items() if isinstance(state, dict) else ()


def generated(parameters: str, expression: str, **names: Any) -> Callable[..., Any]:
    """A rule made from text, since compiled code cannot look up a field by a name that it holds in a variable."""
    return rule(eval(f"lambda {parameters}: {expression}", {"__name__": __name__, **names}))
