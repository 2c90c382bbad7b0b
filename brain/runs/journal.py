"""The lines of checkpoint.jsonl: a snapshot, and then one for each event since.

An event is [commands done, kind, values ...]. Nearly all are a learner's steps, which a brick must write quickly, so
those have a short form: [commands done, action, truth, reading ...], without the reading's last, unused fields.
"""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Sequence
from typing import Any

from brain.teaching import LEARNER
from hw.support.errors import UserError
from robot.client import Command, Step

MAX_BYTES = 200_000_000
_as_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


class Events:
    def __init__(self, commands: Sequence[Command], reading_type: Any) -> None:
        self._commands, self._reading_type = commands, reading_type
        self._actions = {command: action for action, command in enumerate(commands)}
        self._unused = reading_type.__new__.__defaults__ or ()
        self._used = len(reading_type._fields) - len(self._unused)

    def line(self, commands_done: int, kind: str, *values: Any) -> str:
        return _as_json((commands_done, kind) + values) + "\n"

    def step_line(self, commands_done: int, step: Step, by: str) -> str:
        command, reading, truth = step
        action = self._actions.get(command) if self._actions else None
        if action is None or by != LEARNER:
            return self.line(commands_done, "learn", step, by)
        while reading[self._used :] != self._unused:
            self._used, self._unused = self._used + 1, self._unused[1:]
        return _as_json((commands_done, action, truth) + reading[: self._used]) + "\n"

    def parse(self, line: list[Any]) -> tuple[int, str, list[Any]]:
        """The commands done, the kind and the values."""
        kind: Any
        commands_done, kind, *values = _as_tuples(line)
        if isinstance(kind, int):
            kind, values = "learn", [(self._commands[kind], values[1:], values[0]), LEARNER]
        if kind == "learn":
            (command, reading, truth), by = values
            values = [Step(command, self._reading_type(*reading), truth), by]
        elif kind == "observe":
            values = [self._reading_type(*values[0])]
        return commands_done, kind, values


def whole_lines(path: str) -> list[Any]:
    """Up to the first that is cut short or damaged, as by a power cut. What follows it cannot be told without it."""
    if os.path.getsize(path) > MAX_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_BYTES / 1e6:g} MB.")
    lines = []
    with open(path, "rb") as file, contextlib.suppress(ValueError):
        for line in file:
            if not line.endswith(b"\n"):
                break
            lines.append(json.loads(line.decode()))
    return lines


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
