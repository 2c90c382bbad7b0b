"""A client's sealed connection. Any thread may post a request at any time, and collect its answer later."""

from __future__ import annotations

import contextlib
import itertools
import selectors
import socket
import threading
from collections.abc import Callable
from typing import Any

from robot import wire
from robot.protocol import ERRORS, OK
from robot.waiting import SLICE_S, Background


class Connection:
    """Trouble is an `OSError`. Each `check` is called at least every SLICE_S, and may end the wait by raising."""

    def __init__(self, sealed: socket.socket) -> None:
        self.closed = False
        self._sealed, self._frames = sealed, wire.Frames(wire.MSG_REPLY)
        sealed.settimeout(SLICE_S)
        self._selector = selectors.DefaultSelector()
        self._selector.register(sealed, selectors.EVENT_READ)
        self._numbers = itertools.count()
        self._answers: dict[int, Any] = {}
        self._tls_lock = threading.RLock()  # TLS serves one thread at a time
        self._listening_lock = threading.Lock()  # whoever listens also takes in the others' answers

    def post(self, request: tuple[Any, ...], check: Callable[[], None]) -> int:
        """Returns the request's number."""
        number = next(self._numbers)
        unsent = wire.request_frame(number, request)
        with self._tls_lock:
            try:
                while unsent:
                    try:
                        unsent = unsent[self._sealed.send(unsent) :]
                    except socket.timeout:  # noqa: UP041 (the brick has 3.5)
                        check()
            except BaseException:
                self.close()  # half a request may be out
                raise
        return number

    def collect(self, number: int, check: Callable[[], None]) -> tuple[str, Any]:
        while True:
            answer = self.poll(number, SLICE_S)
            if answer:
                return answer
            check()

    def poll(self, number: int, seconds: float) -> tuple[str, Any] | None:
        if number not in self._answers and self._listening_lock.acquire(timeout=seconds):
            try:
                if number not in self._answers:
                    self._listen(seconds)
            finally:
                self._listening_lock.release()
        return self._answers.pop(number, None)

    def close(self) -> None:
        with self._tls_lock:
            self.closed = True
            self._selector.close()
            self._sealed.close()

    def _listen(self, seconds: float) -> None:
        try:
            if self.closed:
                raise ConnectionError("the connection was closed")
            if self._selector.select(seconds):
                with self._tls_lock, contextlib.suppress(socket.timeout):  # the rest of a record is yet to come
                    for number, answer in self._frames.feed(self._sealed.recv(wire.READ_BYTES)):
                        if len(answer) != 2 or (answer[0] != OK and answer[0] not in ERRORS):
                            raise ConnectionError("its answer makes no sense")
                        self._answers[number] = answer
        except (ValueError, TypeError, AttributeError):
            if not self.closed:
                raise
            raise ConnectionError("the connection was closed") from None  # by another thread, just now
        except OSError:
            self.close()
            raise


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
