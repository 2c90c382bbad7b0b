"""A folder's CSV files as data frames, also after they have been through a spreadsheet."""

from __future__ import annotations

import contextlib
from pathlib import Path

import polars as pl

from brain.store.folder import read_record
from hw.support.errors import UserError
from hw.support.files import FilePath
from hw.support.settings import match
from hw.support.tables import Table

_MAIN_TABLES = ("results", "episodes", "steps", "q_table")
_KEY_COLUMNS = ("run", "step", "episode", "episode_id", "state", "time_s")  # our headers all have one of these


def load_table(folder: FilePath, name: str | None = None) -> pl.DataFrame:
    read_record(folder)
    names = sorted(path.stem for path in Path(folder).glob("*.csv"))
    name = name or next((each for each in _MAIN_TABLES if each in names), None)
    if not (name and names):
        raise UserError(f"{folder} holds no table of results.")
    path = Path(folder, match(name.removesuffix(".csv"), names, "table") + ".csv")
    with contextlib.suppress(pl.exceptions.PolarsError):
        frame = pl.read_csv(path, infer_schema_length=None)  # as we write it, which is fast
        if frame.width > 1 and frame.columns[0] in (*_KEY_COLUMNS, "condition", *_varied(folder)):
            return frame
    return _as_saved_by_a_spreadsheet(path)


def _varied(folder: FilePath) -> list[str]:
    grid = read_record(folder)["origin"].get("experiment", {}).get("vary", [])
    return [name for table in grid for name in table]


def _as_saved_by_a_spreadsheet(path: Path) -> pl.DataFrame:
    for key in _KEY_COLUMNS:
        with contextlib.suppress(UserError):
            table = Table(path, [key])
            break
    else:
        table = Table(path, _KEY_COLUMNS[:1])  # which says what is wrong
    rows, columns = list(table.rows()), {}
    for name in filter(None, table.columns):
        try:
            numbers = pl.Series(
                [table.number(row[name], line) if row[name] else None for line, row in rows], dtype=pl.Float64
            )
            columns[name] = numbers.cast(int) if (numbers % 1 == 0).all() else numbers
        except UserError:
            columns[name] = pl.Series([row[name] or None for _, row in rows])
    return pl.DataFrame(columns)
