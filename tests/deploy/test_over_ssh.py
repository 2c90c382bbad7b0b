"""Deployments through a real OpenSSH server to a real Python 3.5."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hw.support.files import write_json
from robot import roster
from robot.remote import RemoteLine
from tests.classroom import ACCOUNT, PASSPHRASE, needs_classroom, open_classroom
from tests.helpers import background, command, refusal_of, summary_of
from tests.rigs import wait_until

pytestmark = [needs_classroom, pytest.mark.slow]


@pytest.fixture(scope="module")
def shared_room():
    with open_classroom() as room:
        yield room


@pytest.fixture
def room(shared_room):
    yield shared_room
    shared_room.switch_all_off()
    for home in (shared_room.folder / "homes").iterdir():
        shutil.rmtree(home)


def deployed(room, *args, **options):
    done = room.deploy(*args, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["robots"]


def refusal(room, *args, **options):
    done = room.deploy(*args, **options)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1), done.stderr
    return done.stderr


def add_red(room, *args, steps=60):
    return deployed(room, "red=" + room.login("a"), "--emulate", "--set", f"steps={steps}", *args)[0]


def learn_over_link(name, out, *args):
    return summary_of("brain.run", "--host", name, "--steps", 60, "--out", out, "--set", "report=false", *args)


def served_settings(name):
    with contextlib.closing(RemoteLine(name)) as line:
        return line.status(False)["settings"]


def versions(room):
    return sorted(path.name for path in (room.home("a") / ".tandem").glob("version.*"))


@pytest.fixture
def typist(tmp_path, monkeypatch):
    """Gives ssh the key's passphrase, trusts no new host, and lists what was asked."""
    script, asked = tmp_path / "typist", tmp_path / "asked"
    answer = f'case "$1" in *yes/no*) echo no ;; *) echo "{PASSPHRASE}" ;; esac'
    script.write_text(f'#!/bin/sh\necho "$1" >>{asked}\n{answer}\n', encoding="utf-8")
    script.chmod(0o755)
    monkeypatch.setenv("SSH_ASKPASS", str(script))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
    return lambda: asked.read_text(encoding="utf-8").splitlines() if asked.exists() else []


def test_from_a_stock_brick_to_fetched_results(room):
    probe = "import importlib.util as u, os, sys, rpyc; print(sys.version[:3], rpyc.__version__, u.find_spec('numpy'))"
    assert room.run("a", f'python3 -c "{probe}"; id -un').stdout.split("\n")[:2] == ["3.5 (3, 3, 0) None", ACCOUNT]

    red = add_red(room, "--set", "seed=7")
    assert red["packed_bytes"] < 250_000 and red["address"].startswith("127.0.0.1:")
    current = room.home("a") / ".tandem/current"
    assert f"listening on {red['address']}" in (current / "server.log").read_text(encoding="utf-8")
    assert len(list(current.glob("code/**/*.pyc"))) == len(list(current.glob("code/**/*.py")))
    assert (current / "key").stat().st_mode & 0o077 == 0

    over_link = learn_over_link("red", "linked", "--seed", 7)
    screen = room.run("a", "tandem/learn").stdout
    assert screen.startswith("red\n") and "step  60/60" in screen
    assert f"points {round(over_link['total_reward'], 1):g}\nbumps {over_link['collisions']}\nFinished." in screen
    assert "002-demo" in room.run("a", "tandem/demo").stdout

    assert deployed(room, "red", "--fetch")[0]["fetched"] == ["runs/red/001-learn", "runs/red/002-demo"]
    assert Path("runs/red/001-learn/q_table.csv").read_bytes() == Path("linked/q_table.csv").read_bytes()
    assert deployed(room, "--all", "--fetch")[0]["fetched"] == []

    assert deployed(room, "red", "--remove")[0]["runs_kept"]
    left = sorted(path.relative_to(room.home("a")).as_posix() for path in room.home("a").glob("*/*"))
    assert left == ["tandem/runs"] and (room.home("a") / "tandem/runs/001-learn/steps.csv").exists()
    assert roster.names() == []


