"""What a finished sweep found: each condition's means, and which run to keep as its example."""

from __future__ import annotations

import statistics
from pathlib import Path
from typing import Any

from brain.analysis import task_scores
from brain.analysis.conditions import ResultSet
from brain.analysis.scores import Score
from brain.analysis.sources import Source, batches_in
from brain.sweep.experiment import Experiment
from hw.support.settings import SEED


def summarise(experiment: Experiment, folder: Path) -> tuple[dict[str, Any], int | None]:
    """The summary, and for a task with an example the index of a typical run of the report's best condition."""
    names, example_score = experiment.scores, experiment.task.EXAMPLE_SCORE
    batches = batches_in(Source(folder, folder.name), [Score(name, name, True, 0, optional=True) for name in names])
    results = [result for batch in batches for result in batch.results]
    known = [name for name in names if all(name in result.scores for result in results)]
    conditions = [
        experiment.job(number).labels
        | {name: statistics.fmean(result.scores[name] for result in batch.results) for name in known}
        for number, batch in enumerate(batches)
    ]
    task = experiment.conditions[0]["task"]
    summary = {"task": task, "runs": len(experiment), "seed": experiment.seed, "conditions": conditions}
    if not example_score:
        return summary, None

    data = ResultSet(batches)
    problems = {score.name: data.problem(score, data.finished) for score in task_scores.ALL if score.name in known}
    if any(problems.values()):
        summary["not_comparable"] = {name: problem for name, problem in problems.items() if problem}
    best = task_scores.best_first(data)[0][0]
    number = [data.condition_of(batch.source, batch.cell) for batch in batches].index(best)
    ranked = sorted(batches[number].results, key=lambda result: result.scores[example_score])
    run = (ranked[len(ranked) // 2].seed - experiment.seed) % (int(SEED.high) + 1)
    return summary, run * len(batches) + number
