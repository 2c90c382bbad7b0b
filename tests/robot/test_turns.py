"""Two real runs and an operator share one real guard, through seeded random cuts, stalls, kills and restarts.

Each run is a thread that halts at every request, so the test alone decides the order of events. Every motion is judged
by what has happened, which the test notes for itself.
"""

import collections
import os
import queue
import random
import threading
import types

import pytest

from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.tasks import run_settings
from hw.rover import Reading, Rover
from hw.support.errors import Fault, Stopped
from robot import guard as guard_module
from robot import pause, remote
from robot.client import Line
from robot.guard import Guard
from robot.latch import Latch
from robot.open import robot_settings
from robot.protocol import LEASE_S, OK

EVENTS = 400
SEEDS = range(12)


class Killed(BaseException):
    pass


class Treadmill(Rover):
    def __init__(self, room):
        self.room = room

    def read(self):
        if self.room.cable_is_loose:
            raise Fault("A cable is loose.")
        return Reading(False, False, 100, None, 0.0, 0.0, 7.5, "")

    def drive(self, *command):
        reading = self.read()
        self.room.judge_motion()
        return reading

    steer = drive

    def stop(self):
        pass  # so the guard alone keeps it still

    allow = stop


class Run(Line, Operator):
    """One brain's process: its link, and the person at its terminal."""

    def __init__(self, room, folder):
        self.room, self.folder = room, folder
        self.connection, self.token, self.link_is_up = None, "", True
        self.fate = None  # of the next request
        self.asks = self.ended = self.had_robot = self.saw_restart = False
        self.paused_at = None
        self._orders, self._halted = queue.SimpleQueue(), queue.SimpleQueue()
        threading.Thread(target=self._live, daemon=True).start()
        self._halted.get()

    def proceed(self, order="go"):
        if not self.ended:
            self._orders.put(order)
            if error := self._halted.get():
                raise error

    def _halt(self):
        self._halted.put(None)
        if self._orders.get() == "die":
            raise Killed

    def _live(self):
        threading.current_thread().line, error = self, None
        try:
            if os.path.exists(f"{self.folder}/settings.json"):
                outcome = resume_run(self.folder, {}, operator=self)
            else:
                outcome = start_run(self.room.run_settings, self.folder, "robot", operator=self)
            assert isinstance(outcome.cut_short_by, Stopped) and self.room.entitled is not self, "ended for no reason"
            self.room.seen["a run ended"] += 1
        except (Fault, Killed):
            pass
        except BaseException as failure:
            error = failure
        self.ended = True
        self._halted.put(error)

    def send(self, *request):
        self._halt()
        fate, self.fate = self.fate if self.link_is_up else "is lost", None
        connection = self.connection = self.connection or (self, self.room.guard, object())
        if fate == "stalls":
            self.room.stalled.append((connection, request))
        elif fate != "is lost" and connection[1] is self.room.guard:
            answer = self.room.deliver(connection, request)
            if not fate:
                return answer
        self.connection, self.token = None, ""
        raise Fault("No link.")

    def keep_alive(self, token):
        self.token = token

    def release(self, token):
        pass  # lost, which is the worst case

    def wait_for_server(self):
        pass

    def close(self):
        self.connection = None

    def paused(self, cause):
        pass

    def wait(self):
        if self.paused_at is None:
            self.paused_at = self.room.now

    def resumed(self):
        self.room.seen["a run went on"] += 1

    def confirm(self, chore):
        assert self.room.real, "a pretended robot asks nobody"
        self.asks = True
        self._halt()
        self.asks, self.saw_restart, self.paused_at = False, False, None
        self.room.seen["a person's word"] += 1


