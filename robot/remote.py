"""The line to a served guard.

A server answers one connection's requests in turn, so there are two: one for steps, and one for stops, status and
heartbeats. Each reconnects on its next call after a failure, and no step is ever sent again by itself.
"""

from __future__ import annotations

import contextlib
import math
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

from rpyc.core import AsyncResult

from hw.support.cli import say
from hw.support.errors import Fault, UserError
from robot import handshake, roster, tls
from robot.address import connect, split_address
from robot.client import Command, Line
from robot.connection import Connection, Redialler, Unsendable
from robot.keys import default_key_path, read_key
from robot.protocol import HEARTBEAT_S, OK, UNCONFIRMED
from robot.waiting import Background

BRICK_START_S = 120.0  # a brick needs 15 to 35 s to start the server, and more the first time
LOCAL_START_S = 4.0
ANSWER_S = 6.0  # counted from the request, or from the last heartbeat that found the robot at work
RELEASE_S = 0.5  # how long a program that is ending waits to hear that the motion has ended too
_LONGEST_STEP_S, _LONGEST_ARM_STEP_S = 60.0, 3600.0  # an arm's step is a whole episode
_KEEP_OUT = "The arm may still move, so keep out of its reach."


class RemoteLine(Line):
    """`address` may also be the name of a deployed robot, which has its own key."""

    def __init__(self, address: str, key_path: str | None = None) -> None:
        self.name, self.caller_name = address, socket.gethostname()
        entry = roster.find(address)
        self._address = split_address(entry.address if entry else address)
        self._key_path = key_path or (roster.key_path(entry.name) if entry else default_key_path())
        self._remedy = "Check that it is on and its server runs."
        if entry:
            self._remedy = f"Check that it is on at {entry.address}, and choose tandem/serve in its File Browser."
        self._steps, self._urgent = Redialler(self._dial), Redialler(self._dial)
        self._heartbeats: Background | None = None
        self._closed = threading.Event()
        self._token = ""
        self._was_admitted = self._is_arm = False
        self._beat_answered_at = self._at_work_at = -math.inf
        self._releases = 0  # each one ends the waits that began before it

    def send(self, *request: Any) -> tuple[str, Any]:
        return self._send(request, lambda: None)

    def execute(self, number: int, command: Command, meanwhile: Callable[[], None]) -> Any:
        return self.result_of(self._send(("execute", number, command), meanwhile))

    def ask_urgently(self, *request: Any) -> Any:
        return self._ask_urgently(request, math.inf)

    def status(self, measure: bool = True) -> dict[str, Any]:
        status = super().status(measure)
        self._is_arm = status["kind"] == "arm"
        return status

    def keep_alive(self, token: str) -> None:
        self._token = token

    def stop(self, reason: str) -> None:
        if self._urgent.if_open():
            with contextlib.suppress(Fault):
                self._ask_urgently(("stop", reason), RELEASE_S)
                return
        try:
            Background(self._enter, reason or "The robot was stopped.").result(self._deadline()).close()
        except handshake.Unconfirmed as error:
            raise Fault(f"{UNCONFIRMED} {self._no_link(error)}") from None
        except OSError as error:
            raise self._no_link(error) from None

    def release(self, token: str) -> None:
        """Also ends whatever other threads are waiting for on this line."""
        self._token = ""
        try:
            self._ask_urgently(("release", token), RELEASE_S)
        except (Fault, UserError):
            if self._is_arm:
                say(f"{self.name} has not confirmed that it stands. {_KEEP_OUT}")
        finally:
            self._releases += 1

    def wait_for_server(self) -> Connection:
        started = time.monotonic()
        local = self._address[0] in ("localhost", "::1") or self._address[0].startswith("127.")
        announced = local
        while True:
            try:
                return self._urgent.open(lambda: None)
            except socket.gaierror:
                raise _unknown_host(self._address[0]) from None
            except OSError as error:
                if time.monotonic() - started > (LOCAL_START_S if local else BRICK_START_S):
                    raise self._no_link(error) from None
            if not announced:
                say(f"Waiting up to two minutes for the server on {self.name} to start. {self._remedy}")
                announced = True
            time.sleep(0.2)

    def close(self) -> None:
        self._closed.set()
        self._steps.close()
        self._urgent.close()

    def _send(self, request: tuple[Any, ...], meanwhile: Callable[[], None]) -> tuple[str, Any]:
        if self._heartbeats is None:
            self._heartbeats = Background(self._send_heartbeats)
        in_meanwhile = False
        try:
            connection = self._steps.open(self._deadline())  # dialling has deadlines of its own
            check = self._step_deadline()
            posted = connection.post(request)
            in_meanwhile = True
            meanwhile()
            in_meanwhile = False
            return connection.collect(posted, check)
        except Unsendable:
            raise
        except BaseException as error:
            if isinstance(error, OSError) and not in_meanwhile:
                self._leave_place()
                raise self._no_link(error) from None
            self._end_motion_now()
            self._leave_place()
            raise

    def _ask_urgently(self, request: tuple[Any, ...], seconds: float) -> Any:
        overall = self._deadline(seconds)
        connection = self._urgent.if_open()
        try:
            if connection:
                try:
                    return self._exchange(connection, request, overall)
                except OSError:
                    overall()  # it may have died unnoticed, and urgent requests are safe to repeat
            return self._exchange(self._urgent.open(overall), request, overall)
        except OSError as error:
            raise self._no_link(error) from None

    def _exchange(self, connection: Connection, request: tuple[Any, ...], overall: Callable[[], None]) -> Any:
        asked_at = time.monotonic()

        def check() -> None:
            overall()
            _require_recent(asked_at, connection)

        return self.result_of(connection.collect(connection.post(request), check))

    def _deadline(self, seconds: float = math.inf) -> Callable[[], None]:
        began_at, releases = time.monotonic(), self._releases

        def check() -> None:
            if time.monotonic() - began_at > seconds or self._releases != releases or self._closed.is_set():
                raise TimeoutError("timed out")

        return check

    def _step_deadline(self) -> Callable[[], None]:
        overall, asked_at = self._deadline(_LONGEST_ARM_STEP_S if self._is_arm else _LONGEST_STEP_S), time.monotonic()

        def check() -> None:
            overall()
            if time.monotonic() - max(asked_at, self._at_work_at) > ANSWER_S:
                raise TimeoutError("timed out")

        return check

    def _leave_place(self) -> None:
        """Heartbeats stop keeping the driver's place, so that a step which turns up much later is refused."""
        self._token = ""
        self._steps.hang_up()

    def _end_motion_now(self) -> None:
        """Ctrl-C must reach the robot whatever the program does next."""
        urgent = self._urgent.if_open()
        if self._token and urgent:
            with contextlib.suppress(OSError):
                urgent.post(("release", self._token))

    def _send_heartbeats(self) -> None:
        while not self._closed.wait(HEARTBEAT_S):
            with contextlib.suppress(OSError, EOFError, UserError):
                if self._steps.if_open():
                    self._beat_on(self._urgent.open(self._deadline()))

    def _beat_on(self, connection: Connection) -> None:
        """No heartbeat waits for the answer to the last, so a slow link keeps the driver's place."""
        self._beat_answered_at = time.monotonic()
        while True:
            connection.post(("beat", self._token)).add_callback(self._note_beat)
            if self._closed.wait(HEARTBEAT_S):
                return
            while connection.poll():
                pass
            _require_recent(self._beat_answered_at, connection)

    def _note_beat(self, answer: AsyncResult) -> None:
        self._beat_answered_at = time.monotonic()
        if answer.value == (OK, True):
            self._at_work_at = time.monotonic()

    def _dial(self) -> socket.socket:
        with self._enter() as peer:
            sealed = tls.seal(peer, read_key(self._key_path), server_side=False)
        self._was_admitted = True
        return sealed

    def _enter(self, stop_reason: str = "") -> socket.socket:
        # One altered byte looks just like a wrong key or version, so only a second refusal counts.
        with contextlib.suppress(UserError):
            return self._shake_hands(stop_reason)
        try:
            return self._shake_hands(stop_reason)
        except UserError as refusal:
            if self._was_admitted:  # a run that is under way pauses
                raise ConnectionError(str(refusal).rstrip(".")) from None
            raise

    def _shake_hands(self, stop_reason: str) -> socket.socket:
        with contextlib.ExitStack() as on_failure:
            peer = on_failure.enter_context(connect(*self._address))
            # Read only now: a server on this machine makes the key just before it listens.
            handshake.enter(peer, read_key(self._key_path), self.name, stop_reason)
            on_failure.pop_all()
        return peer

    def _no_link(self, error: OSError) -> Fault:
        cause = "damaged or cut on its way" if isinstance(error, tls.Broken) else error.strerror or error
        warning = f"{_KEEP_OUT} " if self._is_arm else ""
        return Fault(f"No link to {self.name} ({cause}). {warning}{self._remedy}")


def connect_to_service(address: str, key_path: str | None = None) -> Connection:
    """An rpyc connection whose root is the robot's `GuardService`."""
    connection = RemoteLine(address, key_path).wait_for_server()
    connection.takes_references = True  # to the service and its methods
    return connection


def _unknown_host(host: str) -> UserError:
    names = ", ".join(roster.names())
    others = f", or a deployed robot: {names}" if names else ""
    return UserError(f"No computer called {host} was found. Try its IP address{others}.")


def _require_recent(since: float, connection: Connection) -> None:
    if time.monotonic() - since > ANSWER_S:
        connection.close()
        raise TimeoutError("timed out")
