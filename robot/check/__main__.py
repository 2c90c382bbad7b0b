"""tandem check: what is plugged in, what to mend, and the way to stop robots."""

from __future__ import annotations

import argparse
import contextlib
import os
from collections.abc import Callable

from hw.support.cli import Parser, print_summary, quoted, run_command, say, text_table
from hw.support.errors import Fault, UserError
from hw.support.files import read_document, write_json
from hw.support.settings import Settings
from robot import roster
from robot.backends import BACKEND, EMULATE, TASK
from robot.check import examine, show
from robot.check.examine import UNREACHABLE, Finding
from robot.client import Line, LocalLine
from robot.protocol import UNCONFIRMED
from robot.waiting import all_at_once

HERE = "this machine"
UNNAMED_CALIBRATION = "calibration.json"
MAX_WATCH_S = 3600


def _stop(line: Line, name: str) -> Finding:
    line.stop(f"Stopped until 'tandem check --clear --host {name}'.")
    return Finding(name, "stopped")


_ORDERS = {"stop": _stop, "clear": examine.clear, "beep": examine.beep}


def main() -> int:
    parser = _parser()
    args = parser.parse_args()
    given = parser.given(args)
    task = given.pop(TASK.name, "") if args.host and not args.order else ""
    hosts = _hosts(args, given)
    # Read here, since a mistake in the file is no fault of a robot's.
    runs = {host: _settings_of_task(task, host) for host in hosts} if task else {}

    def visit(host: str, job: Callable[[Line, str], Finding]) -> Finding:
        try:
            with contextlib.closing(_open_line(host, args.key, given)) as line:
                misfits = _misfits(line, runs[host], host) if task else []
                return Finding(host, examine.NEEDS_HELP, misfits) if misfits else job(line, host)
        except (Fault, UserError) as error:
            if args.calibrate:
                raise
            return Finding(host, problems=[str(error)])

    if args.calibrate or args.watch is not None:
        if len(hosts) > 1:
            raise UserError("--calibrate and --watch take one robot at a time. Name it with --host.")
        job = _calibrate if args.calibrate else lambda line, name: _watch(line, name, args.watch)
        findings = [visit(hosts[0], job)]
    else:
        # All at once, so that a robot out of reach never delays a stop.
        findings = all_at_once(lambda host: visit(host, _ORDERS.get(args.order, examine.examine)), hosts)
    return _conclude(args, findings)


def _parser() -> Parser:
    parser = Parser(
        "check",
        "Check robots, or stop them. Without --host or --backend: every deployed robot, or else the brick that is "
        "plugged in. Only --calibrate moves one.",
        (BACKEND, EMULATE, TASK),
    )
    parser.add_argument("--host", metavar="NAME|HOST[:PORT]", nargs="+", action="extend", help="The robots to ask.")
    parser.add_argument("--key", metavar="FILE", help="Their key. Default: each deployed robot's own.")
    one_of = parser.add_mutually_exclusive_group()
    for order, text in (
        ("stop", "Stop them now, and keep them stopped."),
        ("clear", "Let stopped robots be driven again. Starts nothing."),
        ("beep", "Make a brick beep, to tell which it is."),
    ):
        one_of.add_argument("--" + order, dest="order", action="store_const", const=order, help=text)
    one_of.add_argument(
        "--watch", metavar="SECONDS", type=float, nargs="?", const=15.0, help="Show live readings; find dead sensors."
    )
    one_of.add_argument("--calibrate", action="store_true", help="Measure wheels, sensors and timing. It drives.")
    return parser


def _hosts(args: argparse.Namespace, given: Settings) -> list[str]:
    # A stop is held by a server, so it means nothing to a robot that this command would open itself.
    if (given or not roster.names()) and not args.host and args.order not in ("stop", "clear"):
        return [HERE]
    if given:
        say(f"A served robot has its own settings, so these have no effect: {', '.join(sorted(given))}.")
    if args.host:
        return list(dict.fromkeys(args.host))
    names = roster.names()
    if not names:
        raise UserError("No robot is deployed from this computer. Name one with --host, or deploy to one first.")
    return names


def _open_line(host: str, key: str | None, given: Settings) -> Line:
    if host == HERE:
        from robot.guard import Guard
        from robot.open import robot_settings

        return LocalLine(Guard({**robot_settings(given, "ev3"), "real_time": True}))
    from robot.remote import RemoteLine

    return RemoteLine(host, key)


def _settings_of_task(task: str, host: str) -> Settings:
    from robot.open import settings_of_task

    return settings_of_task(task, host)


def _misfits(line: Line, run: Settings, host: str) -> list[str]:
    """Why the robot cannot do that run. If it can, it is read with the run's senses from now on."""
    from robot.open import fit_line

    try:
        fit_line(line, run, host)
    except UserError as error:
        return [str(error)]
    return examine.version_problems(line.status(False))


def _watch(line: Line, name: str, seconds: float) -> Finding:
    from robot.check.watch import watch

    if not 1 <= seconds <= MAX_WATCH_S:
        raise UserError(f"--watch takes 1 to {MAX_WATCH_S} seconds.")
    if line.status(False)["kind"] == "arm":
        raise UserError("--watch is for a rover or another EV3. Leave it out to see an arm's status.")
    return examine.examine(line, name, watch(line, seconds))


def _calibrate(line: Line, name: str) -> Finding:
    from robot.check.bug_report import bug_report
    from robot.check.calibrate import Calibration
    from robot.rover import Client

    if line.status(False)["kind"] != "rover":
        raise UserError(
            "--calibrate is for a rover, whose wheels it drives. Leave it out to see this robot's status. "
            "For a colour sensor, use --watch, and set light_black and light_white."
        )
    robot = Client(line)
    robot.claim()
    calibration = Calibration(robot)
    with bug_report(robot, calibration):
        found = calibration.run()
    entry = roster.find(name)
    path = roster.settings_path(entry.name) if entry else UNNAMED_CALIBRATION
    write_json(path, {**(read_document(path) if os.path.exists(path) else {}), **found})
    say(f"\n{text_table(sorted(found.items()))}\n")
    if entry:
        say(f"For the robot: tandem deploy {entry.name}")
    else:
        say(f"For the robot: {'tandem run --backend ev3' if name == HERE else 'serve it with'} --config {quoted(path)}")
    say(f"For the simulator: tandem run --backend sim --config {quoted(path)}")
    return Finding(name, "calibrated", calibration.problems, readings=found)


def _conclude(args: argparse.Namespace, findings: list[Finding]) -> int:
    missed = [finding for finding in findings if finding.state == UNREACHABLE]
    if args.order or args.calibrate or not (missed or any(finding.backend for finding in findings)):
        text = show.outcomes(findings)
    elif len(findings) > 1:
        text = show.overview(findings)
    else:
        text = "" if missed else show.details(findings[0])
    if text or args.json:
        print_summary(args, {"robots": [finding.as_json() for finding in findings]}, text)
    for finding in missed:
        warning = " is NOT stopped" if args.order == "stop" else ""
        if finding.problems[0].startswith(UNCONFIRMED):
            warning = " may not be stopped"
        say((f"{finding.name}{warning}: " if warning or len(findings) > 1 else "") + finding.problems[0])
    return 2 if missed else int(any(finding.problems for finding in findings))


if __name__ == "__main__":
    run_command(main)