class Room:
    def __init__(self, seed, real, folder):
        self.rng, self.real, self.folder = random.Random(seed), real, folder
        given = {"backend": "ev3", "emulate": not real}
        self.settings, self.run_settings = robot_settings(given), run_settings({**given, "seed": 1})
        self.now, self.stopped, self.cable_is_loose = 0.0, False, False
        self.entitled = None  # the last run to take the robot, unless it was stopped since
        self.runs, self.stalled, self.seen = {}, [], collections.Counter()
        self.restart()

    def deliver(self, connection, request):
        self.sender = connection[0]
        answer = self.guard.handle(connection, *request)
        if request[0] == "claim" and answer[0] == OK and not self.sender.had_robot:
            self.sender.had_robot, self.sender.saw_restart, self.entitled = True, False, self.sender
        return answer

    def judge_motion(self):
        run = self.sender
        assert not self.stopped, "it moved while stopped"
        assert run is self.entitled, "a run drove on after a stop or another driver"
        if self.real:
            assert not run.saw_restart, "it moved after a restart, unasked"
            assert run.paused_at is None or self.now - run.paused_at <= 30 + LEASE_S, "it moved after a long pause"
        run.paused_at = None
        self.seen["a motion"] += 1

    def restart(self):
        self.guard, self.stalled = Guard(self.settings, Treadmill(self)), []
        self.guard.latch.keep_in(f"{self.folder}/latch.json")
        for run in self.runs.values():
            run.saw_restart = True

    def stop(self):
        self.guard.handle(None, "stop", "Halt.")
        self.stopped, self.entitled = True, None

    def clear(self):
        self.guard.handle(None, "clear")
        self.stopped = False

    def let_time_pass(self, seconds=None):
        seconds = seconds or self.rng.choice([1, 5, 40])
        for run in self.runs.values():
            if not run.link_is_up and seconds > LEASE_S:  # whether or not the run notices
                run.wait()
        for _ in range(seconds):
            self.now += 1
            for run in self.runs.values():
                if run.connection and run.link_is_up:
                    self.guard.handle(None, "beat", run.token)
            self.guard.expire_silent_driver()

    def work_the_cable(self):
        self.cable_is_loose = not self.cable_is_loose and self.rng.random() < 0.3

    def hold_up_the_driver(self):
        """One long trouble and nothing else, which chance alone seldom arranges."""
        run = self.entitled
        if run:
            trouble = self.rng.choice(["silence", "cable", "slow return"])
            run.link_is_up, self.cable_is_loose = trouble != "silence", trouble == "cable"
            if trouble == "slow return":
                run.fate = "is lost"
            if trouble != "silence":
                for _ in range(3):
                    run.proceed()
            self.let_time_pass(40)
            run.link_is_up, self.cable_is_loose = True, False
            self.let_time_pass(1)

    def deliver_late(self):
        if self.stalled:
            self.deliver(*self.stalled.pop(0))

    def act_on_a_run(self):
        name = self.rng.choice("ab")
        run = self.runs.get(name)
        if not run or run.ended:
            if self.rng.random() < 0.3:
                self.runs[name] = Run(self, f"{self.folder}/{name}")
            return
        act = self.rng.choices(["proceed", "cut", "mend", "spoil", "kill"], [30, 3, 10, 3, 1])[0]
        if act == "proceed":
            for _ in range(self.rng.randint(1, 6)):
                run.proceed()
                if run.asks:
                    break
        elif act == "mend":
            run.link_is_up = True
        elif act == "spoil":
            run.fate = self.rng.choice(["stalls", "is lost", "loses its answer"])
        else:
            if self.rng.random() < 0.5:  # or else the server is not told
                self.guard.forget(run.connection)
                run.fate = "is lost"
            run.link_is_up = False
            if act == "kill":
                run.proceed("die")

    def play(self):
        weights = {self.act_on_a_run: 80, self.let_time_pass: 8, self.work_the_cable: 4, self.deliver_late: 3}
        weights |= {self.restart: 2, self.stop: 1, self.clear: 4, self.hold_up_the_driver: 3}
        try:
            for event in self.rng.choices(list(weights), list(weights.values()), k=EVENTS):
                event()
        finally:
            for run in self.runs.values():
                run.proceed("die")


@pytest.fixture
def play(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "fsync", lambda file: None)
    monkeypatch.setattr(remote, "RemoteLine", lambda host, key: threading.current_thread().line)

    def play(real):
        seen = collections.Counter()
        for seed in SEEDS:
            room = Room(seed, real, tmp_path / str(seed))
            clock = types.SimpleNamespace(monotonic=lambda room=room: room.now)
            for module in (guard_module, pause):
                monkeypatch.setattr(module, "time", clock)
            room.play()
            seen += room.seen
        return seen

    return play


@pytest.mark.parametrize("real", [True, False], ids=["real", "emulated"])
def test_a_stop_holds_and_a_paused_run_goes_on_only_if_nothing_else_happened(play, real):
    seen = play(real)
    assert seen["a motion"] > 500 and seen["a run went on"] > 30 and seen["a run ended"] > 10
    assert seen["a person's word"] > 15 or not real


@pytest.mark.parametrize(
    ("owner", "guard", "verdict"),
    [
        (Latch, "_save", "while stopped|no reason"),
        (Guard, "_require_free", "while stopped|drove on"),
        (pause.Pause, "note_restart", "after a restart"),
        (pause.Pause, "begin", "after a long pause"),
    ],
)
def test_it_notices_a_missing_guard(play, monkeypatch, owner, guard, verdict):
    monkeypatch.setattr(owner, guard, lambda *args: None)
    with pytest.raises(AssertionError, match=verdict):
        play(real=True)
