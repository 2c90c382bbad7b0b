"""Finds the domain that the settings name: a built-in one, or `DOMAIN` in a user's Python file."""

from __future__ import annotations

import runpy
import traceback

from brain.plan.domain import Domain, tabulate
from brain.plan.grid import grid_domain
from brain.plan.maps import DETOUR, LIGHT_DARK
from brain.plan.model import Model
from brain.plan.tiger import TIGER
from hw.support.errors import UserError
from hw.support.settings import Settings

_GRIDS = {"light-dark": (LIGHT_DARK, 0.5, 25), "detour": (DETOUR, 50.0, 50)}  # map, darkness, horizon


def load(settings: Settings) -> tuple[Domain, Model]:
    name = settings["domain"]
    if name in _GRIDS:
        rows, darkness, horizon = _GRIDS[name]
        return _with_model(
            grid_domain(settings["map"].split("/") if settings["map"] else rows, darkness, horizon), settings
        )
    if settings["map"]:
        raise UserError("Only the domains light-dark and detour take a map. Choose one of them, or leave the map out.")
    if name == "tiger":
        return _with_model(TIGER, settings)
    try:
        domain = runpy.run_path(name).get("DOMAIN")
        if not isinstance(domain, Domain):
            raise UserError(f"{name} must define DOMAIN, a brain.plan.domain.Domain. See docs/planning.md.")
        return _with_model(domain, settings)
    except (UserError, OSError):
        raise
    except Exception as error:  # the user's code can raise anything
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == name]
        where = f"{name}, line {lines[-1]}" if lines else name
        raise UserError(f"{where}: {type(error).__name__}: {error}. Mend the domain; see docs/planning.md.") from None


def _with_model(domain: Domain, settings: Settings) -> tuple[Domain, Model]:
    return domain, tabulate(domain, settings["noise"], settings["horizon"])
