"""Real drivers and a person share one real guard, through seeded random cuts, stalls, kills, presses and breakages.

A driver is a run with a terminal, a run with the brick's screen, or a Gymnasium agent. The robot is the EV3's real
driver on an emulated brick. Each driver is a thread that halts at every request, so the test alone decides the order
of events. Every motion is judged by what has happened, which the test notes for itself.
"""

import collections
import contextlib
import math
import os
import queue
import random
import threading
import types
from pathlib import Path

import pytest

from brain.gym import base as gym_base
from brain.gym import open_env
from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.tasks import run_settings
from deploy.screen import Screen
from hw.ev3 import buttons, health, joint
from hw.ev3.driver import Ev3Rover
from hw.ev3.motors import Ev3Motors
from hw.ev3.stall import Stall
from hw.support.errors import Fault, Stopped
from robot import guard as guard_module
from robot import pause, remote
from robot.client import Line
from robot.guard import Guard
from robot.latch import Latch
from robot.navigator import Navigator
from robot.open import robot_settings
from robot.protocol import OK
from sim.ev3.brick import Brick
from sim.ev3.motor import TICK_S
from sim.ev3.motors import MotorsBrick

EVENTS = 250
SEEDS = range(16)
SPEEDS = (4, 15, 25, 200)  # in mm or degrees a second
TRAVEL_DEG = 60
TASK = """
STATES = ["anywhere"]
{body}
def state(step): return 0
def reward(step): return 0
def ended(step): return step.number >= {episode_steps}
"""
BODIES = {
    "rover": 'ACTIONS = [("back", -{speed}, -{speed}), ("pivot", -{speed}, 0)]',
    "manoeuvres": 'CRUISE_MM_S = max(20, {speed})\nACTIONS = [("back", -2, "cm"), ("left", 20, "degrees")]',
    "wheel": 'MOTORS = [("A", "speed", 300)]\nACTIONS = [("turn", {speed})]',
    "joint": f'MOTORS = [("A", "joint", {TRAVEL_DEG})]\nSTEP_S = 0.2\nACTIONS = [("in", 20), ("out", 60)]',
}


class Killed(BaseException):
    pass


class Driver(Line, Operator):
    """One brain's process: its link, and the person beside it."""

    def __init__(self, room, folder):
        self.room, self.folder = room, folder
        self.connection, self.token, self.link_is_up = None, "", True
        self.last_token = ""
        self.fate = None  # of the next request
        self.asks = self.ended = self.had_robot = self.saw_restart = self.has_word = False
        self._orders, self._halted = queue.SimpleQueue(), queue.SimpleQueue()
        threading.Thread(target=self._live, daemon=True).start()
        self._halted.get()

    def drive(self):
        """Returns what cut it short."""
        if os.path.exists(f"{self.folder}/settings.json"):
            return resume_run(self.folder, {}, operator=self).cut_short_by
        return start_run(self.room.run_settings, self.folder, "robot", operator=self).cut_short_by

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
            assert isinstance(self.drive(), Stopped), "ended by itself"
            assert self.room.entitled is not self, "ended for no reason"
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
        self.token = self.last_token = token

    def release(self, token):
        pass  # lost, which is the worst case

    def wait_for_server(self):
        pass

    def close(self):
        self.connection = None

    def paused(self, cause):
        pass

    def warned(self, warning):
        pass

    def wait(self):
        pass

    def resumed(self):
        self.room.seen["a run went on"] += 1

    def confirm(self, instruction):
        assert self.room.real, "a pretended robot asks nobody"
        self._await_answer()
        self.has_word = True

    def _await_answer(self):
        self.asks = True
        self._halt()
        self.asks = False


class AtTheScreen(Driver):
    def _await_answer(self):
        screen, presses_at_the_question = Screen(lambda robot: None), []
        screen._robot, screen.resumed = self.robot, lambda: None
        screen._draw = lambda lines: presses_at_the_question.append(self.room.presses)
        screen._trainer = types.SimpleNamespace(drop_moves=lambda: None)
        screen.wait = self.room.press_centre
        if self.room.rng.random() < 0.2:
            self.room.press_centre()  # too early
        screen.confirm("Ready?")
        assert self.room.presses > presses_at_the_question[0], "a press before the question started it"


