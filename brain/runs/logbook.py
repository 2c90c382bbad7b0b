"""Everything a trial is told goes through its logbook, which can therefore rebuild it after any crash.

checkpoint.jsonl starts with a snapshot, followed by a line for each event since. An event is written there before
its rows go to the CSV files, and replaying it writes the same rows over the same bytes. So no logged step is ever
lost or doubled, and no task needs code of its own for resuming.

While a real robot makes quick steps, another thread writes the files, and snapshots wait until it stands.
"""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Callable
from typing import Any

from brain.core.trial import Rows, Trial
from brain.runs.journal import Events, whole_lines
from brain.runs.write_behind import WriteBehind
from brain.store.migration import FORMAT, upgraded_snapshot
from hw.support.cli import say
from hw.support.errors import UserError
from hw.support.files import GrowingFile, is_whole_line, write_atomically, write_json
from hw.support.tables import csv_text, header_width
from robot.client import Robot, Step

CHECKPOINT = "checkpoint.jsonl"
PAUSES, WARNINGS = "pauses.csv", "warnings.csv"
SYNC_EVERY_S = 10.0  # bounds what a power cut can lose
# These bound the replay. A snapshot and the result files cost a brick as much as twenty steps.
CHECKPOINT_EVERY_S = 60.0
CHECKPOINT_EVERY_EVENTS = 5000
MOST_QUICK_EVENTS = 50_000


