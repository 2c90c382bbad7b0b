"""Standard input, for questions whose answer starts a robot."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
import time

from hw.support.errors import Stopped

NOBODY_THERE = "Nobody is at the terminal to confirm that the robot may move."
_MOST_STALE_LINES = 1000  # more come from a program, such as `yes`


def discard_typing() -> None:
    """Call it before asking. An Enter typed or piped earlier must not start a robot that has hands near it."""
    if not sys.stdin.isatty():
        _discard_piped_lines()
    elif sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def is_typed_within(seconds: float) -> bool:
    """Waits for typing to come. Standard input must be a terminal."""
    if sys.platform == "win32":
        import msvcrt

        time.sleep(seconds)
        return bool(msvcrt.kbhit())
    import select

    return bool(select.select([sys.stdin], [], [], seconds)[0])


def _discard_piped_lines() -> None:
    try:
        descriptor = sys.stdin.fileno()
    except OSError:
        return  # an editor's console, which takes typing only once it is asked for
    _set_blocking(descriptor, False)
    try:
        with contextlib.suppress(OSError):  # how some systems say that nothing is waiting
            if all(sys.stdin.readline() for _ in range(_MOST_STALE_LINES)):
                raise Stopped(NOBODY_THERE)
    finally:
        _set_blocking(descriptor, True)


def _set_blocking(descriptor: int, blocking: bool) -> None:
    if sys.platform != "win32":
        os.set_blocking(descriptor, blocking)
    elif stat.S_ISFIFO(os.fstat(descriptor).st_mode):  # what os.set_blocking does there from Python 3.12
        import _winapi
        import msvcrt

        _winapi.SetNamedPipeHandleState(msvcrt.get_osfhandle(descriptor), int(not blocking), None, None)
