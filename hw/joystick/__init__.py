"""The interface of a joystick: one layout, whatever pad or keyboard is behind it."""

from __future__ import annotations

import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple

from hw.support.settings import Setting

# SDL and pygame read these when they start.
os.environ["SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS"] = "1"  # or a pad goes dead while the window has no focus
os.environ["SDL_JOYSTICK_THREAD"] = "1"  # or, on Windows, an Xbox pad is dead without a window to take its messages
os.environ["SDL_NO_SIGNAL_HANDLERS"] = "1"  # or SIGTERM becomes an event that only closes the window
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"

DEAD_ZONE = Setting("dead_zone", 0.15, "How far a stick may lean and still count as centred.", 0, 0.9)

SAME_PRESS_S = 0.25
KEYBOARD = "keyboard"
# Buttons are named for what they do.
HOLD, STOP, ACCEPT, PAUSE, STEP, BACK = "hold", "stop", "accept", "pause", "step", "back"
UP, DOWN, LEFT, RIGHT = "up", "down", "left", "right"
FASTER, SLOWER = "faster", "slower"
GOOD, BAD, PICK = "good", "bad", "pick"
DIGITS = tuple("123456789")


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


class Combiner:
    """Makes one input of several devices'.

    One pad can show as two devices: a second driver or a remapping tool lists it again, or a server on this
    computer reads it too. So a button that another pad has just reported is the same press.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._last_press: dict[str, tuple[object, float]] = {}  # for each button, the device and the time

    def combine(self, inputs: Mapping[object, Input]) -> Input:
        """Every device's presses count, but the sticks are those of one device: the one whose button is held."""
        now = self._clock()
        pressed: list[str] = []
        for device, one in inputs.items():
            pressed += [button for button in one.pressed if device == KEYBOARD or self._is_new(device, button, now)]
        leader = max(inputs.values(), key=lambda one: (one.held, any(one[:4]), one.source != KEYBOARD))
        return leader._replace(pressed=tuple(pressed), unplugged=any(one.unplugged for one in inputs.values()))

    def _is_new(self, device: object, button: str, now: float) -> bool:
        last_device, last_at = self._last_press.get(button, (device, now))
        if device != last_device and now - last_at <= SAME_PRESS_S:
            return False
        self._last_press[button] = device, now
        return True
