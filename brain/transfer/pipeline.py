"""From logs of cuts to a new policy: compare, fit the translators, judge them on held-out logs, restyle and retrain.

The authors hide the observations that echo the actions from the new policy. Here that, `hide_echo`, did worse.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from brain.neural.network import GaussianPolicy
from brain.transfer import measures, translators
from brain.transfer.cutting.world import CuttingWorld, Demonstrations
from brain.transfer.gap import findings
from brain.transfer.logs import Logs
from brain.transfer.settings import TRANSLATORS
from brain.transfer.signals import Domains, Traces, Translator, hold_out
from hw.support.cli import Progress

NONE = "none"
MIN_CONTENT = 0.9
MAX_MISMATCH_LEFT = 0.75  # a translator that leaves more than this share of the mismatch does not help
_MAX_JUDGED_STEPS = 20_000
_CONTENT_SLACK = 0.05


class Validation(NamedTuple):
    """The translators, fitted on two thirds of the logs and measured on the rest. `NONE` leaves traces as they are."""

    held_out: Domains
    translators: dict[str, Translator]
    outputs: dict[str, Traces]
    measures: dict[str, dict[str, float]]
    min_content: float = MIN_CONTENT

    def best(self) -> str:
        """Of those that keep what the traces say, the simplest that the logs cannot tell from the closest."""
        mismatch = {name: figures["mismatch_db"] for name, figures in self.measures.items()}
        helpful = [
            name
            for name, figures in self.measures.items()
            if figures["content_correlation"] > self.min_content and mismatch[name] < MAX_MISMATCH_LEFT * mismatch[NONE]
        ]
        if not helpful:
            return NONE
        close_enough = min(map(mismatch.__getitem__, helpful)) + measures.spectral_error_db(self.held_out.real)
        return next(name for name in helpful if mismatch[name] <= close_enough)


class Adaptation(NamedTuple):
    domains: Domains
    validation: Validation | None  # None if there is no gap that a translator could close
    chosen: str
    policy: GaussianPolicy


def adapt(world: CuttingWorld, logs: Logs) -> Adaptation:
    domains = world.domains(logs, stream(world.config.seed, "domains"))
    validation = validate_translators(world, domains) if has_sensing_gap(world, domains) else None
    if validation is None or (chosen := validation.best()) == NONE:
        return Adaptation(domains, validation, NONE, world.expert)
    demonstrations = world.demonstrations(stream(world.config.seed, "demonstrations"))
    policy = retrain(world, demonstrations, validation.translators[chosen], logs.channels)
    return Adaptation(domains, validation, chosen, policy)


def has_sensing_gap(world: CuttingWorld, domains: Domains) -> bool:
    return bool(findings(domains)) and not world.other_dynamics(domains)


def validate_translators(world: CuttingWorld, domains: Domains) -> Validation:
    config, (fitting, held_out) = world.config, hold_out(domains)
    names = [name for name in TRANSLATORS if name in config.methods]
    if domains.sensors.rate_hz != world.sensors.rate_hz:
        # Slow logs say nothing of what happens from one step to the next, and all the others model that.
        names = [name for name in names if name == "moments"]
    steps = np.cumsum([len(trace) for trace in held_out.simulated])
    kept = 1 + int(np.searchsorted(steps, _MAX_JUDGED_STEPS))
    source, real = held_out.simulated[:kept], held_out.real[: kept if held_out.aligned else None]
    validation = Validation(held_out, {}, {}, {}, _min_content(domains))
    with Progress("Translator", len(names) + 1) as progress:
        for done, name in enumerate([NONE, *names], 1):
            translate = (
                list if name == NONE else translators.fit(name, fitting, config.translators, stream(config.seed, name))
            )
            validation.translators[name], validation.outputs[name] = translate, translate(source)
            validation.measures[name] = {
                **measures.distances(validation.outputs[name], real),
                "content_correlation": measures.content_correlation(source, validation.outputs[name]),
            }
            progress.update(done, name)
    return validation


def _min_content(domains: Domains) -> float:
    """Where the logs show that the real sensors blur the content, a faithful translator must be allowed to."""
    if not domains.aligned:
        return MIN_CONTENT
    real = measures.content_correlation(domains.simulated, domains.real)
    return min(MIN_CONTENT, real - _CONTENT_SLACK)


def retrain(
    world: CuttingWorld, demonstrations: Demonstrations, translate: Translator, channels: Sequence[int]
) -> GaussianPolicy:
    """Only the channels that were logged are restyled."""
    restyled = [trace.copy() for trace in demonstrations.traces]
    for trace, translated in zip(restyled, translate([trace[:, channels] for trace in restyled])):
        trace[:, channels] = translated
    return world.retrain(demonstrations, restyled, stream(world.config.seed, "retraining"))


def stream(seed: int, purpose: str) -> Generator:
    """Each stage has its own random numbers, so leaving a method out does not change the others' results."""
    return np.random.default_rng([seed, *purpose.encode()])
