"""The guard stands in front of every backend, local or served, and trusts no caller.

It admits one driver at a time, checks each command, latches a stop, and runs no numbered command twice. It alone
decides whether a paused run may go on.
Requests and answers are plain values: `handle` returns (OK, result) or (a kind of trouble, its message).
"""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable
from typing import Any

from hw.device import Device
from hw.support import VERSION
from hw.support.config import fill
from hw.support.errors import Fault, Stopped, Unattended, UserError
from hw.support.settings import SEED, Settings, pick
from robot.backends import BackendConfig, backend_module, is_real, kind_module, kind_of, settings_in_use
from robot.fitting import fitted
from robot.latch import Latch
from robot.limits import numbers
from robot.pause import Pause
from robot.protocol import FAULT, LEASE_S, OK, REFUSED, STOPPED, UNATTENDED

_MAX_TEXT_LENGTH = 100
_INQUIRY_WAIT_S = 2.5
_CLAIM_WAIT_S = 30.0  # for the last driver's motion to end


class _NoDevice(Device):
    """Stands in while a device is opened anew, and after that has failed."""

    def read(self) -> Any:
        raise Fault("The robot could not be set up. Start a run again, or restart its server.")

    def stop(self) -> None:
        """Nothing moves."""

    def allow(self) -> None:
        """Nothing can move."""


