"""The settings mechanism: each setting has one flat name and is described once, beside the code that uses it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple, Self, TypeAlias

from hw.support.errors import UserError

Settings: TypeAlias = dict[str, Any]
MAX_LIST_ITEMS = 1000
BY_USER, BY_FILE = "user", "file"


class Resolved(dict[str, Any]):
    """Every setting's value by its flat name. `set_by` says where each came from that is not its own default."""

    def __init__(self, values: Mapping[str, Any], set_by: Mapping[str, str] | None = None) -> None:
        super().__init__(values)
        self.set_by = dict(set_by or {})

    def __or__(self, values: Mapping[str, Any]) -> Self:  # type: ignore[override]
        changed = dict.__new__(type(self))
        changed.update(self, **values)
        vars(changed).update(vars(self))
        return changed

    def with_values(self, values: Mapping[str, Any], source: str) -> Self:
        """Like `|`, and notes where the values came from."""
        changed = self | values
        changed.set_by = {**self.set_by, **dict.fromkeys(values, source)}
        return changed


class Setting(NamedTuple):
    """The default gives the type; None stands for a whole number that the program picks if the user does not.

    `low`, `high` and `choices` apply to each item of a list or table. An empty default list holds numbers, or words
    if there are choices. A table's keys are those of its default. `parse` replaces all of that for other shapes.
    """

    name: str
    default: Any
    help: str
    low: float = -1e12
    high: float = 1e12
    choices: Collection[str] = ()
    parse: Callable[[Any], Any] | None = None
    published_name: str = ""  # accepted too, where a public data set calls the setting something else
    repeatable: bool = False  # its option may be given several times, which makes a list for `parse`


SEED = Setting("seed", None, "Makes a run repeatable. Picked at random and saved when not given.", 0, 2**31 - 1)


def resolve(known: Iterable[Setting], given: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Settings:
    """Every known setting's value: the given one, checked, else the one in `defaults`, else its own default."""
    by_name = {setting.name: setting for setting in known}
    values = {name: (defaults or {}).get(name, setting.default) for name, setting in by_name.items()}
    by_name.update({setting.published_name: setting for setting in by_name.values() if setting.published_name})
    for name, value in given.items():
        setting = by_name[match(name, by_name, "setting")]
        values[setting.name] = check(setting, value)
    return values


def pick(settings: Mapping[str, Any], known: Iterable[Setting]) -> Settings:
    """The part of `settings` that `known` describes."""
    return {setting.name: settings[setting.name] for setting in known if setting.name in settings}


def match(word: Any, known: Iterable[str], what: str) -> str:
    """The known word meant by `word`, whatever its letter case, or an error naming the nearest one."""
    by_folded = {fold(name): name for name in known}
    if fold(word) in by_folded:
        return by_folded[fold(word)]
    nearest = nearest_word(word, by_folded.values(), likeness=0.5)
    hints = [f"Did you mean '{nearest}'?"] if nearest else []
    if len(by_folded) > 12 and what == "setting":
        hints.append("'tandem settings' lists them by topic.")
    elif len(by_folded) <= 12 or not nearest:
        hints.append(f"Choose from: {', '.join(sorted(by_folded.values()))}.")
    raise UserError(f"Unknown {what} {_shown(word)}. {' '.join(hints)}")


def nearest_word(word: Any, known: Iterable[str], likeness: float = 0.6) -> str:
    """The known word that `word` may be a misspelling of. Empty if none is so alike."""
    import difflib

    by_folded = {fold(name): name for name in known}
    found = difflib.get_close_matches(fold(word)[:80], sorted(by_folded), n=1, cutoff=likeness)
    return by_folded[found[0]] if found else ""


def fold(word: Any) -> str:
    return "_".join(str(word).lower().replace("-", "_").split())


def check(setting: Setting, value: Any) -> Any:
    """`value` in the setting's own type, or an error that says what is allowed."""
    default = setting.default
    if setting.parse:
        return setting.parse(value)
    if default is None:
        return None if value is None else _check_item(setting, 0, value)
    if isinstance(default, dict):
        if not isinstance(value, dict):
            raise UserError(f"{setting.name} must be a table with the keys {', '.join(sorted(default))}.")
        keys = {key: match(key, default, f"key of {setting.name}") for key in value}
        return {**default, **{own: _check_item(setting, default[own], value[key]) for key, own in keys.items()}}
    if isinstance(default, list):
        if isinstance(value, str):
            value = [parse_value(word) for word in value.strip("[] ").split(",") if word.strip()]
        items = value if isinstance(value, (list, tuple)) else [value]
        if len(items) > MAX_LIST_ITEMS:
            raise UserError(f"{setting.name} may have at most {MAX_LIST_ITEMS} items.")
        return [_check_item(setting, default[0] if default else 0.0, item) for item in items]
    return _check_item(setting, default, value)


def parse_value(text: str) -> Any:
    """A TOML value, or else the bare word itself."""
    import tomllib

    text = text.strip()
    try:
        return tomllib.loads("value = " + text)["value"]
    except (ValueError, RecursionError):
        return text


def allowed(setting: Setting) -> str:
    """The setting's choices or range, in words; empty when it has neither."""
    if setting.choices:
        return ", ".join(setting.choices)
    if setting.high < 1e12:
        return f"{setting.low:.10g} to {setting.high:.10g}"
    return f"{setting.low:.10g} or more" if setting.low > -1e12 else ""


def _check_item(setting: Setting, like: Any, value: Any) -> Any:
    if setting.choices:
        return match(value, setting.choices, setting.name)
    if isinstance(like, bool):
        if fold(value) not in ("true", "false"):
            raise UserError(f"{setting.name} must be true or false, not {_shown(value)}.")
        return fold(value) == "true"
    if isinstance(like, str):
        if type(value) not in (str, int):
            raise UserError(f"{setting.name} must be text, not {_shown(value)}. Put it in quotes.")
        return str(value)
    whole = isinstance(like, int)
    if type(value) not in (int, float) or not setting.low <= value <= setting.high or (whole and value % 1):
        limits = f" ({allowed(setting)})" if allowed(setting) else ""
        raise UserError(f"{setting.name} must be a {'whole ' if whole else ''}number{limits}, not {_shown(value)}.")
    return int(value) if whole else float(value)


def _shown(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."
