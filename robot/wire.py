"""rpyc's protocol, cut down to one call, plain values and small frames.

Only rpyc's encoding of values is used. Its connection, which also has attributes, pickles and object references, takes
a brick many seconds to import, and cannot wait with a deadline.
"""

from __future__ import annotations

import struct
from typing import Any

from rpyc.core import brine
from rpyc.core.consts import HANDLE_CALL, LABEL_VALUE, MSG_REPLY, MSG_REQUEST

from hw.support.errors import UserError

MAX_FRAME_BYTES = 256 * 1024
READ_BYTES = 16 * 1024  # a whole TLS record, so that nothing stays behind where a selector cannot see it
_HEADER = struct.Struct("!LBB")  # the length, whether it is compressed, and the kind of message
_TRAILER = b"\n"


class Unsendable(UserError):
    """Nothing went out, so the link is as it was."""


def request_frame(number: int, request: tuple[Any, ...]) -> bytes:
    try:
        return _frame(MSG_REQUEST, (number, (HANDLE_CALL, (LABEL_VALUE, request))))
    except TypeError:
        raise Unsendable("Refused a command that holds more than plain numbers, text and tuples.") from None


def answer_frame(number: int, answer: tuple[str, Any]) -> bytes:
    return _frame(MSG_REPLY, (number, (LABEL_VALUE, answer)))


def _frame(kind: int, message: tuple[Any, ...]) -> bytes:
    body = brine.dump(message)
    return _HEADER.pack(len(body) + 1, 0, kind) + body + _TRAILER


class Frames:
    """Turns bytes, in whatever pieces they arrive, into numbered messages. Anything else is a `ConnectionError`.

    `kind` is MSG_REQUEST at the server, and MSG_REPLY at the client.
    """

    def __init__(self, kind: int) -> None:
        self._kind, self._buffer = kind, b""

    def feed(self, data: bytes) -> list[tuple[int, tuple[Any, ...]]]:
        if not data:
            raise ConnectionError("the connection was closed")
        buffer, messages = self._buffer + data, []
        while len(buffer) >= _HEADER.size:
            length, compressed, kind = _HEADER.unpack_from(buffer)
            if compressed or length > MAX_FRAME_BYTES or kind != self._kind:
                raise ConnectionError("the frame is compressed, too large or of the wrong kind")
            end = _HEADER.size + length
            if len(buffer) < end:
                break
            messages.append(self._decode(buffer[_HEADER.size : end]))
            buffer = buffer[end:]
        self._buffer = buffer
        return messages

    def _decode(self, body: bytes) -> tuple[int, tuple[Any, ...]]:
        try:
            number, boxed = brine.load(body)
            handler, (label, values) = boxed if self._kind == MSG_REQUEST else (HANDLE_CALL, boxed)
        except (ValueError, TypeError, AttributeError, struct.error, RecursionError):
            raise ConnectionError("the frame makes no sense") from None
        if (handler, label, type(values)) != (HANDLE_CALL, LABEL_VALUE, tuple):
            raise ConnectionError("only calls with plain values are accepted")
        return number, values
