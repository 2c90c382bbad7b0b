"""A user's backend file, in every command that takes a backend."""

import json
import shutil
from pathlib import Path

import gymnasium
import pytest

import tandem
from brain.new import examples
from brain.session import resume_run
from brain.tasks import run_settings
from hw.support.cli import read_settings_file
from hw.support.errors import Stopped, UserError
from robot.backends import USER_BACKENDS
from tests.helpers import command, refusal_of, served, summary_of
from tests.rigs import rows_of

EXAMPLE = examples()["backend"].read_text(encoding="utf-8")
SHORT = {"steps": 30, "seed": 1, "report": False}
NUMPY = (
    ("import math", "import math, numpy"),
    ("ultrasonic_cm=cm", "ultrasonic_cm=numpy.float32(cm), time_s=numpy.array(1.5)"),
    ("min(100, round(cm / 0.7))", "numpy.int64(min(100, cm / 0.7))"),
    ("bumped=bumped", "bumped=numpy.bool_(bumped)"),
    ("self.y + self.wall_mm, self.heading", "self.y + self.wall_mm, numpy.float32(self.heading)"),
    ("return self.x, self.y, self.heading", "return numpy.array([self.x, self.y, self.heading])"),
)
LEAVES_A_TRACE = ("RADIUS_MM = 80", 'RADIUS_MM = 80\nopen("ran", "w").close()')
ARM = """
from sim.arm import SimArm
from robot.backends.sim_arm import SETTINGS
BODY, REAL, open_device = "arm", False, SimArm
"""


@pytest.fixture(autouse=True)
def nothing_loaded():
    USER_BACKENDS.clear()


def write(*changes, text=EXAMPLE):
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    Path("mine.py").write_text(text, encoding="utf-8")
    return "mine.py"


def line_of(words):
    return EXAMPLE[: EXAMPLE.index(words)].count("\n") + 1


def test_a_run_resumes_from_its_copy_as_if_it_had_never_paused():
    tandem.run("whole", backend=write(*NUMPY), room_cm=90, **{**SHORT, "steps": 60})
    tandem.run("halves", backend="mine.py", room_cm=90, **SHORT)
    Path("mine.py").unlink()
    summary_of("brain.run", "--resume", "halves", "--steps", 60)
    assert rows_of("halves/steps.csv") == rows_of("whole/steps.csv")


def test_its_own_setting_reaches_it_and_its_truth_is_logged():
    tandem.run("run", backend=write(), room_cm=50, **SHORT)
    assert all(0 < float(row["x_mm"]) < 500 for row in rows_of("run/steps.csv"))
    with pytest.raises(UserError, match="room_cm must be a number"):
        tandem.open_robot(backend="mine.py", room_cm=5)
    with pytest.raises(UserError, match="Unknown setting"):
        tandem.open_robot(room_cm=50)


def test_a_laptop_drives_a_served_one_without_the_file():
    with served("--backend", write(*NUMPY), "--set", "room_cm=90") as server:
        Path("mine.py").unlink()
        tandem.run("run", server.address, **SHORT)
        assert resume_run("run", {"steps": 40}).summary["steps"] == 40
    record = json.loads(Path("run/settings.json").read_text(encoding="utf-8"))
    assert (record["backend"], record["room_cm"]) == ("mine.py", 90)
    assert not Path("run/code").exists()
    with served("--backend", write()) as server, pytest.raises(UserError, match="room_cm belongs to the server"):
        resume_run("run", {"steps": 50}, server.address)


def test_only_resuming_runs_the_folders_copy():
    tandem.run("run", backend=write(LEAVES_A_TRACE), **SHORT)
    Path("ran").unlink()
    assert "name it with --backend" in refusal_of("brain.run", "--config", "run/settings.json")
    assert run_settings({**read_settings_file("run/settings.json"), "backend": "sim"})["steps"] == 30
    summary_of("brain.report", "run")
    summary_of("brain.console", "run", "--png", "run.png")
    assert command("brain.rank", "run").returncode == 0
    assert not Path("ran").exists()


def test_a_sweep_varies_its_setting_and_keeps_the_file():
    summary = tandem.sweep(out="sweep", backend=write(), vary={"room_cm": [40, 250]}, runs=1, **SHORT)
    small, large = summary["conditions"]
    assert small["collisions"] > large["collisions"]
    Path("mine.py").unlink()
    Path("sweep/summary.json").unlink()
    shutil.rmtree("sweep/example")
    assert summary_of("brain.sweep", "sweep")["conditions"] == summary["conditions"]


