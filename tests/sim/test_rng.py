import statistics

from scipy import stats

from sim.rng import MULTIPLIER, below, bounded_normal, generator, normal, uniform


def test_the_multiplier_gives_a_safe_prime():
    modulus = (MULTIPLIER << 32) - 1
    assert all(pow(base, n - 1, n) == 1 for n in (modulus, modulus // 2) for base in (2, 3, 5, 7, 11))


def test_draws_have_their_distributions():
    rng = generator(1, "test")
    assert stats.kstest([uniform(rng) for _ in range(20000)], "uniform").pvalue > 0.01
    assert stats.kstest([normal(rng) for _ in range(20000)], "norm").pvalue > 0.01
    assert abs(statistics.stdev(bounded_normal(rng) for _ in range(20000)) - 1) < 0.02
    assert {below(rng, 6) for _ in range(200)} == set(range(6))


def test_neighbouring_seeds_and_streams_are_unrelated():
    first = [uniform(generator(seed, "a")) for seed in range(5001)]
    other = [uniform(generator(seed, "b")) for seed in range(5001)]
    assert stats.kstest(first, "uniform").pvalue > 0.01
    assert abs(statistics.correlation(first[1:], first[:-1])) < 0.05
    assert abs(statistics.correlation(first, other)) < 0.05
