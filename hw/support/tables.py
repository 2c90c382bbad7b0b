"""CSV as spreadsheets save it: any common separator, decimal commas, title lines, empty rows."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence

from hw.support.errors import UserError
from hw.support.files import FilePath, read_text
from hw.support.settings import fold

MAX_TABLE_BYTES = 200_000_000
MAX_TITLE_LINES = 20


class Table:
    """The rows of a CSV file below its header, which is the first line to name all of the `needed` columns."""

    def __init__(self, path: FilePath, needed: Sequence[str], limit_bytes: int = MAX_TABLE_BYTES) -> None:
        self.path = path
        self._lines = read_text(path, limit_bytes).split("\n")
        self._header_line, self._separator, self.columns = self._find_header([fold(name) for name in needed])
        for name in needed:
            if self.columns.count(fold(name)) > 1:
                raise UserError(f"{path} has two columns called {name}. Rename one.")

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row that is not empty, with its line number, by folded column name."""
        reader = self._split(self._lines[self._header_line :], self._separator)
        for line, cells in enumerate(reader, self._header_line + 1):
            if any(cells[len(self.columns) :]):
                raise UserError(f"{self.path}, line {line}: more cells than the header has. Check the separators.")
            if any(cells):
                yield line, dict(zip(self.columns, cells + [""] * (len(self.columns) - len(cells))))

    def numbers(self, *names: str) -> list[list[float]]:
        """Whole columns of numbers. An empty cell is NaN."""
        folded, columns = list(map(fold, names)), [[] for _ in names]  # type: ignore[var-annotated]
        for line, row in self.rows():
            for name, column in zip(folded, columns):
                column.append(self.number(row[name], line) if row[name] else math.nan)
        return columns

    def number(self, text: str, line: int) -> float:
        """A cell's finite number. A comma is a decimal comma, unless it could as well separate thousands."""
        whole, comma, fraction = text.partition(",")
        if comma and self._separator != ";" and len(fraction) == 3 and whole.lstrip("+-") != "0":
            raise UserError(f"{self.path}, line {line}: '{text}' is ambiguous. Write numbers like 1234.5.")
        try:
            value = float(text.replace(",", ".").replace("\u2212", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise UserError(f"{self.path}, line {line}: '{text:.40}' is not a number. Write numbers like 1234.5.")
        return value

    def _split(self, lines: Iterable[str], separator: str) -> Iterator[list[str]]:
        try:
            for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
                yield [cell.strip() for cell in cells]
        except csv.Error as error:
            raise UserError(f"{self.path} is not a CSV file: {error}.") from None

    def _find_header(self, needed: list[str]) -> tuple[int, str, list[str]]:
        for number, line in enumerate(self._lines[: MAX_TITLE_LINES + 1], 1):
            # A file of one column has no separator; reading it with semicolons keeps its decimal commas whole.
            for separator in [mark for mark in ",;\t|" if mark in line] or [";"]:
                columns = [fold(cell) for cell in next(self._split([line], separator), [])]
                if all(name in columns for name in needed):
                    return number, separator, columns
        raise UserError(
            f"{self.path} has no header line naming {', '.join(needed)}. It starts: {self._lines[0]!r:.200}"
        )


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Rows as CSV. Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def inert(cell: object) -> object:
    return "'" + cell if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
