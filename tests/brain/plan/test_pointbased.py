import numpy as np
import pytest

from brain.plan import tiger
from brain.plan.belief import chances_of, new_belief, update
from brain.plan.cassandra.reader import read_pomdp
from brain.plan.domain import Domain, Outcome, Signal, tabulate
from brain.plan.model import transitions
from brain.plan.pointbased import cache
from brain.plan.pointbased.blocks import find_blocks
from brain.plan.pointbased.discretise import discrete_emissions
from brain.plan.pointbased.solver import solve
from brain.plan.rocksample import rocksample
from brain.plan.settings import SEARCHES
from hw.support.errors import UserError
from tests.brain.plan.helpers import episodes_of, model_of, new_rng, planner_for
from tests.helpers import SHARED_DATA

SMALL_ROCKSAMPLE = rocksample(4, [(3, 1), (2, 1), (1, 3), (1, 0)])


def lower_bound(model, seconds=0.5):
    return solve(model, seconds).progress[-1, 1]


def random_model(seed):
    """Sparse, so that many have several blocks; and some of its outcomes end the episode."""
    rng = np.random.default_rng(seed)
    states, actions, observations = range(rng.integers(2, 7)), ["a", "b"], range(rng.integers(1, 4))

    def some_of(items):
        picked = rng.permutation(len(items))[: rng.choice([1, 1, 2])]
        return dict(zip([items[i] for i in picked], rng.dirichlet(np.ones(len(picked)))))

    def step(state, action):
        return [Outcome(chance, reached, rng.normal()) for reached, chance in some_of([*states, None]).items()]

    start = dict(zip(states, rng.random(len(states))))
    discount, horizon = rng.choice([0.9, 1.0]), rng.integers(1, 5)
    domain = Domain(states, actions, start, step, lambda *_: some_of(observations), discount, horizon)
    return tabulate(domain._replace(observations=observations))


def exact_value(model, weights, steps, choose=None):
    """Over every history: of the best actions, or of those that `choose` takes."""
    if steps == 0 or not weights.any():
        return 0.0
    moves = transitions(model).toarray().reshape(len(model.q), len(weights), -1)
    actions = [choose(new_belief(weights), steps, new_rng())] if choose else range(len(model.q))
    values = []
    for action in actions:
        after = weights @ moves[action] * model.emissions[action]
        later = sum(exact_value(model, each, steps - 1, choose) for each in after)
        values.append(model.rewards[action] @ weights + model.discount * later)
    return max(values)


def test_on_random_small_problems_the_planner_earns_the_exact_optimum(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    for seed in range(30):
        model = random_model(seed)
        earned = exact_value(model, model.start, model.horizon, planner_for(model, prepare_s=0.05).choose)
        assert earned == pytest.approx(exact_value(model, model.start, model.horizon), abs=1e-3), seed


@pytest.mark.parametrize(("sigma", "horizon"), [(1, 2), (1, 10), (0.5, 135), (2, 135)])
def test_on_continuous_tiger_the_bound_is_just_below_the_optimum(sigma, horizon):
    optimum = tiger.optimum(sigma, 300 if horizon == 135 else horizon)
    assert optimum - 0.15 < lower_bound(model_of("tiger", noise=sigma, horizon=horizon), 1) < optimum + 0.005


@pytest.mark.skipif(not (SHARED_DATA / "pomdp").is_dir(), reason="needs the public .pomdp files")
@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("1d.POMDP", 1.259, 1.2615),
        ("4x3.95.POMDP", 1.888, 1.8915),
        ("tiger.95.POMDP", 19.35, 19.3725),
        ("shuttle.95.POMDP", 32.885, 32.8905),
        ("TagAvoid.pomdp", -6.25, -1.683),
    ],
)
def test_the_bounds_of_public_files_agree_with_sarsops(name, low, high):
    assert low < lower_bound(read_pomdp(SHARED_DATA / "pomdp" / name)[1]) < high


def test_one_huge_penalty_does_not_blunt_the_vectors():
    def step(state, action):
        return [Outcome(1, None, -1e9)] if action == "jump" else tiger.TIGER.step(state, action)

    assert lower_bound(tabulate(tiger.TIGER._replace(actions=[*tiger.TIGER.actions, "jump"], step=step)), 1) > 33.5


