import numpy as np
import pytest
from scipy.special import logit

from brain.plan import tiger
from brain.plan.belief import new_belief
from brain.plan.domain import Domain, Outcome, Signal, tabulate
from brain.plan.model import with_noise
from brain.plan.planners import without_auto
from brain.plan.pointbased.solver import solve
from brain.plan.rocksample import rocksample
from brain.plan.settings import MAX_SIMULATIONS, SEARCHES, unused_settings
from tests.brain.plan.helpers import config_with, episodes_of, model_of, new_rng, planner_for

TIGER, LIGHT_DARK, DETOUR = map(model_of, ("tiger", "light-dark", "detour"))
BEST = tiger.optimal_values(1, TIGER.horizon)


def tiger_return(**given):
    """The optimum less what the actions taken are known to cost, which scatters far less than the return itself."""
    losses = []
    for step in (step for episode in episodes_of(TIGER, 3, **given) for step in episode.steps[:-10]):
        values = [np.interp(logit(step.chances[0]), tiger.LOG_ODDS, row) for row in BEST]
        losses.append(max(values) - values[step.action])
    return BEST[:, len(tiger.LOG_ODDS) // 2].max() - np.mean(losses) / (1 - TIGER.discount)


def mean_return(episodes):
    assert not any(episode.failed_updates for episode in episodes)
    return np.mean([episode.discounted_return for episode in episodes])


@pytest.mark.parametrize(
    "given",
    [
        {"planner": "comcts"},
        {"simulations": 250},
        {"on_split": "deletion"},
        {"on_split": "reuse"},
        {"planner": "pft-dpw"},
        {"planner": "comcts", "rollout": "vectors"},
        {"planner": "pft-dpw", "rollout": "vectors"},
    ],
    ids=str,
)
def test_searches_come_close_to_tigers_optimum(given):
    assert tiger_return(**given) > 31


def test_the_default_planner_all_but_reaches_tigers_optimum():
    assert tiger_return() > 33.5


def test_qmdp_opens_doors_too_soon():
    assert tiger_return(planner="qmdp") < 31


@pytest.mark.parametrize(("planner", "known", "margin"), [("qmdp", 3.49, 0.4), ("random", -10.66, 1.5)])
def test_simple_planners_earn_their_known_returns(planner, known, margin):
    assert mean_return(episodes_of(LIGHT_DARK, 300, planner=planner)) == pytest.approx(known, abs=margin)


@pytest.mark.parametrize("given", [{"planner": name, "simulations": 300} for name in SEARCHES] + [{"prepare_s": 4}])
def test_planners_take_the_detour_to_the_light_which_qmdp_never_does(given):
    def light_rate(episodes):
        sigmas = DETOUR.signals.sigma[0, :, 0]
        return np.mean([any(sigmas[step.state] < 1 for step in episode.steps) for episode in episodes])

    searched, greedy = (
        episodes_of(DETOUR, 50, **given),
        episodes_of(DETOUR, 50, planner="qmdp"),
    )
    assert light_rate(searched) >= 0.7 > 0.1 > light_rate(greedy)
    assert mean_return(searched) > mean_return(greedy) + 1


def test_pft_widens_as_its_settings_say():
    planner = planner_for(TIGER, planner="pft-dpw", simulations=1000, widening_k=2, widening_alpha=0.5)
    planner.choose(new_belief(TIGER.start), 3, new_rng())
    for edge in planner.edges[0]:
        assert planner.tree.nodes[edge.child].rank == int(2 * (edge.tries - 1) ** 0.5) + 1


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_ends_at_its_simulations_or_its_time(name):
    counted, timed = (
        planner_for(DETOUR, planner=name, simulations=77, think_ms=6e4),
        planner_for(DETOUR, planner=name, think_ms=5),
    )
    for planner in (counted, timed):
        planner.choose(new_belief(DETOUR.start), 50, new_rng())
    assert counted.simulations == counted.edges[0].tries.sum() == 77
    assert 0 < timed.simulations == timed.edges[0].tries.sum() < MAX_SIMULATIONS / 100


def test_observations_that_seem_impossible_are_counted_as_failed_updates():
    all_but_flat = with_noise(TIGER._replace(horizon=5), 1e50)
    (episode,) = episodes_of(all_but_flat, 1, planner="qmdp")
    assert episode.failed_updates == 5


@pytest.mark.parametrize(
    ("given", "planner", "unused"),
    [
        ({}, "point-based", []),
        ({"simulations": 50}, "comcts", []),
        ({"rollout": "random", "split_test": "pooled", "on_split": "deletion"}, "comcts", []),
        ({"widening_k": 2, "simulations": 50}, "pft-dpw", []),
        ({"map": "/".join(["GL" + "." * 28] * 30), "prepare_s": 1}, "comcts", ["prepare_s"]),
        ({"planner": "pft-dpw", "rollout": "random", "on_split": "reuse"}, "pft-dpw", ["on_split", "rollout"]),
        ({"planner": "qmdp", "think_ms": 5}, "qmdp", ["think_ms"]),
    ],
)
def test_the_planner_suits_the_domain_and_the_settings_and_idle_settings_are_named(given, planner, unused):
    config = without_auto(model_of("light-dark", **given), config_with(**given).planner)
    assert (config.name, unused_settings(config)) == (planner, unused)


ROCKS = rocksample(5, [(0, 0), (1, 3), (2, 1), (3, 4), (4, 2)])  # 800 states, of which 32 can be in doubt at once


def exact_reading(state, action):
    return [Signal(0, 0, blank=ROCKS.sense(state, action).get("good", 0.0))]


def place_and_reading(state, action):
    return [Signal(state[0], 0), Signal(state[1], 0.5), *exact_reading(state, action)]


def noisy_reading(state, action):
    return [Signal(ROCKS.sense(state, action).get("good", 0.0), 0.2)]


@pytest.mark.parametrize("sense", [exact_reading, place_and_reading, noisy_reading])
def test_rocksample_written_with_signals_gets_point_based(sense):
    model = tabulate(ROCKS._replace(sense=sense, observations=()))
    assert without_auto(model, config_with().planner).name == "point-based"


@pytest.mark.parametrize("sense", [exact_reading, place_and_reading])
def test_exact_signals_lose_nothing_against_discrete_observations(sense):
    models = tabulate(ROCKS), tabulate(ROCKS._replace(sense=sense, observations=()))
    discrete, exact = (solve(model, 0.3).progress[-1, 1] for model in models)
    assert exact == pytest.approx(discrete, rel=0.01)


@pytest.mark.parametrize(
    ("readings", "changes", "planner", "rollout"),
    [
        (4, {}, "point-based", "vectors"),
        (1000, {}, "comcts", "belief"),
        (4, {"discount": 1, "horizon": 1000}, "comcts", "belief"),
    ],
)
def test_exact_signals_get_vectors_if_their_values_are_few_and_the_vectors_fit(readings, changes, planner, rollout):
    states = range(1000)
    step, sense = lambda state, _: [Outcome(1, state, 0)], lambda state, _: [Signal(state % readings, 0)]
    model = tabulate(Domain(states, ["stay"], dict.fromkeys(states, 1), step, sense, **changes))
    assert without_auto(model, config_with().planner).name == planner
    assert without_auto(model, config_with(planner="comcts").planner).search.rollout == rollout
