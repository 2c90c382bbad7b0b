"""tandem run: one run of learning, on the robot, across the network or in the simulator."""

from __future__ import annotations

import argparse

from brain.advice.coach import ADVISOR, CoachConfig
from brain.core.settings import EPISODES, FROZEN, LEARNER, POLICY, STEPS, TASK
from brain.engine.trial import TaskTrial
from brain.runs.operator import Operator
from brain.session import Outcome, dry_run, resume_run, start_run
from brain.store.folder import read_record
from brain.tasks import run_settings, with_deployed
from brain.teaching import TEACHER, TeachingConfig
from hw.support.cli import Parser, print_summary, quoted, run_command, say
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import SEED, Settings
from robot.backends import BACKEND, EMULATE
from robot.open import add_host_options

SHORTCUTS = (BACKEND, EMULATE, TASK, LEARNER, STEPS, EPISODES, SEED, ADVISOR, TEACHER, POLICY, FROZEN)


def main() -> int:
    parser = Parser("run", "Let a robot learn, and save the run in a folder.", SHORTCUTS)
    add_host_options(parser)
    parser.add_argument("--out", metavar="DIR", help="The run folder. Default: runs/<date-time>.")
    parser.add_argument("--resume", metavar="DIR", help="Go on with a run; --steps or --episodes can lengthen it.")
    parser.add_argument("--view", action="store_true", help="Watch the run, and take part, in a window.")
    parser.add_argument("--dry-run", action="store_true", help="Show what the robot would be sent first; move nothing.")
    args = parser.parse_args()
    given = parser.given(args)
    if args.resume:
        if args.dry_run or args.out or set(given) - {"steps", "episodes"}:
            raise UserError("A resumed run keeps its folder and settings. To change them, start anew with --policy.")
        operator = operator_for(read_record(args.resume), args.view)
        return conclude(args, resume_run(args.resume, given, args.host, args.key, operator))
    settings = run_settings(with_deployed(given, args.host), "ev3" if args.host else "sim")
    if args.dry_run:
        preview = dry_run(settings, args.host, args.key)
        print_summary(args, {"preview": preview}, preview)
        return 0
    return conclude(args, start_run(settings, args.out, args.host, args.key, operator_for(settings, args.view)))


def operator_for(settings: Settings, view: bool = False) -> Operator:
    if view or fill(CoachConfig, settings).advisor == "console" or fill(TeachingConfig, settings).needs_a_person:
        from brain.console.view import open_view

        return open_view()
    return Operator()


def conclude(args: argparse.Namespace, outcome: Outcome) -> int:
    """Shows a run's results, writes its report, and returns the exit status."""
    folder, trouble = outcome.folder, outcome.cut_short_by
    summary, parts = outcome.summary, [outcome.trial.describe()]
    try:
        from brain.engine.standard_drive import in_words, with_test_drive
        from brain.report import report_after_work
    except ImportError:  # the brick's bundle has no test drive and no reports
        on_laptop = False
    else:
        on_laptop = True
    if on_laptop and not trouble:
        summary = with_test_drive(folder, outcome.trial, summary)
        if isinstance(outcome.trial, TaskTrial) and "test_drive" in summary:
            parts.append(in_words(summary["test_drive"], outcome.trial.engine.task))
    print_summary(args, {**summary, "folder": folder}, "\n\n".join([*parts, f"Saved in {folder}"]))
    if trouble:
        cause = str(trouble) or "Interrupted."
        if isinstance(trouble, OSError):
            cause = f"Cannot write {trouble.filename or folder}: {trouble.strerror}."
        view = " --view" if args.view else ""
        say(f"{cause} Nothing is lost. To go on: tandem run{view} --resume {quoted(folder)}")
    # Closing the window is the usual way to end a lesson, so that run gets its report too.
    is_to_report = not trouble or (args.view and outcome.trial.done and not isinstance(trouble, OSError))
    if on_laptop and is_to_report and outcome.trial.settings.run.report:
        report = report_after_work(folder)
        if report and not args.json:
            print(f"Report: {report}")
    return 130 if isinstance(trouble, KeyboardInterrupt) else 2 if trouble else 0


if __name__ == "__main__":
    run_command(main)
