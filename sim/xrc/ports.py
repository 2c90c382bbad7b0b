"""Ports at which other programs reach an emulated wire: local sockets, or pseudo-terminals."""

from __future__ import annotations

import os
import select
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from hw.support.errors import UserError
from sim.xrc.wire import Wire

IDLE_S = 0.05


class SocketPort:
    """Like a serial port, it serves one program at a time; the next waits its turn."""

    def __init__(self, wire: Wire, port: int) -> None:
        try:
            self._listener = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            raise UserError(f"Cannot listen on port {port} ({error}). Choose another.") from None
        self.wire, self.name = wire, f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self._peer: socket.socket | None = None

    def fileno(self) -> int:
        return (self._peer or self._listener).fileno()

    def receive(self) -> bytes:
        if self._peer is None:
            self._peer, _ = self._listener.accept()
            self._peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._peer.setblocking(False)
            return b""
        with suppress(OSError):
            if data := self._peer.recv(4096):
                return data
        self._peer.close()
        self._peer = None
        return b""

    def send(self, data: bytes) -> None:
        if self._peer and data:
            with suppress(OSError):
                self._peer.send(data)


class PtyPort:
    def __init__(self, wire: Wire) -> None:
        if not hasattr(os, "openpty"):
            raise UserError("This system has no pseudo-terminals. Leave out --pty.")
        import tty

        self._master, self._terminal = os.openpty()
        tty.setraw(self._terminal)
        os.set_blocking(self._master, False)
        self.wire, self.name = wire, os.ttyname(self._terminal)

    def fileno(self) -> int:
        return self._master

    def receive(self) -> bytes:
        return os.read(self._master, 4096)

    def send(self, data: bytes) -> None:
        import termios

        # A pty has no parity, and opening it with parity fails unless something else changes too. So the speed,
        # which means nothing here, is kept at one that no program asks for.
        mode = termios.tcgetattr(self._terminal)
        if mode[4] != termios.B50:
            mode[4] = mode[5] = termios.B50
            termios.tcsetattr(self._terminal, termios.TCSANOW, mode)
        with suppress(BlockingIOError):
            os.write(self._master, data)


def serve_forever(ports: Sequence[SocketPort | PtyPort]) -> NoReturn:
    while True:
        wait_s = min(IDLE_S, *(port.wire.next_event() - port.wire.now() for port in ports))
        for port in select.select(ports, [], [], max(0.0, wait_s))[0]:
            port.wire.write(port.receive())
        for port in ports:
            port.send(port.wire.read(0.0))
