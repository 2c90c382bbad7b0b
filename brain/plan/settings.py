"""The settings of planners and domains, importable without numpy."""

from __future__ import annotations

import os
from collections.abc import Sequence

from brain.plan.maps import parse_map
from hw.support.settings import SEED, Setting, Settings, match

MAX_SIMULATIONS = 1_000_000
MAX_STEPS = 1000
SEARCHES = ("comcts", "pft-dpw")
PLANNERS = ("point-based", *SEARCHES, "qmdp", "likeliest", "random")
DOMAINS = ("tiger", "light-dark", "detour", "rocksample")

PLANNER = Setting(
    "planner",
    "auto",
    "Chooses each action. auto is point-based, or a search if one is set up or observations are too rich.",
    choices=("auto", *PLANNERS),
)
SIMULATIONS = Setting(
    "simulations", None, "Simulations in each search. The planner picks if not given.", 1, MAX_SIMULATIONS
)
_PREPARE_S = Setting(
    "prepare_s", 8.0, "About the most CPU seconds spent on working out vectors, which are then cached.", 0.01, 3600
)
_ROLLOUT = Setting(
    "rollout",
    "auto",
    "Values a search's leaves: by vectors (auto if observations are discrete), by playing QMDP from the belief, "
    "or, in comcts, by random play from one state.",
    choices=("auto", "vectors", "belief", "random"),
)
_OF_BOTH_SEARCHES = (
    SIMULATIONS,
    Setting("think_ms", 0.0, "Ends each search after this time; 0 for no limit. Such runs are not repeatable.", 0, 6e4),
    Setting("search_depth", None, "Steps that a simulation looks ahead. The domain picks if not given.", 1, MAX_STEPS),
    Setting("uct_c", 1.0, "Weight of exploration in a search, in units of the range of the rewards.", 0, 100),
    Setting("particles", 256, "A belief inside a search is thinned to this many states.", 1, 1_000_000),
    _ROLLOUT,
)
_OF_COMCTS = (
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
)
_OF_PFT = (
    Setting("widening_k", 4.0, "pft-dpw: an action tried n times may have k·n^α observations.", 0.1, 1000),
    Setting("widening_alpha", 0.5, "pft-dpw: the α in that limit.", 0, 1),
)
SEARCH_SETTINGS = (_PREPARE_S, *_OF_BOTH_SEARCHES, *_OF_COMCTS, *_OF_PFT)


def search_asked_for(settings: Settings) -> str | None:
    """The search that the settings were changed for, if any."""
    if _changed(settings, _OF_PFT) and not _changed(settings, _OF_COMCTS):
        return "pft-dpw"
    return "comcts" if _changed(settings, (*_OF_BOTH_SEARCHES, *_OF_COMCTS)) else None


def uses_vectors(planner: str, rollout: str) -> bool:
    return rollout == "vectors" if planner in SEARCHES else planner == "point-based"


def not_read(planner: str, rollout: str) -> list[Setting]:
    groups = (
        (uses_vectors(planner, rollout), (_PREPARE_S,)),
        (planner in SEARCHES, _OF_BOTH_SEARCHES),
        (planner == "comcts", _OF_COMCTS),
        (planner == "pft-dpw", _OF_PFT),
        ((planner, rollout) != ("pft-dpw", "random"), (_ROLLOUT,)),
    )
    return [setting for is_read, group in groups if not is_read for setting in group]


def unused_settings(settings: Settings) -> list[str]:
    """Those that were changed, but that the planner does not read."""
    return _changed(settings, not_read(settings["planner"], settings["rollout"]))


def _changed(settings: Settings, group: Sequence[Setting]) -> list[str]:
    return [setting.name for setting in group if settings[setting.name] != setting.default]


def _parse_domain(value: object) -> str:
    is_file = str(value).lower().endswith((".py", ".pomdp", ".mdp"))
    return os.path.abspath(str(value)) if is_file else match(value, DOMAINS, "domain")


DOMAIN = Setting("domain", "light-dark", f"{', '.join(DOMAINS)}, a .pomdp file or a Python file.", parse=_parse_domain)
EPISODES = Setting("episodes", 100, "Episodes to run, each from a random start.", 1, 1_000_000)
HORIZON = Setting("horizon", None, "The most steps in an episode. The domain or task picks if not given.", 1, MAX_STEPS)
JOBS = Setting("jobs", None, "Episodes to run at once. One for each core if not given.", 1, 256)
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
    Setting("report", True, "Write report.html and its figures at the end."),
    JOBS,
    SEED,
    PLANNER,
    *SEARCH_SETTINGS,
)
