"""Runs that are killed, cut off or starved, and go on."""

import os
import pty
import signal
import subprocess
import sys
import time
import types
from pathlib import Path

import gymnasium
import pytest

from brain.runs import logbook
from brain.runs.operator import Operator
from brain.session import resume_run, start_run
from brain.tasks import run_settings
from deploy.screen import Screen
from hw.ev3 import buttons
from hw.support.errors import Fault, Stopped, UserError
from robot import guard as guard_module
from robot import pause
from robot.guard import Guard
from robot.open import robot_settings
from tests.helpers import background, refusal_of, summary_of
from tests.rigs import HEARTBEAT_BYTES, Relay, guard_for, rows_of, serving, wait_until

RUN = ("--seed", 4, "--steps", 12000, "--set", "report=false")


def same_files(first, second):
    names = sorted(path.name for path in Path(first).glob("*.csv"))
    return len(names) > 1 and all(Path(first, name).read_bytes() == Path(second, name).read_bytes() for name in names)


class Meddler(Operator):
    """Does `acts[n]` after the nth step, and `mend` a few moments into each pause."""

    def __init__(self, acts, mend=lambda: None):
        self.acts, self.mend, self.steps, self.waits, self.causes = acts, mend, 0, 0, []

    def after_step(self, step):
        self.steps += 1
        self.acts.get(self.steps, lambda: None)()

    def paused(self, cause):
        self.causes.append(cause)

    def wait(self):
        self.waits += 1
        if self.waits % 3 == 0:
            self.mend()


def interrupt():
    raise KeyboardInterrupt


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return start_run(run_settings({"seed": 4, "steps": 12000}), str(tmp_path_factory.mktemp("unbroken"))).folder


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_killed_run_loses_no_logged_step_and_resumes_to_the_same_end(unbroken, ending):
    with background(sys.executable, "-m", "brain.run", *RUN, "--out", "run", stderr=subprocess.PIPE) as process:
        wait_until(lambda: Path("run/steps.csv").stat().st_size > 50_000)
        process.send_signal(signal.SIGSTOP)
        assert "still writing" in refusal_of("brain.run", "--resume", "run")
        process.send_signal(ending)
        process.send_signal(signal.SIGCONT)
        assert ending == signal.SIGKILL or "--resume run" in process.communicate()[1]
    logged = Path("run/steps.csv").read_bytes()
    assert logged.endswith(b"\n") and Path(unbroken, "steps.csv").read_bytes().startswith(logged)
    assert summary_of("brain.run", "--resume", "run")["finished"]
    assert same_files(unbroken, "run")


@pytest.mark.parametrize("room", [40_000, 200_000])
def test_a_full_disk_corrupts_nothing(unbroken, room):
    cramped = ["prlimit", f"--fsize={room + 2000}", sys.executable, "-m", "brain.run", *map(str, RUN), "--out", "run"]
    done = subprocess.run(cramped, capture_output=True, encoding="utf-8")
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 1 and "--resume run" in done.stderr
    assert Path("run/steps.csv").read_bytes().endswith(b"\n")
    summary_of("brain.run", "--resume", "run")
    assert same_files(unbroken, "run")


@pytest.mark.parametrize(
    "given",
    [
        {"learner": "dyna-q", "steps": 300, "memory": "action"},
        {"learner": "sarsa", "steps": 300},
        {"learner": "cq-lambda", "steps": 300, "stretch_steps": 20},
        {"task": "shake", "learner": "cq-lambda", "episodes": 12, "force_no_human_first_k_episodes": 1},
        {"task": "shake", "learner": "cq-bayes", "episodes": 120, "moves_per_plan": 0},
    ],
    ids=lambda given: f"{given.get('task', 'avoid')}-{given['learner']}",
)
def test_every_learner_resumes_exactly_from_any_point(given, monkeypatch):
    settings = run_settings({**given, "seed": 2})
    start_run(settings, "unbroken")
    monkeypatch.setattr(logbook, "CHECKPOINT_EVERY_EVENTS", 29)
    outcome, resumes = start_run(settings, "run", operator=Meddler({1: interrupt})), 0
    while outcome.cut_short_by:
        outcome, resumes = resume_run("run", {}, operator=Meddler({41: interrupt})), resumes + 1
    assert resumes > 4 and same_files("unbroken", "run")


def test_a_power_cut_that_tears_the_last_lines_loses_only_those():
    settings = run_settings({"seed": 2, "steps": 100})
    start_run(settings, "unbroken")
    start_run(settings, "run", operator=Meddler({60: interrupt}))
    for name, lost in [("checkpoint.jsonl", 500), ("steps.csv", 20)]:
        Path("run", name).write_bytes(Path("run", name).read_bytes()[:-lost])
    resume_run("run", {})
    assert same_files("unbroken", "run")
    Path("run/checkpoint.jsonl").write_bytes(b"{}\n")
    with pytest.raises(UserError, match="damaged"):
        resume_run("run", {})


