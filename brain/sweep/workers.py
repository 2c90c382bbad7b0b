"""Simulated runs, in batches, on this machine's cores or on a Dask cluster. Results come back in order either way."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

from brain.core.settings import RunSettings
from brain.learners import LEARNERS, Learner
from brain.sweep.experiment import Experiment
from brain.sweep.jobs import AnySimulator, Job, Lines, task_sweep
from hw.support.errors import UserError
from hw.support.tables import csv_text
from sim.rigid import is_rigid

Batch = tuple[int, Lines]  # how many runs, and their lines
_BATCH_S = 0.05
_CLUSTER_BATCH_S = 0.25
_INTERPRETED_SLOWDOWN, _RIGID_SLOWDOWN = 100, 1000
_MOST_SIMULATORS = 256
_simulators: dict[tuple[str, float], AnySimulator] = {}


def slow_because(experiment: Experiment) -> str:
    """Why some condition cannot be compiled, if that is so. Mistakes in users' files show here."""
    return next(filter(None, [simulator.slow_because for simulator in _one_of_each_kind(experiment)]), "")


def is_compiled(experiment: Experiment) -> bool:
    return all(simulator.compiled for simulator in _one_of_each_kind(experiment))


def _one_of_each_kind(experiment: Experiment) -> list[AnySimulator]:
    kinds = {(settings.run.learner, is_rigid(settings)): settings for settings in experiment.conditions}
    return [_simulator(settings, _steps_per_learner(experiment)) for settings in kinds.values()]


def _steps_per_learner(experiment: Experiment) -> float:
    """Each learner takes a compile of its own."""
    learners = {settings.run.learner for settings in experiment.conditions}
    return experiment.runs * sum(map(experiment.task.steps_per_run, experiment.conditions)) / len(learners)


def slowdown(experiment: Experiment) -> int:
    """Of a sweep that is not compiled, roughly."""
    return _RIGID_SLOWDOWN if any(map(is_rigid, experiment.conditions)) else _INTERPRETED_SLOWDOWN


def on_cores(experiment: Experiment, first: int, cores: int, compiled: bool) -> Generator[Batch]:
    from joblib import Parallel, delayed

    # Compiled runs release the GIL, so threads use every core without each having to load numba.
    parallel = Parallel(n_jobs=cores, backend="threading" if compiled else "loky", batch_size=1, return_as="generator")
    batches = _batches(experiment, first, _BATCH_S, compiled)
    return parallel(map(delayed(_batch_runner(experiment)), batches))


def on_cluster(experiment: Experiment, first: int, scheduler: str, compiled: bool) -> Generator[Batch]:
    """The scheduler gives the batches of a worker that dies to the others."""
    from distributed import Client

    run = _batch_runner(experiment)
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {scheduler}. Start one with 'dask scheduler'.") from None
    with client:
        pending: collections.deque[Any] = collections.deque()
        for jobs in _batches(experiment, first, _CLUSTER_BATCH_S, compiled):
            pending.append(client.submit(functools.partial(run, jobs), pure=False))
            while len(pending) > 4 * max(1, sum(client.nthreads().values())):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def run_batch(jobs: list[Job], job_steps: float, registered: dict[str, Learner], refused: dict[str, str]) -> Batch:
    from brain.files.acceleration import REFUSED_FILES

    REFUSED_FILES.update(refused)
    for name, learner in registered.items():
        LEARNERS.setdefault(name, learner)
    task, simulators = task_sweep(jobs[0].settings.run.task), {}
    results = []
    for job in jobs:
        if id(job.settings) not in simulators:
            simulators[id(job.settings)] = _simulator(job.settings, job_steps)
        results.append(task.simulate(simulators[id(job.settings)], job))
    return as_batch(jobs, results)


def as_batch(jobs: list[Job], results: Iterable[tuple[dict[str, Any], Lines]]) -> Batch:
    rows, lines = [], collections.defaultdict(list)
    for job, (scores, files) in zip(jobs, results):
        rows.append([*job.labels.values(), job.run, job.seed, *map(scores.get, job.scores)])
        for name, text in files.items():
            lines[name].append(text)
    return len(jobs), {
        "results.csv": csv_text(rows).encode(),
        **{name: b"".join(parts) for name, parts in lines.items()},
    }


def _simulator(settings: RunSettings, job_steps: float) -> AnySimulator:
    """Kept from batch to batch, although another process is sent the settings anew with each."""
    key = settings.identity(), job_steps
    simulator = _simulators.get(key) or task_sweep(settings.run.task).simulator(settings, job_steps)
    if len(_simulators) >= _MOST_SIMULATORS:
        _simulators.clear()
    _simulators[key] = simulator
    return simulator


def _batches(experiment: Experiment, first: int, seconds: float, compiled: bool) -> Iterator[list[Job]]:
    run_s = experiment.seconds(on_robot=False) / len(experiment) * (1 if compiled else slowdown(experiment))
    size = max(1, min(500, round(seconds / run_s)))
    for start in range(first, len(experiment), size):
        yield [experiment.job(index) for index in range(start, min(start + size, len(experiment)))]


def _batch_runner(experiment: Experiment) -> Callable[[list[Job]], Batch]:
    """With what another process would not know: the learners that a program added, and what cannot be compiled."""
    from brain.files.acceleration import REFUSED_FILES

    names = {settings.run.learner for settings in experiment.conditions} & set(LEARNERS)
    registered = {name: LEARNERS[name] for name in names}
    job_steps = _steps_per_learner(experiment)
    return functools.partial(run_batch, job_steps=job_steps, registered=registered, refused=dict(REFUSED_FILES))
