"""The factors of some results: the settings in which their runs really differ."""

from __future__ import annotations

import collections
import json
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from brain.analysis import words
from brain.analysis.sources import Batch
from brain.analysis.words import label_of
from brain.core.settings import RunSettings, is_file
from brain.files.programs import OWN_RULE
from brain.files.script import script_of
from hw.support.cli import counted
from hw.support.settings import BY_FILE, Settings
from hw.support.tables import number_in

# A factor's value: a label for each of its settings, or None for one that has no effect on the run.
Level: TypeAlias = tuple[str | None, ...]

# These give other settings their defaults.
LEADING = ("learner", "task", "policy")
_DERIVED = (*LEADING, BY_FILE)
_FIRST = ("robot", "task", "learner")
_WIRING = ("left_motor", "right_motor", "left_polarity", "right_polarity")
_IGNORED = ("seed", "report", "real_time", "backend", "emulate", "body", *_WIRING)
_USUAL = "as usual"
_MAX_NAMED = 3


class Factor(NamedTuple):
    """Settings that change only together cannot be told apart, so they make one factor."""

    names: tuple[str, ...]
    short_names: tuple[tuple[str, str], ...] = ()  # for values whose words are long, such as lists of moves
    rules: frozenset[str] = frozenset()  # the values of `learner` that are hand-written rules

    @property
    def name(self) -> str:
        return " and ".join(self.names)

    @property
    def title(self) -> str:
        names = ["driver" if name == "learner" and self.rules else words.setting_in_words(name) for name in self._named]
        return words.listed(names) + self._others

    def label(self, level: Level) -> str:
        """As results.csv has it."""
        return ", ".join(label for label in level if label is not None)

    def value_in_words(self, level: Level) -> str:
        return ", ".join(self._worded(level, words.value_in_words)) or "not used"

    def choice_in_words(self, level: Level) -> str:
        return " with ".join(self._worded(level, words.choice_in_words))

    def _worded(self, level: Level, in_words: Callable[[str, str], str]) -> list[str]:
        def worded(name: str, label: str) -> str:
            if name == "learner" and self.rules:
                return words.rule_in_words(label) if label in self.rules else f"learner {label}"
            return in_words(name, label)

        texts = [worded(name, label) for name, label in zip(self._named, level) if label is not None]
        return [dict(self.short_names).get(text, text) for text in texts]

    @property
    def _named(self) -> tuple[str, ...]:
        """Of many, the first stands for all."""
        return self.names if len(self.names) <= _MAX_NAMED and self.names[0] != "robot" else self.names[:1]

    @property
    def _others(self) -> str:
        return "" if self._named == self.names or self.names[0] == "robot" else " (with other settings)"


class _Entry(NamedTuple):
    """One setting of one batch."""

    label: str | None
    derived: bool  # nobody chose it: it came with the learner, the task or the policy
    chosen: bool


class Placing(NamedTuple):
    levels: tuple[Level, ...]  # by factor
    derived: frozenset[int]  # the factors whose level nobody chose


def find_factors(batches: Sequence[Batch]) -> tuple[list[Factor], list[Placing]]:
    """The factors, and where each batch stands on them."""
    flat = [_flattened(batch.settings) for batch in batches]
    varied = list(dict.fromkeys(name for batch in batches for name in batch.source.grid))
    order = [*_FIRST, *varied]
    names = sorted({name for each in flat for name in each}, key=lambda n: ((*order, n).index(n), n))
    leaders = [str([each.get(name) for name in LEADING]) for each in flat]
    together: dict[tuple[int, ...], dict[str, list[_Entry]]] = collections.defaultdict(dict)
    for name in names:
        if any(each.get(name) != flat[0].get(name) for each in flat):
            entries = _entries(name, batches, flat)
            if _really_differs(entries, leaders):
                places: dict[str | None, int] = {}
                together[tuple(places.setdefault(entry.label, len(places)) for entry in entries)][name] = entries
    groups = list(together.values())

    def placing(batch: int) -> Placing:
        own = [[entries[batch] for entries in group.values()] for group in groups]
        derived = [place for place, entries in enumerate(own) if all(entry.derived for entry in entries)]
        return Placing(tuple(tuple(entry.label for entry in entries) for entries in own), frozenset(derived))

    def factor(group: dict[str, list[_Entry]]) -> Factor:
        rules = [str(entry.label) for entry, batch in zip(group.get("learner", ()), batches) if is_rule(batch.settings)]
        return Factor(tuple(group), _short_names(group.get("actions", ())), frozenset(rules))

    return list(map(factor, groups)), list(map(placing, range(len(batches))))


