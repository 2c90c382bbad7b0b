"""CSV as spreadsheets save it: any common separator, decimal commas, title lines, empty rows."""

from __future__ import annotations

import csv
import functools
import io
import itertools
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from hw.support.errors import UserError
from hw.support.files import FilePath, open_text
from hw.support.settings import fold

if TYPE_CHECKING:
    from array import array

MAX_TABLE_BYTES = 200_000_000  # of a table that is kept whole in memory
MAX_LOG_BYTES = 4_000_000_000  # of one that is only gone through
MAX_TITLE_LINES = 20
_MAX_HEAD_BYTES = 1_000_000
_MAYBE_THOUSANDS = re.compile(r"\D?[1-9]\d?\d?[.,]\d{3}$")
# Thousands in groups that cannot be decimals: 1 234,5 or 1'234.5; 1,234.5 or 1.234,5; 1,234,567.
_GROUPED = r"-?[1-9]\d{0,2}(?:([ \xa0\u202f'\u2019])\d{3}|([.,])\d{3}(?=[.,]))(?:(?:\1|\2)\d{3})*(?:(?!\2)[.,]\d+)?$"
# As spreadsheets write them in each language.
_TRUE = "true wahr vrai verdadero vero verdadeiro waar sant sann sand tosi prawda pravda igaz doğru истина 1"
_FALSE = "false falsch faux falso onwaar falskt usann falsk epätosi fałsz nepravda hamis yanliş yanlış ложь 0"


class Table:
    """The rows of a CSV file below its header, which is the first line to name all of the `needed` columns.

    The file is read anew each time that its rows are asked for.
    """

    def __init__(self, path: FilePath, needed: Sequence[str], limit_bytes: int = MAX_TABLE_BYTES) -> None:
        self.path, self._limit_bytes = path, limit_bytes
        self._left_out = range(0)
        with open_text(path, limit_bytes) as file:
            head = file.read(_MAX_HEAD_BYTES).split("\n", MAX_TITLE_LINES + 1)[: MAX_TITLE_LINES + 1]
        self._header_line, self._separator, self.columns = self._find_header(head, [fold(name) for name in needed])
        # Semicolons go with decimal commas, and other separators with decimal points.
        self._doubtful_marks = {"."} if self._separator == ";" and len(self.columns) > 1 else {","}
        for name in needed:
            if self.columns.count(fold(name)) > 1:
                raise UserError(f"{path} has two columns called {name}. Rename one.")

    def leave_out(self, rows: range) -> None:
        """From now on skips these rows, counted from 0, such as the middle of a long log."""
        self._left_out = rows

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row that is not empty, with its line number, by folded column name."""
        for line, cells in self._cells():
            yield line, dict(zip(self.columns, map(str.strip, cells)))

    def numbers(self, *names: str) -> list[list[float]]:
        """Whole columns of numbers. An empty cell is NaN."""
        return [list(column) for column in self.arrays(names)]

    def arrays(self, names: Sequence[str], required: Collection[str] = ()) -> list[array[float]]:
        """As `numbers`, in a quarter of the memory. An empty cell in a `required` column is refused."""
        from array import array

        columns = [(name, self.columns.index(fold(name)), array("d")) for name in names]
        for line, cells in self._cells():
            for name, place, column in columns:
                text = cells[place].strip()
                if not text and name in required:
                    raise UserError(f"{self.path}, line {line}: {name} is empty. Put its number back.")
                column.append(self.number(text, line) if text else math.nan)
        return [column for _, _, column in columns]

    def number(self, text: str, line: int) -> float:
        """A cell's finite number, with a decimal point or comma, unless that mark could as well separate thousands."""
        if text[-4:-3] in self._doubtful_marks and _MAYBE_THOUSANDS.match(text):
            self._require_decimal(text, line)
        value = number_in(text)
        if not math.isfinite(value):
            raise UserError(f"{self.path}, line {line}: '{text:.40}' is not a number. Write numbers like 1234.5.")
        return value

    def _cells(self) -> Iterator[tuple[int, list[str]]]:
        width, count = len(self.columns), -1
        with open_text(self.path, self._limit_bytes) as file:
            lines = itertools.islice(file, self._header_line, None)
            reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
            try:
                for cells in reader:
                    line = self._header_line + reader.line_num
                    if len(cells) != width:
                        if "".join(cells[width:]).strip():
                            raise UserError(
                                f"{self.path}, line {line}: more cells than the header has. Check the separators."
                            )
                        cells += [""] * (width - len(cells))
                    if cells[0].strip() or "".join(cells).strip():
                        count += 1
                        if count not in self._left_out:
                            yield line, cells
            except csv.Error as error:
                raise UserError(f"{self.path} is not a CSV file: {error}.") from None

    def _require_decimal(self, text: str, line: int) -> None:
        """Looks for another number in the file in which the same mark can only be a decimal one."""
        mark = text[-4]
        proof = re.compile(r"(?<![\d.,])(0M\d+|\d{4,}M\d+|\d+M(\d\d?|\d{4,}))(?![\d.,])".replace("M", re.escape(mark)))
        if not any(proof.search(cell) for _, cells in self._cells() for cell in cells):
            raise UserError(f"{self.path}, line {line}: '{text}' is ambiguous. Save it without thousands separators.")
        self._doubtful_marks.remove(mark)

    def _find_header(self, head: list[str], needed: list[str]) -> tuple[int, str, list[str]]:
        for number, line in enumerate(head, 1):
            # A file of one column has no separator; reading it with semicolons keeps its decimal commas whole.
            for separator in [mark for mark in ",;\t|" if mark in line] or [";"]:
                try:
                    columns = list(map(fold, next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])))
                except csv.Error:
                    continue
                if all(name in columns for name in needed):
                    return number, separator, columns
        raise UserError(f"{self.path} has no header line naming {', '.join(needed):.200}. It starts: {head[0]!r:.200}")


def number_in(text: str) -> float:
    """The number that a spreadsheet shows so, or NaN. A lone comma is taken for a decimal one."""
    try:
        return float(text)
    except ValueError:
        text = text.replace("\u2212", "-")
    if text.endswith("%"):
        return number_in(text.rstrip("%").strip()) / 100
    grouped = re.match(_GROUPED, text)
    if grouped:
        text = text.replace(grouped.group(1) or grouped.group(2), "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def truth_in(text: str) -> bool | None:
    word = text.lower()
    return True if word in _TRUE.split() else False if word in _FALSE.split() else None


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Rows as CSV. Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    lines = [
        ",".join([_text_cell(cell) if type(cell) is str else "" if cell is None else str(cell) for cell in row])
        for row in rows
    ]
    return "\n".join(lines) + "\n" if lines else ""


@functools.lru_cache(4096)  # a log repeats a few names, and csv's look at each letter is a third of a brick's step
def _text_cell(cell: str) -> str:
    text = io.StringIO()
    csv.writer(text).writerow([inert(cell), ""])
    return text.getvalue()[: -len(",\r\n")]


def header_width(path: FilePath) -> int:
    """How many columns one of our own files has."""
    with open(str(path), encoding="utf-8", errors="replace", newline="") as file:
        return len(next(csv.reader(file), []))


def inert(cell: object) -> object:
    return "'" + cell if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
