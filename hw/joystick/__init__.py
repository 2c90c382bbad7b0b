"""The interface of a joystick: one layout, whatever pad or keyboard is behind it."""

from __future__ import annotations

import math
import os
from abc import ABC, abstractmethod
from typing import NamedTuple

from hw.support.settings import Setting

# SDL and pygame read these when they start. Without the first, a pad goes dead while the window has no focus.
os.environ["SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS"] = "1"
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"

DEAD_ZONE = Setting("dead_zone", 0.15, "How far a stick may lean and still count as centred.", 0, 0.9)
SETTINGS = (DEAD_ZONE,)

KEYBOARD = "keyboard"
# Buttons are named for what they do.
HOLD, STOP, ACCEPT, PAUSE, STEP, BACK = "hold", "stop", "accept", "pause", "step", "back"
UP, DOWN, LEFT, RIGHT = "up", "down", "left", "right"
FASTER, SLOWER = "faster", "slower"


class Input(NamedTuple):
    """Sticks run from -1 to 1, with right and up positive. All values are plain, so an Input can cross a link."""

    x: float = 0.0
    y: float = 0.0
    x2: float = 0.0  # the right stick
    y2: float = 0.0
    held: bool = False  # the hold-to-run button is down
    pressed: tuple[str, ...] = ()  # the buttons pressed since the last read
    unplugged: bool = False  # a pad was lost since the last read, so a release was not the person's choice
    source: str = KEYBOARD  # for people: the device's name


class Joystick(ABC):
    @abstractmethod
    def read(self) -> Input:
        """Never waits. A joystick that is gone reads as centred, with nothing held."""

    @abstractmethod
    def close(self) -> None: ...


def without_dead_zone(x: float, y: float, dead_zone: float) -> tuple[float, float]:
    """The stick's direction is kept, and its lean rises from 0 at the edge of the dead zone to 1 at the rim."""
    lean = math.hypot(x, y)
    if lean <= dead_zone:
        return 0.0, 0.0
    scale = (min(lean, 1.0) - dead_zone) / (1.0 - dead_zone) / lean
    return x * scale, y * scale


def combined(first: Input, *others: Input) -> Input:
    """Every device's presses count, but the sticks are those of one device: the one whose button is held."""
    inputs = (first, *others)
    leader = max(inputs, key=lambda one: (one.held, any(one[:4]), one.source != KEYBOARD))
    pressed = tuple(name for one in inputs for name in one.pressed)
    return leader._replace(pressed=pressed, unplugged=any(one.unplugged for one in inputs))