@pytest.mark.slow
def test_doubt_that_travels_round_a_long_ring_makes_one_block():
    def step(place, action):
        return [Outcome(1, (place + 1) % 3000, 0)]

    ring = Domain(range(3000), ["on", "also on"], {0: 1, 1: 1}, step, lambda *_: {0: 1}, observations=[0])
    assert not find_blocks(tabulate(ring)).any()


def test_rocksamples_blocks_are_the_rovers_positions():
    blocks = find_blocks(tabulate(SMALL_ROCKSAMPLE))
    assert len({(block, state[:2]) for block, state in zip(blocks, SMALL_ROCKSAMPLE.states)}) == len(set(blocks)) == 16


@pytest.mark.parametrize("planner", ["point-based", *SEARCHES])
def test_with_vectors_every_planner_earns_their_bound_on_rocksample_and_qmdp_does_not(planner):
    model = tabulate(SMALL_ROCKSAMPLE)
    bound = cache.solution_for(model, 0.5).progress[-1, 1]

    def mean_return(**given):
        return np.mean([episode.discounted_return for episode in episodes_of(model, 100, **given)])

    assert mean_return(planner=planner, prepare_s=0.5, simulations=100) == pytest.approx(bound, abs=1.5)
    assert mean_return(planner="qmdp") < bound - 2


def test_a_discrete_observation_updates_the_belief_and_an_unlisted_one_is_ignored():
    model, check = tabulate(rocksample(3, [(0, 0)])), 5
    belief, right = new_belief(model.start), 0.5 + 0.5 * 2**-0.05
    assert update(model, belief, check, [1])
    assert not any(update(model, belief, check, [odd]) for odd in (0, 3, -1, np.nan))
    assert sorted(chances_of(belief))[-2:] == pytest.approx([1 - right, right])


def test_discretised_observations_are_chances_even_with_wild_blank_and_exact_readings():
    def sense(state, action):
        return [Signal(state, 2, wild=0.1, span=50, blank=state / 40), Signal(state % 3, 0), Signal(0, 1 + state)]

    model = tabulate(
        Domain(range(40), ["look"], dict.fromkeys(range(40), 1), lambda state, _: [Outcome(1, state, 0)], sense)
    )
    (emissions,) = discrete_emissions(model)
    assert emissions.min() >= 0
    assert emissions.sum(axis=0) == pytest.approx(1)
    assert emissions[:, 0] @ emissions[:, 1] < 0.01 * emissions[:, 0] @ emissions[:, 0]


@pytest.mark.parametrize("sharpest", [0, 1e-4])
def test_discretising_keeps_a_sharp_signal_among_many_vague_ones(sharpest):
    def sense(place, action):
        return [Signal(place, abs(place - 70) + sharpest)]

    anywhere = dict.fromkeys(range(121), 1)
    model = tabulate(Domain(range(121), ["look", "wait"], anywhere, lambda place, _: [Outcome(1, place, 0)], sense))
    emissions = discrete_emissions(model)[0]
    likeliest = emissions[emissions[:, 70].argmax()]
    assert likeliest[70] > 0.99 * max(likeliest.sum(), 1)


def test_vectors_are_worked_out_once_and_again_for_another_model_or_a_damaged_cache(tmp_path, monkeypatch):
    solved = []
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(cache, "solve", lambda *args: solved.append(args) or solve(*args))

    def values_for(**given):
        cache._latest.clear()
        vectors = cache.solution_for(model_of("tiger", **given), 0.05).vectors
        return vectors.values[0, :, : vectors.counts[0, 0]]

    first = values_for()
    assert np.array_equal(values_for(), first) and len(solved) == 1
    (path,) = (tmp_path / "vectors").iterdir()
    path.write_bytes(path.read_bytes()[:500])
    assert np.array_equal(values_for(), first) and len(solved) == 2
    assert not np.array_equal(values_for(noise=1.1), first)


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "vectors").write_text("in the way", "utf-8")
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    model = model_of("tiger")
    assert np.array_equal(cache.solution_for(model, 0.05).progress, solve(model, 0.05).progress)


def test_an_undiscounted_horizon_too_long_for_the_memory_is_refused():
    domain = Domain(range(1000), ["stay"], {0: 1}, lambda state, _: [Outcome(1, state, 0)], lambda *_: [Signal(0, 0)])
    with pytest.raises(UserError, match="horizon of 625 steps"):
        solve(tabulate(domain._replace(discount=1, horizon=1000)), 1)
