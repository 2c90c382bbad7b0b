"""tandem transfer: compare a robot's logs with the simulator, and adapt a policy to them."""

from __future__ import annotations

from typing import Any

from brain.store.folder import require_unused, with_seed
from brain.transfer.settings import SHORTCUTS, TRANSLATORS, TransferConfig, idle_settings, transfer_settings
from hw.support.cli import Parser, print_summary, quoted, require_extra, run_command, say
from hw.support.config import fill
from hw.support.errors import UserError

COMMANDS = {
    "gap": "compares logs with the simulator",
    "adapt": "makes a policy for the robot that wrote the logs",
    "bench": "scores every method in a stand-in for reality",
    "record": "writes a stand-in's cuts in the cutting data set's layout",
}


def main() -> None:
    parser = Parser("transfer", "Sim-to-real from a few minutes of logs without rewards.", SHORTCUTS)
    parser.add_argument("command", choices=COMMANDS, help="; ".join(map(" ".join, COMMANDS.items())) + ".")
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--logs", metavar="PATH", help="Run folders, CSV files, or the cutting data set.", **many)
    parser.add_argument("--column", metavar="NAME", help="A CSV file's range column, or its force columns.", **many)
    parser.add_argument("--out", metavar="DIR", help="The folder for the results. Default: runs/<date-time>.")
    args = parser.parse_args()
    if args.command in ("gap", "adapt") and not args.logs:
        raise UserError(f"{args.command} needs the robot's logs. Add --logs with a run folder or a CSV file.")
    if args.command in ("bench", "record") and (args.logs or args.column):
        raise UserError(f"{args.command} makes its own logs. To use yours, run gap or adapt.")
    settings = with_seed(transfer_settings(parser.given(args), args.logs))
    config = fill(TransferConfig, settings)
    if idle := idle_settings(settings, args.command):
        say(f"{args.command} in the world {config.world} has no use for {', '.join(idle)}.")
    if args.command == "adapt" and not set(config.methods) & set(TRANSLATORS):
        raise UserError(f"adapt chooses among {', '.join(TRANSLATORS)}. Name at least one with --methods.")
    require_unused(args.out)
    if args.command in ("adapt", "bench"):
        require_extra("neural", "jax", "optax")

    from brain.report import write_report
    from brain.transfer import commands, wording

    summary = commands.carry_out(settings, args)
    folder = summary["folder"]
    text = f"{wording.as_text(summary)}\n\nSaved in {folder}\nReport: {write_report([folder])}"
    if args.command == "adapt" and config.world == "avoid":
        text += f"\nTo drive by it: tandem run --backend ev3 --frozen --policy {quoted(folder)}"
    print_summary(args, summary, text)


if __name__ == "__main__":
    run_command(main)
