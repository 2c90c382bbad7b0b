"""A study's report: conditions are compared within participants, each of whom counts once."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from brain.analysis.scores import Score
from brain.analysis.stats import holm, mean_interval, p_value
from brain.core.scores import MORE, title_of
from brain.report.inference import SIGNIFICANT
from brain.report.page import COLOURS, Page, new_figure
from brain.store.folder import read_record
from hw.support.cli import counted
from hw.support.errors import UserError
from hw.support.tables import Table

# How it went; these are tested. The rest describe the help that was given.
_OUTCOMES = (
    Score("success", "Success rate", True, 2),
    Score("crash", "Crash rate", False, 2),
    Score("seconds", "Seconds an episode", False, 1),
    Score("reward", "Reward an episode", True, 1),
    Score("bumps", "Bumps a drive", False, 1),
    Score("forward_m", "Metres forward a drive", True, 1),
)
_HELP = (
    Score("asked", "Questions an episode", False, 2),
    Score("advised", "Pieces of advice an episode", False, 2),
    Score("answering_s", "Seconds of answering an episode", False, 1),
    Score("presses", "Presses an episode", False, 1),
    Score("teaching_s", "Seconds of teaching an episode", False, 1),
    Score("as_taught", "Steps as taught an episode", True, 1),
    Score("intervention", "Size of the correction", False, 2),
    Score("correction_mm_s", "Correction, mm/s", False, 0),
)


class _Means:
    """The mean scores of those who finished, without their practice."""

    def __init__(self, folder: Path, listed: Sequence[Sequence[str]]) -> None:
        """`listed` are the task's own SCORES."""
        table = Table(folder / "participants.csv", ["participant", "status"])
        self.everyone = [row for _, row in table.rows()]
        finished = [row for row in self.everyone if row["status"] == "finished"]
        if not finished:
            raise UserError(f"Nobody has finished the study in {folder} yet.")
        self.codes = [row["participant"] for row in finished]
        self.orders = [tuple(row[name] for name in table.columns if name.startswith("round_")) for row in finished]
        self.conditions = sorted(self.orders[0])
        table = Table(folder / "episodes.csv", ["participant", "practice", "condition"])
        own = {name: Score(name, f"{title_of(name)} an episode", better == MORE, 2) for name, better in listed}
        outcomes, help_given = ([score for score in usual if score.name not in own] for usual in (_OUTCOMES, _HELP))
        self.outcomes = [score for score in (*own.values(), *outcomes) if score.name in table.columns]
        self.scores = self.outcomes + [score for score in help_given if score.name in table.columns]
        episodes = collections.defaultdict(list)
        for line, row in table.rows():
            if not table.number(row["practice"], line):
                values = [table.number(row[score.name], line) for score in self.scores]
                episodes[row["participant"], row["condition"]].append(values)
        for code, name in itertools.product(self.codes, self.conditions):
            if not episodes[code, name]:
                raise UserError(f"{table.path} has no episode of {code} with {name}. Run the study again to remake it.")
        self._means = {rounds: np.mean(values, axis=0) for rounds, values in episodes.items()}

    def by_condition(self, score: Score) -> np.ndarray:
        """Participants by conditions."""
        return self._arranged(score, [self.conditions] * len(self.codes))

    def by_round(self, score: Score) -> np.ndarray:
        return self._arranged(score, self.orders)

    def _arranged(self, score: Score, orders: Sequence[Sequence[str]]) -> np.ndarray:
        column = self.scores.index(score)
        return np.array([[self._means[code, name][column] for name in own] for code, own in zip(self.codes, orders)])


