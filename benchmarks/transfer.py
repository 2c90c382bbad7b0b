"""The figures of sim-to-real transfer and of cutting: python -m benchmarks.transfer [PART ...] [--traces DIR]"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from brain.neural.network import load_policy
from brain.report.stats import mean_interval
from brain.transfer.cutting.cuts import Cuts, draw_workpieces, play, scores_of, steady
from brain.transfer.cutting.expert import grid_search, train_expert
from brain.transfer.cutting.realities import SIMULATOR
from brain.transfer.cutting.strategies import NOMINAL_FEED
from brain.transfer.cutting.world import EXPERT_FILE
from brain.transfer.wording import as_text
from hw.support.cli import text_table

SEEDS = {"cutting": 2027, "avoid": 2028}  # nothing was tuned on these
FEW = ("--methods", "noise,style")
BENCHES: dict[str, tuple[str, ...]] = {
    "cutting-sensing": ("--world", "cutting"),
    "cutting-none": ("--world", "cutting", "--reality", "none", *FEW),
    "cutting-dynamics": ("--world", "cutting", "--reality", "dynamics", *FEW),
    "cutting-both": ("--world", "cutting", "--reality", "both", *FEW),
    "cutting-one-minute": ("--world", "cutting", "--minutes", "1", *FEW),
    "avoid-sensing": ("--world", "avoid", "--methods", "noise,randomised,median"),
    "avoid-translators": ("--world", "avoid"),
    "avoid-none": ("--world", "avoid", "--reality", "none", *FEW),
    "avoid-both": ("--world", "avoid", "--reality", "both", *FEW),
}
# The public recordings that docs/how-to/transfer.md credits, under the names that --traces must hold.
REAL_LOGS = {
    "ev3_ultrasonic_vehicle1.csv": ("avoid", "distance"),
    "ev3_ultrasonic_vehicle2.csv": ("avoid", "distance"),
    "arm_wrench_screwdriving_part1.csv": ("cutting", "Fx", "Fy", "Fz", "Tx", "Ty", "Tz"),
    "milling_force_W2_W5_c1.csv": ("cutting", "force_z"),
}
PARTS = ("expert", *BENCHES, "real", "time")


def run(scratch: Path, module: str, *words: object, seed: int = 1, **options: Any) -> dict[str, Any]:
    command = [sys.executable, "-m", module, *words, "--seed", seed, "--json", "--out", tempfile.mkdtemp(dir=scratch)]
    return json.loads(subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True, **options).stdout)


def expert() -> None:
    rng = np.random.default_rng(SEEDS["cutting"])
    workpieces = draw_workpieces(SIMULATOR, 50, rng)
    controllers = {
        "1 mm at nominal feed": steady(NOMINAL_FEED, 0.0, 1.0),
        "expert": load_policy(EXPERT_FILE).mean,
        "expert, trained again": train_expert().mean,
    }
    episodes = {name: play(Cuts(SIMULATOR, workpieces, rng), act) for name, act in controllers.items()}
    episodes["grid search"] = [grid_search(SIMULATOR, workpiece) for workpiece in workpieces]
    scores = {name: scores_of(cuts, SIMULATOR) for name, cuts in episodes.items()}
    rows = [[name, *(f"{value:.2f}" for value in figures.values())] for name, figures in scores.items()]
    print(text_table([["", *scores["expert"]], *rows]))


def real(scratch: Path, traces: Path) -> None:
    rows: list[list[object]] = [["log", "chosen", "spectral gap before", "after", "content", "after style", "content"]]
    for name, (world, *columns) in REAL_LOGS.items():
        words = "adapt", "--world", world, "--logs", traces / name, "--column", *columns
        runs = [run(scratch, "brain.transfer", *words, seed=SEEDS[world] + repeat) for repeat in range(5)]
        figures = []
        for summary in runs:
            measures = summary["measures"]
            judged = measures[summary["chosen"]], measures.get("style", {})
            after = [each.get(key, np.nan) for each in judged for key in ("spectral_gap_db", "content_correlation")]
            figures.append([measures["none"]["spectral_gap_db"], *after])
        cells = ["-" if np.isnan(mean) else f"{mean:.2f} ± {half:.2f}" for mean, half in zip(*mean_interval(figures))]
        rows.append([name, ",".join(summary["chosen"] for summary in runs), *cells])
    print(text_table(rows))


def timing(scratch: Path) -> None:
    """`adapt` on five minutes of logs, with every translator, and nothing compiled beforehand."""
    lossy = "--backend", "sim", "--steps", 1200, "--set", "sensor=ultrasonic", "--set", "echo_loss_rate=0.3"
    logs = {
        "avoid": run(scratch, "brain.run", *lossy)["folder"],
        "cutting": run(scratch, "brain.transfer", "record", "--world", "cutting")["folder"],
    }
    for world, folder in logs.items():
        cold = {"XDG_CACHE_HOME": str(scratch / world), "JAX_COMPILATION_CACHE_DIR": str(scratch / world / "jax")}
        started, cpu_before = time.monotonic(), sum(os.times()[2:4])
        summary = run(scratch, "brain.transfer", "adapt", "--world", world, "--logs", folder, env=os.environ | cold)
        cpu_s, wall_s = sum(os.times()[2:4]) - cpu_before, time.monotonic() - started
        print(f"adapt {world}: {cpu_s:.0f} s of CPU, {wall_s:.0f} s by the clock; chose {summary['chosen']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Default: all of {', '.join(PARTS)}.")
    parser.add_argument("--traces", type=Path, help=f"A folder with {', '.join(REAL_LOGS)}.")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        for part in args.parts or PARTS:
            print(f"\n== {part}", flush=True)
            if words := BENCHES.get(part):
                print(as_text(run(Path(scratch), "brain.transfer", "bench", *words, seed=SEEDS[words[1]])))
            elif part == "expert":
                expert()
            elif part == "time":
                timing(Path(scratch))
            elif args.traces:
                real(Path(scratch), args.traces)
            else:
                print("Skipped: it needs --traces.")


if __name__ == "__main__":
    main()
