"""tandem joystick: shows what Tandem reads from a pad, or calibrates a stick that SDL does not know."""

from __future__ import annotations

import argparse
import contextlib
import sys
import time

from hw.joystick import Input
from hw.support.cli import Parser, print_summary, run_command, say
from hw.support.errors import UserError

_SAMPLE_S = 0.01


def main() -> None:
    parser = Parser("joystick", "Show what Tandem reads from the pad, until Ctrl-C.")
    parser.add_argument("--calibrate", action="store_true", help="Teach Tandem the axes and buttons of a stick.")
    args = parser.parse_args()

    import pygame

    from hw.joystick.driver import start_sdl

    start_sdl()
    if not pygame.joystick.get_count():
        raise UserError("No pad is plugged in. Plug one in, or use the keyboard in the console's window.")
    if args.calibrate and pygame.joystick.get_count() > 1:
        raise UserError("Several pads are plugged in. Leave only the one to calibrate.")
    (_calibrate if args.calibrate else _show)(args)


def _show(args: argparse.Namespace) -> None:
    from hw.joystick.driver import PygameJoystick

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
    import pygame

    from hw.joystick.calibration import calibrate, raw_values, save_calibration

    device = pygame.joystick.Joystick(0)

    def sample() -> list[float]:
        time.sleep(_SAMPLE_S)
        if any(event.type == pygame.JOYDEVICEREMOVED for event in pygame.event.get()):
            raise UserError("The stick was unplugged. Plug it in and start again.")
        return raw_values(device)

    path = save_calibration(device, calibrate(sample, say))
    print_summary(args, {"name": device.get_name(), "file": path}, f"Saved in {path}")


if __name__ == "__main__":
    run_command(main)
