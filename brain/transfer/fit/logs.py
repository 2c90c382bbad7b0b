"""A robot's logs as one drive: the steps of runs, or a range column of any CSV file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brain.engine.setup import Engine
from brain.neural.network import Array
from brain.store.experience import transitions_in
from brain.tasks.stored import require_same_task
from brain.transfer.fit.statistics import Drive
from brain.transfer.logs import MAX_LOG_BYTES, MIN_WINDOWS, read_columns, require_few_enough, unit_in
from brain.transfer.settings import LogConfig
from brain.transfer.signals import WINDOW
from hw.senses import NO_ECHO_CM, RAW_RANGES, TABLE
from hw.support.errors import UserError
from hw.support.tables import Table

_CM_PER = {"mm": 0.1, "cm": 1.0, "m": 100.0}
_FARTHEST_M = 10.0
_PAUSE_STEPS = 2.0  # a step that took so many usual ones held a pause


def read_runs(files: Sequence[Path], engine: Engine) -> tuple[Drive, Array]:
    """The drive, and the chance with which it took each action in each state. No reward or true pose is used."""
    task, runs = engine.task, []
    counts = np.full((len(task.states), len(task.actions)), 0.1 / len(task.actions))
    for file in files:
        require_same_task(str(file.parent), engine.settings)
        runs.append(run := _read_run(file, engine))
        np.add.at(counts, (run["state"], run["action"]), 1)
        require_few_enough(sum(len(each["action"]) for each in runs))
    drive = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
    if len(drive["action"]) < MIN_WINDOWS * WINDOW:
        raise UserError(f"The logs are too short: it takes {MIN_WINDOWS * WINDOW} steps. Log for a few minutes.")
    return drive, counts / counts.sum(axis=1, keepdims=True)


def _read_run(file: Path, engine: Engine) -> Drive:
    task, needed = engine.task, engine.task.body.needed(engine.config.step.sensor)
    fields = [name for name in task.body.columns if name in TABLE]
    table = Table(file, needed, MAX_LOG_BYTES)
    logged = [name for name in fields if name in table.columns]
    steps = list(transitions_in(str(file.parent), task.states, task.actions, bool(task.ended)))
    run = {name: np.full(len(steps), np.nan) for name in fields}
    run |= zip(logged, map(np.array, table.arrays([*logged, "step"], [*needed, "step"])))
    if any(len(column) != len(steps) for column in run.values()):
        raise UserError(f"{file} has a row without an action. Put it back, or delete the row.")
    seconds = np.diff(run["time_s"], prepend=0)
    paused = (seconds < 0) | (seconds > _PAUSE_STEPS * max(engine.step_s, np.median(seconds) if steps else 0))
    run["follows"] = np.array([not step.begins for step in steps], bool) & ~paused
    return run | {name: np.array([getattr(step, name) for step in steps], int) for name in ("state", "action")}


def read_ranges(
    files: Sequence[Path], columns: Sequence[str], engine: Engine, config: LogConfig
) -> tuple[Drive, list[str]]:
    """The drive, and what was assumed. Each column named is one more log of the task's range sensor."""
    needed, rate_hz = engine.task.body.needed(engine.config.step.sensor), 1 / engine.step_s
    field = next((name for name in RAW_RANGES["distance_cm"] if name in needed), None)
    if not field:
        raise UserError(f"--column is for ranges, which {engine.settings.run.task} does not read. Give a run folder.")
    logs = read_columns(files, columns, rate_hz, config).usable()
    if logs.rate_hz < rate_hz:
        raise UserError(f"The logs have {logs.rate_hz:.2g} rows a second, too few for steps of {engine.step_s:g} s.")
    readings = np.concatenate(logs.traces).T
    units = [_unit_of(column, values, field, config) for column, values in zip(columns, readings)]
    ranges = np.concatenate([values * _CM_PER.get(unit, 1) for values, unit in zip(readings, units)])
    follows = np.concatenate([np.arange(len(trace)) > 0 for _ in columns for trace in logs.traces])
    note = f"Read {', '.join(f'{column} in {unit}' for column, unit in zip(columns, units))}."
    return {field: ranges.round(1).clip(max=NO_ECHO_CM), "follows": follows}, [*logs.notes, note]


def _unit_of(column: str, values: Array, field: str, config: LogConfig) -> str:
    """A driving robot sees something between 26 cm and 2.55 m away."""
    if values.min() < 0:
        raise UserError(f"{column} goes down to {values.min():g}, which a range cannot. Leave such cells empty.")
    if field == "ir_percent":
        if values.max() > 100:
            raise UserError(f"{column} goes above 100, which the IR sensor cannot. Add --set sensor=ultrasonic.")
        return "percent"
    if unit_in(column) == "percent":
        raise UserError(f"{column} is the IR sensor's. Add --set sensor=ir.")
    by_size = "m" if values.max() <= _FARTHEST_M else "cm" if values.max() <= NO_ECHO_CM else "mm"
    return next(unit for unit in (config.log_range_unit, unit_in(column), by_size) if unit in _CM_PER)
