"""One question to the brick is under way at a time. It carries any orders, and asks for all inputs."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from hw.ev3.clock import Clock
from hw.ev3.lego import protocol
from hw.ev3.lego.protocol import ANSWER_HEAD, Identity, Inputs
from hw.support.errors import Fault, UserError

LATE_S = 0.3  # by then the motors' timers have run out
SPEAKER = -1
_GREETING_S = 2.0
_FRESH_S = 0.005  # so that one answer serves a whole reading, but no two polls
_IDLE_S = 0.03
_RETRY_S = 1.0
_NEVER = float("inf")


class Port(Protocol):
    """Its methods raise OSError."""

    round_trip_s: float  # the usual one
    queues: bool  # by USB a command overwrites one that the brick has not taken yet

    def write(self, message: bytes) -> None: ...

    def read(self, timeout_s: float) -> bytes:
        """As soon as there are any. Empty if the time is up."""

    def close(self) -> None: ...


class Order(NamedTuple):
    operations: bytes
    drives: bool


class Channel:
    """Numbered commands and their answers, on an open port."""

    def __init__(self, port: Port, clock: Clock) -> None:
        self.port, self._clock = port, clock
        self._counter = self._asked = self._answer_bytes = 0
        self._received = b""
        self._write_lock = threading.Lock()

    def send(self, operations: bytes, answer_bytes: int | None = None) -> None:
        """Any thread may send a command that has no answer, at any time."""
        with self._write_lock:
            self._counter = (self._counter + 1) % 2**16
            if answer_bytes is not None:
                self._asked, self._answer_bytes = self._counter, answer_bytes
            self.port.write(protocol.command(self._counter, operations, answer_bytes))

    def answer(self, timeout_s: float) -> bytes | None:
        """The globals of the last question, or None if they have not all come in time."""
        deadline, size = self._clock.monotonic() + timeout_s, ANSWER_HEAD.size + self._answer_bytes
        while len(self._received) < min(size, protocol.message_bytes(self._received)):
            more = self.port.read(max(0.0, deadline - self._clock.monotonic()))
            if not more:
                return None
            self._received += more
        message, self._received = self._received, b""
        if len(message) != size or ANSWER_HEAD.unpack_from(message) != (size - 2, self._asked, protocol.ANSWERED):
            raise OSError("its answer was short, misnumbered or a refusal")
        return message[ANSWER_HEAD.size :]

    def greet(self) -> Identity:
        """First drops whatever was answered to an earlier program."""
        deadline = self._clock.monotonic() + _GREETING_S
        while self.port.read(2 * self.port.round_trip_s) and self._clock.monotonic() < deadline:
            pass
        self.send(protocol.ask_identity(), protocol.IDENTITY_BYTES)
        answer = self.answer(_GREETING_S)
        if answer is None:
            raise OSError("it does not answer")
        return protocol.parse_identity(answer)


class Link:
    """After any trouble every call raises `Fault`, until `connect` has opened the port again.

    `on_inputs` sees each answer, and must not call back.
    """

    def __init__(self, open_port: Callable[[], Port], clock: Clock, on_inputs: Callable[[Inputs], None]) -> None:
        self._open_port, self.clock, self._on_inputs = open_port, clock, on_inputs
        self.modes = [protocol.KEEP_MODE] * 4
        self.lock = threading.RLock()  # held while an answer is awaited
        self.breaks = 0
        self._channel: Channel | None = None
        self._trouble = ""
        self._staged: dict[int, Order] = {}  # by motor port or SPEAKER, as are the next
        self._orders: dict[int, Order] = {}  # for the next question
        self._driven: set[int] = set()
        self._orders_lock = threading.Lock()
        self.forget()

    def forget(self) -> None:
        """All that has been asked or answered."""
        self._asked_at: float | None = None  # of the question under way
        self._answered_at = self._failed_at = -_NEVER

    def connect(self) -> None:
        with self.lock:
            if self._channel is None and self.clock.monotonic() >= self._failed_at + _RETRY_S:
                try:
                    with contextlib.ExitStack() as on_failure:
                        port = on_failure.enter_context(contextlib.closing(self._open_port()))
                        channel = Channel(port, self.clock)
                        self.identity, self.round_trip_s = channel.greet(), port.round_trip_s
                        on_failure.pop_all()
                    self._channel = channel
                except (OSError, UserError) as error:
                    self._note_failure(error)
            self.require_open()

    def require_open(self) -> Channel:
        if self._channel is None:
            raise Fault(self._trouble)
        return self._channel

    def inputs(self) -> Inputs:
        """As of an answer that has only just come."""
        with self._talking() as channel:
            self._collect(channel, wait=False)
            while self.clock.monotonic() > self._answered_at + _FRESH_S:
                self._ask(channel)
                self._collect(channel, wait=True)
            return self.latest

    def stage(self, port: int, order: Order) -> None:
        with self._orders_lock:
            self._staged[port] = order

    def flush(self) -> None:
        """Sends the staged orders together, and waits for nothing.

        Behind a question that is under way they go on their own, or where commands do not queue with the next one.
        """
        with self._orders_lock:
            staged, self._staged = self._staged, {}
            self.require_open()
            self._orders.update(staged)
            self._driven.update(port for port, order in staged.items() if order.drives)
        self.tend()
        with self._orders_lock, contextlib.suppress(OSError):  # the question under way will fail
            channel = self.require_open()
            if self._orders and channel.port.queues:
                channel.send(self._take_orders())

    def tend(self) -> None:
        """Keeps orders going out and button presses coming in, while nobody else asks. It waits for nothing."""
        if self.lock.acquire(blocking=False):
            try:
                with self._talking() as channel:
                    self._collect(channel, wait=False)
                    if self._orders or self.clock.monotonic() > self._answered_at + _IDLE_S:
                        self._ask(channel)
            finally:
                self.lock.release()

    def drain(self) -> None:
        """Returns once the brick has taken every order."""
        with self._talking() as channel:
            self._collect(channel, wait=True)
            self._ask(channel)
            self._collect(channel, wait=True)

    def close(self, trouble: str) -> None:
        """A brake follows any order that may still be on its way."""
        with self.lock, self._orders_lock:
            channel, self._channel, self._trouble = self._channel, None, trouble
            if channel:
                self.breaks += 1
                with contextlib.suppress(OSError), contextlib.closing(channel.port):
                    if self._driven:
                        channel.send(b"".join(map(protocol.brake, sorted(self._driven))))
            self._staged, self._orders, self._driven = {}, {}, set()
            self.forget()

    @contextlib.contextmanager
    def _talking(self) -> Iterator[Channel]:
        with self.lock:
            try:
                yield self.require_open()
            except (OSError, UserError) as error:
                self._note_failure(error)
                raise Fault(self._trouble) from None

    def _note_failure(self, error: Exception) -> None:
        lost = f"The link to the brick failed: {error}. Switch it on, and check its cable or move it nearer."
        self.close(str(error) if isinstance(error, UserError) else lost)
        self._failed_at = self.clock.monotonic()

    def _ask(self, channel: Channel) -> None:
        if self._asked_at is None:
            with self._orders_lock:
                channel.send(self._take_orders() + protocol.ask_inputs(self.modes), protocol.INPUTS_BYTES)
            self._asked_at = self.clock.monotonic()

    def _take_orders(self) -> bytes:
        orders, self._orders = self._orders, {}
        return b"".join(order.operations for order in orders.values())

    def _collect(self, channel: Channel, wait: bool) -> None:
        if self._asked_at is None:
            return
        left_s = self._asked_at + LATE_S - self.clock.monotonic()
        answer = channel.answer(max(0.0, left_s) if wait else 0.0)
        if answer is None:
            if wait or left_s <= 0:
                raise OSError(f"no answer came in {LATE_S:g} s")
            return
        # An answer that was found waiting, or after this program was held up, may have lain there since it was due.
        now = self.clock.monotonic()
        just_come = wait and now <= self._asked_at + LATE_S
        self._answered_at = now if just_come else min(now, self._asked_at + self.round_trip_s)
        self.latest, self._asked_at = protocol.parse_inputs(answer), None
        if self.latest.program_runs:
            raise UserError("The brick is running a program of its own. End that with its Back button.")
        self._on_inputs(self.latest)
        if self._orders:
            self._ask(channel)
