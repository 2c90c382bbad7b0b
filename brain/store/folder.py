"""Run folders: every command that produces results keeps them in one, beside the settings that made them."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from brain.core.settings import RunSettings, UserFiles, is_file
from brain.store.migration import FORMAT, SET_BY, upgraded_record
from hw.support import VERSION
from hw.support.cli import RECORD_KEYS
from hw.support.errors import UserError
from hw.support.files import FilePath, lock_for_this_process, read_document, read_text, write_atomically
from hw.support.settings import BY_USER, SEED, Resolved, Settings

CODE = "code"  # the folder of a run's copies of the user's files
_DESCRIPTION = "task.json"
_MAX_DESCRIPTION_BYTES = 5_000_000
_MAX_DEPTH = 2
_LOCK = ".lock"
AnySettings = TypeVar("AnySettings", bound=Settings)
_NAMED_FIRST = ("task", "learner", "backend", "seed")


def create_folder(out: FilePath | None, kind: str, settings: Settings, origin: Mapping[str, Any] | None = None) -> str:
    """Makes `out`, or runs/<date-time>, and writes its settings.json. Earlier results are never overwritten.

    `kind` names the command, and picks the report. `origin` records facts about the run that are not settings.
    """
    if out:
        folder = str(out)
        require_unused(folder)
        _claim(folder)
    else:
        folder = new_dated_folder()
    versions = {"tandem": VERSION, "python": sys.version.split()[0]}
    record = {"format": FORMAT, "kind": kind, "versions": versions, "origin": dict(origin or {})}
    if isinstance(settings, RunSettings):
        for name, text in settings.files.sources.items():
            os.makedirs(os.path.join(folder, CODE), exist_ok=True)
            write_atomically(os.path.join(folder, CODE, name), text)
        if settings.description:
            write_atomically(
                os.path.join(folder, _DESCRIPTION), json.dumps(settings.description, sort_keys=True) + "\n"
            )
    if isinstance(settings, Resolved):
        record[SET_BY] = settings.set_by
    write_record(folder, {**settings, **record})
    return folder


def _claim(folder: str) -> None:
    """Of two commands that have both found the folder unused, only one gets it."""
    os.makedirs(folder, exist_ok=True)
    try:
        open(os.path.join(folder, _LOCK), "xb").close()
    except FileExistsError:
        raise _in_use(folder) from None


def _in_use(folder: FilePath) -> UserError:
    return UserError(f"{folder} already holds something, and results are never overwritten. Choose another --out.")


def write_record(folder: FilePath, record: Mapping[str, Any]) -> None:
    """What was chosen comes first, then what followed from that, then the defaults, and last what has no effect."""
    set_by, no_effect = record.get(SET_BY, {}), record["origin"].get("no_effect", ())

    def rank(name: str) -> tuple[int, str]:
        if name in _NAMED_FIRST:
            return _NAMED_FIRST.index(name) - len(_NAMED_FIRST), name
        places = (set_by.get(name) != BY_USER, name not in set_by, name in no_effect, name in (*RECORD_KEYS, SET_BY))
        return max([0] + [place for place, is_late in enumerate(places, 1) if is_late]), name

    ordered = OrderedDict((name, record[name]) for name in sorted(record, key=rank))
    write_atomically(os.path.join(str(folder), "settings.json"), json.dumps(ordered, indent=1, allow_nan=False) + "\n")


def stored_sources(folder: FilePath, names: Iterable[Any]) -> dict[str, str]:
    """The folder's copies of those of `names` that are files."""
    copies = [name for name in names if is_file(name)]
    return {name: read_text(os.path.join(str(folder), CODE, os.path.basename(name))) for name in copies}


def require_unused(out: FilePath | None) -> None:
    if out and os.path.exists(str(out)) and (not os.path.isdir(str(out)) or os.listdir(str(out))):
        raise _in_use(out)


def folders_within(paths: Iterable[FilePath]) -> list[str]:
    """Each once. A folder that holds no results of its own, like runs/rex, stands for those inside it."""
    found: dict[str, str] = OrderedDict()
    for path in map(str, paths):
        for folder in _results_within(path, _MAX_DEPTH) or [path]:
            found.setdefault(os.path.realpath(folder), folder)
    return list(found.values())


def _results_within(folder: str, depth: int) -> list[str]:
    if os.path.exists(os.path.join(folder, "settings.json")):
        return [folder]
    inner = sorted(os.listdir(folder)) if depth and os.path.isdir(folder) else []
    return [found for name in inner for found in _results_within(os.path.join(folder, name), depth - 1)]


def read_record(folder: FilePath) -> dict[str, Any]:
    """A folder's whole settings.json: the settings, with `format`, `kind`, `versions` and `origin`."""
    path = os.path.join(str(folder), "settings.json")
    if not os.path.isfile(path):
        raise UserError(f"{folder} is not a run folder: it has no settings.json. Give the folder that a run wrote.")
    record = read_document(path)
    if not all(key in record for key in RECORD_KEYS) or not isinstance(record["origin"], dict):
        raise UserError(f"{path} was not written by Tandem, or has lost its format. Give the folder that a run wrote.")
    return upgraded_record(record, path)


def settings_of(record: Mapping[str, Any], files: UserFiles | None = None) -> RunSettings:
    values = {name: value for name, value in record.items() if name not in (*RECORD_KEYS, SET_BY)}
    return RunSettings(values, record.get(SET_BY), files)


def stored_description(folder: FilePath) -> dict[str, Any] | None:
    """Of the folder's task. Formats 1 to 3 kept none."""
    path = os.path.join(str(folder), _DESCRIPTION)
    return read_document(path, _MAX_DESCRIPTION_BYTES) if os.path.exists(path) else None


def with_seed(settings: AnySettings) -> AnySettings:
    """`settings` with a fresh seed if none was given, so that every run can be repeated."""
    if settings[SEED.name] is not None:
        return settings
    seed = {SEED.name: int.from_bytes(os.urandom(4), "big") % 1_000_000}
    return settings | seed if isinstance(settings, Resolved) else {**settings, **seed}  # type: ignore[return-value]


def new_dated_folder() -> str:
    stem = os.path.join("runs", time.strftime("%Y-%m-%d_%H-%M-%S"))
    folder, copy = stem, 1
    while True:
        try:
            os.makedirs(folder)
            return folder
        except FileExistsError:
            copy += 1
            folder = f"{stem}_{copy}"


@contextlib.contextmanager
def sole_writer(folder: FilePath) -> Iterator[None]:
    """Keeps a second process from going on with the same run."""
    with open(os.path.join(str(folder), _LOCK), "wb") as file:
        if not lock_for_this_process(file):
            raise UserError(f"Another program is still writing to {folder}. Wait for it, or end it first.")
        yield
