"""Bag shaking from end to end: `brain.run` on the emulator, on this machine and behind `robot.serve`."""

import csv
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchmarks.motoman import line_time_of_run, settings_for
from hw.motoman.inform import parse_job
from tests.helpers import background, command, refusal_of, served, summary_of
from tests.typist import answering

RUN = ("brain.run", "--backend", "motoman", "--learner", "cq-bayes", "--seed", 1, "--set", "report=false")
WATCHED = ("--emulate", "--set", "real_time=true", "--set", "transcript=bytes.txt")
SHORT = ("--set", "max_steps_per_episode=20", "--set", "job_dialect=xrc")


def rows(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def transcript():
    return Path("bytes.txt").read_text("utf-8") if Path("bytes.txt").exists() else ""


def wait_for(text):
    give_up_at = time.monotonic() + 100
    while text not in transcript():
        assert time.monotonic() < give_up_at, f"no {text} in the transcript"
        time.sleep(0.05)


def assert_held_before_the_end():
    wait_for("SVON 0")
    after_start = transcript().split("START TANDEM")[1]
    assert 0 < after_start.index("HOLD 1") < after_start.index("SVON 0")
    assert "MOVL" not in after_start and "TANDEM00,22," not in after_start


def test_a_served_arm_gives_the_same_run_as_a_local_one():
    local = summary_of(*RUN, "--emulate", "--episodes", 3, "--out", "local")
    with served("--backend", "motoman", "--emulate", "--seed", 1) as server:
        summary_of(*RUN, "--host", server.address, "--episodes", 3, "--out", "remote")
    assert local["episodes"] == 3 and rows("local/steps.csv") == rows("remote/steps.csv")
    assert ["200 mm/s" in row["cause"] for row in rows("local/cut_short.csv")] == [True]


def test_episodes_cut_short_are_logged_and_repeated():
    summary_of(*RUN, "--emulate", "--episodes", 4, "--set", "xrc_faults.alarm=0.5", "--out", "run")
    assert any("alarm 4315" in row["cause"] for row in rows("run/cut_short.csv"))
    assert [row["objects_dropped_total"] for row in rows("run/episodes.csv")] == ["5"] * 4


def test_a_dry_run_prints_the_first_job_and_moves_nothing():
    preview = summary_of(*RUN, "--emulate", "--dry-run", "--set", "transcript=bytes.txt")["preview"]
    assert "\r" not in preview  # Windows adds its own when printing
    job = parse_job(preview.encode(), "it")
    assert len(job.instructions) == 163 and all("V=200.0" in line for line in job.instructions[1:-1])
    assert "RPOSC" in transcript() and not any(word in transcript() for word in ("SVON", "START", "TANDEM"))


def test_a_real_arm_waits_for_its_setup_and_its_operator():
    assert "centre_pose" in refusal_of(*RUN)
    with background(sys.executable, "-m", "sim.xrc") as emulator:
        Path("rig.toml").write_text("".join(emulator.stdout.readline() for _ in range(6)), "utf-8")
        run = (*RUN, "--config", "rig.toml", "--set", "transcript=bytes.txt", "--set", "max_steps_per_episode=2")
        assert "Nobody is at the terminal" in command(*run, input="\n").stderr  # which came before the question
        assert "SVON" not in transcript()
        answering([""], *run)
        assert transcript().count("START TANDEM") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_a_request_to_end_holds_the_arm():
    with background(sys.executable, "-m", *RUN, *WATCHED, *SHORT, stderr=subprocess.DEVNULL) as run:
        wait_for("90,001.TANDEM00,")
        run.send_signal(signal.SIGTERM)
        assert run.wait(100) == 130
    assert_held_before_the_end()


def test_a_lost_brain_holds_the_arm():
    with served("--backend", "motoman", *WATCHED, *SHORT[2:]) as server:
        with background(sys.executable, "-m", *RUN, "--host", server.address, *SHORT[:2]):
            wait_for("90,001.TANDEM00,")
        assert_held_before_the_end()


def test_keeping_jobs_halves_the_line_time():
    assert line_time_of_run(settings_for(1, learner="cq-bayes", episodes=100))["ratio"] <= 0.5
