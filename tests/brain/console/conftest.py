import pytest

from brain.console.window import Window
from tests import pads


@pytest.fixture
def window():
    with pads.fresh_sdl(), Window("test") as opened:
        yield opened


@pytest.fixture
def pad(window):
    plugged = pads.VirtualPad()
    window.poll()
    return plugged
