"""rpyc's channel and connection, held to small frames and plain values. Both ends of the link use them.

They override private methods of rpyc, whose version is therefore pinned.
"""

from __future__ import annotations

import socket
import threading
from typing import Any

from rpyc.core.channel import Channel
from rpyc.core.protocol import Connection
from rpyc.core.service import Service
from rpyc.core.stream import SocketStream
from rpyc.lib import Timeout

from hw.support.errors import Fault, UserError
from robot.protocol import ERRORS

MAX_FRAME_BYTES = 256 * 1024
# Tandem's own request, beside rpyc's 1 to 20. It calls the guard without first fetching a reference to the service.
HANDLE_ASK = 100
NOT_PLAIN = "Refused a command that holds more than plain numbers, text and tuples."
NOT_SERVED = "Refused a request for more than a call of the robot's methods."

_RECORD_BYTES = 16 * 1024  # a whole TLS record, so that nothing stays behind where `poll` cannot see it
_CONFIG = {"allow_safe_attrs": False, "allow_pickle": False, "include_local_traceback": False, "bind_threads": False}
_EXCEPTIONS = {kind.__name__: kind for kind in (*ERRORS.values(), AttributeError, TypeError)}


class BoundedChannel(Channel):
    """Unlike rpyc's own, it limits a frame's size, never waits for the rest of one, and lets threads share TLS.

    No call blocks for longer than the socket's timeout. Any trouble closes the channel, and is an `EOFError`.
    """

    def __init__(self, stream: SocketStream) -> None:
        super().__init__(stream, compress=False)
        self._longest_wait_s = stream.sock.gettimeout()
        self._received = b""
        self._tls_lock = threading.RLock()

    def poll(self, timeout: Timeout) -> bool:
        """True once a whole frame has come."""
        try:
            if not self._whole_frame_bytes() and self._await_data(timeout.timeleft()):
                self._receive()
            return bool(self._whole_frame_bytes())
        except socket.timeout:  # noqa: UP041 (the brick has 3.5)
            return False  # the rest of a TLS record is yet to come
        except OSError as error:
            self.close()
            raise EOFError(error) from None

    def recv(self) -> bytes:
        end = self._whole_frame_bytes()
        frame, self._received = self._received[:end], self._received[end:]
        return frame[self.FRAME_HEADER.size : -len(self.FLUSHER)]

    def send(self, data: bytes) -> None:
        with self._tls_lock:
            super().send(data)

    def close(self) -> None:
        with self._tls_lock:
            super().close()

    def _await_data(self, seconds: float | None) -> bool:
        limits = [limit for limit in (seconds, self._longest_wait_s) if limit is not None]
        return not limits or self.stream.poll(min(limits))  # with no limit, `recv` itself waits

    def _receive(self) -> None:
        with self._tls_lock:
            data = self.stream.sock.recv(_RECORD_BYTES)
        if not data:
            raise ConnectionError("the connection was closed")
        self._received += data

    def _whole_frame_bytes(self) -> int:
        """The size of the first frame, or 0 while a part of it is missing."""
        if len(self._received) < self.FRAME_HEADER.size:
            return 0
        length, compressed = self.FRAME_HEADER.unpack_from(self._received)
        if compressed or length > MAX_FRAME_BYTES:
            raise ConnectionError("a frame is compressed or too large")
        size = self.FRAME_HEADER.size + length + len(self.FLUSHER)
        return size if len(self._received) >= size else 0


class PlainConnection(Connection):
    """Answers only the kinds of request in `served`, and builds no object or class that the other end names."""

    served: tuple[int, ...] = ()
    takes_references = False

    def __init__(self, root: Service, channel: Channel, config: dict[str, Any]) -> None:
        super().__init__(root, BoundedChannel(channel.stream), {**config, **_CONFIG})

    @classmethod
    def _request_handlers(cls) -> dict[int, Any]:
        handlers = super()._request_handlers()
        return {kind: handlers[kind] if kind in cls.served else cls._refuse for kind in handlers}

    def _refuse(self, *args: Any) -> None:
        raise UserError(NOT_SERVED)

    def _netref_factory(self, id_pack: tuple[Any, ...]) -> Any:
        if not self.takes_references:
            raise UserError(NOT_PLAIN)
        return super()._netref_factory(id_pack)

    def _unbox_exc(self, raw: Any) -> Exception:
        (_, name), args, _, _ = raw
        return _EXCEPTIONS.get(name, Fault)(*args)

    def _dispatch(self, data: bytes) -> None:
        try:
            super()._dispatch(data)
        except Exception:  # rpyc has no one error for a frame that it cannot decode
            self._channel.close()
            raise EOFError(ConnectionError("a frame makes no sense")) from None
