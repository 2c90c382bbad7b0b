"""Simulated bags drawn at random, to judge a learner on bags that it was not tuned for."""

from __future__ import annotations

import random

from hw.arm import AXES
from hw.support.settings import Settings

_LEVELS, _SPEEDS = ("1", "2", "3"), ("1000", "1500")
_MAX_FACTOR = 10.0


def random_bag(number: int) -> Settings:
    """Any axis, level and speed may be the best. An odd number also has a resonance, which no single factor shows."""
    rng = random.Random(number)

    def factors(names: tuple[str, ...] | str, least: float) -> dict[str, float]:
        best = rng.choice(names)
        return {name: 1.0 if name == best else rng.uniform(least, 1.0) for name in names}

    axes, levels = factors(AXES, 0.3), factors(_LEVELS, 0.3)
    bag: Settings = {
        "axis_effectiveness": axes,
        "magnitude_effectiveness": levels,
        "speed_effectiveness": factors(_SPEEDS, 0.6),
        "knot_difficulty": rng.uniform(0.85, 0.98),
    }
    if number % 2:
        strengths = {axis + level: axes[axis] * levels[level] for axis in AXES for level in _LEVELS}
        *others, strongest = sorted(strengths, key=strengths.__getitem__)
        resonant = rng.choice(others)
        bag["swing_effectiveness"] = {
            resonant: min(_MAX_FACTOR, rng.uniform(1.3, 2.2) / strengths[resonant]),
            strongest: rng.choice((1.0, 0.3)),
        }
    return bag
