"""tandem transfer: compare a robot's logs with the simulator, and adapt a policy to them."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from brain.pretrain.settings import WORLDS
from brain.store.folder import require_unused, with_seed
from brain.transfer import settings as known
from hw.support.cli import Parser, print_summary, quoted, require_extra, run_command, say
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.settings import Settings, check

COMMANDS = {
    "gap": "compares logs with the simulator",
    "adapt": "makes a policy for the robot that wrote the logs",
    "bench": "scores every method of cutting in a stand-in for reality",
    "record": "writes a stand-in's cuts in the cutting data set's layout",
}


def main() -> None:
    parser = Parser("transfer", "Sim-to-real from a few minutes of logs without rewards.", [*known.SHORTCUTS, WORLDS])
    parser.add_argument("command", choices=COMMANDS, help="; ".join(map(" ".join, COMMANDS.items())) + ".")
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--logs", metavar="PATH", help="Run folders, CSV files, or the cutting data set.", **many)
    parser.add_argument("--column", metavar="NAME", help="A CSV file's range column, or its force columns.", **many)
    parser.add_argument("--host", metavar="NAME", help="Start from what was calibrated for this robot.")
    parser.add_argument("--out", metavar="DIR", help="The folder for the results. Default: runs/<date-time>.")
    args = parser.parse_args()
    if args.command in ("gap", "adapt") and not args.logs:
        raise UserError(f"{args.command} needs the robot's logs. Add --logs with a run folder or a CSV file.")
    if args.command in ("bench", "record") and (args.logs or args.column):
        raise UserError(f"{args.command} makes its own logs. To use yours, run gap or adapt.")
    given = parser.given(args)
    require_unused(args.out)
    is_task = check(known.WORLD, given.get("world", known.TASK_WORLD)) == known.TASK_WORLD
    summary = _for_a_task(args, given) if is_task else _for_cutting(args, given)

    from brain.report import write_report
    from brain.transfer.wording import as_text

    folder = summary["folder"]
    text = f"{as_text(summary)}\n\nSaved in {folder}\nReport: {write_report([folder])}"
    if is_task:
        task = f" --task {quoted(given.get('task', summary['task']))}" * (summary["task"] != "avoid")
        if args.command == "adapt":
            text += f"\nTo drive by it: tandem run{task} --backend ev3 --frozen --policy {quoted(folder)}"
        else:
            text += f"\nTo pretrain around the fit: tandem pretrain{task} --config {quoted(folder + '/settings.json')}"
    print_summary(args, summary, text)


def _for_a_task(args: Namespace, given: Settings) -> dict[str, Any]:
    if args.command in ("bench", "record"):
        raise UserError(f"{args.command} is for --world cutting. To try a task, log it with tandem run, and adapt.")
    if idle := known.idle_for_a_task(given, args.command, bool(args.column)):
        say(f"{args.command} has no use for {', '.join(idle)} with these logs.")

    from brain.transfer.fit.session import Job, carry_out

    job = Job(args.command, args.logs, args.column, args.host, args.out)
    return carry_out(job, {name: value for name, value in given.items() if name not in idle})


def _for_cutting(args: Namespace, given: Settings) -> dict[str, Any]:
    if args.host:
        raise UserError("The cutting world has no robot of yours. Leave out --host.")
    settings = with_seed(known.cutting_settings(given))
    if idle := known.idle_settings(settings, args.command):
        say(f"{args.command} in the world cutting has no use for {', '.join(idle)}.")
    if args.command == "adapt" and not set(fill(known.TransferConfig, settings).methods) & set(known.TRANSLATORS):
        raise UserError(f"adapt chooses among {', '.join(known.TRANSLATORS)}. Name at least one with --methods.")
    if args.command in ("adapt", "bench"):
        require_extra("neural", "jax", "optax")

    from brain.transfer.commands import carry_out

    return carry_out(settings, args)


if __name__ == "__main__":
    run_command(main)
