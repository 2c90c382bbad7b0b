"""The random generator: multiply-with-carry in 63 bits, so Python 3.5, Python 3.11 and numba draw the same numbers.

A generator is a one-item sequence. Each source of chance has its own stream, so that a change in one (another
learner, another sensor) leaves the others' draws alone.
"""

from __future__ import annotations

import math

from sim.rules import Floats, Ints, rule

# MULTIPLIER * 2**32 - 1 is a safe prime, which gives a period of about 2**62.
MULTIPLIER = 2083801278
_WORD = 0xFFFFFFFF


def generator(seed: int, stream: str) -> list[int]:
    state = seed
    for byte in stream.encode() + b"..":
        state = (state + byte + 1) * 0x9E3779B97F4A7C15 & 0xFFFFFFFFFFFFFFFF
        state ^= state >> 29
    return [1 + state % ((MULTIPLIER << 32) - 2)]


@rule
def uniform(rng: Ints) -> float:
    """From 0 up to, not including, 1."""
    state = MULTIPLIER * (rng[0] & _WORD) + (rng[0] >> 32)
    rng[0] = state
    return ((state ^ (state >> 32)) & _WORD) / 4294967296.0


@rule
def below(rng: Ints, count: int) -> int:
    return int(uniform(rng) * count)


@rule
def drawn(rng: Ints, chances: Floats) -> int:
    """An index, each with its chance."""
    left = uniform(rng)
    for outcome in range(len(chances) - 1):
        left -= chances[outcome]
        if left < 0.0:
            return outcome
    return len(chances) - 1


@rule
def bounded_normal(rng: Ints) -> float:
    """Irwin and Hall's bell, with mean 0 and deviation 1. It is cheaper than `normal`, and never beyond 3."""
    return (uniform(rng) + uniform(rng) + uniform(rng) - 1.5) * 2.0


@rule
def normal(rng: Ints) -> float:
    return math.sqrt(-2.0 * math.log(1.0 - uniform(rng))) * math.cos(2.0 * math.pi * uniform(rng))
