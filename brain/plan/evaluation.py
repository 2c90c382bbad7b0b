"""One use of `tandem plan`: the episodes, their summary, the material for the report, and the folder they go in."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from brain.plan import diagnostics, tiger
from brain.plan.domain import Names
from brain.plan.domains import load
from brain.plan.episodes import play, play_many
from brain.plan.model import Model
from brain.plan.planners import planner_from, settled
from brain.plan.pointbased.cache import solution_for
from brain.plan.settings import EvaluationConfig, PlannerConfig
from brain.store.folder import create_folder
from hw.support.cli import Progress
from hw.support.config import flattened
from hw.support.files import write_atomically, write_json
from hw.support.tables import csv_text


class EpisodeRow(NamedTuple):
    """A line of episodes.csv."""

    episode: int
    discounted_return: float
    steps: int
    light_first: int | None  # on a grid: 1 if it stood in a light before it reached the goal
    failed_belief_updates: int
    simulations: int
    planning_s: float


def evaluate(config: EvaluationConfig, out: str | None) -> dict[str, Any]:
    """Fills the folder, but for its report, and returns the summary."""
    names, model = load(config.domain)
    config = config._replace(planner=settled(model, config.planner))
    preparation_s = prepare(model, config.planner)
    folder = create_folder(out, "plan", flattened(config))
    rows = []
    try:
        with Progress("Episode", config.episodes) as progress:
            for row in scored_episodes(names, model, config):
                rows.append(row)
                progress.update(len(rows))
    finally:
        write_atomically(os.path.join(folder, "episodes.csv"), csv_text([EpisodeRow._fields, *rows]))
    summary = {**summarise(model, config, rows), "preparation_s": preparation_s, "folder": folder}
    write_json(os.path.join(folder, "summary.json"), summary)
    budget, returns = round(summary["simulations_per_step"]), [row.discounted_return for row in rows]
    write_json(os.path.join(folder, "studies.json"), diagnostics.for_report(names, model, config, budget, returns))
    return summary


def prepare(model: Model, config: PlannerConfig) -> float:
    """Works out any vectors and compiles, so that neither counts as planning. Returns the CPU seconds taken."""
    began = time.process_time()
    planner = planner_from(model, config.with_simulations(1))
    play(model._replace(horizon=1), planner, 0, 0)
    return time.process_time() - began


def scored_episodes(names: Names, model: Model, config: EvaluationConfig) -> Iterator[EpisodeRow]:
    cells = names.states if names.grid else ()
    lights = {state for state, (row, column) in enumerate(cells) if names.grid[row][column] == "L"}
    for number, episode in enumerate(play_many(model, config)):
        light_first = int(any(step.state in lights for step in episode.steps)) if lights else None
        costs = episode.failed_updates, episode.simulations, episode.planning_s
        yield EpisodeRow(number, episode.discounted_return, len(episode.steps), light_first, *costs)


def summarise(model: Model, config: EvaluationConfig, rows: Sequence[EpisodeRow]) -> dict[str, Any]:
    steps, simulations = sum(row.steps for row in rows), sum(row.simulations for row in rows)
    planning_s = sum(row.planning_s for row in rows)
    summary = {
        "domain": Path(config.domain.name).name,
        "discount": model.discount,
        "horizon": model.horizon,
        "planner": config.planner.name,
        "seed": config.seed,
        "episodes": len(rows),
        **diagnostics.mean_and_error([row.discounted_return for row in rows]),
        "mean_steps": steps / len(rows),
        "failed_belief_updates": sum(row.failed_belief_updates for row in rows),
        "simulations_per_step": simulations / steps,
        "simulations_per_second": simulations / planning_s if planning_s else 0.0,
        "planning_ms_per_step": 1000 * planning_s / steps,
        "bounds": diagnostics.known_bounds(model, config.domain),
    }
    if config.planner.uses_vectors:
        solution = solution_for(model, config.planner.prepare_s)
        summary["lower_bound"] = float(solution.progress[-1, 1])
        summary["lower_bound_ignores_horizon"] = solution.is_stationary
    if rows[0].light_first is not None:
        summary["light_first_rate"] = sum(row.light_first == 1 for row in rows) / len(rows)
    if (config.domain.name, config.planner.name) == ("tiger", "comcts"):
        summary["two_step_plan"] = diagnostics.two_step_plan(model, config)
        summary["two_step_optimum"] = tiger.optimum(config.domain.noise, 2)
    return summary
