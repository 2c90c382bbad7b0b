"""A planner and its belief, for a program that drives a robot itself."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from brain.plan.belief import chances_of, new_belief, update
from brain.plan.domain import Domain
from brain.plan.domains import load
from brain.plan.model import is_discrete, observation_size
from brain.plan.planners import planner_from, settled
from brain.plan.settings import DOMAIN, DomainConfig, PlannerConfig
from hw.support.config import fill, settings_in
from hw.support.errors import UserError
from hw.support.files import FilePath
from hw.support.settings import resolve
from sim.rng import generator


class Controller:
    """Call `choose`, carry the action out, and tell `observe` what was sensed.

    `domain` is a `Domain`, or what `--domain` takes. The keywords are the settings of the planner and the domain.
    """

    def __init__(self, domain: Domain | FilePath, seed: int = 0, **settings: Any) -> None:
        named = {} if isinstance(domain, Domain) else {DOMAIN.name: domain}
        values = resolve(settings_in(PlannerConfig, DomainConfig), {**settings, **named})
        self._names, self._model = load(fill(DomainConfig, values), None if named else domain)
        config = settled(self._model, fill(PlannerConfig, values))
        self._planner, self._rng = planner_from(self._model, config), np.array(generator(seed, "planner"))
        self.reset()

    def reset(self) -> None:
        """Begins an episode, with the domain's first belief."""
        self._belief, self._steps = new_belief(self._model.start), 0
        self._action: int | None = None

    @property
    def belief(self) -> dict[Any, float]:
        """The chance of each state."""
        return dict(zip(self._names.states, chances_of(self._belief).tolist()))

    def choose(self) -> str:
        """An error once the horizon is reached, so that a plan which never ends cannot drive a robot for ever."""
        if self._steps == self._model.horizon:
            raise UserError(f"The episode has had its {self._steps} steps. Call reset, or give a longer horizon.")
        self._action = self._planner.choose(self._belief, self._model.horizon - self._steps, self._rng)
        return self._names.actions[self._action]

    def observe(self, *sensed: Any) -> bool:
        """Takes a number for each signal, with None for no reading, or else a discrete observation's name.

        Says whether the domain allows that observation. If not, the belief starts again from what explains it.
        """
        if self._action is None:
            raise UserError("Call choose before each observe.")
        observation, action, self._action = self._numbers_of(sensed), self._action, None
        self._steps += 1
        return bool(update(self._model, self._belief, action, observation))

    def _numbers_of(self, sensed: tuple[Any, ...]) -> list[float]:
        if is_discrete(self._model):
            known = self._names.observations
            if len(sensed) != 1 or sensed[0] not in known:
                raise UserError(f"observe takes one of {', '.join(map(repr, known)):.200}.")
            return [known.index(sensed[0])]
        numbers = [math.inf if value is None else value for value in sensed]
        are_numbers = all(hasattr(each, "__float__") and not math.isnan(each) for each in numbers)
        if len(numbers) != observation_size(self._model) or not are_numbers:
            raise UserError(f"observe takes a number for each of the domain's {observation_size(self._model)} signals.")
        return numbers
