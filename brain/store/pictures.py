"""A command replaces a picture only if it drew that itself, which a mark in the file's header tells."""

from __future__ import annotations

import os

from hw.support.errors import UserError
from hw.support.files import FilePath

ARENA_MARK = "Drawn by Tandem's brain.arena"
REPLAY_MARK = "Drawn by tandem replay"
_HEADER_BYTES = 2000  # a GIF's comment follows its palette


def require_replaceable(path: FilePath, mark: str, option: str) -> None:
    """`option` is the one that named the file."""
    if not os.path.lexists(path):
        return
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if mark.encode() in file.read(_HEADER_BYTES):
                return
    raise UserError(f"{path} is another picture, and is never overwritten. Give another name with {option}.")
