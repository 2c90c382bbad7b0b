"""Translators make simulated traces read like real ones.

Each is a function `fit(domains, config, rng)` that returns a function from traces to traces of the same shapes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from numpy.random import Generator

    from brain.transfer.settings import TranslatorConfig
    from brain.transfer.signals import Domains, Traces

Translator: TypeAlias = "Callable[[Traces], Traces]"

Fit: TypeAlias = "Callable[[Domains, TranslatorConfig, Generator], Translator]"


def fit(name: str, domains: Domains, config: TranslatorConfig, rng: Generator) -> Translator:
    """The named translator, with its output brought back to values that the sensor can give."""
    translate = _fitter(name)(domains, config, rng)
    return lambda traces: [domains.sensors.readable(trace) for trace in translate(traces)]


def _fitter(name: str) -> Fit:
    """Each is imported late, since the neural ones need JAX."""
    match name:
        case "moments":
            from brain.transfer.translators.simple import fit_moments as fitter
        case "noise":
            from brain.transfer.translators.simple import fit_noise as fitter
        case "gp":
            from brain.transfer.translators.residual import fit_gp as fitter
        case "style":
            from brain.transfer.translators.style import fit_style as fitter
        case "style-plain":
            from brain.transfer.translators.style import fit_plain_style as fitter
        case "cvae":
            from brain.transfer.translators.vae import fit_conditional_vae as fitter
        case "cyclegan":
            from brain.transfer.translators.cyclegan import fit_cyclegan as fitter
        case _:
            raise KeyError(name)
    return fitter
