"""The planners by name, and the three that do not search."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from brain.plan.belief import Belief, chances_of
from brain.plan.comcts.planner import Comcts
from brain.plan.model import Model
from brain.plan.pft import PftDpw
from hw.support.settings import Settings
from sim.rng import below
from sim.rules import Floats, Ints


class Planner(Protocol):
    simulations: int  # in all searches so far

    def choose(self, belief: Belief, steps_left: int, rng: Ints) -> int: ...


class Qmdp:
    """Takes the action that would be best on average if the state were known from the next step on."""

    simulations = 0

    def __init__(self, model: Model, settings: Settings) -> None:
        self.q = model.q

    def values(self, chances: Floats) -> Floats:
        return self.q @ chances

    def choose(self, belief: Belief, steps_left: int, rng: Ints) -> int:
        values = self.values(chances_of(belief))
        best = np.flatnonzero(values >= values.max() - 1e-9)
        return int(best[below(rng, len(best))])


class Likeliest(Qmdp):
    """Acts as if the likeliest state were certain."""

    def values(self, chances: Floats) -> Floats:
        return self.q[:, chances.argmax()]


class Random(Qmdp):
    def values(self, chances: Floats) -> Floats:
        return np.zeros(len(self.q))


_KINDS: dict[str, Callable[[Model, Settings], Planner]] = {
    "comcts": Comcts,
    "pft-dpw": PftDpw,
    "qmdp": Qmdp,
    "likeliest": Likeliest,
    "random": Random,
}


def make_planner(model: Model, settings: Settings) -> Planner:
    return _KINDS[settings["planner"]](model, settings)
