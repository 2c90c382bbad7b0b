"""Results in words and tables, for the terminal and the report alike."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

from hw.support.cli import text_table

Summary: TypeAlias = Mapping[str, Any]

CONDITIONS = {
    "alone": "alone",
    "assisted": "assisted",
    "shield_only": "shield only",
    "unshielded": "no shield",
    "random_residual": "random residual",
    "amplified": "amplified",
}
_RATES = {
    "success": "success",
    "success_green": "success, green goal",
    "success_red": "success, red goal",
    "crash": "crash",
    "timeout": "timeout",
    "missed": "  landed off the pad",
    "nearer": "ended at the nearer goal",
}
_AMOUNTS = {
    "return": "return",
    "intervention": "intervention",
    "median_steps": "median steps to the goal",
    "steps": "mean steps",
    "hits": "hits an episode",
    "distance_m": "distance, m",
}


def score_rows(summary: Summary) -> list[list[str]]:
    """A header, then a row for each figure and a column for each kind of help."""
    scores = {label: summary[name] for name, label in CONDITIONS.items() if name in summary}
    rows = [["", *(f"{label} x{score['gain']:g}" if "gain" in score else label for label, score in scores.items())]]
    for name, label in (_RATES | _AMOUNTS).items():
        if name in summary["alone"]:
            rows.append([label, *(_figure(name, score) for score in scores.values())])
    return rows


def scores_title(summary: Summary) -> str:
    return f"{summary['world']}, pilot {summary['pilot']}, {summary['episodes']} episodes (95% intervals in brackets)"


def scored(summary: Summary) -> str:
    return f"{scores_title(summary)}\n\n{text_table(score_rows(summary))}"


def trained(summary: Summary) -> str:
    return (
        f"After {summary['steps']:,} steps an episode costs {summary['cost']:.3g}, exploring noise included. "
        f"Without help it costs {summary['cost_alone']:.3g}, and the limit is {summary['allowed_cost']:.3g}."
    )


def played(summary: Summary) -> str:
    counts = ", ".join(f"{name} {count}" for name, count in summary["outcomes"].items() if count) or "none"
    return f"{summary['steps']} steps. Finished episodes: {counts}. Mean intervention {summary['intervention']:.2f}."


def cloned(summary: Summary) -> str:
    return (
        f"Cloned from {summary['steps']} steps. On those the clone misses the stick by {summary['error']:.2f}, "
        f"where always guessing its mean would miss by {summary['spread']:.2f}."
    )


def _figure(name: str, score: Summary) -> str:
    value, (low, high) = score[name], score[f"{name}_interval"]
    if name in _RATES:
        return f"{value:.1%} ({100 * low:.1f} to {100 * high:.1f})"
    digits = 1 if "steps" in name else 2
    return f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"
