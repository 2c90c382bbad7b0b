"""The Motoman as an `Arm`. One shake is one job and one episode; the servos are off between episodes."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from hw.arm import MAX_MOVES, Arm, ArmReading, Move, check_move
from hw.motoman import readiness
from hw.motoman.controller import Controller, Pose, Status
from hw.motoman.drive import Drive, is_at, signals_deferred
from hw.motoman.episode import CutShort, Episode, weigh
from hw.motoman.falls import Untimed
from hw.motoman.line import SerialLine
from hw.motoman.scale import Scale, SerialScale, scale_format
from hw.motoman.shelf import NAMES, Shelf, assign_variables, read_style
from hw.motoman.writer import CENTRE, write_job
from hw.support.cli import say
from hw.support.errors import Fault, Stopped, UserError
from hw.support.settings import Settings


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
        self._drive, self._shelf = Drive(controller), Shelf(controller, settings)
        self._slow_mm_s = min(settings["slow_speed_mm_s"], settings["max_arm_speed_mm_s"])
        self._lock = threading.RLock()  # held by whoever uses the lines
        self._stopped = threading.Event()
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
            except (Fault, UserError) as error:
                problems.append(str(error))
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
            if not is_at(pose, centre):
                self._drive.power_on()
                self._drive.travel(pose, centre, self._slow_mm_s)
            self._drive.power_off()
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
                self._drive.halt()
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
            self._drive.power_on()
            self._drive.travel(pose, centre.shifted(move[:3]), min(move.speed_mm_s, self._slow_mm_s))
        return ArmReading(self._objects_left, move[:3])

    def stop(self) -> None:
        """Returns at once. A motion in flight holds the arm itself; the thread is for servos that a jog left on."""
        self._stopped.set()
        self._refill_weight_g = None
        if self._drive.powered:
            threading.Thread(target=self._halt_if_stopped).start()

    def allow(self) -> None:
        with self._lock:
            self._halt_if_stopped()
            self._stopped.clear()

    def close(self) -> None:
        self._stopped.set()
        with self._lock, closing(self._controller), closing(self._scale):
            with signals_deferred(self._stopped):
                self._drive.halt()
            with suppress(Fault):
                self._shelf.clear()

    @contextmanager
    def _in_control(self) -> Iterator[float | None]:
        """Uses up the operator's confirmation, and holds the arm if anything at all goes wrong, Ctrl-C included."""
        with self._lock, signals_deferred(self._stopped):
            if self._stopped.is_set():
                raise Stopped("The arm was stopped.")
            refill_weight_g, self._refill_weight_g = self._refill_weight_g, None
            try:
                with self._session.interrupted_by(self._stopped):
                    yield refill_weight_g
            except BaseException:
                self._drive.halt()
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
        if not is_at(pose, centre):
            raise CutShort("The arm was moved after the refill.")
        job = self._shelf.job_for(moves, centre)
        self._drive.power_on()
        with self._scale.listening():
            episode = Episode(self._controller, self._scale, moves, self.settings)
            if episode.tare_g - refill_weight_g > self.settings["object_weight_g"] / 2:
                raise Untimed("Something fell on the scale before the shake began.")
            episode.run(job)
            episode.require_undisturbed(self._drive.hold())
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
            self._controller.servos(False)  # so that whatever job was held cannot go on
            self._controller.hold(False)
        if Status.ONE_CYCLE not in status:
            self._controller.one_cycle()
        self._drive.powered |= Status.SERVO_ON in status
        return pose, readiness.centre_of(self.settings, pose)

    def _weigh(self) -> float:
        return weigh(self._controller, self._scale, self.settings["object_weight_g"])

    def _park(self, centre: Pose) -> None:
        self._controller.hold(False)
        self._drive.travel(self._controller.pose(), centre, self._slow_mm_s)
        self._drive.power_off()

    def _halt_if_stopped(self) -> None:
        with self._lock:
            try:
                if self._stopped.is_set():
                    self._drive.halt()
            except Fault as fault:
                say(str(fault))
