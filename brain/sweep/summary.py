"""What a finished sweep found: each condition's means, and which run to keep as its example."""

from __future__ import annotations

import statistics
from pathlib import Path
from typing import Any

from brain.analysis import task_scores
from brain.analysis.conditions import ResultSet
from brain.analysis.scores import Score
from brain.analysis.sources import Source, batches_in
from brain.analysis.task_scores import EPISODE_POINTS
from brain.sweep.experiment import Experiment
from brain.tasks.catalogue import kind_of_task
from hw.support.settings import SEED


def summarise(experiment: Experiment, folder: Path) -> tuple[dict[str, Any], int | None]:
    """The summary, and for a `Task` the index of the run that the report shows close up.

    The summary's `scores` are those that say something about the task, with the headline first.
    """
    names, task = experiment.scores, experiment.conditions[0]["task"]
    batches = batches_in(Source(folder, folder.name), [Score(name, name, True, 0, optional=True) for name in names])
    results = [result for batch in batches for result in batch.results]
    scores = task_scores.scores_in([folder]) if kind_of_task(task) == "task" else None
    if scores and scores.asks_for(EPISODE_POINTS.name):
        names = [*names, EPISODE_POINTS.name]
        for result in results:
            task_scores.add_episode_points(result.scores)
    known = [name for name in names if all(name in result.scores for result in results)]
    conditions = [
        experiment.job(number).labels
        | {name: statistics.fmean(result.scores[name] for result in batch.results) for name in known}
        for number, batch in enumerate(batches)
    ]
    summary = {"task": task, "runs": len(experiment), "seed": experiment.seed, "conditions": conditions}
    summary.update(varied=list(experiment.vary), scores=known)
    if not scores:
        return summary, None

    data = ResultSet(batches)
    shown = [score for score in scores.shown if score.name in known]
    summary["scores"] = [score.name for score in shown]
    problems = {score.name: data.problem(score, data.finished) for score in shown}
    if any(problems.values()):
        summary["not_comparable"] = {name: problem for name, problem in problems.items() if problem}
    best, typical = task_scores.typical_run(data, task_scores.best_first(data, scores))
    number = [data.condition_of(batch.source, batch.cell) for batch in batches].index(best)
    run = (typical.seed - experiment.seed) % (int(SEED.high) + 1)
    return summary, run * len(batches) + number
