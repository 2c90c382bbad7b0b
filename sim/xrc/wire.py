"""A serial line in memory, with its pace and its faults, on a clock that can skip ahead."""

from __future__ import annotations

import math
import random
import time
from collections import deque
from collections.abc import Mapping
from typing import Protocol

from sim.xrc.settings import LINE_FAULTS

LATEST_BYTE_S = 8.0
FIFO_BYTES = 16  # a UART hands over this many at a time


class Clock:
    """Simulated time passes only when someone waits, and then at once."""

    def __init__(self, real_time: bool) -> None:
        self._real_time, self._now = real_time, 0.0

    def now(self) -> float:
        return time.perf_counter() if self._real_time else self._now

    def wait_until(self, then: float) -> None:
        if not self._real_time:
            self._now = max(self._now, then)
        elif (left_s := then - self.now()) > 0:
            time.sleep(left_s)


class Instrument(Protocol):
    """The far end of a wire, without I/O."""

    @property
    def deadline(self) -> float:
        """`step` is due then, even if nothing arrives."""

    def step(self, now: float, data: bytes) -> bytes:
        """Takes what has arrived and returns what to send."""


class Wire:
    """The host's end of a line to an instrument. It is a `hw.motoman.line.Line`."""

    def __init__(
        self, name: str, instrument: Instrument, clock: Clock, byte_s: float, faults: Mapping[str, float], seed: int
    ) -> None:
        self.name, self.byte_s = name, byte_s
        self.faults = {kind: faults.get(kind, 0.0) for kind in LINE_FAULTS}  # the chance of each, for each byte
        self.faults_made = 0
        self.bytes_carried = 0
        self._instrument, self._clock = instrument, clock
        self._rng = random.Random(f"{seed} {name}")
        self._outbound: deque[tuple[float, bytes]] = deque()  # each with its time of arrival
        self._inbound: deque[tuple[float, bytes]] = deque()

    def now(self) -> float:
        return self._clock.now()

    def write(self, data: bytes) -> None:
        self._carry(self._outbound, self.now(), data)

    def read(self, until: float) -> bytes:
        until = max(until, self.now())
        while (due := self.next_event()) <= until:
            self._clock.wait_until(due)
            if self._inbound and self._inbound[0][0] == due:
                return self._take_arrived()
            self._wake_instrument(due)
        self._clock.wait_until(until)
        return b""

    def close(self) -> None:
        pass

    def next_event(self) -> float:
        return min(self._instrument_due(), self._inbound[0][0] if self._inbound else math.inf)

    def _instrument_due(self) -> float:
        return min(self._instrument.deadline, self._outbound[0][0] if self._outbound else math.inf)

    def _wake_instrument(self, at: float) -> None:
        data = self._outbound.popleft()[1] if self._outbound and self._outbound[0][0] <= at else b""
        self._carry(self._inbound, at, self._instrument.step(at, data))

    def _take_arrived(self) -> bytes:
        """All that a port would hold by now, however long the host has been away."""
        now, data = self.now(), b""
        while (due := self._instrument_due()) <= now:
            self._wake_instrument(due)
        while self._inbound and self._inbound[0][0] <= now:
            data += self._inbound.popleft()[1]
        return data

    def _carry(self, queue: deque[tuple[float, bytes]], at: float, data: bytes) -> None:
        if not data:
            return
        self.bytes_carried += len(data)
        at = max(at, queue[-1][0]) if queue else at
        for delay_s, piece in self._damaged(data) if any(self.faults.values()) else [(0.0, data)]:
            at += delay_s + len(piece) * self.byte_s
            if piece:
                queue.append((at, piece))

    def _damaged(self, data: bytes) -> list[tuple[float, bytes]]:
        """The pieces in which the bytes arrive, each with its delay. A late byte holds up those behind it."""
        draw, chances = self._rng.random, [self.faults[kind] for kind in LINE_FAULTS]
        pieces = [(0.0, b"")]
        for byte in data:
            drop, flip, double, late = hits = [draw() < chance for chance in chances]
            self.faults_made += sum(hits)
            if flip:
                byte ^= 1 << int(8 * draw())
            if late or len(pieces[-1][1]) >= FIFO_BYTES:
                pieces.append((LATEST_BYTE_S * draw() if late else 0.0, b""))
            delay_s, piece = pieces[-1]
            pieces[-1] = delay_s, piece + bytes([byte]) * (1 + double - drop)
        return pieces
