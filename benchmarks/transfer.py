"""Every figure in docs/transfer.md. About five minutes on two cores."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from benchmarks import transfer_robots
from benchmarks.measure import cost_of, scratch
from brain.neural.network import load_policy
from brain.transfer import pipeline
from brain.transfer.cutting.cuts import Cuts, draw_workpieces, play, scores_of, steady
from brain.transfer.cutting.expert import grid_search, train_expert
from brain.transfer.cutting.plant import Mechanics
from brain.transfer.cutting.realities import REALITIES, SIMULATOR, SawRig
from brain.transfer.cutting.strategies import NOMINAL_FEED
from brain.transfer.cutting.world import EXPERT_FILE, CuttingWorld
from brain.transfer.settings import cutting_settings
from brain.transfer.wording import as_text
from hw.support.cli import run_command, text_table
from hw.support.settings import match
from tests.helpers import SHARED_DATA

SEED = 2031  # nothing was tuned on it
OTHER_GAPS = {
    **REALITIES,
    "friction and backlash alone": SawRig(Mechanics(friction_n=1.0, backlash_mm=0.1)),
    "delay alone": SawRig(delay_steps=2),
}
# The public recordings that the page credits.
REAL_RANGES = "ev3_ultrasonic_vehicle1.csv", "ev3_ultrasonic_vehicle2.csv"
REAL_FORCES = {
    "arm_wrench_screwdriving_part1.csv": ("Fx", "Fy", "Fz", "Tx", "Ty", "Tz"),
    "milling_force_W2_W5_c1.csv": ("force_z",),
}


def run(args: argparse.Namespace, module: str, *words: object, seed: int = SEED) -> dict[str, Any]:
    words += tuple(f"--set={each}" for each in args.set if module == "brain.transfer")
    command = [
        sys.executable,
        "-m",
        module,
        *words,
        "--seed",
        seed,
        "--json",
        "--out",
        tempfile.mkdtemp(dir=args.scratch),
    ]
    return json.loads(subprocess.check_output(list(map(str, command))))


def cutting(args: argparse.Namespace) -> str:
    return as_text(run(args, "brain.transfer", "bench", "--world", "cutting", "--trainings", args.trainings))


def robots(args: argparse.Namespace) -> str:
    return transfer_robots.compare(args.robots)


def gaps(args: argparse.Namespace) -> str:
    """Cutting, from one minute of logs."""
    rows = [["Stand-in", "Expert", "noise, forced", "What adapt saves", "Chosen"]]
    settings = cutting_settings({"seed": SEED, "minutes": 1, "methods": "moments,noise,gp"})
    world = CuttingWorld(settings)
    demonstrations = world.demonstrations(np.random.default_rng(SEED))
    for name, world.reality in OTHER_GAPS.items():
        logs = world.record(np.random.default_rng(SEED))
        adaptation = pipeline.adapt(world, logs)
        noise = pipeline.validate_translators(world, adaptation.domains).translators["noise"]
        policies = world.expert, pipeline.retrain(world, demonstrations, noise, logs.channels), adaptation.policy
        rows.append([name, *(f"{world.score(policy, SEED)['return']:.2f}" for policy in policies), adaptation.chosen])
    return text_table(rows)


def real(args: argparse.Namespace) -> str:
    if not args.traces.is_dir():
        return "Skipped: it needs --traces."
    rows = [["Recording", "Chosen", "Spectral gap before", "After", "Content", "After style", "Content"]]
    for name, columns in REAL_FORCES.items():
        words = "--methods", "moments,noise,style", "--logs", args.traces / name, "--column", *columns
        summary = run(args, "brain.transfer", "adapt", "--world", "cutting", *words)
        measures, chosen = summary["measures"], summary["translator"]
        judged = [measures[method] for method in (chosen, "style") if method in measures]
        after = [f"{each[key]:.2f}" for each in judged for key in ("spectral_gap_db", "content_correlation")]
        rows.append([name, chosen, f"{measures['none']['spectral_gap_db']:.1f}", *after, "", ""][:7])
    fits = [
        run(args, "brain.transfer", "gap", "--logs", args.traces / name, "--column", "distance") for name in REAL_RANGES
    ]
    return "\n\n".join([text_table(rows), *map(as_text, fits)])


def expert(args: argparse.Namespace) -> str:
    rng = np.random.default_rng(SEED)
    workpieces = draw_workpieces(SIMULATOR, args.workpieces, rng)
    policy = train_expert() if args.train_expert else load_policy(EXPERT_FILE)
    episodes = {
        "1 mm at nominal feed": play(Cuts(SIMULATOR, workpieces, rng), steady(NOMINAL_FEED, 0.0, 1.0)),
        "Grid search": [grid_search(SIMULATOR, workpiece) for workpiece in workpieces],
        "Expert": play(Cuts(SIMULATOR, workpieces, rng), policy.mean),
    }
    scores = {name: scores_of(cuts, SIMULATOR) for name, cuts in episodes.items()}
    rows = [[name, *(f"{value:.2f}" for value in figures.values())] for name, figures in scores.items()]
    return text_table([["", *scores["Expert"]], *rows])


def timing(args: argparse.Namespace) -> str:
    """`adapt` on five minutes of cuts, with every translator, and nothing compiled beforehand."""
    logs = run(args, "brain.transfer", "record", "--world", "cutting")["folder"]
    cold = {"XDG_CACHE_HOME": f"{args.scratch}/cold"}
    words = (
        "-m",
        "brain.transfer",
        "adapt",
        "--world",
        "cutting",
        "--logs",
        logs,
        *(f"--set={each}" for each in args.set),
    )
    return f"adapt, cutting, cold: {cost_of(sys.executable, *words, env=os.environ | cold).cpu_s:.0f} s of CPU"


def main() -> None:
    parts = {part.__name__: part for part in (robots, cutting, real, gaps, expert, timing)}
    parser = argparse.ArgumentParser("python -m benchmarks.transfer", description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"Any of {', '.join(parts)}; by default all.")
    parser.add_argument("--traces", type=Path, default=SHARED_DATA / "real-traces", help="Holds the real recordings.")
    parser.add_argument("--robots", type=int, default=8, help="Unusual ones, for each task.")
    parser.add_argument("--trainings", type=int, default=3, help="Of cutting.")
    parser.add_argument("--workpieces", type=int, default=50, help="On which the expert is scored.")
    parser.add_argument("--train-expert", action="store_true", help="Score a new expert, and not the one that ships.")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="For each transfer command.")
    args = parser.parse_args()
    names = [match(name, parts, "part") for name in args.parts]
    args.traces = args.traces.resolve()
    with scratch() as args.scratch:
        untimed = [name for name in names if name != "timing"]
        texts = Parallel(n_jobs=2, prefer="threads", return_as="generator")(
            delayed(parts[name])(args) for name in untimed
        )
        for name, text in zip(untimed, texts):
            print(f"\n== {name}\n{text}", flush=True)
        if "timing" in names:
            print(f"\n== timing\n{timing(args)}")


if __name__ == "__main__":
    run_command(main)
