"""The figures of docs/planning.md. About five minutes on two cores.

standard     Hallway and TagAvoid are from SARSOP's examples, and the small files from pomdp-solve's. The gain is from
             the vectors: on RockSample, pft-dpw earns 20.7 ± 0.8 with them and 15.2 ± 0.8 without.
continuous   With random roll-outs comcts never goes to the light first on detour, and earns -4.38 ± 0.42.
splits       On two-step Tiger the best plan is worth 1.179 and the default's 1.17. The published form's is worth -1.95
             after five times the simulations, and 0.67 with the per-action test alone.
speed        Simulations a second beside pomdp-py. The lead, 23 to 41 times, is that of compiled code over Python.
dock         From random starts in pen. The planner's caution was chosen in 3D, on other seeds. Its Gaussian errors are
             not the simulator's kind of noise. In posts, IR sees too little to be sure within the 150 steps.
"""

from __future__ import annotations

import argparse
import math
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from brain.engine.model import simulated
from brain.plan import diagnostics
from brain.plan.belief import Belief, new_belief
from brain.plan.dock.model import DECLARE
from brain.plan.dock.trial import DockTrial
from brain.plan.domains import load
from brain.plan.evaluation import prepare, scored_episodes, summarise
from brain.plan.planners import Planner, planner_from, without_auto
from brain.plan.settings import SETTINGS, EvaluationConfig
from brain.tasks import run_settings
from hw.support.cli import require_extra, run_command, text_table
from hw.support.config import fill
from hw.support.settings import Settings, match, resolve
from robot.open import open_robot
from sim.rng import below, generator, uniform
from sim.rules import Ints
from tests.helpers import SHARED_DATA

SEED = 2027  # not one that was used for tuning
PUBLISHED = {"rollout": "random", "on_split": "deletion"}
# Each planner's settings, and its episodes on tiger, light-dark and detour.
CONTINUOUS: dict[str, tuple[Settings, tuple[int, int, int]]] = {
    "point-based": ({"planner": "point-based"}, (2000, 5000, 2000)),
    "comcts": ({"planner": "comcts"}, (200, 1000, 250)),
    "comcts, rollout=random": ({"planner": "comcts", "rollout": "random"}, (0, 1000, 250)),
    "pft-dpw": ({"planner": "pft-dpw"}, (500, 3000, 600)),
    "qmdp": ({"planner": "qmdp"}, (1000, 5000, 2000)),
}
ROCKSAMPLE_SEARCHES: dict[str, Settings] = {
    "pft-dpw, rollout=belief": {"planner": "pft-dpw", "rollout": "belief"},
    "pft-dpw, rollout=vectors": {"planner": "pft-dpw"},
    "comcts, rollout=vectors": {"planner": "comcts"},
}
LARGE_FILES = ("Hallway.pomdp", "TagAvoid.pomdp")
SMALL_FILES = ("tiger.95.POMDP", "1d.POMDP", "4x3.95.POMDP", "shuttle.95.POMDP")
RIGID = {"physics": "3d", "varied_robot": True}  # each episode has another robot
ROUGH = {"wheel_slip": 0.2, "wheel_mismatch": 0.05, "ir_wild_rate": 0.15, "ir_surface_factor": 1.15}
# Episodes, settings, and the share of random moves.
DOCKING: dict[str, tuple[int, Settings, float]] = {
    "pft-dpw (default)": (100, {}, 0),
    "qmdp, a fifth of its moves random": (100, {"learner": "qmdp"}, 0.2),
    "qmdp": (100, {"learner": "qmdp"}, 0),
    "likeliest": (100, {"learner": "likeliest"}, 0),
    "comcts": (30, {"learner": "comcts"}, 0),
    "Default, ultrasonic": (50, {"sensor": "ultrasonic"}, 0),
    "Default, in 3D": (100, RIGID, 0),
    "Default, in 3D, ultrasonic": (50, {**RIGID, "sensor": "ultrasonic"}, 0),
    "Default, rough": (50, ROUGH, 0),
    "Default, posts": (10, {"arena": "posts"}, 0),
}


def config_with(**given: Any) -> EvaluationConfig:
    return fill(EvaluationConfig, resolve(SETTINGS, {"seed": SEED, **given}))


def summary_of(domain: str, episodes: float, **given: Any) -> dict[str, Any]:
    config = config_with(domain=domain, episodes=max(2, round(episodes)), **given)
    names, model = load(config.domain)
    config = config._replace(planner=without_auto(model, config.planner))
    preparation_s = prepare(model, config.planner)
    return summarise(model, config, list(scored_episodes(names, model, config))) | {"preparation_s": preparation_s}


def return_in(summary: dict[str, Any]) -> str:
    return f"{summary['mean_return']:.3f} ± {summary['standard_error']:.3f} ({summary['episodes']:,})"


