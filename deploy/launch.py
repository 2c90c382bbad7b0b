"""What the launchers learn, resume and demo run on the brick: a run with its score on the screen."""

from __future__ import annotations

import os
import sys

from brain.core.settings import TASK, UserFiles
from brain.session import Outcome, resume_run, start_run
from brain.store import q_table
from brain.tasks import run_settings
from brain.tasks.catalogue import spec_named
from brain.tasks.request import DEPLOYED, SOURCES
from deploy.screen import Screen
from hw.support.cli import run_command
from hw.support.errors import Fault, Stopped, UserError
from hw.support.files import read_document, read_text
from hw.support.settings import Settings
from robot.client import LocalLine, Robot
from robot.keys import read_key
from robot.latch import Latch
from robot.server import EVERYWHERE, LOOPBACK, Server


def demonstration(given: Settings, policy: str) -> Settings:
    """The settings that drive a robot by the table in `policy`, whose own states and motions outrank the robot's."""
    of_the_table = spec_named(given.get("task", TASK.default), UserFiles(given.get(SOURCES))).table_settings
    deployed = {name: value for name, value in given.items() if name in of_the_table}
    rest = {name: value for name, value in given.items() if name not in of_the_table}
    return {**rest, DEPLOYED: deployed, "policy": policy, "frozen": True}


def main() -> int:
    launcher, version, runs, latch_path = sys.argv[1:]
    screen = Screen(lambda robot: _listen_for_stops(robot, version, latch_path))
    try:
        _require_cleared(latch_path, screen)
        outcome = _run(launcher, os.path.abspath(version), runs, screen)
    except (UserError, Fault) as error:
        screen.leave_up(str(error))
        return 2
    except OSError as error:
        screen.leave_up(f"Cannot save the run: {error.strerror}.")
        return 2
    if isinstance(outcome.cut_short_by, KeyboardInterrupt):
        return 130  # another program wants the motors
    if isinstance(outcome.cut_short_by, Stopped):  # its own words may hold a command, for which there is no room
        screen.leave_up("Stopped. The run is saved.", outcome.trial)
        return 2
    trouble = getattr(outcome.cut_short_by, "strerror", outcome.cut_short_by)
    screen.leave_up(f"Ended: {trouble}" if trouble else "Finished.", outcome.trial)
    return 2 if trouble else 0


def _require_cleared(latch_path: str, screen: Screen) -> None:
    latch = Latch()
    latch.keep_in(latch_path)
    if latch.stop_reason:
        if not screen.leave_up("This brick was stopped. Centre clears the stop and starts. Back leaves it stopped."):
            raise Stopped(latch.stop_reason)
        latch.clear()


def _listen_for_stops(robot: Robot, version: str, latch_path: str) -> None:
    """On the server's port and with its key, so that a laptop reaches this brick as it does any other."""
    assert isinstance(robot.line, LocalLine)
    guard, robot.line.caller_name = robot.line.guard, "The brick itself"
    guard.latch.keep_in(latch_path)
    key, port = read_key(os.path.join(version, "key")), int(read_text(os.path.join(version, "port")))
    Server(guard, key, EVERYWHERE if robot.real else LOOPBACK, port).serve_beside_a_run()


def _run(launcher: str, version: str, runs: str, screen: Screen) -> Outcome:
    given = read_document(os.path.join(version, "settings.json"))
    if SOURCES in given:
        given.update(read_document(os.path.join(version, "sources.json")))
    if launcher == "resume":
        return resume_run(screen.announce(_last_learned(runs)), {}, operator=screen)
    if launcher == "demo":
        deployed = os.path.join(version, "table")
        given = demonstration(given, deployed if os.path.isdir(deployed) else _last_learned(runs))
    # Runs are numbered, because a brick without a network does not know the date.
    number = max([0] + [number for number, _ in _numbered(runs)]) + 1
    folder = screen.announce(os.path.join(runs, f"{number:03d}-{launcher}"))
    return start_run(run_settings(given, "ev3"), folder, operator=screen, quiet=True)


def _numbered(runs: str) -> list[tuple[int, str]]:
    os.makedirs(runs, exist_ok=True)
    return sorted(
        (int(name.partition("-")[0]), name) for name in os.listdir(runs) if name.partition("-")[0].isdecimal()
    )


def _last_learned(runs: str) -> str:
    folders = [os.path.join(runs, name) for _, name in _numbered(runs) if name.endswith("-learn")]
    learned = [folder for folder in folders if os.path.exists(os.path.join(folder, q_table.FILE))]
    if not learned:
        raise UserError("This brick has not learned anything yet. Choose learn first.")
    return learned[-1]


if __name__ == "__main__":
    run_command(main)
