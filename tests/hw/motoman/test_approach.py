"""Nobody is asked to approach the arm unless the controller has just confirmed that it stands, with its servos off."""

import ctypes
import random
import signal
import threading
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.tasks import run_settings
from hw.arm import Move
from hw.motoman.arm import MotomanArm
from hw.motoman.controller import Status
from hw.motoman.drive import Drive
from hw.motoman.readiness import KEEP_OUT
from hw.support.errors import Fault
from robot.guard import Guard
from robot.keys import default_key_path, read_or_make_key
from robot.open import robot_settings
from robot.server import Server
from tests.hw.motoman.lab import RIG, SWING, Lab


@pytest.fixture
def lab(monkeypatch):
    return Lab(monkeypatch)


def crash_in_mid_job(lab):
    arm = lab.open()
    arm.refill()
    lab.kill_at_line(3)
    with pytest.raises(Fault):
        arm.shake(SWING)
    assert lab.xrc.playback.running


def start_another_job(lab, name="WELD"):
    lab.teach(name, "TIMER T=20.00")
    lab.at_pendant("SVON 1", f"START {name}")


@pytest.mark.parametrize("first_request", [MotomanArm.read, MotomanArm.secure, MotomanArm.refill, None])
@pytest.mark.parametrize("port", ["COM3", "another computer's"])
def test_a_job_left_by_a_crash_is_held_first(lab, first_request, port):
    crash_in_mid_job(lab)
    arm = lab.open(controller_port=port)
    if first_request:
        arm.allow()
        first_request(arm)
    else:
        lab.let_pass()  # a server that nobody calls
    assert lab.is_safe and lab.xrc.playback.line < len(SWING)


def test_taking_the_arm_switches_off_servos_that_a_jog_left_on(lab):
    lab.open().jog(Move(10.0, 0.0, 0.0, 50.0))
    lab.kill()
    arm = lab.open()
    arm.preview(SWING)
    assert not lab.is_safe  # only looking, Tandem cannot know whose they are
    arm.allow()
    arm.read()
    assert lab.is_safe


@pytest.mark.parametrize("name", ["WELD", "TANDEM07"])
def test_anyone_elses_job_is_named_and_left_alone(lab, name):
    start_another_job(lab, name)
    arm = lab.open()
    arm.allow()
    for request in (arm.read, arm.secure, arm.refill):
        with pytest.raises(Fault, match=f"^{KEEP_OUT} .*'{name}'"):
            request()
    arm.stop()
    lab.let_pass()
    assert lab.xrc.playback.running
    arm.allow()
    lab.let_pass(20)
    arm.secure()
    assert lab.is_safe


def test_after_a_long_outage_a_job_that_someone_has_started_since_is_not_held(lab):
    arm = lab.open()
    arm.refill()
    lab.meanwhile = lambda: lab.xrc.playback.running and lab.unplug()
    with pytest.raises(Fault, match=f"^{KEEP_OUT} .*emergency stop"):
        arm.shake(SWING)
    lab.meanwhile = lambda: None
    lab.let_pass(50)
    with pytest.raises(Fault, match=f"^{KEEP_OUT} Nothing answers"):
        arm.secure()
    start_another_job(lab)
    lab.unplug(False)
    with pytest.raises(Fault, match="WELD"):
        arm.secure()
    arm.close()
    assert lab.xrc.playback.running


@pytest.mark.parametrize(("change", "words"), [(Status.REMOTE, "servos stay on"), (Status.TEACH, "pendant")])
def test_servos_that_are_in_a_persons_hands_keep_everyone_else_out(lab, change, words):
    lab.xrc.status ^= change | Status.SERVO_ON
    arm = lab.open()
    with pytest.raises(Fault, match=f"^{KEEP_OUT} .*{words}"):
        arm.secure()
    assert arm.diagnose()[1][0].startswith(KEEP_OUT) and not lab.is_safe


def test_a_fault_warns_only_while_it_must(lab):
    lab.cell.scale_wire.faults["drop"] = 1
    with pytest.raises(Fault, match="^The scale .* is silent"):
        lab.open().refill()


