"""A user's backend: a file, or a module that a program has registered. See "Backend files" in docs/api.md."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from types import ModuleType
from typing import Any

from hw.support.cli import RECORD_KEYS
from hw.support.config import fill
from hw.support.errors import UserError
from hw.support.files import MAX_SOURCE_BYTES, add_source, read_text
from hw.support.settings import SEED, Setting, Settings, check, fold, match
from robot.backends import (
    BACKEND,
    BODY,
    EMULATE,
    ROBOT_KINDS,
    TASK,
    USER_BACKENDS,
    BackendConfig,
    kind_module,
    known_settings,
)
from robot.backends.checked import CheckedDevice, UserCode

_TAKEN = (BACKEND.name, BODY.name, EMULATE.name, SEED.name, TASK.name, "set_by", *RECORD_KEYS)


class UserBackend:
    def __init__(self, code: UserCode, module: ModuleType, kind: str) -> None:
        self._code, self._module, self._kind = code, module, kind
        self.real = getattr(module, "REAL", True)
        if not isinstance(self.real, bool):
            raise code.mistake("REAL must be True or False, without quotes.")
        if not callable(getattr(module, "open_device", None)):
            raise code.mistake("It needs def open_device(settings): For an example: tandem new backend")
        self.SETTINGS = [*self._declared("SETTINGS"), EMULATE._replace(default=not self.real)]
        self.EMULATOR_SETTINGS = self._declared("EMULATOR_SETTINGS")

    def open_device(self, settings: Settings) -> Any:
        device = self._code.call(self._module.open_device, settings)
        interface = kind_module(self._kind).Interface
        if not isinstance(device, interface):
            raise self._code.mistake(
                f"open_device must return an instance of your {interface.__name__} class, not {device!r:.40}."
            )
        return CheckedDevice(device, self._code, self._kind)

    def _declared(self, name: str) -> list[Setting]:
        declared = getattr(self._module, name, ())
        is_list = type(declared) in (list, tuple)
        if not is_list or not all(isinstance(each, Setting) for each in declared):
            raise self._code.mistake(f'{name} must be a list, like [Setting("port", "COM3", "Where it is.")].')
        return [self._checked(setting) for setting in declared]

    def _checked(self, setting: Setting) -> Setting:
        """One that every robot of the kind has, such as track_mm, keeps its limits and gets the file's default."""
        common = {each.name: each for each in kind_module(self._kind).SETTINGS}
        tandems = {each.name: each for each in known_settings(self._kind)}
        if setting.name in common:
            setting = common[setting.name]._replace(default=self._default(common[setting.name], setting.default))
        elif setting.name in _TAKEN or tandems.get(setting.name, setting) != setting:
            raise name_is_taken(self._code.name, setting.name)
        elif setting.name != fold(setting.name):
            raise self._code.mistake(f"Call the setting {setting.name} {fold(setting.name)}.")
        return setting._replace(default=self._default(setting, setting.default))

    def _default(self, setting: Setting, value: object) -> Any:
        try:
            return check(setting, value)
        except UserError as error:
            raise self._code.mistake(f"The default of {error}") from None


class _FileBackend(UserBackend):
    def open_device(self, settings: Settings) -> Any:
        """Nobody is asked before an emulated robot moves, so only the file may say that it is one."""
        if self.real and fill(BackendConfig, settings).emulate:
            raise self._code.mistake("It is a real robot, and cannot be emulated. If it is not, add REAL = False.")
        return super().open_device(settings)


def name_is_taken(backend: str, setting: str) -> UserError:
    return UserError(f"{backend}: Tandem or the task has a setting called {setting} already. Rename yours.")


def register_module(name: str, kind: str, module_name: str) -> None:
    module, kind = importlib.import_module(module_name), match(kind, ROBOT_KINDS, "body")
    code = UserCode(name, getattr(module, "__file__", "<string>"))
    USER_BACKENDS.setdefault(name, {})[kind] = UserBackend(code, module, kind)


def load_file(path: str, sources: dict[str, str]) -> str:
    """Runs a backend file, and returns the name under which it can then be opened.

    `sources` has the text of users' files by name. Unless it has `path`, the file is read and added to it.
    """
    name = os.path.basename(path)
    if path not in sources:
        add_source(sources, path, read_text(path, MAX_SOURCE_BYTES))
    USER_BACKENDS[name] = _executed(name, sources.get(path) or sources[name])
    return name


@functools.lru_cache(16)
def _executed(name: str, text: str) -> dict[str, UserBackend]:
    code, module = UserCode(name, name), ModuleType("backend_file_" + name[: -len(".py")])
    module.__file__ = name
    sys.modules[module.__name__] = module  # where dataclasses and pickle look for a class's module
    code.call(lambda: exec(compile(text, name, "exec", dont_inherit=True), vars(module)))
    kind = getattr(module, "BODY", BODY.default)
    if kind not in ROBOT_KINDS:
        raise code.mistake(f"BODY must be one of: {', '.join(ROBOT_KINDS)}.")
    return {kind: _FileBackend(code, module, kind)}
