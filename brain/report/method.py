"""What a poster says of how a `Task` was run: what was kept the same, and what earned points."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from brain.analysis import words
from brain.analysis.conditions import ResultSet
from brain.analysis.task_scores import behind
from brain.core.settings import RunSettings
from brain.report.page import Facts
from brain.tasks.catalogue import script_named
from hw.support.settings import BY_USER

_NO_VARIABLES = ("task", "seed", "report", "backend", "emulate", "real_time", "body", "rewards", "policy")


def note_method(facts: Facts, data: ResultSet) -> None:
    every = list(data.settings.values())
    varied = {name.partition(".")[0] for factor in data.factors for name in factor.names}
    script = script_named(every[0]["task"], every[0].files)
    constants = [name.lower() for name in script.literals] if script else []
    chosen = [name for name, by in data.shared.set_by.items() if by == BY_USER]
    for name in dict.fromkeys(["steps", "learner", "arena", *constants, *chosen]):
        if name in data.shared and name not in (*varied, *_NO_VARIABLES):
            facts.kept.append(_kept(data, name))
    if "rewards" in every[0] and not script:
        for kind in every[0]["rewards"]:
            values = _values(settings.get("rewards", {}).get(kind) for settings in every)
            facts.rewards.append(f"{words.setting_in_words('rewards.' + kind)}: {values}")
    elif script and "reward" in script.functions and "task" not in varied:
        body = script.functions["reward"].body[bool(ast.get_docstring(script.functions["reward"])) :]
        used = [name for name in behind(script, "reward")[1] if name in script.literals]
        named = {node.id for statement in body for node in ast.walk(statement) if isinstance(node, ast.Name)}
        facts.reward_code = [f"{name} = {_constant(every, name)}" for name in used if name in named]
        facts.reward_code += "\n".join(map(ast.unparse, body)).splitlines()


def _kept(data: ResultSet, name: str) -> str:
    value = data.shared[name]
    if name == "learner":
        return data.learner_in_words()
    if name == "arena":
        return "the arena"
    label = f"{value:g}" if isinstance(value, float) else str(words.label_of(value))
    return words.choice_in_words(name, label)


def _constant(every: list[RunSettings], name: str) -> str:
    return _values(settings.get(name.lower()) for settings in every)


def _values(values: Iterable[object]) -> str:
    texts = [f"{value:g}" if isinstance(value, float) else str(value) for value in values if value is not None]
    return " or ".join(dict.fromkeys(texts))
