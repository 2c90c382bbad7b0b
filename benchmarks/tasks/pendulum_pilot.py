"""A scripted pilot for tandem assist: swing Gymnasium's pendulum up, and hold it there."""

import math


def pilot(observation: list[float]) -> list[float]:
    """Takes what the environment observes, and answers with its action. It must remember nothing."""
    cosine, sine, spin = observation
    if cosine > 0.85:
        return [-10 * math.atan2(sine, cosine) - 2 * spin]
    energy = spin**2 / 2 + 15 * (cosine - 1)  # 0 is just enough to stand upright
    return [math.copysign(2, -energy * spin)]
