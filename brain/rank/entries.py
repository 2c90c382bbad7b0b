"""Finds what is to be ranked, and has each entry judged in a process of its own, where it can stop no other."""

from __future__ import annotations

import codecs
import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from brain.analysis.sources import names_of
from brain.core.settings import is_file
from brain.rank.contest import KINDS, MISSAVED, Contest, Verdict
from brain.store.folder import read_record
from hw.support.cli import Progress
from hw.support.errors import UserError

MAX_ENTRIES = 500
_MAX_DEPTH = 2
_TANDEM = Path(__file__).resolve().parents[2]


class Entry(NamedTuple):
    name: str
    path: Path | None  # None for the baseline


BASELINE = Entry("The task's own rule", None)


def find_entries(paths: Sequence[Path]) -> list[Entry]:
    found: dict[Path, Path] = {}
    for path in paths:
        within = [path] if _is_entry(path) else _entries_within(path, _MAX_DEPTH)
        if not within:
            raise UserError(f"There is no Python file and no run at {path}. Check the path.")
        found.update({each.resolve(): each for each in within})
    if len(found) > MAX_ENTRIES:
        raise UserError(f"These are {len(found):,} files and runs; the limit is {MAX_ENTRIES}. Give fewer.")
    names = [name[: -len(".py")] if is_file(name) else name for name in names_of(list(found.values()))]
    return list(map(Entry, names, found))


def judge_all(entries: Sequence[Entry], contest: Contest) -> list[Verdict]:
    verdicts = []
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        with Progress("entry", len(entries)) as progress:
            for verdict in pool.map(lambda entry: _judged(entry, contest), entries):
                verdicts.append(verdict)
                progress.update(len(verdicts))
    finally:
        pool.shutdown(cancel_futures=True)
    return verdicts


def _is_entry(path: Path) -> bool:
    if is_file(path) or path.name.lower().endswith(MISSAVED):
        return path.is_file()
    return _is_table(path) or (path / "settings.json").exists()


def _is_table(path: Path) -> bool:
    """Other spreadsheets, such as an earlier class table, are no entries."""
    if not (path.suffix.lower() == ".csv" and path.is_file()):
        return False
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(20).removeprefix(codecs.BOM_UTF8).lstrip(b'"').lower().startswith(b"state")
    return True  # the table says why it cannot be read


def _entries_within(folder: Path, depth: int) -> list[Path]:
    found = []
    for path in sorted(folder.iterdir()) if depth and folder.is_dir() else ():
        if path.name.startswith("."):  # such as the ._files that a Mac leaves on a stick
            continue
        if not _is_entry(path):
            found += _entries_within(path, depth - 1)
        elif _has_learned(path):
            found.append(path)
    return found


def _has_learned(path: Path) -> bool:
    """A sweep has not, nor has a brick's demo. A damaged folder may have, and is named in the table."""
    if path.is_dir():
        with contextlib.suppress(UserError):
            record = read_record(path)
            return record["kind"] in KINDS and not record.get("frozen")
    return True


def _judged(entry: Entry, contest: Contest) -> Verdict:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        answer = Path(scratch, "answer.json")
        command = [sys.executable, "-m", "brain.rank.judge", str(entry.path or ""), json.dumps(contest), str(answer)]
        search_path = os.pathsep.join(filter(None, [str(_TANDEM), os.environ.get("PYTHONPATH")]))
        nowhere: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        try:
            subprocess.run(
                command, cwd=scratch, env={**os.environ, "PYTHONPATH": search_path}, timeout=contest.seconds, **nowhere
            )
            return Verdict(*json.loads(answer.read_bytes()))
        except subprocess.TimeoutExpired:
            return Verdict(f"It was not done after {contest.seconds:g} s. Look for a wait, or a loop that never ends.")
        except (OSError, ValueError):
            return Verdict("It ended Python before its test was over.")
