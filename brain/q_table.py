"""Q tables as people see them: q_table.csv, and the table printed at the end of a run."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from brain.learners.agent import Agent
from brain.learners.q import bounded
from hw.support.cli import text_table
from hw.support.errors import UserError
from hw.support.files import FilePath, write_atomically
from hw.support.settings import Settings, fold
from hw.support.tables import Table, csv_text

FILE = "q_table.csv"
_MAX_BYTES = 5_000_000
_NEVER = -1e300


class QTable(NamedTuple):
    states: Sequence[str]
    actions: Sequence[str]
    rows: list[list[float | None]]  # None: never tried


def table_of(agent: Agent, states: Sequence[str], actions: Sequence[str]) -> QTable:
    cells = [float(value) if tries else None for value, tries in zip(agent.q, agent.tries)]
    return QTable(
        states, actions, [cells[first : first + len(actions)] for first in range(0, len(cells), len(actions))]
    )


def best_in(row: Sequence[float | None]) -> list[int]:
    """The best of the actions tried, or none when there is nothing to choose between."""
    tried = [value for value in row if value is not None]
    if len(tried) > 1 and min(tried) == max(tried):
        return []
    return [action for action, value in enumerate(row) if tried and value == max(tried)]


def as_text(table: QTable) -> str:
    def shown(row: list[float | None]) -> list[str]:
        best = best_in(row)
        return ["     ?" if v is None else f"{v:6.2f}" + (" *" if a in best else "") for a, v in enumerate(row)]

    lines = [[state, *shown(row)] for state, row in zip(table.states, table.rows)]
    return text_table([["what it senses", *table.actions], *lines]) + "\n* best action    ? never tried"


def write_table(folder: FilePath, table: QTable) -> None:
    rows = [[state, *row] for state, row in zip(table.states, table.rows)]
    write_atomically(os.path.join(str(folder), FILE), csv_text([["state", *table.actions], *rows]))


def read_table(path: FilePath) -> QTable:
    """The table in a run folder, or in the file itself. Its actions' names are folded."""
    path = os.path.join(str(path), FILE) if os.path.isdir(str(path)) else path
    file = Table(path, ["state"], _MAX_BYTES)
    actions = [column for column in file.columns if column not in ("state", "")]
    states, rows = [], []
    for line, cells in file.rows():
        states.append(cells["state"])
        rows.append([file.number(cells[action], line) if cells[action] else None for action in actions])
    return QTable(states, actions, rows)


def load_policy(agent: Agent, table: QTable, states: Sequence[str], actions: Sequence[str], settings: Settings) -> None:
    """Fills the agent's table from an earlier run's, which must have the same states and actions, in any order."""
    path = settings["policy"]
    for what, own, theirs in (("actions", actions, table.actions), ("states", states, table.states)):
        if sorted(map(fold, own)) != sorted(map(fold, theirs)):
            odd = sorted(set(map(fold, own)).symmetric_difference(map(fold, theirs))) or ["one is there twice"]
            raise UserError(
                f"The table in {path} has other {what} than this run ({', '.join(odd[:4]):.150}). "
                "To run with its settings, add --config with the settings.json beside it."
            )
    rows = dict(zip(map(fold, table.states), table.rows))
    columns = [table.actions.index(fold(action)) for action in actions]
    for cell, value in enumerate(rows[fold(state)][column] for state in states for column in columns):
        if value is not None:
            agent.q[cell], agent.tries[cell] = bounded(value), 1
        elif settings["frozen"]:
            agent.q[cell] = _NEVER  # a robot that is not learning has no reason to try it
