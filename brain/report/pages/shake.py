"""The report of `shake` runs and sweeps, with the data set's six figures and its comparison tables."""

from __future__ import annotations

import collections
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from brain.analysis.conditions import ResultSet, read_results
from brain.analysis.scores import UNEQUAL_LENGTHS, Score, yardstick_of
from brain.report import compare
from brain.report.charts import curves_figure
from brain.report.page import Chart, Page
from brain.shake.baselines import BagPlayer, Baseline
from brain.shake.comparison import Series, comparison_files
from hw.support.errors import UserError
from hw.support.tables import Table
from robot.backends import is_real
from sim import bag

_LENGTH = yardstick_of(UNEQUAL_LENGTHS, "episodes")
_OBJECTS = yardstick_of("the bags hold different numbers of objects", "num_objects")
_THRESHOLD = yardstick_of("success is judged differently", "success_reward_threshold_R")
_TIME = Score("mean_time_s", "Seconds an episode", False, 2, (_LENGTH,))
_REWARD = Score("mean_reward", "Reward an episode", True, 1, (_LENGTH, _OBJECTS))
_SUCCESS = Score("success_rate", "Success rate", True, 1, (_LENGTH, _OBJECTS, _THRESHOLD), is_share=True)
_ADVICE = Score("interventions", "Times advised", False, 1, (_LENGTH,))
_MAX_CURVES = 16  # in each of six figures
_SHARES = ("success_flag", "human_intervened", "L_ave_before")
_COLUMNS = ("accumulated_reward", "total_reward", "time_seconds", *_SHARES)
_TITLES = {"Q": "Q(λ)", "CQ": "CQ(λ)"}
_SMOOTHED_EPISODES = 7
# Column, file, title, axis label.
_FIGURES = (
    ("time_seconds", "time_per_episode_q_vs_cq", "Time to empty the bag", "Seconds"),
    ("total_reward", "reward_per_episode_q_vs_cq", "Reward an episode", "Reward"),
    ("accumulated_reward", "accumulated_reward_q_vs_cq", "Reward so far", "Accumulated reward"),
    ("success_flag", "success_rate_q_vs_cq", "Successful episodes", "Success rate"),
    ("L_ave_before", "l_ave_q_vs_cq", "The signal that triggers advice", "L_ave: recent success rate"),
    ("human_intervened", "sa_fraction_cq", "Semi-autonomous (advised) episodes", "Share of runs"),
)
_BASELINE_NEEDS = (
    *[setting.name for setting in bag.SETTINGS],
    *("num_objects", "level_step_mm", "dt_seconds", "axis_levels", "speed_bins", "max_steps_per_episode"),
    *("allow_mirror_move", "allow_return_to_center", "success_reward_threshold_R"),
)


def build(page: Page, folders: Sequence[Path]) -> None:
    data = read_results(folders, (_TIME, _REWARD, _SUCCESS, _ADVICE))
    page.title = "An arm learns to empty a bag"
    compare.add_overview(page, data)
    if data.shared.get("advisor") == "expert":
        page.text("The advisor called expert is a script.")
    ranking = data.ranked(_TIME)
    compare.add_means(page, data, (_TIME, _REWARD, _SUCCESS, _ADVICE), ranking, "The fastest comes first.")
    references = _add_baselines(page, data)
    conditions = _read_episodes(data)
    page.files.update(comparison_files(conditions))
    page.heading("Episode by episode")
    if len(conditions) > _MAX_CURVES:
        page.text(f"Only the first {_MAX_CURVES} of {len(conditions):,} conditions are drawn.")
    _add_figures(page, data, dict(list(conditions.items())[:_MAX_CURVES]), references)
    compare.add_comparisons(page, data, (_TIME, _REWARD, _SUCCESS), ranking)
    page.settings(data.shared)


def _add_baselines(page: Page, data: ResultSet) -> Sequence[Baseline]:
    """Only where every run shook the same simulated bag."""
    settings = data.shared
    simulated = not any(is_real(source.settings) for source in data.sources)
    if not simulated or not all(name in settings for name in _BASELINE_NEEDS):
        return ()
    roll_outs, rows = BagPlayer(settings), []
    random_episodes = 200 if data.runs == 1 else 1000  # beside a mean of many runs, a noisy line would mislead
    references = roll_outs.at_random(random_episodes), roll_outs.best_swing(400)
    for name, seconds, rewards in references:
        successes = [float(reward > settings["success_reward_threshold_R"]) for reward in rewards]
        rows.append([name, len(seconds), _TIME.shown(seconds), _REWARD.shown(rewards), _SUCCESS.shown(successes)])
    page.table(["Without learning", "Episodes", _TIME.title, _REWARD.title, _SUCCESS.title], rows)
    return references


def _read_episodes(data: ResultSet) -> dict[str, Series]:
    """Each condition's episodes.csv columns, as runs by episodes. Unfinished runs count only if all are."""
    runs: dict[str, dict[object, list[list[float]]]] = collections.defaultdict(lambda: collections.defaultdict(list))
    for source in data.sources:
        table = Table(source.folder / "episodes.csv", ["condition", "run_id", *_COLUMNS])
        columns = [column.lower() for column in _COLUMNS]
        own = data.condition_of(source, (0,) * len(source.grid))
        if own is None or (own.stopped_at is not None and data.finished):
            continue
        more = "".join(
            f" {factor.name}={factor.label(level)}"
            for factor, level in zip(data.factors, own.levels)
            if factor.label(level) and factor.name not in ("learner", *source.grid)
        )
        for line, row in table.rows():
            name, space, rest = row["condition"].partition(" ")
            episodes = runs[_TITLES.get(name, name) + space + rest + more][source.folder, row["run_id"]]
            episodes.append([table.number(row[column], line) for column in columns])
    if not runs:
        raise UserError(f"{data.sources[0].folder} has no finished episode yet, so there is nothing to report.")
    conditions: dict[str, Series] = {}
    for name, by_run in runs.items():
        shortest = min(map(len, by_run.values()))
        values = np.array([episodes[:shortest] for episodes in by_run.values()])
        conditions[name] = dict(zip(_COLUMNS, values.transpose(2, 0, 1)))
    return conditions


def _add_figures(page: Page, data: ResultSet, conditions: Mapping[str, Series], references: Sequence[Baseline]) -> None:
    levels = {"time_seconds": {each.name.split(" (")[0]: float(np.mean(each.seconds)) for each in references}}
    if "performance_threshold_Lambda" in data.shared:
        levels["L_ave_before"] = {"Λ": data.shared["performance_threshold_Lambda"]}
    for column, file, title, label in _FIGURES:
        window = 1 if column in ("accumulated_reward", "human_intervened") else _SMOOTHED_EPISODES
        curves = {name: _smoothed(series[column], window) for name, series in conditions.items()}
        page.facts.charts.append(Chart(title, "Episode", label, curves, levels.get(column, {})))
        figure = curves_figure(*page.facts.charts[-1])
        if column in _SHARES:
            for axes in figure.axes:
                axes.set_ylim(-0.02, 1.02)
        caption = "Means over runs, with 95% confidence bands." if data.runs > len(conditions) else "One run."
        page.figure(file, figure, f"{caption} Smoothed over {window} episodes." if window > 1 else caption)


def _smoothed(runs: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    sums, ends = np.pad(runs.cumsum(axis=1), ((0, 0), (1, 0))), np.arange(1, runs.shape[1] + 1)
    starts = np.maximum(0, ends - window)
    return ends, (sums[:, ends] - sums[:, starts]) / (ends - starts)
