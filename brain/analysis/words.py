"""Tandem's names, in words that a child can read on a poster. A name with no entry is shown with spaces."""

from __future__ import annotations

import json
import re
from typing import Any

_SETTINGS = {
    "learner": "way of learning",
    "actions": "set of moves",
    "alpha": "learning rate",
    "gamma": "discount",
    "lambda_": "trace decay",
    "initial_q": "starting value",
    "epsilon_start": "first chance of a random move",
    "epsilon_end": "lowest chance of a random move",
    "epsilon_decay": "fading of random moves",
    "epsilon_half_steps": "half-life of random moves",
    "steps": "number of steps",
    "episodes": "number of episodes",
    "episode_steps": "time limit",
    "step_s": "step time",
    "distance_bins_cm": "distance steps",
    "policy": "starting table",
    "rewards": "scoring",
    "rewards.bump": "reward for a bump",
    "rewards.forward": "reward for driving forward",
    "rewards.turn": "reward for a turn",
    "rewards.other": "reward for other moves",
}
_VALUES = {
    "sensor": {"ir": "infrared"},
    "memory": {"none": "no memory", "action": "last move", "reading": "last distance", "echo": "last echo"},
    "policy": {"": "none"},
}
_SWITCHES = {"true": "on", "false": "off"}
_UNITS = {"_mm_s": "mm/s", "_mm": "mm", "_cm": "cm", "_deg": "degrees", "_percent": "%", "_ms": "ms", "_s": "s"}
# Their values are understood without the setting's name.
_SELF_EXPLAINING = ("learner", "sensor", "actions", "robot", "task")


def label_of(value: Any) -> Any:
    """A setting's value as results.csv has it."""
    if isinstance(value, dict):
        return value["name"] if "width_cm" in value else json.dumps(value, sort_keys=True)
    if isinstance(value, list):
        return json.dumps(value)
    return str(value).lower() if isinstance(value, bool) else value


def spaced(name: str) -> str:
    return name.replace("_", " ").strip()


def setting_in_words(name: str) -> str:
    if name in _SETTINGS:
        return _SETTINGS[name]
    table, _, key = name.partition(".")
    if table == "rewards":
        return f"reward for {spaced(key)}"
    return spaced(name.removesuffix(_unit_ending(name))).replace(".", " ")


def value_in_words(name: str, label: str) -> str:
    """`label` is the value as results.csv has it."""
    if label in _VALUES.get(name, {}):
        return _VALUES[name][label]
    if label.startswith(("[", "{")):
        label = spaced(re.sub(r'["\[\]{}]|(?<=\d)\.0\b', "", label)) or "none"
        label = label.replace(", ", " + ") if name == "actions" else label
    unit = _UNITS.get(_unit_ending(name), "") if label[-1:].isdigit() else ""
    return f"{_SWITCHES.get(label, label)} {unit}".strip()


def choice_in_words(name: str, label: str) -> str:
    """A value that is understood by itself, like "infrared" or "learning rate 0.1"."""
    value = value_in_words(name, label)
    if name in ("steps", "episodes"):
        return f"{int(value):,} {name}" if value.isdigit() else f"{value} {name}"
    if name == "episode_steps":
        return "no time limit" if value == "0" else f"a time limit of {value} steps"
    if name == "policy":
        return f"starting from {value if label else 'nothing'}"
    if name.startswith("rewards."):
        return value + setting_in_words(name).removeprefix("reward")
    return value if name in _SELF_EXPLAINING or setting_in_words(name) in value else f"{setting_in_words(name)} {value}"


def rule_in_words(learner: str) -> str:
    """`learner` is a file's name, or the name of the task's own rule."""
    return f"hand-written {learner}"


def listed(items: list[str]) -> str:
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def _unit_ending(name: str) -> str:
    return next((ending for ending in _UNITS if name.endswith(ending)), "")
