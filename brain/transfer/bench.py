"""Scores every method in a stand-in for reality, which the methods see only through logs without rewards."""

from __future__ import annotations

from typing import Any

import numpy as np

from brain.analysis.stats import mean_interval
from brain.transfer import translators
from brain.transfer.cutting.world import CuttingWorld, new_seed
from brain.transfer.pipeline import NONE, has_sensing_gap, retrain, stream, validate_translators
from brain.transfer.settings import TransferConfig
from brain.transfer.signals import hold_out
from hw.support.cli import say
from hw.support.config import fill
from hw.support.settings import Settings

ORACLE, CHOSEN = "oracle", "chosen"
_CLEAR_GAP = 0.01  # of the oracle's return; a share of anything less would mostly be noise


def run_training(world: CuttingWorld, episodes_seed: int) -> dict[str, Any]:
    """Logs the stand-in once, makes a policy by each method, and scores them all on the same episodes."""
    seed, methods = world.config.seed, world.config.methods
    logs = world.record(stream(seed, "logs"))
    domains = world.domains(logs, stream(seed, "domains"))
    validation = validate_translators(world, domains)
    demonstrations = world.demonstrations(stream(seed, "demonstrations"))

    retrained = {
        "clone" if name == NONE else name: retrain(world, demonstrations, translate, logs.channels)
        for name, translate in validation.translators.items()
        if name != NONE or "clone" in methods
    }
    policies = {NONE: world.expert} | retrained
    if "gp-dagger" in methods:
        add_noise = translators.fit("gp", hold_out(domains)[0], world.config.translators, stream(seed, "gp"))
        policies["gp-dagger"] = world.dagger(add_noise, stream(seed, "dagger"))
    if "randomised" in methods:
        policies["randomised"] = world.randomised(stream(seed, "randomised"))
    policies[ORACLE] = world.oracle(stream(seed, "oracle"))

    scores = {name: world.score(policy, episodes_seed) for name, policy in policies.items()}
    if "median" in methods:
        scores["median"] = world.score(world.expert, episodes_seed, median=True)
    chosen = validation.best() if has_sensing_gap(world, domains) else NONE
    return {"chosen": chosen, "scores": {**scores, CHOSEN: scores[chosen]}, "measures": validation.measures}


def run_bench(settings: Settings) -> list[dict[str, Any]]:
    config = fill(TransferConfig, settings)
    rng = stream(config.seed, "bench")
    episodes_seed, trainings = new_seed(rng), []
    for number in range(1, config.trainings + 1):
        world = CuttingWorld({**settings, "seed": new_seed(rng)})
        trainings.append(run_training(world, episodes_seed))
        say(f"Training {number} of {config.trainings} chose {trainings[-1]['chosen']}.")
    return trainings


def summarise_bench(trainings: list[dict[str, Any]]) -> dict[str, Any]:
    """Means over the trainings. Each `_interval` holds half of a 95% interval."""
    summary: dict[str, Any] = {"chosen": [training["chosen"] for training in trainings]}
    for part in ("scores", "measures"):
        summary[part], summary[f"{part}_interval"] = {}, {}
        for method, figures in trainings[0][part].items():
            means, halves = mean_interval([list(training[part][method].values()) for training in trainings])
            summary[part][method] = dict(zip(figures, means.tolist()))
            summary[f"{part}_interval"][method] = dict(zip(figures, halves.tolist()))

    returns = {name: np.array([each["scores"][name]["return"] for each in trainings]) for name in summary["scores"]}
    gap, gap_error = mean_interval(returns[ORACLE] - returns[NONE])
    is_clear = gap > max(gap_error, _CLEAR_GAP * abs(returns[ORACLE].mean()))
    shares = {name: mean_interval((own - returns[NONE]) / gap) for name, own in returns.items()} if is_clear else {}
    for key, at in (("gap_closed", 0), ("gap_closed_interval", 1)):
        summary[key] = {name: float(shares[name][at]) if is_clear else None for name in returns}
    return summary