def is_rule(settings: RunSettings) -> bool:
    """Whether a hand-written rule drove in the learner's place. Its file is read, but not run."""
    learner = settings.get("learner", "")
    if learner not in settings.files.sources:
        return learner == OWN_RULE
    script = script_of(learner, settings.files.sources[learner])
    return script.holds_rule and not script.holds_learner


def in_order(levels: Iterable[Level]) -> list[Level]:
    """Each once: numbers rising, then words from A to Z."""

    def place(level: Level) -> list[tuple[float, str]]:
        numbers = [number_in(label or "") for label in level]
        return [(math.inf if math.isnan(number) else number, label or "") for number, label in zip(numbers, level)]

    return sorted(set(levels), key=place)


def robot_in_words(settings: Settings) -> str:
    if settings.get("body") == "none":
        return "Gymnasium environment"
    name = {"ev3": "EV3", "motoman": "Motoman"}.get(settings["backend"], settings["backend"])
    return "simulator" if name == "sim" else f"{'emulated' if settings['emulate'] else 'real'} {name}"


def _flattened(settings: RunSettings) -> Settings:
    """A table's keys get dotted names, and a file comes with its text, since it may be edited between runs."""
    flat: Settings = {"robot": robot_in_words(settings)}
    for name, value in settings.items():
        if name in _IGNORED:
            continue
        if isinstance(value, dict) and name != "arena":
            flat.update({f"{name}.{key}": item for key, item in value.items()})
        elif name in LEADING and is_file(value):
            flat[name] = value, settings.files.sources.get(value)
        else:
            flat[name] = value
    return flat


def _entries(name: str, batches: Sequence[Batch], flat: Sequence[Settings]) -> list[_Entry]:
    setting = name.partition(".")[0]
    versions: dict[str, list[object]] = collections.defaultdict(list)  # the different values that share a label
    entries = []
    for batch, settings in zip(batches, flat):
        set_by = batch.settings.set_by.get(setting)
        if setting in batch.source.no_effect:
            entries.append(_Entry(None, True, False))
        elif name not in settings:
            entries.append(_Entry(_USUAL, True, False))
        else:
            label = _label(settings[name])
            if settings[name] not in versions[label]:
                versions[label].append(settings[name])
            version = versions[label].index(settings[name])
            derived = set_by in _DERIVED and name not in LEADING and name not in batch.source.grid
            chosen = not derived and (set_by is not None or name in batch.source.grid)
            entries.append(_Entry(f"{label} (version {version + 1})" if version else label, derived, chosen))
    return entries


def _short_names(actions: Iterable[_Entry]) -> tuple[tuple[str, str], ...]:
    """Lists of moves go by their lengths, if those tell them apart."""
    labels = sorted({entry.label for entry in actions if entry.label and entry.label.startswith("[")}, key=len)
    short = {words.value_in_words("actions", label): counted(label.count(",") + 1, "move") for label in labels}
    return tuple(short.items()) if len(set(short.values())) == len(short) else ()


def _label(value: object) -> str:
    if isinstance(value, tuple):
        return value[0]
    if isinstance(value, float):
        return f"{value:.12g}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(label_of(value))


def _really_differs(entries: Sequence[_Entry], leaders: Sequence[str]) -> bool:
    if len({entry.label for entry in entries if not entry.derived}) > 1:
        return True
    usual = {
        leader: entry.label for entry, leader in zip(entries, leaders) if entry.derived and entry.label is not None
    }
    return any(
        entry.chosen and entry.label != usual.get(leader, entry.label) for entry, leader in zip(entries, leaders)
    )
