"""An rpyc connection cut down to one call, plain values and small frames.

rpyc's handlers for attributes, pickles and inspection are left out, and object references are refused both ways.
"""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Callable
from typing import Any

from rpyc.core import brine, consts
from rpyc.core.channel import Channel
from rpyc.core.protocol import Connection
from rpyc.core.service import VoidService
from rpyc.core.stream import SocketStream

from hw.support.errors import UserError

MAX_FRAME_BYTES = 256 * 1024


def hang_up(peer: socket.socket) -> None:
    """Makes whoever waits on the socket, in any thread, fail at once."""
    with contextlib.suppress(OSError):
        peer.shutdown(socket.SHUT_RDWR)


class _BoundedChannel(Channel):
    """Reads through a buffer with the socket's own timeout, which rpyc's stream would wait out for ever."""

    def __init__(self, peer: socket.socket) -> None:
        super().__init__(SocketStream(peer), compress=False)
        self.incoming = peer.makefile("rb")

    def poll(self, timeout: Any) -> bool:
        return True

    def recv(self) -> bytes:
        length, compressed = self.FRAME_HEADER.unpack(self._exactly(self.FRAME_HEADER.size))
        if compressed or length > MAX_FRAME_BYTES:
            raise ConnectionError("the frame is compressed or too large")
        return self._exactly(length + len(self.FLUSHER))[:length]

    def _exactly(self, count: int) -> bytes:
        data = self.incoming.read(count)
        if len(data) < count:
            raise ConnectionError("the connection was closed")
        return data


class Wire(Connection):
    """`handle` answers the peer's calls; a client has none."""

    def __init__(self, peer: socket.socket, handle: Callable[..., Any] | None = None) -> None:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = {"include_local_traceback": False, "sync_request_timeout": None}
        super().__init__(VoidService(), _BoundedChannel(peer), config)
        self.peer = peer
        self._HANDLERS = {consts.HANDLE_CALL: lambda wire, *request: handle(*request)} if handle else {}

    def call(self, *request: Any) -> Any:
        return self.sync_request(consts.HANDLE_CALL, *request)

    def close(self) -> None:
        # rpyc would first say goodbye, and wait for an answer that a lost link never brings.
        if not self.closed:
            self._channel.close()
            self._channel.incoming.close()
            self._closed = True

    def _box(self, value: Any) -> tuple[int, Any]:
        if not brine.dumpable(value):
            raise UserError("Refused a command that holds more than plain numbers, text and tuples.")
        return consts.LABEL_VALUE, value

    def _unbox(self, package: tuple[int, Any]) -> Any:
        label, value = package
        if label != consts.LABEL_VALUE:
            raise ValueError("only plain values are accepted")
        return value

    def _unbox_exc(self, raw: Any) -> Exception:
        return ConnectionError(f"the other end failed: {raw!r:.300}")
