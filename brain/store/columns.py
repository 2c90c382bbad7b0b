"""Rules can only log numbers. A `Columns` says how to read each: as int, as float, or as an index into labels."""

from __future__ import annotations

import io
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from hw.support.files import FilePath, read_text
from hw.support.tables import MAX_TABLE_BYTES, csv_text, inert

Columns: TypeAlias = Mapping[str, Any]


def decode(first_cells: Sequence[object], columns: Columns, rows: Sequence[Sequence[float]]) -> list[Sequence[object]]:
    """Rows of cells that all start with `first_cells`. NaN stands for an unknown float, and becomes an empty cell."""

    def decoded(kind: Any, values: Sequence[float]) -> Iterable[object]:
        if kind is float:
            return [None if math.isnan(value) else value for value in values]
        return map(int, values) if kind is int else map(kind.__getitem__, map(int, values))

    return [(*first_cells, *cells) for cells in zip(*map(decoded, columns.values(), zip(*rows)))]


def decode_to_csv(first_cells: Sequence[Any], columns: Columns, rows: Any) -> bytes:
    """CSV lines, quickly, for a whole array of rows that all start with `first_cells`."""
    import polars as pl

    def decoded(values: Any, kind: Any) -> pl.Series:
        if kind is float:
            return pl.Series(values, nan_to_null=True)
        whole = values.astype("int64")
        return (
            pl.Series(whole) if kind is int else pl.Series(list(map(inert, kind)), dtype=pl.Categorical).gather(whole)
        )

    frame = pl.DataFrame({name: decoded(rows[:, i], kind) for i, (name, kind) in enumerate(columns.items())})
    constants = [pl.lit(inert(cell)).alias(f"_{i}") for i, cell in enumerate(first_cells)]
    text = io.BytesIO()
    if len(rows):
        frame.select(*constants, pl.all()).write_csv(text, include_header=False)
    return text.getvalue()


def relabelled(path: FilePath, first_cells: Sequence[Any], dropped: int) -> bytes:
    """The lines of one of our CSV files, with `first_cells` in place of each line's first `dropped` cells."""
    lead = csv_text([first_cells]).rstrip("\n")
    lines = read_text(path, MAX_TABLE_BYTES).splitlines()[1:]
    return "".join(f"{lead},{line.split(',', dropped)[-1]}\n" for line in lines).encode()
