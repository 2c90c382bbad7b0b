"""Runs one job and watches it: which line the controller is on, and what the scale says."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from hw.arm import CENTRE, Move
from hw.motoman.controller import Controller, Status
from hw.motoman.drive import Drive, travel_limit_s
from hw.motoman.falls import BadMeasurement, LineSample, credit, landing_times, settled_grams
from hw.motoman.readiness import obstacles
from hw.motoman.scale import Scale, Weighing
from hw.motoman.session import Unanswered
from hw.motoman.settings import RigConfig
from hw.support.errors import Fault

POLL_S = 0.03  # between samples, on a line that is fast enough not to set the pace itself
STALL_S = 0.6  # when the line number has stood for this long, ask whether the job still runs
SETTLE_S = 10.0


class CutShort(Exception):
    """The job ended before its time, or may have. The message says why."""


def settle(controller: Controller, scale: Scale, weighings: list[Weighing], object_g: float) -> float:
    """Adds weighings until the scale is at rest, and returns the weight then."""
    session = controller.session
    give_up_at, first_new = session.line.now() + SETTLE_S, len(weighings)
    while (grams := settled_grams(weighings[first_new:], object_g)) is None:
        if session.line.now() > give_up_at:
            raise Fault("The scale does not come to rest. Check that nothing touches it or blows on it.")
        session.pause(POLL_S)
        weighings += filter(None, [scale.poll()])
    return grams


def weigh(controller: Controller, scale: Scale, object_g: float) -> float:
    with scale.listening():
        return settle(controller, scale, [], object_g)


class JobMonitor:
    """Make one with the scale listening and the servos on. It takes the tare: whatever lies on the pan counts as 0."""

    def __init__(self, controller: Controller, scale: Scale, moves: Sequence[Move], rig: RigConfig) -> None:
        self._controller, self._session, self._scale = controller, controller.session, scale
        self._moves, self._rig = moves, rig
        self._object_g = rig.scale.object_weight_g
        self._samples: list[LineSample] = []
        weighings: list[Weighing] = []
        self.tare_g = settle(controller, scale, weighings, self._object_g)
        self._weighings = weighings[-1:]

    def run(self, job: str, drive: Drive) -> None:
        """Returns when the job has ended, or when the bag is empty and the job is still running."""
        try:
            self._samples.append(LineSample(drive.start(job), 1))
        except Unanswered:
            raise CutShort(
                "The reply to START was lost or unreadable, so the job was held and not started again."
            ) from None
        points = [CENTRE, *(move[:3] for move in self._moves), CENTRE]
        longest_mm = max(itertools.starmap(math.dist, itertools.pairwise(points)))
        slowest = min(self._rig.allowed_slow_speed_mm_s, *(move.speed_mm_s for move in self._moves))
        moved_at = checked_at = self._session.line.now()
        while not self._bag_is_empty():
            polled_at, line = self._session.line.now(), self._samples[-1].line
            self._weighings += filter(None, [self._scale.poll()])
            if self._sample_line(job) > line:
                moved_at = checked_at = polled_at
            elif polled_at - moved_at > travel_limit_s(longest_mm, slowest):
                raise CutShort(f"The job does not get past line {line}. Check the pendant.")
            elif polled_at - checked_at > STALL_S:
                checked_at = polled_at
                if not self._still_runs(job):
                    return
            self._session.pause(polled_at + POLL_S - self._session.line.now())

    def require_undisturbed(self, status: Status) -> None:
        problems = obstacles(self._controller, status)
        if Status.SERVO_ON not in status and not problems:
            problems.append("The servos went off, as they do at an emergency stop.")
        if problems:
            raise CutShort(" ".join(problems))

    def falls_and_times(self) -> tuple[list[int], list[float]]:
        """Once the arm is still, waits for the last object to land. Drops the moves made with an empty bag."""
        delay_s, objects = self._rig.scale.fall_delay_s, self._rig.arm.num_objects
        landed_by = self._session.line.now() + (0 if self._bag_is_empty() else delay_s)
        while self._session.line.now() < landed_by:
            self._weighings += filter(None, [self._scale.poll()])
            self._session.pause(POLL_S)
        settle(self._controller, self._scale, self._weighings, self._object_g)
        landings = landing_times(self._weighings, self.tare_g, self._object_g, objects)
        falls, times_s = credit(self._samples, [landing - delay_s for landing in landings], len(self._moves))
        if len(landings) == objects:
            last = max(index for index, fallen in enumerate(falls) if fallen)
            return falls[: last + 1], times_s[: last + 1]
        if len(falls) < len(self._moves):
            raise BadMeasurement("The scale showed an empty bag and then did not. Check that nothing touches the pan.")
        return falls, times_s

    def _bag_is_empty(self) -> bool:
        grams = settled_grams(self._weighings, self._object_g)
        return grams is not None and (grams - self.tare_g) / self._object_g > self._rig.arm.num_objects - 0.5

    def _sample_line(self, job: str) -> int:
        """Notes the line that the job is on."""
        cursor, last = self._controller.cursor(), self._samples[-1]
        line, end = cursor.line, len(self._moves) + 2
        if line == 0 and last.line == 1:  # the first move has not begun
            line, self._samples = 1, []
        elif line == 0 and last.line >= end - 2:  # a controller may go back to the top after END
            line = end
        if cursor.job != job or not last.line <= line <= end:
            raise CutShort(
                f"The controller is at line {cursor.line} of job {cursor.job!r}, where Tandem did not send it."
            )
        self._samples.append(LineSample(self._session.delivered_at, line))
        return line

    def _still_runs(self, job: str) -> bool:
        status = self._controller.status()
        if Status.RUNNING in status:
            return True
        self.require_undisturbed(status)
        if (line := self._sample_line(job)) < len(self._moves) + 2:
            raise CutShort(f"The job was stopped at line {line}, by a hold or at the pendant.")
        return False
