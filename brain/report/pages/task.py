"""The report of runs and sweeps of any `Task`. It runs none of the user's files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from brain.analysis import task_scores
from brain.analysis.conditions import Condition
from brain.analysis.conditions import ResultSet as Study
from brain.analysis.conditions import read_results as read_study
from brain.analysis.sources import Source
from brain.analysis.task_scores import CONFINED, POINTS
from brain.engine.standard_drive import LOOPING_ADVICE, loops
from brain.engine.titles import title_of
from brain.engine.trial import CONFINED_ADVICE
from brain.report import compare, learning, paths
from brain.report.charts import table_figure
from brain.report.page import Page
from brain.store import q_table
from hw.support.files import read_document

_MAX_DRIVES_UNFOLDED = 10


def build(page: Page, folders: Sequence[Path]) -> None:
    study = read_study(folders, task_scores.ALL)
    alone = study.runs == 1 and not study.sources[0].is_sweep
    page.title = title_of(folders)
    compare.add_overview(page, study)
    _warn_of_confinement(page, study)
    ranking, order = task_scores.best_first(study)
    scores = [score for score in task_scores.ALL if not (alone and score is CONFINED)]
    compare.add_means(page, study, scores, ranking, order)
    page.folded("What these scores mean", task_scores.MEANINGS)
    _add_test_drives(page, study)
    if alone:
        page.heading("How fast did it learn?")
        _add_run(page, study.sources[0], with_curve=True)
    else:
        compare.add_comparisons(page, study, task_scores.COMPARED, ranking)
        page.heading("How fast did it learn?")
        learning.add_curves(page, study, ranking)
        _add_example(page, study, ranking[0])
    page.settings(study.shared)


def _warn_of_confinement(page: Page, study: Study) -> None:
    stuck = round(sum(sum(study.values(condition, CONFINED)) for condition in study.results))
    if stuck and study.runs == 1:
        page.warning("The robot got stuck.", CONFINED_ADVICE)
    elif stuck:
        page.warning(f"In {stuck:,} of the {study.runs:,} runs the robot got stuck.", CONFINED_ADVICE)


def _add_test_drives(page: Page, study: Study) -> None:
    summaries = {source.name: source.folder / "summary.json" for source in study.sources if not source.is_sweep}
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


def _add_example(page: Page, study: Study, best: Condition) -> None:
    results = sorted(study.results[best], key=lambda result: result.scores[POINTS.name])
    source, name = results[len(results) // 2].source, study.name_of(best)
    if source.is_sweep:
        if not (source.folder / "example" / "summary.json").exists():
            return
        sweep, source = source, Source(source.folder / "example", "example")
        name = next((study.name_of(each) for each in study.finished if _holds(study, each, sweep, source)), "")
    page.heading("One run, close up")
    page.facts.example = name if study.factors else ""
    page.text(
        f"This is a typical run{f' with {name}' if page.facts.example else ''}. Its seed is {source.settings['seed']}."
    )
    _add_run(page, source, with_curve=False)


def _holds(study: Study, condition: Condition, sweep: Source, example: Source) -> bool:
    """A sweep picks its own example, which need not be of the condition that this report puts first."""
    settings = study.settings[condition]
    varied = {name.partition(".")[0] for name in sweep.grid}

    def agrees(own: object, theirs: object) -> bool:
        return own.items() <= theirs.items() if isinstance(own, dict) and isinstance(theirs, dict) else own == theirs

    is_of_sweep = any(result.source is sweep for result in study.results[condition])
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
