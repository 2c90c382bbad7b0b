"""A pad on the robot's computer, served over the robot's own link."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Any

from hw.joystick import STOP, Input, Joystick
from hw.rover import FUSE_S
from hw.support.errors import Fault, UserError
from hw.support.settings import Settings
from robot.client import Line
from robot.guard import Guard
from robot.protocol import OK

REQUEST = "joystick"
POLL_S = 0.004
_MAX_PRESSES = 20


class Relay(Joystick):
    """Hands a pad's input from one thread to another. No stop is lost, and input that is not renewed dies."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._input, self._measured_at = Input(), 0.0

    def offer(self, new: Input, measured_at: float) -> None:
        with self._lock:
            pressed = self._input.pressed + new.pressed
            old, recent = pressed[:-_MAX_PRESSES], pressed[-_MAX_PRESSES:]
            pressed = (STOP, *recent) if STOP in old else recent
            self._input = new._replace(pressed=pressed, unplugged=self._input.unplugged or new.unplugged)
            self._measured_at = measured_at

    def read(self) -> Input:
        with self._lock:
            now = self._input
            if time.monotonic() - self._measured_at > FUSE_S:
                now = Input(pressed=now.pressed, unplugged=now.unplugged or now.held)
            self._input = now._replace(pressed=(), unplugged=False)
        return now

    def close(self) -> None:
        """There is no device to close."""


class GuardWithPad(Guard):
    """Answers one more request. The pad's stop button works here, with no link in between."""

    def __init__(self, settings: Settings) -> None:
        from hw.joystick.driver import PygameJoystick

        self._joystick, self._relay = PygameJoystick(), Relay()
        super().__init__(settings)

    def handle(self, caller: object, request: Any = None, *args: Any) -> tuple[str, Any]:
        if request == REQUEST:
            return OK, tuple(self._relay.read())
        return super().handle(caller, request, *args)

    def watch_pad(self, meanwhile: Callable[[], None]) -> None:
        """SDL needs the main thread, so the server gets another."""
        server = threading.Thread(target=meanwhile, daemon=True)
        server.start()
        while server.is_alive():
            now = self._joystick.read()
            if STOP in now.pressed:
                self.handle(None, "stop", "Stopped with the pad on the robot's computer.")
            self._relay.offer(now, time.monotonic())
            time.sleep(POLL_S)


class RemoteJoystick(Relay):
    def __init__(self, line: Line) -> None:
        super().__init__()
        self._line, self._closed = line, threading.Event()
        threading.Thread(target=self._fetch, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _fetch(self) -> None:
        wait_s = 0.0
        while not self._closed.wait(wait_s):
            asked_at = time.monotonic()
            try:
                self.offer(Input(*self._line.ask_urgently(REQUEST)), asked_at)
                wait_s = POLL_S
            except (Fault, UserError):
                wait_s = FUSE_S


def served_joystick(line: Line) -> Joystick | None:
    """The pad at the other end of `line`, if one is served there."""
    try:
        line.ask_urgently(REQUEST)  # which also discards the presses made before anyone listened
    except UserError:
        return None
    return RemoteJoystick(line)
