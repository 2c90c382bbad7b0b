"""Q tables as people see them: q_table.csv, and the table printed at the end of a run."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from brain.core.settings import RunSettings
from brain.learners.agent import Agent, AgentConfig, Shape, make_agent
from brain.learners.q import bounded
from brain.store import taught
from brain.store.taught import Lesson
from brain.teaching.lessons import make_lessons
from brain.teaching.trust import SETBACKS, follow_lessons, make_trust
from hw.support.cli import text_table
from hw.support.errors import UserError
from hw.support.files import FilePath, read_text, write_atomically
from hw.support.settings import fold
from hw.support.tables import Table, csv_text, number_in

FILE = "q_table.csv"
CRASHES_FILE = "crashes.csv"
_MAX_BYTES = 5_000_000
_AVOID_STATE = r"(free|bump) (\d[\d.]*)(?:-(\d[\d.]*)|\+) cm(.*)"
_UNTRIED = -1e-300  # to a frozen robot, an untried action is better than a loss and worse than anything else


class QTable(NamedTuple):
    states: Sequence[str]
    actions: Sequence[str]
    rows: list[list[float | None]]  # None: never tried
    crashing: Collection[tuple[int, int]] = ()  # the state and action of each cell that crashed whenever it was tried
    lessons: Mapping[int, Lesson] = {}  # by state

    @property
    def is_only_taught(self) -> bool:
        return bool(self.lessons) and all(value is None for row in self.rows for value in row)

    def of_beliefs(self) -> QTable:
        """For showing: the lessons in the values' place."""
        rows: list[list[float | None]] = [[None] * len(self.actions)] * len(self.states)
        for state, lesson in self.lessons.items():
            rows[state] = list(lesson.beliefs)
        return QTable(self.states, self.actions, rows)

    def as_shown(self) -> QTable:
        return self.of_beliefs() if self.is_only_taught else self

    def favourites(self, state: int) -> list[int]:
        """The actions to mark as the best in a state: none if all are alike, or if an untried one promises more."""
        known = [action for action, value in enumerate(self.rows[state]) if value is not None or state in self.lessons]
        best = [action for action in self.choices(state) if action in known]
        return [] if best == known and len(best) > 1 else best

    def choices(self, state: int) -> list[int]:
        """The actions among which a frozen robot picks at random."""
        row = self.rows[state]
        harmless = self.harmless(state, range(len(row)))
        highest = max(_value(row[action]) for action in harmless)
        best = [action for action in harmless if _value(row[action]) == highest]
        return sorted({self._as_taught(state, action) for action in best})

    def _as_taught(self, state: int, own: int) -> int:
        """What a frozen robot does in place of its table's `own` choice. The real rule is asked, about one state."""
        if state not in self.lessons:
            return own
        row, (beliefs, overruled) = self.rows[state], self.lessons[state]
        agent = make_agent(AgentConfig(), True, 0, Shape(len(row), [range(len(row))]), None)
        agent.q[:], agent.tries[:], agent.choice.action = map(_value, row), [value is not None for value in row], own
        lessons, trust = make_lessons(1, len(row), 1.0), make_trust(1)
        lessons.beliefs[:], trust.setbacks[0] = beliefs, SETBACKS * overruled
        follow_lessons(lessons, trust, agent, 0, False)
        return agent.choice.action

    def harmless(self, state: int, actions: Sequence[int]) -> Sequence[int]:
        """Those not known only to crash, unless all are."""
        return [action for action in actions if (state, action) not in self.crashing] or actions


def _value(value: float | None) -> float:
    return _UNTRIED if value is None else value


def table_of(agent: Agent, states: Sequence[str], actions: Sequence[str]) -> QTable:
    """Without the agent's extra row, to which an ending leads."""
    cells = [float(value) if tries else None for value, tries in zip(agent.q, agent.tries)]
    width = len(actions)
    return QTable(states, actions, [cells[state * width : (state + 1) * width] for state in range(len(states))])


