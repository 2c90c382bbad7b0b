"""The emulated arm in motion: it plays a job's text line by line, or makes one move for the host."""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from hw.arm import Move
from hw.motoman.inform import Job, Position
from sim.xrc.settings import CellConfig

TOP_SPEED_MM_S = 1500.0
INSTRUCTION_S = 0.004
_MOVE = re.compile(r"(MOV[JLCS]|IMOV) +([CP])(\d+)(?:.*? (VJ?)=(\d+\.?\d*))?")


def speed_of(instruction: str, unit: str) -> float | None:
    """In mm/s, if the instruction is a move. There are no joints here, so VJ is a share of the top speed."""
    if not (move := _MOVE.match(instruction.strip())):
        return None
    per_unit = TOP_SPEED_MM_S / 100 if move[4] == "VJ" else 1 / 6 if unit == "cm/min" else 1
    return round(float(move[5]) * per_unit, 3) if move[5] else 100.0


class Playback:
    """`swing` is told of each move of a job that ends off the centre, with the time of its middle."""

    def __init__(self, config: CellConfig, swing: Callable[[Move, float], None]) -> None:
        self._rig, self.swing = config.rig, swing
        self._rewinds = "rewinds" in config.flaws.xrc_quirks
        self.variables: dict[int, Position] = {}
        self.job: Job | None = None
        self.line = 0
        self.repeats = False  # the auto cycle
        self.busy_until = math.inf  # when the present instruction ends; never, at a standstill
        self._in_job = False
        self._from = self._to = tuple(config.rig.centre_pose[:6])
        self._began_at = 0.0

    @property
    def running(self) -> bool:
        return self.busy_until < math.inf

    def pose(self, now: float) -> tuple[float, ...]:
        if not self.running:
            return self._to
        share = min(1.0, max(0.0, (now - self._began_at) / (self.busy_until - self._began_at)))
        return tuple(start + (end - start) * share for start, end in zip(self._from, self._to))

    def start(self, now: float) -> None:
        self._in_job = True
        self._execute(now)

    def move(self, now: float, target: tuple[float, ...], speed_mm_s: float) -> None:
        self._in_job = False
        self._occupy(now, target, math.dist(self._to[:3], target[:3]) / speed_mm_s)

    def halt(self, now: float) -> None:
        self.place(self.pose(now))

    def place(self, pose: tuple[float, ...]) -> None:
        """Leaves the arm standing there, as a person with the pendant could."""
        self._to, self.busy_until = pose, math.inf

    def advance(self, now: float) -> None:
        while (ended_at := self.busy_until) <= now:
            self.busy_until = math.inf
            if self._in_job:
                self.line += 1
                self._execute(ended_at)

    def _occupy(self, now: float, target: tuple[float, ...], seconds: float) -> None:
        self._from, self._to = self._to, target
        self._began_at, self.busy_until = now, now + max(seconds, INSTRUCTION_S)

    def _execute(self, now: float) -> None:
        assert self.job
        instruction = self.job.instructions[self.line].strip()
        word, _, operands = instruction.partition(" ")
        if word == "END" and self.repeats:
            self.line = 0
            self._occupy(now, self._to, 0.0)
        elif word == "END":
            self.line = 0 if self._rewinds else self.line
        elif word == "PAUSE":
            self.line += 1
        elif move := _MOVE.match(instruction):
            self._make_move(now, move, speed_of(instruction, self._rig.jobs.job_speed_unit) or 1.0)
        else:
            if word == "JUMP" and operands in self.job.instructions:
                self.line = self.job.instructions.index(operands)
            timer = re.fullmatch(r"TIMER T=(\d+\.?\d*)", instruction)
            self._occupy(now, self._to, float(timer[1]) if timer else 0.0)

    def _make_move(self, now: float, move: re.Match[str], speed_mm_s: float) -> None:
        assert self.job
        word, kind, number = move[1], move[2], int(move[3])
        point = self.variables.get(number) if kind == "P" else self.job.positions.get((kind, number))
        if not (point and point.cartesian):  # the UP6's pulses per degree are not known, so such a move only takes time
            self._occupy(now, self._to, self._rig.arm.dt_seconds)
            return
        target = tuple(map(sum, zip(self._to, point.values))) if word == "IMOV" else point.values[:6]
        # However short a move is, speeding up and slowing down take their time.
        seconds = max(self._rig.arm.dt_seconds, math.dist(self._to[:3], target[:3]) / speed_mm_s)
        self._occupy(now, target, seconds)
        x, y, z = (round(mm - centre, 2) for mm, centre in zip(target[:3], self._rig.centre_pose))
        if x or y or z:
            self.swing(Move(x, y, z, speed_mm_s), now + seconds / 2)
