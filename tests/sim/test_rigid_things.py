"""Cans, edges and ramps, and the scores that only the simulator knows."""

from pathlib import Path

import pygame
import pytest

from brain.arena import picture_of
from brain.console.arena import ArenaPanel
from brain.console.recordings import open_recording
from brain.engine.trial import open_trial
from brain.new import examples
from brain.rank.contest import Contest
from brain.rank.judge import judge
from brain.report import write_report
from brain.runs import logbook
from brain.session import resume_run, start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.tasks import run_settings
from deploy.package import brick_settings
from hw.support.errors import UserError
from robot.client import Step
from robot.open import robot_settings
from sim.rigid import FIRST_CAN, FIRST_TALLY, TALLIES
from tests.brain.engine.test_every_task import Interrupter, same_files
from tests.rigs import rows_of
from tests.sim.test_rigid_bodies import BOTH, CART, EMULATED, opened

pytest.importorskip("mujoco")
FLOOR = {"width_cm": 200, "height_cm": 100, "start": [30, 50, 0]}
RING = {**FLOOR, "tapes": [[[10, 10], [90, 10], [90, 90], [10, 90]]], "cans": [[60, 50], [50, 80], [150, 20]]}
STRAIGHT_ON = """
ARENA = {"width_cm": 90, "height_cm": 60, "edge": True, "start": [30, 30, 0], "cans": [[55, 30]]}
SCORES = {"cans_out": "more", "falls": "fewer"}
EPISODE_STEPS = 20
STATES = ["anywhere"]
ACTIONS = [("forward", 200, 200)]
def state(step):
    return "anywhere"
def reward(step):
    return 0
"""


def tallies_of(robot):
    return dict(zip(TALLIES, robot.truth()[FIRST_TALLY:]))


def straight_on(text=STRAIGHT_ON, **given):
    Path("task.py").write_text(text, encoding="utf-8")
    return {"task": "task.py", "steps": 60, "seed": 1, "report": False, **given}


@BOTH
def test_a_can_is_seen_and_pushed_and_counts_once_it_is_out_of_the_ring(backend):
    with opened(arena=RING, wheel_mismatch=0, echo_loss_rate=0, **backend) as robot:
        assert robot.read().ultrasonic_cm == pytest.approx(30 - 6 - 3.3, abs=3)
        robot.drive(200, 200, 2)
        assert robot.truth()[FIRST_CAN] == pytest.approx(robot.truth()[0] + 90 + 33, abs=10)
        assert tallies_of(robot)["cans_out"] == 0
        robot.drive(200, 200, 2)
        assert tallies_of(robot)["cans_out"] == 1
        robot.put_back()
        assert robot.truth()[FIRST_CAN:] == pytest.approx((600, 500, 500, 800, 1500, 200), abs=1)


def test_a_full_can_presses_the_bumper():
    with opened(arena={**RING, "can_mass_g": 370}) as robot:
        assert robot.drive(200, 200, 2).bumped


@BOTH
def test_its_colour_sensor_goes_dark_at_a_table_s_edge_before_it_falls(backend):
    with opened(arena={**FLOOR, "width_cm": 60, "edge": True}, senses=["light"], **backend) as robot:
        while robot.flow(100, 100, 0.1).light_percent > 20:
            assert robot.truth()[0] < 600 - 60
        assert tallies_of(robot)["falls"] == 0
        readings = [robot.flow(100, 100, 0.5) for _ in range(8)]
        assert tallies_of(robot)["falls"] == 1
    assert max(reading.light_percent for reading in readings[-5:]) < 20


@pytest.mark.parametrize(("friction", "climbed_cm"), [(0.9, 10), (0.15, 1)])
def test_it_climbs_a_ramp_as_far_as_its_tyres_grip(friction, climbed_cm):
    with opened(arena="ramp", rubber_friction=friction, wheel_mismatch=0) as robot:
        for _ in range(30):
            robot.flow(200, 200, 0.25)
        assert tallies_of(robot)["climbed_cm"] == pytest.approx(climbed_cm, abs=1)


@pytest.mark.parametrize("seed", range(5))
def test_a_random_start_is_on_the_table(seed):
    with opened(arena={"width_cm": 50, "height_cm": 50, "edge": True}) as robot:
        robot.reset(seed)
        robot.drive(-100, 100, 2)
        assert tallies_of(robot)["falls"] == 0


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"arena": "table", "physics": "flat"}, "cannot simulate a table's edge"),
        ({"arena": {**FLOOR, "cans": [[60, 50], [62, 50]]}}, r"can at \[60.0, 50.0\] is inside"),
        ({"arena": {**FLOOR, "cans": [[31, 50]]}}, "start is inside"),
        ({"arena": {**FLOOR, "cans": [[300, 50]]}}, "outside the arena"),
        ({"arena": {**FLOOR, "cans": [[9, 9]] * 21}}, "at most 20 cans"),
        ({"arena": {**FLOOR, "ramps": [[60, 50, 120, 50, 40, 0]]}}, "has no size"),
    ],
)
def test_a_bad_arena_is_explained(given, words):
    with pytest.raises(UserError, match=words):
        opened(**given)


