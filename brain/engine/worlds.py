"""Simulated worlds besides the one that the settings describe. A body that names none differs by its seeds alone."""

from __future__ import annotations

import importlib
from random import Random

from brain.core.bodies import Body
from hw.support.settings import Settings


def simulated(settings: Settings, seed: int) -> Settings:
    """These settings for a run that nobody watches: in the simulator, and as fast as it goes."""
    return {**settings, "backend": "sim", "emulate": False, "real_time": False, "seed": seed}


def varied(body: Body, settings: Settings, rng: Random) -> Settings:
    return importlib.import_module(body.worlds).varied(settings, rng) if body.worlds else settings


def standard_worlds(body: Body, settings: Settings) -> list[Settings]:
    """The settings that differ in each world of the standard test drive."""
    return importlib.import_module(body.worlds).standard_worlds(settings) if body.worlds else [{}]
