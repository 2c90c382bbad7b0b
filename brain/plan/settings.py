"""The settings of planners and domains, importable without numpy."""

from __future__ import annotations

import os
from typing import Any

from brain.plan.maps import parse_map
from hw.support.settings import SEED, Setting, match

MAX_SIMULATIONS = 1_000_000
MAX_STEPS = 1000
SEARCHES = ("comcts", "pft-dpw")
PLANNERS = (*SEARCHES, "qmdp", "likeliest", "random")
DOMAINS = ("tiger", "light-dark", "detour")

PLANNER = Setting("planner", "comcts", "Chooses each action from the belief.", choices=PLANNERS)
SIMULATIONS = Setting(
    "simulations", None, "Simulations in each search. The planner picks if not given.", 1, MAX_SIMULATIONS
)
SEARCH_SETTINGS = (
    SIMULATIONS,
    Setting("think_ms", 0.0, "Ends each search after this time; 0 for no limit. Such runs are not repeatable.", 0, 6e4),
    Setting("search_depth", None, "Steps that a simulation looks ahead. The domain picks if not given.", 1, MAX_STEPS),
    Setting("uct_c", 1.0, "Weight of exploration in a search, in units of the range of the rewards.", 0, 100),
    Setting("particles", 256, "A belief inside a search is thinned to this many states.", 1, 1_000_000),
    Setting(
        "rollout",
        "belief",
        "comcts: simulations carry a belief and end by playing QMDP, or carry one state and end at random.",
        choices=("belief", "random"),
    ),
    Setting("leaf_warm_up", 20, "comcts: visits for which a new leaf follows the belief roll-out, not UCT.", 1, 1e6),
    Setting(
        "on_split",
        "recall",
        "comcts: what becomes of a split leaf's experience.",
        choices=("deletion", "recall", "reuse"),
    ),
    Setting(
        "split_test",
        "per-action",
        "comcts: the F-test looks at each next action's returns, or at all together, as published.",
        choices=("per-action", "pooled"),
    ),
    Setting("split_significance", 0.001, "comcts: significance level of the F-test.", 1e-12, 0.5),
    Setting("split_candidates", 10, "comcts: a leaf's first so many observations are its thresholds.", 1, 100),
    Setting("split_min_samples", 20, "comcts: samples a leaf needs before it is tested.", 4, MAX_SIMULATIONS),
    Setting("split_min_side", 5, "comcts: samples needed on each side of a split.", 2, MAX_SIMULATIONS),
    Setting("reuse_distance", 0.02, "comcts: beliefs this close (L1) count as the same under re-use.", 0, 2),
    Setting("widening_k", 4.0, "pft-dpw: an action tried n times may have k·n^α observations.", 0.1, 1000),
    Setting("widening_alpha", 0.5, "pft-dpw: the α in that limit.", 0, 1),
)


def _parse_domain(value: Any) -> str:
    return os.path.abspath(value) if str(value).lower().endswith(".py") else match(value, DOMAINS, "domain")


DOMAIN = Setting("domain", "light-dark", f"{', '.join(DOMAINS)}, or a Python file of your own.", parse=_parse_domain)
EPISODES = Setting("episodes", 100, "Episodes to run, each from a random start.", 1, 1_000_000)
HORIZON = Setting("horizon", None, "The most steps in an episode. The domain or task picks if not given.", 1, MAX_STEPS)
JOBS = Setting("jobs", None, "Searches to run at once. One for each core if not given.", 1, 256)
SETTINGS = (
    DOMAIN,
    Setting("map", "", "A map for light-dark or detour: a text file, or rows separated by /.", parse=parse_map),
    Setting("noise", 1.0, "Multiplies the standard deviation of every observation. For tiger it is σ.", 0.01, 100),
    HORIZON,
    EPISODES,
    Setting(
        "study_episodes",
        None,
        "How many of the episodes the report's curves repeat; 0 skips them. If not given, a quarter, 25 to 200.",
        0,
        1_000_000,
    ),
    JOBS,
    SEED,
    PLANNER,
    *SEARCH_SETTINGS,
)
