"""The user's files of one run, each run once, when it is first needed."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from brain import learners
from brain.files import SOURCES, is_file
from brain.learners import Learner
from hw.support.settings import Settings

if TYPE_CHECKING:
    from brain.files.program import Program


class Programs:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.running: dict[str, Program] = {}

    def of(self, name: str, text: str | None = None) -> Program:
        """`text` is for a file that ships with Tandem."""
        if name not in self.running:
            from brain.files.program import Program
            from brain.files.script import script_of

            self.running[name] = Program(script_of(name, text or self._settings[SOURCES][name]), self._settings)
        return self.running[name]

    def learner(self) -> Learner:
        """The run's tabular learner."""
        name = self._settings["learner"]
        if self._settings["frozen"]:
            return learners.FROZEN
        if not is_file(name):
            return learners.LEARNERS[name]
        from brain.files.learner import learner_in

        return learner_in(self.of(name))

    def variables(self) -> dict[str, dict[str, Any]]:
        return {file: program.snapshot() for file, program in self.running.items()}

    def restore(self, variables: dict[str, dict[str, Any]]) -> None:
        for file, program in self.running.items():
            program.restore(variables.get(file, {}))


def is_json(value: object) -> bool:
    try:
        return json.loads(json.dumps(value)) == value
    except (TypeError, ValueError):
        return False
