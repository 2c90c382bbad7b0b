"""Range logs: a run folder's steps, or any CSV file. Ranges come out in centimetres."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brain.neural.network import Array
from brain.store.folder import read_record
from brain.transfer.logs import MAX_LOG_BYTES, Logs, files_in, read_columns, unit_in
from brain.transfer.settings import LogConfig, LoggedTaskConfig
from brain.transfer.signals import Sensors
from hw.rover import IR_CM_PER_PERCENT, NO_ECHO_CM
from hw.support.errors import UserError
from hw.support.settings import fold, match
from hw.support.tables import Table

_CM_PER = {"mm": 0.1, "cm": 1.0, "m": 100.0}
_FARTHEST_M = 10.0


def range_sensor(task: LoggedTaskConfig) -> Sensors:
    full_scale, grain = (100 * IR_CM_PER_PERCENT, IR_CM_PER_PERCENT) if _is_ir(task) else (NO_ECHO_CM, 0.1)
    return Sensors(("range",), ("cm",), 1 / task.step.step_s, (0.0, full_scale), grain)


def read_ranges(paths: Sequence[str], columns: Sequence[str], task: LoggedTaskConfig, config: LogConfig) -> Logs:
    """Each column named is one more log of the same kind of sensor."""
    files, sensors = files_in(paths), range_sensor(task)
    if not columns:
        ranges, controls = zip(*(_read_steps(file, task) for file in files))
        return Logs([sensors.readable(trace) for trace in ranges], [0], sensors.rate_hz, controls).usable()
    logs = read_columns(files, columns, sensors.rate_hz, config).usable()
    readings = np.concatenate(logs.traces)
    units = [_unit_of(column, values, task, config) for column, values in zip(columns, readings.T)]
    traces = [sensors.readable(trace[:, [at]] * size) for at, (_, size) in enumerate(units) for trace in logs.traces]
    note = f"Read {', '.join(f'{column} in {unit}' for column, (unit, _) in zip(columns, units))}."
    return logs._replace(traces=traces, channels=[0], notes=[*logs.notes, note])


def _is_ir(task: LoggedTaskConfig) -> bool:
    return task.step.sensor == "ir"


def _unit_of(column: str, values: Array, task: LoggedTaskConfig, config: LogConfig) -> tuple[str, float]:
    """A column's unit, and its size in centimetres. A driving robot sees something between 26 cm and 2.55 m away."""
    if values.min() < 0:
        raise UserError(f"{column} goes down to {values.min():g}, which a range cannot. Leave such cells empty.")
    if _is_ir(task) and values.max() > 100:
        raise UserError(f"{column} goes above 100, which the IR sensor cannot. Add --set sensor=ultrasonic.")
    if _is_ir(task):
        return "percent", IR_CM_PER_PERCENT
    if unit_in(column) == "percent":
        raise UserError(f"{column} is the IR sensor's. Add --set sensor=ir.")
    by_size = "m" if values.max() <= _FARTHEST_M else "cm" if values.max() <= NO_ECHO_CM else "mm"
    unit = next(unit for unit in (config.log_range_unit, unit_in(column), by_size) if unit in _CM_PER)
    return unit, _CM_PER[unit]


def _read_steps(file: Path, task: LoggedTaskConfig) -> tuple[Array, Array]:
    """The ranges, and with each the bumper's state and the action that followed."""
    if file.is_file() and not (file.parent / "settings.json").is_file():
        raise UserError(f"{file} is not in a run folder. Name its range column with --column.")
    column, size = ("ir_percent", IR_CM_PER_PERCENT) if _is_ir(task) else ("ultrasonic_cm", 1.0)
    table, rows = Table(file, [column, "touching", "action"], MAX_LOG_BYTES), []
    logged_s, step_s = read_record(file.parent).get("step_s"), task.step.step_s
    if logged_s != step_s:
        raise UserError(f"{file} has steps of {logged_s} s, not {step_s} s. Use logs with the policy's step.")
    actions = {name: number for number, name in enumerate(task.avoid.actions)}
    for line, cells in table.rows():
        if not cells[column]:
            raise UserError(f"{file}, line {line}: no {column}. Choose the sensor that was logged with --set sensor=.")
        name = fold(cells["action"])
        action = actions[name if name in actions else match(name, actions, f"action in {file}:")]
        rows.append([size * table.number(cells[column], line), table.number(cells["touching"], line), action])
    steps = np.reshape(rows, (-1, 3))
    return steps[:-1, :1], np.column_stack([steps[:-1, 1], steps[1:, 2]])
