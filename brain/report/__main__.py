"""tandem report: the report of a folder, such as one copied from a brick, or a comparison of several."""

from __future__ import annotations

from brain.report import report_page
from hw.support.cli import Parser, print_summary, run_command


def main() -> None:
    parser = Parser("report", "Write report.html and its figures. Several folders are compared.")
    parser.add_argument("folders", metavar="DIR", nargs="+", help="A run's or a sweep's folder, or a folder of those.")
    parser.add_argument("--out", metavar="DIR", help="Default: the folder itself; for several, a new one in runs/.")
    parser.add_argument("--svg", action="store_true", help="Also save each figure as SVG, for a paper.")
    args = parser.parse_args()
    page = report_page(args.folders, args.out)
    report = page.save(args.svg)
    summary = {**page.summary, "warnings": page.facts.warnings, "report": str(report), "folder": str(report.parent)}
    print_summary(args, summary, "\n".join([*page.facts.warnings, f"Report: {report}"]))


if __name__ == "__main__":
    run_command(main)
