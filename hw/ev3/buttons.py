"""The brick's buttons, read from the kernel's event queue.

ev3dev2's own class only samples the present level, which loses a short press, and it is slow to import.
"""

from __future__ import annotations

import contextlib
import os
import select
import struct
import threading
from collections.abc import Callable
from typing import IO

from hw.support.errors import UserError

DEVICE = "/dev/input/by-path/platform-gpio_keys-event"
EVENT = struct.Struct("llHHi")  # struct input_event: seconds, microseconds, type, code, value
EV_KEY = 1
CENTRE, BACK = 28, 14
ARROWS = {103: "up", 108: "down", 105: "left", 106: "right"}
_EVIOCGRAB = 0x40044590
_READ_BYTES = 64 * EVENT.size


class Buttons:
    """A thread waits for the kernel's events, so Back calls `on_back` even while the program hangs or has no link.

    The open device also locks the brick, so that a server and a run on the brick never both have the motors.
    """

    on_back: Callable[[], None] | None = None
    on_arrow: Callable[[str], None] | None = None
    _centre_presses = _presses_taken = 0

    def __init__(self) -> None:
        import fcntl

        self._events: IO[bytes] = open(DEVICE, "rb", 0, opener=_open_without_blocking)  # noqa: SIM115
        try:
            fcntl.flock(self._events, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._events.close()
            raise UserError(
                "Another Tandem program has this brick's motors. End it, or reach it with --host."
            ) from None
        read_end, write_end = os.pipe()
        self._keep_listening = open(write_end, "wb", 0)  # noqa: SIM115 (to close it wakes the thread)
        self._listener = threading.Thread(target=self._listen, args=(read_end,), daemon=True)
        self._listener.start()

    def take_centre_press(self) -> bool:
        """Whether the centre button was pressed since the last call. A second press undoes the first."""
        taken, self._presses_taken = self._presses_taken, self._centre_presses
        return (self._presses_taken - taken) % 2 == 1

    def grab(self, grabbed: bool) -> None:
        """Keeps presses from the brick's menu, where Back kills a program or offers to power off, or lets them by."""
        import fcntl

        # The kernel refuses to grab twice, or to release what is not grabbed.
        with contextlib.suppress(OSError):
            fcntl.ioctl(self._events, _EVIOCGRAB, int(grabbed))

    def close(self) -> None:
        self._keep_listening.close()
        self._listener.join()
        self._events.close()

    def _listen(self, closing: int) -> None:
        while closing not in select.select([self._events.fileno(), closing], [], [])[0]:
            events = self._events.read(_READ_BYTES)
            if events == b"":  # the device has gone
                break
            self._handle(events or b"")
        os.close(closing)

    def _handle(self, events: bytes) -> None:
        pressed = [code for _, _, kind, code, down in EVENT.iter_unpack(events) if kind == EV_KEY and down == 1]
        self._centre_presses += pressed.count(CENTRE)
        if BACK in pressed and self.on_back:
            self.on_back()
        for code in pressed:
            if code in ARROWS and self.on_arrow:
                self.on_arrow(ARROWS[code])


def _open_without_blocking(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)
