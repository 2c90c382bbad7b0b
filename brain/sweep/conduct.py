"""Carries out an experiment, or the rest of one, and sums it up."""

from __future__ import annotations

import contextlib
import os
import shutil
import warnings
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

from brain.advice.coach import CoachConfig
from brain.engine.model import simulated
from brain.engine.trial import open_trial
from brain.session import start_run
from brain.store.folder import require_unused, sole_writer
from brain.sweep import on_robot, store, workers
from brain.sweep.experiment import Experiment
from brain.tasks.effects import without_effect
from brain.tasks.stepwise import require_no_person
from hw.support.cli import Progress, counted, duration_in_words, quoted, require_extra, say, say_once
from hw.support.config import fill
from hw.support.errors import Stopped, UserError
from hw.support.files import write_json
from robot.backends import is_real

_EMULATED_SLOWDOWN = 2000  # against a compiled run, roughly
_OVERHEAD_S = 2
_MAX_EXAMPLE_STEPS = 100_000


def run_sweep(
    experiment: Experiment,
    out: str | None = None,
    cores: int | None = None,
    scheduler: str | None = None,
    host: str | None = None,
    key: str | None = None,
    write_report: Callable[[str], Path | None] = lambda folder: None,
) -> dict[str, Any]:
    """Returns the summary. If `out` holds the same sweep, unfinished, that one goes on."""
    from brain.sweep.summary import summarise  # needs numpy, which --help should not wait for

    settings = experiment.conditions[0]
    one_by_one = bool(host) or settings.run.backend != "sim"
    if scheduler:
        require_extra("cluster", "distributed")
        if one_by_one:
            raise UserError("A cluster can only run the simulator. Leave out --scheduler, or use --backend sim.")
    if not store.unfinished_record(out):
        require_unused(out)
    robot = on_robot.meet_robot(experiment, host, key) if one_by_one else {}
    real, compiled = one_by_one and is_real(robot), True
    for sentence in experiment.without_effect(robot):
        say_once(sentence)
    cores, seconds = cores or os.cpu_count() or 1, experiment.seconds(real)
    if not one_by_one:
        _require_simulable(experiment)
        reason, compiled = workers.slow_because(experiment), workers.is_compiled(experiment)
        if reason and experiment.files.sources:
            say(f"This sweep is not compiled, and so about {workers.slowdown(experiment):,} times as slow: {reason}.")
        if not (compiled or reason):  # too small to wait for a compiler, or for other processes
            cores = 1
        seconds *= (1 if compiled else workers.slowdown(experiment)) / cores
    elif not real:
        seconds *= _EMULATED_SLOWDOWN
    folder = store.open_folder(experiment, out, host, key)
    with sole_writer(folder):
        with contextlib.closing(store.Store(folder, experiment)) as results:
            first, total = results.runs_done, len(experiment)
            if one_by_one:
                batches = on_robot.on_robot(experiment, first, folder, host, key, real)
            elif scheduler:
                batches = workers.on_cluster(experiment, first, scheduler, compiled)
            else:
                batches = workers.on_cores(experiment, first, cores, compiled)
            forecast = duration_in_words(_OVERHEAD_S + seconds * (total - first) / total)
            say(f"{counted(total - first, 'run')} to do, in about {forecast}.")
            _gather(batches, results, total, folder)
        summary, example = summarise(experiment, Path(folder))
        if example is not None:
            _keep_example(experiment, example, folder, one_by_one)
        if settings.run.report and (report := write_report(folder)):
            summary["report"] = str(report)
        write_json(Path(folder, "summary.json"), summary)
    return {**summary, "folder": folder}


def _require_simulable(experiment: Experiment) -> None:
    """Finds a bad arena, table or move before anything is written, as a single run would."""
    for settings in experiment.conditions:
        if fill(CoachConfig, settings).advisor in ("terminal", "console") and "advisor" not in without_effect(settings):
            raise UserError("A simulated sweep cannot ask a person. Set advisor to expert or none.")
        require_no_person(settings)
        experiment.task.require_simulable(settings)
        if settings.table.policy:
            open_trial(settings).begin()


def _gather(batches: Generator[workers.Batch], results: store.Store, total: int, folder: str) -> None:
    try:
        with Progress("run", total, results.runs_done) as progress, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")  # about the batches dropped on an interruption
            with contextlib.closing(batches):
                for batch in batches:
                    results.add(*batch)
                    progress.update(results.runs_done)
    except (KeyboardInterrupt, Stopped, OSError):
        say(f"{results.runs_done:,} finished runs are kept. To go on: tandem sweep {quoted(folder)}")
        raise


def _keep_example(experiment: Experiment, index: int, folder: str, one_by_one: bool) -> None:
    job, example = experiment.job(index), Path(folder, "example")
    shutil.rmtree(example, ignore_errors=True)  # one left by an interruption
    if one_by_one:
        shutil.copytree(on_robot.run_folder(folder, experiment, index), example)
    elif experiment.task.steps_per_run(job.settings) <= _MAX_EXAMPLE_STEPS:
        trouble = start_run(simulated(job.settings, job.seed), str(example), quiet=True).cut_short_by
        if trouble:
            raise trouble
