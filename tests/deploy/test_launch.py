import os
import subprocess
from pathlib import Path

import pytest

from brain.new import examples
from brain.session import start_run
from brain.tasks import run_settings
from brain.tasks.request import SOURCES
from deploy.bundle import write_bundle
from deploy.screen import Screen
from hw.ev3.buttons import ARROWS, BACK, CENTRE, EV_KEY, EVENT
from hw.support.files import write_json
from robot.keys import read_or_make_key
from tests.brick import PYTHON35, needs_python35, stock_libraries
from tests.helpers import background, command
from tests.rigs import rows_of, wait_until


@needs_python35
def test_a_brick_learns_without_rpyc_and_numbers_its_runs(monkeypatch):
    write_bundle(Path("code"))
    Path("code/rpyc/__init__.py").write_text("raise SystemExit('rpyc was imported')", encoding="utf-8")
    Path("settings.json").write_text('{"emulate": true, "steps": 5}', encoding="utf-8")
    Path("runs/041-demo").mkdir(parents=True)
    monkeypatch.setenv("PYTHONPATH", str(stock_libraries(Path("libraries").resolve())))
    read_or_make_key("key")
    Path("port").write_text("0", encoding="utf-8")
    done = command("deploy.launch", "learn", "..", "../runs", "../latch.json", python=PYTHON35, cwd="code", input="")
    assert done.returncode == 0, done.stderr
    assert "042-learn\nstep  5/5" in done.stdout and Path("runs/042-learn/q_table.csv").exists()


def test_the_screen_shows_the_score_that_the_task_is_judged_by(capsys):
    settings = run_settings({"task": str(examples()["park"]), "learner": "rule", "steps": 40, "seed": 1})
    screen = Screen(lambda robot: None)
    outcome = start_run(settings, "run", operator=screen, quiet=True)
    screen.leave_up("Finished.", outcome.trial)
    assert outcome.summary["parked"] > 0
    assert f"parked {outcome.summary['parked']}\nbumps 0\nFinished." in capsys.readouterr().out


# A launcher as brick.sh starts it, but that its brick is emulated and passes for real. The test's presses come through
# the button device, to the driver's own thread.
ON_A_BRICK = """
import {module} as command
from hw.ev3 import buttons
from hw.ev3.driver import Ev3Rover
from hw.ev3.transport import Transport
from robot.backends import ev3
from sim.ev3.brick import Brick

def open_device(settings):
    brick = Brick(dict(settings, real_time=True))
    return Ev3Rover(settings, Transport(brick.sysfs.list_devices, buttons.Buttons(), brick.clock))

buttons.DEVICE, ev3.open_device, command.EVERYWHERE = "../buttons", open_device, "127.0.0.1"
command.run_command(command.main)
"""
TASK = """
import time
STATES = ["anywhere"]
ACTIONS = [("spin", -100, 100)]
STEP_S = 0.05
def state(step): return 0
def reward(step): return 1
def ended(step):
    if step.number == {hangs_at}:
        print("hanging", flush=True)
        time.sleep(1000)
    return step.number >= 2
"""


@pytest.fixture
def brick(monkeypatch):
    """Gives a function that presses a button."""
    write_bundle(Path("code"))
    monkeypatch.setenv("PYTHONPATH", str(stock_libraries(Path("libraries").resolve())))
    read_or_make_key("key")
    Path("port").write_text("0", encoding="utf-8")
    os.mkfifo("buttons")
    with open("buttons", "r+b", 0) as kernel:
        yield lambda code: kernel.write(EVENT.pack(0, 0, EV_KEY, code, 1))


class Presser(Screen):
    """Presses one button at each question."""

    def __init__(self, press, button):
        super().__init__(lambda robot: None)
        self.press, self.button = press, button

    def _draw(self, lines):
        if "to go on" in " ".join(lines):
            self.press(self.button)


