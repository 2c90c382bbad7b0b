"""tandem teleop: drive a robot by hand, with a pad or the keyboard."""

from __future__ import annotations

import argparse
import math
import os
from typing import Any, TypeAlias

from brain.console.demonstration import lesson_settings
from brain.console.mappings import TeleopConfig
from brain.core.settings import TASK, RunSettings
from brain.session import adopt_robot_settings, start_run
from brain.store import folder as folders
from brain.tasks import run_settings, with_deployed
from brain.tasks.catalogue import task_of
from brain.tasks.effects import name_those_without_effect, without_effect
from brain.teaching import LESSON, TeachingConfig
from hw.support.cli import Parser, print_summary, quoted, run_command, say
from hw.support.config import fill, names_in, settings_in
from hw.support.errors import UserError
from hw.support.files import write_json
from hw.support.settings import SEED, Settings, pick, resolve
from robot.backends import BACKEND, EMULATE, kind_of
from robot.open import add_host_options, open_robot

SETTINGS = settings_in(TeleopConfig)
Session: TypeAlias = tuple[str, dict[str, Any], str]  # its folder, its summary, and that in words


def main() -> None:
    parser = Parser(
        "teleop",
        "Drive a robot by hand, and save what that teaches. --task shake jogs the simulated arm.",
        (BACKEND, EMULATE, TASK, SEED),
    )
    add_host_options(parser)
    parser.add_argument("--out", metavar="DIR", help="The session's folder. Default: runs/<date-time>.")
    parser.add_argument("--assist", metavar="DIR", nargs="?", const="", help="Let an assistant correct the driving.")
    parser.add_argument("--seconds", metavar="N", type=float, default=math.inf, help="End after this long.")
    args = parser.parse_args()
    if not args.seconds > 0:
        raise UserError("--seconds must be more than 0.")
    settings = session_settings(parser.given(args), args.host)
    in_steps = _is_driven_in_steps(settings)
    if args.assist is not None and (in_steps or kind_of(settings) != "rover"):
        raise UserError("--assist helps with a rover that is driven smoothly. Leave it out for this task.")
    folders.require_unused(args.out)
    folder, summary, text = (_drive_in_steps if in_steps else _drive_smoothly)(args, settings)
    if summary.get("steps"):
        options = {"--policy": folder, "--task": args.task, "--host": args.host}
        given = " ".join(f"{option} {quoted(value)}" for option, value in options.items() if value)
        text += f"\nYou taught it {summary['steps']} steps. To let it go on: tandem run --view {given}"
    print_summary(args, {**summary, "folder": folder}, text)
    if settings.run.report:
        from brain.report import report_after_work

        report_after_work(folder)


def _drive_smoothly(args: argparse.Namespace, settings: RunSettings) -> Session:
    from brain.console.teleop import Teleop
    from brain.console.window import Window

    with (
        Window("drive it", fill(TeleopConfig, settings).dead_zone) as window,
        open_robot(settings, args.host, args.key) as robot,
    ):
        settings = adopt_robot_settings(settings, robot)
        assistant = None
        if args.assist is not None:
            from brain.assist.teleop import open_filter

            assistant = open_filter(args.assist, settings)
        name_those_without_effect(settings, _without_effect(settings))
        robot.reset(settings.run.seed)
        origin = {"host": args.host, "assist": args.assist, **pick(settings, SETTINGS)}
        folder = folders.create_folder(args.out, "teleop", _without_own(settings), origin)
        summary = Teleop(window, robot, settings, folder, assistant).run(args.seconds)
    write_json(os.path.join(folder, "summary.json"), summary)
    return folder, summary, f"Drove for {summary['driven_s']:.0f} s. Saved in {folder}"


def _drive_in_steps(args: argparse.Namespace, settings: RunSettings) -> Session:
    """A run in which the person chooses every action, so all of a run's safety rules hold."""
    from brain.console.view import open_view

    if args.seconds < math.inf:
        raise UserError("This task is driven step by step. In place of --seconds, give --set steps=N.")
    unused = [*names_in(TeleopConfig), "teacher", "teaching", "frozen"]
    name_those_without_effect(settings, dict.fromkeys(unused, "while you drive step by step"))
    lesson = _without_own(lesson_settings(settings)) | {"teaching": LESSON}
    outcome = start_run(lesson, args.out, args.host, args.key, open_view())
    if outcome.cut_short_by and not isinstance(outcome.cut_short_by, KeyboardInterrupt):  # which closing the window is
        say(f"The lesson so far is saved in {outcome.folder}")
        raise outcome.cut_short_by
    return outcome.folder, outcome.summary, f"Saved in {outcome.folder}"


def session_settings(given: Settings, host: str | None = None) -> RunSettings:
    """The console's settings and a run's: one file then serves both, and the task says what the driving teaches."""
    own = resolve(SETTINGS, pick(given, SETTINGS))
    rest = {name: value for name, value in with_deployed(given, host).items() if name not in own}
    settings = run_settings(rest, "ev3" if host else "sim")
    if settings.run.task == "dock":
        raise UserError(
            "Driving by hand cannot teach dock. For the docking arena, give --set arena=pen instead of --task."
        )
    return settings | own


def _is_driven_in_steps(settings: RunSettings) -> bool:
    """Only a rover's speeds and a bag's swings can be told from smooth motion."""
    return settings.run.task != "shake" and (kind_of(settings) != "rover" or task_of(settings).has_manoeuvres)


def _without_own(settings: RunSettings) -> RunSettings:
    """Without the console's settings, so that `tandem run` accepts the folder's settings.json as its --config."""
    shared = settings | {}
    for setting in SETTINGS:
        del shared[setting.name]
    return shared


def _without_effect(settings: RunSettings) -> dict[str, str]:
    of_a_run = ["steps", "episodes", "frozen", "advisor", *[name for name in settings if name.startswith("epsilon_")]]
    of_a_run += names_in(TeachingConfig) if kind_of(settings) == "rover" else ["learner"]
    unused = without_effect(lesson_settings(settings) if kind_of(settings) == "rover" else settings)
    return {**unused, **dict.fromkeys(of_a_run, "while you drive")}


if __name__ == "__main__":
    run_command(main)
