"""Finds the domain that the settings name: a built-in one, a .pomdp file, or `DOMAIN` in a user's Python file."""

from __future__ import annotations

import runpy
import traceback
from typing import Any

from brain.plan.cassandra.reader import read_pomdp
from brain.plan.domain import Domain, Names, tabulate
from brain.plan.grid import grid_domain
from brain.plan.maps import DETOUR, LIGHT_DARK
from brain.plan.model import Model, is_discrete
from brain.plan.rocksample import rocksample
from brain.plan.settings import DomainConfig
from brain.plan.tiger import TIGER
from hw.support.errors import UserError

_GRIDS = {"light-dark": (LIGHT_DARK, 0.5, 25), "detour": (DETOUR, 50.0, 50)}  # map, darkness, horizon


def load(config: DomainConfig, own: Any = None) -> tuple[Names, Model]:
    """A program's `own` domain takes the place of the one that is named."""
    if config.map and (own or config.name not in _GRIDS):
        raise UserError("Only the domains light-dark and detour take a map. Choose one of them, or leave the map out.")
    names, model = tabulated(own, config) if own else _find(config)
    if is_discrete(model) and config.noise != 1:
        raise UserError("This domain's observations are discrete, so noise has nothing to multiply. Leave it out.")
    return names, model


def _find(config: DomainConfig) -> tuple[Names, Model]:
    name = config.name
    if name in _GRIDS:
        rows, darkness, horizon = _GRIDS[name]
        if config.map:
            rows = config.map.split("/")
        return tabulated(grid_domain(rows, darkness, horizon), config)
    if name == "tiger":
        return tabulated(TIGER, config)
    if name == "rocksample":
        return tabulated(rocksample(), config)
    if name.lower().endswith(".py"):
        return _run_file(name, config)
    return read_pomdp(name, config.horizon)


def _run_file(path: str, config: DomainConfig) -> tuple[Names, Model]:
    try:
        domain = runpy.run_path(path).get("DOMAIN")
        if not isinstance(domain, Domain):
            raise UserError(f"{path} must define DOMAIN, a brain.plan.domain.Domain. See docs/planning.md.")
        return tabulated(domain, config)
    except (UserError, OSError):
        raise
    except Exception as error:  # the user's code can raise anything
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise UserError(f"{where}: {type(error).__name__}: {error}. Mend the domain; see docs/planning.md.") from None


def tabulated(domain: Domain, config: DomainConfig) -> tuple[Names, Model]:
    names = Names(domain.states, domain.actions, domain.observations, domain.grid)
    return names, tabulate(domain, config.noise, config.horizon)
