"""The real Motoman driver, through pyserial and local sockets, on the emulated cell."""

from __future__ import annotations

import select
import socket
from collections.abc import Callable, Sequence

from hw.arm import ArmReading, Move
from hw.motoman.arm import MotomanArm
from hw.motoman.controller import Controller
from hw.motoman.ledger import Ledger
from hw.motoman.line import Line, LineFormat, SerialLine
from hw.motoman.scale import SerialScale
from sim.bag import upgraded
from sim.rules import restore, snapshot
from sim.xrc.cell import Cell
from sim.xrc.settings import CellConfig
from sim.xrc.wire import Clock, Wire


class SocketLine(SerialLine):
    """A pyserial port whose far end is a wire. Both ends take turns in one thread, so a seed repeats a run exactly."""

    def __init__(self, wire: Wire) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            super().__init__(f"socket://127.0.0.1:{listener.getsockname()[1]}", LineFormat(9600, 8, "N", 1))
            self._far_end, _ = listener.accept()
        self._far_end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.name, self.byte_s, self._wire = wire.name, wire.byte_s, wire

    def now(self) -> float:
        return self._wire.now()

    def write(self, data: bytes) -> None:
        super().write(data)
        self._wire.write(self._far_end.recv(65536))

    def read(self, until: float) -> bytes:
        if not (data := self._wire.read(until)):
            return b""
        self._far_end.sendall(data)
        select.select([self._open()], [], [], 5)
        return super().read(0.0)

    def close(self) -> None:
        # pyserial's own way of closing a socket sleeps for 0.3 s, in case of a reconnection.
        port, self._port = self._port, None
        if port:
            port.is_open = False
            port._socket.close()  # type: ignore[attr-defined]
        self._far_end.close()


class EmulatedArm(MotomanArm):
    """`connect` makes the driver's line from a wire. A wire is a line itself, and faster without the sockets."""

    def __init__(self, config: CellConfig, connect: Callable[[Wire], Line] = SocketLine) -> None:
        self._connect = connect
        self._build(config)

    def reset(self, seed: int) -> None:
        """A whole new cell, so that a seed gives the same run whatever came before."""
        self.close()
        self._build(self.cell.config._replace(seed=seed))

    def _build(self, config: CellConfig) -> None:
        self.cell = cell = Cell(config, Clock(config.real_time))
        scale = SerialScale(self._connect(cell.scale_wire), config.rig.scale.scale_protocol)
        controller = Controller(self._connect(cell.controller_wire), config.rig.controller)
        super().__init__(config.rig, controller, scale, Ledger())
        self._truth: tuple[float, ...] = ()

    def refill(self) -> ArmReading:
        self.cell.clock.wait_until(self.cell.cleared_at)
        self.cell.pan.refill()
        self._truth = ()
        return super().refill()

    def shake(self, moves: Sequence[Move]) -> ArmReading:
        reading, hidden = super().shake(moves), self.cell.pan.hidden
        # The driver may credit the last fall to a later move than the one that emptied the bag.
        self._truth = tuple(value for move in range(len(reading.falls)) for value in hidden[min(move, len(hidden) - 1)])
        return reading

    def truth(self) -> tuple[float, ...]:
        return self._truth

    def snapshot(self) -> dict[str, object]:
        return snapshot({"bag": self.cell.pan.bag})

    def restore(self, snapshot: dict[str, object]) -> None:
        restore({"bag": self.cell.pan.bag}, upgraded(snapshot))
