"""tandem sweep: many runs of an experiment, and a report that compares them."""

from __future__ import annotations

import argparse
import os
from typing import Any

from brain.core.settings import EPISODES, LEARNER, STEPS, TASK
from brain.report import report_after_work
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import RUNS, SHIPPED, Experiment, read_experiment, shipped_path, tables_of
from brain.sweep.store import unfinished_record
from brain.tasks import with_deployed
from hw.support.cli import Parser, print_summary, quoted, run_command, text_table
from hw.support.errors import UserError
from hw.support.settings import SEED, Settings, fold
from robot.backends import BACKEND, EMULATE
from robot.open import add_host_options

_MAX_ROWS_SHOWN = 40


def main() -> None:
    parser = Parser("sweep", "Run an experiment.", (BACKEND, EMULATE, TASK, LEARNER, RUNS, STEPS, EPISODES, SEED))
    shipped = ", ".join(sorted(path.stem for path in SHIPPED.glob("*.toml")))
    parser.add_argument(
        "experiment", help=f"A TOML file, a shipped one ({shipped}), or a sweep's folder to go on with."
    )
    parser.add_argument(
        "--copy", metavar="FILE", help="Write a shipped experiment to a new file, to edit; run nothing."
    )
    parser.add_argument("--out", metavar="DIR", help="The sweep's folder. Default: runs/<date-time>.")
    parser.add_argument("--jobs", metavar="N", type=int, help="Cores to use. Default: all.")
    parser.add_argument("--scheduler", metavar="ADDR", help="Run on the Dask cluster with this scheduler.")
    add_host_options(parser)
    args = parser.parse_args()
    if args.jobs is not None and not 1 <= args.jobs <= 1024:
        raise UserError("--jobs must be from 1 to 1024.")
    if args.copy:
        text = shipped_path(args.experiment).read_bytes()
        with open(args.copy, "xb") as copy:
            copy.write(text)
        print_summary(args, {"file": args.copy}, f"Edit {args.copy}, then run: tandem sweep {quoted(args.copy)}")
        return
    given, changes = read_experiment(args.experiment), parser.given(args)
    out = args.out or (args.experiment if os.path.isdir(args.experiment) else None)
    earlier = unfinished_record(out)
    host = args.host or (earlier["origin"]["host"] if earlier else None)
    key = args.key or (earlier["origin"].get("key") if earlier else None)
    if isinstance(given.get("vary"), dict):  # what the command line sets is no longer varied
        varied = tables_of(given["vary"])
        given["vary"] = {name: values for name, values in varied.items() if not _is_set(name, changes)}
    for name, value in changes.items():  # --set rewards.bump=-10 leaves the file's other rewards
        if name != "arena" and isinstance(value, dict) and isinstance(given.get(name), dict):
            changes[name] = {**given[name], **value}
    if "study" in given:
        _study(args, {**given, **changes}, out)
        return
    given = with_deployed({**({"seed": earlier["seed"]} if earlier else {}), **given, **changes}, host)
    summary = run_sweep(
        Experiment(given, "ev3" if host else "sim"), out, args.jobs, args.scheduler, host, key, report_after_work
    )
    print_summary(args, summary, _in_words(summary))


def _is_set(varied: str, changes: Settings) -> bool:
    """To set rewards.forward leaves rewards.bump varied."""
    name, _, key = fold(varied).partition(".")
    return name in changes and not (key and isinstance(changes[name], dict) and key not in changes[name])


def _in_words(summary: dict[str, Any]) -> str:
    """The table leaves out the scores that would mislead, unless they all would."""
    unfair, conditions = summary.get("not_comparable", {}), summary["conditions"]
    fair = [name for name in summary["scores"] if name not in unfair]
    names = [*summary["varied"], *(fair or summary["scores"])]
    rows = [[f"{row[name]:.5g}" if isinstance(row[name], float) else row[name] for name in names] for row in conditions]
    table = text_table([names, *rows[:_MAX_ROWS_SHOWN]])
    parts = ["Means of each condition:", f"{table}\n..." if rows[_MAX_ROWS_SHOWN:] else table]
    for reason in dict.fromkeys(unfair.values()):
        scores = ", ".join(name for name in unfair if unfair[name] == reason)
        parts.append(f"{'Left out' if fair else 'Not comparable'}, because {reason}: {scores}.")
    parts.append(f"Report: {summary['report']}" if "report" in summary else f"Saved in {summary['folder']}")
    return "\n\n".join(parts)


def _study(args: argparse.Namespace, given: Settings, out: str | None) -> None:
    from brain.study.conduct import run_study

    if args.jobs or args.scheduler:
        raise UserError("A study sees one participant at a time. Leave out --jobs and --scheduler.")
    summary = run_study(given, out, args.host, args.key)
    who = "scripted participants" if summary["scripted"] else "participants"
    lines = [f"{summary['finished']} of {summary['participants']} {who} have finished. Saved in {summary['folder']}"]
    if summary["finished"] < summary["participants"]:
        lines.append(f"To go on: tandem sweep {quoted(summary['folder'])}")
    if "report" in summary:
        lines.append(f"Report: {summary['report']}")
    print_summary(args, summary, "\n".join(lines))


if __name__ == "__main__":
    run_command(main)
