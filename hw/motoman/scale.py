"""Scales that speak MT-SICS or A&D. Nothing here blocks while the arm moves."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from hw.motoman.line import Line, LineFormat
from hw.motoman.settings import ScaleConfig
from hw.support.errors import Fault

GRAMS_PER = {"g": 1.0, "kg": 1000.0, "mg": 0.001, "oz": 28.349523, "lb:oz": 28.349523, "lb": 453.59237, "ct": 0.2}
ASK_AGAIN_S = 0.5
MAX_UNANSWERED = 6
MAX_LINE_BYTES = 80


class ScaleProtocol(NamedTuple):
    line_format: str
    request: bytes  # for the weight now: a request for a stable one would block while objects land
    weight: re.Pattern[str]  # groups: the flag, the sign, the pounds of lb:oz, the value, the unit
    out_of_range: re.Pattern[str]


_VALUE = r"([+-]?) *(?:(\d+): ?)?(\d+(?:[.,]\d+)?) *([A-Za-z%:]+)"
PROTOCOLS = {
    "mt-sics": ScaleProtocol("9600 8N1", b"SI\r\n", re.compile(rf"S +([SD]) +{_VALUE}"), re.compile(r"S +[+-]")),
    "a&d": ScaleProtocol(
        "2400 7E1", b"Q\r\n", re.compile(rf"(ST|US|QT)[,;](?:GS,|NT,)? *{_VALUE}"), re.compile("OL[,;].*")
    ),
}


class Weighing(NamedTuple):
    at_s: float
    grams: float
    stable: bool


def scale_format(config: ScaleConfig) -> LineFormat:
    return LineFormat.parse(config.scale_format or PROTOCOLS[config.scale_protocol].line_format)


def parse_weighing(line: bytes, protocol: ScaleProtocol, at_s: float) -> Weighing | None:
    """None for a line that holds no weight: a part of one, an error, or "busy"."""
    text = line.decode("ascii", "replace").strip("\x06 \t\r\n")
    if len(line) > MAX_LINE_BYTES:
        return None
    if protocol.out_of_range.fullmatch(text):
        raise Fault("The weight is outside the scale's range. Check that its pan is in place and not overloaded.")
    if not (found := protocol.weight.fullmatch(text)):
        return None
    flag, sign, pounds, value, unit = found.groups()
    if unit.lower() not in GRAMS_PER:
        raise Fault(f"The scale reports in '{unit}'. Set it to grams.")
    if bool(pounds) != (":" in unit):
        return None
    grams = int(pounds or 0) * GRAMS_PER["lb"] + float(value.replace(",", ".")) * GRAMS_PER[unit.lower()]
    return Weighing(at_s, -grams if sign == "-" else grams, flag in ("S", "ST"))


class Scale(ABC):
    @abstractmethod
    @contextmanager
    def listening(self) -> Iterator[None]:
        """`poll` works inside this block, and tells of nothing that came before it."""

    @abstractmethod
    def poll(self) -> Weighing | None:
        """The newest weighing since the last call, if there is one."""

    def close(self) -> None:  # noqa: B027
        pass


class SerialScale(Scale):
    def __init__(self, line: Line, protocol: str) -> None:
        self._line, self._protocol = line, PROTOCOLS[protocol]
        self._unfinished = self._last_line = b""
        self._asked_at = self._polled_at = -math.inf
        self._unanswered = 0

    @contextmanager
    def listening(self) -> Iterator[None]:
        give_up_at = self._line.now() + ASK_AGAIN_S
        while self._line.read(0.0) and self._line.now() < give_up_at:
            pass
        self._unfinished = self._last_line = b""
        self._asked_at, self._polled_at, self._unanswered = -math.inf, self._line.now(), 0
        yield

    def poll(self) -> Weighing | None:
        now = self._line.now()
        *lines, unfinished = re.split(rb"[\r\n]", self._unfinished + self._line.read(0.0))
        self._unfinished = unfinished[: MAX_LINE_BYTES + 1]
        newest = None
        for line in filter(None, lines):
            # At the last poll the line was still on its way, so the weight is at least that old.
            at_s = max(self._asked_at, self._polled_at - len(line) * self._line.byte_s)
            newest = parse_weighing(line, self._protocol, at_s) or newest
            self._last_line = line
        self._polled_at = now
        if newest:
            self._unanswered, self._last_line = 0, b""
        if newest or now - self._asked_at > ASK_AGAIN_S:
            if self._unanswered == MAX_UNANSWERED:
                raise self._no_weight()
            self._line.write(self._protocol.request)
            self._asked_at, self._unanswered = now, self._unanswered + 1
        return newest

    def close(self) -> None:
        self._line.close()

    def _no_weight(self) -> Fault:
        scale, line = f"The scale on {self._line.name}", self._last_line.decode("ascii", "replace").strip("\x06")
        if line and line.isascii() and line.isprintable():
            return Fault(f"{scale} answers {line!r:.40}, which is no weight. Set it to grams; check scale_protocol.")
        what = "sends garbled bytes" if line or self._unfinished else "is silent"
        return Fault(f"{scale} {what}. Check its cable, scale_protocol and scale_format.")
