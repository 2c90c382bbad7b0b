"""A user's file, running. Whatever goes wrong in it becomes one line, with the place and the likely fix."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from brain.core.senses import STEP_FIELDS as ALL_FIELDS
from brain.files.script import RESERVED, Script
from brain.files.variables import MODULE, FileVariables
from hw.senses import MOTORS, TABLE, WHEELS
from hw.support.errors import UserError
from hw.support.files import line_raised_in
from hw.support.settings import BY_USER, Resolved, nearest_word

if TYPE_CHECKING:
    from brain.core.senses import TaskStep

STEP_FIELDS = [name for name in ALL_FIELDS if name != "constants" and (name not in TABLE or TABLE[name].sense)]
_NOT_A_NUMBER = "This needs one number, and got a list or a text. The best value in a row is like max(q[next_state])."
_USE_MEMORY = 'To keep something between steps, list it in MEMORY and use step.memory["its name"].'
# By the error's type and words. The first that fits is taken, and \1 stands for what the brackets matched.
_FIXES = (
    ("^AttributeError.*(can't set|no setter)", "step cannot be changed. " + _USE_MEMORY),
    (r"^UnboundLocalError.*?'(\w+)'", r"\1 has no value yet. " + _USE_MEMORY),
    ("^IndexError", "There is no such row, column or item. Counting starts at 0, so the last of 3 is number 2."),
    ("^KeyError: (.*)", r"There is no \1 to look up. Check its spelling. step.memory has what is listed in MEMORY."),
    ("^ZeroDivisionError", "This divides by zero. Test for 0 first."),
    ("^(?:Import|ModuleNotFound)Error: (.*)", r"It imports something that is not here (\1). Check the spelling."),
    ("list indices .* not tuple", "A comma is out of place or missing. Write q[state][action], not q[state, action]."),
    ("list indices .* not (str|float)", "A list is looked up by a whole number, which counts from 0."),
    ("'tuple' object is not callable", "A comma is missing between two brackets, here or at the end of this line."),
    ("'list' object is not callable", "A list takes square brackets, like q[state][action]."),
    ("'(int|float)' object is not callable", "A number stands before a bracket. To multiply, write * between them."),
    ("'(int|float)' object is not iterable", "This needs a list, and got one number. A row is like q[next_state]."),
    ("'list' and '(int|float)'|'(int|float)' and 'list'|multiply sequence", _NOT_A_NUMBER),
    ("operand.* for \\^", "For a power, write ** and not ^."),
    ("missing 1 required .*'step'", "That function needs the step. Write step between its brackets."),
)


class Program:
    def __init__(self, script: Script, changes: dict[str, Any]) -> None:
        """`changes` are other values for some of its constants."""
        self.script, self.changes = script, changes
        self.names: dict[str, Any] = {"__name__": MODULE, "__file__": script.name}
        self.call(exec, script.code(changes), self.names)
        self.variables = FileVariables(script, self.names)

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return function(*args)
        except (Exception, SystemExit) as error:
            raise self._blame(error, getattr(function, "__name__", "")) from None

    def function(self, name: str, parameters: str) -> Callable[..., Any]:
        """The file's function of that name, which must take these parameters."""
        function = self.names.get(name)
        if not callable(function):
            raise self.script.mistake(
                None, f"It needs def {name}({parameters}):{hint(name, self.script.functions, ' Rename {}.')}"
            )
        code, wanted = getattr(function, "__code__", None), len(parameters.split(","))
        if code and not code.co_flags & 4 and not 0 <= code.co_argcount - wanted <= len(function.__defaults__ or ()):
            raise self.script.mistake(self.script.line_of(name), f"Write it as def {name}({parameters}):")
        return function

    def _blame(self, error: BaseException, function_name: str) -> UserError:
        line = line_raised_in(self.script.name, error) or self.script.line_of(function_name)
        return self.script.mistake(line, self._explain(error))

    def bad_answer(self, function: Callable[..., Any], step: TaskStep, text: str) -> UserError:
        """Calls the function once more, to see from which line it returns. It may fail that time."""
        lines = [self.script.line_of(getattr(function, "__name__", ""))]

        def note(frame: Any, event: str, value: Any) -> None:
            if event == "return" and frame.f_code.co_filename == self.script.name:
                lines.append(frame.f_lineno)

        sys.setprofile(note)
        try:
            self.call(function, step)
        finally:
            sys.setprofile(None)
        return self.script.mistake(lines[-1], text)

    def _explain(self, error: BaseException) -> str:
        quoted = re.findall(r"'(\w+)'", str(error))
        if isinstance(error, AttributeError) and quoted[:1] == ["TaskStep"]:
            return no_such_field(quoted[-1], self.script)
        if type(error) is NameError and quoted:
            return f"{quoted[0]} is unknown.{self._what_was_meant(quoted[0])}"
        message = f"{type(error).__name__}: {str(error)[:200]}"
        for words, fix in _FIXES:
            found = re.search(words, message)
            if found:
                return found.expand(fix)
        return message + "."

    def _what_was_meant(self, name: str) -> str:
        if name.title() in ("True", "False", "None"):
            return f" Python spells it {name.title()}."
        if name in ("math", "random"):
            return f" Add import {name} at the top of the file."
        if name in step_fields(self.script):
            return f" Did you mean step.{name}?"
        return hint(name, self.names) or " A name of a state or action needs quotes."


def changed_constants(script: Script, settings: Resolved) -> dict[str, Any]:
    """The constants to which the settings give other values than the file does."""
    changes = {}
    for constant in filter(str.isupper, script.lines):
        name = setting_for(constant, settings)
        if name is None or name in ("learner", "motors") or constant in RESERVED:
            continue
        if constant in script.literals:
            if settings[name] != script.literals[constant]:
                changes[constant] = settings[name]
        elif settings.set_by.get(name) == BY_USER:
            changes[constant] = settings[name]
    return changes


def setting_for(constant: str, known: Iterable[str]) -> str | None:
    """The name of the setting that a constant stands for, if there is one: LAMBDA is lambda_."""
    wanted = constant.lower()
    return next((name for name in known if name.lower() in (wanted, wanted + "_")), None)


def step_fields(script: Script) -> list[str]:
    """All that a `step` can have in this file."""
    if script.body != "arm":
        return STEP_FIELDS
    from brain.files import arm

    return [*arm.STEP_FIELDS, *[name for name in STEP_FIELDS if name not in TABLE]]


def no_such_field(name: str, script: Script) -> str:
    fields = step_fields(script)
    if name in fields:
        return _not_read(name) if script.body != "arm" else f"step.{name} is not read. Mention it in this file."
    fix = hint(name, fields, " Did you mean step.{}?") or f" It has {', '.join(fields)}."
    return f"step has no {name}.{fix}"


def _not_read(name: str) -> str:
    sense = TABLE[name].sense
    if sense == WHEELS:
        return f"step.{name} is for the rover. A body with its own MOTORS has their angles, like step.a_deg."
    if sense == MOTORS:
        return f"step.{name} needs a motor that is not in MOTORS. The rover has left_mm and right_mm."
    return f'step.{name} is not read. Mention it in this file, and if there is a list SENSES, add "{sense}" to that.'


def hint(word: Any, known: Iterable[str], template: str = " Did you mean {}?") -> str:
    nearest = nearest_word(word, known)
    return nearest and template.format(nearest)
