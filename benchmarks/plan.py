"""Every figure in docs/how-to/planning.md and docs/how-to/docking.md. About twenty minutes of CPU time in all."""

from __future__ import annotations

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from brain.plan import studies
from brain.plan.belief import new_belief
from brain.plan.domains import load
from brain.plan.experiment import prepare, scored_episodes, summarise
from brain.plan.planners import make_planner, with_planner
from brain.plan.settings import SETTINGS
from brain.session import start_run
from brain.tasks import run_settings
from hw.support.cli import require_extra, run_command
from hw.support.settings import Settings, match, resolve
from sim.rng import generator

SEED = 2027  # not one that was used for tuning
PUBLISHED = {"rollout": "random", "on_split": "deletion"}
RETURNS: list[tuple[str, str, int, Settings]] = [
    ("tiger", "point-based", 4000, {}),
    ("tiger", "comcts", 1000, {}),
    ("tiger", "pft-dpw", 1000, {}),
    ("tiger", "qmdp", 1000, {}),
    ("light-dark", "point-based", 10_000, {}),
    ("light-dark", "comcts", 3000, {}),
    ("light-dark", "comcts", 3000, {"rollout": "random"}),
    ("light-dark", "pft-dpw", 10_000, {}),
    ("light-dark", "qmdp", 10_000, {}),
    ("detour", "point-based", 4000, {}),
    ("detour", "comcts", 1000, {}),
    ("detour", "comcts", 1000, {"rollout": "random"}),
    ("detour", "pft-dpw", 2000, {}),
    ("detour", "qmdp", 3000, {}),
]
ROCKSAMPLE: list[tuple[str, int, Settings]] = [
    ("point-based", 4000, {}),
    ("qmdp", 1000, {}),
    ("pft-dpw", 200, {}),
    ("comcts", 200, {}),
    ("pft-dpw", 100, {"rollout": "belief"}),
]
FILES = ("TagAvoid.pomdp", "Hallway.pomdp", "tiger.95.POMDP", "1d.POMDP", "4x3.95.POMDP", "shuttle.95.POMDP")
DOCKING: list[tuple[int, Settings]] = [
    (200, {}),
    (200, {"learner": "qmdp"}),
    (200, {"learner": "likeliest"}),
    (50, {"learner": "comcts"}),
    (50, {"sensor": "ultrasonic"}),
    (50, {"wheel_slip": 0.2, "wheel_mismatch": 0.05, "ir_wild_rate": 0.15, "ir_surface_factor": 1.15}),
    (10, {"arena": "posts"}),
]


def settings_with(**given: Any) -> Settings:
    return resolve(SETTINGS, {"seed": SEED, "jobs": 1, **given})


def returns() -> None:
    for case in RETURNS:
        _measure(*case)


def rocksample() -> None:
    for case in ROCKSAMPLE:
        _measure("rocksample", *case)


def files(folder: Path | None) -> None:
    if folder is None:
        print(f"Skipped the public files. Give --pomdp, a folder with {', '.join(FILES)}.")
        return
    for name in FILES:
        _measure(str(folder / name), "point-based", 4000, {})
        _measure(str(folder / name), "qmdp", 1000, {})


def _measure(domain: str, planner: str, episodes: int, changes: Settings) -> None:
    settings = settings_with(domain=domain, planner=planner, episodes=episodes, **changes)
    names, model = load(settings)
    settings = with_planner(model, settings)
    preparation_s = prepare(model, settings)
    found = summarise(model, settings, list(scored_episodes(names, model, settings)))
    light = f", light first {found['light_first_rate']:.0%}" if domain == "detour" else ""
    lower = f"{found['lower_bound']:.3f}" if "lower_bound" in found else "?"
    print(
        f"{found['domain']} {planner} {changes or ''}: {found['mean_return']:.3f} ± {found['standard_error']:.3f}"
        f"{light}, {found['failed_belief_updates']} failed updates in {episodes} episodes, "
        f"{preparation_s:.1f} s to prepare and compile, {found['planning_ms_per_step']:.2f} ms a step, "
        f"bounds {lower} to {_ceiling(found['bounds']):.3f}",
        flush=True,
    )


