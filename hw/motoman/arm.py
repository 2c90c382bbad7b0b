"""The Motoman as an `Arm`. One shake is one job and one episode, with the servos off between. A jog is one command."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import NamedTuple

from hw.arm import CENTRE, MAX_MOVES, Arm, ArmReading, Move
from hw.motoman import readiness
from hw.motoman.cache import JobCache
from hw.motoman.codes import Refused
from hw.motoman.controller import Controller, Pose, Status
from hw.motoman.drive import Drive, is_at
from hw.motoman.falls import BadMeasurement
from hw.motoman.ledger import Ledger, variable_names
from hw.motoman.line import SerialLine
from hw.motoman.monitor import CutShort, JobMonitor, weigh
from hw.motoman.scale import Scale, SerialScale, scale_format
from hw.motoman.settings import RigConfig, ScaleConfig
from hw.motoman.signals import before_console_closes, signals_deferred
from hw.support.cli import say
from hw.support.errors import Fault, Stopped, UserError

IDLE_CHECK_S = 0.5  # a newly opened arm that nobody has used by then looks for a job that a crash left running
CONFIRMATION_S = 30.0  # after a longer wait, nobody still expects the arm to move
FRESH_S = 0.5  # for this long, the checks made as one jog ended serve for the next


class Confirmation(NamedTuple):
    """The operator's word that the bag is full and all is clear. It is good for one motion."""

    weight_g: float  # on the scale then
    expires_at: float


def require_configured(rig: RigConfig) -> None:
    if missing := readiness.missing_settings(rig):
        raise UserError(f"The arm is not set up. {' '.join(missing)} See docs/motoman.md.")


def open_scale(config: ScaleConfig) -> Scale:
    if config.scale_port:
        return SerialScale(SerialLine(config.scale_port, scale_format(config)), config.scale_protocol)
    from hw.motoman.keys import KeyScale

    return KeyScale(config.object_weight_g)


def open_arm(rig: RigConfig) -> MotomanArm:
    require_configured(rig)
    with ExitStack() as on_failure, readiness.faults_warning(None):
        controller = on_failure.enter_context(closing(Controller.open(rig.controller)))
        ledger = Ledger.of_port(rig.controller.controller_port)
        arm = MotomanArm(rig, controller, open_scale(rig.scale), ledger)
        on_failure.pop_all()
    arm.guard_against_crashes()
    return arm


