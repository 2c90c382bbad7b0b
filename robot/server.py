"""Serves a guard over TCP, one thread a connection."""

from __future__ import annotations

import contextlib
import functools
import socket
import threading

from hw.support.errors import UserError
from robot import handshake
from robot.guard import Guard
from robot.wire import Wire, hang_up

MAX_STRANGERS = 8  # connections that have not shown the key yet
MAX_CLIENTS = 32
_WATCH_S = 0.2


class Server:
    def __init__(self, guard: Guard, key: bytes, bind: str, port: int) -> None:
        self._guard, self._key = guard, key
        self._strangers: list[socket.socket] = []
        self._clients: list[socket.socket] = []
        self._lists_lock = threading.Lock()
        self._closed = False
        self._listener = socket.socket(socket.AF_INET6 if ":" in bind else socket.AF_INET)
        # Lets a restarted server have its port at once. On Windows the option would let two servers share it.
        self._listener.setsockopt(socket.SOL_SOCKET, getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR), 1)
        try:
            self._listener.bind((bind, port))
        except (OSError, OverflowError) as error:
            self._listener.close()
            raise UserError(f"Cannot listen on {bind}:{port} ({error}). Choose another --port or --bind.") from None
        self._listener.listen(64)
        self._listener.settimeout(_WATCH_S)
        self.port = self._listener.getsockname()[1]

    def serve_forever(self) -> None:
        with self._listener:
            while not self._closed:
                self._guard.expire_silent_driver()
                with contextlib.suppress(OSError):
                    peer, _ = self._listener.accept()
                    self._enlist(peer, self._strangers, MAX_STRANGERS)
                    threading.Thread(target=self._serve, args=(peer,), daemon=True).start()

    def close(self) -> None:
        self._closed = True
        with self._lists_lock:
            for peer in self._strangers + self._clients:
                hang_up(peer)

    def _serve(self, peer: socket.socket) -> None:
        try:
            if handshake.admit(peer, self._key):
                self._enlist(peer, self._clients, MAX_CLIENTS)
                peer.settimeout(None)  # a driver may wait for a person for as long as it likes
                with contextlib.closing(Wire(peer, functools.partial(self._guard.handle, peer))) as wire:
                    wire.serve_all()
        except Exception:
            pass  # whatever a peer sent, only its own connection ends
        finally:
            self._guard.forget(peer)
            with self._lists_lock:
                self._delist(peer)
            peer.close()

    def _enlist(self, peer: socket.socket, group: list[socket.socket], most: int) -> None:
        # The oldest makes room, so that idle connections cannot lock out someone who has come to stop the robot.
        with self._lists_lock:
            self._delist(peer)
            group.append(peer)
            if len(group) > most:
                oldest = next(each for each in group if not self._guard.is_driver(each))
                group.remove(oldest)
                hang_up(oldest)

    def _delist(self, peer: socket.socket) -> None:
        for group in (self._strangers, self._clients):
            if peer in group:
                group.remove(peer)
