"""Files that another program holds open. On Windows such a file can be neither replaced nor written to.

A result then goes to a stand-in beside it, which Tandem reads instead, and which takes its place as soon as it can.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import time

_STAND_IN = ".waiting"  # an ending that no double click opens
# What people open in a spreadsheet or a viewer. Other files, such as checkpoints and keys, must never be put off.
_RESULTS = (".csv", ".html", ".png", ".gif", ".md", "summary.json")
_RETRY_S = 0.02
_RESULT_PATIENCE_S, _OTHER_PATIENCE_S = 0.1, 3.0  # enough for a virus scanner's look; a robot may be waiting

_waiting: set[str] = set()  # the files whose stand-ins this program has finished writing
_reported: set[str] = set()  # the files that the person has been asked to close


def newest(path: str) -> str:
    """The file to read for `path`."""
    return path + _STAND_IN if path.endswith(_RESULTS) and os.path.exists(path + _STAND_IN) else path


def replace(new: str, path: str) -> None:
    """Like `os.replace`."""
    is_result, had_stand_in = path.endswith(_RESULTS), newest(path) != path
    give_up_at = time.monotonic() + (_RESULT_PATIENCE_S if is_result else _OTHER_PATIENCE_S)
    while not had_stand_in:
        try:
            os.replace(new, path)
            catch_up()
            return
        except PermissionError as error:
            if not _is_held(path):
                raise
            if time.monotonic() < give_up_at:
                time.sleep(_RETRY_S)
            elif is_result:
                break
            else:
                raise PermissionError(error.errno, "it is open in another program", path) from None
    os.replace(new, path + _STAND_IN)
    hand_over(path)


def writable(path: str) -> str:
    """The file in which to go on writing `path`. If that is its stand-in, call `hand_over` once it is closed."""
    _waiting.discard(path)
    try:
        if newest(path) != path:
            os.replace(path + _STAND_IN, path)
        if os.path.exists(path):
            open(path, "r+b").close()
        return path
    except PermissionError:
        if not _is_held(path):
            raise
    if newest(path) == path:
        import shutil

        shutil.copyfile(path, path + ".part")
        os.replace(path + ".part", path + _STAND_IN)
    _ask_to_close(path)
    return path + _STAND_IN


def hand_over(path: str) -> None:
    """Lets the stand-in take the file's place: now, or with any later file that is written, or at the exit."""
    _waiting.add(path)
    catch_up()
    if path in _waiting:
        _ask_to_close(path)


def catch_up() -> None:
    for path in list(_waiting):
        with contextlib.suppress(PermissionError):
            if newest(path) != path:
                os.replace(path + _STAND_IN, path)
            _waiting.discard(path)
            _reported.discard(path)


def _is_held(path: str) -> bool:
    """Whether a file that refused a change is open elsewhere, rather than write-protected."""
    return os.path.isfile(path) and os.access(path, os.W_OK)


def _ask_to_close(path: str) -> None:
    if path not in _reported:
        _reported.add(path)
        print(f"{path} is open in another program. Close it, so that it can be brought up to date.", file=sys.stderr)


@atexit.register
def _last_try() -> None:
    catch_up()
    for path in sorted(_waiting):
        print(
            f"{path} is still open, and out of date. Nothing is lost: close it, then give {path + _STAND_IN} its name.",
            file=sys.stderr,
        )