@pytest.mark.parametrize("lost", ["request", "answer"])
def test_a_dropped_link_pauses_the_run_and_no_step_is_lost_or_doubled(lost):
    settings, armed = run_settings({"seed": 4, "steps": 200}), []

    def cut_when_armed(to_server, data):
        if armed and to_server == (lost == "request") and len(data) > HEARTBEAT_BYTES:
            armed.clear()
            relay.cut()
            return False
        return True

    start_run(settings, "unbroken")
    meddler = Meddler(dict.fromkeys(range(10, 190, 20), lambda: armed.append(True)))
    with serving(guard_for()) as address, Relay(address, cut_when_armed) as relay:
        start_run(settings, "run", relay.address, operator=meddler)
    assert len(meddler.causes) == 9 and "No link" in rows_of("run/pauses.csv")[0]["cause"]
    assert same_files("unbroken", "run")


@pytest.mark.parametrize("cause", ["IR sensor", "touch sensor", "left motor", "battery is low", "centre button"])
def test_a_hardware_fault_pauses_the_run_until_it_is_mended(cause):
    guard = guard_for(backend="ev3", emulate=True)
    brick = guard.device.brick
    part = {"IR sensor": brick.ir, "touch sensor": brick.touch, "left motor": brick.left}.get(cause)
    spoil, mend = {
        "battery is low": [
            lambda volts=volts: brick.battery.values.update(voltage_now=volts) for volts in (6000000, 8000000)
        ],
        "centre button": [lambda: brick.buttons.press(buttons.CENTRE)] * 2,
    }.get(cause, [lambda: brick.sysfs.unplug(part), lambda: brick.sysfs.plug(part)])
    meddler = Meddler({20: spoil}, mend)
    with serving(guard) as address:
        start_run(run_settings({"seed": 1, "steps": 50}), "run", address, operator=meddler)
    # The gauge is read once a second on the emulator's clock, which hardly moves in a pause.
    assert (meddler.waits >= 3 if "battery" in cause else meddler.waits == 3) and all(
        cause in said for said in meddler.causes
    )
    steps = rows_of("run/steps.csv")
    assert [int(step["step"]) for step in steps] == list(range(1, 51)) and all(step["ir_percent"] for step in steps)


def test_a_stop_ends_the_run_and_it_resumes_only_once_cleared():
    guard, settings = guard_for(), run_settings({"seed": 4, "steps": 100})
    start_run(settings, "unbroken")
    with serving(guard) as address:
        outcome = start_run(
            settings, "run", address, operator=Meddler({30: lambda: guard.handle(None, "stop", "Halt.")})
        )
        assert str(outcome.cut_short_by) == "Halt."
        assert outcome.summary["steps"] in (30, 31)  # the next command is on its way by then
        with pytest.raises(Stopped):
            resume_run("run", {})
        guard.handle(None, "clear")
        resume_run("run", {})
    assert same_files("unbroken", "run")


def test_a_run_does_not_carry_on_with_a_real_robot_that_took_its_emulator_s_place():
    guard = guard_for(backend="ev3", emulate=True)

    def swap():
        guard.settings["emulate"] = False
        relay.cut()

    with serving(guard) as address, Relay(address) as relay:
        outcome = start_run(run_settings({"steps": 50}, "ev3"), "run", relay.address, operator=Meddler({10: swap}))
        assert "Another kind of robot" in str(outcome.cut_short_by) and outcome.summary["steps"] in (10, 11)
        with pytest.raises(UserError, match="is a real robot"):
            resume_run("run", {})


@pytest.fixture
def stand_for_long(monkeypatch):
    """A function that makes a minute pass for the guard's count of how long the robot has stood."""
    skipped_s = []
    monkeypatch.setattr(pause, "time", types.SimpleNamespace(monotonic=lambda: time.monotonic() + sum(skipped_s)))
    monkeypatch.setattr(guard_module, "time", pause.time)
    monkeypatch.setattr(guard_module, "LEASE_S", 100)
    return lambda: skipped_s.append(60)


