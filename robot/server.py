"""Listens for a guard on IPv4 and IPv6, and hands the callers to rpyc."""

from __future__ import annotations

import contextlib
import errno
import socket
import threading
from typing import Any

from hw.support.errors import UserError
from robot.authenticator import Authenticator
from robot.guard import Guard

EVERYWHERE = ("0.0.0.0", "::")
LOOPBACK = ("127.0.0.1", "::1")
_WATCH_S = 0.2


class Server:
    """`bind` is one address, or else EVERYWHERE or LOOPBACK."""

    def __init__(self, guard: Guard, key: bytes, bind: str | tuple[str, ...], port: int) -> None:
        self._guard, self._authenticator = guard, Authenticator(guard, key)
        self._closed = threading.Event()
        hosts = (bind,) if isinstance(bind, str) else bind
        self.host = hosts[0]
        try:
            self._listeners = _listen_on_all(hosts, port)
        except (OSError, OverflowError) as error:
            raise UserError(f"Cannot listen on {self.host}:{port} ({error}). Try another --port or --bind.") from None
        self.port = self._listeners[0].getsockname()[1]

    def serve_forever(self) -> None:
        from robot.service import GuardServer

        servers = [GuardServer(listener, self._authenticator) for listener in self._listeners]
        with contextlib.ExitStack() as on_exit:
            for server in servers:
                on_exit.callback(server.start_in_thread().join)
                on_exit.callback(server.close)
            while not self._closed.wait(_WATCH_S) and all(server.active for server in servers):
                self._guard.expire_silent_driver()

    def serve_beside_a_run(self) -> None:
        """For a guard whose driver is in this program. It idles until someone calls, and ends with the program.

        A brick needs many seconds to load rpyc, so that waits for a caller who wants more than a stop.
        """
        for listener in self._listeners:
            threading.Thread(target=self._accept_without_rpyc, args=(listener,), daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._authenticator.hang_up_on_all()

    def _accept_without_rpyc(self, listener: socket.socket) -> None:
        while not self._closed.is_set():
            with contextlib.suppress(OSError):
                threading.Thread(target=self._serve, args=(listener.accept()[0],), daemon=True).start()

    def _serve(self, peer: socket.socket) -> None:
        with self._authenticator.session(peer):
            sealed, credentials = self._authenticator(peer)
            from robot.service import serve_connection

            serve_connection(sealed, credentials)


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
        on_failure.pop_all()
    return listener
