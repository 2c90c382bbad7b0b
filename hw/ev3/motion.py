"""Motors under watch. While they may turn, a thread polls the bumper and renews the kernel's timers.

So the program is free to think while the robot moves. The watch renews no timer past the end of the step that it was
given, so a program that hangs stops the motors just as one that dies does.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence

from hw.ev3.clock import POLL_S
from hw.ev3.parts import Motor
from hw.ev3.sensors import Sensors
from hw.ev3.transport import Transport
from hw.rover import FUSE_S
from hw.support.errors import Fault, Stopped

ROLL_ON_S = 0.4  # braked wheels stand within this
_WATCHED_AFTER_S = FUSE_S + ROLL_ON_S
_FUSE_MS = round(1000 * FUSE_S)
_RENEW_S = 0.08
_NEVER = float("inf")


class Motion:
    def __init__(self, motors: Sequence[Motor], sensors: Sensors, transport: Transport) -> None:
        self._motors, self._buttons, self._clock = motors, transport.buttons, transport.clock
        self._round_trip_s = transport.round_trip_s
        self._renew_s = _RENEW_S - self._round_trip_s  # the next chance may be that much later
        self._touch = sensors.touch
        self._read_touch = sensors.touch.number if sensors.needed else sensors.touch.value_if_present
        self._lock, self._standing = threading.Lock(), (0,) * len(motors)
        self._speeds: tuple[int, ...] = ()  # in counts a second; none once braked
        self._runs_on = self._touching = self._watching = self._unwatched = self._stopped = False
        self._end = self._renew_at = 0.0
        self._watched_until = self._timers_set_at = -_NEVER
        self._fault: Fault | None = None
        self.bumped = False  # latched until `take_events`

    def start(self, speeds: tuple[int, ...], forward: bool, now: float, end: float, runs_on: bool) -> None:
        """Turns the motors until `end`, and if `runs_on` for up to FUSE_S more. To go `forward` at a wall bumps."""
        with self._lock:
            if now >= self._watched_until or not (self._watching or self._unwatched):
                self._start_from_rest()
            if self._stopped or self._fault:
                self.check()
            self._end, self._runs_on, self._watched_until = end, runs_on, end + _WATCHED_AFTER_S
            # Without a bumper, a step that leaves half of the fuse for the gap after it needs no watch.
            is_short = end <= now + FUSE_S / 2 and not self._round_trip_s
            self._unwatched = runs_on and is_short and self._touch.device is None
            next_chance = end if self._unwatched else now
            if forward and self._touching:
                self.bumped = True
            if self.bumped or speeds == self._standing:
                self._brake()
            elif speeds == self._speeds and runs_on and next_chance < self._timers_set_at + self._renew_s:
                self._plan_renewal()
            else:
                self._speeds = speeds
                self._set_timers(now)
            if not (self._watching or self._unwatched):
                self._clock.poll(self._watch)
                self._watching = True

    def check(self) -> None:
        """Raises what has ended the motion, unless that is a bump."""
        if self._stopped:
            raise Stopped("The robot was stopped.")
        if self._fault:
            fault, self._fault = self._fault, None
            raise fault

    def take_events(self) -> tuple[bool, bool, str]:
        """Whether it bumped, whether the bumper is pressed now, and which button was pressed."""
        with self._lock:
            self._poll_bumper()
            button = "pause" if self._buttons.take_centre_press() else ""
            if button:
                self._brake()
            events = self.bumped, self._touching, button
            self.bumped = False
            return events

    def catch_up(self) -> None:
        """Before a reading that follows no motion."""
        with self._lock:
            self._fault = None
            if not self.may_be_moving():
                self._touching = True  # so that a person's hand on the bumper is no bump

    def may_be_moving(self) -> bool:
        return self._clock.monotonic() < self._watched_until

    def has_driven(self) -> bool:
        """Whether a motor may still turn from a command."""
        return self._clock.monotonic() < self._timers_set_at + _WATCHED_AFTER_S

    def brake(self) -> None:
        with self._lock:
            self._brake()

    def note_rest(self) -> None:
        self._watched_until = self._timers_set_at = -_NEVER

    def stop(self) -> None:
        self._stopped = True
        if self._speeds and self._lock.locked():  # the watch may be waiting for a slow link
            Motor.brake_together(self._motors)
        # Should a driver hang in the kernel with the lock, the timers run out.
        if self._lock.acquire(timeout=FUSE_S):
            try:
                self._brake()
            finally:
                self._lock.release()

    def allow(self) -> None:
        with self._lock:
            self._stopped = self.bumped = False
            self._fault = None

    def _start_from_rest(self) -> None:
        self._speeds, self._touching = (), True  # one that starts at a wall may turn or back away
        for motor in self._motors:
            motor.forget_setpoints()
        self._poll_bumper()

    def _watch(self) -> bool:
        with self._lock:
            now = self._clock.monotonic()
            self._watching = now < self._watched_until
            if self._watching:
                try:
                    self._poll_bumper()
                    if self._round_trip_s:  # which that took
                        now = self._clock.monotonic()
                    if self._stopped:
                        self._brake()
                    elif self._speeds and self._renew_at <= now < self._end:
                        self._set_timers(now)
                except Fault as fault:
                    self._fault = self._fault or fault
                    self._brake()
            return self._watching

    def _poll_bumper(self) -> None:
        if self._read_touch() != 1:
            self._touching = False
        elif not self._touching:
            self._touching = self.bumped = True
            self._brake()

    def _set_timers(self, now: float) -> None:
        timer_ms = _FUSE_MS if self._runs_on else max(1, min(_FUSE_MS, round(1000 * (self._end - now))))
        Motor.run_together(self._motors, self._speeds, timer_ms)
        self._timers_set_at = now
        self._plan_renewal()

    def _plan_renewal(self) -> None:
        # The last renewal either ends with the step, or leaves nearly the whole fuse for the gap after it.
        last_at = self._end - (3 * POLL_S if self._runs_on else FUSE_S)
        self._renew_at = min(self._timers_set_at + self._renew_s, last_at) if self._timers_set_at < last_at else _NEVER

    def _brake(self) -> None:
        if self._speeds:
            self._speeds = ()
            Motor.brake_together(self._motors)