def build(page: Page, folders: Sequence[Path]) -> None:
    if len(folders) > 1:
        raise UserError("A report covers one study. To add people to it, raise its number of participants.")
    origin = read_record(folders[0])["origin"]
    means = _Means(folders[0], origin.get("scores", ()))
    experiment, count = origin["experiment"], len(means.codes)
    who = counted(count, "scripted participant" if origin["scripted"] else "participant")
    page.title = f"A study of {experiment['study']['of']}: {who}"
    if origin["scripted"]:
        page.warning("The participants are one script with different seeds. This says nothing about people.")
    page.text("Each met every condition. Practice is left out. ± gives the 95% interval of a mean over participants.")
    _add_cautions(page, means)
    outcomes = means.outcomes
    _add_means(page, "Condition", means.conditions, {score: means.by_condition(score) for score in means.scores})
    if count > 1:
        _add_differences(page, means, outcomes)
    page.heading("Participant by participant")
    for score in outcomes:
        caption = "A grey line for each participant, and their mean."
        page.figure(f"{score.name}_by_participant", _slopes(score, means), caption)
    page.heading("Did the order matter?")
    page.text("Means by the place of a round, whatever its condition. A trend here is learning or tiredness.")
    places = [str(place + 1) for place in range(len(means.conditions))]
    _add_means(page, "Round", places, {score: means.by_round(score) for score in outcomes})
    page.table(list(means.everyone[0]), [list(row.values()) for row in means.everyone], "All participants")
    page.settings(experiment)


def _add_cautions(page: Page, means: _Means) -> None:
    begun = [row["participant"] for row in means.everyone if row["status"] == "begun"]
    if begun:
        page.warning(f"Left out, as they began but have not finished: {', '.join(begun)}.")
    places = collections.Counter(pair for order in means.orders for pair in enumerate(order))
    if len(places) < len(means.conditions) ** 2 or len(set(places.values())) > 1:
        page.warning(
            "The orders of those who finished are not balanced, so learning may pass for a condition's effect."
        )


def _add_means(page: Page, what: str, names: Sequence[str], values: dict[Score, np.ndarray]) -> None:
    rows = [[name, *[score.shown(list(own[:, i])) for score, own in values.items()]] for i, name in enumerate(names)]
    page.table([what, *[score.title for score in values]], rows)


def _add_differences(page: Page, means: _Means, scores: Sequence[Score]) -> None:
    tests = [(score, *pair) for score in scores for pair in itertools.combinations(range(len(means.conditions)), 2)]
    samples = [means.by_condition(score)[:, [a, b]].T for score, a, b in tests]
    corrected = holm([p_value(first, second, paired=True) for first, second in samples])
    rows = []
    for (score, a, b), (first, second), p in zip(tests, samples, corrected):
        gaps, names = second - first, (means.conditions[a], means.conditions[b])
        mean, half = mean_interval(gaps)
        verdict = f"{'higher' if mean > 0 else 'lower'} with {names[1]}" if p < SIGNIFICANT else "could be chance"
        rows.append(
            [
                score.title,
                f"{names[1]} minus {names[0]}",
                f"{score.gap_text(mean)}\u00a0±\u00a0{score.gap_text(half)}",
                f"{(gaps > 0).sum()} / {(gaps < 0).sum()}",
                f"{p:.2g}",
                verdict,
            ]
        )
        found = {"score": score.name, "a": names[1], "b": names[0], "difference": float(mean), "p_value": p}
        page.summary["comparisons"].append({**found, "significant": bool(p < SIGNIFICANT)})
    page.heading("Differences within participants")
    page.table(["Score", "Conditions", "Difference", "Participants higher / lower", "p", "Verdict"], rows)
    page.text(
        "Paired t-tests on each participant's means. The p-values are raised by Holm's method for all the rows; the "
        "intervals are not. Test again only at a number of participants that you chose beforehand."
    )


def _slopes(score: Score, means: _Means) -> Figure:
    values, places = means.by_condition(score), range(len(means.conditions))
    figure = new_figure(max(9, 2 * len(places)), 4.5)
    axes = figure.subplots()
    axes.plot(places, values.T, "o-", color=COLOURS[-1], linewidth=1, markersize=4, alpha=0.6)
    axes.plot(places, values.mean(axis=0), "o-", color=COLOURS[0], linewidth=3, markersize=9)
    axes.set_xticks(places, [name.replace(" ", "\n") for name in means.conditions])
    axes.set(title=score.title, xlim=(-0.4, len(places) - 0.6))
    return figure
