"""tandem: every command, by one name."""

from __future__ import annotations

import importlib
import os
import sys
from typing import NoReturn

# Each command's module, and what it is for.
EVERYDAY = {
    "run": ("brain.run", "Let a robot learn. Add --view to watch it, and to teach it."),
    "new": ("brain.new", "Copy an example task, learner or robot, to make your own."),
    "teleop": ("brain.teleop", "Drive a robot by hand, as a lesson."),
    "check": ("robot.check", "Check, calibrate or stop robots."),
    "pretrain": ("brain.pretrain", "Find a good table in simulated worlds, to start from."),
    "sweep": ("brain.sweep", "Run an experiment many times, and compare."),
    "report": ("brain.report", "Write the report of some runs."),
    "poster": ("brain.poster", "Make a poster of an experiment, to print."),
    "replay": ("brain.console", "Watch a run again, or save it as a film."),
    "rank": ("brain.rank", "Rank a class's files or runs, on your own task or one test drive."),
}
SETTING_UP = {
    "settings": ("brain.lookup", "Look up a setting."),
    "arena": ("brain.arena", "Draw an arena."),
    "deploy": ("deploy", "Put Tandem on EV3 bricks that run ev3dev, or fetch their runs."),
    "serve": ("robot.serve", "Let another computer drive this robot."),
    "joystick": ("hw.joystick", "Try or calibrate a pad."),
}
RESEARCH = {
    "assist": ("brain.assist", "Train or try an assistant that corrects a pilot."),
    "plan": ("brain.plan", "Plan with noisy sensors."),
    "transfer": ("brain.transfer", "Carry a policy from the simulator to a real robot."),
    "motoman": ("hw.motoman", "Talk to a Motoman controller."),
    "xrc": ("sim.xrc", "Emulate a Motoman controller."),
}
COMMANDS = EVERYDAY | SETTING_UP | RESEARCH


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
    from hw.support.settings import match

    word = sys.argv.pop(1) if sys.argv[1:] else "help"
    if word == "--version":
        print(f"tandem {VERSION}")
        return 0
    if word in ("help", "-h", "--help"):
        print("Tandem teaches small robots. To see one learn: tandem run --view")
        for heading, commands in (("Every day", EVERYDAY), ("Setting up", SETTING_UP), ("Research", RESEARCH)):
            print(f"\n{heading}:")
            for name, (_, purpose) in commands.items():
                print(f"  tandem {name:9} {purpose}")
        print("\nEach has --help.")
        return 0
    module = importlib.import_module(COMMANDS[match(word, COMMANDS, "command")][0])
    return (importlib.import_module(module.__name__ + ".__main__") if hasattr(module, "__path__") else module).main()


if __name__ == "__main__":
    main()
