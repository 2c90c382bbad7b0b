"""Saves a page's files in a folder that may also hold the user's.

A command replaces only a file that it wrote itself, and that nobody has changed since. It keeps the digests of its
files in a hidden file beside them. Releases up to 0.3 kept none, so their files are renamed, in case they were changed.
"""

from __future__ import annotations

import hashlib
import itertools
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hw.support.cli import say
from hw.support.errors import UserError
from hw.support.files import read_document, write_atomically, write_json

# The files of those releases are known by how they begin. The class table is not a report.
_OLDER_BEGINNINGS = {
    ".html": rb'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><meta name="viewport" [^>]*>'
    rb"<title>(?!The class table<)[^<]*</title><style>",
    ".png": rb"\x89PNG.{33}pHYs\0\0\x1e\xc2\0\0\x1e\xc2.{9}IDAT",  # 200 dpi, and nothing else before the pixels
    ".csv": rb"folder,[^\n]*seed,stopped_at,|Metric,[^\n]*,Better\n",
    ".md": rb"\| Metric \|[^\n]*\| Better \|\n",
}


def save_files(folder: Path, command: str, files: Mapping[str, bytes]) -> None:
    """Writes all of `files`, by name, or none if one would replace something that is not this command's own."""
    if folder.is_file():
        raise UserError(f"{folder} is a file. Give a folder with --out.")
    index, digests = _index_in(folder, command)
    older = [name for name in files if name not in digests and _looks_older(folder / name)]
    for name, content in files.items():
        path = folder / name
        if os.path.lexists(path) and name not in older and not _is_own(path, digests.get(name)):
            raise UserError(
                f"{path} is not as tandem {command} wrote it, so it is not overwritten. "
                "Move it, or choose another folder with --out."
            )
        # The old digest stays, since a crash, or a program that holds the file open, may leave the old file in place.
        old = [_digest(path.read_bytes())] if path.exists() else []
        digests[name] = [*old, _digest(content)]
    folder.mkdir(parents=True, exist_ok=True)
    set_aside_changed(folder, command, older)
    write_json(index, digests)
    for name, content in files.items():
        write_atomically(folder / name, content)


def set_aside_changed(folder: Path, command: str, names: Iterable[str]) -> None:
    """Renames those files that are not as this command wrote them, for work that must go on regardless."""
    digests = _index_in(folder, command)[1]
    for path in [folder / name for name in names]:
        if os.path.lexists(path) and not _is_own(path, digests.get(path.name)):
            others = (path.with_stem(f"{path.stem}-yours-{number}") for number in itertools.count(1))
            kept = path.rename(next(other for other in others if not os.path.lexists(other)))
            say(f"{path} may hold changes of yours, so it is kept as {kept.name}.")


def _index_in(folder: Path, command: str) -> tuple[Path, dict[str, Any]]:
    index = folder / f".{command}-files.json"
    return index, read_document(index) if index.exists() else {}


def _is_own(path: Path, digests: object) -> bool:
    return _is_plain_file(path) and isinstance(digests, list) and _digest(path.read_bytes()) in digests


def _looks_older(path: Path) -> bool:
    beginning = _OLDER_BEGINNINGS.get(path.suffix)
    return bool(beginning and _is_plain_file(path) and re.match(beginning, path.read_bytes(), re.DOTALL))


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
