"""A cable or a radio between the real transport and the emulated firmware, with its delays."""

from __future__ import annotations

import functools
import random
from collections import deque
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from hw.ev3 import FirmwareConfig
from hw.ev3.lego.ports import BLUETOOTH_ROUND_TRIP_S, USB_ROUND_TRIP_S
from hw.ev3.lego.transport import LegoTransport
from sim.ev3.lego.firmware import Firmware

if TYPE_CHECKING:
    from sim.ev3.board import Board

# The shortest, the longest and the likeliest round trip, which give the ranges and medians of published logs.
_USB_S, _BLUETOOTH_S = (0.005, 0.018, 0.005), (0.012, 0.122, 0.054)


class EmulatedPort:
    """Tests reach in to pull the cable, to `spoil` answers, or to make them late."""

    def __init__(self, board: Board, firmware: Firmware, bluetooth: bool) -> None:
        self._board, self._firmware = board, firmware
        self.round_trip_s = BLUETOOTH_ROUND_TRIP_S if bluetooth else USB_ROUND_TRIP_S
        self.queues = bluetooth
        self._trips_s = _BLUETOOTH_S if bluetooth else _USB_S
        self.connected, self.late_s = True, 0.0
        self.spoil: Callable[[bytes], bytes] = lambda answer: answer
        self._answers: deque[tuple[float, bytes]] = deque()
        self.rng = random.Random(0)

    def write(self, message: bytes) -> None:
        self._require_connected()
        board, way_s = self._board, self.rng.triangular(*self._trips_s) / 2
        with board.sysfs.lock:
            now = board.catch_up()
            if not self.queues:
                board.events.clear()
            arrives_at = max([now + way_s, *(due for due, _ in board.events)])
            board.events.append((arrives_at, functools.partial(self._arrive, message, arrives_at, way_s)))

    def read(self, timeout_s: float) -> bytes:
        board, deadline = self._board, self._board.clock.monotonic() + timeout_s
        while True:
            self._require_connected()
            with board.sysfs.lock:
                now = board.catch_up()
                if self._answers and self._answers[0][0] <= now:
                    return self._answers.popleft()[1]
                next_at = min([deadline, *(queue[0][0] for queue in (self._answers, board.events) if queue)])
            if now >= deadline:
                return b""
            board.clock.call_kernel(next_at - now + 1e-9)

    def close(self) -> None:
        pass

    def empty(self) -> None:
        with self._board.sysfs.lock:
            self._board.events.clear()
            self._answers.clear()

    def _arrive(self, message: bytes, now: float, way_s: float) -> None:
        answer = self._firmware.execute(message, now)
        if answer:
            self._answers.append((now + way_s + self.late_s, self.spoil(answer)))

    def _require_connected(self) -> None:
        if not self.connected:
            raise OSError("it is not plugged in")


class EmulatedLego(LegoTransport):
    def __init__(self, board: Board, config: FirmwareConfig, joint_ports: Collection[str]) -> None:
        self.firmware = Firmware(board, config.brick or "EV3")
        self.port = EmulatedPort(board, self.firmware, bool(config.bluetooth))
        super().__init__(lambda: self.port, board.clock, config.brick, joint_ports)

    def start_afresh(self, seed: int | None = None) -> None:
        """The world has jumped, so nothing that is on its way is true any more."""
        with self.link.lock:
            self.port.empty()
            self.link.forget()
            if seed is not None:
                self.port.rng.seed(f"link {seed}")
