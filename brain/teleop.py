"""python -m brain.teleop: drive a rover, or jog an arm, with a pad or the keyboard."""

from __future__ import annotations

import importlib
import math
import os

from brain import avoid, console
from brain import folder as folders
from brain.tasks import REPORT, run_settings
from hw.support.cli import Parser, print_summary, run_command
from hw.support.errors import UserError
from hw.support.files import write_json
from hw.support.settings import SEED, Setting, Settings, pick, resolve
from robot.backends import BACKEND, EMULATE, KIND_OF_TASK, TASK, backend_and_task
from robot.open import add_host_options, open_robot, robot_settings
from robot.roster import saved_settings

SETTINGS = (
    *console.SETTINGS,
    Setting("jog_speed_mm_s", 50.0, "How fast a full push of the stick jogs the arm.", 5, 200),
)


def main() -> None:
    parser = Parser(
        "brain.teleop",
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
    if args.assist is not None and settings["task"] != "avoid":
        raise UserError("--assist helps with a rover. Leave it out for the arm.")
    folders.require_unused(args.out)

    from brain.console.teleop import Teleop
    from brain.console.window import Window

    with Window("drive it", settings["dead_zone"]) as window, open_robot(settings, args.host, args.key) as robot:
        settings = _as_served(settings, robot.settings)
        assistant = None
        if args.assist is not None:
            assistant = importlib.import_module("brain.assist.teleop").open_filter(args.assist or None, settings)
        robot.reset(settings["seed"])
        # The console's own settings stay apart, so that brain.run accepts this settings.json as its --config.
        own = pick(settings, SETTINGS)
        shared = {name: value for name, value in settings.items() if name not in own}
        folder = folders.create_folder(args.out, "teleop", shared, {"host": args.host, "assist": args.assist, **own})
        summary = Teleop(window, robot, settings, folder, assistant).run(args.seconds)
    write_json(os.path.join(folder, "summary.json"), summary)
    text = f"Drove for {summary['driven_s']:.0f} s. Saved in {folder}"
    if summary.get("steps"):
        text += f"\nYou taught it {summary['steps']} steps. To let it go on: python -m brain.run --policy {folder}"
    print_summary(args, {**summary, "folder": folder}, text)
    if settings["report"]:
        from brain.report import write_report

        write_report([folder])


def session_settings(given: Settings, host: str | None = None) -> Settings:
    """A rover's are those of `avoid`, which says what the driving teaches."""
    given = {**pick(saved_settings(host), avoid.SETTINGS), **given} if host else given
    chosen = backend_and_task(given, "ev3" if host else "sim")
    own = resolve([*SETTINGS, REPORT], pick(given, [*SETTINGS, REPORT]))
    rest = {**{name: value for name, value in given.items() if name not in own}, **chosen}
    if KIND_OF_TASK[chosen["task"]] == "arm":
        return {**robot_settings(rest), **own}
    return {**run_settings({**rest, "task": "avoid"}), **own}


def _as_served(settings: Settings, served: Settings) -> Settings:
    return folders.with_seed(
        {**settings, **served, "seed": served["seed"] if settings["seed"] is None else settings["seed"]}
    )


if __name__ == "__main__":
    run_command(main)
