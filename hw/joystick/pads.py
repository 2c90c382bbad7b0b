"""One plugged-in device, read through SDL's controller mapping or through its saved calibration."""

from __future__ import annotations

from abc import ABC, abstractmethod

import pygame
from pygame._sdl2 import controller

from hw import joystick as names
from hw.joystick import HOLD, Input, without_dead_zone
from hw.joystick.calibration import STICKS, Calibration, load_calibration, raw_values

_FULL_SCALE = 32767
_PULLED = 0.75  # some triggers read half way at rest, for good or until they are first moved
_BUTTONS = (
    (pygame.CONTROLLER_BUTTON_LEFTSHOULDER, HOLD),
    (pygame.CONTROLLER_BUTTON_RIGHTSHOULDER, HOLD),
    (pygame.CONTROLLER_BUTTON_A, names.ACCEPT),
    (pygame.CONTROLLER_BUTTON_B, names.STOP),
    (pygame.CONTROLLER_BUTTON_X, names.STEP),
    (pygame.CONTROLLER_BUTTON_START, names.PAUSE),
    (pygame.CONTROLLER_BUTTON_BACK, names.BACK),
    (pygame.CONTROLLER_BUTTON_DPAD_UP, names.UP),
    (pygame.CONTROLLER_BUTTON_DPAD_UP, names.FASTER),
    (pygame.CONTROLLER_BUTTON_DPAD_DOWN, names.DOWN),
    (pygame.CONTROLLER_BUTTON_DPAD_DOWN, names.SLOWER),
    (pygame.CONTROLLER_BUTTON_DPAD_LEFT, names.LEFT),
    (pygame.CONTROLLER_BUTTON_DPAD_RIGHT, names.RIGHT),
)
_STICK_AXES = (
    (pygame.CONTROLLER_AXIS_LEFTX, 1),
    (pygame.CONTROLLER_AXIS_LEFTY, -1),
    (pygame.CONTROLLER_AXIS_RIGHTX, 1),
    (pygame.CONTROLLER_AXIS_RIGHTY, -1),
)
_TRIGGERS = (pygame.CONTROLLER_AXIS_TRIGGERLEFT, pygame.CONTROLLER_AXIS_TRIGGERRIGHT)


class Pad(ABC):
    def __init__(self, device: pygame.joystick.JoystickType) -> None:
        self.device, self.name = device, device.get_name()
        self._down: set[str] = set()
        # A button that is down when the pad arrives may be stuck, or lain on. It counts once it has been let go.
        self._seen_released = False

    @abstractmethod
    def _measure(self) -> tuple[list[float], set[str]]:
        """The four stick axes, and the buttons that are down."""

    def read(self, dead_zone: float) -> Input:
        (x, y, x2, y2), down = self._measure()
        pressed, self._down = tuple(sorted(down - self._down)), down
        self._seen_released |= HOLD not in down
        sticks = *without_dead_zone(x, y, dead_zone), *without_dead_zone(x2, y2, dead_zone)
        return Input(*sticks, held=self._seen_released and HOLD in down, pressed=pressed, source=self.name)


class MappedPad(Pad):
    def __init__(self, device: pygame.joystick.JoystickType, index: int) -> None:
        super().__init__(device)
        self._controller = controller.Controller(index)

    def _measure(self) -> tuple[list[float], set[str]]:
        down = {name for button, name in _BUTTONS if self._controller.get_button(button)}
        if max(map(self._controller.get_axis, _TRIGGERS)) > _PULLED * _FULL_SCALE:
            down.add(HOLD)
        return [sign * self._controller.get_axis(axis) / _FULL_SCALE for axis, sign in _STICK_AXES], down


class CalibratedPad(Pad):
    """With an empty calibration it moves nothing, since any of its axes could be a throttle that rests at full."""

    def __init__(self, device: pygame.joystick.JoystickType, calibration: Calibration) -> None:
        super().__init__(device)
        self._calibration = calibration
        if not calibration:
            self.name = "unknown stick: run tandem joystick --calibrate"

    def _measure(self) -> tuple[list[float], set[str]]:
        raw = raw_values(self.device)
        travel = {name: control.travel(raw) for name, control in self._calibration.items()}
        sticks = [travel.pop(name, 0.0) for name in STICKS]
        return sticks, {name for name, share in travel.items() if share > _PULLED}


def open_pad(index: int) -> Pad:
    """A calibration comes first, so that it can mend a wrong mapping."""
    device = pygame.joystick.Joystick(index)
    calibration = load_calibration(device)
    if controller.is_controller(index) and not calibration:
        return MappedPad(device, index)
    return CalibratedPad(device, calibration)
