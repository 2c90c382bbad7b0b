"""python -m deploy: puts Tandem on a brick."""

from __future__ import annotations

from pathlib import Path

from deploy.bundle import write_bundle
from hw.support.cli import Parser, print_summary, run_command


def main() -> None:
    parser = Parser("deploy", "Put Tandem on an EV3 brick.")
    parser.add_argument("--bundle", metavar="DIR", required=True, help="Write the tree that a stock brick runs.")
    args = parser.parse_args()
    files = write_bundle(Path(args.bundle))
    print_summary(args, {"bundle": args.bundle, "files": len(files)}, f"Wrote {len(files)} files to {args.bundle}")


if __name__ == "__main__":
    run_command(main)
