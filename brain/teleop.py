"""tandem teleop: drive a rover, or jog an arm, with a pad or the keyboard."""

from __future__ import annotations

import math
import os

from brain.console.demonstration import lesson_settings
from brain.console.mappings import TeleopConfig
from brain.core.settings import TASK, RunConfig, RunSettings
from brain.session import adopt_robot_settings
from brain.store import folder as folders
from brain.tasks import run_settings, with_deployed
from brain.tasks.catalogue import task_of
from brain.tasks.effects import name_those_without_effect, without_effect
from brain.teaching import TeachingConfig
from hw.support.cli import Parser, print_summary, quoted, run_command
from hw.support.config import fill, names_in, settings_in
from hw.support.errors import UserError
from hw.support.files import write_json
from hw.support.settings import SEED, Settings, pick, resolve
from robot.backends import BACKEND, EMULATE, kind_of
from robot.open import add_host_options, open_robot

SETTINGS = settings_in(TeleopConfig)
_BY_KEYS = "To drive it step by step, use tandem run --view --set teaching=lesson."


def main() -> None:
    parser = Parser(
        "teleop",
        "Drive a rover or jog an arm by hand, and save the session. --task shake picks the simulated arm.",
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
    if args.assist is not None and kind_of(settings) != "rover":
        raise UserError("--assist helps with a rover. Leave it out for the arm.")
    folders.require_unused(args.out)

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
        run = fill(RunConfig, settings)
        robot.reset(run.seed)
        # The console's own settings stay apart, so that brain.run accepts this settings.json as its --config.
        own = pick(settings, SETTINGS)
        shared = settings | {}
        for name in own:
            del shared[name]
        folder = folders.create_folder(args.out, "teleop", shared, {"host": args.host, "assist": args.assist, **own})
        summary = Teleop(window, robot, settings, folder, assistant).run(args.seconds)
    write_json(os.path.join(folder, "summary.json"), summary)
    text = f"Drove for {summary['driven_s']:.0f} s. Saved in {folder}"
    if summary.get("steps"):
        options = {"--policy": folder, "--task": args.task, "--host": args.host}
        given = " ".join(f"{option} {quoted(value)}" for option, value in options.items() if value)
        text += f"\nYou taught it {summary['steps']} steps. To let it go on: tandem run --view {given}"
    print_summary(args, {**summary, "folder": folder}, text)
    if run.report:
        from brain.report import report_after_work

        report_after_work(folder)


def session_settings(given: Settings, host: str | None = None) -> RunSettings:
    """The console's settings and a run's: one file then serves both, and the task says what the driving teaches."""
    own = resolve(SETTINGS, pick(given, SETTINGS))
    rest = {name: value for name, value in with_deployed(given, host).items() if name not in own}
    settings = run_settings(rest, "ev3" if host else "sim")
    if kind_of(settings) == "motors":
        raise UserError(f"Only a rover or an arm can be driven with a stick. {_BY_KEYS}")
    if fill(RunConfig, settings).task == "dock":
        raise UserError(
            "Driving by hand cannot teach dock. For the docking arena, give --set arena=pen instead of --task."
        )
    if kind_of(settings) == "arm" and fill(RunConfig, settings).task != "shake":
        raise UserError(f"Jogging cannot teach an arm's steps. {_BY_KEYS}")
    if kind_of(settings) == "rover" and task_of(settings).has_manoeuvres:
        raise UserError(f"Smooth driving cannot teach actions that are distances or angles. {_BY_KEYS}")
    return settings | own


def _without_effect(settings: RunSettings) -> dict[str, str]:
    of_a_run = ["steps", "episodes", "frozen", "advisor", *[name for name in settings if name.startswith("epsilon_")]]
    of_a_run += names_in(TeachingConfig) if kind_of(settings) == "rover" else ["learner"]
    unused = without_effect(lesson_settings(settings) if kind_of(settings) == "rover" else settings)
    return {**unused, **dict.fromkeys(of_a_run, "while you drive")}


if __name__ == "__main__":
    run_command(main)