def test_after_a_long_pause_a_real_robot_waits_for_enter_and_a_stop_ends_that_wait(stand_for_long):
    guard = Guard(robot_settings({"backend": "ev3"}), guard_for(backend="ev3", emulate=True, real_time=True).device)
    keyboard, terminal = pty.openpty()

    def logged():
        return len(rows_of("run/steps.csv"))

    def is_asked_after_a_long_fault(before):
        wait_until(lambda: logged() > before)
        guard.device.brick.sysfs.unplug(guard.device.brick.touch)
        assert any("Paused" in line for line in brain.stderr)
        stand_for_long()
        guard.device.brick.sysfs.plug(guard.device.brick.touch)
        return any("waits for your word" in line for line in brain.stderr)

    with serving(guard) as address, open(keyboard, "wb", 0) as keys:
        run = (sys.executable, "-m", "brain.run", "--host", address, "--out", "run")
        with background(*run, stdin=terminal, stderr=subprocess.PIPE) as brain:
            os.close(terminal)
            assert is_asked_after_a_long_fault(0)
            before = logged()
            keys.write(b"\n")
            assert is_asked_after_a_long_fault(before)
            guard.handle(None, "stop", "Halt.")
            assert brain.wait(60) == 2 and "Halt." in brain.stderr.read()


def test_on_the_brick_s_screen_the_centre_button_is_the_word(stand_for_long, capsys):
    device = guard_for(backend="ev3", emulate=True).device
    brick = device.brick

    class Pupil(Screen):
        def after_step(self, step):
            if self.trial.done == 5:
                brick.sysfs.unplug(brick.touch)

        def paused(self, cause):
            stand_for_long()
            brick.sysfs.plug(brick.touch)

        def wait(self):
            if "centre button to go on" in " ".join(capsys.readouterr().out.split()):
                brick.buttons.press(buttons.CENTRE)

    with serving(Guard(robot_settings({"backend": "ev3"}), device)) as address:
        outcome = start_run(run_settings({"steps": 10}, "ev3"), "run", address, operator=Pupil(lambda robot: None))
    causes = [row["cause"] for row in rows_of("run/pauses.csv")]
    assert outcome.summary["finished"] and len(causes) == 2 and "your word" in causes[1]


def test_an_environment_does_not_take_the_robot_back_from_another_run():
    guard = guard_for()
    with serving(guard) as address, Relay(address) as relay:
        env = gymnasium.make("brain.gym:Tandem/Avoid-v0", host=relay.address)
        env.reset()
        relay.cut()
        wait_until(lambda: start_run(run_settings({"steps": 1}), None, address))
        with pytest.raises(Fault, match="No link"):
            env.step(0)
        with pytest.raises(Stopped, match="another run"):
            env.reset()
        env.close()


@pytest.mark.parametrize("damage", [bytes(300), b"\xff" * 300])
def test_a_damaged_block_in_the_journal_costs_its_tail_only(damage):
    settings = run_settings({"seed": 2, "steps": 100})
    start_run(settings, "unbroken")
    start_run(settings, "run", operator=Meddler({60: interrupt}))
    journal = Path("run/checkpoint.jsonl").read_bytes()
    Path("run/checkpoint.jsonl").write_bytes(journal[:-2000] + damage + journal[-1700:])
    logged, meddler = rows_of("run/steps.csv"), Meddler({})
    resume_run("run", {}, operator=meddler)
    assert 40 < meddler.steps < 60 and same_files("unbroken", "run")
    assert rows_of("run/steps-dropped.csv") == logged[100 - meddler.steps :]


def test_the_next_command_goes_out_before_the_last_step_is_learned_from_and_a_kill_then_loses_neither(monkeypatch):
    guard, settings, learn = guard_for(), run_settings({"seed": 4, "steps": 50}), logbook.Logbook.learn
    start_run(settings, "unbroken")
    flow, flows = guard.device.flow, []
    guard.device.flow = lambda *args: (flow(*args), flows.append(args))[0]

    def die_at_the_tenth(self, step, by):
        if self.trial.done == 9:
            wait_until(lambda: len(flows) == 11)
            raise KeyboardInterrupt
        learn(self, step, by)

    with serving(guard) as address:
        with monkeypatch.context() as patch:
            patch.setattr(logbook.Logbook, "learn", die_at_the_tenth)
            assert start_run(settings, "run", address).trial.done == 9
        resume_run("run", {})
    assert len(flows) == 50 and same_files("unbroken", "run")


@pytest.mark.parametrize(
    ("given", "warning"),
    [({"build_mistakes": ["stuck_ir"]}, "IR sensor"), ({"thinking_s": 0.15, "step_s": 0.1}, "instead of 0.1 s")],
)
def test_a_failing_part_or_a_dragging_pace_is_told_once_during_the_run(given, warning, capsys):
    start_run(run_settings({"backend": "ev3", "emulate": True, "seed": 1, "steps": 1000, **given}), "run")
    (told,) = rows_of("run/warnings.csv")
    assert warning in told["warning"] and capsys.readouterr().err == f"Warning: {told['warning']}\n"
