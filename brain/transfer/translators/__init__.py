"""Translators make simulated traces read like real ones.

Each is a function `fit(domains, settings, rng)` that returns a function from traces to traces of the same shapes.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from hw.support.settings import Settings

if TYPE_CHECKING:
    from numpy.random import Generator

    from brain.transfer.signals import Domains, Traces

Translator: TypeAlias = "Callable[[Traces], Traces]"

# Module and function of each, the simplest first. They are imported late, since the neural ones need JAX.
TRANSLATORS = {
    "moments": ("simple", "fit_moments"),
    "noise": ("simple", "fit_noise"),
    "gp": ("residual", "fit_gp"),
    "style": ("style", "fit_style"),
    "style-plain": ("style", "fit_plain_style"),
    "cvae": ("vae", "fit_conditional_vae"),
    "cyclegan": ("cyclegan", "fit_cyclegan"),
}


def fit(name: str, domains: Domains, settings: Settings, rng: Generator) -> Translator:
    """The named translator, with its output brought back to values that the sensor can give."""
    module, function = TRANSLATORS[name]
    translate = getattr(importlib.import_module(f"{__name__}.{module}"), function)(domains, settings, rng)
    return lambda traces: [domains.sensors.readable(trace) for trace in translate(traces)]
