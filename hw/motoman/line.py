"""A serial line with its own clock, so that the drivers above it also run on simulated time."""

from __future__ import annotations

import re
import time
from contextlib import suppress
from typing import NamedTuple, Protocol

import serial

from hw.support.errors import Fault, UserError

POLL_S = 0.002


class Line(Protocol):
    name: str
    byte_s: float  # the time one byte takes

    def now(self) -> float: ...

    def write(self, data: bytes) -> None: ...

    def read(self, until: float) -> bytes:
        """What has arrived, as soon as anything has; nothing if `until` comes first."""

    def close(self) -> None: ...


class LineFormat(NamedTuple):
    baud: int
    data_bits: int
    parity: str
    stop_bits: float

    @classmethod
    def parse(cls, text: str) -> LineFormat:
        found = re.fullmatch(r"([1-9]\d{2,5})[\s,/-]+([78])[\s,/-]*([NEO])[\s,/-]*(1|1\.5|2)", text.strip().upper())
        if not found:
            raise UserError(f"{text!r:.40} is not a line format. Give baud, data bits, parity and stop bits: 9600 8E1.")
        return cls(int(found[1]), int(found[2]), found[3], float(found[4]))

    @property
    def byte_s(self) -> float:
        return (1 + self.data_bits + (self.parity != "N") + self.stop_bits) / self.baud


class SerialLine:
    """A device name or a pyserial URL. A port that fails, as an unplugged adapter does, is opened again when used."""

    def __init__(self, name: str, line_format: LineFormat) -> None:
        self.name, self.byte_s = name, line_format.byte_s
        self._format = line_format
        self._port: serial.Serial | None = None
        self._open()

    def now(self) -> float:
        return time.perf_counter()

    def write(self, data: bytes) -> None:
        try:
            self._open().write(data)
        except OSError as error:
            raise self._broken(error) from None

    def read(self, until: float) -> bytes:
        try:
            while not (data := self._open().read(4096)) and self.now() < until:
                time.sleep(POLL_S)
        except OSError as error:
            raise self._broken(error) from None
        return data

    def close(self) -> None:
        port, self._port = self._port, None
        if port:
            port.close()

    def _open(self) -> serial.Serial:
        if self._port is None:
            try:
                # No flow control: a checksum byte can equal XON or XOFF. pyserial raises RTS and DTR by itself.
                self._port = serial.serial_for_url(self.name, *self._format, timeout=0, write_timeout=5, exclusive=True)
            except Exception as error:  # pyserial lets through whatever its URL handlers and termios raise
                raise Fault(
                    f"Cannot open {self.name}: {error}. Check the name ('python -m serial.tools.list_ports' lists "
                    "them), that you may use the port, and that no other program has it open."
                ) from None
        return self._port

    def _broken(self, error: OSError) -> Fault:
        self.close()
        return Fault(f"The port {self.name} failed: {error}. Check its cable and adapter.")


class RecordedLine:
    """Appends a line's bytes to a transcript: the time, H for the host or C for the controller, and the bytes."""

    def __init__(self, line: Line, path: str) -> None:
        self.name, self.byte_s = line.name, line.byte_s
        self._line, self._started = line, line.now()
        self._file = open(path, "a", encoding="utf-8", buffering=1)  # noqa: SIM115 (closed by `close`)

    def now(self) -> float:
        return self._line.now()

    def write(self, data: bytes) -> None:
        self._line.write(data)
        self._record("H", data)

    def read(self, until: float) -> bytes:
        data = self._line.read(until)
        self._record("C", data)
        return data

    def close(self) -> None:
        self._line.close()
        self._file.close()

    def _record(self, sender: str, data: bytes) -> None:
        if data:
            text = re.sub(rb"[^ -~]", b".", data).decode()
            with suppress(OSError):  # a full disk must not keep HOLD from being sent
                self._file.write(f"{self.now() - self._started:9.3f} {sender} {data.hex(' ').upper()}  |{text}|\n")
