import pytest

from hw.motoman.controller import Controller
from hw.support.settings import resolve
from sim.xrc.arm import EmulatedArm
from sim.xrc.cell import Cell
from sim.xrc.settings import CELL_SETTINGS
from sim.xrc.wire import Clock


@pytest.fixture
def connected():
    """Makes an emulated cell and a host connected to it."""

    def make(**given):
        cell = Cell(resolve(CELL_SETTINGS, {"seed": 1, **given}), Clock(real_time=False))
        return cell, Controller(cell.controller_wire, cell.settings)

    return make


@pytest.fixture
def new_arm():
    """Makes the real driver on an emulated cell, without the sockets between them."""
    return lambda **given: EmulatedArm(resolve(CELL_SETTINGS, {"seed": 1, **given}), connect=lambda wire: wire)
