"""Tandem's commands in a Windows Python, with their peers on this side. .ci/wine installs it, and runs these."""

import contextlib
import json
import os
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest

from brain.session import start_run
from brain.tasks import run_settings
from tests.rigs import Relay, guard_for, rows_of, serving, wait_until

PYTHON = os.environ.get("TANDEM_WINDOWS_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="Windows is tested by .ci/wine")
HOLD_A_FILE = """
import _winapi, sys
_winapi.CreateFile(sys.argv[1], _winapi.GENERIC_READ, 1, 0, _winapi.OPEN_EXISTING, 0, 0)  # shared for reading only
print("held", flush=True)
input()
"""


@pytest.fixture(autouse=True)
def pupils_folder(private_folders, monkeypatch):
    Path("Zoë's work").mkdir()
    monkeypatch.chdir("Zoë's work")
    for name in ("robot.py", "sim.py", "brain.py"):
        Path(name).write_text("raise SystemExit('a pupil wrote this')", encoding="utf-8")


def environment():
    folders = {name: "Z:" + os.environ[name].replace("/", "\\") for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME")}
    return {**os.environ, **folders, "PYTHONIOENCODING": "utf-8"}


def tandem(*words):
    whole = ["wine", PYTHON, "-m", "tandem", *map(str, words)]
    done = subprocess.run(whole, env=environment(), input="", capture_output=True, encoding="utf-8", timeout=270)
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextlib.contextmanager
def in_a_console(*words):
    """The process, with `type(bytes)` and what it has `said`."""
    keyboard, console = os.openpty()
    whole = ["setsid", "--ctty", "--wait", "wine", PYTHON, "-m", "tandem", *map(str, words)]
    process = subprocess.Popen(whole, env=environment(), stdin=console, stdout=console, stderr=console)
    os.close(console)
    process.type, process.said = lambda keys: os.write(keyboard, keys), bytearray()

    def listen():
        with contextlib.suppress(OSError):
            while chunk := os.read(keyboard, 9999):
                process.said += chunk

    threading.Thread(target=listen, daemon=True).start()
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def test_the_main_job_gives_the_run_that_it_gives_here():
    assert "Report: my run" in tandem("run", "--seed", 1, "--steps", 300, "--out", "my run")
    start_run(run_settings({"seed": 1, "steps": 300}), "here")
    assert rows_of("my run/steps.csv") == rows_of("here/steps.csv")


def test_a_sweep_of_a_pupil_s_file_and_a_report_of_folders_with_a_star():
    tandem("new", "task")
    Path("e.toml").write_bytes(b'task = "my_task.py"\r\nruns = 3\r\nsteps = 200\r\n[vary]\r\nnear = [15, 25]\r\n')
    assert json.loads(tandem("sweep", "e.toml", "--out", "sweep a", "--json"))["runs"] == 6
    shutil.copytree("sweep a", "sweep b")
    assert Path(
        json.loads(tandem("report", "sweep *", "--out", "both", "--json"))["report"].replace("\\", "/")
    ).exists()


@pytest.mark.parametrize("peer", ["answering", "silent"])
def test_ctrl_c_ends_a_run_over_the_link_and_holds_a_served_arm(peer):
    guard, silent, stops = guard_for(real_time=True, backend="motoman", emulate=True), [], []
    with serving(guard) as address, Relay(address, lambda *data: not silent) as relay:
        words = "run", "--task", "shake", "--host", relay.address, "--out", "run", "--set", "report=false"
        with in_a_console(*words) as brain:
            wait_until(lambda: guard.device.cell.pan.hidden, 200)  # the job has begun to shake
            stop = guard.device.stop
            guard.device.stop = lambda: (stops.append(time.monotonic()), stop())
            if peer == "silent":
                silent.append(True)
            pressed_at = time.monotonic()
            brain.type(b"\x03")
            assert brain.wait(20) == 130
        assert b"--resume" in brain.said
        wait_until(lambda: stops)
        # The promise itself: an arm that can be reached is held at once, and one that cannot when its lease ends.
        assert stops[0] - pressed_at < (0.5 if peer == "answering" else 5)


def test_a_table_held_open_ends_no_run_and_is_written_once_it_is_free():
    with serving(guard_for(real_time=True)) as address:
        words = "run", "--host", address, "--steps", 60, "--out", "run", "--set", "report=false"
        with in_a_console(*words) as brain:
            wait_until(Path("run/summary.json").exists, 200)
            holder = ["wine", PYTHON, "-P", "-c", HOLD_A_FILE, "run\\q_table.csv"]
            with subprocess.Popen(
                holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            ) as excel:
                assert b"held" in excel.stdout.readline()
                wait_until(lambda: b"q_table.csv" in brain.said, 100)
                excel.communicate(b"\n")
            assert brain.wait(100) == 0
    assert len(rows_of("run/steps.csv")) == 60 and any(row["forward"] for row in rows_of("run/q_table.csv"))
