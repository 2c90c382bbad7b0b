"""The line to a served guard.

Calls on one rpyc connection run in turn, so there are two: one for steps, and one for stops, status and heartbeats.
Each reconnects on its next call after a failure, and no call is ever sent again by itself.
"""

from __future__ import annotations

import contextlib
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

from hw.support.cli import say
from hw.support.errors import Fault, UserError
from robot import handshake, roster
from robot.client import Line
from robot.keys import default_key_path, read_key
from robot.protocol import DEFAULT_PORT, ERRORS, HEARTBEAT_S, LEASE_S, OK
from robot.wire import Wire, hang_up

BRICK_START_S = 60.0  # a brick needs 10 to 20 s to start the server, and more the first time
LOCAL_START_S = 4.0


def split_address(address: str) -> tuple[str, int]:
    """HOST, HOST:PORT or [IPV6]:PORT."""
    host, colon, port = address.rpartition(":")
    if not colon or (":" in host and not host.endswith("]")):
        host, port = address, str(DEFAULT_PORT)
    if not (host and port.isdecimal() and len(port) <= 5 and 0 < int(port) < 65536):
        raise UserError(f"'{address}' is not an address. Write HOST or HOST:PORT, such as ev3dev.local:{DEFAULT_PORT}.")
    try:
        host.encode("idna")
    except UnicodeError:
        raise UserError(f"'{host}' is not a host name. Check its spelling.") from None
    return host.strip("[]"), int(port)


class _Connection:
    def __init__(self, dial: Callable[[], Wire], name: str, remedy: str, timeout_s: float | None) -> None:
        self._dial, self._name, self._remedy, self._timeout_s = dial, name, remedy, timeout_s
        self._wire: Wire | None = None
        self._lock = threading.Lock()

    def send(self, request: tuple[Any, ...]) -> tuple[str, Any]:
        with self._lock:
            try:
                wire = self._wire  # another thread may close it meanwhile
                if wire is None:
                    wire = self._wire = self._dial()
                    wire.peer.settimeout(self._timeout_s)
                status, result = wire.call(*request)
                if status != OK and status not in ERRORS:
                    raise ConnectionError("its answer makes no sense")
                return status, result
            except (OSError, EOFError) as error:
                self.close()
                cause = getattr(error, "strerror", None) or error
                raise Fault(f"No link to {self._name} ({cause}). {self._remedy}") from None
            except KeyboardInterrupt:
                self.close()
                raise

    def hang_up(self) -> None:
        wire = self._wire
        if wire:
            hang_up(wire.peer)

    def close(self) -> None:
        wire, self._wire = self._wire, None
        if wire:
            wire.close()


class RemoteLine(Line):
    """`address` may also be the name of a deployed robot, which has its own key."""

    def __init__(self, address: str, key_path: str | None = None) -> None:
        self.name, self.caller_name = address, socket.gethostname()
        entry = roster.find(address)
        self._address = split_address(entry.address if entry else address)
        self._key_path = key_path or (roster.key_path(entry.name) if entry else default_key_path())
        remedy = "Check that it is on and its server runs."
        if entry:
            remedy = f"Check that it is on at {entry.address}, and choose tandem/serve in its File Browser."
        # A step may take long (an arm's whole episode), so it has no timeout; a missed heartbeat ends it instead.
        self._steps = _Connection(self._dial, address, remedy, None)
        self._urgent = _Connection(self._dial, address, remedy, LEASE_S)
        self._closed = threading.Event()
        self._token: str | None = None

    def send(self, *request: Any) -> tuple[str, Any]:
        return self._steps.send(request)

    def ask_urgently(self, *request: Any) -> Any:
        try:
            return self.result_of(self._urgent.send(request))
        except Fault:
            if self._closed.is_set():
                raise
            # The connection may have died unnoticed, and urgent requests are safe to repeat.
            return self.result_of(self._urgent.send(request))

    def wait_for_server(self) -> None:
        started = time.monotonic()
        local = self._address[0] in ("localhost", "::1") or self._address[0].startswith("127.")
        announced = local
        while True:
            try:
                self._urgent.send(("beat", ""))
                return
            except Fault:
                if time.monotonic() - started > (LOCAL_START_S if local else BRICK_START_S):
                    raise
                self._require_known_host()
            if not announced:
                say(f"Waiting up to a minute for the server on {self.name} to start.")
                announced = True
            time.sleep(0.2)

    def keep_alive(self, token: str) -> None:
        if self._token is None:
            threading.Thread(target=self._send_heartbeats, daemon=True).start()
        self._token = token

    def close(self) -> None:
        self._closed.set()
        for connection in (self._steps, self._urgent):
            connection.close()

    def _send_heartbeats(self) -> None:
        while not self._closed.wait(HEARTBEAT_S):
            try:
                self.ask_urgently("beat", self._token)
            except (Fault, UserError, ValueError):
                self._steps.hang_up()

    def _dial(self) -> Wire:
        with contextlib.ExitStack() as on_failure:
            peer = on_failure.enter_context(socket.create_connection(self._address, LEASE_S))
            # Read only now: a server on this machine makes the key just before it listens.
            handshake.enter(peer, read_key(self._key_path), self.name)
            on_failure.pop_all()
        return Wire(peer)

    def _require_known_host(self) -> None:
        try:
            socket.getaddrinfo(*self._address)
        except OSError:
            names = ", ".join(roster.names())
            others = f", or a deployed robot: {names}" if names else ""
            raise UserError(f"No computer called {self._address[0]} was found. Try its IP address{others}.") from None
