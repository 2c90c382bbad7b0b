"""The robot that a brain holds: the same class whether the guard is in this process or across a network."""

from __future__ import annotations

import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeAlias

from hw.device import Device
from hw.support.config import fill
from hw.support.errors import Stopped
from hw.support.settings import Settings
from robot.backends import BackendConfig, is_real
from robot.fitting import fitted
from robot.protocol import ERRORS, OK

Command: TypeAlias = tuple[Any, ...]  # a device method's name, then its arguments
_PINGS = 9


class Step(NamedTuple):
    command: Command  # the one that was really carried out
    reading: Any
    truth: tuple[float, ...]


class Line(ABC):
    """A way to a guard."""

    caller_name = "This computer"
    wishes: tuple[tuple[str, Any], ...] = ()  # what the caller's task asks of the robot: see `robot.fitting`

    @abstractmethod
    def send(self, *request: Any) -> tuple[str, Any]: ...

    @abstractmethod
    def close(self) -> None: ...

    def execute(self, number: int, command: Command, meanwhile: Callable[[], None]) -> Any:
        """Like asking to "execute". Calls `meanwhile`, once the command is on its way if this line can."""
        meanwhile()
        return self.ask("execute", number, command)

    def ask(self, *request: Any) -> Any:
        return self.result_of(self.send(*request))

    @staticmethod
    def result_of(answer: tuple[str, Any]) -> Any:
        """The answer's result, or else its trouble raised as an exception."""
        status, result = answer
        if status != OK:
            raise ERRORS[status](result)
        return result

    def ask_urgently(self, *request: Any) -> Any:
        """Like `ask`, from any thread, without waiting behind a step."""
        return self.ask(*request)

    def keep_alive(self, token: str) -> None:  # noqa: B027
        """Keeps the driver's place while the brain is silent."""

    def stop(self, reason: str) -> None:
        self.ask_urgently("stop", reason)

    def release(self, token: str) -> None:
        """Ends that driver's motion. It never waits long, and never fails."""
        self.send("release", token)

    def round_trip_s(self) -> float:
        """The median time that the guard takes to answer."""
        delays = []
        for _ in range(_PINGS):
            started = time.perf_counter()
            self.ask_urgently("beat", "")
            delays.append(time.perf_counter() - started)
        return sorted(delays)[_PINGS // 2]

    def inquire(self, verb: str, *args: Any) -> Any:
        """The result of a device's method that moves nothing, such as `diagnose`."""
        return json.loads(self.ask("inquire", verb, args))

    def status(self, measure: bool = True) -> dict[str, Any]:
        """The guard's `kind`, `version`, `settings`, `driver`, `stopped`, `fault`, `reading` and `round_trip_s`."""
        wishes = [self.wishes] if measure and self.wishes else []
        return json.loads(self.ask_urgently("status", measure, *wishes))


class LocalLine(Line):
    def __init__(self, guard: Any) -> None:
        self.guard = guard

    def send(self, *request: Any) -> tuple[str, Any]:
        return self.guard.handle(self, *request)

    def execute(self, number: int, command: Command, meanwhile: Callable[[], None]) -> Any:
        return self.guard.execute(self, number, command, meanwhile)

    def close(self) -> None:
        self.guard.close()


class Robot(Device):
    """Numbers its commands, so that after a lost link it can ask what became of one instead of repeating it."""

    reading_type: Any

    def __init__(self, line: Line, token: str | None = None) -> None:
        self.line = line
        self.token = token or new_token()
        self.commands_done = 0
        status = line.status(False)
        self.settings, self.round_trip_s = status["settings"], status.get("round_trip_s", 0.0)
        self.settings.update(fitted(self.settings, line.wishes, status["kind"]))
        self.real = is_real(self.settings)
        self._truth: tuple[float, ...] = ()
        self._claimed, self._turn = False, ""
        self._pending: Callable[[], None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def claim(self, returning: bool = False) -> None:
        """Becomes the one driver. `returning` from a pause raises `Stopped` after a stop, or after another driver."""
        if returning:
            self.require_same_as(self.line.status(False)["settings"])
        name = f"{self.line.caller_name} (process {os.getpid()})"
        self._turn = self.line.ask("claim", self.token, name, self._turn if returning else "", self.line.wishes)
        self._claimed = True
        self.line.keep_alive(self.token)

    def go_on(self) -> None:
        """Call it when a person has just said that the robot may move. It is the answer to `Unattended`."""
        self.line.ask("go_on")

    def poll_button(self) -> bool:
        """Whether the robot's pause button was pressed since the last reading. That press then pauses nothing."""
        return self.line.ask("poll_button")

    def require_place(self) -> None:
        """Raises `Stopped` or `Fault` unless this run is still the driver. Changes nothing."""
        self.line.ask("outcome")

    def require_same_as(self, settings: Settings) -> None:
        """A run that began on an emulator asks nobody before it moves, so it must never carry on with a real robot."""
        then, now = fill(BackendConfig, settings), fill(BackendConfig, self.settings)
        if (then.backend, then.emulate) != (now.backend, now.emulate):
            raise Stopped("Another kind of robot is served there now than the one that this run began with.")

    def read(self) -> Any:
        values, self._truth = self.line.ask("read")
        return self.reading_type(*values)

    def secure(self) -> None:
        self.line.ask("secure")

    def execute(self, command: Command, meanwhile: Callable[[], None] | None = None) -> Step:
        """`meanwhile` is called once: while the robot moves, or else as soon as it is known that it will not."""
        if meanwhile is None:
            return self._accept(self.line.ask("execute", self.commands_done + 1, command))
        self._pending = meanwhile
        try:
            return self._accept(self.line.execute(self.commands_done + 1, command, self._call_pending))
        finally:
            if self._pending is not None:
                self._call_pending()

    def recover(self) -> Step | None:
        """After a fault: the first step whose answer got lost, or None if the robot completed no more. Two may have."""
        outcomes = dict(self.line.ask("outcome"))
        if self.commands_done + 1 in outcomes:
            return self._accept(outcomes[self.commands_done + 1])
        self.commands_done = max([self.commands_done, *outcomes])
        return None

    def reset(self, seed: int) -> None:
        self.execute(("reset", seed))

    def truth(self) -> tuple[float, ...]:
        return self._truth

    def stop(self, reason: str = "") -> None:
        self.line.stop(reason)

    def allow(self) -> None:
        self.line.ask_urgently("clear")
        self.claim()

    def snapshot(self) -> Any:
        return self.line.guard.equipped.snapshot() if isinstance(self.line, LocalLine) else None

    def restore(self, snapshot: Any) -> None:
        if isinstance(self.line, LocalLine):
            self.line.guard.equipped.restore(snapshot)

    def release(self) -> None:
        """Ends any motion and gives up the driver's place, without latching a stop."""
        if self._claimed:
            self._claimed = False
            self.line.release(self.token)

    def close(self) -> None:
        self.release()
        self.line.close()

    def _call_pending(self) -> None:
        pending, self._pending = self._pending, None
        if pending:
            pending()

    def _accept(self, answer: tuple[Any, ...]) -> Step:
        command, values, self._truth = answer
        self.commands_done += 1
        reading = self.reading_type(*values) if type(values) is tuple else values
        return Step(command, reading, self._truth)


def new_token() -> str:
    return os.urandom(8).hex()