class Agent(Driver):
    def drive(self):
        with contextlib.closing(open_env(self.room.task, host="robot", **self.room.given)) as env:
            while True:
                try:
                    env.reset()
                    for _ in range(self.room.rng.randint(1, 8)):
                        if env.step(self.room.rng.randrange(env.action_space.n))[2]:
                            break
                except Stopped as stopped:
                    return stopped
                except Fault:
                    self.room.seen["an agent met a fault"] += 1


class Room:
    def __init__(self, seed, real, folder):
        self.rng, self.real, self.folder = random.Random(seed), real, folder
        self.body, speed = list(BODIES)[seed % len(BODIES)], SPEEDS[seed // len(BODIES) % len(SPEEDS)]
        self.task = str(folder / f"task{seed}.py")
        folder.mkdir()
        text = TASK.format(body=BODIES[self.body].format(speed=speed), episode_steps=self.rng.choice([5, 30]))
        Path(self.task).write_text(text, encoding="utf-8")
        self.given = {"backend": "ev3", "emulate": not real, "seed": 1}
        self.settings = robot_settings({**self.given, "task": self.task})
        self.run_settings = run_settings({**self.given, "task": self.task, "steps": 100_000})
        self._build_robot()
        self.now, self.stopped, self.cable_is_loose = 0.0, False, False
        self.entitled = None  # the last run to take the robot, unless it was stopped since
        self.expected_at = 0.0  # the last motion or word
        self.presses, self.paused_by_hand, self.steps_while_paused = 0, False, set()
        self.runs, self.stalled, self.seen = {}, [], collections.Counter()
        self.restart()

    def _build_robot(self):
        is_rover = self.body in ("rover", "manoeuvres")
        self.brick = brick = (Brick if is_rover else MotorsBrick)(self.settings)
        driver = Ev3Rover if is_rover else Ev3Motors
        self.device = driver(self.settings, brick.connect())
        for motor in brick.motors:
            self._watch(motor)
        self.lacks_end_stop, self.strained_s, self.lowest_deg = False, 0.0, -math.inf

    def _watch(self, motor):
        write, run = motor.write, motor.run

        def judged_write(name, text, now):
            if text == "run-timed" and getattr(self.device, "_in_step", True):
                self.judge_motion()
            elif text == "run-timed":
                self.judge_hold()
            write(name, text, now)

        def timed_run(now, ticks, *more):
            if motor is self.brick.motors[0] and motor.running and (motor.jammed or motor.encoder_dead):
                self.strained_s += ticks * TICK_S * (abs(motor.duty) > 0.4)
            return run(now, ticks, *more)

        motor.write, motor.run = judged_write, timed_run

    def deliver(self, connection, request):
        run = self.sender = connection[0]
        self.request = object()
        status, result = self.guard.handle(connection, *request)
        if status == OK and request[0] == "claim" and not run.had_robot:
            run.had_robot, run.saw_restart, self.entitled = True, False, run
            self.expected_at, self.paused_by_hand = self.now, False
            self._give_parts_another_try()
        elif status == OK and request[0] == "go_on":
            assert run.has_word, "a run gave the word by itself"
            run.has_word = run.saw_restart = False
            self.expected_at = self.now
            self.seen["a person's word"] += 1
        elif status == OK and request[0] == "poll_button":
            self.paused_by_hand = False  # that press was an answer
        elif status == OK and request[0] == "execute" and request[2][0] not in ("reset", "put_back"):
            self.expected_at = self.now
            self.seen["a step"] += 1
        assert self.strained_s < 5, "a motor ran away"
        assert not self.lacks_end_stop or self.brick.angles["A"] > self.lowest_deg, "a joint was wound up"
        return status, result

    def _give_parts_another_try(self):
        self.strained_s = 0.0
        if self.lacks_end_stop:
            self.lowest_deg = self.brick.angles["A"] - TRAVEL_DEG - 45

    def judge_motion(self):
        run = self.sender
        assert not self.stopped, "it moved while stopped"
        assert run is self.entitled, "a run drove on after a stop or another driver"
        if self.paused_by_hand:
            self.steps_while_paused.add(self.request)
            assert len(self.steps_while_paused) <= 1, "the centre button was lost"  # it shows at the end of a step
        if self.real:
            assert not run.saw_restart, "it moved after a restart, unasked"
            assert self.now - self.expected_at <= 30, "it moved after a long pause"

    def judge_hold(self):
        """A joint that keeps its place between steps."""
        assert not self.stopped, "it held on while stopped"
        assert self.entitled, "it held on for no run"

    def restart(self):
        self.device.stop()
        self.device.new_driver()  # as a new process would find it
        self._give_parts_another_try()
        self.guard, self.stalled, self.paused_by_hand = Guard(self.settings, self.device), [], False
        self.guard.latch.keep_in(f"{self.folder}/latch.json")
        for run in self.runs.values():
            run.saw_restart = True

    def stop(self):
        self.guard.handle(None, "stop", "Halt.")
        self.stopped, self.entitled = True, None

    def clear(self):
        self.guard.handle(None, "clear")
        self.stopped = False

    def press_back(self):
        """Every driver hangs just now, and some have no link."""
        self.brick.buttons.press(buttons.BACK)
        self.entitled = None
        assert not self.brick.buttons.grabbed, "a second Back would not kill a hanging program"

    def press_centre(self):
        self.brick.buttons.press(buttons.CENTRE)
        self.presses += 1
        self.paused_by_hand, self.steps_while_paused = not self.paused_by_hand, set()
        if not self.paused_by_hand:  # to end a pause is a word
            self.expected_at = self.now
            if self.entitled:
                self.entitled.saw_restart = False

    def let_time_pass(self, seconds=None):
        """Drivers with a link send heartbeats, and are idle."""
        seconds = seconds or self.rng.choice([1, 5, 40])
        self.brick.clock.sleep(seconds)
        for _ in range(seconds):
            self.now += 1
            for run in self.runs.values():
                if run.connection and run.link_is_up:
                    self.guard.handle(None, "beat", run.token)
            self.guard.expire_silent_driver()
        if self.rng.random() < 0.3:
            self.guard.handle(None, "status", True)  # a teacher looks

    def set_cable(self, loose):
        if loose != self.cable_is_loose:
            (self.brick.sysfs.unplug if loose else self.brick.sysfs.plug)(self.brick.battery)
        self.cable_is_loose = loose

    def work_the_cable(self):
        self.set_cable(not self.cable_is_loose and self.rng.random() < 0.3)

    def hold_up_the_driver(self):
        """One trouble and nothing else, which chance alone seldom arranges. Once it is over, the driver goes on."""
        run = self._free_driver()
        if not run:
            return
        trouble = self.rng.choice(["silence", "cable", "slow return", "idle", "battery", "centre", "back"])
        run.link_is_up = trouble not in ("silence", "back")
        self.set_cable(trouble == "cable")
        self.brick.resting_v = 6.0 if trouble == "battery" else 7.8
        if trouble == "slow return":
            run.fate = "is lost"
        if trouble == "centre":
            self.press_centre()
        if trouble not in ("silence", "idle"):
            self._proceed(run, 25 if trouble == "battery" else 4)
        self.let_time_pass(self.rng.choice([5, 40]))
        if trouble == "back":
            if self.rng.random() < 0.5:  # as after Ctrl-C in a notebook, whose agent may come back
                self.guard.handle(None, "release", run.last_token)
            self.press_back()
        run.link_is_up = True
        self._free_driver()
        self._require_progress(run)

    def break_a_motor(self):
        """For a while, in which the driver keeps trying."""
        run = self._free_driver()
        if not run:
            return
        if self.body == "joint" and isinstance(run, Agent) and self.rng.random() < 0.5:
            stops, self.brick.stops, self.lacks_end_stop = self.brick.stops, {}, True
            self.lowest_deg = -TRAVEL_DEG - 60  # it may first go to 0, as it should
            self._proceed(run, 60)
            self.brick.stops, self.lacks_end_stop, self.brick.angles["A"] = stops, False, 10.0
        else:
            fault = self.rng.choice(["jammed", "encoder_dead"])
            motors = self.brick.motors[: self.rng.choice([1, 2, 2])]
            for motor in motors:
                setattr(motor, fault, True)
            self._proceed(run, 60)
            for motor in motors:
                setattr(motor, fault, False)
        self.seen["a broken motor"] += 1
        self.stop()  # and a new run gives the mended motor another try
        self.clear()

    def _free_driver(self):
        """Ends every trouble of the run that has the robot, as its message says."""
        self.set_cable(False)
        self.brick.resting_v = 7.8
        if self.paused_by_hand:
            self.press_centre()
        run = self.entitled
        if not run or run.ended:
            return None
        run.link_is_up, run.fate = True, None
        return run

    def _require_progress(self, run):
        steps = self.seen["a step"]
        for _ in range(30):
            run.proceed()
            if run.ended or self.seen["a step"] > steps:
                return
            if self.paused_by_hand and not isinstance(run, AtTheScreen):
                self.press_centre()
        raise AssertionError("a wait could not be ended")

    def _proceed(self, run, requests):
        for _ in range(requests):
            run.proceed()

    def deliver_late(self):
        if self.stalled:
            self.deliver(*self.stalled.pop(0))

    def act_on_a_run(self):
        name = self.rng.choice("ab")
        run = self.runs.get(name)
        if not run or run.ended:
            if self.rng.random() < 0.5:
                self.runs[name] = self.rng.choice([Driver, AtTheScreen, Agent])(self, f"{self.folder}/{name}")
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
        weights = {self.act_on_a_run: 80, self.let_time_pass: 8, self.work_the_cable: 3, self.deliver_late: 3}
        weights |= {self.restart: 2, self.stop: 1, self.clear: 6, self.hold_up_the_driver: 8}
        weights |= {self.press_back: 1, self.press_centre: 4, self.break_a_motor: 4}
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
    monkeypatch.setattr(gym_base, "Operator", lambda: threading.current_thread().line)
    clock = types.SimpleNamespace(room=None, monotonic=lambda: clock.room.now if clock.room else 0.0)
    for module in (guard_module, pause):
        monkeypatch.setattr(module, "time", clock)

    def play(real, seeds=SEEDS):
        seen = collections.Counter()
        for seed in seeds:
            clock.room = None
            room = clock.room = Room(seed, real, tmp_path / str(seed))
            room.play()
            seen += room.seen
        return seen

    return play


def test_a_real_robot_moves_only_as_people_expect_and_every_wait_can_be_ended(play):
    seen = play(real=True)
    least = {"a step": 500, "a run went on": 30, "a run ended": 10, "a person's word": 50}
    least |= {"a broken motor": 10, "an agent met a fault": 30}
    assert {event: seen[event] for event in least if seen[event] < least[event]} == {}


def test_an_emulated_robot_keeps_the_same_rules_but_asks_nobody(play):
    assert play(real=False, seeds=range(4))["a step"] > 100


def nothing(*args):
    pass


def with_faults_cleared(reset):
    return lambda device, seed: (reset(device, seed), [axle.clear_faults() for axle in device._axles])


def with_presses_dropped(allow):
    return lambda device: (allow(device), device._buttons.take_centre_press())


def only_when_fast(note_drive):
    return lambda stall, deg_s, seconds: abs(deg_s) >= 40 and note_drive(stall, deg_s, seconds)


SABOTAGES = {
    "the latch's file": (Latch, "_save", nothing, "while stopped|no reason|drove on"),
    "turns": (Guard, "_require_free", nothing, "while stopped|drove on|no reason"),
    "restarts": (pause.Pause, "note_restart", nothing, "after a restart"),
    "long stands": (pause, "MAX_PAUSE_S", math.inf, "after a long pause"),
    "Back": (Guard, "_stop_button_pressed", nothing, "second Back|drove on"),
    "Back without a driver": (Latch, "end_turn", nothing, "drove on"),
    "centre in a dropout": (Ev3Rover, "allow", with_presses_dropped(Ev3Rover.allow), "was lost|could not be ended"),
    "slow motors": (Stall, "note_drive", only_when_fast(Stall.note_drive), "ran away"),
    "stalled wheels": (health.Health, "forbids", nothing, "ran away"),
    "stalled joints": (joint.Axle, "allowed", lambda axle, speed: speed, "ran away"),
    "centre in a manoeuvre": (Navigator, "_completed", lambda navigator, reading: reading, "was lost|be ended"),
    "faults outlast a reset": (Ev3Motors, "reset", with_faults_cleared(Ev3Motors.reset), "wound up"),
    "a fresh look": (Guard, "_require_mended", lambda guard, caller: guard._require_no_pause(), "could not be ended"),
}


@pytest.mark.slow
@pytest.mark.parametrize("safeguard", SABOTAGES)
def test_it_notices_a_missing_safeguard(play, monkeypatch, safeguard):
    owner, name, replacement, verdict = SABOTAGES[safeguard]
    monkeypatch.setattr(owner, name, replacement)
    with pytest.raises(AssertionError, match=verdict):
        play(real=True)