def state_in_words(state: str) -> str:
    """Only the names that the task `avoid` makes are changed."""
    parts = re.fullmatch(_AVOID_STATE, state)
    if not parts:
        return state
    touch, low, high, past = parts.groups()
    if not high:
        ahead = f"clear for {low} cm"
    elif low == "0":
        ahead = f"wall within {high} cm"
    else:
        ahead = f"wall at {low}–{high} cm"
    clauses = ["bumped" if touch == "bump" else "", ahead, past.replace("_", " ").strip()]
    return ", ".join(filter(None, clauses))


def as_text(table: QTable) -> str:
    """An action's name takes two lines, so that the usual table fits in 80 columns."""
    upper, _, lower = zip(*[action.replace("_", " ").rpartition(" ") for action in table.actions])
    lines = [["", *upper]] if any(upper) else []
    lines.append(["what it senses", *lower])
    only_taught = table.is_only_taught
    for state, row in enumerate(table.as_shown().rows):
        cells = ["    ?" if value is None else f"{value:5.2f}" for value in row]
        for action in table.favourites(state):
            cells[action] += "*"
        lesson = table.lessons.get(state)
        if lesson and lesson.is_sure and not only_taught:
            cells[lesson.favourites[0]] += "x" if lesson.overruled else "t"
        name = state_in_words(table.states[state]).replace("–", "-")  # a brick's terminal may know only ASCII
        lines.append([name, *cells])
    if only_taught:
        return text_table(lines) + "\n* what it does    ? never taught"
    key = "    t taught    x taught, but overruled" * bool(table.lessons)
    return text_table(lines) + "\n* best action    ? never tried" + key


def write_table(folder: FilePath, table: QTable) -> None:
    rows = [[state, *row] for state, row in zip(table.states, table.rows)]
    write_atomically(os.path.join(str(folder), FILE), csv_text([["state", *table.actions], *rows]))
    path = os.path.join(str(folder), CRASHES_FILE)
    if table.crashing or os.path.exists(path):
        crashing = [(table.states[state], table.actions[action]) for state, action in sorted(table.crashing)]
        write_atomically(path, csv_text([("state", "action"), *crashing]))
    taught.write_taught(str(folder), table.lessons, table.states, table.actions)


def read_table(path: FilePath) -> QTable:
    """The table in a run folder, or in the file itself. Its actions' names are folded."""
    path = os.path.join(str(path), FILE) if os.path.isdir(str(path)) else path
    file = Table(path, ["state"], _MAX_BYTES)
    lines = [(line, cells) for line, cells in file.rows() if cells["state"]]
    columns = [column for column in file.columns if column not in ("state", "")]
    columns = [column for column in columns if not _holds_notes(column, [cells[column] for _, cells in lines])]
    if not (lines and columns):
        raise UserError(f"{path} holds no table. It needs a row for each state, and a column for each action.")
    states, actions = [cells["state"].lstrip("'") for _, cells in lines], list(map(name_in_file, columns))
    rows = [
        [file.number(cells[column], line) if cells[column] else None for column in columns] for line, cells in lines
    ]
    lessons_path = _beside(path, taught.FILE)
    lessons = taught.read_taught(lessons_path, states, actions, name_in_file) if lessons_path else {}
    return QTable(states, actions, rows, _read_crashing(path, states, actions), lessons)


def _holds_notes(column: str, cells: list[str]) -> bool:
    """A column that someone added. One that is mostly numbers is an action's, and a word in it is a mistake."""
    filled = list(filter(None, cells))
    words = [cell for cell in filled if math.isnan(number_in(cell)) and any(map(str.isalpha, cell))]
    return 2 * len(words) > len(filled) if filled else column in ("note", "notes", "comment", "comments")


