"""tandem deploy: puts Tandem on bricks, fetches their runs, or takes it off again."""

from __future__ import annotations

import argparse
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brain.core.settings import LEARNER, STEPS, TASK
from deploy.targets import Target, targets_of
from hw.support.cli import Parser, print_summary, run_command, say
from hw.support.errors import UserError
from hw.support.settings import Settings
from robot import roster
from robot.backends import EMULATE
from robot.waiting import all_at_once

if TYPE_CHECKING:
    from deploy.install import Done


def main() -> int:
    parser = _parser()
    args = parser.parse_args()
    given = parser.given(args)
    changes = given or args.policy or args.new_key or args.reset_settings or (args.port, args.boot) != (None, None)
    if changes and (args.bundle or args.fetch or args.remove or args.join):
        parser.error("settings, --policy, --port, --boot, --new-key and --reset-settings only go with a deployment")
    if args.out and not args.fetch:
        parser.error("--out only goes with --fetch")
    if args.port is not None and not 0 <= args.port < 65536:
        parser.error("--port must be from 0 to 65535")
    if [bool(args.bricks), args.all, bool(args.bundle)].count(True) != 1:
        parser.error("give either bricks, such as robot@ev3dev.local, or --all, or --bundle DIR")
    if args.bundle:
        from deploy.bundle import write_bundle

        files = write_bundle(Path(args.bundle))
        print_summary(args, {"bundle": args.bundle, "files": len(files)}, f"Wrote {len(files)} files to {args.bundle}")
        return 0
    words = args.bricks or roster.names()
    if not words:
        raise UserError("No robot is deployed from this computer yet. Give a login such as robot@ev3dev.local.")
    return _visit_all(args, words, _job(args, given))


def _parser() -> Parser:
    shortcuts = EMULATE, TASK, LEARNER, STEPS
    parser = Parser("deploy", "Put Tandem on EV3 bricks over ssh, and start their servers.", shortcuts)
    parser.add_argument(
        "bricks", metavar="BRICK", nargs="*", help="USER@HOST[:SSH_PORT], NAME=USER@HOST, or a name given before."
    )
    parser.add_argument("--all", action="store_true", help="Every brick that was deployed from this computer.")
    parser.add_argument("--policy", metavar="DIR", help="Send this run's table, for the launcher 'demo'.")
    parser.add_argument("--boot", action=argparse.BooleanOptionalAction, help="Start the server when the brick starts.")
    parser.add_argument("--port", metavar="N", type=int, help="The server's port. 0 picks a free one.")
    parser.add_argument("--new-key", action="store_true", help="Replace the key, which locks out other computers.")
    parser.add_argument("--reset-settings", action="store_true", help="Drop the brick's settings and calibration.")
    parser.add_argument("--ssh-config", "-F", metavar="FILE", help="Instead of your usual ssh configuration.")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--join", action="store_true", help="Only get the key of a brick that has Tandem already.")
    instead.add_argument("--fetch", action="store_true", help="Only copy the bricks' runs to this computer.")
    instead.add_argument("--remove", action="store_true", help="Take Tandem off the bricks. Their runs stay.")
    instead.add_argument("--bundle", metavar="DIR", help="Only write the tree that a stock brick runs.")
    parser.add_argument("--out", metavar="DIR", help="Where --fetch puts a folder for each brick. Default: runs.")
    return parser


def _job(args: argparse.Namespace, given: Settings) -> Callable[[Target], Done]:
    from deploy.bundle import bundle_files
    from deploy.fetch import fetch
    from deploy.install import Wishes, install, join, remove
    from deploy.ssh import Ssh

    ssh = Ssh(args.ssh_config)
    if args.fetch:
        return lambda target: fetch(ssh, target, Path(args.out or "runs"))
    if args.join:
        return lambda target: join(ssh, target)
    if args.remove:
        return lambda target: remove(ssh, target)
    bundle, wishes = bundle_files(), Wishes(given, args.policy, args.port, args.boot, args.new_key, args.reset_settings)
    return lambda target: install(ssh, target, bundle, wishes)


def _visit_all(args: argparse.Namespace, words: list[str], job: Callable[[Target], Done]) -> int:
    def visit(target: Target) -> dict[str, Any]:
        try:
            done = job(target)
        except (UserError, OSError) as error:
            with one_at_a_time:
                say(f"{target.name}: {error}")
            return {"name": target.name, "ok": False, "problems": [str(error)]}
        if not args.json:
            with one_at_a_time:
                print(f"{target.name}: {done.text}", flush=True)
        return {"name": target.name, "ok": True, "problems": [], **done.facts}

    targets, one_at_a_time = targets_of(words), threading.Lock()
    if sys.stderr.isatty() and not (args.fetch or args.remove or args.join):
        say("Deploying. A brick needs a minute or two the first time.")
    robots = all_at_once(visit, targets)
    if args.json:
        print_summary(args, {"robots": robots}, "")
    return 0 if all(robot["ok"] for robot in robots) else 2


if __name__ == "__main__":
    run_command(main)
