"""tandem plan: runs a planner in a domain with noisy observations, and reports how well it did."""

from __future__ import annotations

from brain.plan.settings import DOMAIN, EPISODES, JOBS, PLANNER, SETTINGS, SIMULATIONS, EvaluationConfig
from brain.store.folder import require_unused, with_seed
from hw.support.cli import Parser, print_summary, run_command
from hw.support.config import fill
from hw.support.settings import SEED, resolve


def main() -> None:
    shortcuts = (DOMAIN, PLANNER, SIMULATIONS, EPISODES, SEED, JOBS)
    parser = Parser("plan", "Plans with noisy observations, and compares the return with known bounds.", shortcuts)
    parser.add_argument("--out", metavar="DIR", help="Where the results go; by default runs/<date-time>.")
    args = parser.parse_args()
    config = fill(EvaluationConfig, with_seed(resolve(SETTINGS, parser.given(args))))
    require_unused(args.out)

    from brain.plan.evaluation import evaluate
    from brain.plan.summary import summary_text
    from brain.report import write_report

    summary = evaluate(config, args.out)
    if config.report:
        summary["report"] = str(write_report([summary["folder"]]))
    print_summary(args, summary, summary_text(summary))


if __name__ == "__main__":
    run_command(main)