def test_deploying_again_keeps_runs_key_settings_and_table(room):
    summary_of("brain.run", "--steps", 300, "--out", "taught", "--set", "report=false", "--set", "memory=action")
    address = add_red(room, "--policy", "taught", "--set", "track_mm=140")["address"]
    key = Path(roster.key_path("red")).read_bytes()
    room.run("a", "tandem/learn")

    assert deployed(room, room.login("a"), "--set", "wheel_diameter_mm=60")[0]["address"] == address
    assert Path(roster.key_path("red")).read_bytes() == key and len(versions(room)) == 1
    assert [served_settings("red")[name] for name in ("track_mm", "wheel_diameter_mm")] == [140, 60]

    assert "Finished." in room.run("a", "tandem/demo").stdout
    runs = room.home("a") / "tandem/runs"
    demo = json.loads((runs / "002-demo/settings.json").read_text(encoding="utf-8"))
    assert (demo["memory"], demo["frozen"], Path(demo["policy"]).name) == ("action", True, "table")
    assert (runs / "001-learn/steps.csv").exists()


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        ('head -c 40000 | sh -c "$SSH_ORIGINAL_COMMAND"; exit', "The link was cut"),
        # The kernel's own error for a full disk, part of the way through unpacking.
        ("echo '/bin/tar \"$@\"; cat /bin/sh >/dev/full' >tar; chmod +x tar; PATH=~:$PATH", "The SD card is full"),
    ],
)
def test_a_failed_transfer_leaves_the_old_version_working(room, mishap, message):
    add_red(room)
    before = versions(room)
    with room.mishap("a", mishap):
        assert message in refusal(room, "red", "--set", "track_mm=140")
    assert versions(room) == before and served_settings("red")["track_mm"] == 120
    assert "track_mm" not in roster.settings_of("red")


def test_a_server_that_does_not_start_gives_way_to_the_old_one(room):
    add_red(room)
    before = versions(room)
    assert "not an EV3" in refusal(room, "red", "--set", "emulate=false")
    assert versions(room) == before and served_settings("red")["emulate"]


def test_an_old_bundle_and_a_wrong_key_are_mended_by_deploying_again(room):
    add_red(room)
    assert room.run("a", "echo 'PROTOCOL_VERSION = 0' >>.tandem/current/code/robot/protocol.py").returncode == 0
    with background(*room.on_brick("a", "tandem/serve"), stderr=subprocess.DEVNULL) as serve:
        assert any(line.startswith("listening on") for line in serve.stdout)
        assert "again with 'tandem deploy'" in refusal_of("brain.run", "--host", "red")
        deployed(room, "red")
    Path(roster.key_path("red")).write_text("0" * 64, encoding="utf-8")
    assert "red has a different key" in refusal_of("robot.check", "--host", "red")
    deployed(room, "red")
    assert summary_of("robot.check")["robots"][0]["ok"]


def test_each_failure_gets_a_line_and_the_other_bricks_go_on(room, typist):
    bricks = ("keyless", "nowhere", "off", "stranger", "a", "locked1", "locked2")
    done = room.deploy(*map(room.login, bricks), "--emulate")
    lines = dict(line.split(": ", 1) for line in done.stderr.splitlines())
    assert done.returncode == 2 and sorted(lines) == sorted(bricks[:4])
    assert "password" in lines["keyless"] and "maker" in lines["keyless"]
    assert "No computer called nowhere" in lines["nowhere"]
    assert "does not answer" in lines["off"]
    assert "answer yes" in lines["stranger"]
    assert roster.names() == ["a", "locked1", "locked2"]
    assert [sum(secret in line for line in typist()) for secret in ("password", "passphrase")] == [1, 2]


def test_the_key_is_on_no_command_line_and_in_no_log(room):
    with room.mishap("a", 'echo "$SSH_ORIGINAL_COMMAND" >>commands; env >>commands; echo chatter from .bashrc'):
        done = room.deploy("red=" + room.login("a"), "--emulate")
    assert done.returncode == 0, done.stderr
    key = Path(roster.key_path("red")).read_bytes().strip()
    server = Path("/proc", (room.home("a") / ".tandem/motors.pid").read_text(encoding="utf-8").strip())
    assert b"robot.serve" in (server / "cmdline").read_bytes()
    assert key not in (done.stdout + done.stderr).encode() + (server / "cmdline").read_bytes()
    learn_over_link("red", "run")
    files = [path for top in (room.home("a"), Path.cwd()) for path in top.rglob("*") if path.is_file()]
    assert [path.name for path in files if key in path.read_bytes()] == ["key", "key"]