def test_asking_someone_in_takes_back_their_earlier_word(lab):
    arm = lab.open()
    arm.refill()
    arm.secure()
    assert "not refilled" in arm.shake(SWING).trouble


def test_ctrl_c_cuts_short_the_wait_for_a_silent_controller(lab):
    arm = lab.open()
    lab.unplug()
    lab.meanwhile = lambda: signal.raise_signal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        arm.read()
    arm.close()
    assert lab.cell.clock.now() < 0.25


def test_closing_a_windows_console_switches_off_before_the_handler_returns(lab, monkeypatch):
    handlers = []

    def set_handler(handler, add):
        (handlers.append if add else handlers.remove)(handler)

    windll = SimpleNamespace(kernel32=SimpleNamespace(SetConsoleCtrlHandler=set_handler))
    monkeypatch.setattr("hw.motoman.signals.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(ctypes, "windll", windll, raising=False)
    monkeypatch.setattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE, raising=False)
    arm, ctrl_c, close = lab.open(), 0, 2
    arm.jog(Move(10.0, 0.0, 0.0, 50.0))
    assert not handlers[0](ctrl_c) and not lab.is_safe
    handlers[0](close)
    assert lab.is_safe
    arm.close()
    assert handlers == []


class Killed(Exception):
    pass


