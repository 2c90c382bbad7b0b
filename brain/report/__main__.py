"""python -m brain.report: the report of a folder, such as one copied from a brick, or a comparison of several."""

from __future__ import annotations

from brain.report import write_report
from hw.support.cli import Parser, print_summary, run_command


def main() -> None:
    parser = Parser("brain.report", "Write report.html and its figures. Several folders are compared.")
    parser.add_argument("folders", metavar="DIR", nargs="+", help="A folder written by a run or a sweep.")
    parser.add_argument("--out", metavar="DIR", help="Default: the folder itself; for several, a new one in runs/.")
    args = parser.parse_args()
    report = write_report(args.folders, args.out)
    print_summary(args, {"report": str(report), "folder": str(report.parent)}, f"Report: {report}")


if __name__ == "__main__":
    run_command(main)
