"""The brick's buttons, read from the kernel's event queue.

ev3dev2's own class only samples the present level, which loses a short press, and it is slow to import.
"""

from __future__ import annotations

import os
import struct
from typing import Any

from hw.support.errors import UserError

DEVICE = "/dev/input/by-path/platform-gpio_keys-event"
EVENT = struct.Struct("llHHi")  # struct input_event: seconds, microseconds, type, code, value
EV_KEY = 1
CENTRE, BACK = 28, 14


def open_events() -> Any:
    """The open file also locks the brick, so that a server and a run on the brick never both have the motors."""
    import fcntl

    events = open(DEVICE, "rb", 0, opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK))  # noqa: SIM115
    try:
        fcntl.flock(events, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        events.close()
        raise UserError("Another Tandem program has this brick's motors. End it, or reach it with --host.") from None
    return events


def next_press(events: Any) -> str:
    """What was asked for since the last call: "stop" (Back), "pause" (the centre button) or nothing."""
    pressed: list[int] = []
    for queued in iter(lambda: events.read(64 * EVENT.size) or b"", b""):
        pressed += [code for _, _, kind, code, down in EVENT.iter_unpack(queued) if kind == EV_KEY and down == 1]
    return "stop" if BACK in pressed else "pause" if pressed.count(CENTRE) % 2 else ""
