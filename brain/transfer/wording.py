"""A summary as sentences and tables, for the terminal and the report alike."""

from __future__ import annotations

from typing import Any, TypeAlias

from brain.transfer.fit.wording import fit_in_words
from brain.transfer.pipeline import MAX_MISMATCH_LEFT, NONE
from hw.support.cli import text_table

Summary: TypeAlias = dict[str, Any]
Table: TypeAlias = list[list[str]]  # the first row is the header

_CHANNEL_FIGURES = ("simulated_mean", "real_mean", "simulated_deviation", "real_deviation", "spectral_gap_db")
_MEASURES = ("mismatch_db", "spectral_gap_db", "wasserstein", "classifier_accuracy", "content_correlation")
_SCORES = ("return", "collisions_per_1000_steps", "distance_m", "failures", "seconds", "volume_mm3", "mean_force_n")


def parts_of(summary: Summary) -> list[str | Table]:
    if "fit" in summary:
        return fit_in_words(summary)
    return {"gap": _gap, "adapt": _adapt, "bench": _bench, "record": _record}[summary["command"]](summary)


def as_text(summary: Summary) -> str:
    return "\n".join(part if isinstance(part, str) else f"\n{text_table(part)}\n" for part in parts_of(summary)).strip()


def best_first(summary: Summary) -> list[str]:
    """A benchmark's methods, by falling return."""
    return sorted(summary["scores"], key=lambda method: (-summary["scores"][method]["return"], method))


def _sensors(summary: Summary) -> list[str | Table]:
    header = ["sensor", *map(_label, _CHANNEL_FIGURES)]
    rows = [
        [f"{channel['name']} ({channel['unit']})", *(f"{channel[figure]:.3g}" for figure in _CHANNEL_FIGURES)]
        for channel in summary["channels"]
    ]
    opening = f"Compared {summary['minutes']:.2g} minutes of logs with the simulator."
    return [opening, *summary["notes"], [header, *rows], *summary["findings"]]


def _gap(summary: Summary) -> list[str | Table]:
    if summary["other_dynamics"]:
        advice = "It moves differently, and translating its readings would make a policy worse."
        return [*_sensors(summary), f"{summary['other_dynamics']} {advice}"]
    if not summary["gap"]:
        return [*_sensors(summary), "No useful gap found: the logs read like the simulator."]
    advice = "adapt can mend how sensors read, but not how the robot moves. Another room or job also shows as a gap."
    return [*_sensors(summary), advice]


def _adapt(summary: Summary) -> list[str | Table]:
    measures, chosen = summary["measures"], summary["chosen"]
    if not measures:
        return [*_gap(summary), "No translator helps here, so the policy is saved unchanged."]
    names = sorted(measures, key=lambda name: measures[name]["mismatch_db"])
    table = [["on held-out logs", *map(_label, _MEASURES)]]
    table += [[name, *(f"{measures[name][figure]:.2f}" for figure in _MEASURES)] for name in names]
    comparisons = summary.get("comparisons")  # only in the EV3's folders of formats 4 and 5
    if chosen != NONE:
        before, after = (measures[name]["spectral_gap_db"] for name in (NONE, chosen))
        verdict = (
            f"Chose {chosen}, which takes the spectral gap from {before:.1f} to {after:.1f} dB, and retrained on its "
            "traces. Logs hold no reward, so compare the old and the new policy on the robot."
        )
    elif comparisons:
        verdict = "The retrained table does not clearly earn more with such a sensor, so yours is saved unchanged."
    else:
        verdict = (
            f"No translator helps: none removes {1 - MAX_MISMATCH_LEFT:.0%} of the mismatch and keeps what the "
            "traces say. The policy is saved unchanged."
        )
    return [*_sensors(summary), table, *([_old_and_new(comparisons)] if comparisons else []), verdict]


def _old_and_new(comparisons: Summary) -> Table:
    figures = _SCORES[:3]
    table = [["in the simulator", *map(_label, figures)]]
    for sensor, both in comparisons.items():
        table += [[f"{age}, {sensor}", *(f"{both[age][name]:.1f}" for name in figures)] for age in ("old", "new")]
    return table


def _bench(summary: Summary) -> list[str | Table]:
    scores, closed = summary["scores"], summary["gap_closed"]
    figures = [figure for figure in _SCORES if figure in scores[NONE]]
    table = [["method", "gap closed", *map(_label, figures)]]
    for method in best_first(summary):
        share = (
            "-" if closed[method] is None else f"{closed[method]:.0%} ± {summary['gap_closed_interval'][method]:.0%}"
        )
        cells = [f"{scores[method][name]:.2f} ± {summary['scores_interval'][method][name]:.2f}" for name in figures]
        table.append([method, share, *cells])
    opening = (
        f"Sim-to-sim, against the stand-in '{summary['reality']}': {summary['trainings']} trainings, each from "
        f"{summary['minutes']:g} min of logs and scored on {summary['episodes']} episodes, with 95% intervals."
    )
    closing = [f"adapt would choose: {', '.join(summary['chosen'])}."]
    if closed[NONE] is None:
        closing.append("The oracle is not clearly better than no transfer, so there is no gap to take a share of.")
    return [opening, table, *closing]


def _record(summary: Summary) -> list[str | Table]:
    return [
        f"Wrote {summary['simulated_episodes']} simulated cuts, and {summary['real_episodes']} from the stand-in "
        f"'{summary['reality']}'. Those in the folders called real are simulated too."
    ]


def _label(name: str) -> str:
    for ending, unit in (("_db", " (dB)"), ("_mm3", " (mm³)"), ("_n", " (N)"), ("_m", " (m)")):
        if name.endswith(ending):
            name = name.removesuffix(ending) + unit
    return name.replace("_", " ")
