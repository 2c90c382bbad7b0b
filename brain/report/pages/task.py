"""The report of runs and sweeps of any `Task`. It runs none of the user's files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from brain.analysis import task_scores
from brain.analysis.conditions import Condition, ResultSet, read_results
from brain.analysis.sources import Source
from brain.analysis.task_scores import CONFINED, POINTS
from brain.engine.standard_drive import LOOPING_ADVICE, loops
from brain.engine.trial import CONFINED_ADVICE
from brain.report import compare, learning, paths
from brain.report.charts import table_figure
from brain.report.page import Page
from brain.store import q_table
from brain.tasks.stored import title_of
from hw.support.files import read_document

_MAX_DRIVES_UNFOLDED = 10


def build(page: Page, folders: Sequence[Path]) -> None:
    data = read_results(folders, task_scores.ALL)
    alone = data.runs == 1 and not data.sources[0].is_sweep
    page.title = title_of(folders)
    compare.add_overview(page, data)
    _warn_of_confinement(page, data)
    ranking, order = task_scores.best_first(data)
    scores = [score for score in task_scores.ALL if not (alone and score is CONFINED)]
    compare.add_means(page, data, scores, ranking, order)
    page.folded("What these scores mean", task_scores.MEANINGS)
    _add_test_drives(page, data)
    if alone:
        page.heading("How fast did it learn?")
        _add_run(page, data.sources[0], with_curve=True)
    else:
        compare.add_comparisons(page, data, task_scores.COMPARED, ranking)
        page.heading("How fast did it learn?")
        learning.add_curves(page, data, ranking)
        _add_example(page, data, ranking[0])
    page.settings(data.shared)


def _warn_of_confinement(page: Page, data: ResultSet) -> None:
    stuck = round(sum(sum(data.values(condition, CONFINED)) for condition in data.results))
    if stuck and data.runs == 1:
        page.warning("The robot got stuck.", CONFINED_ADVICE)
    elif stuck:
        page.warning(f"In {stuck:,} of the {data.runs:,} runs the robot got stuck.", CONFINED_ADVICE)


def _add_test_drives(page: Page, data: ResultSet) -> None:
    summaries = {source.name: source.folder / "summary.json" for source in data.sources if not source.is_sweep}
    drives = {name: read_document(path).get("test_drive") for name, path in summaries.items()}
    known = {name: drive for name, drive in drives.items() if isinstance(drive, dict)}
    scores = [score for score in task_scores.ALL if any(drive.get(score.name) is not None for drive in known.values())]
    if scores:
        page.heading("The test drive")
        page.text(
            "After the run, its table drove a simulated robot several times, with no learning and no random moves."
        )
        rows = [
            [name, *[score.text(drive[score.name]) if drive.get(score.name) is not None else "" for score in scores]]
            for name, drive in known.items()
        ]
        looping = sum(map(loops, known.values()))
        if looping:
            page.warning("The table loops." if len(known) == 1 else f"{looping} tables loop.", LOOPING_ADVICE)
        folded_as = "Each run's drive" if len(rows) > _MAX_DRIVES_UNFOLDED else ""
        page.table(["Run", *[score.title for score in scores]], rows, folded_as)


def _add_example(page: Page, data: ResultSet, best: Condition) -> None:
    results = sorted(data.results[best], key=lambda result: result.scores[POINTS.name])
    source, name = results[len(results) // 2].source, data.name_of(best)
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
    _add_run(page, source, with_curve=False)


def _holds(data: ResultSet, condition: Condition, sweep: Source, example: Source) -> bool:
    """A sweep picks its own example, which need not be of the condition that this report puts first."""
    settings = data.settings[condition]
    varied = {name.partition(".")[0] for name in sweep.grid}

    def agrees(own: object, theirs: object) -> bool:
        return own.items() <= theirs.items() if isinstance(own, dict) and isinstance(theirs, dict) else own == theirs

    is_of_sweep = any(result.source is sweep for result in data.results[condition])
    return is_of_sweep and all(agrees(settings.get(name), example.settings.get(name)) for name in varied)


def _add_run(page: Page, source: Source, with_curve: bool) -> None:
    steps = learning.read_steps(source.folder, "epsilon", "explored")
    if with_curve:
        learning.add_own_curve(page, steps["reward"])
    learning.add_exploration(page, steps)
    if with_curve:
        page.heading("What did it learn?")
    if (source.folder / q_table.FILE).exists():  # an outside agent has none
        page.figure(
            "q_table",
            table_figure(q_table.read_table(source.folder), "What it learned: how good each move looks"),
            "This is the Q table. Each row is something that the robot can sense, and each column is a move. "
            "The higher the number, the more points it expects.",
        )
    page.figure("paths", *paths.paths_figure(source.folder, len(steps["reward"]), source.settings))