def test_a_brick_is_not_mistaken_for_another_at_its_address(room):
    add_red(room)
    room.run("a", "printf blue >.tandem/current/name")
    for option in ([], ["--fetch"], ["--remove"]):
        assert "is called blue" in refusal(room, "red", *option)


def test_a_renamed_brick_loses_its_old_name_but_not_its_settings(room):
    deployed(room, room.login("a"), "--emulate", "--set", "track_mm=140")
    write_json(roster.settings_path("a"), {**roster.settings_of("a"), "wheel_diameter_mm": 60})  # not yet deployed
    (problem,) = add_red(room)["problems"]
    assert roster.settings_path("a") in problem and served_settings("red")["track_mm"] == 140
    assert roster.names() == ["red"]


def test_laptops_share_a_brick_and_nobody_loses_a_key_or_a_calibration_unasked(room, tmp_path):
    pupil, guest = ({"env": {**os.environ, "XDG_CONFIG_HOME": str(tmp_path / who)}} for who in ("pupil", "guest"))
    assert "without --join" in refusal(room, room.login("a"), "--join", **guest)
    add_red(room, "--set", "track_mm=140")
    deployed(room, "red=" + room.login("a"), "--set", "wheel_diameter_mm=60", **pupil)
    assert summary_of("robot.check", "--stop")["robots"][0]["state"] == "stopped"
    deployed(room, "red", "--set", "track_mm=141", **pupil)
    write_json(roster.settings_path("red"), {**roster.settings_of("red"), "max_speed_mm_s": 390})
    assert "It is stopped" in deployed(room, "red")[0]["problems"][0]
    served = served_settings("red")
    assert [served[name] for name in ("track_mm", "wheel_diameter_mm", "max_speed_mm_s")] == [141, 60, 390]

    before = versions(room)
    assert deployed(room, room.login("a"), "--join", **guest)[0]["name"] == "red" and versions(room) == before
    assert summary_of("robot.check", "--clear", **guest)["robots"][0]["state"] == "cleared"

    deployed(room, "red", "--new-key", "--reset-settings", "--emulate")
    assert served_settings("red")["track_mm"] == 120
    assert "different key" in refusal_of("robot.check", **guest)


def test_a_laptop_stops_a_brick_that_learns_by_itself_until_a_person_clears_it(room):
    add_red(room, "--set", "real_time=true", steps=2000)
    log = room.home("a") / "tandem/runs/001-learn/steps.csv"
    with background(*room.on_brick("a", "tandem/learn"), stderr=subprocess.DEVNULL) as learn:
        wait_until(lambda: lines_in(log) > 2)
        assert "The brick itself (process" in refusal_of("brain.run", "--host", "red")
        assert summary_of("robot.check", "--stop")["robots"][0]["state"] == "stopped"
        assert "Stopped. The run is" in learn.communicate(timeout=60)[0] and learn.returncode == 2
    stopped_at = lines_in(log)
    assert [room.run("a", f"tandem/{launcher}").returncode for launcher in ("resume", "demo")] == [2, 2]
    terminal, console = pty.openpty()
    with open(terminal, "r+b", 0) as screen:
        resume = room.choose_in_menu("a", "resume", console)
        os.close(console)
        assert any(b"Centre" in line for line in screen) and lines_in(log) == stopped_at
        wait_until(lambda: screen.write(b"\n") and lines_in(log) > stopped_at)
        room.switch_off("a")
        resume.wait()


