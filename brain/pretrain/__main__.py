"""tandem pretrain: search for a table in thousands of simulated worlds, for a robot to start from."""

from __future__ import annotations

import os

from brain.pretrain.settings import SHORTCUTS, pretrain_settings
from brain.store.folder import require_unused
from hw.support.cli import Parser, print_summary, run_command
from hw.support.errors import UserError


def main() -> None:
    parser = Parser("pretrain", "Find a good table in simulated worlds, for --policy to take.", SHORTCUTS)
    parser.add_argument("--host", metavar="NAME", help="Use what was deployed to and calibrated for this robot.")
    parser.add_argument("--cores", type=int, metavar="N", help="How many cores to use. Default: all.")
    parser.add_argument("--out", metavar="DIR", help="The folder for the table. Default: runs/<date-time>.")
    args = parser.parse_args()
    if args.cores is not None and not 1 <= args.cores <= 256:
        raise UserError("--cores must be from 1 to 256.")
    settings, worlds = pretrain_settings(parser.given(args), args.host)
    require_unused(args.out)

    from brain.pretrain.session import pretrain
    from brain.report import report_after_work

    folder, summary, text = pretrain(settings, worlds, args.out, args.cores or os.cpu_count() or 1)
    print_summary(args, {**summary, "folder": folder}, text)
    report = report_after_work(folder) if settings.run.report else None
    if report and not args.json:
        print(f"Report: {report}")


if __name__ == "__main__":
    run_command(main)
