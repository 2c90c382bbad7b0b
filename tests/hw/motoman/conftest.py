import pytest

from hw.motoman.controller import Controller
from sim.xrc.arm import EmulatedArm
from sim.xrc.cell import Cell
from sim.xrc.wire import Clock
from tests.hw.motoman.lab import config_with


@pytest.fixture
def connected():
    """Makes an emulated cell and a host connected to it."""

    def make(**given):
        cell = Cell(config_with(**given), Clock(real_time=False))
        return cell, Controller(cell.controller_wire, cell.config.rig.controller)

    return make


@pytest.fixture
def new_arm():
    """Makes the real driver on an emulated cell."""
    return lambda **given: EmulatedArm(config_with(**given))
