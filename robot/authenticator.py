"""Decides who reaches the guard. It imports no rpyc, so that a brick can take a stop without loading it."""

from __future__ import annotations

import contextlib
import socket
import threading
from collections.abc import Iterator

from robot import handshake
from robot.guard import Guard

MAX_STRANGERS = 8  # connections that have not shown the key yet
MAX_CLIENTS = 32


class Authenticator:
    """An rpyc authenticator: the proof of the key, then TLS. The guard knows each caller by its socket."""

    def __init__(self, guard: Guard, key: bytes) -> None:
        self._guard, self._key = guard, key
        self._strangers: list[socket.socket] = []
        self._clients: list[socket.socket] = []
        self._lock = threading.RLock()

    def __call__(self, peer: socket.socket) -> tuple[socket.socket, tuple[Guard, socket.socket]]:
        """The sealed socket, and the credentials for the service. A wrong key, or only a stop, is an `OSError`."""
        self._enlist(peer, self._strangers, MAX_STRANGERS)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not handshake.admit(peer, self._key, lambda reason: self._guard.handle(peer, "stop", reason)):
            raise ConnectionError("the caller goes no further")
        from robot import tls, wire  # noqa: F401 (rpyc too, while the caller still allows for a slow answer)

        # TLS gets a copy, so that other threads can hang up on `peer` without touching its state.
        sealed = tls.seal(peer.dup(), self._key, server_side=True)
        sealed.settimeout(None)  # a driver may wait for a person for as long as it likes
        self._enlist(peer, self._clients, MAX_CLIENTS)
        return sealed, (self._guard, peer)

    @contextlib.contextmanager
    def session(self, peer: socket.socket) -> Iterator[None]:
        """Spans one connection. Whatever the peer sent, only that connection ends, and with it the peer's motion."""
        with peer, contextlib.suppress(OSError):
            try:
                yield
            finally:
                self._delist(peer)
                self._guard.forget(peer)

    def hang_up_on_all(self) -> None:
        with self._lock:
            for peer in self._strangers + self._clients:
                _hang_up(peer)

    def _enlist(self, peer: socket.socket, group: list[socket.socket], most: int) -> None:
        # The oldest makes room, so that idle connections cannot lock out someone who has come to stop the robot.
        with self._lock:
            self._delist(peer)
            group.append(peer)
            if len(group) > most:
                oldest = next(each for each in group if not self._guard.is_driver(each))
                group.remove(oldest)
                _hang_up(oldest)

    def _delist(self, peer: socket.socket) -> None:
        with self._lock:
            for group in (self._strangers, self._clients):
                if peer in group:
                    group.remove(peer)


def _hang_up(peer: socket.socket) -> None:
    with contextlib.suppress(OSError):
        peer.shutdown(socket.SHUT_RDWR)