def test_start_at_boot_is_a_unit_that_leaves_a_busy_brick_alone(room):
    (problem,) = add_red(room, "--boot")["problems"]
    assert "sudo loginctl enable-linger" in problem
    unit = room.home("a") / ".config/systemd/user/default.target.wants/tandem.service"
    start = unit.read_text(encoding="utf-8").split("ExecStart=")[1].split("\n")[0].replace("%h", "$HOME")
    second = room.run("a", start)
    assert second.returncode == 0 and "listening" not in second.stdout and served_settings("red")
    room.switch_off("a")
    with background(*room.on_brick("a", start), stderr=subprocess.DEVNULL) as at_boot:
        assert any(line.startswith("listening on") for line in at_boot.stdout) and served_settings("red")
    deployed(room, "red", "--no-boot")
    assert not list(room.home("a").glob(".config/**/tandem.service"))


def test_a_run_ended_with_the_back_button_can_be_resumed(room):
    add_red(room, "--set", "real_time=true", steps=8)
    assert "Choose learn" in " ".join(room.run("a", "tandem/resume").stdout.split())
    log = room.home("a") / "tandem/runs/001-learn/steps.csv"
    with background(*room.on_brick("a", "tandem/learn"), stderr=subprocess.DEVNULL):
        wait_until(lambda: lines_in(log) > 2)
        room.switch_off("a")  # SIGKILL, as the brick's menu sends it
    terminal, console = pty.openpty()
    with open(terminal, "r+b", 0) as screen:
        resume = room.choose_in_menu("a", "resume", console)
        os.close(console)
        assert any(b"bumps" in line for line in screen)
        shown = b""
        while b"Finished." not in shown:
            shown += screen.read(1000)
        assert b"step  8/8" in shown and resume.poll() is None  # the score stays up until a button is pressed
        wait_until(lambda: screen.write(b"\n") and resume.poll() is not None)
    assert [line.split(",")[0] for line in log.read_text(encoding="utf-8").splitlines()[1:]] == list("12345678")


def test_ten_bricks_are_deployed_listed_driven_and_stopped(room):
    names = [f"brick{number}" for number in range(10)]
    deployed(room, *map(room.login, names), "--emulate", "--set", "real_time=true")
    assert len({Path(roster.key_path(name)).read_bytes() for name in names}) == 10
    with contextlib.ExitStack() as stack:
        run = (sys.executable, "-m", "brain.run", "--set", "report=false")
        brains = [stack.enter_context(background(*run, "--host", name, "--out", name)) for name in names]
        wait_until(lambda: all(lines_in(Path(name, "steps.csv")) > 2 for name in names))
        listed = json.loads(command("robot.check", "--json").stdout)["robots"]
        assert [robot["name"] for robot in listed] == names
        assert all(f"(process {brain.pid})" in robot["driver"] for brain, robot in zip(brains, listed))
        assert {robot["state"] for robot in summary_of("robot.check", "--stop")["robots"]} == {"stopped"}
        assert [brain.wait(60) for brain in brains] == [2] * 10


def lines_in(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def test_a_pupil_s_files_run_from_the_brick_s_menu_as_on_the_laptop(room):
    for example in ("task", "learner"):
        summary_of("brain.new", example)
    task = Path("my_task.py").read_text(encoding="utf-8").replace('"curve" else', "f\"cur{'ve'}\" else")
    Path("my_task.py").write_text(task + "import numpy\n", encoding="utf-8")
    files = ("--task", "my_task.py", "--learner", "my_learner.py")
    assert "has no numpy" in refusal(room, "red=" + room.login("a"), "--emulate", *files)
    Path("my_task.py").write_text(task, encoding="utf-8")
    add_red(room, *files, "--set", "near=30", "--set", "seed=7")
    learn_over_link("red", "linked", *files, "--seed", 7)
    deployed(room, "red", "--set", "track_mm=120")
    assert all("Finished." in room.run("a", f"tandem/{launcher}").stdout for launcher in ("learn", "demo"))
    deployed(room, "red", "--fetch")
    assert Path("runs/red/001-learn/q_table.csv").read_bytes() == Path("linked/q_table.csv").read_bytes()
    assert json.loads(Path("runs/red/002-demo/settings.json").read_bytes())["near"] == 30
    assert summary_of("brain.rank", "runs/red")["ranking"][0]["place"] == 1  # which needs the run's own files
    deployed(room, "red", "--task", "avoid", "--learner", "q")
    assert not {"near", "sources"} & set(roster.settings_of("red"))
