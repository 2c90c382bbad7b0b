"""The worlds of a rover with further senses. A table found on an oval alone fails at the first tight bend."""

from __future__ import annotations

from random import Random
from typing import Any

from brain.core.settings import RunSettings
from brain.engine import rover_worlds
from hw.support.settings import BY_FILE
from sim.arena import layout_of, parse_arena

_FIRST_SEED = 10_000  # lower ones are kept for measuring
_WINDING_SHARE = 0.8
_TWISTY_SHARE = 0.5  # of those


def varied(settings: RunSettings, rng: Random) -> RunSettings:
    """A built-in track that only the task's file names stands for any track."""
    like, arena = rover_worlds.varied(settings, rng), settings["arena"]
    any_track = settings.set_by.get("arena") == BY_FILE and isinstance(arena, str) and layout_of(arena)["tapes"]
    if any_track and rng.random() < _WINDING_SHARE:
        track = random_track(rng.randrange(_FIRST_SEED, 2**31), twisty=rng.random() < _TWISTY_SHARE)
        return like | {"arena": parse_arena(track)}
    return like


def random_track(seed: int, twisty: bool = False) -> dict[str, Any]:
    """A loop of 7 to 10 corners, either way round. Its bends turn both ways, with radii of 15 to 30 cm if those fit.

    A twisty one has longer bends, of 11 to 20 cm.
    """
    import numpy as np  # which a run without a report does not wait for

    reach_cm, bend_cm = ((40, 105), (11, 20)) if twisty else ((55, 115), (15, 30))
    rng = np.random.default_rng(seed)
    corners = rng.integers(7, 11)
    angles = 2 * np.pi * (np.arange(corners) + rng.uniform(-0.15, 0.15, corners)) / corners * rng.choice([-1, 1])
    radii_cm = rng.uniform(*reach_cm, corners)
    tape = 150 + np.column_stack([radii_cm * np.cos(angles), radii_cm * np.sin(angles)])
    return {"width_cm": 300, "height_cm": 300, "tapes": [tape.round(1).tolist()], "tape_bend_cm": rng.uniform(*bend_cm)}
