"""tandem rank: the class table."""

from __future__ import annotations

from pathlib import Path

from brain.core.settings import STEPS
from brain.store.folder import new_dated_folder, require_unused
from hw.support.cli import Parser, counted, print_summary, run_command, say
from hw.support.errors import UserError
from hw.support.settings import check

_MAX_RUNS, _MAX_SECONDS = 100, 3600


def main() -> None:
    parser = Parser("rank", "Rank pupils' files, or their runs, on one test drive. This runs their code.")
    parser.add_argument("paths", metavar="PATH", nargs="+", help="A Python file, a run, or a folder of those.")
    parser.add_argument("--task", default="avoid", help="The task for files that hold only a learner. Default: avoid.")
    parser.add_argument("--learner", default="", help="The learner for files that hold only a task.")
    parser.add_argument("--steps", metavar="N", type=int, default=STEPS.default, help="How long a file learns.")
    parser.add_argument("--runs", metavar="N", type=int, default=20, help="How often each file learns. Default: 20.")
    parser.add_argument("--seconds", metavar="N", type=float, default=120, help="The limit for each. Default: 120.")
    parser.add_argument("--out", metavar="DIR", help="Where the table goes. Default: runs/<date-time>.")
    args = parser.parse_args()
    if not (1 <= args.runs <= _MAX_RUNS and 0 < args.seconds <= _MAX_SECONDS):
        raise UserError(f"--runs must be from 1 to {_MAX_RUNS}, and --seconds above 0 and at most {_MAX_SECONDS}.")
    require_unused(args.out)

    from brain.rank.entries import checked_contest, find_entries, judge_all

    contest = checked_contest(args.task, args.learner, check(STEPS, args.steps), args.runs, args.seconds)
    entries = find_entries(list(map(Path, args.paths)))
    say(f"Running the code of {counted(len(entries), 'entry', 'entries')}.")
    verdicts = judge_all(entries, contest)

    from brain.rank import table

    rows = table.ranked(entries, verdicts)
    report = table.page_of(rows, contest, Path(args.out or new_dated_folder())).save()
    summary = {"ranking": [row._asdict() for row in rows], "report": str(report), "folder": str(report.parent)}
    print_summary(args, summary, f"{table.as_text(rows)}\n\nReport: {report}")


if __name__ == "__main__":
    run_command(main)
