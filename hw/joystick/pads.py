"""One plugged-in device, read through SDL's controller mapping or through its saved calibration."""

from __future__ import annotations

from abc import ABC, abstractmethod

import pygame
from pygame._sdl2 import controller

from hw import joystick as names
from hw.joystick import HOLD, STOP, Input, without_dead_zone
from hw.joystick.calibration import STICKS, Calibration, load_calibration, raw_changes, raw_values

_FULL_SCALE = 32767
_PULLED = 0.75  # some triggers read half way at rest, for good or until they are first moved
_STOP_BUTTON = pygame.CONTROLLER_BUTTON_B
_BUTTONS = (
    (pygame.CONTROLLER_BUTTON_LEFTSHOULDER, HOLD),
    (pygame.CONTROLLER_BUTTON_RIGHTSHOULDER, HOLD),
    (pygame.CONTROLLER_BUTTON_A, names.ACCEPT),
    (_STOP_BUTTON, STOP),
    (pygame.CONTROLLER_BUTTON_X, names.STEP),
    (pygame.CONTROLLER_BUTTON_Y, names.PICK),
    (pygame.CONTROLLER_BUTTON_START, names.PAUSE),
    (pygame.CONTROLLER_BUTTON_BACK, names.BACK),
    (pygame.CONTROLLER_BUTTON_DPAD_UP, names.UP),
    (pygame.CONTROLLER_BUTTON_DPAD_UP, names.FASTER),
    (pygame.CONTROLLER_BUTTON_DPAD_DOWN, names.DOWN),
    (pygame.CONTROLLER_BUTTON_DPAD_DOWN, names.SLOWER),
    (pygame.CONTROLLER_BUTTON_DPAD_LEFT, names.LEFT),
    (pygame.CONTROLLER_BUTTON_DPAD_LEFT, names.BAD),
    (pygame.CONTROLLER_BUTTON_DPAD_RIGHT, names.RIGHT),
    (pygame.CONTROLLER_BUTTON_DPAD_RIGHT, names.GOOD),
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
        self.pressed: set[str] = set()  # since the last read
        self._down: set[str] = set()
        # A button that is down when the pad arrives may be stuck, or lain on. It counts once it has been let go.
        self._seen_released = False

    @abstractmethod
    def _measure(self) -> tuple[list[float], set[str]]:
        """The four stick axes, and the buttons that are down."""

    @abstractmethod
    def _is_stop_down(self, event: pygame.event.Event) -> bool | None:
        """None if the event is not about the stop button."""

    def handle(self, event: pygame.event.Event) -> None:
        """Catches a tap of the stop button between two reads. No other counts late: an old yes could start a robot."""
        if (is_down := self._is_stop_down(event)) is not None:
            self._note(self._down | {STOP} if is_down else self._down - {STOP})

    def read(self, dead_zone: float) -> Input:
        (x, y, x2, y2), down = self._measure()
        self._note(down)
        pressed, self.pressed = tuple(sorted(self.pressed)), set()
        self._seen_released |= HOLD not in down
        sticks = *without_dead_zone(x, y, dead_zone), *without_dead_zone(x2, y2, dead_zone)
        return Input(*sticks, held=self._seen_released and HOLD in down, pressed=pressed, source=self.name)

    def _note(self, down: set[str]) -> None:
        self.pressed |= down - self._down
        self._down = down


class MappedPad(Pad):
    def __init__(self, device: pygame.joystick.JoystickType, index: int) -> None:
        super().__init__(device)
        self._controller = controller.Controller(index)

    def _measure(self) -> tuple[list[float], set[str]]:
        down = {name for button, name in _BUTTONS if self._controller.get_button(button)}
        if max(map(self._controller.get_axis, _TRIGGERS)) > _PULLED * _FULL_SCALE:
            down.add(HOLD)
        return [sign * self._controller.get_axis(axis) / _FULL_SCALE for axis, sign in _STICK_AXES], down

    def _is_stop_down(self, event: pygame.event.Event) -> bool | None:
        if event.type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP) and event.button == _STOP_BUTTON:
            return event.type == pygame.CONTROLLERBUTTONDOWN
        return None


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

    def _is_stop_down(self, event: pygame.event.Event) -> bool | None:
        stop, changes = self._calibration.get(STOP), raw_changes(self.device, event)
        return stop.travel(changes) > _PULLED if stop and stop.place in changes else None


def open_pad(index: int) -> Pad:
    """A calibration comes first, so that it can mend a wrong mapping."""
    device = pygame.joystick.Joystick(index)
    calibration = load_calibration(device)
    if controller.is_controller(index) and not calibration:
        return MappedPad(device, index)
    return CalibratedPad(device, calibration)
