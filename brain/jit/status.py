"""Says on the terminal that rules are being compiled, and for how long they have been."""

from __future__ import annotations

import time
import weakref
from typing import Any

from numba.core import event

from hw.support.cli import show_status


class _Status(event.Listener):
    """numba tells of each function that it compiles, and of none that it finds in a cache."""

    def __init__(self) -> None:
        self.watched: weakref.WeakSet[Any] = weakref.WeakSet()
        self._began: float | None = None
        self._earlier_s = 0.0  # a planner compiles several functions, one after another

    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in self.watched:
            self._began = time.monotonic() - self._earlier_s
        if self._began is not None:
            show_status(f"Compiling, which only the first time needs: {time.monotonic() - self._began:.0f} s")

    def on_end(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in self.watched and self._began is not None:
            self._earlier_s = time.monotonic() - self._began
            self._began = None
            show_status("")


_status = _Status()
event.register("numba:compile", _status)
show_when_compiling = _status.watched.add