class MotomanArm(Arm):
    def __init__(self, rig: RigConfig, controller: Controller, scale: Scale, ledger: Ledger) -> None:
        require_configured(rig)
        self._rig = rig
        self._controller, self._session, self._scale, self._ledger = controller, controller.session, scale, ledger
        self._jobs = JobCache(controller, rig, ledger)
        self._drive = Drive(controller, self._jobs.owns)
        self._slow_mm_s = rig.allowed_slow_speed_mm_s
        self._lock = threading.RLock()  # held by whoever uses the lines
        self._stopped = threading.Event()
        self._on_close = ExitStack()
        self._on_close.callback(controller.close)
        self._on_close.callback(scale.close)
        self._closed = False
        self._newly_taken = False  # by a driver, and not yet secured
        self._slow_job_done = False
        self._confirmation: Confirmation | None = None
        self._arrival: tuple[float, Pose] | None = None  # when and where a jog ended, if no motion has followed
        self._objects_left = rig.arm.num_objects

    def guard_against_crashes(self) -> None:
        """For a controller that outlives this program: an earlier one may have left its job running."""
        self._on_close.enter_context(before_console_closes(self._stop_and_wait))
        self._drive.unchecked = True
        self._check_when_idle()

    def secure(self) -> None:
        with self._in_control():
            self._drive.secure()

    def read(self) -> ArmReading:
        with self._on_line():
            self._take_over()
            pose = self._controller.pose()
        return ArmReading(self._objects_left, pose.offset_from(readiness.centre_of(self._rig, pose)))

    def diagnose(self) -> tuple[dict[str, object], list[str]]:
        with self._on_line():
            return readiness.diagnose(self._controller, self._rig, self._weigh)

    def preview(self, moves: Sequence[Move]) -> str:
        moves = self._as_run(moves)
        with self._on_line():
            job = self._jobs.preview(moves, readiness.centre_of(self._rig, self._controller.pose()))
        return job.text().replace("\r\n", "\n")  # printing adds the system's own line ends

    def reset(self, seed: int) -> None:
        with self._lock:
            self._slow_job_done, self._confirmation = False, None
            self._jobs.forget()

    def refill(self) -> ArmReading:
        with self._in_control():
            pose, centre = self._require_ready()
            if not is_at(pose, centre):
                self._drive.power_on()
                self._drive.travel(pose, centre, self._slow_mm_s)
            self._drive.power_off()
            self._confirmation = Confirmation(self._weigh(), self._session.line.now() + CONFIRMATION_S)
            self._objects_left = self._rig.arm.num_objects
        return ArmReading(self._objects_left, CENTRE)

    def shake(self, moves: Sequence[Move]) -> ArmReading:
        as_run = self._as_run(moves)
        with self._in_control() as confirmation:
            if confirmation is None:
                return self.read()._replace(trouble="The bag was not refilled.")
            try:
                falls, times_s = self._run(as_run, confirmation)
            except (CutShort, BadMeasurement) as trouble:
                self._drive.halt()
                if isinstance(trouble, CutShort):
                    self._jobs.invalidate()
                return self.read()._replace(trouble=readiness.with_warning(str(trouble), self._controller))
            self._objects_left -= sum(falls)
            reading = ArmReading(self._objects_left, CENTRE, tuple(falls), tuple(times_s))
            if as_run == list(moves):
                return reading
            self._slow_job_done = True
            return reading._replace(
                trouble=f"That was the run's first job, at {self._slow_mm_s:g} mm/s. The next goes at full speed."
            )

    def jog(self, move: Move) -> ArmReading:
        self._rig.arm.check_move(move)
        arrival = self._arrival
        with self._in_control():
            pose = self._ready_to_jog(arrival)
            target = readiness.centre_of(self._rig, pose).shifted(move[:3])
            pose = self._drive.travel(pose, target, min(move.speed_mm_s, self._slow_mm_s))
            self._arrival = self._session.line.now(), pose
        return ArmReading(self._objects_left, move[:3])

    def is_touching(self) -> bool:
        address = self._rig.signals.probe_signal
        return self._signal(abs(address), "probe_signal") == (address > 0)

    def weigh(self) -> float:
        if not isinstance(self._scale, SerialScale):
            raise UserError("The task reads the scale. Set scale_port.")
        with self._on_line():
            return self._weigh()

    def read_inputs(self) -> list[bool]:
        with self._on_line():
            return self._controller.signals(self._rig.signals.input_signals)

    def is_gripping(self) -> bool:
        return self._signal(self._rig.signals.gripper_signal, "gripper_signal")

    def grip(self, closed: bool) -> None:
        """The jaws can hurt too, so they move only when the arm may."""
        if self.is_gripping() != closed:
            with self._in_control():
                self._ready_to_jog(None)
                self._controller.set_signal(self._rig.signals.gripper_signal, closed)

    def wait(self, seconds: float) -> None:
        with self._on_line(), self._session.interrupted_by(self._stopped):
            self._session.pause(seconds)

    def stop(self) -> None:
        """Returns at once. A motion in flight holds the arm itself; the thread is for what stays behind it."""
        self._stopped.set()
        self._confirmation = None
        if self._drive.powered or self._ledger.owed:
            threading.Thread(target=self._tidy_if_stopped).start()
        elif self._drive.unchecked:
            self._check_when_idle()

    def allow(self) -> None:
        """Returns at once too. The driver's first request, whatever it is, secures the arm."""
        self._newly_taken = True
        self._stopped.clear()

    def close(self) -> None:
        self._stopped.set()
        with self._lock:
            if not self._closed:
                self._closed = True
                with self._on_close:
                    self._tidy(delete_jobs=True)

    @contextmanager
    def _on_line(self) -> Iterator[None]:
        """Any use of the line first halts a job that Tandem had lost sight of."""
        with self._lock, readiness.faults_warning(self._controller):
            if self._drive.unchecked:
                self._drive.halt()
            yield

    @contextmanager
    def _in_control(self) -> Iterator[Confirmation | None]:
        """Uses up the operator's confirmation, and holds the arm if anything at all goes wrong, Ctrl-C included."""
        with self._lock:
            confirmation, self._confirmation, self._arrival = self._confirmation, None, None
            with self._on_line(), signals_deferred(self._stopped):
                if self._stopped.is_set():
                    raise Stopped("The arm was stopped.")
                try:
                    with self._session.interrupted_by(self._stopped):
                        self._take_over()
                        yield confirmation
                except BaseException:
                    self._jobs.invalidate()
                    if not self._drive.unchecked:  # or else halting has only just failed
                        self._drive.halt()
                    raise

    def _take_over(self) -> None:
        if self._newly_taken and not self._stopped.is_set():
            self._drive.secure()
            with suppress(Refused):  # in an alarm, say; the ledger keeps them for later
                self._jobs.undo_earlier_run()
            self._newly_taken = False

    def _as_run(self, moves: Sequence[Move]) -> list[Move]:
        if not 1 <= len(moves) <= MAX_MOVES:
            raise UserError(f"A job has 1 to {MAX_MOVES} moves. Lower max_steps_per_episode.")
        for move in set(moves):
            self._rig.arm.check_move(move)
        if self._slow_job_done:
            return list(moves)
        return [move._replace(speed_mm_s=min(move.speed_mm_s, self._slow_mm_s)) for move in moves]

    def _run(self, moves: list[Move], confirmation: Confirmation) -> tuple[list[int], list[float]]:
        pose, centre = self._require_ready()
        if not is_at(pose, centre):
            raise CutShort("The arm was moved after the refill.")
        job = self._jobs.job_for(moves, centre, confirmation.expires_at)
        self._drive.power_on()
        with self._scale.listening():
            monitor = JobMonitor(self._controller, self._scale, moves, self._rig)
            if monitor.tare_g - confirmation.weight_g > self._rig.scale.object_weight_g / 2:
                raise BadMeasurement("Something fell on the scale before the shake began.")
            monitor.run(job, self._drive)
            monitor.require_undisturbed(self._drive.hold())
            try:
                result = monitor.falls_and_times()
            except BadMeasurement:
                self._park(centre)
                raise
        self._park(centre)
        return result

    def _signal(self, address: int, setting: str) -> bool:
        if not address:
            raise UserError(f"The task needs a signal that is not wired. Set {setting}: see docs/motoman.md.")
        with self._on_line():
            return self._controller.signals(address)[address % 10]

    def _ready_to_jog(self, arrival: tuple[float, Pose] | None) -> Pose:
        """Whatever a person can do just after an `arrival`, the controller then refuses the move."""
        is_fresh = arrival and self._drive.powered and self._session.line.now() - arrival[0] < FRESH_S
        if arrival and is_fresh and not readiness.pose_problems(arrival[1], self._rig):
            return arrival[1]
        pose, _ = self._require_ready(servos_were_on=self._drive.powered)
        self._drive.power_on()
        return pose

    def _require_ready(self, servos_were_on: bool = False) -> tuple[Pose, Pose]:
        """The present pose and the centre."""
        status, pose = self._controller.status(), self._controller.pose()
        if problems := readiness.start_problems(self._controller, status, pose, self._rig):
            raise Fault(" ".join(problems))
        if servos_were_on and Status.SERVO_ON not in status:
            raise Fault("The servos went off, as they do at an emergency stop.")
        if Status.COMMAND_HOLD in status:
            self._controller.servos(False)  # so that whatever job was held cannot go on
            self._controller.hold(False)
        if Status.ONE_CYCLE not in status:
            self._controller.one_cycle()
        self._drive.powered |= Status.SERVO_ON in status
        return pose, readiness.centre_of(self._rig, pose)

    def _weigh(self) -> float:
        return weigh(self._controller, self._scale, self._rig.scale.object_weight_g)

    def _park(self, centre: Pose) -> None:
        self._controller.hold(False)
        self._drive.travel(self._controller.pose(), centre, self._slow_mm_s)
        self._drive.power_off()

    def _tidy(self, delete_jobs: bool) -> None:
        """Halts the arm, and undoes what Tandem has changed on the controller."""
        if self._drive.powered:
            with readiness.faults_warning(self._controller), signals_deferred(self._stopped):
                self._drive.halt()
        if self._ledger.owed:
            with suppress(OSError):  # the terminal may be gone
                say(f"Putting back {variable_names(self._ledger.owed)}.")
        try:
            if delete_jobs or self._ledger.owed:  # with the values back, Tandem's jobs would move to them
                self._jobs.clear()
        except (Fault, UserError):
            if self._ledger.owed:
                say(self._ledger.reminder())

    def _tidy_if_stopped(self) -> None:
        with self._lock:
            try:
                if self._stopped.is_set() and not self._closed:
                    self._tidy(delete_jobs=False)
            except Fault as fault:
                say(str(fault))

    def _stop_and_wait(self) -> None:
        self._stopped.set()
        self._tidy_if_stopped()

    def _check_when_idle(self) -> None:
        def check() -> None:
            if self._lock.acquire(blocking=False):  # or else whoever has the line does it
                try:
                    if self._drive.unchecked and not self._closed:
                        self._drive.halt()
                except Fault as fault:
                    say(readiness.with_warning(str(fault), None))
                finally:
                    self._lock.release()

        timer = threading.Timer(IDLE_CHECK_S, check)
        timer.daemon = True
        timer.start()
