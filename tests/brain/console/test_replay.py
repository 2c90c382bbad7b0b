import shutil
from pathlib import Path

import pygame
import pytest
from PIL import Image

from brain.console.arena import ArenaPanel
from brain.console.recordings import open_recording
from brain.console.replay import Replay
from brain.console.scene import WORLD
from brain.session import resume_run, start_run
from brain.store import q_table
from brain.tasks import run_settings
from hw.rover import Reading
from hw.support.errors import UserError
from robot.client import Step
from tests.helpers import refusal_of, summary_of


def run(**given):
    return start_run(run_settings({"seed": 3, **given}), "run")


@pytest.mark.parametrize(
    "given",
    [
        {"steps": 300},
        {"steps": 200, "learner": "dyna-q", "sensor": "ultrasonic", "memory": "action"},
        {"steps": 500, "learner": "cq-lambda"},
        {"task": "shake", "episodes": 10},
        {"task": "shake", "episodes": 10, "learner": "cq-bayes"},
    ],
)
def test_a_replay_ends_with_the_table_of_the_run(given, window):
    outcome, recording = run(**given), open_recording("run")
    replay = Replay(recording)
    replay.play(window)
    assert replay.finished and recording.trial.scores() == pytest.approx(outcome.trial.scores(), rel=1e-3)
    assert replay.scene.table.table.rows == q_table.read_table("run").rows


@pytest.mark.parametrize("mishap", [None, shutil.rmtree, lambda folder: resume_run(folder, {"steps": 80})])
def test_a_replay_never_shows_a_wrong_table_when_the_one_that_the_run_began_with_has_changed(mishap, capsys):
    policy = start_run(run_settings({"seed": 1, "steps": 40}), f"first-{id(mishap)}").folder
    outcome = run(steps=40, policy=policy)
    if mishap:
        mishap(policy)
    recording = open_recording("run")
    assert list(recording.steps()) and recording.trial.table().rows == outcome.trial.table().rows
    assert ("shown as it ended" in capsys.readouterr().err) == bool(mishap)


@pytest.mark.parametrize("given", [{"task": "dock", "episodes": 2}, {"task": "shake", "episodes": 2}])
def test_the_picture_is_of_the_last_step(given):
    run(**given)
    replay = Replay(open_recording("run"))
    replay.png()
    assert replay.recording.trial.done == 2


def test_a_gif_and_a_picture_need_no_display(monkeypatch):
    run(steps=12)
    monkeypatch.delenv("SDL_VIDEODRIVER")
    assert summary_of("brain.console", "run", "--gif", "a.gif", "--png", "a.png")["steps"] == 12
    with Image.open("a.gif") as gif, Image.open("a.png") as png:
        assert (gif.n_frames, png.width) == (12, 1200)


@pytest.mark.parametrize("form", ["gif", "png"])
def test_a_replay_replaces_its_own_picture_and_no_other(form):
    run(steps=2)
    for _ in range(2):
        summary_of("brain.console", "run", f"--{form}", f"own.{form}")
    Image.new("RGB", (8, 8)).save(f"holiday.{form}")
    assert "never overwritten" in refusal_of("brain.console", "run", f"--{form}", f"holiday.{form}")
    with Image.open(f"holiday.{form}") as kept:
        assert kept.size == (8, 8)


def test_a_log_is_never_overwritten_by_a_picture():
    assert "must end in .gif" in refusal_of("brain.console", "run", "--gif", "run/steps.csv")


def test_a_log_that_does_not_fit_gets_a_message():
    run(steps=20)
    log = Path("run/steps.csv")
    log.write_text(log.read_text(encoding="utf-8").replace("free", "loose"), encoding="utf-8")
    with pytest.raises(UserError, match="steps.csv, line 2: .loose"):
        Replay(open_recording("run")).png()


def test_a_real_robot_shows_its_live_readings():
    panel, pictures = ArenaPanel(run_settings({})), set()
    for ir, echo, bumped in ((None, None, False), (20, 255.0, False), (60, 255.0, False), (60, 30.0, True)):
        panel.see(Step(("drive",), Reading(bumped, bumped, ir, echo, 1.0, 2.0, 7.5, ""), ()))
        surface = pygame.Surface(WORLD.size)
        panel.draw(surface)
        pictures.add(pygame.image.tobytes(surface, "RGB"))
    assert len(pictures) == 4
