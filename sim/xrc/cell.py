"""The whole emulated cell: the controller at the end of its link, the scale, the bag, and what can go wrong."""

from __future__ import annotations

import math
from collections import deque

from hw.motoman.controller import Status
from hw.motoman.frames import Message
from hw.motoman.line import LineFormat
from hw.motoman.link import Link, Outcome, Timing
from hw.motoman.scale import scale_format
from sim.rng import generator, uniform
from sim.xrc.controller import Xrc
from sim.xrc.scale import BagOverPan, EmulatedScale
from sim.xrc.settings import JOB_FAULTS, CellConfig
from sim.xrc.wire import Clock, Wire

THINKING_S = 0.01  # on average, before a reply
LATE_REPLY_S = 20.0  # at most
JOB_FAULT_WITHIN_S = 2.0  # of a job's start
OPERATOR_S = 3.0  # the emulated operator clears a job fault after this long
COLLISION_ALARM = 4315


class Cell:
    """`controller_wire` and `scale_wire` are the host's ends of the two lines."""

    def __init__(self, config: CellConfig, clock: Clock, paced: bool = True) -> None:
        self.config = config
        self.clock, seed = clock, config.seed or 0
        self.faults = dict(config.flaws.xrc_faults)
        self.pan = BagOverPan(config, seed)
        self.xrc = Xrc(config, self.pan)
        self.requests: deque[Message] = deque(maxlen=100_000)  # the latest that the controller has carried out
        self.cleared_at = -math.inf  # when the operator has dealt with the last job fault
        self._rng = generator(seed, "cell")
        self._job_faults: deque[tuple[float, str]] = deque()
        self._replies: deque[tuple[float, Message]] = deque()
        byte_s = LineFormat.parse(config.rig.controller.controller_format).byte_s
        self._link = Link(Timing(byte_s=byte_s), yields=False)
        self.controller_wire = Wire("the emulated cable", self, clock, byte_s * paced, self.faults, seed)
        scale = EmulatedScale(self._load, config, seed, clock.now())
        scale_byte_s = scale_format(config.rig.scale).byte_s
        self.scale_wire = Wire("its emulated cable", scale, clock, scale_byte_s * paced, {}, seed)

    @property
    def deadline(self) -> float:
        can_reply = self._replies and self._link.outcome is not Outcome.PENDING
        return min(self._link.deadline, self._replies[0][0]) if can_reply else self._link.deadline

    def step(self, now: float, data: bytes) -> bytes:
        output = self._link.step(now, data)
        while self._link.inbox:
            self._carry_out(self._link.inbox.popleft(), now)
        if self._replies and self._replies[0][0] <= now and self._link.outcome is not Outcome.PENDING:
            self._link.send(self._replies.popleft()[1])
            output += self._link.step(now)
        # A reply that had to wait for the line is due now, not in the past.
        if self._replies and self._replies[0][0] < now:
            self._replies[0] = now, self._replies[0][1]
        return output

    def advance(self, now: float) -> None:
        while self._job_faults and self._job_faults[0][0] <= now:
            at, kind = self._job_faults.popleft()
            self.xrc.advance(at)
            self.xrc.alarm = COLLISION_ALARM if kind == "alarm" else 0
            self.xrc.emergency_stop = kind == "emergency_stop"
            self.xrc.set_flag(Status.PENDANT_HOLD, kind == "hold")
        self.xrc.advance(now)

    def _load(self, now: float) -> tuple[float, bool]:
        self.advance(now)
        return self.pan.load(now)

    def _carry_out(self, request: Message, now: float) -> None:
        self.advance(now)
        self.requests.append(request)
        starts = self.xrc.starts
        reply = self.xrc.handle(request)
        self.xrc.advance(now)
        if self.xrc.starts > starts and (kind := next(filter(self._happens, JOB_FAULTS), None)):
            at = now + JOB_FAULT_WITHIN_S * uniform(self._rng)
            self.cleared_at = at + OPERATOR_S
            self._job_faults = deque([(at, kind), (self.cleared_at, "all clear")])
        delay_s = (LATE_REPLY_S if self._happens("late_reply") else 2 * THINKING_S) * uniform(self._rng)
        if not self._happens("lost_reply"):
            self._replies.append((now + delay_s, reply))

    def _happens(self, fault: str) -> bool:
        return self.faults[fault] > 0 and uniform(self._rng) < self.faults[fault]
