"""taught.csv: what a teacher wants in each state, which is kept beside q_table.csv."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from brain.teaching.lessons import SURE
from hw.support.errors import UserError
from hw.support.files import write_atomically
from hw.support.tables import Table, csv_text

FILE = "taught.csv"
_COLUMNS = ("state", "action", "belief")
_YES = ("1", "yes", "true")


class Lesson(NamedTuple):
    """Of one state."""

    beliefs: Sequence[float]  # by action: the chance that it is the one that the teacher wants
    overruled: bool = False  # another action has earned more

    @property
    def is_sure(self) -> bool:
        return max(self.beliefs) >= SURE

    @property
    def favourites(self) -> list[int]:
        return [action for action, belief in enumerate(self.beliefs) if belief == max(self.beliefs)]


def write_taught(folder: str, taught: Mapping[int, Lesson], states: Sequence[str], actions: Sequence[str]) -> None:
    path = os.path.join(folder, FILE)
    if taught or os.path.exists(path):
        rows = [
            (states[state], action, belief, int(lesson.overruled))
            for state, lesson in sorted(taught.items())
            for action, belief in zip(actions, lesson.beliefs)
        ]
        write_atomically(path, csv_text([(*_COLUMNS, "overruled"), *rows]))


def read_taught(
    path: str, states: Sequence[str], actions: Sequence[str], key: Callable[[str], str]
) -> dict[int, Lesson]:
    """Names are compared by `key`. Actions that a state does not list share the belief that is left."""
    file, state_of, action_of = Table(path, _COLUMNS), _places(states, key), _places(actions, key)
    listed: dict[int, dict[int, float]] = {}
    overruled = set()
    for line, row in file.rows():
        try:
            state, action = state_of[key(row["state"])], action_of[key(row["action"])]
        except KeyError as name:
            raise UserError(f"{path}, line {line}: the table beside it has no state or action {name!s:.70}.") from None
        belief = listed.setdefault(state, {})[action] = file.number(row["belief"], line)
        if not 0 <= belief <= 1:
            raise UserError(f"{path}, line {line}: a belief is a number from 0 to 1.")
        if row.get("overruled", "").lower() in _YES:
            overruled.add(state)
    return {state: Lesson(_completed(own, len(actions)), state in overruled) for state, own in listed.items()}


def pooled(first: Sequence[float], second: Sequence[float]) -> list[float]:
    """The beliefs that follow from two lessons together."""
    return _normalised([one * other for one, other in zip(first, second)])


def _places(names: Sequence[str], key: Callable[[str], str]) -> dict[str, int]:
    return {key(name): place for place, name in enumerate(names)}


def _completed(listed: Mapping[int, float], actions: int) -> list[float]:
    left = max(0.0, 1 - math.fsum(listed.values())) / max(1, actions - len(listed))
    return _normalised([listed.get(action, left) for action in range(actions)])


def _normalised(weights: list[float]) -> list[float]:
    total = math.fsum(weights)
    if math.isclose(total, 1):
        return weights
    return [weight / total if total else 1 / len(weights) for weight in weights]
