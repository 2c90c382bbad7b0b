"""`gap` and `adapt` for a task: the fit, the search around it, and the folder."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from brain.analysis.stats import mean_interval
from brain.core.policy import Policy, policy_among
from brain.core.settings import RunSettings
from brain.engine.setup import Engine
from brain.pretrain.roll_outs import STEPS, RollOuts
from brain.pretrain.session import best_table
from brain.store import q_table
from brain.store.folder import create_folder
from brain.store.q_table import QTable
from brain.transfer.fit.identify import Fit, identify
from brain.transfer.fit.logs import read_ranges, read_runs
from brain.transfer.fit.settings import logged_settings, settings_to_adapt
from brain.transfer.logs import files_in
from brain.transfer.settings import FIT_SETTINGS, TASK_WORLD, LogConfig
from hw.support.cli import say
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.files import write_json
from hw.support.settings import Settings, resolve

_LESSON_STEPS = 1500
_COMPARED_WORLDS = 200


class Job(NamedTuple):
    command: str
    logs: Sequence[str]
    columns: Sequence[str] = ()
    host: str | None = None
    out: str | None = None
    cores: int = os.cpu_count() or 1


def carry_out(job: Job, given: Settings) -> dict[str, Any]:
    own = {each.name: given[each.name] for each in FIT_SETTINGS if each.name in given}
    given = {name: value for name, value in given.items() if name not in own}
    files = files_in(job.logs)
    for file in () if job.columns else files:
        if not (file.is_file() and (file.parent / "settings.json").is_file()):
            raise UserError(f"{file} is not a run's log. Give a run folder, or name a CSV file's range with --column.")
    logged, given = logged_settings(given, None if job.columns else files[0].parent, job.host)
    old, _, _ = settings_to_adapt(given, job.host)
    first_table, rng = Engine(old).starting_table(), np.random.default_rng(logged.run.seed)
    fit, summary = _fit(job, files, Engine(logged), first_table, fill(LogConfig, resolve(FIT_SETTINGS, own)), rng)
    summary |= {"command": job.command, "world": TASK_WORLD, "task": logged.run.task, "seed": logged.run.seed}

    old, settings, worlds = settings_to_adapt(given | fit.best(), job.host)
    table = None
    if job.command == "adapt":
        table, summary["pretraining"] = best_table(settings, worlds, job.cores, fit.drawn)
        if first_table:
            summary |= _compared((old, first_table), (settings, table), fit, int(rng.integers(2**30)))
            settings, table = (old, first_table) if summary["kept"] else (settings, table)
    origin = {"command": job.command, "logs": job.logs, "columns": job.columns, "transfer": own}
    folder = create_folder(job.out, "transfer", settings, origin)
    if table:
        q_table.write_table(folder, table)
    write_json(Path(folder, "summary.json"), summary)
    return {**summary, "folder": folder}


def _fit(
    job: Job, files: Sequence[Path], engine: Engine, table: QTable | None, config: LogConfig, rng: Generator
) -> tuple[Fit, dict[str, Any]]:
    notes: list[str] = []
    if job.columns:
        logs, notes = read_ranges(files, job.columns, engine, config)
    else:
        logs, chances = read_runs(files, engine)
    roll_outs = RollOuts(engine)
    if roll_outs.slow_because:
        say(f"Fitting without compiling, which is slow: {roll_outs.slow_because}.")
    if job.columns:
        notes.append("These logs hold no commands, so they say little of motion.")
        if table and list(table.states) == list(engine.task.states):
            chances = np.reshape(_policy_of(table).chances, roll_outs.shape)
        else:
            chances = np.eye(roll_outs.shape[1])[roll_outs.learned(engine.seed, _LESSON_STEPS)]
    fit, summary = identify(roll_outs, logs, chances, rng)
    return fit, {"minutes": len(logs["follows"]) * engine.step_s / 60, "notes": notes, **summary}


def _compared(old: tuple[RunSettings, QTable], new: tuple[RunSettings, QTable], fit: Fit, seed: int) -> dict[str, Any]:
    """Both tables meet the same fresh worlds. The old one is kept unless the new one leads by more than chance."""
    credits, scores, seeds = [], {}, range(seed, seed + _COMPARED_WORLDS)
    for age, (settings, table) in {"old": old, "new": new}.items():
        engine, policy = Engine(settings), _policy_of(table)
        roll_outs = RollOuts(engine)
        drives = [roll_outs.drive(policy, each, STEPS, fit.drawn(each)) for each in seeds]
        credits.append(np.array([roll_outs.credit(drive) for drive in drives]))
        runs = [engine.scores_of(drive.run) for drive in drives]
        known = [name for name in engine.scores_shown() if all(run[name] is not None for run in runs)]
        scores[age] = {name: round(fmean(run[name] for run in runs), 6) for name in known}
    lead, chance = mean_interval(credits[1] - credits[0])
    return {"compared": {"worlds": _COMPARED_WORLDS, "steps": STEPS, **scores}, "kept": bool(lead <= chance)}


def _policy_of(table: QTable) -> Policy:
    return policy_among(list(map(table.choices, range(len(table.states)))), len(table.actions))