def test_check_and_gymnasium_open_it():
    assert summary_of("robot.check", "--backend", write())["robots"][0]["state"] == "ready"
    with gymnasium.make("brain.gym:Tandem/Avoid-v0", backend="mine.py", room_cm=60) as env:
        env.reset(seed=1)
        env.step(0)
        assert env.unwrapped.robot.settings["room_cm"] == 60


def test_an_arm_can_be_a_file_too():
    assert tandem.run(backend=write(text=ARM), episodes=2, seed=1, report=False)["task"] == "shake"


@pytest.mark.parametrize(("says", "real"), [("REAL = False", False), ("REAL = True", True), ("", True)])
def test_it_is_real_unless_it_says_otherwise(says, real):
    with tandem.open_robot(backend=write(("REAL = False", says))) as robot:
        assert robot.real is real


def test_a_real_one_cannot_be_passed_off_as_emulated():
    with pytest.raises(UserError, match="cannot be emulated"):
        tandem.open_robot(backend=write(("REAL = False", "")), emulate=True)


def test_it_may_give_the_rovers_settings_other_defaults():
    write(("SETTINGS = [", 'SETTINGS = [Setting("max_speed_mm_s", 50, ""), '))
    with tandem.open_robot(backend="mine.py") as robot, pytest.raises(UserError, match="from -50 to 50"):
        robot.drive(60, 60, 0.1)


def test_a_stop_holds_even_if_the_files_stop_fails():
    failing = ("self.stopped = True", "assert not self.x")
    with tandem.open_robot(backend=write(failing)) as robot:
        robot.drive(100, 100, 0.1)
        robot.stop()
        with pytest.raises(Stopped):
            robot.drive(100, 100, 0.1)


def test_trouble_in_what_runs_during_a_step_is_not_blamed_on_the_file():
    with tandem.open_robot(backend=write()) as robot, pytest.raises(ZeroDivisionError):
        robot.flow(100, 100, 0.1, lambda: 1 / 0)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (("import math", "import math("), f"line {line_of('import math')}: Python cannot read this"),
        (("import math", "import maths"), f"line {line_of('import math')}: ModuleNotFoundError"),
        (("= left_mm_s * seconds", "= left * seconds"), f"line {line_of('= left_mm_s *')}: NameError"),
        (("def steer", "def stear"), "abstract method"),
        (("def open_device", "def open"), "It needs def open_device"),
        (("return RoundRover(settings)", "return RoundRover"), "an instance of your Rover class"),
        (("REAL = False", 'REAL = "False"'), "REAL must be True or False"),
        (("REAL = False", 'BODY = "car"'), "BODY must be one of"),
        (("REAL = False", 'BODY = "none"'), "BODY must be one of"),
        (("SETTINGS = [", "SETTINGS = [150, "), "SETTINGS must be a list"),
        (("150.0", "15.0"), "The default of room_cm"),
        (('Setting("room_cm"', 'Setting("alpha"'), "has a setting called alpha"),
        (('Setting("room_cm"', 'Setting("arena"'), "has a setting called arena"),
        (("ultrasonic_cm=cm", "ultrasonic_cm=math.nan"), "ultrasonic_cm must be a finite number, not nan"),
        (("ultrasonic_cm=cm", "ultrasonic_cm=-1"), "ultrasonic_cm must be from 0 to 255, not -1"),
        (("battery_v=7.5", "battery_v=None"), "battery_v must be a finite number"),
        (("bumped=bumped", 'bumped="yes"'), "bumped must be"),
        (("return self.read()._replace", "self.read()._replace"), "drive() gave an answer that makes no sense"),
        (("self.y + self.wall_mm, self.heading", "self.y"), "(x_mm, y_mm, heading in radians)"),
        (("return self.x, self.y, self.heading", "return self"), "snapshot() gave"),
    ],
)
def test_a_mistake_or_a_senseless_reading_gets_one_line(change, words):
    with pytest.raises(UserError, match="^mine.py") as refusal:
        tandem.run(backend=write(change), **SHORT)
    assert words in str(refusal.value)


@pytest.mark.parametrize("answer", ['{"a": 1}', '{"a": math.nan}, []', "{}, [1]"])
def test_a_senseless_diagnosis_gets_one_line(answer):
    backend = write(("    def stop(", f"    def diagnose(self):\n        return {answer}\n\n    def stop("))
    with tandem.open_robot(backend=backend) as robot, pytest.raises(UserError, match=r"^mine.py: diagnose\(\) gave"):
        robot.diagnose()


def test_a_task_files_constant_cannot_set_the_backends_setting():
    Path("task.py").write_text(examples()["task"].read_text(encoding="utf-8") + "ROOM_CM = 50\n", encoding="utf-8")
    with pytest.raises(UserError, match="has a setting called room_cm"):
        run_settings({"backend": write(), "task": "task.py"})
