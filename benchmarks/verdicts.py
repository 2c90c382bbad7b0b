"""python -m benchmarks.verdicts: how often a report claims a difference that is not there, or finds one that is.

Each report's runs are drawn from real simulated runs of `q` and `dyna-q`, whose scores are skewed and lumpy. The
settings `gamma` and `alpha` are only labels here, so any verdict on them is false.

It makes 1,000 reports of each design. Three designs hold a real difference, between the two learners.
"""

from __future__ import annotations

import itertools
import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from joblib import Parallel, delayed

from brain.analysis import task_scores
from brain.analysis.conditions import ResultSet
from brain.analysis.sources import Batch, Result, Source, batches_in
from brain.core.settings import RunSettings
from brain.report import inference
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.tasks import run_settings
from brain.tasks.catalogue import task_of
from hw.support.cli import text_table

STEPS = 1000
Pools = dict[str, list[dict[str, float]]]  # the scores of many runs, by learner


class Group(NamedTuple):
    settings: dict[str, Any]
    runs: int
    cut_short: int = 0  # so many more runs are stopped early


def _grid(runs: Callable[[], int], cut_short: Callable[[], int] = int, **values: list[Any]) -> list[Group]:
    return [Group(dict(zip(values, each)), runs(), cut_short()) for each in itertools.product(*values.values())]


DESIGNS: dict[str, Callable[[random.Random], list[Group]]] = {
    "two groups of 3": lambda rng: _grid(lambda: 3, alpha=[0.1, 0.5]),
    "two groups of 20": lambda rng: _grid(lambda: 20, alpha=[0.1, 0.5]),
    "3 runs against 30": lambda rng: [Group({"alpha": 0.1}, 3), Group({"alpha": 0.5}, 30)],
    "eight values of one setting": lambda rng: _grid(lambda: 10, alpha=[n / 10 for n in range(1, 9)]),
    "balanced grid, beside a real effect": lambda rng: _grid(
        lambda: 10, learner=["q", "dyna-q"], alpha=[0.1, 0.5], gamma=[0.5, 0.7, 0.9]
    ),
    "unbalanced grid, beside a real effect": lambda rng: _grid(
        lambda: rng.randint(0, 15), learner=["q", "dyna-q"], alpha=[0.1, 0.5], gamma=[0.5, 0.9]
    ),
    "another learner in one group only": lambda rng: [
        *_grid(lambda: 10, alpha=[0.1, 0.05]),
        Group({"learner": "dyna-q", "alpha": 0.1}, 10),
    ],
    "runs cut short": lambda rng: _grid(lambda: rng.randint(3, 10), lambda: rng.randint(0, 8), alpha=[0.1, 0.5]),
}
TESTED = task_scores.scores_listed(task_of(run_settings({})).scores).tested


def real_pools(runs: int) -> Pools:
    with tempfile.TemporaryDirectory() as folder:
        given = {"runs": runs, "steps": STEPS, "seed": 1, "report": False, "vary": {"learner": ["q", "dyna-q"]}}
        run_sweep(Experiment(given), folder)
        batches = batches_in(Source(Path(folder), "pool"), task_scores.ALL)
    return {batch.settings["learner"]: [result.scores for result in batch.results] for batch in batches}


def _batches(groups: list[Group], pools: Pools, rng: random.Random) -> Iterator[Batch]:
    """Half of the reports have shared seeds, as a sweep has."""
    shared_seeds, own_seeds = rng.random() < 0.5, itertools.count()
    for number, (chosen, runs, cut_short) in enumerate(groups):
        settings = (
            RunSettings({"task": "avoid", "backend": "sim", "learner": "q", "steps": STEPS, "step_s": 0.25}) | chosen
        )
        source: Any = type("Folder", (), {"grid": {}, "no_effect": (), "settings": settings})()
        drawn = rng.sample(pools[settings["learner"]], runs + cut_short)
        results = [Result(source, run if shared_seeds else next(own_seeds), each) for run, each in enumerate(drawn)]
        if runs:
            yield Batch(source, (number,), settings, results[:runs])
        for result in results[runs:]:
            scores = {name: value * 112 / STEPS for name, value in result.scores.items()}
            yield Batch(source, (number,), settings, [result._replace(scores=scores)], 112)


def shares(design: str, pools: Pools, reports: int, seed: int = 1) -> tuple[float, float]:
    """Of the reports, the share with any false claim, and the share that find the better learner."""
    rng, false, found = random.Random(seed), 0, 0
    for _ in range(reports):
        data = ResultSet(list(_batches(DESIGNS[design](rng), pools, rng)))
        questions = inference.ask_all(data, TESTED, data.ranked(task_scores.POINTS))
        claims = inference.as_json(questions)["comparisons"]
        real = [claim for claim in claims if "learner" in claim["setting"]]
        false += any(claim["depends_on"] or (claim["significant"] and claim not in real) for claim in claims)
        found += any(claim["significant"] for claim in real)
    return false / reports, found / reports


def main(reports: int = 1000) -> None:
    pools = real_pools(2000)
    outcomes = Parallel(n_jobs=-1)(delayed(shares)(design, pools, reports) for design in DESIGNS)
    rows = [
        [design, f"{false:.1%}", f"{found:.0%}" if found else ""] for design, (false, found) in zip(DESIGNS, outcomes)
    ]
    print(text_table([[f"Of {reports} reports", "claim what is not there", "find dyna-q better"], *rows]))


if __name__ == "__main__":
    main()
