"""The real Motoman driver on the emulated cell. Both take turns in one thread, so a seed repeats a run exactly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from hw.arm import ArmReading, Move
from hw.motoman.arm import MotomanArm
from hw.motoman.controller import Controller
from hw.motoman.ledger import Ledger
from hw.motoman.scale import SerialScale
from hw.support.errors import UserError
from sim.bag import upgraded
from sim.bench import WAY_BLOCKED
from sim.rules import restore, snapshot
from sim.xrc.cell import Cell
from sim.xrc.settings import CellConfig
from sim.xrc.wire import Clock


class EmulatedArm(MotomanArm):
    def __init__(self, config: CellConfig) -> None:
        self._build(config)

    def reset(self, seed: int) -> None:
        """A whole new cell, so that a seed gives the same run whatever came before."""
        self.close()
        self._build(self.cell.config._replace(seed=seed))

    def _build(self, config: CellConfig) -> None:
        self.cell = cell = Cell(config, Clock(config.real_time))
        scale = SerialScale(cell.scale_wire, config.rig.scale.scale_protocol)
        controller = Controller(cell.controller_wire, config.rig.controller)
        super().__init__(config.rig, controller, scale, Ledger())
        self._truth: tuple[float, ...] | None = None  # until there is a bag to shake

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

    def call_for_help(self, remedy: str) -> NoReturn:
        raise UserError(WAY_BLOCKED)

    def lay_out(self) -> None:
        self.cell.pan.bench.lay_out()
        self._truth = None

    def truth(self) -> tuple[float, ...]:
        return self.cell.pan.bench.truth if self._truth is None else self._truth

    def snapshot(self) -> dict[str, object]:
        return snapshot(self._world())

    def restore(self, snapshot: dict[str, object]) -> None:
        world = self._world()
        restore(world, upgraded(snapshot))
        self.cell.xrc.playback.place(tuple(world["pose"]))

    def _world(self) -> dict[str, Any]:
        pan, pose = self.cell.pan, self.cell.xrc.playback.pose(self.cell.clock.now())
        return {"bag": pan.bag, "bench": pan.bench.changing, "pose": list(pose)}
