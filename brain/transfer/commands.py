"""What each command does and saves in the cutting world."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from brain.store.folder import create_folder
from brain.transfer import pipeline
from brain.transfer.bench import run_bench, summarise_bench
from brain.transfer.cutting.strategies import write_data_set
from brain.transfer.cutting.world import CuttingWorld
from brain.transfer.gap import curves, summarise_gap
from brain.transfer.logs import Logs
from brain.transfer.settings import TransferConfig
from brain.transfer.signals import Domains
from hw.support.config import fill
from hw.support.files import write_json
from hw.support.settings import Settings

Summary: TypeAlias = dict[str, Any]


def carry_out(settings: Settings, args: Namespace) -> Summary:
    config = fill(TransferConfig, settings)
    command = {"gap": _gap, "adapt": _adapt, "bench": _bench, "record": _record}[args.command]
    folder, results = command(config, settings, args)
    summary = {"command": args.command, "world": config.world, "seed": config.seed, **results}
    write_json(folder / "summary.json", summary)
    return {**summary, "folder": str(folder)}


def _gap(config: TransferConfig, settings: Settings, args: Namespace) -> tuple[Path, Summary]:
    world = CuttingWorld(settings)
    logs = world.read(args.logs, args.column)
    domains = world.domains(logs, pipeline.stream(config.seed, "domains"))
    folder = _new_folder(settings, args)
    write_json(folder / "curves.json", curves(domains, {}))
    return folder, _gap_summary(world, logs, domains)


def _adapt(config: TransferConfig, settings: Settings, args: Namespace) -> tuple[Path, Summary]:
    world = CuttingWorld(settings)
    logs = world.read(args.logs, args.column)
    domains, validation, chosen, policy = pipeline.adapt(world, logs)
    folder = _new_folder(settings, args)
    world.save(policy, folder)
    if validation and chosen != pipeline.NONE:
        write_json(folder / "curves.json", curves(validation.held_out, {f"after {chosen}": validation.outputs[chosen]}))
    else:
        write_json(folder / "curves.json", curves(domains, {}))
    return folder, {
        **_gap_summary(world, logs, domains),
        "chosen": chosen,
        "translator": validation.best() if validation else pipeline.NONE,
        "measures": validation.measures if validation else {},
    }


def _bench(config: TransferConfig, settings: Settings, args: Namespace) -> tuple[Path, Summary]:
    folder = _new_folder(settings, args)
    trainings = run_bench(settings)
    write_json(folder / "trainings.json", trainings)
    sizes = {"minutes": config.minutes, "trainings": config.trainings, "episodes": config.episodes}
    return folder, {"reality": config.reality, **sizes, **summarise_bench(trainings)}


def _record(config: TransferConfig, settings: Settings, args: Namespace) -> tuple[Path, Summary]:
    world, folder = CuttingWorld(settings), _new_folder(settings, args)
    return folder, {"reality": config.reality, **write_data_set(world, folder, np.random.default_rng(config.seed))}


def _gap_summary(world: CuttingWorld, logs: Logs, domains: Domains) -> dict[str, Any]:
    about = {"minutes": logs.minutes, "rate_hz": logs.rate_hz, "notes": list(logs.notes)}
    return {**about, **summarise_gap(domains), "other_dynamics": world.other_dynamics(domains)}


def _new_folder(settings: Settings, args: Namespace) -> Path:
    origin = {"command": args.command, "logs": args.logs, "columns": args.column}
    return Path(create_folder(args.out, "transfer", settings, origin))
