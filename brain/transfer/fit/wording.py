"""A fit's summary as sentences and tables."""

from __future__ import annotations

from typing import Any

from brain.transfer.fit.identify import NOT_SHOWN

_HEADER = ["setting", "assumed", "fitted", "95% interval", "pinned down"]


def fit_in_words(summary: dict[str, Any]) -> list[Any]:
    opening = f"Fitted the simulator to {summary['minutes']:.2g} minutes of logs of {summary['task']}."
    shown = [each for each in summary["fit"] if each["shown"] != NOT_SHOWN]
    hidden = [each["name"] for each in summary["fit"] if each["shown"] == NOT_SHOWN]
    parts = [opening, *summary["notes"], *([[_HEADER, *map(_row, shown)]] if shown else [])]
    if hidden:
        parts.append(f"These logs cannot show {', '.join(hidden)}, which stay as assumed.")
    return [*parts, *_gap(summary), *(_adaptation(summary) if summary["command"] == "adapt" else [])]


def _row(setting: dict[str, Any]) -> list[str]:
    interval = "{:g} to {:g}".format(*setting["interval"])
    return [setting["name"], f"{setting['assumed']:g}", f"{setting['fitted']:g}", interval, setting["shown"]]


def _gap(summary: dict[str, Any]) -> list[Any]:
    if not summary["gap"]:
        return ["No useful gap found: as far as the logs show, the robot is like the simulator."]
    names = ", ".join(each["name"] for each in summary["fit"] if each["differs"])
    parts: list[Any] = [f"The robot differs from the simulator{f', most clearly in {names}' if names else ''}."]
    sides = "logged", "assumed", "fitted"
    odd = [each for each in summary["statistics"] if each["differs"] or each["unexplained"]]
    if odd:
        parts.append(
            [["what differs", *sides], *([row["title"], *(f"{row[side]:z.2f}" for side in sides)] for row in odd)]
        )
    if unexplained := [each["title"] for each in odd if each["unexplained"]]:
        parts.append(f"No setting explains these, so the model lacks something: {'; '.join(unexplained)}.")
    return parts


def _adaptation(summary: dict[str, Any]) -> list[Any]:
    searched = f"Searched for a table in {summary['pretraining']['worlds']:,} worlds around the fit."
    if "compared" not in summary:
        return [searched]
    compared = summary["compared"]
    old, new = compared["old"], compared["new"]
    rows = [[name, f"{old[name]:.4g}", f"{new[name]:.4g}"] for name in old if name in new]
    if summary["kept"]:
        verdict = "The new table does not clearly earn more there, so yours is saved unchanged."
    else:
        verdict = "The new table earns more there, and is saved. Only the robot can prove that, so drive by both."
    return [searched, [[f"means of {compared['steps']} steps", "old table", "new table"], *rows], verdict]