class Day(Operator):
    """One run in a lab where anything may happen, seen by the person who refills the bag."""

    def __init__(self, monkeypatch, seed, served):
        self.rng, self.served, self.seen, self.violations = random.Random(seed), served, Counter(), []
        faults = {"alarm": 0.08, "hold": 0.08, "emergency_stop": 0.08, "lost_reply": 0.002}
        self.lab = lab = Lab(monkeypatch, seed, xrc_faults=faults)
        lab.teach("WELD", "MOVL P100 V=100.0", "TIMER T=8.00", variables=["P0100=790,37,600,180,0,0"])
        lab.at_pendant("LOADV 4,101,0,1,2,3,4,5,6,7", "LOADV 4,103,1,2,5.000,6.000,7.000,8.000,9.000,1.000,5,3")
        self._reads = [f"SAVEV 4,{number}" for number in (100, 101, 103)]
        self._values = lab.at_pendant(*self._reads)
        self._handle, lab.xrc.handle, lab.meanwhile = lab.xrc.handle, self._watch_request, self._maybe_strike
        self._strike_at, self._plugged_at, self._weld_starts = self._soon(), None, None
        self._brain_killed, self._server, self._port = False, None, 0

    def live(self, lives):
        given = {"backend": "motoman", **RIG, "episodes": 1000, "max_steps_per_episode": 12, "report": False}
        for _ in range(lives):
            self._brain_killed, self.robot = False, None
            host = self._keep_serving()
            try:
                if Path("run/settings.json").exists():
                    resume_run("run", {}, host, operator=self)
                else:
                    start_run(run_settings({**given, "seed": 1}), "run", host, operator=self)
            except Killed:
                pass
            except Fault as fault:
                self._check_message(str(fault))
            self.lab.let_pass(self.rng.choice([0, 1, 5, 60]))
            self._maybe_start_another_job()
        self._end_the_day()

    def begin(self, trial, robot):
        super().begin(trial, robot)
        self.robot = robot

    def confirm(self, instruction):
        self._die_if_killed()
        if self.lab.program.killed:
            return  # the server died as it answered
        self.seen["prompts"] += 1
        if not self.lab.is_safe:
            self.violations.append(
                f"'{instruction}' with {self.lab.xrc.status!r}, running {self.lab.xrc.playback.running}"
            )
        self.lab.let_pass(self.rng.uniform(0, 5))
        self._maybe_start_another_job()

    def paused(self, cause):
        self._die_if_killed()
        self._check_message(cause)

    def wait(self):
        self._die_if_killed()
        self.lab.let_pass(1)
        self._keep_serving()
        self._maybe_start_another_job()

    def after_step(self, step):
        self._die_if_killed()
        if step.reading.trouble:
            self._check_message(step.reading.trouble)
        self._maybe_start_another_job()

    def resumed(self):
        pass

    def _check_message(self, text):
        self.seen["warnings"] += KEEP_OUT in text
        if not (self.lab.is_safe or "keep out" in text.lower() or self.lab.program.killed or self._brain_killed):
            self.violations.append(f"no warning in '{text}'")

    def _watch_request(self, request):
        playback = self.lab.xrc.playback
        welding = playback.running and self._weld_starts == self.lab.xrc.starts and playback.line < 3
        if welding and request.text.startswith((b"HOLD 1", b"SVON 0")):
            self.violations.append(f"{request.text} during WELD")
        if playback.variables[100].values[1] != 37:
            self.violations.append("WELD's point has moved")
        return self._handle(request)

    def _soon(self):
        return self.lab.cell.clock.now() + self.rng.expovariate(1 / 20)

    def _maybe_strike(self):
        now = self.lab.cell.clock.now()
        if self._plugged_at and now > self._plugged_at:
            self._plugged_at = None
            self.lab.unplug(False)
        if now < self._strike_at or not self.robot:
            return
        self._strike_at = self._soon()
        event = self.rng.choice(["outage", "brain killed", "server killed" if self.served else "brain killed"])
        self.seen[event] += 1
        self.seen["struck in mid-job"] += self.lab.xrc.playback.running
        if event == "outage":
            self._plugged_at = now + self.rng.choice([1, 10, 50])
            self.lab.unplug()
            return
        self._brain_killed |= event == "brain killed"
        if self.served and event == "brain killed":
            self._guard.handle(None, "release", self.robot.token)  # as when its heartbeats end
        else:
            self.lab.kill()

    def _maybe_start_another_job(self):
        if self.rng.random() > 0.12 or self.lab.xrc.playback.running:
            return
        if self.lab.at_pendant("SVON 1", "START WELD")[1] == "0000":
            self._weld_starts = self.lab.xrc.starts
            self.seen["other jobs"] += 1

    def _die_if_killed(self):
        self.lab.let_pass()
        if self._brain_killed:
            raise Killed

    def _keep_serving(self):
        if not self.served:
            return None
        if self._server is None or self.lab.program.killed:
            self._close_server()
            self._guard = Guard(robot_settings({"backend": "motoman", **RIG}))
            self._guard.latch.keep_in("latch.json")
            self._server = Server(self._guard, read_or_make_key(default_key_path()), "127.0.0.1", self._port)
            self._port, self._thread = self._server.port, threading.Thread(target=self._server.serve_forever)
            self._thread.start()
        return f"127.0.0.1:{self._port}"

    def _close_server(self):
        if self._server:
            self._server.close()
            self._thread.join()

    def _end_the_day(self):
        self.lab.kill()
        self._close_server()
        self.lab.meanwhile = lambda: None
        self.lab.unplug(False)
        self.lab.cell.faults["lost_reply"] = 0
        self.lab.let_pass(100)
        arm = self.lab.open()
        arm.allow()
        arm.read()
        if self.lab.at_pendant(*self._reads) != self._values:
            self.violations.append("a P variable was not put back")


@pytest.mark.parametrize(("seed", "served"), [(0, False), (1, False), (1, True)])
def test_every_prompt_finds_the_arm_standing_with_its_servos_off(monkeypatch, seed, served):
    day = Day(monkeypatch, seed, served)
    day.live(lives=8 if served else 20)
    assert day.violations == []
    assert all(day.seen[event] for event in ("prompts", "warnings", "outage", "struck in mid-job", "other jobs"))


def test_that_test_fails_without_the_guard(monkeypatch):
    monkeypatch.setattr(Drive, "secure", lambda drive: None)
    day = Day(monkeypatch, 0, served=False)
    day.live(lives=20)
    assert any("Refill the bag" in violation for violation in day.violations)
