"""An outside agent's steps as a run folder, which reports compare with those of Tandem's learners."""

from __future__ import annotations

import os
import time

from brain.core.trial import Rows, Trial
from brain.runs.logbook import SYNC_EVERY_S, summary_of
from brain.store.folder import create_folder, read_record, write_record
from hw.support.files import FilePath, GrowingFile, write_json
from hw.support.tables import csv_text


class Recorder:
    """The run is as long as the agent makes it. It has no table, and cannot be resumed."""

    def __init__(self, out: FilePath, trial: Trial, agent: str) -> None:
        self._trial, self._settings = trial, trial.settings | {"learner": str(agent)}
        self._folder = create_folder(out, "run", self._settings, {"agent": str(agent)})
        self._logs = {name: GrowingFile(os.path.join(self._folder, name)) for name in trial.columns}
        for name, log in self._logs.items():
            log.append(csv_text([trial.columns[name]]))
        self._save_summary(finished=False)

    def write(self, rows: Rows) -> None:
        for name, added in rows.items():
            if "condition" in self._trial.columns[name]:  # shake's rows begin with the learner's name
                added = [[self._settings.run.learner, *row[1:]] for row in added]
            self._logs[name].append(csv_text(added))
        if time.monotonic() > self._summary_due:
            self._save_summary(finished=False)

    def close(self) -> None:
        for log in self._logs.values():
            log.close()
        write_record(self._folder, {**read_record(self._folder), self._trial.unit + "s": max(1, self._trial.done)})
        self._save_summary(finished=True)

    def _save_summary(self, finished: bool) -> None:
        summary = {**summary_of(self._trial, finished), "learner": self._settings.run.learner}
        write_json(os.path.join(self._folder, "summary.json"), summary)
        self._summary_due = time.monotonic() + SYNC_EVERY_S