def arranged(table: QTable, states: Sequence[str], actions: Sequence[str], path: str) -> QTable:
    """The table read from `path` with these states and actions, which it must have, in this order."""
    places = []
    for what, own, theirs in (("states", states, table.states), ("actions", actions, table.actions)):
        own, theirs = list(map(name_in_file, own)), list(map(name_in_file, theirs))
        if sorted(own) != sorted(theirs):
            odd = sorted(set(own).symmetric_difference(theirs)) or ["one is there twice"]
            raise UserError(
                f"The table in {path} has other {what} than this run ({', '.join(odd[:4]):.150}). "
                "Give the task and the settings that it was learned with."
            )
        place_of = {name: place for place, name in enumerate(theirs)}
        places.append([place_of[name] for name in own])
    lines, columns = places
    rows = [[table.rows[line][column] for column in columns] for line in lines]
    crashing = {(lines.index(line), columns.index(column)) for line, column in table.crashing}
    lessons = {
        state: table.lessons[line]._replace(beliefs=[table.lessons[line].beliefs[column] for column in columns])
        for state, line in enumerate(lines)
        if line in table.lessons
    }
    return QTable(states, actions, rows, crashing, lessons)


def load_policy(agent: Agent, table: QTable, frozen: bool) -> None:
    """Fills the agent's table from an `arranged` one. A frozen agent will choose as `QTable.favourites` does."""
    open_actions: list[int] = []
    first_open = [0]
    after_ending: list[list[float | None]] = [[0.0] * agent.actions] * (len(agent.first_open) - 1 - len(table.rows))
    for state, row in enumerate(table.rows + after_ending):
        allowed = list(agent.open_actions[agent.first_open[state] : agent.first_open[state + 1]])
        for action in allowed:
            cell, value = state * agent.actions + action, row[action]
            if value is not None:
                agent.q[cell], agent.tries[cell] = bounded(value), 1
            elif frozen:
                agent.q[cell] = _UNTRIED
        open_actions += table.harmless(state, allowed) if frozen else allowed
        first_open.append(len(open_actions))
    agent.open_actions[: len(open_actions)], agent.first_open[:] = open_actions, first_open


def _beside(table_path: FilePath, name: str) -> str:
    """The path of a file that belongs to a run's own table, if there is one."""
    path = os.path.join(os.path.dirname(str(table_path)), name)
    return path if os.path.basename(str(table_path)) == FILE and os.path.isfile(path) else ""


def _read_crashing(table_path: FilePath, states: list[str], actions: list[str]) -> set[tuple[int, int]]:
    path = _beside(table_path, CRASHES_FILE)
    if not path:
        return set()
    named = {
        (name_in_file(row["state"]), name_in_file(row["action"])) for _, row in Table(path, ["state", "action"]).rows()
    }
    return {
        (line, column)
        for line, state in enumerate(map(name_in_file, states))
        for column, action in enumerate(map(name_in_file, actions))
        if (state, action) in named
    }


def name_in_file(text: str) -> str:
    return fold(text).lstrip("'")  # a name like "-5" is saved behind an apostrophe, to keep it text


def starting_table(settings: RunSettings, states: Sequence[str], actions: Sequence[str]) -> QTable | None:
    """The one table that is the `policy` of a run with these states and actions, if it has one."""
    policy = settings.table.policy
    if not isinstance(policy, str):
        raise UserError("This task can start from one table only. Give --policy once.")
    return arranged(read_table(*settings.files.policy_paths(policy)), states, actions, policy) if policy else None


def policy_files(policy: str) -> dict[str, str]:
    """The text of a table and of the files that give it meaning, by the names that they have in a run folder."""
    folder = policy if os.path.isdir(policy) else os.path.dirname(policy)
    paths = {name: os.path.join(folder, name) for name in (FILE, CRASHES_FILE, taught.FILE, "settings.json")}
    if folder != policy:
        paths[FILE] = policy
        if os.path.basename(policy) != FILE:
            del paths[CRASHES_FILE], paths[taught.FILE]
    return {name: read_text(path, _MAX_BYTES) for name, path in paths.items() if os.path.exists(path)}
