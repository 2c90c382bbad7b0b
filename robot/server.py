"""Serves a guard over TCP, one thread a connection.

A brick that learns by itself listens too, and cannot spare the time, so the rest is only imported once someone calls.
"""

from __future__ import annotations

import contextlib
import errno
import select
import socket
import threading
from typing import Any

from hw.support.errors import UserError
from robot.guard import Guard
from robot.protocol import FAULT

EVERYWHERE = ("0.0.0.0", "::")
LOOPBACK = ("127.0.0.1", "::1")
MAX_STRANGERS = 8  # connections that have not shown the key yet
MAX_CLIENTS = 32
_WATCH_S = 0.2


class Server:
    """`bind` is one address, or else EVERYWHERE or LOOPBACK."""

    def __init__(self, guard: Guard, key: bytes, bind: str | tuple[str, ...], port: int) -> None:
        self._guard, self._key = guard, key
        self._strangers: list[socket.socket] = []
        self._clients: list[socket.socket] = []
        self._lists_lock = threading.Lock()
        self._closed = False
        hosts = (bind,) if isinstance(bind, str) else bind
        self.host = hosts[0]
        try:
            self._listeners = _listen_on_all(hosts, port)
        except (OSError, OverflowError) as error:
            raise UserError(f"Cannot listen on {self.host}:{port} ({error}). Try another --port or --bind.") from None
        self.port = self._listeners[0].getsockname()[1]

    def serve_forever(self) -> None:
        try:
            while not self._closed:
                self._guard.expire_silent_driver()
                self._accept(_WATCH_S)
        finally:
            for listener in self._listeners:
                listener.close()

    def serve_beside_a_run(self) -> None:
        """For a guard whose driver is in this program. It idles until someone calls, and ends with the program."""

        def serve() -> None:
            while True:
                self._accept(None)

        threading.Thread(target=serve, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        with self._lists_lock:
            for peer in self._strangers + self._clients:
                _hang_up(peer)

    def _accept(self, seconds: float | None) -> None:
        for listener in select.select(self._listeners, [], [], seconds)[0]:
            with contextlib.suppress(OSError):
                peer, _ = listener.accept()
                self._enlist(peer, self._strangers, MAX_STRANGERS)
                threading.Thread(target=self._serve, args=(peer,), daemon=True).start()

    def _serve(self, peer: socket.socket) -> None:
        from robot import handshake

        try:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if handshake.admit(peer, self._key, lambda reason: self._guard.handle(peer, "stop", reason)):
                from robot import tls

                # TLS gets a copy, so that other threads can hang up on `peer` without touching its state.
                with tls.seal(peer.dup(), self._key, server_side=True) as sealed:
                    self._enlist(peer, self._clients, MAX_CLIENTS)
                    self._answer_requests(peer, sealed)
        except OSError:
            pass  # whatever a peer sent, only its own connection ends
        finally:
            self._guard.forget(peer)
            with self._lists_lock:
                self._delist(peer)
            peer.close()

    def _answer_requests(self, peer: socket.socket, sealed: socket.socket) -> None:
        from robot import wire

        sealed.settimeout(None)  # a driver may wait for a person for as long as it likes
        frames = wire.Frames(wire.MSG_REQUEST)
        while not self._closed:
            for number, request in frames.feed(sealed.recv(wire.READ_BYTES)):
                try:
                    frame = wire.answer_frame(number, self._guard.handle(peer, *request))
                except Exception as error:
                    self._guard.forget(peer)
                    frame = wire.answer_frame(number, (FAULT, f"The robot's server failed: {error!r:.300}"))
                sealed.sendall(frame)

    def _enlist(self, peer: socket.socket, group: list[socket.socket], most: int) -> None:
        # The oldest makes room, so that idle connections cannot lock out someone who has come to stop the robot.
        with self._lists_lock:
            self._delist(peer)
            group.append(peer)
            if len(group) > most:
                oldest = next(each for each in group if not self._guard.is_driver(each))
                group.remove(oldest)
                _hang_up(oldest)

    def _delist(self, peer: socket.socket) -> None:
        for group in (self._strangers, self._clients):
            if peer in group:
                group.remove(peer)


def _listen_on_all(hosts: tuple[str, ...], port: int) -> list[socket.socket]:
    """The first host is needed. The others are IPv6, which a computer may lack."""
    listeners = [_listen(hosts[0], port)]
    for host in hosts[1:]:
        try:
            listeners.append(_listen(host, listeners[0].getsockname()[1]))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                listeners[0].close()
                if port:
                    raise
                return _listen_on_all(hosts, port)
    return listeners


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Only this call reads a zone. Given bytes, it spares a brick the import of the codec for international names.
    address: Any = socket.getaddrinfo(host.encode(), None, family, socket.SOCK_STREAM)[0][4]
    with contextlib.ExitStack() as on_failure:
        listener = on_failure.enter_context(socket.socket(family))
        # Lets a restarted server have its port at once. On Windows the option would let two servers share it.
        listener.setsockopt(socket.SOL_SOCKET, getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR), 1)
        if family == socket.AF_INET6:
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        listener.bind((address[0], port, *address[2:]))
        listener.listen(64)
        listener.settimeout(_WATCH_S)
        on_failure.pop_all()
    return listener


def _hang_up(peer: socket.socket) -> None:
    with contextlib.suppress(OSError):
        peer.shutdown(socket.SHUT_RDWR)
