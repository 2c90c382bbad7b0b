"""Logs of a real robot, and reading them from any CSV file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from brain.neural.network import Array
from brain.transfer.settings import LogConfig
from brain.transfer.signals import WINDOW, Traces
from hw.support.errors import UserError
from hw.support.settings import fold
from hw.support.tables import Table

MAX_LOG_BYTES = 50_000_000
MAX_STEPS = 1_000_000
MAX_VALUE = 1e9
MIN_WINDOWS = 6
_MISSING = ("", "none", "nan", "null", "na", "n/a", "#n/a")
_TIME_NAMES = ("time", "timestamp", "t", "elapsed", "seconds")
_SECONDS_PER = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_GAP_STEPS = 10  # a pause of this many usual steps ends a trace


class Logs(NamedTuple):
    """No reward is ever read. `controls`, if logged, says what the robot did at each step, in its world's own terms."""

    traces: Traces
    channels: list[int]  # which of the world's sensors the traces hold
    rate_hz: float
    controls: Traces = ()
    notes: Sequence[str] = ()  # what was assumed in reading them

    @property
    def minutes(self) -> float:
        return sum(map(len, self.traces)) / self.rate_hz / 60

    def usable(self) -> Logs:
        """These logs, checked, without the traces that are shorter than a window."""
        kept = [number for number, trace in enumerate(self.traces) if len(trace) >= WINDOW]
        if sum(len(self.traces[number]) // WINDOW for number in kept) < MIN_WINDOWS:
            raise UserError(
                f"The logs are too short: it takes {MIN_WINDOWS} unbroken stretches of {WINDOW / self.rate_hz:.2g} s, "
                f"or {MIN_WINDOWS * WINDOW / self.rate_hz:.2g} s in one. Log for a few minutes."
            )
        require_few_enough(sum(map(len, self.traces)))
        if max(np.abs(trace).max(initial=0) for trace in (*self.traces, *self.controls)) > MAX_VALUE:
            raise UserError(f"The logs hold a reading beyond {MAX_VALUE:g}. Check that the columns are the sensors'.")
        controls = [self.controls[number] for number in kept] if self.controls else ()
        return self._replace(traces=[self.traces[number] for number in kept], controls=controls)


def require_few_enough(steps: int) -> None:
    if steps > MAX_STEPS:
        raise UserError(f"The logs are longer than the limit of {MAX_STEPS:,} steps. A few minutes are enough.")


def files_in(paths: Sequence[str], endings: Sequence[str] = (".csv",)) -> list[Path]:
    """The files named, each run folder's steps, and the files below any other folder."""
    files = []
    for path in map(Path, paths):
        if not path.is_dir():
            files.append(path)
        elif (path / "steps.csv").is_file():
            files.append(path / "steps.csv")
        else:
            below = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() in endings)
            # The cutting data set keeps its recordings in folders called real, beside simulated ones.
            files += [file for file in below if file.parent.name.lower() == "real"] or below
            if not below:
                raise UserError(f"{path} holds no {' or '.join(endings)} file. Give a run folder or a log.")
    return list({file.resolve(): file for file in files}.values())


def read_columns(files: Sequence[Path], columns: Sequence[str], policy_hz: float, config: LogConfig) -> Logs:
    """The named columns at the policy's rate. Logs that are much slower keep their own, so that nothing is made up."""
    stretches: list[tuple[Array, Array]] = []
    notes, rate_hz = [], policy_hz
    for file in files:
        seconds, values, note = _read_file(file, columns, policy_hz, config.log_rate_hz)
        steps = np.diff(seconds)
        usual = float(np.median(steps[steps > 0]))
        breaks = 1 + np.flatnonzero((steps < 0) | (steps > _GAP_STEPS * usual))
        stretches += zip(np.split(seconds, breaks), np.split(values, breaks))
        rate_hz = min(rate_hz, 1 / usual) if usual > 2 / policy_hz else rate_hz
        notes.append(note)
    if rate_hz < policy_hz:
        notes.append(
            f"The logs have {rate_hz:.2g} rows a second and the policy {policy_hz:g}, so fast noise is unseen."
        )
    traces = [_resampled(seconds, values, rate_hz) for seconds, values in stretches]
    return Logs(traces, list(range(len(columns))), rate_hz, notes=list(dict.fromkeys(filter(None, notes))))


def unit_in(column: str) -> str:
    """The last word of a column's name, such as the mm of "Distance (mm)"."""
    return fold(column).rstrip(")]").replace("(", "_").replace("[", "_").rpartition("_")[2]


def _read_file(file: Path, columns: Sequence[str], policy_hz: float, given_hz: float) -> tuple[Array, Array, str]:
    """Times in seconds, the values, and what was assumed. Rows with a missing value are left out."""
    table = Table(file, columns, MAX_LOG_BYTES)
    clocks = [] if given_hz else [name for name in table.columns if _is_clock(name)][:1]
    names, rows = [*map(fold, columns), *clocks], []
    for number, (line, cells) in enumerate(table.rows()):
        if not any(cells[name].lower() in _MISSING for name in names):
            try:
                time = table.number(cells[clocks[0]], line) if clocks else number
            except UserError as error:
                raise UserError(f"{error} Or ignore the times with --set log_rate_hz=N.") from None
            rows.append([time, *(table.number(cells[name], line) for name in names[: len(columns)])])
    if len(rows) < 2:
        raise UserError(f"{file} has no readings in {', '.join(columns)}. Name another column with --column.")
    times, values = np.array(rows)[:, 0], np.array(rows)[:, 1:]
    if clocks:
        return (times - times[0]) * _seconds_per_unit(file, clocks[0], np.diff(times)), values, ""
    note = f"Without a time column, rows were taken to come {policy_hz:g} a second; log_rate_hz changes that."
    return times / (given_hz or policy_hz), values, "" if given_hz else note


def _is_clock(column: str) -> bool:
    stem = column.rstrip(")]").removesuffix(unit_in(column)).rstrip("_([")
    return column in _TIME_NAMES or (stem in _TIME_NAMES and unit_in(column) in _SECONDS_PER)


def _seconds_per_unit(file: Path, clock: str, steps: Array) -> float:
    """A time column's unit, from its name or else from its steps: no robot logs less than once in 5 s."""
    step = float(np.median(steps))
    if step > 0 and unit_in(clock) in _SECONDS_PER:
        return _SECONDS_PER[unit_in(clock)]
    if 0 < step < 0.9 or 5 <= step <= 2000:
        return 1.0 if step < 1 else 1e-3
    raise UserError(
        f"{file}: '{clock}' goes up by {step:g} a row, which does not tell the rate. Give it with --set log_rate_hz=N."
    )


def _resampled(seconds: Array, values: Array, rate_hz: float) -> Array:
    """The nearest reading to each step. Interpolating would smooth away noise and invent half-lost echoes."""
    steps = int((seconds[-1] - seconds[0]) * rate_hz + 1e-6) + 1
    require_few_enough(steps)
    return values[np.searchsorted((seconds[1:] + seconds[:-1]) / 2, seconds[0] + np.arange(steps) / rate_hz)]
