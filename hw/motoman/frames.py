"""The bytes on the controller's line: control signals, and blocks of text with a checksum."""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

SOH, STX, ETX, ETB = b"\x01", b"\x02", b"\x03", b"\x17"
MAX_BLOCK_TEXT = 256

# A message's heading says what its text is.
COMMAND, JOB, JOB_REQUEST, RESULT, DATA = "01,000", "02,001", "02,051", "90,000", "90,001"
SIGNALS, SIGNALS_REQUEST = "04,001", "04,051"


class Signal(Enum):
    ENQ = b"\x05"
    EOT = b"\x04"
    NAK = b"\x15"
    ACK0 = b"\x10\x30"
    ACK1 = b"\x10\x31"


class Block(NamedTuple):
    heading: str  # empty except in a message's first block
    text: bytes
    last: bool

    def encode(self) -> bytes:
        if _RESERVED.search(self.text):
            raise ValueError("The link has no escapes, so a block's text cannot hold a control byte.")
        opening = SOH + self.heading.encode() + STX if self.heading else STX
        body = opening + self.text + (ETX if self.last else ETB)
        return body + checksum(body[1:])


class Message(NamedTuple):
    heading: str
    text: bytes

    def blocks(self) -> list[Block]:
        """A file's first line is its name, which travels in a block of its own."""
        name = self.text[: self.text.find(b"\r") + 1] if self.heading.startswith("02,") else b""
        starts = range(len(name), len(self.text), MAX_BLOCK_TEXT)
        pieces = [self.text[start : start + MAX_BLOCK_TEXT] for start in starts]
        texts = [name, *pieces] if name else pieces or [b""]
        return [Block("" if n else self.heading, text, n == len(texts) - 1) for n, text in enumerate(texts)]


_CONTROL_BYTES = rb"\x01-\x05\x10\x15\x17"
_RESERVED = re.compile(rb"[%b]" % _CONTROL_BYTES)
_TEXT = rb"[^%b]{0,%d}" % (_CONTROL_BYTES, MAX_BLOCK_TEXT)
_SIGNAL = re.compile(b"|".join(signal.value for signal in Signal))
_BLOCK = re.compile(rb"(?:\x01(\d\d,\d\d\d))?\x02(%b)([\x03\x17])(..)" % _TEXT, re.DOTALL)
_UNFINISHED = re.compile(rb"\x10|\x01[\d,]{0,6}|(?:\x01\d\d,\d\d\d)?\x02%b(?:[\x03\x17].?)?" % _TEXT, re.DOTALL)


def checksum(summed: bytes) -> bytes:
    return (sum(summed) & 0xFFFF).to_bytes(2, "little")


class Decoder:
    """Cuts a stream of bytes into signals and blocks. None stands for bytes that are neither."""

    def __init__(self) -> None:
        self.unfinished = b""

    def feed(self, data: bytes) -> list[Signal | Block | None]:
        data, self.unfinished = self.unfinished + data, b""
        tokens: list[Signal | Block | None] = []
        at = 0
        while at < len(data):
            if found := _SIGNAL.match(data, at):
                tokens.append(Signal(found[0]))
            elif found := _BLOCK.match(data, at):
                intact = checksum(found[0][1:-2]) == found[4]
                tokens.append(Block((found[1] or b"").decode(), found[2], found[3] == ETX) if intact else None)
            elif _UNFINISHED.fullmatch(data, at):
                self.unfinished = data[at:]
                break
            else:
                tokens.append(None)
            at = found.end() if found else at + 1
        return tokens
