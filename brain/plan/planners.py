"""The planners by name, and the three that do not look ahead."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from brain.plan.belief import Belief, best_with_random_ties, chances_of
from brain.plan.comcts.planner import Comcts
from brain.plan.model import Model
from brain.plan.pft import PftDpw
from brain.plan.pointbased.blocks import blind_blocks
from brain.plan.pointbased.discretise import has_few_observations, informative_signals
from brain.plan.pointbased.planner import PointBased
from brain.plan.pointbased.solver import vectors_fit
from brain.plan.settings import SEARCHES, PlannerConfig, search_asked_for, unused_settings
from hw.support.cli import say
from hw.support.config import fill, settings_in
from hw.support.settings import Settings, pick, resolve
from sim.rng import below
from sim.rules import Ints

# With continuous observations, vectors worked out in seconds only draw level with a search on maps of this size.
_MAX_STATES_FOR_VECTORS, _MAX_AXES_FOR_VECTORS = 500, 2


class Planner(Protocol):
    simulations: int  # in all searches so far

    def choose(self, belief: Belief, steps_left: int, rng: Ints) -> int: ...


class Qmdp:
    """Takes the action that would be best on average if the state were known from the next step on."""

    simulations = 0

    def __init__(self, model: Model, config: PlannerConfig) -> None:
        self.model = model

    def choose(self, belief: Belief, steps_left: int, rng: Ints) -> int:
        return best_with_random_ties((self.model.q @ chances_of(belief)).tolist(), rng)


class Likeliest(Qmdp):
    """Acts as if the likeliest state were certain."""

    def choose(self, belief: Belief, steps_left: int, rng: Ints) -> int:
        return best_with_random_ties(self.model.q[:, chances_of(belief).argmax()], rng)


class Random(Qmdp):
    def choose(self, belief: Belief, steps_left: int, rng: Ints) -> int:
        return below(rng, len(self.model.q))


_KINDS: dict[str, Callable[[Model, PlannerConfig], Planner]] = {
    "point-based": PointBased,
    "comcts": Comcts,
    "pft-dpw": PftDpw,
    "qmdp": Qmdp,
    "likeliest": Likeliest,
    "random": Random,
}


def make_planner(model: Model, settings: Settings) -> Planner:
    """From flat settings, such as {"planner": "point-based"}. Those left out have their defaults."""
    known = settings_in(PlannerConfig)
    return planner_from(model, fill(PlannerConfig, resolve(known, pick(settings, known))))


def planner_from(model: Model, config: PlannerConfig) -> Planner:
    config = without_auto(model, config)
    return _KINDS[config.name](model, config)


def settled(model: Model, config: PlannerConfig) -> PlannerConfig:
    """`without_auto`, with a word about each setting that then has no effect."""
    config = without_auto(model, config)
    if unused := unused_settings(config):
        say(f"With the planner {config.name} and these settings, this has no effect: {', '.join(unused)}.")
    return config


def without_auto(model: Model, config: PlannerConfig) -> PlannerConfig:
    """`config` with what suits the model in place of `auto`."""
    name, rollout = config.name, config.search.rollout
    if name == "auto":
        name = search_asked_for(config) or ("point-based" if _suits_vectors(model) else "comcts")
    if name in SEARCHES and rollout == "auto":
        rollout = "vectors" if has_few_observations(model) and vectors_fit(model) else "belief"
    return config._replace(name=name, search=config.search._replace(rollout=rollout))


def _suits_vectors(model: Model) -> bool:
    """Vectors suit a model whose beliefs have a small support, however many states it has."""
    if not vectors_fit(model):
        return False
    if has_few_observations(model):
        return True
    block_of = blind_blocks(model)
    axes = max(signals.shape[1] for signals in informative_signals(model, block_of))
    return np.bincount(block_of).max() <= _MAX_STATES_FOR_VECTORS and axes <= _MAX_AXES_FOR_VECTORS
