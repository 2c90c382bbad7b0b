"""What a guard must not forget when its server dies: whether the robot is stopped, and whose turn it is.

A run gets a new turn when a person starts it. A stop, or the next run, ends that turn for good. So a paused run that
still holds the present turn knows that nothing has happened meanwhile.
"""

from __future__ import annotations

import contextlib
import json
import os

from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.files import config_folder, read_text, write_json
from hw.support.settings import Settings
from robot.backends import BackendConfig

_ILLEGIBLE = "The robot may have been stopped. To let it drive: tandem check --clear"


def default_latch_path(settings: Settings, port: int) -> str:
    """Runs know a robot by its port, and one computer may serve several."""
    identity = fill(BackendConfig, settings)
    robot = identity.backend + ("-emulated" if identity.emulate else "")
    return os.path.join(config_folder(), "latches", f"{robot}-{port}.json")


class Latch:
    def __init__(self) -> None:
        self.stop_reason = self.turn = self._path = ""

    def keep_in(self, path: str) -> None:
        """Takes over what that file holds, and from now on writes each change to it."""
        os.makedirs(os.path.dirname(os.path.abspath(path)), mode=0o700, exist_ok=True)
        saved = _read(path)
        self._path = path
        stop_reason = self.stop_reason or saved[0]
        self.stop_reason, self.turn = stop_reason, "" if stop_reason else self.turn or saved[1]
        if (self.stop_reason, self.turn) != saved:
            self._save()

    def stop(self, reason: str) -> None:
        if not self.stop_reason:
            self.stop_reason, self.turn = reason, ""
            self._save()

    def clear(self) -> None:
        self.stop_reason = ""
        self._save()

    def begin_turn(self) -> None:
        self.turn = os.urandom(8).hex()
        self._save()

    def end_turn(self) -> None:
        if self.turn:
            self.turn = ""
            self._save()

    def _save(self) -> None:
        if not self._path:
            return
        try:
            write_json(self._path, {"stop_reason": self.stop_reason, "turn": self.turn})
        except OSError:
            # Even a full disk allows these two: an empty file reads as a stop, and a missing one as nobody's turn.
            with contextlib.suppress(OSError):
                if self.stop_reason:
                    open(self._path, "wb").close()
                else:
                    os.remove(self._path)


def _read(path: str) -> tuple[str, str]:
    if not os.path.exists(path):
        return "", ""
    try:
        saved = json.loads(read_text(path))
        return str(saved["stop_reason"]), str(saved["turn"])
    except (UserError, ValueError, KeyError, TypeError):
        return _ILLEGIBLE, ""
