"""A config is one component's settings as a named tuple, filled once from the flat names that users type.

    @config
    class WheelConfig(NamedTuple):
        track_mm: float = setting(120.0, "Distance between the tyres.", 40, 400)
        seed: int = shared(SEED)  # described elsewhere
        motor: MotorConfig = MotorConfig()  # a part's config, whose flat names count too

`WheelConfig()` then holds the defaults, and mypy checks each use of a field.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from hw.support.settings import Setting

Value = TypeVar("Value")
Config = TypeVar("Config")

_FIELDS: dict[type, list[Any]] = {}  # for each field of a config, its `Setting` or the class of its part


def setting(
    default: Value,
    help: str,
    low: float = -1e12,
    high: float = 1e12,
    choices: Collection[str] = (),
    parse: Callable[[Any], Any] | None = None,
    published_name: str = "",
) -> Value:
    """Describes a field, whose name is the setting's. See `Setting`."""
    return shared(Setting("", default, help, low, high, choices, parse, published_name))


def shared(described: Setting) -> Any:
    """For a field whose setting several components or a command's option use."""
    return described


def config(kind: type[Config]) -> type[Config]:
    names, declared = kind._fields, kind.__new__.__defaults__ or ()  # type: ignore[attr-defined]
    fields, defaults = [], []
    for name, value in zip(names, declared):
        is_setting = isinstance(value, Setting)
        fields.append(value._replace(name=value.name or name) if is_setting else type(value))
        defaults.append(value.default if is_setting else value)
    if len(declared) < len(names) or not all(isinstance(field, Setting) or field in _FIELDS for field in fields):
        raise TypeError(f"Each field of {kind.__name__} must be a setting or a config.")
    _FIELDS[kind] = fields
    kind.__new__.__defaults__ = tuple(defaults)
    return kind


def settings_in(*kinds: type) -> list[Setting]:
    """The settings of these configs and of their parts, each once, in order."""
    found: list[Setting] = []
    for field in [field for kind in kinds for field in _FIELDS[kind]]:
        found += [each for each in ([field] if isinstance(field, Setting) else settings_in(field)) if each not in found]
    return found


def fill(kind: type[Config], settings: Mapping[str, Any]) -> Config:
    """From checked flat settings. One that they lack, as an older record may, has its default."""
    return kind(
        *[
            settings.get(field.name, field.default) if isinstance(field, Setting) else fill(field, settings)
            for field in _FIELDS[kind]
        ]
    )


def names_in(*kinds: type) -> list[str]:
    return [each.name for each in settings_in(*kinds)]


def flattened(filled: Any) -> dict[str, Any]:
    """The flat settings that would fill this config."""
    flat = {}
    for field, value in zip(_FIELDS[type(filled)], filled):
        flat.update({field.name: value} if isinstance(field, Setting) else flattened(value))
    return flat
