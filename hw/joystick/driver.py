"""The joystick on pygame: every pad that is or gets plugged in, and the keyboard of the window if there is one."""

from __future__ import annotations

import contextlib
import os

import pygame
from pygame._sdl2 import controller

from hw import joystick as names
from hw.joystick import DEAD_ZONE, KEYBOARD, Combiner, Input, Joystick, without_dead_zone
from hw.joystick.pads import Pad, open_pad

_KEYS = {
    pygame.K_SPACE: names.HOLD,
    pygame.K_ESCAPE: names.STOP,
    pygame.K_RETURN: names.ACCEPT,
    pygame.K_KP_ENTER: names.ACCEPT,
    pygame.K_p: names.PAUSE,
    pygame.K_n: names.STEP,
    pygame.K_BACKSPACE: names.BACK,
    pygame.K_UP: names.UP,
    pygame.K_DOWN: names.DOWN,
    pygame.K_LEFT: names.LEFT,
    pygame.K_RIGHT: names.RIGHT,
    pygame.K_PLUS: names.FASTER,
    pygame.K_EQUALS: names.FASTER,
    pygame.K_KP_PLUS: names.FASTER,
    pygame.K_MINUS: names.SLOWER,
    pygame.K_KP_MINUS: names.SLOWER,
    pygame.K_g: names.GOOD,
    pygame.K_b: names.BAD,
    pygame.K_TAB: names.PICK,
    **{getattr(pygame, prefix + digit): digit for prefix in ("K_", "K_KP") for digit in names.DIGITS},
}
_KEY_AXES = (
    (pygame.K_RIGHT, pygame.K_LEFT),
    (pygame.K_UP, pygame.K_DOWN),
    (pygame.K_d, pygame.K_a),
    (pygame.K_w, pygame.K_s),
)


def start_sdl() -> None:
    """Pads need SDL's video system, but no window."""
    if not pygame.display.get_init():
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        pygame.display.init()
    pygame.joystick.init()
    controller.init()


class PygameJoystick(Joystick):
    """Use it from the main thread. It empties SDL's event queue, and keeps the last read's events in `events`."""

    def __init__(self, dead_zone: float = DEAD_ZONE.default) -> None:
        start_sdl()
        self.events: list[pygame.event.Event] = []
        self._dead_zone = dead_zone
        self._keys: set[int] = set()
        self._pads: dict[int, Pad] = {}
        self._combiner = Combiner()
        self._open_new_pads()

    def read(self) -> Input:
        self.events = pygame.event.get()
        pressed, unplugged = [], False
        for event in self.events:
            if event.type == pygame.KEYDOWN:
                self._keys.add(event.key)
                pressed += [_KEYS[event.key]] if event.key in _KEYS else []
            elif event.type == pygame.KEYUP:
                self._keys.discard(event.key)
            elif event.type == pygame.WINDOWFOCUSLOST:
                self._keys.clear()
            elif event.type == pygame.JOYDEVICEADDED:
                self._open_new_pads()
            elif event.type == pygame.JOYDEVICEREMOVED:
                if lost := self._pads.pop(event.instance_id, None):
                    pressed += lost.pressed
                    unplugged = True
            elif pad := self._pads.get(getattr(event, "instance_id", -1)):
                pad.handle(event)
        x, y, x2, y2 = [(more in self._keys) - (less in self._keys) for more, less in _KEY_AXES]
        sticks = *without_dead_zone(x, y, 0.0), *without_dead_zone(x2, y2, 0.0)
        keyboard = Input(*sticks, held=pygame.K_SPACE in self._keys, pressed=tuple(pressed), unplugged=unplugged)
        inputs: dict[object, Input] = {KEYBOARD: keyboard}
        inputs.update((pad, pad.read(self._dead_zone)) for pad in self._pads.values())
        return self._combiner.combine(inputs)

    def close(self) -> None:
        self._pads.clear()

    def _open_new_pads(self) -> None:
        for index in range(pygame.joystick.get_count()):
            with contextlib.suppress(pygame.error):  # it was pulled out again
                identity = pygame.joystick.Joystick(index).get_instance_id()
                if identity not in self._pads:
                    self._pads[identity] = open_pad(index)
