"""The constants and names that rewritten functions are handed, so that one compiled loop serves all their values."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from brain.files.rewrite.kinds import NAME, NUMBER, WHOLE, Items, Kind, Value, common_kind
from brain.jit.exact import WHOLE_LIMIT


class Constants:
    def __init__(self, states: Sequence[str]) -> None:
        self._codes = {name: index for index, name in enumerate(states)}
        self._values: dict[Hashable, Any] = {}

    def values(self) -> tuple[Any, ...]:
        """What the functions must be given as `constants`."""
        return tuple(self._values.values())

    def code_of(self, name: str) -> int:
        """A state's code is its index."""
        return self._codes.setdefault(name, len(self._codes))

    def hand(self, key: Hashable, value: Any) -> Value | None:
        """None for a value that floats cannot stand for."""
        kind = kind_of(value)
        if kind is None:
            return None
        try:
            floats = self._as_floats(value)
        except ValueError:  # rows of different lengths
            return None
        self._values[key] = floats
        return Value(f"constants[{list(self._values).index(key)}]", kind)

    def _as_floats(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return np.array([self._as_floats(item) for item in value])
        return float(self.code_of(value) if isinstance(value, str) else value)


def kind_of(value: Any) -> Kind | None:
    """By exact types, since a subclass may give the operators other meanings."""
    if type(value) is str:
        return NAME
    if type(value) is float:
        return NUMBER
    if type(value) in (int, bool):
        return WHOLE if abs(value) < WHOLE_LIMIT else None
    if type(value) not in (list, tuple) or not value:
        return None
    kinds: list[Any] = list(map(kind_of, value))
    item = None if None in kinds else common_kind(*kinds)
    return None if item is None else Items(item)
