"""tandem joystick: shows what Tandem reads from a pad, or calibrates a stick that SDL does not know."""

from __future__ import annotations

import argparse
import contextlib
import sys
import time
from collections.abc import Collection

import pygame
from pygame.joystick import JoystickType

from hw.joystick import Input
from hw.joystick.calibration import calibrate, raw_values, save_calibration
from hw.joystick.driver import PygameJoystick, start_sdl
from hw.support.cli import Parser, print_summary, run_command, say
from hw.support.errors import UserError

_SAMPLE_S = 0.01


def main() -> None:
    parser = Parser("joystick", "Show what Tandem reads from the pad, until Ctrl-C.")
    parser.add_argument("--calibrate", action="store_true", help="Teach Tandem the axes and buttons of a stick.")
    args = parser.parse_args()

    start_sdl()
    if not pygame.joystick.get_count():
        raise UserError("No pad is plugged in. Plug one in, or use the keyboard in the console's window.")
    (_calibrate if args.calibrate else _show)(args)


def _show(args: argparse.Namespace) -> None:
    joystick = PygameJoystick()
    with contextlib.suppress(KeyboardInterrupt):
        while sys.stdout.isatty() and not args.json:
            now = joystick.read()
            print("\r" + _in_words(now), end="\n" if now.pressed else "", flush=True)
            time.sleep(_SAMPLE_S)
    now = joystick.read()
    print_summary(args, now._asdict(), _in_words(now))


def _in_words(now: Input) -> str:
    sticks = f"left {now.x:+.2f} {now.y:+.2f}  right {now.x2:+.2f} {now.y2:+.2f}"
    return f"{now.source:24}  {sticks}  {'HELD' if now.held else 'not held':8}  {' '.join(now.pressed)}"


def _calibrate(args: argparse.Namespace) -> None:
    device = _chosen_device()

    def sample() -> list[float]:
        _next_events([device.get_instance_id()])
        return raw_values(device)

    path = save_calibration(device, calibrate(sample, say))
    print_summary(args, {"name": device.get_name(), "file": path}, f"Saved in {path}")


def _chosen_device() -> JoystickType:
    """A driver may list a device that cannot be unplugged, under the same name too, so the person's hand chooses."""
    listed = [pygame.joystick.Joystick(index) for index in range(pygame.joystick.get_count())]
    if len(listed) == 1:
        return listed[0]
    devices = {device.get_instance_id(): device for device in listed}
    say("Several devices are listed. Press any button on the one to calibrate, then let go.")
    while True:
        for event in _next_events(devices):
            if event.type == pygame.JOYBUTTONUP and event.instance_id in devices:
                say(f"Calibrating {devices[event.instance_id].get_name()}.")
                return devices[event.instance_id]


def _next_events(needed: Collection[int]) -> list[pygame.event.Event]:
    """Waits a moment. `needed` are the devices that must stay plugged in."""
    time.sleep(_SAMPLE_S)
    events = pygame.event.get()
    if any(event.type == pygame.JOYDEVICEREMOVED and event.instance_id in needed for event in events):
        raise UserError("The stick was unplugged. Plug it in and start again.")
    return events


if __name__ == "__main__":
    run_command(main)
