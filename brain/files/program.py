"""A user's file, running. Whatever goes wrong in it becomes one line, with the place and the likely fix."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

from brain.core.task import TaskStep
from brain.files.programs import is_json
from brain.files.script import RESERVED, Script
from hw.support.cli import say_once
from hw.support.errors import UserError
from hw.support.settings import BY_USER, SET_BY, Settings, fold

STEP_FIELDS = [name for name in TaskStep._fields if name != "constants"]
# Keys in a snapshot, which no variable can be called.
_RANDOM_STATE, _AS_TEXT = "random state", "as text"


class Program:
    def __init__(self, script: Script, settings: Settings) -> None:
        self.script = script
        self.names: dict[str, Any] = {"__name__": "tandem_file", "__file__": script.name}
        given = settings.get(SET_BY, {})
        self.changes: dict[str, Any] = {}
        for constant in filter(str.isupper, script.lines):
            name = setting_for(constant, settings)
            chosen = constant in script.literals or (given.get(name) == BY_USER and constant not in RESERVED)
            if name and chosen and name not in ("learner", "motors"):
                self.changes[constant] = settings[name]
        self.call(exec, script.code(self.changes), self.names)
        self._random = sys.modules.get("random") if "random" in script.names_used() else None
        if self._random and settings.get("seed") is not None:
            self._random.seed(settings["seed"])

    def snapshot(self) -> dict[str, Any]:
        """What the file keeps in variables of its own, as JSON. Sets, tuples and the like go as Python text."""
        saved: dict[str, Any] = {}
        for name in self.script.lines:
            value = self.names.get(name)
            if name.isupper() or callable(value):
                continue
            if is_json(value):
                saved[name] = value
            else:
                saved.setdefault(_AS_TEXT, {})[name] = repr(dict(value) if isinstance(value, dict) else value)
        if self._random:
            saved[_RANDOM_STATE] = self._random.getstate()
        return saved

    def restore(self, snapshot: dict[str, Any]) -> None:
        values = dict(snapshot)
        if _RANDOM_STATE in values and self._random:
            version, words, gauss = values.pop(_RANDOM_STATE)
            self._random.setstate((version, tuple(words), gauss))
        for name, text in values.pop(_AS_TEXT, {}).items():
            try:
                values[name] = ast.literal_eval(text)
            except (ValueError, SyntaxError):
                say_once(f"{self.script.name}: {name} cannot be saved, so it starts afresh when the run is resumed.")
        for name, value in values.items():
            if isinstance(value, dict) and isinstance(self.names.get(name), dict):  # a Counter stays one
                self.names[name].clear()
                self.names[name].update(value)
            else:
                self.names[name] = value

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return function(*args)
        except (Exception, SystemExit) as error:
            raise self.blame(error, getattr(function, "__name__", "")) from None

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

    def blame(self, error: BaseException, function_name: str) -> UserError:
        line, traceback = self.script.line_of(function_name), error.__traceback__
        while traceback:
            if traceback.tb_frame.f_code.co_filename == self.script.name:
                line = traceback.tb_lineno
            traceback = traceback.tb_next
        return self.script.mistake(line, self._explain(error))

    def bad_answer(self, function: Callable[..., Any], step: TaskStep, text: str) -> UserError:
        """Calls the function once more, to see from which line it returns."""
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
        if isinstance(error, AttributeError) and quoted[:1] == [TaskStep.__name__]:
            return no_such_field(quoted[-1])
        if isinstance(error, AttributeError) and "can't set" in str(error):
            return 'step cannot be changed. To remember something, list it in MEMORY and use step.memory["its name"].'
        if isinstance(error, UnboundLocalError) and quoted:
            return f"{quoted[0]} has no value yet. To keep one between steps, list it in MEMORY and use step.memory."
        if isinstance(error, NameError) and quoted:
            if quoted[0] in STEP_FIELDS:
                return f"{quoted[0]} is unknown. Did you mean step.{quoted[0]}?"
            return (
                f"{quoted[0]} is unknown.{hint(quoted[0], self.names) or ' A name of a state or action needs quotes.'}"
            )
        if isinstance(error, IndexError):
            return (
                "There is no such row, column or item. Counting starts at 0, so the last is one less than their number."
            )
        if isinstance(error, KeyError):
            return (
                f"There is no {error} to look up. Check its spelling; what step.memory holds must be listed in MEMORY."
            )
        if isinstance(error, ZeroDivisionError):
            return "This divides by zero. Test for 0 first."
        if isinstance(error, ImportError):
            return f"It imports something that is not here ({error}). Check the spelling, or leave the import out."
        return f"{type(error).__name__}: {str(error)[:200]}."


def setting_for(constant: str, known: Iterable[str]) -> str | None:
    """The name of the setting that a constant stands for, if there is one: LAMBDA is lambda_."""
    wanted = constant.lower()
    return next((name for name in known if name.lower() in (wanted, wanted + "_")), None)


def no_such_field(name: str) -> str:
    fix = hint(name, STEP_FIELDS, " Did you mean step.{}?") or f" It has {', '.join(STEP_FIELDS)}."
    return f"step has no {name}.{fix}"


def hint(word: Any, known: Iterable[str], template: str = " Did you mean {}?") -> str:
    import difflib

    by_folded = {fold(name): name for name in known}
    nearest = difflib.get_close_matches(fold(word)[:80], sorted(by_folded), n=1)
    return template.format(by_folded[nearest[0]]) if nearest else ""
