"""A run's Q table, and what it was taught, as figures."""

from __future__ import annotations

from brain.report.charts import table_figure
from brain.report.page import Page
from brain.store import q_table, taught

_LAYOUT = "Each row is something that it can sense, and each column is a move."


def add_table(page: Page, name: str, table: q_table.QTable) -> None:
    if not table.is_only_taught:
        page.figure(
            name,
            table_figure(table, "What it learned: how good each move looks"),
            f"This is the Q table. {_LAYOUT} The higher the number, the more points it expects. "
            f"The whole table is in {q_table.FILE}.",
        )
    if table.lessons:
        overruled = sum(lesson.overruled for lesson in table.lessons.values())
        page.figure(
            name if table.is_only_taught else f"{name}_taught",
            table_figure(table.of_beliefs(), "What it was taught: how sure it is that each move is wanted"),
            f"{_LAYOUT} A number is a chance, from 0 to 1. All are in {taught.FILE}."
            + f" In {overruled} of these rows it has found a move that earns more." * bool(overruled),
        )