class Guard:
    def __init__(self, settings: Settings, device: Device | None = None) -> None:
        self.settings = settings
        self.kind = kind_of(settings)
        self.latch = Latch()
        self._pause, self._real = Pause(), is_real(settings)
        self._device_lock = threading.Lock()  # held while the device is in use; a stop never waits for it
        self._state_lock = threading.RLock()
        self._driver: object = None
        self._token = self._driver_name = self._fault = ""
        self._heard_at = self._read_at = 0.0
        self._closed = False
        self._driver_lost = False  # the last driver left without a word, so its run may come back
        # By number, the latest last. A run sends its next command before it logs the last, so it may miss two.
        self._outcomes: tuple[tuple[int, Any], ...] = ()
        self._last_reading: tuple[Any, ...] | None = None
        self._requests = {
            "status": self._status,
            "stop": self._stop,
            "clear": self._clear,
            "claim": self._claim,
            "go_on": self._go_on,
            "beat": self._beat,
            "release": self._release,
            "read": self._read,
            "poll_button": self._poll_button,
            "secure": self._secure,
            "execute": self._execute,
            "outcome": self._outcome,
            "inquire": self._inquire,
        }
        self._changes: Settings | None = None  # to `settings`, that the device was opened with
        self._open({}, device)

    def handle(self, caller: object, request: Any = None, *args: Any) -> tuple[str, Any]:
        """`caller` tells connections apart."""
        try:
            method: Any = self._requests.get(request) if type(request) is str else None
            if method is None or not 0 <= method.__code__.co_argcount - 2 - len(args) <= len(method.__defaults__ or ()):
                raise UserError("Refused a request that this server does not know.")
            return OK, method(caller, *args)
        except Unattended as error:
            return UNATTENDED, str(error)
        except Stopped as error:
            return STOPPED, str(error)
        except Fault as error:
            return FAULT, str(error)
        except UserError as error:
            return REFUSED, str(error)

    def execute(self, caller: object, number: Any, command: Any, meanwhile: Callable[[], None] | None) -> Any:
        """The request "execute" for a caller in this process, whose `meanwhile` runs while the robot moves."""
        with self._device_lock:
            self._require_driver(caller)
            if type(number) is not int or number <= (self._outcomes[-1][0] if self._outcomes else 0):
                return self._repeated_answer(number)
            method, args = self._checked(command)
            self._require_mended(caller)
            moves = command[0] not in self._limits.motionless
            if moves and self._real:
                self._pause.require_brief(command[0] in self._limits.need_all_clear)
            if meanwhile and command[0] == "flow":
                args += (meanwhile,)
            elif meanwhile:
                meanwhile()
            reading = self._use_device(caller, method, *args)
            self._notice(reading)
            step = command, reading, self.device.truth()
            self._outcomes = (*self._outcomes[-1:], (number, step))
            if moves:
                self._pause.note_step()
            return step

    def is_driver(self, caller: object) -> bool:
        return caller is self._driver

    def forget(self, caller: object) -> None:
        """Frees the driver's place, and ends its motion, if `caller` holds it."""
        with self._state_lock:
            if caller is self._driver and caller is not None:
                self._driver, self._driver_lost = None, True
                self.equipped.stop()

    def expire_silent_driver(self) -> None:
        """A lost radio link closes no connection, so the server calls this several times a second."""
        with self._state_lock:
            if time.monotonic() - self._heard_at > LEASE_S:
                self.forget(self._driver)

    def close(self) -> None:
        with self._state_lock:
            self._closed = True
            self.equipped.stop()
        with self._device_lock:
            self.device.close()

    def _open(self, changes: Settings, device: Device | None = None) -> None:
        settings = {**self.settings, **changes} if changes else self.settings
        device = device or backend_module(fill(BackendConfig, settings).backend, self.kind).open_device(settings)
        limits = kind_module(self.kind).Limits(settings)
        device.on_stop_button(self._stop_button_pressed)
        with self._state_lock:
            self.device, self._limits, self.equipped, self._changes = device, limits, limits.equip(device), changes

    def _refit(self, changes: Settings) -> None:
        """Opens the device anew, unless it has those changes already. Call it with the device's lock."""
        if changes == self._changes:
            return
        with self._state_lock:
            self.forget(self._driver)
            self._fault = self._fault or self._limits.pause_reason()  # the new limits know of no low battery yet
            old, self._changes = self.device, None
            self.device = self.equipped = _NoDevice()
        old.close()
        try:
            self._open(changes)
        except (Fault, UserError):
            self._open({})
            raise

    def _status(self, caller: object, measure: Any, wishes: Any = ()) -> str:
        """With `wishes`, a robot that nobody drives is read as a run with those would find it."""
        changes = fitted(self.settings, wishes, self.kind)
        # While someone drives, the device is theirs, and the last reading stands in.
        if measure is True and self._driver is None and not self._closed and self._device_lock.acquire(False):
            try:
                if not self._driver_lost:  # a finished run's sensor may be gone by now
                    self._refit(changes)
                self._last_reading, self._fault = self.equipped.read(), ""
                if self._driver_lost:  # a press of a button is for that run
                    self._notice(self._last_reading)
            except Fault as fault:
                self._last_reading, self._fault = None, str(fault)
            finally:
                self._device_lock.release()
        status = {
            "kind": self.kind,
            "version": VERSION,
            "settings": pick(self.settings, [SEED, *settings_in_use(self.settings)]),
            "changes": self._changes,
            "driver": None if self._driver is None else self._driver_name,
            "stopped": self.latch.stop_reason,
            "fault": self._fault or self._limits.pause_reason(),
            "reading": self._last_reading,
            "round_trip_s": self.device.round_trip_s,
        }
        return json.dumps(status)

    def _inquire(self, caller: object, verb: Any, args: Any) -> str:
        """Calls one of the device's methods that move nothing. Any key holder may, between steps."""
        checked = self._limits.check_inquiry(verb, args)
        if not self._device_lock.acquire(timeout=_INQUIRY_WAIT_S):
            raise Fault("The robot is busy with a long motion. Ask again when it has ended.")
        try:
            self._require_open()
            return json.dumps(getattr(self.device, verb)(*checked))
        finally:
            self._device_lock.release()

    def _stop(self, caller: object, reason: Any) -> None:
        with self._state_lock:
            if not self._closed:
                self.equipped.stop()
            self.latch.stop(_printable(reason) or "The robot was stopped.")

    def _stop_button_pressed(self, reason: str) -> None:
        with self._state_lock:
            if self._driver is not None or self._driver_lost:
                self._stop(None, reason)
            else:  # it may be meant for a brick's menu, so it only keeps the last run from coming back
                self.latch.end_turn()

    def _clear(self, caller: object) -> None:
        # The stop has ended every run's turn, so nothing moves until a person starts something.
        with self._state_lock:
            if self.latch.stop_reason:
                self._driver, self._driver_lost = None, False
                self.latch.clear()

    def _claim(self, caller: object, token: Any, name: Any, turn: Any, wishes: Any = ()) -> str:
        """`token` identifies a run. One that a person has just started has no `turn`; one back from a pause has."""
        self._require_free(token, turn)
        changes = fitted(self.settings, wishes, self.kind)
        if not self._device_lock.acquire(timeout=_CLAIM_WAIT_S):
            raise Fault("The robot is still busy with an earlier motion. Keep out of its reach.")
        try:
            self._require_free(token, turn)
            self._refit(changes)
            with self._state_lock:
                self._require_free(token, turn)
                self._admit(caller, token, returning=bool(turn))
                self._driver_name, self._heard_at = _printable(name), time.monotonic()
                return self.latch.turn
        finally:
            self._device_lock.release()

    def _require_free(self, token: Any, turn: Any) -> None:
        self._require_not_stopped()
        if turn and turn != self.latch.turn:
            raise Stopped("While this run was paused, the robot was stopped or another run took it.")
        if self._driver is not None and token != self._token:
            raise Fault(f"{self._driver_name} is driving this robot. Wait for that run to end, or stop it.")

    def _admit(self, caller: object, token: Any, returning: bool) -> None:
        if not returning:
            self.latch.begin_turn()
            self._pause.note_word(time.monotonic())
            self._limits.new_driver()
            self.equipped.new_driver()
        elif token != self._token:  # only the latch's file knows this run
            self._pause.note_restart()
        if token != self._token:
            self._outcomes = ()
        if caller is not self._driver:
            self.equipped.allow()
        if caller is not self._driver or not returning:
            self._pause.all_clear = False
        self._driver, self._token, self._driver_lost = caller, token, False

    def _go_on(self, caller: object) -> None:
        """The driver passes on a person's word that the robot may move."""
        with self._state_lock:
            self._require_driver(caller)
            self._pause.note_word(time.monotonic())
            self._pause.all_clear = True

    def _beat(self, caller: object, token: Any) -> bool:
        """Says whether the device is at work, which tells a long step from a lost one."""
        if token == self._token:
            self._heard_at = time.monotonic()
        return self._device_lock.locked()

    def _release(self, caller: object, token: Any) -> None:
        with self._state_lock:
            if token == self._token:
                self.forget(self._driver)
                self._driver_lost = False

    def _read(self, caller: object) -> tuple[Any, ...]:
        with self._device_lock:
            self._require_driver(caller)
            return tuple(self._look(caller)), self.device.truth()

    def _poll_button(self, caller: object) -> bool:
        """Whether the pause button was pressed since the last reading. That press is an answer, not a pause."""
        with self._device_lock:
            self._require_driver(caller)
            self._require_no_pause()
            reading = self._use_device(caller, self.equipped.read)
            pressed = getattr(reading, "button", "") == "pause"
            self._notice(reading._replace(button="") if pressed else reading)
            return pressed

    def _secure(self, caller: object) -> None:
        with self._device_lock:
            self._require_driver(caller)
            self._pause.all_clear = False
            self.device.secure()

    def _execute(self, caller: object, number: Any, command: Any) -> Any:
        return _plain(self.execute(caller, number, command, None))

    def _repeated_answer(self, number: Any) -> Any:
        if type(number) is not int:
            raise UserError("Refused a malformed command.")
        if not self._outcomes or number != self._outcomes[-1][0]:
            raise UserError("Refused a command that was already carried out.")
        return self._outcomes[-1][1]

    def _checked(self, command: Any) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        """The device's method for the command, and that method's arguments."""
        if type(command) is not tuple or not command or type(command[0]) is not str:
            raise UserError("Refused a malformed command.")
        verb, values = command[0], command[1:]
        if verb == "reset":
            return self._reset, numbers(values, ("seed", SEED.low, SEED.high))
        args = self._limits.check(verb, values)
        return getattr(self.equipped, verb), args

    def _outcome(self, caller: object) -> Any:
        """The last commands' numbers and answers, for a driver who may never have received them."""
        with self._device_lock:
            self._require_driver(caller)
            return tuple((number, _plain(step)) for number, step in self._outcomes)

    def _reset(self, seed: float) -> Any:
        self.equipped.reset(int(seed))
        return self.equipped.read()

    def _look(self, caller: object) -> Any:
        """A fresh reading. Raises `Fault` if the robot must not move."""
        reading = self._use_device(caller, self.equipped.read)
        self._notice(reading)
        self._require_no_pause()
        return reading

    def _use_device(self, caller: object, method: Callable[..., Any], *args: Any) -> Any:
        """Calls a method that gives a reading, and keeps that or its fault for the status."""
        try:
            self._last_reading, self._fault = method(*args), ""
        except Stopped as stopped:
            with self._state_lock:
                self._require_driver(caller)
                self._stop(caller, str(stopped))
            raise
        except Fault as fault:
            self._fault, self._pause.all_clear = str(fault), False
            raise
        return self._last_reading

    def _notice(self, reading: Any) -> None:
        """Acts on a reading's battery and buttons."""
        last_read_at, self._read_at = self._read_at, time.monotonic()
        try:
            self._limits.notice(reading)
        except Stopped as stopped:
            self._stop(None, str(stopped))
            raise
        if getattr(reading, "button", "") == "pause" and not self._limits.pause_reason():
            # To end a pause by hand is a person's word, which may be as old as the reading before.
            self._pause.note_word(last_read_at)

    def _require_driver(self, caller: object) -> None:
        self._require_not_stopped()
        if caller is not self._driver:
            raise Fault("This run has lost its place as the robot's driver.")
        self._heard_at = time.monotonic()

    def _require_not_stopped(self) -> None:
        if self.latch.stop_reason:
            raise Stopped(self.latch.stop_reason)
        self._require_open()

    def _require_open(self) -> None:
        if self._closed:
            raise Stopped("The robot's program is shutting down.")

    def _require_mended(self, caller: object) -> None:
        """Only a fresh reading shows that a cable is back, a battery charged or a pause ended."""
        if self._fault or self._limits.pause_reason():
            self._look(caller)

    def _require_no_pause(self) -> None:
        if self._limits.pause_reason():
            raise Fault(self._limits.pause_reason())


def _plain(step: tuple[Any, ...]) -> tuple[Any, ...]:
    command, reading, truth = step
    return command, tuple(reading), truth


def _printable(text: Any) -> str:
    return "".join(filter(str.isprintable, text[:_MAX_TEXT_LENGTH])) if type(text) is str else ""
