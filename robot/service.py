"""The guard as an rpyc service, and rpyc's threaded server for it."""

from __future__ import annotations

import itertools
import logging
import socket
import threading
from typing import Any

from rpyc.core import Channel, SocketStream, consts
from rpyc.core.service import Service
from rpyc.lib import spawn_waitready
from rpyc.utils.server import ThreadedServer

from hw.support.errors import Fault
from robot.authenticator import Authenticator
from robot.backends import kind_module
from robot.client import Line, new_token
from robot.guard import Guard
from robot.wire import HANDLE_ASK, PlainConnection

_SILENT = logging.Logger("rpyc", logging.CRITICAL)  # a caller who goes away is no news
_ACCEPT_S = 0.2  # not every system wakes a thread whose listener is closed


class _CallerLine(Line):
    """One connection's way to the guard."""

    def __init__(self, guard: Guard, caller: object) -> None:
        self.guard, self._caller = guard, caller

    def send(self, *request: Any) -> tuple[str, Any]:
        try:
            return self.guard.handle(self._caller, *request)
        except Exception as error:
            raise self.fail(error) from None

    def fail(self, error: Exception) -> Fault:
        """Ends this caller's motion, and gives the fault to tell it."""
        self.close()
        return Fault(f"The robot's server failed: {error!r:.300}")

    def close(self) -> None:
        self.guard.forget(self._caller)


class _ServedConnection(PlainConnection):
    served = (
        consts.HANDLE_PING,
        consts.HANDLE_CLOSE,
        consts.HANDLE_GETROOT,
        consts.HANDLE_INSPECT,
        consts.HANDLE_GETATTR,
        consts.HANDLE_CALL,
        consts.HANDLE_CALLATTR,
        consts.HANDLE_DEL,
        consts.HANDLE_REPR,
        consts.HANDLE_STR,
    )

    @classmethod
    def _request_handlers(cls) -> dict[int, Any]:
        return {**super()._request_handlers(), HANDLE_ASK: cls._handle_ask}

    def _handle_ask(self, *request: Any) -> tuple[str, Any]:
        return self._local_root.line.send(*request)

    def _box(self, value: Any) -> tuple[int, Any]:
        """A tuple is an answer, which goes by value or not at all. rpyc would lend out the objects in it."""
        return (consts.LABEL_VALUE, value) if type(value) is tuple else super()._box(value)

    def _dispatch_request(self, number: int, request: Any) -> None:
        try:
            super()._dispatch_request(number, request)
        except TypeError as error:  # the answer was not plain, so none of it went out
            self._send(consts.MSG_EXCEPTION, number, self._box_exc(Fault, self._local_root.line.fail(error), None))

    def _handle_inspect(self, id_pack: object) -> tuple[()]:
        """A client asks this for the special methods of the service, which has none to offer."""
        return ()


class GuardService(Service):
    """The root of one connection. Readings and the status are (name, value) pairs, since a dictionary is not plain."""

    _protocol = _ServedConnection

    def on_connect(self, connection: PlainConnection) -> None:
        self.line = _CallerLine(*connection._config["credentials"])
        self._token, self._command_numbers = new_token(), itertools.count(1)
        # rpyc keeps each bound method that it hands out. Bound once, they cannot fill a brick's memory.
        for name in dir(self):
            if name.startswith("exposed_"):
                setattr(self, name, getattr(self, name))

    def exposed_read(self) -> Any:
        status = self.line.status()
        if status["fault"] or status["reading"] is None:
            raise Fault(status["fault"] or "The robot is busy and has no reading yet. Ask again.")
        return self._named(status["reading"])

    def exposed_status(self) -> Any:
        return _as_tuples(self.line.status())

    def exposed_stop(self, reason: str = "") -> None:
        self.line.stop(reason)

    def exposed_clear(self) -> None:
        self.line.ask("clear")

    def exposed_claim(self) -> None:
        self.line.ask("claim", self._token, "An rpyc client", "")

    def exposed_execute(self, *command: Any) -> Any:
        _, reading, _ = self.line.ask("execute", next(self._command_numbers), command)
        return self._named(reading)

    def exposed_release(self) -> None:
        self.line.close()

    def _named(self, reading: Any) -> Any:
        names = kind_module(self.line.guard.kind).Client.reading_type._fields
        return _as_tuples(list(zip(names, reading)))


class GuardServer(ThreadedServer):
    """It is handed its listener, since rpyc's own cannot share a port between IPv4 and IPv6."""

    def __init__(self, listener: socket.socket, authenticator: Authenticator) -> None:
        super().__init__(GuardService, b"127.0.0.1", authenticator=authenticator, logger=_SILENT, backlog=64)
        self.listener.close()  # type: ignore[has-type]
        self.listener = listener
        listener.settimeout(_ACCEPT_S)

    def start_in_thread(self) -> threading.Thread:
        return spawn_waitready(self._listen, self.start)[0]

    def accept(self) -> None:
        try:
            super().accept()
        except EOFError:  # rpyc would end the server over one connection that was aborted
            if self._closed:
                raise

    def _authenticate_and_serve_client(self, peer: socket.socket) -> None:
        with self.authenticator.session(peer):
            super()._authenticate_and_serve_client(peer)


def serve_connection(sealed: socket.socket, credentials: object) -> None:
    """Serves one caller whom the authenticator has let in, until the connection ends."""
    GuardService._connect(Channel(SocketStream(sealed)), {"credentials": credentials}).serve_all()


def _as_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        value = sorted(value.items())
    return tuple(map(_as_tuples, value)) if isinstance(value, (list, tuple)) else value
