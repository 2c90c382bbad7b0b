"""A person at the keyboard in place of a scale: one press of the space bar for each object that falls.

It is not Enter, because a late Enter would confirm the next refill.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from hw.motoman.scale import Scale, Weighing
from hw.support.cli import say_once
from hw.support.errors import UserError

if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def _single_keys() -> Iterator[None]:
        yield

    def _pressed() -> bytes:
        return b"".join(msvcrt.getch() for _ in iter(msvcrt.kbhit, False))

else:
    import select
    import termios
    import tty

    @contextmanager
    def _single_keys() -> Iterator[None]:
        before = termios.tcgetattr(sys.stdin)
        tty.setcbreak(sys.stdin)
        try:
            yield
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)

    def _pressed() -> bytes:
        return os.read(sys.stdin.fileno(), 1024) if select.select([sys.stdin], [], [], 0)[0] else b""


class KeyScale(Scale):
    def __init__(self, object_weight_g: float) -> None:
        self._object_weight_g = object_weight_g
        self._presses = 0

    @contextmanager
    def listening(self) -> Iterator[None]:
        if not (sys.stdin and sys.stdin.isatty()):
            raise UserError("Set scale_port, or run in a terminal, where the space bar can stand in for a scale.")
        say_once("There is no scale_port, so press the space bar in this window once for each object that falls.")
        with _single_keys():
            _pressed()
            yield

    def poll(self) -> Weighing:
        self._presses += _pressed().count(b" ")
        return Weighing(time.perf_counter(), self._presses * self._object_weight_g, True)
