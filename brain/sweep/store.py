"""A sweep's folder. Its CSV files grow run by run, and checkpoint.json says how much of each is complete."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brain.session import say_if_from_earlier_release
from brain.store.experience import runs_to_learn_from
from brain.store.folder import create_folder, read_record, stored_sources
from brain.store.q_table import policy_files
from brain.sweep.experiment import Experiment, policy_copies
from hw.support.errors import UserError
from hw.support.files import GrowingFile, read_document, write_atomically, write_json
from hw.support.tables import csv_text, header_width

_CHECKPOINT_EVERY_S = 1.0
_NOT_OF_A_POLICY = ("*.png", "*.html", ".*", "checkpoint.*", "policies")  # the last, lest it copy itself


def unfinished_record(out: str | None) -> dict[str, Any] | None:
    """The settings.json of a sweep in `out` that was cut short, if there is one."""
    if out and Path(out, "settings.json").exists() and not Path(out, "summary.json").exists():
        record = read_record(out)
        return record if record["kind"] == "sweep" else None
    return None


def open_folder(experiment: Experiment, out: str | None, host: str | None, key: str | None) -> str:
    record = unfinished_record(out)
    if out and record:
        _require_same(experiment, out, record)
        say_if_from_earlier_release(out, record)
    else:
        origin = {"experiment": experiment.record, "host": host, "key": key and str(Path(key).absolute())}
        out = create_folder(out, "sweep", experiment.common, {**origin, "computed": experiment.computed_lengths()})
    _keep_policies(experiment, out)
    return out


def _require_same(experiment: Experiment, out: str, record: dict[str, Any]) -> None:
    earlier = {"task": record["task"], "learner": record.get("learner"), **record["origin"]["experiment"]}
    now, sources = (
        {"learner": record.get("learner"), **json.loads(json.dumps(experiment.record))},
        experiment.files.sources,
    )
    if now != earlier or stored_sources(out, sources) != sources:
        raise UserError(f"{out} holds another, unfinished sweep. Choose another --out, or give that folder to go on.")


def _keep_policies(experiment: Experiment, folder: str) -> None:
    copies = policy_copies(folder, experiment.record)
    for path, copy in copies.items():
        if not Path(copy).exists():
            partial = Path(copy + ".part")
            _copy_policy(path, partial)
            partial.rename(copy)
    experiment.files.policy_copies = copies


def _copy_policy(path: str, copy: Path) -> None:
    if Path(path, "settings.json").exists() or runs_to_learn_from([path]):
        shutil.copytree(path, copy, ignore=shutil.ignore_patterns(*_NOT_OF_A_POLICY), dirs_exist_ok=True)
        return
    copy.mkdir(parents=True, exist_ok=True)
    for name, text in policy_files(path).items():
        write_atomically(copy / name, text)


class Store:
    def __init__(self, folder: str, experiment: Experiment) -> None:
        varied, task = list(experiment.vary), experiment.task
        columns = {
            "results.csv": (*varied, "run", "seed", *experiment.scores),
            **task.files(varied, experiment.log_steps, experiment.conditions[0]),
        }
        self._path = Path(folder, "checkpoint.json")
        saved: Any = read_document(self._path) if self._path.exists() else {"runs_done": 0, "logs": {}}
        self._files = {name: GrowingFile(Path(folder, name), saved["logs"].get(name, (0, ""))) for name in columns}
        for name, file in self._files.items():
            file.trim()
            if not file.mark[0]:
                file.append(csv_text([columns[name]]))
        # A sweep begun by an earlier version keeps its columns.
        self._surplus = {name: len(columns[name]) - header_width(file.path) for name, file in self._files.items()}
        self._mark(saved["runs_done"])
        self._saved_at = time.monotonic()

    @property
    def runs_done(self) -> int:
        return self._complete["runs_done"]

    def add(self, runs: int, lines: Mapping[str, bytes]) -> None:
        for name, text in lines.items():
            if self._surplus[name] > 0:
                text = b"".join(line.rsplit(b",", self._surplus[name])[0] + b"\n" for line in text.splitlines())
            self._files[name].append(text)
        self._mark(self.runs_done + runs)
        if time.monotonic() - self._saved_at > _CHECKPOINT_EVERY_S:
            self._save()

    def close(self) -> None:
        for name, file in self._files.items():
            file.mark = self._complete["logs"][name]
            file.trim()
        self._save()
        for file in self._files.values():
            file.close()

    def _mark(self, runs_done: int) -> None:
        # One assignment, so that Ctrl-C finds either the old mark or the new one.
        self._complete: Any = {"runs_done": runs_done, "logs": {name: f.mark for name, f in self._files.items()}}

    def _save(self) -> None:
        for file in self._files.values():
            file.sync()
        write_json(self._path, self._complete)
        self._saved_at = time.monotonic()