@BOTH
def test_tallies_are_scores_of_a_run_and_of_its_replay(backend):
    summary = start_run(run_settings(straight_on(**backend)), "run").summary
    assert (summary["cans_out"], summary["falls"], summary["total_reward"]) == (3, 3, 0)
    assert sum(float(row["falls"]) for row in rows_of("run/steps.csv")) == 3
    recording = open_recording("run")
    cans_x = [step.truth[FIRST_CAN] for step, _ in recording.steps()]
    assert cans_x == [float(row["can1_x_mm"]) for row in rows_of("run/truth.csv")]
    assert recording.trial.scores()["cans_out"] == 3


def test_a_sweep_and_a_resumed_run_count_the_same(monkeypatch):
    given = straight_on()
    (swept,) = run_sweep(Experiment({**given, "runs": 1}), "sweep")["conditions"]
    assert (swept["cans_out"], swept["falls"]) == (3, 3)
    start_run(run_settings(given), "unbroken")
    monkeypatch.setattr(logbook, "CHECKPOINT_EVERY_EVENTS", 39)
    assert start_run(run_settings(given), "run", operator=Interrupter()).cut_short_by
    assert resume_run("run", {}).summary["falls"] == 3
    assert same_files("unbroken", "run")
    assert rows_of("run/truth.csv") == rows_of("unbroken/truth.csv")


def test_a_contest_is_judged_by_them():
    straight_on(STRAIGHT_ON + "STEPS = 60\n")
    Path("entry.py").write_text('def policy(step):\n    return "forward"\n', encoding="utf-8")
    (drive,) = judge(Path("entry.py"), Contest(task="task.py", learner="", steps=60, runs=1, seconds=60)).drives
    assert (drive["cans_out"], drive["falls"]) == (3, 3)


def test_no_rule_of_a_task_can_read_a_tally():
    with pytest.raises(UserError, match="falls"):
        start_run(run_settings(straight_on(STRAIGHT_ON.replace("return 0", "return -step.falls"))), "run")


def test_a_tally_needs_3d_in_the_simulator_and_is_left_out_on_a_real_robot(capsys):
    with pytest.raises(UserError, match="line 3: The score cans_out is counted only in 3d"):
        run_settings(straight_on(arena="empty"))
    trial = open_trial(run_settings(straight_on(backend="ev3")))
    assert "falls" not in trial.scores()
    assert list(trial.columns) == ["steps.csv"]
    assert "Only the simulator knows cans_out and falls" in capsys.readouterr().err


def test_a_file_s_own_function_comes_before_the_tally_of_its_name():
    summary = start_run(run_settings(straight_on(STRAIGHT_ON + "def falls(step):\n    return 2\n")), "run").summary
    assert (summary["cans_out"], summary["falls"]) == (3, 120)


@pytest.mark.parametrize(
    ("file", "text", "lines"),
    [
        ("room.toml", "width_cm = 90\nheight_cm = 80", 'ARENA = "room.toml"\nACTIONS = [("on", 99, 99)]'),
        ("cart.xml", CART, 'MODEL = "cart.xml"\nMOTORS = [("B", "speed", 500)]\nACTIONS = [("on", 99)]'),
    ],
    ids=["arena", "model"],
)
def test_a_file_that_a_task_names_is_needed_only_at_the_start(file, text, lines):
    Path("mine").mkdir()
    Path("mine", file).write_text(text, encoding="utf-8")
    rules = STRAIGHT_ON[STRAIGHT_ON.index("def state") :]
    Path("mine/task.py").write_text(f'STATES = ["anywhere"]\n{lines}\n{rules}', encoding="utf-8")
    start_run(run_settings({"task": "mine/task.py", "steps": 5, "report": False, **EMULATED}), "run")
    deployed = brick_settings({}, {"task": "mine/task.py"})
    Path("mine", file).unlink()
    assert resume_run("run", {"steps": 8}).summary["steps"] == 8
    assert run_settings(deployed, "ev3").run.task == "task.py"


def test_the_window_draws_a_can_where_it_is_now():
    pygame.font.init()
    panel, surface = ArenaPanel(robot_settings({"arena": RING})), pygame.Surface((600, 400))
    with opened(arena=RING) as robot:
        reading = robot.drive(200, 200, 2)
        panel.see(Step(("drive",), reading, robot.truth()))
        panel.draw(surface)
        x_mm, y_mm = robot.truth()[FIRST_CAN : FIRST_CAN + 2]
    red, green, *_ = surface.get_at([round(pixel) for pixel in panel.to_screen(x_mm + 26, y_mm)])
    assert red > 2 * green


@pytest.mark.parametrize("arena", ["cans", "table", "ramp"])
def test_each_arena_is_drawn(arena):
    assert picture_of(robot_settings({"arena": arena})).startswith(b"\x89PNG")


@pytest.mark.slow
@pytest.mark.parametrize(("example", "score", "way"), [("cans", "cans_out", 1), ("table", "falls", -1)])
def test_the_examples_learn_what_they_are_never_told(example, score, way):
    counts = []
    for seed in range(10):
        start_run(run_settings({"task": str(examples()[example]), "seed": seed, "report": False}), f"run{seed}")
        counts.append([float(row[score]) for row in rows_of(f"run{seed}/steps.csv")])
    first, last = (sum(sum(steps[part]) for steps in counts) for part in (slice(500), slice(-500, None)))
    assert way * last > way * first
    assert ("is a fall" if way < 0 else "was pushed to") in write_report(["run0"]).read_text(encoding="utf-8")
