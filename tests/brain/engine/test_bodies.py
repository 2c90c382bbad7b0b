"""`line`, `crawl` and the examples with further senses, judged by where the robot went."""

import io
import json
import tarfile
from pathlib import Path
from random import Random

import numpy as np
import pytest

from benchmarks.bodies import EMULATED, driven, line_world, table_lap
from benchmarks.tracks import speed_along_tape
from brain.console.recordings import open_recording
from brain.engine.track_worlds import varied
from brain.new import examples
from brain.report import write_report
from brain.session import start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.tasks import run_settings
from deploy.package import brick_settings, pack
from hw.support.errors import UserError
from robot.open import robot_settings
from tests.rigs import guard_for, rows_of, serving

ENDS_AT_ONCE = """
STATES = ["any"]
ACTIONS = [("curve", 100, 200)]
RECOVERY_MOVES = [("spin", -50, 50)]
ANSWER = "retrace"
MOVES = 20
def state(step): return 0
def reward(step): return 0
def ended(step): return step.number == 10
def recover(step): return ANSWER if step.number < MOVES else "done"
"""
OWN_BODY = """
MOTORS = [("B", "joint", 90), ("C", "speed", 300)]
STATES = ["low", "high"]
ACTIONS = [("down", 0, 100), ("up", 80, -100)]
def state(step): return "high" if step.b_deg > 40 else "low"
def reward(step): return step.state != step.last_state
"""
PHYSICS = """\
def roll(world, seconds): world["x_mm"] = world["c_deg"]
MODEL = roll
"""


def written(text):
    Path("mine.py").write_text(text, encoding="utf-8")
    return "mine.py"


@pytest.mark.parametrize(("tape", "floor"), [(8, 25), (20, 80)])
def test_line_learns_to_follow_the_tape_with_no_calibration(tape, floor):
    given = {"task": "line", "seed": 1, "tape_percent": tape, "floor_percent": floor, **EMULATED}
    trial, places = driven(given, 240)
    assert speed_along_tape("oval", *places, 180, 240) > 120
    assert trial.scores()["endings"] > 3 and trial.scores()["calls_for_help"] == 0


def test_line_steers_back_from_the_wrong_side_of_the_tape_without_stopping():
    rows = ["tape,0,0,0,0,1", "edge,0,0,0,0,1", "floor,0,1,0,0,0", "floor for long,1,0,0,0,0"]
    Path("table.csv").write_text("\n".join(["state,hard left,left,forward,right,hard right", *rows]), encoding="utf-8")
    given = {"task": "line", "arena": "circuit", "seed": 1, "policy": "table.csv", "frozen": True, **EMULATED}
    (trial, places), (stopping, _) = driven(given, 30), driven({**given, "past_steps": 0}, 30)
    assert speed_along_tape("circuit", *places, 0, 30) > 160
    assert trial.scores()["endings"] == 0 < stopping.scores()["endings"]


def test_line_does_not_take_a_dim_floor_for_the_edge_before_it_has_seen_the_tape():
    def runs_lost_unawares(**changes):
        dim = {"task": "line", "arena": "kidney", "tape_percent": 8, "floor_percent": 25, **EMULATED, **changes}
        runs = [driven({**dim, "seed": seed}, 12) for seed in range(30)]
        return sum(y_mm[-1] < 100 and not trial.scores()["endings"] for trial, (_, y_mm, _) in runs)

    assert runs_lost_unawares() == 0 < runs_lost_unawares(pale=1.0)


def test_line_asks_for_help_where_there_is_no_tape():
    scores = start_run(run_settings({"task": "line", "arena": "empty", "steps": 40, "seed": 1}), "run").summary
    assert scores["calls_for_help"] == scores["endings"] > 1


@pytest.mark.parametrize("measure", ["wheel", "ultrasonic"])
def test_crawl_learns_a_gait(measure):
    runs = [driven({"task": "crawl", "seed": seed, "measure": measure}) for seed in range(4)]
    moved_mm = np.diff([x_mm[-60:] for _, (x_mm, _, _) in runs])
    assert moved_mm[moved_mm > -500].mean() > 12, "but for being put back"


def test_retracing_takes_the_robot_back_to_where_the_episode_began():
    exact = {"wheel_slip": 0, "arena": {"width_cm": 200, "height_cm": 200, "start": [100, 100, 0]}}
    _, (x_mm, y_mm, _) = driven({"task": written(ENDS_AT_ONCE), "seed": 1, "steps": 13, "moves": 21, **exact})
    away_mm = np.hypot(x_mm - 1000, y_mm - 1000)
    assert away_mm[9] > 200 and away_mm[30] < 1


