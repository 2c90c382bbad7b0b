"""The map of arrows and values, in the window and in the report."""

import csv
from pathlib import Path

import pytest

from brain.console.recordings import open_recording
from brain.console.replay import Replay
from brain.core.bodies import POSE_COLUMNS
from brain.new import examples
from brain.report import write_report
from brain.session import start_run
from brain.tasks import run_settings
from robot.client import Step
from tests.rigs import rows_of

MAZE = str(examples()["maze"])


def forget_the_truth():
    """Makes the log one of a real robot."""
    rows = [{**row, **dict.fromkeys(POSE_COLUMNS, "")} for row in rows_of("run/steps.csv")]
    with open("run/steps.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def replayed(window, real, **given):
    start_run(run_settings({"seed": 1, "steps": 500, **given}), "run")
    if real:
        forget_the_truth()
    replay = Replay(open_recording("run"))
    replay.play(window)
    replay.png()  # without a display, a replay can end before its last frame is due
    return replay.scene


@pytest.mark.parametrize("real", [False, True])
def test_a_maze_gets_its_map_in_the_window_and_in_the_report(window, real):
    scene = replayed(window, real, task=MAZE)
    assert len(scene.world.map.places) == 12
    assert scene.world.has_overlay()
    write_report([Path("run")])
    assert Path("run/map.png").exists()
    assert ("where its odometry put them" in Path("run/report.html").read_text(encoding="utf-8")) == real


@pytest.mark.parametrize("given", [{}, {"task": MAZE, "learner": MAZE}])
def test_a_task_without_places_or_a_run_without_a_table_gets_none(window, given):
    assert replayed(window, False, **given).world.map is None


def test_a_distance_is_acted_out_in_the_time_that_it_takes(window):
    scene = replayed(window, False, task=MAZE, steps=5)
    assert scene.seconds_of(Step(("straight", 400.0), None, ())) == 2.5
