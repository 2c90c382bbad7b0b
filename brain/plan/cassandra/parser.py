"""What the statements mean: the preamble, the start, and the entries of the tables T, O and R."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brain.plan.cassandra.syntax import FormatError, Statement, quoted, statements
from brain.plan.cassandra.table import ANY, WildcardTable
from brain.plan.domain import MAX_ACTIONS, MAX_ENTRIES, MAX_PAIRS
from sim.rules import Floats

_PREAMBLE = ("discount", "values", "states", "actions", "observations")
_STARTS = ("start", "start include", "start exclude")
_TABLES = ("t", "o", "r")
TOLERANCE = 0.002  # of a sum of chances, so that 0.333 will do for a third


class Axis(NamedTuple):
    """The states, the actions or the observations."""

    noun: str
    names: list[str]
    numbers: dict[str, int]

    def index_of(self, word: str, line: int) -> int:
        if word in self.numbers:
            return self.numbers[word]
        if word == "*":
            return ANY
        if _is_count(word) and int(word) < len(self.names):
            return int(word)
        hint = f"Use a name that '{self.noun}s:' lists, a number from 0 to {len(self.names) - 1}, or *."
        raise FormatError(line, f"There is no {self.noun} {quoted(word)}. {hint}")


class Specification:
    """A file's content. One without observations is an MDP: it has no table O, and R lacks its last axis."""

    def __init__(self, text: str) -> None:
        self.last_line = text.rstrip().count("\n") + 1
        preamble: dict[str, Statement] = {}
        rest = statements(text)
        for statement in rest:
            _require_keyword(statement)
            if statement.keyword in _TABLES:
                self._read_preamble(preamble, statement.line)
                for each in itertools.chain([statement], rest):
                    self._read_entries(each)
                return
            name = statement.keyword.split()[0]
            if name in preamble:
                raise FormatError(statement.line, f"Line {preamble[name].line} has given '{name}' already.")
            preamble[name] = statement
        raise FormatError(self.last_line, "The file ends before any 'T:' statement.")

    def _read_preamble(self, preamble: dict[str, Statement], end_line: int) -> None:
        for name in ("states", "actions"):
            if name not in preamble:
                raise FormatError(end_line, f"'{name}:' must come before the first T, O or R.")
        self.discount = preamble["discount"].numbers(0, 1, are_chances=True)[0] if "discount" in preamble else 1.0
        self.has_costs = "values" in preamble and _means_costs(preamble["values"])
        self.actions = _axis(preamble["actions"], MAX_ACTIONS, "")
        actions = len(self.actions.names)
        self.states = _axis(preamble["states"], MAX_PAIRS // actions, f" with {actions} actions")
        states = len(self.states.names)
        move = self.actions, self.states, self.states
        self._axes: dict[str, Sequence[Axis]] = {"t": move, "r": move}
        most_observations = min(MAX_ENTRIES // (states * actions), MAX_PAIRS)
        if "observations" in preamble:
            self.observations = _axis(preamble["observations"], most_observations, " with these states and actions")
            self._axes |= {"o": (self.actions, self.states, self.observations), "r": (*move, self.observations)}
        elif states <= most_observations:
            self.observations = self.states
        else:
            raise FormatError(end_line, f"Without 'observations:', states² × actions may be at most {MAX_ENTRIES:,}.")
        self.tables = {name: WildcardTable([len(axis.names) for axis in axes]) for name, axes in self._axes.items()}
        self.start = self._start(preamble["start"]) if "start" in preamble else np.full(states, 1 / states)

    def _start(self, statement: Statement) -> Floats:
        words, count = statement.words, len(self.states.names)
        if statement.keyword == "start" and words:
            if [word.lower() for word in words] == ["uniform"]:
                return np.full(count, 1 / count)
            is_one_index = len(words) == 1 and _is_count(words[0]) and (count > 1 or int(words[0]) == 0)
            if _is_numeric(words[0]) and not is_one_index:
                chances = np.array(statement.numbers(0, count, are_chances=True))
                if abs(chances.sum() - 1) > TOLERANCE:
                    raise FormatError(statement.line, f"The start's chances add up to {chances.sum():g}, not 1.")
                return chances / chances.sum()
        listed = {self.states.index_of(word, line) for word, line in zip(words, statement.lines)}
        possible = np.isin(np.arange(count), list(listed)) | (ANY in listed)
        if statement.keyword == "start exclude":
            possible = ~possible
        if not possible.any():
            raise FormatError(statement.line, "This leaves no state to start in.")
        return possible / possible.sum()

    def _read_entries(self, statement: Statement) -> None:
        if statement.keyword not in self.tables:
            _require_keyword(statement)
            misplaced = "observations" if statement.keyword == "o" else statement.keyword
            raise FormatError(statement.line, f"'{misplaced}:' must come before the first T, O or R.")
        table, index = self.tables[statement.keyword], self._index(statement)
        first = 2 * len(index) - 1
        open_shape = table.shape[len(index) :]
        are_chances = statement.keyword != "r"
        if are_chances and open_shape and len(statement.words) == first + 1 and statement.words[first].isalpha():
            self._write_shorthand(statement, table, index)
            return
        values = statement.numbers(first, math.prod(open_shape), are_chances)
        if not open_shape:
            table.write(index, values[0], statement.line)
            return
        table.write(index + [ANY] * len(open_shape), 0.0, statement.line)
        for cell, value, line in zip(itertools.product(*map(range, open_shape)), values, statement.lines[first:]):
            if value:
                table.write((*index, *cell), value, line)

    def _index(self, statement: Statement) -> list[int]:
        """The leading `action : state : ...`, as far as it goes."""
        words, index = statement.words, []
        for number, axis in enumerate(self._axes[statement.keyword]):
            place = 2 * number
            if number and words[place - 1 : place] != [":"]:
                break
            if place == len(words):
                raise FormatError(statement.line, f"The statement ends before its {axis.noun}.")
            index.append(axis.index_of(words[place], statement.lines[place]))
        return index

    def _write_shorthand(self, statement: Statement, table: WildcardTable, index: list[int]) -> None:
        word, line = statement.words[-1].lower(), statement.lines[-1]
        _, rows, columns = table.shape
        everywhere = [*index, ANY, ANY][:3]
        table.write(everywhere, 1 / columns if word == "uniform" else 0.0, line)
        if word == "identity" and len(index) == 1 and rows == columns:
            for state in range(rows):
                table.write((index[0], state, state), 1.0, line)
        elif word == "reset" and statement.keyword == "t":
            for state in np.flatnonzero(self.start).tolist():
                table.write((*everywhere[:2], state), self.start[state], line)
        elif word != "uniform":
            wanted = "chances, 'uniform', 'identity' (for a square matrix) or 'reset' (in T)"
            raise FormatError(line, f"Expected {wanted}, not {quoted(word)}.")


def _require_keyword(statement: Statement) -> None:
    if statement.keyword not in (*_TABLES, *_PREAMBLE, *_STARTS):
        known = ", ".join([*_PREAMBLE, "start", "T", "O"])
        complaint = f"{quoted(statement.keyword)} begins no statement. Is a colon missing before it?"
        raise FormatError(statement.line, f"{complaint} The statements are {known} and R.")


def _means_costs(statement: Statement) -> bool:
    word = " ".join(statement.words).lower()
    if word not in ("reward", "rewards", "cost", "costs"):
        raise FormatError(statement.line, f"'values:' must be 'reward' or 'cost', not {quoted(word)}.")
    return word.startswith("cost")


def _axis(statement: Statement, limit: int, condition: str) -> Axis:
    words, noun = statement.words, statement.keyword.removesuffix("s")
    is_counted = len(words) == 1 and _is_count(words[0])
    count = int(words[0]) if is_counted else len(words)
    if not 1 <= count <= limit:
        raise FormatError(statement.line, f"There may be 1 to {limit:,} {noun}s{condition}, not {count:,}.")
    if is_counted:
        return Axis(noun, [str(number) for number in range(count)], {})
    numbers: dict[str, int] = {}
    for word, line in zip(words, statement.lines):
        if word in ("*", ":") or _is_numeric(word):
            raise FormatError(line, f"Give one whole number, or names that begin with a letter, not {quoted(word)}.")
        if word in numbers:
            raise FormatError(line, f"The {noun} {quoted(word)} is listed twice.")
        numbers[word] = len(numbers)
    return Axis(noun, words, numbers)


def _is_count(word: str) -> bool:
    return word.isdecimal() and len(word) < 20


def _is_numeric(word: str) -> bool:
    return word[0] in "0123456789.+-"
