"""The settings of planners and domains, importable without numpy."""

from __future__ import annotations

import os
from typing import NamedTuple

from brain.plan.maps import parse_map
from hw.support.config import config, flattened, setting, settings_in, shared
from hw.support.settings import SEED, Setting, match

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
    "Values a search's leaves: by vectors (auto if observations are discrete, or few and exact), "
    "by playing QMDP from the belief, or, in comcts, by random play from one state.",
    choices=("auto", "vectors", "belief", "random"),
)


@config
class SearchConfig(NamedTuple):
    """What both tree searches read."""

    simulations: int | None = shared(SIMULATIONS)
    think_ms: float = setting(
        0.0, "Ends each search after this time; 0 for no limit. Such runs are not repeatable.", 0, 6e4
    )
    search_depth: int | None = setting(
        None, "Steps that a simulation looks ahead. The domain picks if not given.", 1, MAX_STEPS
    )
    uct_c: float = setting(1.0, "Weight of exploration in a search, in units of the range of the rewards.", 0, 100)
    particles: int = setting(256, "A belief inside a search is thinned to this many states.", 1, 1_000_000)
    rollout: str = shared(_ROLLOUT)


@config
class ComctsConfig(NamedTuple):
    leaf_warm_up: int = setting(20, "comcts: visits for which a new leaf follows the belief roll-out, not UCT.", 1, 1e6)
    on_split: str = setting(
        "recall", "comcts: what becomes of a split leaf's experience.", choices=("deletion", "recall", "reuse")
    )
    split_test: str = setting(
        "per-action",
        "comcts: the F-test looks at each next action's returns, or at all together, as published.",
        choices=("per-action", "pooled"),
    )
    split_significance: float = setting(0.001, "comcts: significance level of the F-test.", 1e-12, 0.5)
    split_candidates: int = setting(10, "comcts: a leaf's first so many observations are its thresholds.", 1, 100)
    split_min_samples: int = setting(20, "comcts: samples a leaf needs before it is tested.", 4, MAX_SIMULATIONS)
    split_min_side: int = setting(5, "comcts: samples needed on each side of a split.", 2, MAX_SIMULATIONS)
    reuse_distance: float = setting(0.02, "comcts: beliefs this close (L1) count as the same under re-use.", 0, 2)


@config
class PftConfig(NamedTuple):
    widening_k: float = setting(4.0, "pft-dpw: an action tried n times may have k·n^α observations.", 0.1, 1000)
    widening_alpha: float = setting(0.5, "pft-dpw: the α in widening_k's limit.", 0, 1)


@config
class PlannerConfig(NamedTuple):
    name: str = shared(PLANNER)
    prepare_s: float = shared(_PREPARE_S)
    search: SearchConfig = SearchConfig()
    comcts: ComctsConfig = ComctsConfig()
    pft: PftConfig = PftConfig()

    @property
    def uses_vectors(self) -> bool:
        return self.search.rollout == "vectors" if self.name in SEARCHES else self.name == "point-based"

    def with_simulations(self, simulations: int) -> PlannerConfig:
        return self._replace(search=self.search._replace(simulations=simulations))


SEARCH_SETTINGS = tuple(each for each in settings_in(PlannerConfig) if each != PLANNER)


def search_asked_for(planner: PlannerConfig) -> str | None:
    """The search that the settings were changed for, if any."""
    if planner.comcts != ComctsConfig():
        return "comcts"
    if planner.pft != PftConfig():
        return "pft-dpw"
    return "comcts" if planner.search != SearchConfig() else None


def not_read(planner: str, rollout: str) -> list[Setting]:
    groups = (
        (PlannerConfig(planner, search=SearchConfig(rollout=rollout)).uses_vectors, [_PREPARE_S]),
        (planner in SEARCHES, settings_in(SearchConfig)),
        (planner == "comcts", settings_in(ComctsConfig)),
        (planner == "pft-dpw", settings_in(PftConfig)),
        ((planner, rollout) != ("pft-dpw", "random"), [_ROLLOUT]),
    )
    return [each for is_read, group in groups if not is_read for each in group]


def unused_settings(planner: PlannerConfig) -> list[str]:
    """The settings that were changed, but that the planner does not read."""
    values = flattened(planner)
    return [each.name for each in not_read(planner.name, planner.search.rollout) if values[each.name] != each.default]


def _parse_domain(value: object) -> str:
    is_file = str(value).lower().endswith((".py", ".pomdp", ".mdp"))
    return os.path.abspath(str(value)) if is_file else match(value, DOMAINS, "domain")


DOMAIN = Setting("domain", "light-dark", f"{', '.join(DOMAINS)}, a .pomdp file or a Python file.", parse=_parse_domain)
EPISODES = Setting("episodes", 100, "Episodes to run, each from a random start.", 1, 1_000_000)
HORIZON = Setting("horizon", None, "The most steps in an episode. The domain or task picks if not given.", 1, MAX_STEPS)
JOBS = Setting("jobs", None, "Episodes to run at once. One for each core if not given.", 1, 256)


@config
class DomainConfig(NamedTuple):
    name: str = shared(DOMAIN)  # or a file's path
    map: str = setting("", "A map for light-dark or detour: a text file, or rows separated by /.", parse=parse_map)
    noise: float = setting(1.0, "Multiplies the standard deviation of every observation. For tiger it is σ.", 0.01, 100)
    horizon: int | None = shared(HORIZON)


@config
class EvaluationConfig(NamedTuple):
    """All of `tandem plan`."""

    domain: DomainConfig = DomainConfig()
    episodes: int = shared(EPISODES)
    study_episodes: int | None = setting(
        None,
        "How many of the episodes the report's curves repeat; 0 skips them. If not given, a quarter, 25 to 200.",
        0,
        1_000_000,
    )
    report: bool = setting(True, "Write report.html and its figures at the end.")
    jobs: int | None = shared(JOBS)
    seed: int = shared(SEED)  # the command picks one if the user does not
    planner: PlannerConfig = PlannerConfig()


SETTINGS = tuple(settings_in(EvaluationConfig))