class Logbook:
    def __init__(self, folder: str, trial: Trial, robot: Robot) -> None:
        self.folder, self.trial, self._robot = folder, trial, robot
        self._path = os.path.join(folder, CHECKPOINT)
        incidents = {PAUSES: (trial.unit, "cause"), WARNINGS: (trial.unit, "warning")}
        self._columns = {**trial.columns, **trial.rare_columns, **incidents}
        self._logs: dict[str, GrowingFile] = {}
        self._widths: dict[str, int] = {}
        self._lines = Events(trial.commands, robot.reading_type)
        self._files_due: list[Callable[[], None]] = []
        self._apply: dict[str, Callable[..., Rows | None]] = {
            "observe": trial.observe,
            "learn": trial.learn,
            "advise": trial.advise,
            "teach": trial.teach,
            "pause": lambda cause: {PAUSES: [(trial.done, cause)]},
            "warning": lambda warning: {WARNINGS: [(trial.done, warning)]},
        }
        self._journal: Any = None  # a GrowingFile, from the first snapshot on
        self._writer: WriteBehind | None = None
        self._events = 0
        self._sync_due = self._checkpoint_due = 0.0

    def observe(self, reading: Any) -> None:
        self._tell("observe", reading)

    def learn(self, step: Step, by: str) -> None:
        rows = self.trial.learn(step, by)
        self._record(self._lines.step_line(self._robot.commands_done, step, by), rows)

    def advise(self, answer: Any) -> None:
        self._tell("advise", answer)

    def teach(self, signal: Any) -> None:
        self._tell("teach", signal)

    def note_pause(self, cause: str) -> None:
        self._tell("pause", cause)
        if self._writer:
            self.checkpoint()

    def note_warning(self, warning: str) -> None:
        self._tell("warning", warning)

    def checkpoint(self) -> None:
        self._write_snapshot()
        self.save_results()

    def _write_snapshot(self) -> None:
        self._finish_writing()
        for log in self._logs.values():
            log.sync()
        snapshot = {
            "format": FORMAT,
            "trial": self.trial.snapshot(),
            "world": self._robot.snapshot(),
            "commands": self._robot.commands_done,
            "logs": {name: log.mark for name, log in self._logs.items()},
        }
        line = json.dumps(snapshot) + "\n"
        if self._journal:
            self._journal.close()  # Windows cannot replace an open file
        write_atomically(self._path, line)
        self._journal = GrowingFile(self._path, (len(line), ""))
        self._events = 0
        self._sync_due, self._checkpoint_due = time.monotonic() + SYNC_EVERY_S, time.monotonic() + CHECKPOINT_EVERY_S
        if self.trial.is_quick and self._robot.real:
            self._writer = WriteBehind(self._journal, SYNC_EVERY_S)

    def _finish_writing(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.close()

    def replay(self, with_world: bool) -> None:
        """Brings a fresh trial, and the logs, to where the run had got. `with_world` does so for a local simulator."""
        lines = whole_lines(self._path)
        try:
            snapshot, *events = lines
            # An earlier release may have worked out other estimates from the same readings, and its rows stay.
            append = GrowingFile.append if snapshot.get("format") == FORMAT else GrowingFile.pass_or_append
            snapshot = upgraded_snapshot(snapshot, self.trial.settings)
            self.trial.restore(snapshot["trial"])
            self._logs = {name: self._open_log(name, mark) for name, mark in snapshot["logs"].items()}
            commands_done, world = snapshot["commands"], snapshot["world"]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise UserError(f"{self._path} is damaged. Start a new run from its table with --policy.") from None
        # A robot without a snapshot is real or far away, and must not be moved.
        with_world = with_world and bool(world and self._robot.snapshot())
        if with_world:
            self._robot.restore(world)
        for commands_done, kind, values in map(self._lines.parse, events):  # noqa: B007
            if kind == "learn":
                self.trial.plan_again(*values)
                if with_world:
                    self._robot.execute(values[0].command)
            self._write(self._apply[kind](*values) or {}, append)
        self._robot.commands_done = commands_done
        for log in self._logs.values():
            _set_aside_rest(log)

    def summary(self) -> dict[str, Any]:
        return summary_of(self.trial, self.trial.done >= self.trial.total)

    def save_results(self) -> None:
        self._save_table()
        self._save_summary()

    def open_logs(self) -> None:
        self._write(dict.fromkeys(self.trial.columns, ()))

    def close(self) -> None:
        with contextlib.suppress(OSError):  # the run has been cut short already, and resumes from what was written
            self._finish_writing()
        for file in [*self._logs.values(), *filter(None, [self._journal])]:
            file.close()

    def _save_table(self) -> None:
        self.trial.save(self.folder)

    def _save_summary(self) -> None:
        write_json(os.path.join(self.folder, "summary.json"), self.summary())

    def _tell(self, kind: str, *values: Any) -> None:
        rows = self._apply[kind](*values) or {}
        self._record(self._lines.line(self._robot.commands_done, kind, *values), rows)

    def _record(self, event: str, rows: Rows) -> None:
        self._events += 1
        if self._writer:
            self._writer.append(self._journal, event)
            self._write(rows, self._writer.append)
            if self._events >= MOST_QUICK_EVENTS:
                self._write_snapshot()
            return
        self._journal.append(event)
        self._write(rows)
        # One file after each event, so that a slow card holds up no step for long.
        if self._files_due:
            self._files_due.pop()()
        elif self._events >= CHECKPOINT_EVERY_EVENTS or time.monotonic() > self._sync_due:
            self._make_durable()

    def _make_durable(self) -> None:
        if self._events >= CHECKPOINT_EVERY_EVENTS or time.monotonic() > self._checkpoint_due:
            self._write_snapshot()
            self._files_due = [self._save_summary, self._save_table]
        else:
            self._journal.sync()
            self._sync_due = time.monotonic() + SYNC_EVERY_S

    def _write(self, rows: Rows, append: Callable[[GrowingFile, str], None] = GrowingFile.append) -> None:
        for name, added in rows.items():
            if name not in self._logs:
                self._logs[name] = self._open_log(name)
                self._logs[name].append(csv_text([self._columns[name]]))
            append(self._logs[name], csv_text([row[: self._widths[name]] for row in added]))

    def _open_log(self, name: str, *mark: Any) -> GrowingFile:
        width = len(self._columns[name])
        log = GrowingFile(os.path.join(self.folder, name), *mark)
        # A log begun by an earlier version keeps its columns, which are the first of today's.
        self._widths[name] = header_width(log.path) if log.size else width
        return log


def _set_aside_rest(log: GrowingFile) -> None:
    """Whole rows beyond the log's end are those of events that the journal has lost. They move to another file."""
    with open(log.path, "rb") as file:
        header = file.readline()
        file.seek(log.size)
        rows = list(filter(is_whole_line, file))
    if rows:
        path = os.path.splitext(log.path)[0] + "-dropped.csv"
        with open(path, "ab") as file:
            file.writelines(rows if file.tell() else [header, *rows])
        say(f"{CHECKPOINT} has lost its end, so the run goes on from before that. Later rows are kept in {path}.")
    log.trim()


def summary_of(trial: Trial, finished: bool) -> dict[str, Any]:
    run = trial.settings.run
    named = {"task": run.task, "backend": run.backend, "learner": run.learner, "seed": run.seed}
    return {**named, **trial.scores(), "finished": finished}