def standard(args: argparse.Namespace) -> None:
    files = [str(args.pomdp / name) for name in LARGE_FILES if args.pomdp.is_dir()]
    summary_of("tiger", 2, horizon=2)  # so that no preparation includes compiling the solver
    rows = [["Problem", "point-based", "Its bound", "Preparation", "A step", "qmdp"]]
    for domain in ("rocksample", *files):
        episodes = args.share * (2000 if domain == "rocksample" else 1000)
        own = summary_of(domain, episodes, planner="point-based", prepare_s=8 * args.share)
        costs = f"{own['preparation_s']:.1f} s", f"{own['planning_ms_per_step']:.2f} ms"
        qmdp = summary_of(domain, episodes / 2, planner="qmdp")
        rows.append([own["domain"], return_in(own), f"{own['lower_bound']:.3f}", *costs, return_in(qmdp)])
    print(text_table(rows), flush=True)
    if not files:
        print(f"Skipped the public files. Give --pomdp, a folder with {', '.join(LARGE_FILES + SMALL_FILES)}.")
    for name in SMALL_FILES if files else ():
        own, qmdp = (summary_of(str(args.pomdp / name), 200 * args.share, planner=each) for each in ("auto", "qmdp"))
        print(f"{name}: bound {own['lower_bound']:.3f}, qmdp {return_in(qmdp)}", flush=True)
    for name, given in ROCKSAMPLE_SEARCHES.items():
        found = summary_of("rocksample", 60 * args.share, prepare_s=8 * args.share, **given)
        print(f"RockSample, {name}: {return_in(found)}", flush=True)


def continuous(args: argparse.Namespace) -> None:
    domains, failed = ("tiger", "light-dark", "detour"), 0
    rows = [["Planner", *domains, "To the light first on detour"]]
    for name, (given, sizes) in CONTINUOUS.items():
        found = {
            domain: summary_of(domain, size * args.share, prepare_s=8 * args.share, **given)
            for domain, size in zip(domains, sizes)
            if size
        }
        returns = [return_in(found[domain]) if domain in found else "" for domain in domains]
        rows.append([name, *returns, f"{found['detour']['light_first_rate']:.0%}"])
        failed += sum(each["failed_belief_updates"] for each in found.values())
    ceilings = [min(value for name, value in found[each]["bounds"].items() if name != "random") for each in domains]
    rows.append(["At most", *[f"{ceiling:.2f}" for ceiling in ceilings], ""])
    print(f"{text_table(rows)}\nFailed belief updates: {failed}", flush=True)


def splits(args: argparse.Namespace) -> None:
    for name, changes in (("Belief roll-outs", {}), ("Random roll-outs", PUBLISHED | {"simulations": 5000})):
        for test in ("per-action", "pooled"):
            values = {}
            for variant in ("deletion", "recall", "reuse"):
                config = config_with(domain="tiger", **changes | {"split_test": test, "on_split": variant})
                values[variant] = round(diagnostics.two_step_plan(load(config.domain)[1], config), 2)
            print(f"two-step plan, {name}, {test} test: {values}", flush=True)


def speed(args: argparse.Namespace) -> None:
    require_extra("bench", "pomdp_py")
    for depth, simulations in ((25, 10_000), (3, 10_000)):
        searches = {name: _peer_search(name, depth, simulations) for name in ("POUCT", "POMCP")}
        searches["deletion, random roll-outs"] = _own_search(depth, simulations, PUBLISHED)
        searches["deletion, belief roll-outs"] = _own_search(depth, simulations, {"on_split": "deletion"})
        rounds = [[_cpu_s(search) for search in searches.values()] for _ in range(math.ceil(5 * args.share))]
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
    config = config_with(domain="tiger", planner="comcts", search_depth=depth, simulations=simulations, **changes)
    model, rng = load(config.domain)[1], np.array(generator(SEED, "speed"))
    planner = planner_from(model, config.planner)  # kept between searches, as in an episode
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


class Dithering:
    """Replaces a share of a planner's moves by random ones, which frees QMDP from its loops."""

    simulations = 0

    def __init__(self, planner: Planner, share: float) -> None:
        self.planner, self.share = planner, share

    def choose(self, belief: Belief, steps_left: int, rng: Ints) -> int:
        action = self.planner.choose(belief, steps_left, rng)
        return below(rng, DECLARE) if action != DECLARE and uniform(rng) < self.share else action


def docking_row(episodes: int, given: Settings, random_share: float) -> list[object]:
    settings = simulated(run_settings({"task": "dock", "episodes": episodes, **given}), SEED)
    with open_robot(settings) as robot:
        trial = DockTrial(settings | {"ir_surface_factor": 1.0})  # it is not told how dark the walls are
        if random_share:
            trial.planner = Dithering(trial.planner, random_share)
        while trial.done < trial.total:
            trial.learn(robot.execute(trial.plan()), "learner")
    found = trial.scores()
    counts = [found[name] for name in ("episodes", "right", "wrong", "gave_up")]
    planning = f"{found['planning_ms_per_step']:.0f} ms, {found['longest_planning_ms']:.0f} ms"
    return [*counts, f"{found['mean_steps']:.1f}", f"{found['mean_bumps']:.2f}", planning]


def dock(args: argparse.Namespace) -> None:
    cases = [delayed(docking_row)(math.ceil(episodes * args.share), *rest) for episodes, *rest in DOCKING.values()]
    rows = [[name, *row] for name, row in zip(DOCKING, Parallel(n_jobs=-1, prefer="threads")(cases))]
    header = "Run", "Episodes", "Right", "Wrong", "Gave up", "Steps", "Bumps", "Planning, mean and longest"
    print(text_table([header, *rows]), flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (standard, continuous, splits, speed, dock)}
    parser = argparse.ArgumentParser("python -m benchmarks.plan", description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"Any of {', '.join(parts)}; by default all.")
    parser.add_argument("--pomdp", type=Path, default=SHARED_DATA / "pomdp", help="The public .pomdp files' folder.")
    parser.add_argument("--share", type=float, default=1.0, help="Of the episodes and preparation, for a quick check.")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        os.environ["XDG_CACHE_HOME"] = cache  # so that all preparation is timed
        for name in args.parts:
            parts[match(name, parts, "part")](args)


if __name__ == "__main__":
    run_command(main)
