"""Translators make simulated traces read like real ones.

`style-plain` follows the paper. `style` adds the logs' offset first. We had the abstracts of the papers, but not their
code or figures, so the settings are ours.
"""

from __future__ import annotations

from numpy.random import Generator

from brain.transfer.settings import TranslatorConfig
from brain.transfer.signals import Domains, Translator


def fit(name: str, domains: Domains, config: TranslatorConfig, rng: Generator) -> Translator:
    from brain.transfer.translators import residual, simple

    fitters = {"moments": simple.fit_moments, "noise": simple.fit_noise, "gp": residual.fit_gp}
    if name not in fitters:  # the others need JAX, which is slow to import
        from brain.transfer.translators import cyclegan, style, vae

        fitters["style"], fitters["style-plain"] = style.fit_style, style.fit_plain_style
        fitters["cvae"], fitters["cyclegan"] = vae.fit_conditional_vae, cyclegan.fit_cyclegan
    return fitters[name](domains, config, rng)
