"""What a run's report shows besides the return, worked out as plain values and saved as studies.json."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from brain.plan import tiger
from brain.plan.belief import new_belief
from brain.plan.comcts.planner import Comcts
from brain.plan.domain import Names
from brain.plan.episodes import play, play_many
from brain.plan.model import Model, bounds, is_discrete, with_noise
from brain.plan.planners import Planner, planner_from, without_auto
from brain.plan.pointbased.cache import solution_for
from brain.plan.pointbased.planner import PointBased
from brain.plan.search import TreeSearch
from brain.plan.settings import DomainConfig, EvaluationConfig, PlannerConfig
from brain.plan.tree_outline import outline_of
from hw.support.cli import Progress
from sim.rng import generator
from sim.rules import Ints

BUDGET_SHARES = (1 / 256, 1 / 64, 1 / 16, 1 / 4)
NOISE_FACTORS = (0.25, 0.5, 1.0, 2.0)
_SEARCHES_AVERAGED = 20
_SNAPSHOTS = 8
_STEPS_SHOWN = 40


def for_report(
    names: Names, model: Model, config: EvaluationConfig, budget: int, returns: Sequence[float]
) -> dict[str, Any]:
    """`budget` is the run's simulations a step, and `returns` are those of its episodes."""
    planner = planner_from(model, config.planner)
    found: dict[str, Any] = {
        "actions": list(map(str, names.actions)),
        "episode": example_episode(names, model, planner, config.seed),
    }
    if isinstance(planner, (TreeSearch, PointBased)):
        planner.choose(new_belief(model.start), model.horizon, _rng(config.seed))
        found["tree"] = outline_of(planner, names)
    if config.planner.uses_vectors:
        progress = solution_for(model, config.planner.prepare_s).progress
        if progress[-1, 0] >= min(1, config.planner.prepare_s / 2):  # what was solved at once has no curve to show
            found["preparation"] = progress.tolist()
    count = config.study_episodes
    if count is None and config.report:
        count = min(max(len(returns) // 4, 25), 200)
    if count:
        found |= curves(model, config, budget, returns[:count])
        if config.domain.name == "tiger":
            found["choices"] = tiger_choices(model, config)
    return found


def mean_and_error(returns: Sequence[float]) -> dict[str, Any]:
    error = float(np.std(returns, ddof=1) / np.sqrt(len(returns))) if len(returns) > 1 else None
    return {"mean_return": float(np.mean(returns)), "standard_error": error}


def known_bounds(model: Model, domain: DomainConfig) -> dict[str, float]:
    exact = {"optimum": tiger.optimum(domain.noise, model.horizon)} if domain.name == "tiger" else {}
    return bounds(model) | exact


def curves(model: Model, config: EvaluationConfig, budget: int, returns: Sequence[float]) -> dict[str, Any]:
    """Return against simulations and against noise, from the same starts as the run's own `returns`."""
    count, own = len(returns), mean_and_error(returns)
    budgets = sorted({int(budget * share) for share in BUDGET_SHARES} - {0})
    factors = () if is_discrete(model) else NOISE_FACTORS
    planner, noise = config.planner.name, config.domain.noise
    planners = dict.fromkeys((planner, "qmdp"))
    total, done = count * (len(budgets) + max(len(planners) * len(factors) - 1, 0)), 0
    # Vectors for each further noise would take three times as long as the run's own.
    assumed = model if config.planner.uses_vectors else None

    def point(x: float, world: Model, variant: PlannerConfig) -> dict[str, Any]:
        nonlocal done
        found = []
        for episode in play_many(world, config._replace(planner=variant, episodes=count), assumed):
            found.append(episode.discounted_return)
            progress.update(done := done + 1)
        return {"x": x, **mean_and_error(found)}

    by_noise: dict[str, list[dict[str, Any]]] = collections.defaultdict(list)
    with Progress("Episode for the report's curves", total) as progress:
        by_budget = [point(each, model, config.planner.with_simulations(each)) for each in budgets]
        by_budget.append({"x": budget, **own})
        for factor, name in itertools.product(factors, planners):
            label = f"{name}, prepared for noise {noise:g}" if name == planner and assumed else name
            is_own = name == planner and factor == 1
            x, variant = factor * noise, config.planner._replace(name=name)
            by_noise[label].append({"x": x, **own} if is_own else point(x, with_noise(model, factor), variant))
    if config.domain.name == "tiger":
        for x in (factor * noise for factor in factors):
            by_noise["optimum"].append({"x": x, "mean_return": tiger.optimum(x, model.horizon), "standard_error": None})
    return {"by_simulations": {planner: by_budget} if budget else {}, "by_noise": by_noise}


def example_episode(names: Names, model: Model, planner: Planner, seed: int) -> dict[str, Any]:
    """The run's first episode: on a grid a few whole beliefs, elsewhere the chance of one state at each step."""
    steps = play(model, planner, seed, 0, keep_beliefs=True).steps
    if names.grid:
        shown = np.unique(np.linspace(0, len(steps) - 1, _SNAPSHOTS).round().astype(int)).tolist()
        snapshots = [
            {"step": i, "action": steps[i].action, "chances": steps[i].chances.round(5).tolist()} for i in shown
        ]
        path = [names.states[step.state] for step in steps]
        return {"grid": list(names.grid), "cells": list(names.states), "path": path, "snapshots": snapshots}
    steps, two_states = steps[:_STEPS_SHOWN], len(names.states) == 2
    return {
        "chance_of": f"'{names.states[0]}'" if two_states else "the true state",
        "chances": [float(step.chances[0 if two_states else step.state]) for step in steps],
        "truth": [step.state == 0 for step in steps] if two_states else [],
        "taken": [step.action for step in steps],
    }


def tiger_choices(model: Model, config: EvaluationConfig) -> dict[str, Any]:
    """How often a planner takes each action from each starting belief, and where the best action changes."""
    planner, rng = planner_from(model, config.planner), _rng(config.seed)
    repeats, count = (_SEARCHES_AVERAGED, 41) if isinstance(planner, TreeSearch) else (1, 401)
    log_odds = np.linspace(-5, 5, count)
    beliefs = [new_belief(expit(np.array([each, -each]))) for each in log_odds]
    chosen = np.array([[planner.choose(belief, model.horizon, rng) for _ in range(repeats)] for belief in beliefs])
    shares = {config.planner.name: [(chosen == action).mean(axis=1).tolist() for action in range(len(model.q))]}
    opens_above = tiger.opening_threshold(config.domain.noise, model.horizon)
    return {"beliefs": expit(log_odds).tolist(), "shares": shares, "best_opens_above": opens_above}


def two_step_plan(model: Model, config: EvaluationConfig) -> float:
    """The exact value of COMCTS's plan for two steps of Tiger. Planning afresh would hide a tree that never splits."""
    model = model._replace(horizon=2)
    planner, rng, values = Comcts(model, without_auto(model, config.planner)), _rng(config.seed), []
    for _ in range(_SEARCHES_AVERAGED):
        planner.choose(new_belief(model.start), 2, rng)
        values.append(tiger.two_step_value(planner.tree, config.domain.noise))
    return float(np.mean(values))


def _rng(seed: int) -> Ints:
    return np.array(generator(seed, "studies"))