def _ceiling(bounds: dict[str, float]) -> float:
    return min(value for name, value in bounds.items() if name != "random")


def splits() -> None:
    for name, changes in (("default", {}), ("published", PUBLISHED | {"simulations": 5000})):
        for test in ("per-action", "pooled"):
            worth = {}
            for variant in ("deletion", "recall", "reuse"):
                settings = settings_with(domain="tiger", **changes | {"split_test": test, "on_split": variant})
                worth[variant] = round(studies.two_step_plan(load(settings)[1], settings), 2)
            print(f"two-step plan, {name} search, {test} test: {worth}", flush=True)


def speed() -> None:
    require_extra("bench", "pomdp_py")
    for depth, simulations in ((25, 10_000), (25, 1000), (3, 10_000)):
        searches = {name: _peer_search(name, depth, simulations) for name in ("POUCT", "POMCP")}
        searches["deletion, random roll-outs"] = _own_search(depth, simulations, PUBLISHED)
        searches["deletion, belief roll-outs"] = _own_search(depth, simulations, {"on_split": "deletion"})
        rounds = [[_cpu_s(search) for search in searches.values()] for _ in range(7)]
        rates = [simulations / statistics.median(times) for times in zip(*rounds)]
        for name, rate in zip(searches, rates):
            print(
                f"depth {depth}, {simulations} simulations, {name}: {rate:,.0f} a second, {rate / max(rates[:2]):.1f}×"
            )


def _cpu_s(search: Callable[[], object]) -> float:
    began = time.process_time()
    search()
    return time.process_time() - began


def _own_search(depth: int, simulations: int, changes: Settings) -> Callable[[], object]:
    settings = settings_with(domain="tiger", planner="comcts", search_depth=depth, simulations=simulations, **changes)
    model, rng = load(settings)[1], np.array(generator(SEED, "speed"))
    planner = make_planner(model, settings)  # kept between searches, as in an episode
    return lambda: planner.choose(new_belief(model.start), depth, rng)


def _peer_search(name: str, depth: int, simulations: int) -> Callable[[], object]:
    """pomdp-py on its own Tiger, whose observations are discrete."""
    import pomdp_py
    from pomdp_py.problems.tiger.tiger_problem import make_tiger

    agent = make_tiger().agent
    if name == "POMCP":
        agent.set_belief(pomdp_py.Particles.from_histogram(agent.belief, num_particles=1000), prior=True)
    # Its depths count from 0, so this takes at most as many steps as ours.
    options = {"max_depth": depth - 1, "num_sims": simulations, "discount_factor": 0.95, "exploration_const": 110}

    def search() -> object:
        agent.tree = None
        return getattr(pomdp_py, name)(rollout_policy=agent.policy_model, **options).plan(agent)

    return search


def dock() -> None:
    for episodes, changes in DOCKING:
        with tempfile.TemporaryDirectory() as folder:
            found = start_run(
                run_settings({"task": "dock", "seed": SEED, "episodes": episodes, **changes}), folder
            ).summary
        print(
            f"dock {changes or ''}: of {episodes}, {found['right']} right, {found['wrong']} wrong, "
            f"{found['gave_up']} gave up; {found['mean_steps']:.1f} steps, {found['mean_bumps']:.2f} bumps; "
            f"{found['planning_ms_per_step']:.0f} ms a step, at most {found['longest_planning_ms']:.0f}",
            flush=True,
        )


def main() -> None:
    parts = {part.__name__: part for part in (speed, splits, returns, rocksample, dock)}
    parts["files"] = lambda: files(args.pomdp)
    parser = argparse.ArgumentParser("python -m benchmarks.plan", description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"Any of {', '.join(parts)}; by default all.")
    parser.add_argument("--pomdp", type=Path, metavar="DIR", help="A folder with the public .pomdp files.")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        os.environ["XDG_CACHE_HOME"] = cache  # so that all preparation is timed
        for name in args.parts:
            parts[match(name, parts, "part")]()


if __name__ == "__main__":
    run_command(main)
