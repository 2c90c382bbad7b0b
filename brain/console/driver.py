"""The thread that drives a robot by hand.

One command is in flight at a time, and the next is made from the stick as it is then. So nothing ever queues.
"""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable

from brain.console.mappings import Setpoint, StickMapping
from brain.console.threads import STOPPED
from hw.joystick import Input
from hw.rover import FUSE_S
from hw.support.errors import Fault, Stopped
from hw.support.files import GrowingFile
from hw.support.tables import csv_text
from robot.client import Robot, Step
from robot.joystick import Relay

TICK_S = 0.02
_SHORTEST_GAP_S = 0.008  # a stick that moves is not made to wait for the next tick
_IDLE_TICK_S = 0.1


class TeleopLoop:
    """`offer`, `halt`, `go_on` and `finish` are for the window's thread. `on_step` is called on the driver's."""

    def __init__(
        self, robot: Robot, mapping: StickMapping, folder: str, on_step: Callable[[Step, float], None]
    ) -> None:
        self.trouble: Fault | None = None
        self.setpoint: Setpoint | None = None
        self.armed = False  # after any trouble, and at the start, the button must be let go before it counts
        self.commands, self.driven_s = 0, 0.0
        self._robot, self._mapping, self._folder, self._on_step = robot, mapping, folder, on_step
        self._relay, self._offered = Relay(), Input()
        self._wake = threading.Event()
        # Stops are counted, so that clearing one cannot also clear a later one.
        self._stops = self._stops_to_clear = self._stops_cleared = 0
        self._finishing = self._clearing = self._held = False
        self._started_at = self._sent_at = time.monotonic()

    def offer(self, now: Input) -> None:
        self._relay.offer(now, time.monotonic())
        if now != self._offered and (now.held or self._offered.held):
            self._wake.set()
        self._offered = now

    def halt(self) -> None:
        """Latches a stop here, which holds even if word of it never reaches the robot."""
        self._stops += 1
        self._clearing = False
        self._wake.set()

    def go_on(self) -> None:
        self._stops_to_clear = self._stops
        self._clearing = isinstance(self.trouble, Stopped)

    def finish(self) -> None:
        self._finishing = True
        self._wake.set()
        self._robot.release()

    def run(self) -> None:
        sides = [f"{side}_{name}" for side in ("operator", "executed") for name in self._mapping.quantities]
        with contextlib.closing(GrowingFile(os.path.join(self._folder, "steps.csv"))) as self._log:
            self._log.append(csv_text([["time_s", "held", *sides, "delay_ms", *self._mapping.columns]]))
            self._reading = None
            while not self._finishing:
                try:
                    self._tick()
                except Fault as fault:
                    self.trouble, self.setpoint, self._reading = fault, None, None
                    self.armed = self._held = False
                    time.sleep(_IDLE_TICK_S)

    def _tick(self) -> None:
        if self._clearing:
            stops = self._stops_to_clear
            self._robot.allow()
            self._stops_cleared, self._clearing = stops, False
        if self._stops > self._stops_cleared:
            raise Stopped(STOPPED)
        if self._reading is None:
            self._get_in_step()
        self._wake.clear()
        now = self._relay.read()
        self.armed = not now.unplugged and (self.armed or not now.held)
        now = now._replace(held=now.held and self.armed)
        if now.held and not self._held:
            self._robot.go_on()  # to press the button is the person's word, however long the robot has stood
        sent_at = time.monotonic()
        seconds = min(sent_at - self._sent_at, FUSE_S) if self._held else TICK_S
        setpoint = self.setpoint = self._mapping.setpoint(now, self._reading, seconds)
        if setpoint:
            self._carry_out(setpoint, now.held)
            self.driven_s += now.held * max(setpoint.takes_s, seconds, time.monotonic() - sent_at)
        self._held, self._sent_at = now.held, sent_at
        time.sleep(max(0.0, sent_at + max(_SHORTEST_GAP_S, setpoint.takes_s if setpoint else 0.0) - time.monotonic()))
        # Waking takes a moment, so aim a little early to keep up the rate.
        self._wake.wait(sent_at + (0.97 * TICK_S if now.held else _IDLE_TICK_S) - time.monotonic())

    def _get_in_step(self) -> None:
        self._robot.claim(returning=True)
        self._robot.go_on()  # nothing moves until the button is held anew, which is the person's word
        self._robot.recover()
        self._reading = self._robot.read()
        self._on_step(Step((), self._reading, self._robot.truth()), 0.0)
        self.trouble = None

    def _carry_out(self, setpoint: Setpoint, held: bool) -> None:
        sent_at = time.monotonic()
        step = self._robot.execute(setpoint.command)
        delay_ms = 1000 * (time.monotonic() - sent_at)
        self._reading, cells = step.reading, self._mapping.cells(step)
        if held or self._held:  # standing about is not logged, but letting go is
            numbers = [round(value, 1) + 0.0 for value in (*setpoint.asked, *setpoint.executed, delay_ms)]
            self._log.append(csv_text([[round(sent_at - self._started_at, 3), int(held), *numbers, *cells]]))
            self.commands += 1
        self._on_step(step, setpoint.takes_s)
