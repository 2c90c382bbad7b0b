"""Stands between the guard and a user's device: its answers become plain values, and its mistakes one line each."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from typing import Any

from hw.rover import Rover
from hw.senses import TABLE, Field, Reading
from hw.support.cli import say_once
from hw.support.errors import Fault, UserError
from hw.support.files import line_raised_in

_BUTTONS = ("", "pause", "stop")
_UNBOUNDED = Field("", float).high
_GIVE_READINGS = ("read", "drive", "flow", "steer", "put_back", "move", "move_on", "refill", "shake", "jog")
_GIVE_VALUES = ("snapshot", "preview", "is_touching", "is_gripping", "read_inputs")


class UserCode:
    def __init__(self, name: str, filename: str) -> None:
        """`name` is for messages, and `filename` is what tracebacks call the code."""
        self.name, self._filename = name, filename

    def mistake(self, text: str, line: int | None = None) -> UserError:
        return UserError(f"{self.name}, line {line}: {text}" if line else f"{self.name}: {text}")

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return function(*args)
        except (Fault, UserError):
            raise
        except (Exception, SystemExit) as error:
            raise self._blame(error) from None

    def _blame(self, error: BaseException) -> UserError:
        if isinstance(error, SyntaxError) and error.filename == self._filename:
            return self.mistake(f"Python cannot read this: {error.msg}.", error.lineno)
        text = f"{type(error).__name__}: {error!s:.200}".rstrip(".: ") + "."
        return self.mistake(text, line_raised_in(self._filename, error))


class CheckedDevice:
    """Has every method of the device that it is given."""

    round_trip_s = 0.0

    def __init__(self, device: Any, code: UserCode, kind: str) -> None:
        self._device, self._code, self._kind = device, code, kind
        self._call("stop")  # a mistake in it must show before anything moves
        self._call("allow")

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *args: self._call(method, *args)

    def stop(self) -> None:
        """Never raises, so that the guard still latches the stop. The motion in flight then ends by itself."""
        self._attempt("stop")

    def close(self) -> None:
        self._attempt("close")

    def flow(self, left_mm_s: float, right_mm_s: float, seconds: float, *meanwhile: Callable[[], None]) -> Any:
        """What goes wrong in `meanwhile`, such as a full disk, is raised after the step, and is not the device's."""
        errors = []

        def sheltered() -> None:
            try:
                meanwhile[0]()
            except Exception as error:
                errors.append(error)

        reading = self._call("flow", left_mm_s, right_mm_s, seconds, *([sheltered] if meanwhile else []))
        if errors:
            raise errors[0]
        return reading

    def _attempt(self, method: str) -> None:
        try:
            self._call(method)
        except (Fault, UserError) as error:
            say_once(str(error))

    def _call(self, method: str, *args: Any) -> Any:
        answer = self._code.call(getattr(self._device, method), *args)
        try:
            if method in _GIVE_READINGS:
                return _arm_reading(answer) if self._kind == "arm" else _reading(answer)
            if method == "truth":
                return _numbers("it", answer) if self._kind == "arm" else _pose(answer)
            if method == "weigh":
                return _number("it", answer)
            if method == "diagnose":
                return _diagnosis(answer)
            return _json_values(answer) if method in _GIVE_VALUES else None
        except (ValueError, TypeError, OverflowError) as error:
            if method == "flow" and type(self._device).flow is Rover.flow:
                method = "drive"  # the one that the user wrote
            raise self._code.mistake(f"{method}() gave an answer that makes no sense: {error}.") from None


def _reading(reading: Any) -> Reading:
    if not isinstance(reading, Reading):
        raise ValueError(f"it must be a Reading, not {reading!r:.40}")
    if reading.button not in _BUTTONS:
        raise ValueError(f'button must be "", "pause" or "stop", not {reading.button!r:.40}')
    return Reading._make(map(_field, Reading._fields, reading))


def _field(name: str, value: Any) -> Any:
    row = TABLE[name]
    if value is row.default:
        return value
    if row.kind is str:
        return _text(name, value)
    number = _number(name, value)
    if row.kind is bool:
        if number not in (0, 1):
            raise ValueError(f"{name} must be True or False, not {number:g}")
        return bool(number)
    if row.high < _UNBOUNDED and not row.low <= number <= row.high:
        raise ValueError(f"{name} must be from {row.low:g} to {row.high:g}, not {number:g}")
    return round(number) if row.kind is int else number


def _arm_reading(reading: Any) -> Any:
    from hw.arm import ArmReading

    if not isinstance(reading, ArmReading):
        raise ValueError(f"it must be an ArmReading, not {reading!r:.40}")
    checked = ArmReading(
        round(_number("objects_left", reading.objects_left)),
        _numbers("offset_mm", reading.offset_mm),
        tuple(map(round, _numbers("falls", reading.falls))),
        _numbers("times_s", reading.times_s),
        _text("trouble", reading.trouble),
    )
    if min([checked.objects_left, *checked.falls]) < 0:
        raise ValueError("objects_left and falls cannot be below 0")
    if len(checked.offset_mm) != 3 or len(checked.falls) != len(checked.times_s):
        raise ValueError("offset_mm needs three numbers, and times_s one for each in falls")
    return checked


def _pose(truth: Any) -> tuple[float, ...]:
    pose = _numbers("it", truth)
    if len(pose) not in (0, 3):
        raise ValueError("it must be (x_mm, y_mm, heading in radians), or ()")
    return pose


def _diagnosis(answer: Any) -> Any:
    parts = _json_values(answer, allow_nan=False)
    if not isinstance(parts, list) or list(map(type, parts)) != [dict, list]:
        raise ValueError("it must be a dictionary of facts and a list of problems, like ({}, [])")
    return parts[0], [_text("each problem", problem) for problem in parts[1]]


def _numbers(name: str, values: Any) -> tuple[float, ...]:
    items = _from_numpy(values)
    if not isinstance(items, (list, tuple)):
        raise ValueError(f"{name} must be a tuple of numbers, not {values!r:.40}")
    return tuple(_number(f"each item of {name}", item) for item in items)


def _number(name: str, value: Any) -> float:
    number = _from_numpy(value)
    if not isinstance(number, (int, float)) or not -math.inf < number < math.inf:
        raise ValueError(f"{name} must be a finite number, not {number!r:.40}")
    return float(number)


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be text, not {value!r:.40}")
    return str(value)


def _json_values(value: Any, allow_nan: bool = True) -> Any:
    def plain(item: Any) -> Any:
        if not hasattr(item, "tolist"):
            raise ValueError(f"{item!r:.40} is not a number, a text, a list or a dictionary")
        return item.tolist()

    return json.loads(json.dumps(value, default=plain, allow_nan=allow_nan))


def _from_numpy(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value
