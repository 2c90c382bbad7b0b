"""The Motoman as an `Arm`. One shake is one job and one episode; the servos are off between episodes."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from hw.arm import MAX_MOVES, Arm, ArmReading, Move, check_move
from hw.motoman import readiness
from hw.motoman.codes import Refused
from hw.motoman.controller import Controller, Pose, Status
from hw.motoman.episode import CutShort, Episode, travel_limit_s, weigh
from hw.motoman.falls import Untimed
from hw.motoman.line import SerialLine
from hw.motoman.scale import Scale, SerialScale, scale_format
from hw.motoman.session import Unanswered
from hw.motoman.shelf import NAMES, Shelf, assign_variables, read_style
from hw.motoman.writer import CENTRE, write_job
from hw.support.cli import say
from hw.support.errors import Fault, Stopped, UserError
from hw.support.settings import Settings

ARRIVED_MM = 1.0
HOLD_S = 20.0  # how long to keep trying to hold the arm


def require_configured(settings: Settings) -> None:
    if missing := readiness.missing_settings(settings):
        raise UserError(f"The arm is not set up. {' '.join(missing)} See docs/motoman.md.")


def open_scale(settings: Settings) -> Scale:
    if settings["scale_port"]:
        return SerialScale(SerialLine(settings["scale_port"], scale_format(settings)), settings["scale_protocol"])
    from hw.motoman.keys import KeyScale

    scale = KeyScale(settings["object_weight_g"])
    say("There is no scale_port, so press the space bar in this window once for each object that falls.")
    return scale


def open_arm(settings: Settings) -> MotomanArm:
    require_configured(settings)
    with ExitStack() as on_failure:
        controller = on_failure.enter_context(closing(Controller.open(settings)))
        arm = MotomanArm(settings, controller, open_scale(settings))
        on_failure.pop_all()
    return arm


class MotomanArm(Arm):
    def __init__(self, settings: Settings, controller: Controller, scale: Scale) -> None:
        require_configured(settings)
        self.settings = settings
        self._controller, self._session, self._scale = controller, controller.session, scale
        self._shelf = Shelf(controller, settings)
        self._slow_mm_s = min(settings["slow_speed_mm_s"], settings["max_arm_speed_mm_s"])
        self._lock = threading.RLock()  # held by whoever uses the lines
        self._stopped = threading.Event()
        self._powered = False  # whether the servos may be on by Tandem's doing
        self._rehearsed = False
        self._refill_weight_g: float | None = None  # set from a confirmed refill until the next motion
        self._objects_left = 0

    def read(self) -> ArmReading:
        with self._lock:
            pose = self._controller.pose()
        return ArmReading(self._objects_left, pose.offset_from(readiness.centre_of(self.settings, pose)))

    def diagnose(self) -> tuple[dict[str, Any], list[str]]:
        with self._lock:
            facts, problems = readiness.diagnose(self._controller, self.settings)
            try:
                facts["scale_g"] = self._weigh()
            except Fault as fault:
                problems.append(str(fault))
        return facts, problems

    def preview(self, moves: Sequence[Move]) -> str:
        moves = self._as_run(moves)
        with self._lock:
            centre = readiness.centre_of(self.settings, self._controller.pose())
            style = read_style(self._controller, self.settings)
        return write_job(
            NAMES[0], moves, centre, assign_variables({}, moves, self.settings), style, self.settings
        ).text()

    def reset(self, seed: int) -> None:
        with self._lock:
            self._rehearsed, self._refill_weight_g = False, None
            self._shelf.distrust()

    def refill(self) -> ArmReading:
        with self._in_control():
            pose, centre = self._require_ready()
            if math.dist(pose.position_mm, centre.position_mm) > ARRIVED_MM:
                self._power_on()
                self._travel(pose, centre, self._slow_mm_s)
            self._power_off()
            self._refill_weight_g, self._objects_left = self._weigh(), self.settings["num_objects"]
        return ArmReading(self._objects_left, CENTRE)

    def shake(self, moves: Sequence[Move]) -> ArmReading:
        as_run = self._as_run(moves)
        with self._in_control() as refill_weight_g:
            if refill_weight_g is None:
                return self.read()._replace(trouble="The bag was not refilled.")
            try:
                falls, times_s = self._run(as_run, refill_weight_g)
            except (CutShort, Untimed) as trouble:
                self._halt()
                if isinstance(trouble, CutShort):
                    self._shelf.distrust()
                return self.read()._replace(trouble=str(trouble))
            self._objects_left -= sum(falls)
            reading = ArmReading(self._objects_left, CENTRE, tuple(falls), tuple(times_s))
            if as_run == list(moves):
                return reading
            self._rehearsed = True
            return reading._replace(
                trouble=f"That was the run's first job, at {self._slow_mm_s:g} mm/s. The next goes at full speed."
            )

    def jog(self, move: Move) -> ArmReading:
        check_move(self.settings, move)
        with self._in_control():
            pose, centre = self._require_ready()
            self._power_on()
            self._travel(pose, centre.shifted(move[:3]), min(move.speed_mm_s, self._slow_mm_s))
        return ArmReading(self._objects_left, move[:3])

    def stop(self) -> None:
        """Returns at once. A motion in flight holds the arm itself; the thread is for servos that a jog left on."""
        self._stopped.set()
        self._refill_weight_g = None
        if self._powered:
            threading.Thread(target=self._halt_if_stopped).start()

    def allow(self) -> None:
        with self._lock:
            self._halt_if_stopped()
            self._stopped.clear()

    def close(self) -> None:
        self._stopped.set()
        with self._lock, closing(self._controller), closing(self._scale):
            self._halt()
            with suppress(Fault):
                self._shelf.clear()

    @contextmanager
    def _in_control(self) -> Iterator[float | None]:
        """Uses up the operator's confirmation, and holds the arm if anything at all goes wrong, Ctrl-C included."""
        with self._lock:
            if self._stopped.is_set():
                raise Stopped("The arm was stopped.")
            refill_weight_g, self._refill_weight_g = self._refill_weight_g, None
            try:
                with self._session.interrupted_by(self._stopped):
                    yield refill_weight_g
            except BaseException:
                self._halt()
                self._shelf.distrust()
                raise

    def _as_run(self, moves: Sequence[Move]) -> list[Move]:
        if not 1 <= len(moves) <= MAX_MOVES:
            raise UserError(f"A job has 1 to {MAX_MOVES} moves. Lower max_steps_per_episode.")
        for move in set(moves):
            check_move(self.settings, move)
        if self._rehearsed:
            return list(moves)
        return [move._replace(speed_mm_s=min(move.speed_mm_s, self._slow_mm_s)) for move in moves]

    def _run(self, moves: list[Move], refill_weight_g: float) -> tuple[list[int], list[float]]:
        pose, centre = self._require_ready()
        if math.dist(pose.position_mm, centre.position_mm) > ARRIVED_MM:
            raise CutShort("The arm was moved after the refill.")
        job = self._shelf.job_for(moves, centre)
        self._power_on()
        with self._scale.listening():
            episode = Episode(self._controller, self._scale, moves, self.settings)
            if episode.tare_g - refill_weight_g > self.settings["object_weight_g"] / 2:
                raise Untimed("Something fell on the scale before the shake began.")
            episode.run(job)
            episode.require_undisturbed(self._hold())
            try:
                result = episode.falls_and_times()
            except Untimed:
                self._park(centre)
                raise
        self._park(centre)
        return result

    def _require_ready(self) -> tuple[Pose, Pose]:
        """The present pose and the centre."""
        status, pose = self._controller.status(), self._controller.pose()
        if problems := readiness.start_problems(self._controller, status, pose, self.settings):
            raise Fault(" ".join(problems))
        if Status.COMMAND_HOLD in status:
            self._controller.hold(False)
        if Status.ONE_CYCLE not in status:
            self._controller.one_cycle()
        self._powered |= Status.SERVO_ON in status
        return pose, readiness.centre_of(self.settings, pose)

    def _weigh(self) -> float:
        return weigh(self._controller, self._scale, self.settings["object_weight_g"])

    def _power_on(self) -> None:
        self._powered = True
        self._controller.servos(True)

    def _power_off(self) -> None:
        if self._powered:
            self._controller.servos(False)
            self._powered = False

    def _park(self, centre: Pose) -> None:
        self._controller.hold(False)
        self._travel(self._controller.pose(), centre, self._slow_mm_s)
        self._power_off()

    def _travel(self, start: Pose, target: Pose, speed_mm_s: float) -> None:
        distance_mm = math.dist(start.position_mm, target.position_mm)
        with suppress(Unanswered):  # the pose will tell
            self._controller.move_to(target, speed_mm_s)
        give_up_at = self._session.line.now() + travel_limit_s(distance_mm, speed_mm_s)
        self._session.pause(distance_mm / speed_mm_s)
        while True:
            status = self._controller.status()
            if Status.RUNNING not in status:
                if math.dist(self._controller.pose().position_mm, target.position_mm) <= ARRIVED_MM:
                    return
                if problems := readiness.obstacles(self._controller, status):
                    raise Fault(" ".join(problems))
            if Status.SERVO_ON not in status or self._session.line.now() > give_up_at:
                raise Fault("The arm did not finish its move. Check the emergency stop and the pendant.")
            self._session.pause(0.1)

    def _hold(self) -> Status:
        """Sends HOLD until the controller says that the arm stands."""
        give_up_at = self._session.line.now() + HOLD_S
        while self._session.line.now() < give_up_at:
            try:
                self._controller.hold_at_once()
                if Status.RUNNING not in (status := self._controller.status()):
                    return status
            except Stopped:
                raise
            except Fault:
                with suppress(Fault):
                    self._session.pause(0.2)
        raise Fault("Tandem could not hold the arm, and its job runs on to the centre. Press the emergency stop.")

    def _halt(self) -> None:
        """Leaves the arm where it is, with the servos off. A hold would outlive this program, so it is released."""
        if self._powered:
            with self._session.interrupted_by(None):
                self._hold()
                with suppress(Refused):  # out of remote, or in an alarm, the controller is in a person's hands
                    self._power_off()
                    self._controller.hold(False)
                self._powered = False

    def _halt_if_stopped(self) -> None:
        with self._lock:
            try:
                if self._stopped.is_set():
                    self._halt()
            except Fault as fault:
                say(str(fault))