def deploy_task(hangs_at=-1):
    text = TASK.format(hangs_at=hangs_at)
    Path("task.py").write_text(text, encoding="utf-8")
    write_json("settings.json", {"task": "task.py", "steps": 6, SOURCES: ["task.py"]})
    write_json("sources.json", {SOURCES: {"task.py": text}})


def launched(launcher, console=subprocess.DEVNULL):
    words = "-c", ON_A_BRICK.format(module="deploy.launch"), launcher, "..", "../runs", "../latch.json"
    return background(PYTHON35, *words, cwd="code", stdin=console)


def last_screens(launcher, press, answers):
    """Answers each "Put the robot back" with the next button, and returns all that is shown after the last."""
    shown, answers = "", list(answers)
    keyboard, console = os.openpty()
    with open(keyboard, "wb", 0) as keys, open(console, "rb") as stdin, launched(launcher, stdin) as program:
        for line in filter(str.strip, program.stdout):
            shown = " ".join([*shown.split(), *line.split()])
            if shown.endswith("button to go on."):
                shown = ""
                press(answers.pop(0))
            elif shown.endswith(("Finished.", "The run is saved.", "leaves it stopped.")):
                keys.write(b"\n")  # while nothing drives, the centre button types Enter
    assert not answers, shown
    return shown


@needs_python35
def test_each_launcher_runs_a_task_with_an_ending_to_its_last_step_by_the_buttons_alone(brick):
    deploy_task()
    assert "step 6/6" in last_screens("learn", brick, [CENTRE, CENTRE])
    assert "step 6/6" in last_screens("demo", brick, [CENTRE, CENTRE])
    assert "Stopped." in last_screens("learn", brick, [CENTRE, BACK])
    assert "step 6/6" in last_screens("resume", brick, [CENTRE])


@needs_python35
def test_the_launcher_serve_lets_a_laptop_do_the_same_and_back_ends_its_wait(brick):
    deploy_task()
    words = "-c", ON_A_BRICK.format(module="robot.serve"), "--task", "../task.py", "--key", "../key"
    with background(PYTHON35, *words, "--port", 0, "--bind", "127.0.0.1", cwd="code") as server:
        host, settings = server.stdout.readline().split()[2], run_settings({"task": "task.py", "steps": 6}, "ev3")
        assert start_run(settings, "whole", host, "key", Presser(brick, CENTRE)).summary["finished"]
        assert "Back button" in str(start_run(settings, "cut", host, "key", Presser(brick, BACK)).cut_short_by)


@needs_python35
def test_back_stops_a_brick_whose_task_hangs(brick):
    deploy_task(hangs_at=2)
    with launched("learn") as program:
        assert any(line == "hanging\n" for line in program.stdout)
        brick(BACK)
        wait_until(lambda: "Back button" in Path("latch.json").read_text(encoding="utf-8"))


@needs_python35
def test_a_trick_is_taught_on_the_brick_s_arrows_alone(brick):
    text = 'STATES = ["anywhere"]\nACTIONS = [("spin", -100, 100), ("stay", 0, 0)]\ndef state(step): return 0\n'
    Path("task.py").write_text(text, encoding="utf-8")
    write_json("settings.json", {"task": "task.py", "steps": 12, "patience_s": 25, SOURCES: ["task.py"]})
    write_json("sources.json", {SOURCES: {"task.py": text}})
    code_of = {arrow: code for code, arrow in ARROWS.items()}
    replies = {"< what now? >": "left", "< stay >": "up", "Up good, down bad.": "up"}
    with launched("learn") as program:
        for line in map(str.strip, program.stdout):
            if line in replies and (line.startswith("<") or len(replies) == 1):
                brick(code_of[replies.pop(line)])
    (folder,) = Path("runs").iterdir()
    assert [row["signal"] for row in rows_of(folder / "teaching.csv")] == ["asked", "answered", "good"]
    assert {row["action"] for row in rows_of(folder / "steps.csv")} == {"stay"}
