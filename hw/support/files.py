"""Reading the files that users bring, and writing ours so that a crash never leaves half of one."""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import IO, Any, TextIO, TypeAlias

from hw.support import held
from hw.support.errors import UserError

FilePath: TypeAlias = str | os.PathLike[str]
MAX_DOCUMENT_BYTES = 1_000_000
MAX_SOURCE_BYTES = 200_000
MAX_NESTING = 20
_MARKED_BYTES = 32


def read_text(path: FilePath, limit_bytes: int = MAX_DOCUMENT_BYTES) -> str:
    with open_text(path, limit_bytes) as file:
        text = file.read(limit_bytes + 1)
    if len(text) > limit_bytes:  # a pipe or a device has no size to go by
        raise _too_large(path, limit_bytes)
    if "\0" in text:
        raise _not_text(path)
    return text


def add_source(sources: dict[str, str], path: str, text: str) -> str:
    """Keeps the text of a user's Python file under its name, which it returns, and lets it import its neighbours."""
    folder, name = os.path.split(os.path.abspath(path))
    if sources.setdefault(name, text) != text:
        raise UserError(f"Two different files are called {name}. Rename one.")
    if folder not in sys.path:
        sys.path.append(folder)  # last, so that they hide nothing
    return name


@contextlib.contextmanager
def open_text(path: FilePath, limit_bytes: int) -> Iterator[TextIO]:
    """Opens a file for reading. Whatever is wrong with the file becomes one line."""
    try:
        with open(held.newest(str(path)), encoding="utf-8-sig") as file:
            if os.fstat(file.fileno()).st_size > limit_bytes:
                raise _too_large(path, limit_bytes)
            yield file
    except UnicodeDecodeError as error:
        is_utf_16 = error.object.startswith((b"\xff\xfe", b"\xfe\xff"))
        if not is_utf_16 and re.search(b"^%PDF|[\0-\x08]", error.object):
            raise _not_text(path) from None
        raise UserError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _too_large(path: FilePath, limit_bytes: int) -> UserError:
    return UserError(f"{path} is larger than the limit of {limit_bytes / 1e6:g} MB.")


def _not_text(path: FilePath) -> UserError:
    return UserError(f"{path} is not text, but perhaps a picture, an archive or a workbook. Give a plain text file.")


def read_document(path: FilePath, limit_bytes: int = MAX_DOCUMENT_BYTES) -> dict[str, Any]:
    """The table in a JSON file (by its ending) or a TOML file."""
    text = read_text(path, limit_bytes)
    if not text.strip():
        raise UserError(f"{path} is empty. Save it again.")
    language = "JSON" if str(path).lower().endswith(".json") else "TOML"
    too_deep = UserError(f"{path} is nested too deeply; the limit is {MAX_NESTING} levels.")
    # The time that tomllib takes over a dotted key grows with the square of its length.
    if language == "TOML" and re.search(r"(?:\.[^.,=\s]+ ?){50}", text):
        raise too_deep
    try:
        document = json.loads(text) if language == "JSON" else _parse_toml(path, text)
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}. Mend that line.") from None
    except RecursionError:
        raise too_deep from None
    if not _is_shallow(document, MAX_NESTING):
        raise too_deep
    if not isinstance(document, dict):
        raise UserError(f"{path} must hold names and their values.")
    return document


def _parse_toml(path: FilePath, text: str) -> dict[str, Any]:
    import tomllib

    from hw.support import toml_mistakes

    try:
        document = tomllib.loads(text)
    except ValueError as error:
        raise UserError(f"{path}, {toml_mistakes.explain(text, error)}") from None
    mistake = toml_mistakes.misread_path(text)
    if mistake:
        raise UserError(f"{path}, {mistake}")
    return document


def _is_shallow(value: Any, levels: int) -> bool:
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return all(levels > 0 and _is_shallow(each, levels - 1) for each in inside)


def line_raised_in(filename: str, error: BaseException) -> int | None:
    """The last line of a user's file that was running when `error` was raised."""
    line, traceback = None, error.__traceback__
    while traceback:  # the standard library's walk would take a brick seconds to import
        if traceback.tb_frame.f_code.co_filename == filename:
            line = traceback.tb_lineno
        traceback = traceback.tb_next
    return line


def write_atomically(path: FilePath, content: str | bytes, mode: int = 0o666) -> None:
    """After a crash or on a full disk, `path` holds either its old content or all of the new.

    A result that someone holds open is written later: see `hw.support.held`.
    """
    partial = f"{path}.{os.getpid()}.part"
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        held.replace(partial, str(path))
    finally:
        if os.path.exists(partial):
            os.remove(partial)


def write_json(path: FilePath, document: Any) -> None:
    write_atomically(path, json.dumps(document, indent=1, sort_keys=True, allow_nan=False) + "\n")


def lock_for_this_process(file: IO[bytes]) -> bool:
    """False if another process has locked it. The lock ends with the file's closing, or however the process does."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            os.lockf(file.fileno(), os.F_TLOCK, 0)
    except (BlockingIOError, PermissionError):
        return False
    return True


def config_folder() -> str:
    """Where this user's keys and robot settings live."""
    return _user_folder("XDG_CONFIG_HOME", "APPDATA", "~/Library/Application Support", "~/.config")


def cache_folder() -> str:
    return _user_folder("XDG_CACHE_HOME", "LOCALAPPDATA", "~/Library/Caches", "~/.cache")


def _user_folder(xdg_variable: str, windows_variable: str, on_mac: str, elsewhere: str) -> str:
    usual = {"win32": os.environ.get(windows_variable, elsewhere), "darwin": on_mac}.get(sys.platform, elsewhere)
    return os.path.join(os.path.expanduser(os.environ.get(xdg_variable) or usual), "tandem")


def is_whole_line(line: bytes) -> bool:
    """A power cut leaves a line without its end, or with zeros in it."""
    return line.endswith(b"\n") and b"\0" not in line


class GrowingFile:
    """A file that grows by whole entries: a write that fails part-way, as on a full disk, is taken back.

    Its `mark` is its length so far and its last bytes. Given an earlier mark, writing goes on from there, over
    whatever follows; `trim` drops what is then left beyond the end.
    """

    def __init__(self, path: FilePath, mark: Sequence[Any] = (0, "")) -> None:
        self._own_path = str(path)
        self.path = held.writable(self._own_path)
        self._file = open(self.path, "r+b", 0, opener=_creating)  # noqa: SIM115
        self.mark = mark
        self._file.seek(self.size - len(self._last))
        if self._file.read(len(self._last)) != self._last:
            self._file.close()
            raise UserError(
                f"{path} was changed after it was written, so it cannot be added to. Put it back as it was."
            )

    @property
    def mark(self) -> Sequence[Any]:
        return self.size, self._last[-_MARKED_BYTES:].hex()

    @mark.setter
    def mark(self, mark: Sequence[Any]) -> None:
        self.size, self._last = mark[0], bytes.fromhex(mark[1])

    def append(self, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        try:
            written = self._file.write(data)
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError as error:
            self.trim()
            raise OSError(error.errno, error.strerror, self.path) from None
        if data:
            self.size, self._last = self.size + written, data

    def pass_or_append(self, text: str) -> None:
        """Like `append`, but each whole line that the file already has in its place stays."""
        for line in text.encode().splitlines(True):
            written = self._file.readline()
            self._file.seek(self.size)
            self.append(written if is_whole_line(written) else line)

    def trim(self) -> None:
        self._file.truncate(self.size)
        self._file.seek(self.size)

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()
        if self.path != self._own_path:
            held.hand_over(self._own_path)


def _creating(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o666)
