import json
import socket
from pathlib import Path

import pytest

from robot import roster
from robot.keys import read_or_make_key
from robot.open import open_robot, robot_settings
from tests.helpers import command, refusal_of, served, summary_of
from tests.typist import answering

EV3 = ("--backend", "ev3", "--emulate")


def checked(*args, status):
    done = command("robot.check", *args, "--json")
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)["robots"]


def enrol(name, address, **settings):
    read_or_make_key(roster.key_path(name))
    roster.enrol(roster.Entry(name, address, "robot@" + name), settings)


@pytest.fixture
def red():
    with served(*EV3, "--key", roster.key_path("red")) as server:
        enrol("red", server.address)
        yield server


@pytest.fixture
def switched_off():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        enrol("off", f"127.0.0.1:{closed.getsockname()[1]}")
        yield


def test_a_sound_brick_shows_its_ports_and_is_not_moved(red):
    def pose():
        with open_robot(robot_settings({"backend": "ev3"}), "red") as robot:
            robot.read()
            return robot.truth()

    before = pose()
    (robot,) = checked("--host", "RED", status=0)
    assert (robot["ok"], robot["problems"], robot["state"], robot["battery_v"]) == (True, [], "ready", 7.8)
    assert robot["ports"]["B"] == "large motor" and robot["ports"]["4"] == "IR sensor" and "A" not in robot["ports"]
    assert sorted(robot["readings"]) == ["ir_percent", "touching", "ultrasonic_cm"] and robot["link_delay_ms"] > 0
    assert sorted(robot["versions"]) == ["ev3dev2", "python", "tandem"]
    shown = command("robot.check", "--host", red.address, "--set", "track_mm=130")
    assert "port 1         touch sensor" in shown.stdout and "no effect: track_mm" in shown.stderr
    assert pose() == before


def test_a_served_brick_is_checked_for_a_task_and_stays_with_its_driver():
    task = 'STATES = ["s"]\nACTIONS = [("go", 50, 50)]\ndef state(step): return 0\ndef reward(step): return step.{}'
    Path("gyro.py").write_text(task.format("gyro_deg"), encoding="utf-8")
    Path("light.py").write_text(task.format("light_percent"), encoding="utf-8")
    with served(*EV3, "--set", "build_mistakes=no_gyro") as server:
        asking = ("--host", server.address, "--task")
        assert "light_percent" in checked(*asking, "light.py", status=0)[0]["readings"]
        assert "gyro" in checked(*asking, "gyro.py", status=1)[0]["problems"][0]
        assert "of the kind rover" in checked(*asking, "crawl", status=1)[0]["problems"][0]
        with open_robot(robot_settings({"backend": "ev3"}), server.address) as robot:
            robot.read()
            assert "were not tried" in checked(*asking, "gyro.py", status=1)[0]["problems"][0]
            robot.require_place()


def test_a_stop_reaches_every_robot_it_can_and_names_the_rest(red, switched_off):
    done = command("robot.check", "--stop")
    assert (done.returncode, done.stdout) == (2, "red: stopped\n") and done.stderr.startswith("off is NOT stopped: ")
    assert "--clear --host red" in refusal_of("brain.run", "--host", "red")
    *rows, remedy = command("robot.check").stdout.splitlines()
    assert remedy.endswith("--clear --host red")
    assert [row.split() for row in rows] == [
        ["name", "battery", "driver", "state"],
        ["off", "-", "-", "unreachable"],
        ["red", "7.8", "V", "-", "stopped"],
    ]
    assert [robot["ok"] for robot in checked("--clear", "--host", "red", "off", status=2)] == [True, False]
    assert summary_of("brain.run", "--host", "red", "--steps", 5, "--set", "report=false")["finished"]


def test_a_damaged_record_keeps_the_stop_from_no_other_robot(red):
    enrol("broken", "127.0.0.1:1")
    Path(roster.key_path("broken")).with_name("robot.json").write_text("{", encoding="utf-8")
    assert [robot["state"] for robot in checked("--stop", status=2)] == ["unreachable", "stopped"]


def test_only_a_brick_beeps(red):
    assert checked("--beep", status=0)[0]["state"] == "beeped"
    assert checked("--beep", "--backend", "sim", status=1)[0]["problems"] == ["Only an EV3 can beep."]


@pytest.mark.parametrize(
    ("setting", "remedy"),
    [
        ("build_mistakes=no_touch", "No touch sensor"),
        ("build_mistakes=stuck_touch", "The bumper is pressed"),
        ("min_battery_v=7.6", "Charge or change it"),
    ],
)
def test_a_problem_is_told_once_with_its_remedy(setting, remedy):
    (robot,) = checked(*EV3, "--set", setting, status=1)
    assert not robot["ok"] and len(robot["problems"]) == 1 and remedy in robot["problems"][0]


def test_watching_finds_the_sensors_that_never_change():
    (robot,) = checked(*EV3, "--watch", 3, "--set", "build_mistakes=stuck_ultrasonic", status=1)
    # Nobody presses the emulated bumper or turns a wheel, and the IR sensor is noisy.
    assert [problem.split(" never")[0] for problem in robot["problems"]] == [
        "The touch sensor",
        "The ultrasonic sensor",
        "The left motor's encoder",
        "The right motor's encoder",
    ]


def test_settings_that_do_not_fit_the_brick_are_found():
    with served(*EV3, "--key", roster.key_path("red"), "--set", "build_mistakes=no_ir") as server:
        enrol("red", server.address, track_mm=133.0)
        behind, sensor = checked(status=1)[0]["problems"]
    assert "track_mm" in behind and sensor.endswith("tandem deploy red --set sensor=ultrasonic")


def test_an_arm_gives_its_status():
    (arm,) = checked("--backend", "motoman", "--emulate", status=0)
    assert (arm["readings"]["mode"], arm["readings"]["servos_on"]) == ("play", False)


def test_a_calibration_is_saved_for_its_robot_and_runs_in_the_simulator(red):
    answers = ["", "left", "forwards", "", "r", "F", "", "far", "22,5", "", "360", "", ""]
    unfinished = answering(answers[:5], "robot.check", "--calibrate")
    assert unfinished.returncode == 2 and roster.settings_of("red") == {}
    # Nobody carries the emulated robot to a wall, which its range sensors notice.
    done = answering(answers, "robot.check", "--calibrate")
    assert done.returncode == 1 and "did not see the wall" in done.stdout and "tandem deploy red" in done.stderr
    summary_of(
        "brain.run", "--config", roster.settings_path("red"), "--steps", 5, "--out", "s", "--set", "report=false"
    )
    used = json.loads(Path("s/settings.json").read_text(encoding="utf-8"))
    assert (used["backend"], used["wheel_diameter_mm"]) == ("sim", 43.2)


def test_with_nothing_to_ask_it_says_so():
    assert "--host" in refusal_of("robot.check", "--stop")
