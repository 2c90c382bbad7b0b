"""tandem rank: the class table."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from brain.core.settings import STEPS, is_file
from brain.store.folder import new_dated_folder, require_unused
from hw.support.cli import Parser, counted, print_summary, run_command, say
from hw.support.errors import UserError
from hw.support.settings import check

if TYPE_CHECKING:
    from brain.engine.setup import Engine

_MAX_RUNS, _MAX_SECONDS = 100, 3600


def main() -> None:
    parser = Parser("rank", "Rank pupils' files, or their runs, on one test. This runs their code.")
    parser.add_argument("paths", metavar="PATH", nargs="+", help="A Python file, a run, a table, or a folder of those.")
    parser.add_argument("--task", default="", help="Judge all by this task's scores. Default: the standard test drive.")
    parser.add_argument("--learner", default="", help="The learner for files that hold only a task.")
    parser.add_argument("--steps", metavar="N", type=int, help="How long a file learns. Default: the task's, or 2000.")
    parser.add_argument("--runs", metavar="N", type=int, default=20, help="How often each file learns. Default: 20.")
    parser.add_argument("--seconds", metavar="N", type=float, default=120, help="The limit for each. Default: 120.")
    parser.add_argument("--out", metavar="DIR", help="Where the table goes. Default: runs/<date-time>.")
    args = parser.parse_args()
    if not (1 <= args.runs <= _MAX_RUNS and 0 < args.seconds <= _MAX_SECONDS):
        raise UserError(f"--runs must be from 1 to {_MAX_RUNS}, and --seconds above 0 and at most {_MAX_SECONDS}.")
    require_unused(args.out)

    from brain.rank.contest import Contest
    from brain.rank.entries import BASELINE, find_entries, judge_all

    teacher = _checked_task(args.task or "avoid", args.learner)
    steps = teacher.config.step.steps if args.steps is None else check(STEPS, args.steps)
    task, learner = (os.path.abspath(name) if is_file(name) else name for name in (args.task, args.learner))
    contest = Contest(task, learner, steps, args.runs, args.seconds)
    entries = find_entries(list(map(Path, args.paths)))
    say(f"Running the code of {counted(len(entries), 'entry', 'entries')}.")
    if task and _has_rule(teacher):
        entries.insert(0, BASELINE)
    verdicts = judge_all(entries, contest)

    from brain.rank import table
    from brain.rank.rubric import STANDARD, rubric_of

    rubric = rubric_of(teacher) if task else STANDARD
    rows = table.ranked(entries, verdicts, rubric)
    report = table.page_of(rows, contest, Path(args.out or new_dated_folder()), rubric).save()
    summary = {"ranking": table.records(rows, rubric), "report": str(report), "folder": str(report.parent)}
    print_summary(args, summary, f"{table.as_text(rows, rubric)}\n\nReport: {report}")


def _checked_task(task: str, learner: str) -> Engine:
    """A mistake in the task or the learner would spoil every entry, so it ends the command."""
    from brain.engine.model import simulated
    from brain.engine.models import model_of
    from brain.engine.setup import Engine
    from brain.tasks import run_settings, spec_of
    from brain.tasks.catalogue import ENVIRONMENT

    settings = run_settings({"task": task})
    if not spec_of(settings).make_task or task.startswith(ENVIRONMENT):
        raise UserError(f"The task {task} cannot be a contest. Choose avoid, line, racer, crawl or a task file.")
    if learner:
        run_settings({"task": task, "learner": learner})
    engine = Engine(simulated(settings, 1))
    model_of(engine)
    return engine


def _has_rule(teacher: Engine) -> bool:
    return not teacher.task.file or teacher.programs.of(teacher.task.file).script.holds_rule


if __name__ == "__main__":
    run_command(main)
