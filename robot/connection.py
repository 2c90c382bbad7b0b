"""A client's rpyc connection. Any thread may post a request at any time, and collect its answer later."""

from __future__ import annotations

import contextlib
import socket
import threading
from collections.abc import Callable
from typing import Any

from rpyc.core import AsyncResult, Channel, SocketStream, VoidService, consts

from hw.support.errors import UserError
from robot.protocol import ERRORS, OK
from robot.waiting import SLICE_S, Background
from robot.wire import HANDLE_ASK, NOT_PLAIN, NOT_SERVED, PlainConnection


class Unsendable(UserError):
    """Nothing went out, so the link is as it was."""


class Connection(PlainConnection):
    """`post` sends the guard a request, and `collect` waits for its answer. Both raise `OSError` for a lost link."""

    def __init__(self, sealed: socket.socket) -> None:
        sealed.settimeout(SLICE_S)
        super().__init__(VoidService(), Channel(SocketStream(sealed)), {})

    def post(self, request: tuple[Any, ...]) -> AsyncResult:
        try:
            return self.async_request(HANDLE_ASK, *request)
        except EOFError as error:
            raise _cause_of(error) from None

    def collect(self, posted: AsyncResult, check: Callable[[], None]) -> tuple[str, Any]:
        """`check` is called at least every SLICE_S, and may end the wait by raising."""
        try:
            while posted._waiting():
                self.serve(SLICE_S, waiting=posted._waiting)
                if posted._waiting():
                    check()
        except EOFError as error:
            raise _cause_of(error) from None
        answer = posted.value
        if type(answer) is not tuple or len(answer) != 2 or answer[0] not in (OK, *ERRORS):
            self.close()
            raise ConnectionError("its answer makes no sense")
        return answer

    @property
    def closed(self) -> bool:
        return self._channel.closed

    def close(self) -> None:
        """Only hangs up. rpyc's own would wait for the server, and is not safe while other threads wait."""
        self._channel.close()

    def serve(self, *args: Any, **options: Any) -> bool:
        try:
            return super().serve(*args, **options)
        except KeyboardInterrupt:
            with contextlib.suppress(RuntimeError):
                self._recvlock.release()  # rpyc would keep it, and no other thread would get an answer again
            raise

    def sync_request(self, handler: int, *args: Any) -> Any:
        if handler == consts.HANDLE_PICKLE:  # rpyc would unpickle whatever came back
            raise Unsendable(NOT_SERVED)
        return super().sync_request(handler, *args)

    def _box(self, value: Any) -> tuple[int, Any]:
        label, boxed = super()._box(value)
        if label == consts.LABEL_REMOTE_REF:
            self._local_objects.clear()
            raise Unsendable(NOT_PLAIN)
        return label, boxed


def _cause_of(error: EOFError) -> OSError:
    causes = [cause for cause in error.args if isinstance(cause, OSError)]
    return causes[0] if causes else ConnectionError("the connection was closed")


class Redialler:
    """Holds one connection, and makes another when that has failed."""

    def __init__(self, dial: Callable[[], socket.socket]) -> None:
        self._dial = dial
        self._connection: Connection | None = None
        self._dialling: Background | None = None
        self._lock = threading.Lock()
        self._closed = False

    def if_open(self) -> Connection | None:
        connection = self._connection
        return None if connection is None or connection.closed else connection

    def open(self, check: Callable[[], None]) -> Connection:
        with self._lock:
            connection = self.if_open()
            if connection:
                return connection
            if self._closed:
                raise ConnectionError("the connection was closed")
            if self._dialling is None or self._dialling.done:
                self._dialling = Background(self._connect)
            dialling = self._dialling
        return dialling.result(check)

    def hang_up(self) -> None:
        if self._connection:
            self._connection.close()

    def close(self) -> None:
        self._closed = True
        self.hang_up()

    def _connect(self) -> Connection:
        self._connection = Connection(self._dial())
        if self._closed:
            self.hang_up()
        return self._connection
