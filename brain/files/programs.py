"""The user's files of one run.

A file is executed once for each set of its constants. Only if a run has changed its variables does the next need
another execution.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from brain import learners
from brain.core.settings import RunSettings, is_file
from brain.learners import Learner

if TYPE_CHECKING:
    from brain.files.program import Program


OWN_RULE = "rule"  # as a learner's name: the hand-written rule that comes with the task


class Programs:
    def __init__(self, settings: RunSettings) -> None:
        self._settings = settings
        self._running: dict[str, Program] = {}

    def of(self, name: str, text: str | None = None) -> Program:
        """`text` is for a file that ships with Tandem."""
        if name not in self._running:
            from brain.files.program import Program, changed_constants
            from brain.files.script import script_of

            files = self._settings.files
            script = script_of(name, text or files.sources[name])
            changes = changed_constants(script, self._settings)
            key = script, repr(sorted(changes.items()))
            if key not in files.executed or not files.executed[key].variables.are_fresh():
                files.executed[key] = Program(script, changes)
            self._running[name] = files.executed[key]
        return self._running[name]

    def learner(self) -> Learner:
        """The run's tabular learner."""
        name = self._settings.run.learner
        if self._settings.table.frozen:
            return learners.FROZEN
        if name == OWN_RULE or self.is_rule(name):
            return learners.FROZEN
        if not is_file(name):
            return learners.LEARNERS[name]
        from brain.files.learner import learner_in

        return learner_in(self.of(name))

    def is_rule(self, learner: str) -> bool:
        """Whether that is a file with a `policy`, and no learner."""
        return is_file(learner) and self.of(learner).script.holds_rule and not self.of(learner).script.holds_learner

    def seed(self, seed: int | None) -> None:
        for program in self._running.values():
            program.variables.seed(seed)

    def snapshot(self, memory: dict[str, Any]) -> dict[str, Any]:
        """Of the files' variables, and of `step.memory`."""
        return {file: program.variables.snapshot(memory) for file, program in self._running.items()}

    def restore(self, snapshot: dict[str, Any], memory: dict[str, Any]) -> None:
        for file, program in self._running.items():
            program.variables.restore(snapshot.get(file, {}), memory)
