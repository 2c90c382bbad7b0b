"""Waiting that Ctrl-C cuts short on every system.

On Windows, Ctrl-C interrupts no call that blocks on a socket, a lock or a thread. So the caller only ever blocks for
SLICE_S, and calls that cannot be sliced, such as looking up a name, get a thread that nobody has to wait for.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

SLICE_S = 0.05
Item = TypeVar("Item")
Result = TypeVar("Result")


class Background:
    """A call in a thread of its own, which does not keep the program from ending."""

    def __init__(self, function: Callable[..., Any], *args: Any) -> None:
        self._done = threading.Event()
        self._result: Any = None
        self._error: BaseException | None = None
        threading.Thread(target=self._call, args=(function, args), daemon=True).start()

    @property
    def done(self) -> bool:
        return self._done.is_set()

    def result(self, check: Callable[[], None] = lambda: None) -> Any:
        """Raises what the call raised. `check` is called meanwhile, and may end the wait by raising."""
        while not self._done.wait(SLICE_S):
            check()
        if self._error:
            raise self._error
        return self._result

    def _call(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        try:
            self._result = function(*args)
        except BaseException as error:
            self._error = error
        self._done.set()


def all_at_once(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    calls = [Background(function, item) for item in items]
    return [call.result() for call in calls]
