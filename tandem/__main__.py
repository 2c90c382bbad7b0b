"""tandem: every command, by one name."""

from __future__ import annotations

import importlib
import os
import sys
from typing import NoReturn

# Each command's module, and what it is for.
COMMANDS = {
    "run": ("brain.run", "Let a robot learn. Add --view to watch."),
    "new": ("brain.new", "Copy an example task, learner or robot, to make your own."),
    "sweep": ("brain.sweep", "Run an experiment many times, and compare."),
    "pretrain": ("brain.pretrain", "Find a good table in simulated worlds, to start from."),
    "report": ("brain.report", "Write the report of some runs."),
    "poster": ("brain.poster", "Make a poster of an experiment, to print."),
    "rank": ("brain.rank", "Rank a class's files or runs, on your own task or one test drive."),
    "arena": ("brain.arena", "Draw an arena."),
    "replay": ("brain.console", "Watch a run again, or save it as a film."),
    "teleop": ("brain.teleop", "Drive a robot by hand, and teach it."),
    "deploy": ("deploy", "Put Tandem on EV3 bricks, or fetch their runs."),
    "check": ("robot.check", "Check, calibrate or stop robots."),
    "serve": ("robot.serve", "Let another computer drive this robot."),
    "assist": ("brain.assist", "Train or try an assistant that corrects a pilot."),
    "plan": ("brain.plan", "Plan with noisy sensors."),
    "transfer": ("brain.transfer", "Carry a policy from the simulator to a real robot."),
    "joystick": ("hw.joystick", "Try or calibrate a pad."),
    "motoman": ("hw.motoman", "Talk to a Motoman controller."),
    "xrc": ("sim.xrc", "Emulate a Motoman controller."),
}


def main() -> NoReturn:
    # Under python -m the working folder comes first, where a pupil's robot.py or sim.py would hide our packages.
    if os.path.abspath(sys.path[0]) == os.getcwd() != os.path.dirname(os.path.dirname(os.path.abspath(__file__))):
        del sys.path[0]
    for package in ("brain", "deploy", "hw", "robot", "sim"):  # before a task file's folder joins the path
        importlib.import_module(package)
    from hw.support import cli

    cli.run_command(_dispatch)


def _dispatch() -> int | None:
    from hw.support import VERSION
    from hw.support.cli import text_table
    from hw.support.settings import match

    word = sys.argv.pop(1) if sys.argv[1:] else "help"
    if word == "--version":
        print(f"tandem {VERSION}")
        return 0
    if word in ("help", "-h", "--help"):
        commands = text_table((f"  tandem {name}", purpose) for name, (_, purpose) in COMMANDS.items())
        print(f"Tandem teaches small robots. To see one learn: tandem run --view\n\n{commands}\n\nEach has --help.")
        return 0
    module = importlib.import_module(COMMANDS[match(word, COMMANDS, "command")][0])
    return (importlib.import_module(module.__name__ + ".__main__") if hasattr(module, "__path__") else module).main()


if __name__ == "__main__":
    main()
