"""Random transactions with the emulated controller over a faulty line, each checked against the controller's state."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Mapping

from hw.arm import Move
from hw.motoman.codes import Refused
from hw.motoman.controller import Controller, Pose, Status
from hw.motoman.inform import Job
from hw.motoman.session import LinkFault, Unanswered
from hw.motoman.writer import DIALECTS, write_job
from hw.support.errors import Fault
from hw.support.settings import resolve
from sim.xrc.cell import Cell
from sim.xrc.settings import CELL_SETTINGS, cell_config
from sim.xrc.wire import Clock


class Campaign:
    """Each kind of transaction changes the truth first, so that a stale reply shows as a wrong result."""

    def __init__(self, faults: Mapping[str, float], seed: int) -> None:
        config = cell_config(resolve(CELL_SETTINGS, {"seed": seed, "xrc_faults": dict(faults)}))
        self.cell = Cell(config, Clock(real_time=False))
        self._xrc, self._rng = self.cell.xrc, random.Random(seed)
        self._host = Controller(self.cell.controller_wire, config.rig.controller)
        self._starts_allowed: dict[str, tuple[int, ...]] = {}
        self._name = ""

    def run(self, transactions: int) -> dict[str, float]:
        kinds = [self._status, self._pose, self._alarms, self._names, self._hold, self._refusal, self._start] * 2
        kinds += [self._upload, self._download]
        outcomes, longest_s = Counter[str](), 0.0
        for number in range(transactions):
            self._name, began = f"J{number}", self.cell.clock.now()
            self._xrc.jobs = {"HOME": self._xrc.jobs["HOME"]}
            try:
                outcomes["right" if self._rng.choice(kinds)() else "wrong"] += 1
            except Refused:
                outcomes["wrong"] += 1
            except Fault:
                outcomes["reported"] += 1
            longest_s = max(longest_s, self.cell.clock.now() - began)
        starts = Counter(request.text[6:-1].decode() for request in self.cell.requests if request.text[:6] == b"START ")
        return {
            **{outcome: outcomes[outcome] for outcome in ("right", "reported", "wrong")},
            "starts": len(self._starts_allowed),
            "bad starts": sum(starts[name] not in allowed for name, allowed in self._starts_allowed.items()),
            "byte faults": self.cell.controller_wire.faults_made,
            "longest s": round(longest_s),
        }

    def _status(self) -> bool:
        self._xrc.status ^= Status.SAFETY_SPEED
        return self._host.status() & ~Status.RUNNING == self._xrc.status

    def _pose(self) -> bool:
        x, y, z = (self._rng.randrange(10**6) / 1000 for _ in range(3))
        self._xrc.playback.place((x, y, z, 180.0, 0.0, 0.0))
        return self._host.pose() == Pose((x, y, z), (180.0, 0.0, 0.0))

    def _alarms(self) -> bool:
        self._xrc.alarm = self._rng.randrange(1, 10_000)
        try:
            return self._host.alarms().codes == (self._xrc.alarm,)
        finally:
            self._xrc.alarm = 0

    def _names(self) -> bool:
        self._xrc.jobs[self._name] = self._xrc.jobs["HOME"]
        return self._host.job_names() == sorted(self._xrc.jobs)

    def _hold(self) -> bool:
        on = Status.COMMAND_HOLD not in self._xrc.status
        self._host.hold(on)
        return on == (Status.COMMAND_HOLD in self._xrc.status)

    def _refusal(self) -> bool:
        try:
            self._host.download(self._name)
        except Refused as refusal:
            return refusal.code == 4040
        return False

    def _start(self) -> bool:
        """A start that succeeds ran once, one that failed outright never, and an unanswered one at most once."""
        self._starts_allowed[self._name] = (0,)
        self._host.hold(False)
        self._xrc.playback.place(self._xrc.playback.pose(0.0))
        self._xrc.status |= Status.SERVO_ON
        self._xrc.jobs[self._name] = self._xrc.jobs["HOME"]._replace(name=self._name)
        try:
            self._host.start(self._name)
        except LinkFault as fault:
            self._starts_allowed[self._name] = (0, 1) if isinstance(fault, Unanswered) else (0,)
            raise
        self._starts_allowed[self._name] = (1,)
        return True

    def _new_job(self) -> Job:
        moves = [Move(0.0, self._rng.randrange(-90, 90), 0.0, 1000.0) for _ in range(self._rng.randrange(1, 6))]
        return write_job(self._name, moves, Pose((790, 0, 600), (180, 0, 0)), {}, DIALECTS["xrc"], self.cell.config.rig)

    def _upload(self) -> bool:
        job = self._new_job()
        self._host.upload(job)
        return self._xrc.jobs[self._name].means_the_same_as(job)

    def _download(self) -> bool:
        job = self._xrc.jobs[self._name] = self._new_job()
        return self._host.download(self._name) == job.encode()
