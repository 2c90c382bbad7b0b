"""Finds out which axis or button of an unknown stick does what, and keeps that in the configuration folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import pygame
from pygame.joystick import JoystickType

from hw.joystick import ACCEPT, HOLD, PAUSE, STOP
from hw.support.errors import UserError
from hw.support.files import config_folder, read_document, write_json

STICKS = ("x", "y", "x2", "y2")
REQUESTS = {
    HOLD: "Press the button or trigger that you will hold while driving",
    STOP: "Press the button that will stop the robot",
    "y": "Push the stick fully forward",
    "x": "Push the stick fully to the right",
    "y2": "Push a second stick forward, to raise an arm",
    ACCEPT: "Press a button for yes",
    PAUSE: "Press a button for pause",
}
OPTIONAL = ("y2", ACCEPT, PAUSE)
_MOVED, _BACK_AT_REST = 0.6, 0.25


class Control(NamedTuple):
    place: int  # in `raw_values`
    rest: float
    full: float

    def travel(self, raw: Sequence[float] | Mapping[int, float]) -> float:
        return (raw[self.place] - self.rest) / (self.full - self.rest)


Calibration: TypeAlias = dict[str, Control]


def raw_values(device: JoystickType) -> list[float]:
    """Every axis, then every button, then both directions of every hat."""
    values = [device.get_axis(axis) for axis in range(device.get_numaxes())]
    values += [float(device.get_button(button)) for button in range(device.get_numbuttons())]
    return values + [float(value) for hat in range(device.get_numhats()) for value in device.get_hat(hat)]


def raw_changes(device: JoystickType, event: pygame.event.Event) -> dict[int, float]:
    """The new values that one of the device's events reports, by their places in `raw_values`."""
    if event.type == pygame.JOYAXISMOTION:
        return {event.axis: event.value}
    if event.type in (pygame.JOYBUTTONDOWN, pygame.JOYBUTTONUP):
        return {device.get_numaxes() + event.button: float(event.type == pygame.JOYBUTTONDOWN)}
    if event.type == pygame.JOYHATMOTION:
        return dict(enumerate(event.value, device.get_numaxes() + device.get_numbuttons() + 2 * event.hat))
    return {}


def calibrate(sample: Callable[[], list[float]], ask: Callable[[str], None]) -> Calibration:
    """`sample` waits a moment and gives the raw values. Nothing may be touched at the start."""
    rest = sample()
    calibration: Calibration = {}
    for name, request in REQUESTS.items():
        ask(request + (" (or press the stop button to skip this)" if name in OPTIONAL else "") + ", then let go.")
        while name not in calibration:
            control = _next_movement(sample, rest)
            if name in OPTIONAL and control.place == calibration[STOP].place:
                break
            if any(control.place == other.place for other in calibration.values()):
                ask("That one is taken. Use another.")
            else:
                calibration[name] = control
    return calibration


def _next_movement(sample: Callable[[], list[float]], rest: list[float]) -> Control:
    """Waits for a control to be moved and let go. Corrects `rest`, for a trigger that read 0 until first touched."""
    place, seen = None, []
    while True:
        raw = sample()
        if place is None:
            farthest = max(range(len(raw)), key=lambda i: abs(raw[i] - rest[i]))
            if abs(raw[farthest] - rest[farthest]) < _MOVED:
                continue
            place = farthest
        seen.append(raw[place])
        if len(seen) > 30 and max(seen[-30:]) - min(seen[-30:]) < _BACK_AT_REST:
            settled = seen[-1]
            full = max(seen, key=lambda value: abs(value - settled))
            if abs(full - settled) >= _MOVED:
                rest[place] = settled
                return Control(place, settled, full)


def _path_for(device: JoystickType) -> str:
    return os.path.join(config_folder(), "joysticks", device.get_guid() + ".json")


def save_calibration(device: JoystickType, calibration: Calibration) -> str:
    path = _path_for(device)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_json(path, calibration)
    return path


def load_calibration(device: JoystickType) -> Calibration:
    """Empty for a device that was never calibrated."""
    path = _path_for(device)
    if not os.path.exists(path):
        return {}
    try:
        calibration = {name: Control(*values) for name, values in read_document(path).items()}
        if all(abs(control.travel(raw_values(device))) < 10 for control in calibration.values()):
            return calibration
    except (TypeError, IndexError, ZeroDivisionError):
        pass
    raise UserError(f"{path} does not fit this stick. Run: tandem joystick --calibrate")
