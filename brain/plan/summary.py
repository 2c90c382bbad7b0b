"""A run's summary in words, for the terminal and the report alike."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from hw.support.cli import text_table

BOUNDS = {
    "optimum": "Best possible",
    "state_known_after_one_step": "Upper bound: state known after one step",
    "state_known": "Upper bound: state always known",
    "random": "Random actions",
}


def summary_rows(summary: Mapping[str, Any]) -> dict[str, str]:
    error = summary["standard_error"]
    form = ".3f" if error is not None and error < 0.05 else ".2f"
    spread = "" if error is None else f" ± {error:{form}}"
    rows = {"Mean return ± standard error": f"{summary['mean_return']:{form}}{spread}"}
    if "lower_bound" in summary:
        condition = ", were there no horizon" if summary["lower_bound_ignores_horizon"] else ""
        rows[f"Lower bound from the vectors{condition}"] = f"{summary['lower_bound']:{form}}"
    rows |= {words: f"{summary['bounds'][key]:{form}}" for key, words in BOUNDS.items() if key in summary["bounds"]}
    ceiling = min((bound for key, bound in summary["bounds"].items() if key != "random"), default=math.inf)
    if summary["mean_return"] > ceiling:
        by = f", by {(summary['mean_return'] - ceiling) / error:.1f} standard errors" if error else ""
        rows["Why the mean is above a bound"] = f"Luck{by}: a bound is for the mean of endless episodes"
    if "two_step_plan" in summary:
        rows["Value of the two-step plan"] = f"{summary['two_step_plan']:.3f} of {summary['two_step_optimum']:.3f}"
    if "light_first_rate" in summary:
        rows["Went to a light first"] = f"{summary['light_first_rate']:.0%}"
    rows["Episodes"] = f"{summary['episodes']:,}, of {summary['mean_steps']:.1f} steps on average"
    if "discount" in summary:
        rows["Discount and horizon"] = f"{summary['discount']:g}, {summary['horizon']} steps"
    if summary["simulations_per_step"]:
        rows["Simulations"] = (
            f"{summary['simulations_per_step']:,.0f} a step, {summary['simulations_per_second']:,.0f} a second"
        )
    return rows | {"Failed belief updates": str(summary["failed_belief_updates"])}


def title_of(summary: Mapping[str, Any]) -> str:
    return f"{summary['planner']} on {summary['domain']}"


def summary_text(summary: Mapping[str, Any]) -> str:
    where = f"Report: {summary['report']}" if "report" in summary else f"Saved in {summary['folder']}"
    return f"{title_of(summary)}, seed {summary['seed']}\n{text_table(summary_rows(summary).items())}\n{where}"
