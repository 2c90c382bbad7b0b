"""The planner that looks one step ahead, over every action and observation, to the vectors."""

from __future__ import annotations

from brain.plan.belief import Belief
from brain.plan.model import Model, compiled
from brain.plan.pointbased.cache import solution_for
from brain.plan.pointbased.solver import as_discrete
from brain.plan.pointbased.vectors import look_ahead, new_workspace
from brain.plan.settings import PlannerConfig
from sim.rules import Ints


class PointBased:
    simulations = 0

    def __init__(self, model: Model, config: PlannerConfig) -> None:
        solution = solution_for(model, config.prepare_s)
        self.model, self.vectors = as_discrete(model, solution.emissions), solution.vectors
        self.work = new_workspace(self.model, self.vectors)

    def choose(self, belief: Belief, steps_left: int, rng: Ints) -> int:
        return compiled(look_ahead)(self.model, self.vectors, self.work, belief, steps_left)
