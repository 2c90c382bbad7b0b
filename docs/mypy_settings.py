"""Makes mypy refuse a setting that docs/reference/settings.md does not list, like settings["alhpa"]."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mypy.nodes import CallExpr, IndexExpr, StrExpr, Var
from mypy.plugin import MethodContext, Plugin
from mypy.types import Type

_PAGE = (Path(__file__).with_name("reference") / "settings.md").read_text(encoding="utf-8")
KNOWN = {"set_by", *re.findall(r"^\| `(\w+)` \|", _PAGE, re.MULTILINE)}


class SettingNames(Plugin):
    """Settings are plain dictionaries, so one is known by its name, or by that of the function that made it."""

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self._made_at: set[tuple[str, int]] = set()

    def report_config_data(self, context: object) -> list[str]:
        return sorted(KNOWN)

    def get_function_hook(self, fullname: str) -> Callable[[Any], Type] | None:
        return self._note_call if fullname.endswith((".run_settings", ".robot_settings")) else None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        return self._check_name if fullname == "builtins.dict.__getitem__" else None

    def _note_call(self, call: Any) -> Type:
        self._made_at.add((call.api.path, call.context.line))
        return call.default_return_type

    def _check_name(self, call: MethodContext) -> Type:
        lookup = call.context
        if isinstance(lookup, IndexExpr) and isinstance(lookup.index, StrExpr) and lookup.index.value not in KNOWN:
            source = lookup.base if isinstance(lookup.base, CallExpr) else getattr(lookup.base, "node", None)
            made = isinstance(source, Var | CallExpr) and (call.api.path, source.line) in self._made_at
            if made or getattr(lookup.base, "name", "").endswith("settings"):
                remedy = "If it is new, run python -m docs.make_settings"
                call.api.fail(f'There is no setting "{lookup.index.value}". {remedy}', lookup)
        return call.default_return_type


def plugin(version: str) -> type[Plugin]:
    return SettingNames
