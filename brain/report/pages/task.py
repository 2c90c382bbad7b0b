"""The report of runs and sweeps of any `Task`. It runs none of the user's files."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from pathlib import Path

from brain.analysis import task_scores
from brain.analysis.conditions import Condition, ResultSet, read_results
from brain.analysis.curves import columns_of
from brain.analysis.factors import is_rule
from brain.analysis.sources import Source
from brain.analysis.task_scores import CONFINED, Ranking, TaskScores
from brain.engine.standard_drive import LOOPING_ADVICE, loops
from brain.engine.trial import CONFINED_ADVICE
from brain.report import compare, learning, paths, place_map
from brain.report.method import note_method
from brain.report.page import Page
from brain.report.tables import add_table
from brain.store import q_table
from brain.tasks.stored import title_of
from hw.support.files import read_document

_MAX_DRIVES_UNFOLDED = 10


def build(page: Page, folders: Sequence[Path]) -> None:
    scores = task_scores.scores_in(folders)
    data = read_results(folders, list(dict.fromkeys([*scores.shown, task_scores.POINTS])))
    for result in itertools.chain(*data.results.values()):
        task_scores.add_episode_points(result.scores)
    alone = data.runs == 1 and not data.sources[0].is_sweep
    page.title = _title(data, folders)
    compare.add_overview(page, data)
    if any(map(data.is_rule, data.results)):
        page.text("A hand-written rule does what its author told it to do. It learns nothing, and has no table.")
    _warn_of_confinement(page, data)
    ranking = task_scores.best_first(data, scores)
    shown = [score for score in data.known(scores.shown) if not (alone and score.name == CONFINED.name)]
    leading = list(dict.fromkeys([ranking.score, *data.known(scores.asked)]))
    compare.add_means(page, data, shown, ranking.conditions, ranking.explanation, leading)
    note_method(page.facts, data)
    page.folded("What these scores mean", map(task_scores.meaning_of, shown))
    _add_test_drives(page, data, scores)
    if not alone:
        compare.add_comparisons(page, data, scores.tested, ranking.conditions)
    learning.add_curves(page, data, ranking, bool(scores.points))
    if alone:
        page.heading("What did it learn?" if data.learns else "What did it do?")
        _add_run(page, data.sources[0], scores)
    else:
        _add_example(page, data, ranking, scores)
    page.settings(data.shared)


def _title(data: ResultSet, folders: Sequence[Path]) -> str:
    title = title_of(folders)
    if not data.learns:
        return title.replace("A robot learns", "A hand-written rule", 1)
    return title.replace("A robot", "A program", 1) if data.shared.get("body") == "none" else title


def _warn_of_confinement(page: Page, data: ResultSet) -> None:
    """The score is read only for a task that asks for it."""
    stuck = round(sum(sum(data.values(condition, CONFINED)) for condition in data.results))
    advice = CONFINED_ADVICE if data.learns else ""
    if stuck and data.runs == 1:
        page.warning("The robot got stuck.", advice)
    elif stuck:
        page.warning(f"In {stuck:,} of the {data.runs:,} runs the robot got stuck.", advice)


def _add_test_drives(page: Page, data: ResultSet, task: TaskScores) -> None:
    summaries = {source.name: source.folder / "summary.json" for source in data.sources if not source.is_sweep}
    drives = {name: read_document(path).get("test_drive") for name, path in summaries.items()}
    known = {name: drive for name, drive in drives.items() if isinstance(drive, dict)}
    scores = [score for score in task.asked if any(drive.get(score.name) is not None for drive in known.values())]
    if scores:
        page.heading("The test drive")
        page.text("After the run, it drove a simulated robot several times, with no learning and no random moves.")
        rows = [
            [name, *[score.text(drive[score.name]) if drive.get(score.name) is not None else "" for score in scores]]
            for name, drive in known.items()
        ]
        looping = sum(map(loops, known.values()))
        if looping:
            page.warning("The table loops." if len(known) == 1 else f"{looping} tables loop.", LOOPING_ADVICE)
        folded_as = "Each run's drive" if len(rows) > _MAX_DRIVES_UNFOLDED else ""
        page.table(["Run", *[score.title for score in scores]], rows, folded_as)


def _add_example(page: Page, data: ResultSet, ranking: Ranking, scores: TaskScores) -> None:
    best, typical = task_scores.typical_run(data, ranking)
    source, name = typical.source, data.name_of(best)
    if source.is_sweep:
        if not (source.folder / "example" / "summary.json").exists():
            return
        sweep, source = source, Source(source.folder / "example", "example")
        name = next((data.name_of(each) for each in data.finished if _holds(data, each, sweep, source)), "")
    page.heading("One run, close up")
    page.facts.example = name if data.factors else ""
    page.text(
        f"This is a typical run{f' with {name}' if page.facts.example else ''}. Its seed is {source.settings['seed']}."
    )
    _add_run(page, source, scores)


def _holds(data: ResultSet, condition: Condition, sweep: Source, example: Source) -> bool:
    """A sweep picks its own example, which need not be of the condition that this report puts first."""
    settings = data.settings[condition]
    varied = {name.partition(".")[0] for name in sweep.grid}

    def agrees(own: object, theirs: object) -> bool:
        return own.items() <= theirs.items() if isinstance(own, dict) and isinstance(theirs, dict) else own == theirs

    is_of_sweep = any(result.source is sweep for result in data.results[condition])
    return is_of_sweep and all(agrees(settings.get(name), example.settings.get(name)) for name in varied)


def _add_run(page: Page, source: Source, scores: TaskScores) -> None:
    columns = columns_of(score.name for score in scores.asked)
    log = learning.read_steps(source.folder, "epsilon", "explored", *columns)
    if not is_rule(source.settings):
        learning.add_exploration(page, log)
    if (source.folder / q_table.FILE).exists():  # a rule has none, and nor has an outside agent
        place_map.add_map(page, source.folder, len(log["reward"]), source.settings)
        add_table(page, "q_table", q_table.read_table(source.folder))
    if source.settings.get("body") != "none":
        page.figure("paths", *paths.paths_figure(source.folder, log, source.settings, scores))
