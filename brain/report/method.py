"""What a poster says of how a `Task` was run: what was kept the same, and what earned points."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from brain.analysis import words
from brain.analysis.conditions import ResultSet
from brain.core.settings import is_file
from brain.report.page import Facts
from brain.tasks import run_settings
from brain.tasks.catalogue import script_named
from hw.support.settings import BY_USER

_NO_VARIABLES = (
    "task",
    "seed",
    "report",
    "backend",
    "emulate",
    "real_time",
    "body",
    "environment",
    "rewards",
    "policy",
)

Case: TypeAlias = tuple[ast.expr, ast.expr | None]  # a reward, and when it is given


def note_method(facts: Facts, data: ResultSet) -> None:
    every = list(data.settings.values())
    varied = {name.partition(".")[0] for factor in data.factors for name in factor.names}
    if len(data.finished) < len(data.results):
        varied.add("steps")  # a run that was stopped did not make them all
    script = script_named(every[0]["task"], every[0].files)
    constants = [name.lower() for name in script.literals] if script else []
    chosen = [name for name, by in data.shared.set_by.items() if by == BY_USER]
    for name in dict.fromkeys(["steps", "learner", "arena", *constants, *chosen]):
        is_brief = not isinstance(data.shared.get(name, []), list)
        if is_brief and name not in (*varied, *_NO_VARIABLES):
            facts.kept.append(_kept(data, name))
    if data.shared.get("body") == "none":
        facts.rewards = ["those that the environment gives"]
    elif "rewards" in every[0] and not is_file(every[0]["task"]):
        usual = run_settings({"task": every[0]["task"]}).get("rewards", {})  # a sweep records only the varied ones
        tables = [usual | settings.get("rewards", {}) for settings in every]
        for kind in tables[0]:
            points = _values(table.get(kind) for table in tables)
            facts.rewards.append(words.choice_in_words(f"rewards.{kind}", points))
    elif script and "reward" not in script.functions and "task" not in varied:
        facts.rewards = ["none: it learned only from its teacher"]
    elif script and "task" not in varied:
        function = script.functions["reward"]
        body = function.body[bool(ast.get_docstring(function)) :]
        constants_used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)} & script.literals.keys()
        values = {name: _values(settings.get(name.lower()) for settings in every) for name in sorted(constants_used)}
        facts.rewards = [_in_words(*case, values) for case in _cases(body)]
        if len(facts.rewards) == 1:
            facts.rewards = [facts.rewards[0].removesuffix(" otherwise")]
        if not facts.rewards:
            facts.reward_code = [f"{name} = {value}" for name, value in values.items()]
            facts.reward_code += "\n".join(map(ast.unparse, body)).splitlines()


def _cases(body: Sequence[ast.stmt]) -> list[Case]:
    """Of a function that is only a chain of conditions, each with its result. Empty for any other."""
    match _without_notes(body):
        case [ast.Return(ast.IfExp(condition, result, otherwise)), *_]:
            return [(result, condition), *_cases([ast.Return(otherwise)])]
        case [ast.Return(ast.expr() as result), *_]:
            return [(result, None)]
        case [ast.If(condition, then, otherwise), *rest]:
            first, later = _cases(then), _cases([*otherwise, *rest])
            return [(first[0][0], condition), *later] if len(first) == 1 and later else []
    return []


def _without_notes(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Leaves out the statements that only write to `step.memory`."""

    def is_a_note(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.If):
            return all(map(is_a_note, [*statement.body, *statement.orelse]))
        return isinstance(statement, ast.Assign | ast.AugAssign) and ast.unparse(statement).startswith("step.memory[")

    return [statement for statement in body if not is_a_note(statement)]


def _in_words(result: ast.expr, condition: ast.expr | None, constants: Mapping[str, str]) -> str:
    """Like "-5 if bumped"."""
    text = f"{ast.unparse(result)} if {ast.unparse(condition)}" if condition else f"{ast.unparse(result)} otherwise"
    text = re.sub(r"\bstep\.|\(step\)", "", text).replace(" == ", " is ").replace(" != ", " is not ")

    def value_of(name: re.Match[str]) -> str:
        value, is_whole_result = constants.get(name[0], name[0]), isinstance(result, ast.Name) and not name.start()
        return value if is_whole_result or re.fullmatch(r"[\w.]+", value) else f"({value})"

    return re.sub(r"\w+", value_of, text)


def _kept(data: ResultSet, name: str) -> str:
    value = data.shared[name]
    if name == "learner":
        return ("the learner " if data.learns else "the ") + data.learner_in_words()
    if name == "arena":
        return "the arena"
    label = f"{value:g}" if isinstance(value, float) else str(words.label_of(value))
    return words.choice_in_words(name, label)


def _values(values: Iterable[object]) -> str:
    texts = [f"{value:g}" if isinstance(value, float) else str(value) for value in values if value is not None]
    return " or ".join(dict.fromkeys(texts))
