"""Virtual pads inside SDL, which the real joystick driver cannot tell from plugged-in ones."""

import ctypes
import time
from contextlib import contextmanager

import pygame
from pygame._sdl2 import controller

from hw.joystick.driver import start_sdl

# The raw numbers of a virtual pad, unless it is given another mapping.
LEFT_X, LEFT_Y, RIGHT_X, RIGHT_Y, LEFT_TRIGGER, RIGHT_TRIGGER = range(6)
A, B, X, Y, START, SHOULDER, DPAD_DOWN, DPAD_RIGHT = 0, 1, 2, 3, 6, 10, 12, 14
_GAME_CONTROLLER, _FLIGHT_STICK = 1, 4


class VirtualPad:
    """A change shows at SDL's next pump. `known=False` gives a stick that SDL has no mapping for."""

    def __init__(self, known=True, mapping=None, rest=(0, 0, 0, 0, -1, -1)):
        start_sdl()
        self._sdl = ctypes.CDLL(pygame.joystick.__file__)
        self._sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        kind = _GAME_CONTROLLER if known else _FLIGHT_STICK
        index = self._sdl.SDL_JoystickAttachVirtual(kind, len(rest), 15, 1)
        self._handle = ctypes.c_void_p(self._sdl.SDL_JoystickOpen(index))
        self.device = pygame.joystick.Joystick(index)
        if mapping:
            self._sdl.SDL_GameControllerAddMapping(f"{self.device.get_guid()},Other pad,{mapping},".encode())
        for axis, value in enumerate(rest):
            self.axis(axis, value)

    def axis(self, number, value):
        self._sdl.SDL_JoystickSetVirtualAxis(self._handle, number, ctypes.c_int16(round(32767 * value)))

    def stick(self, x, y):
        self.axis(LEFT_X, x)
        self.axis(LEFT_Y, -y)

    def button(self, number, down=True):
        self._sdl.SDL_JoystickSetVirtualButton(self._handle, number, ctypes.c_uint8(down))

    def hat(self, direction):
        self._sdl.SDL_JoystickSetVirtualHat(self._handle, 0, ctypes.c_uint8(direction))

    def tap(self, number):
        """Down and up again before anyone reads the pad."""
        for down in (True, False):
            self.button(number, down)
            pygame.event.pump()

    def unplug(self):
        identity = self._sdl.SDL_JoystickInstanceID(self._handle)
        for index in range(self._sdl.SDL_NumJoysticks()):
            if self._sdl.SDL_JoystickGetDeviceInstanceID(index) == identity:
                self._sdl.SDL_JoystickDetachVirtual(index)


def key(code, down=True):
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN if down else pygame.KEYUP, key=code))


def tap(code):
    key(code)
    key(code, False)


def click(area):
    pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, button=pygame.BUTTON_LEFT, pos=area.center))


@contextmanager
def fresh_sdl():
    """Leaves no pad, mapping or event behind for the next test."""
    try:
        yield
    finally:
        controller.quit()
        pygame.joystick.quit()
        pygame.display.quit()


def act(window, script, patience_s=60):
    """Plays a person at the window. The generator `script` yields conditions to wait for; then the window is closed."""
    poll, state = window.poll, {"ready": lambda: True, "since": time.monotonic()}

    def scripted_poll():
        if state["ready"] is None or state["ready"]():
            state.update(ready=next(script, "end"), since=time.monotonic())
        if state["ready"] == "end":
            pygame.event.post(pygame.event.Event(pygame.QUIT))
            window.poll = poll
        assert time.monotonic() - state["since"] < patience_s, f"waited in vain at line {script.gi_frame.f_lineno}"
        return poll()

    window.poll = scripted_poll


def after(seconds):
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def never():
    return False