def test_a_recovery_that_never_ends_is_cut_off():
    given = {"task": written(ENDS_AT_ONCE), "seed": 1, "steps": 15, "answer": "spin", "moves": 10**6}
    assert start_run(run_settings(given), "run").summary["calls_for_help"] == 1
    times_s = [float(row["time_s"]) for row in rows_of("run/steps.csv")]
    assert times_s[10] - times_s[9] == pytest.approx(30.25)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ENDS_AT_ONCE.replace('"retrace"', '"retrase"'), "line 10: recover gave 'retrase'"),
        (ENDS_AT_ONCE.replace("-50, 50", "-50, 5000"), "line 4: The action spin is above"),
        (ENDS_AT_ONCE.replace("def ended", "def other"), "after an ending"),
        (OWN_BODY, "on a brick only"),
        (OWN_BODY + PHYSICS.replace('"x_mm"', '"x_m"'), "line 7: world has no 'x_m'. Did you mean x_mm"),
        (OWN_BODY + PHYSICS.replace('world["c_deg"]', "None"), "line 7: .* must stay a number"),
        (OWN_BODY + PHYSICS.replace('world["c_deg"]', "1 / 0"), "line 7: This divides by zero"),
        (OWN_BODY + PHYSICS.replace(", seconds", ""), "world, seconds"),
        (OWN_BODY + PHYSICS + "WORLD = [1]", "line 9: WORLD names numbers"),
        (ENDS_AT_ONCE + PHYSICS, "its own MOTORS"),
        (OWN_BODY.replace("80, -100", "95, -100"), "line 4: .* angle of joint B must be from 0 to 90"),
        (OWN_BODY.replace("80, -100", "80"), "line 4: .* a number for each motor"),
        (OWN_BODY.replace("b_deg", "a_deg"), "line 5: .*port A"),
        (OWN_BODY + "MAX_MOTOR_DEG_S = 1500", "cannot set"),
        (ENDS_AT_ONCE.replace("return 0", "return step.a_deg"), "MOTORS"),
        (ENDS_AT_ONCE.replace("return 0", "return step.colour == 'rde'"), "Did you mean 'red'"),
    ],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(UserError, match=words):
        start_run(run_settings({"task": written(text), "steps": 30}), "run")


def test_a_body_of_one_s_own_learns_on_a_server_and_is_reported_and_replayed():
    given = {"task": written(OWN_BODY), **EMULATED}
    with serving(guard_for(**given)) as host:
        start_run(run_settings({**given, "steps": 40, "step_s": 0.4}), "run", host)
        written(OWN_BODY.replace('"joint", 90', '"joint", 900'))
        with pytest.raises(UserError, match="motors belongs to the server"):
            start_run(run_settings(given), "other", host)
    assert {row["reward"] for row in rows_of("run/steps.csv")[-10:]} == {"1.0"}
    assert Path(write_report(["run"])).with_name("paths.png").exists()
    assert [step.reading.b_deg for step, _ in open_recording("run").steps()] == [
        float(row["b_deg"]) for row in rows_of("run/steps.csv")
    ]


@pytest.mark.parametrize("task", ["line", "crawl"])
def test_a_deployed_server_gets_the_task_s_senses_and_motors(task):
    packed = pack({}, {}, "rex", b"key", 1, brick_settings({}, {"task": task}))
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        served = robot_settings(json.load(archive.extractfile("robot.json")), "ev3")
    wanted = run_settings({"task": task})
    assert [served.get(name) for name in ("body", "senses", "motors")] == [
        wanted.get(name) for name in ("body", "senses", "motors")
    ]


def learned_by(example, seed=1):
    path = examples()[example]
    assert len(path.read_text(encoding="utf-8").splitlines()) < 40
    start_run(run_settings({"task": str(path), "seed": seed, "steps": 2000}), f"run{seed}")
    return rows_of(f"run{seed}/steps.csv")[-500:]


def test_the_wall_example_goes_round_beside_the_walls():
    def goes_round(rows):
        x_mm, y_mm = np.array([[float(row[name]) for name in ("x_mm", "y_mm")] for row in rows]).T
        return np.min([x_mm, y_mm, 2000 - x_mm, 1500 - y_mm], axis=0).max() < 450 and np.ptp(x_mm) > 1200

    assert sum(goes_round(learned_by("wall", seed)) for seed in range(1, 6)) >= 3


def test_the_light_example_arrives_again_and_again():
    ends = [row for row in learned_by("light") if row["ended"] == "1"]
    assert sum(float(row["reward"]) > 0 for row in ends) > max(10, 0.7 * len(ends))


def test_the_straight_example_holds_its_course():
    rows = learned_by("straight")
    assert max(abs(float(row["y_mm"]) - 1500) for row in rows) < 300 < 3500 < max(float(row["x_mm"]) for row in rows)


def test_the_swing_example_pumps_itself_up_by_its_own_physics():
    def height_deg(rows):
        return np.std([float(row["gyro_deg"]) for row in rows])

    start_run(run_settings({"task": str(examples()["swing"]), "seed": 1, "learner": "random"}), "random")
    assert height_deg(learned_by("swing")) > 2 * height_deg(rows_of("random/steps.csv"))


def test_own_physics_is_swept_as_it_is_run():
    given = {"task": written(OWN_BODY + PHYSICS), "seed": 1, "steps": 60, "report": False}
    run_sweep(Experiment({**given, "runs": 1, "log_steps": True}), "sweep", cores=1)
    start_run(run_settings(given), "run")
    logged = rows_of("run/steps.csv")
    assert [{name: row[name] for name in logged[0]} for row in rows_of("sweep/steps.csv")] == logged
    assert max(abs(float(row["x_mm"])) for row in logged) > 10


def test_pretraining_meets_other_tracks_unless_a_person_chose_one():
    def corner_counts(**given):
        settings = run_settings({"task": "line", **given})
        return {len(varied(settings, Random(seed))["arena"]["tapes"][0]) for seed in range(20)}

    assert len(corner_counts()) > 2 and corner_counts(arena="oval") == {4}


def test_line_calls_for_help_when_it_has_turned_round_and_would_lap_backwards():
    def fourth_minute(**changes):
        return table_lap(180, changes, {**line_world(2041, "oval"), **EMULATED})

    assert fourth_minute(astray_deg=180).mm_s < -100
    assert fourth_minute().mm_s > 100
