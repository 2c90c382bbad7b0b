import csv
import shutil
import statistics
from pathlib import Path

import pytest

from brain.engine.model import simulated
from brain.engine.setup import Engine
from brain.engine.simulator import Simulator
from brain.engine.standard_drive import standard_drive
from brain.files import acceleration
from brain.rank import runs
from brain.rank.contest import Contest, Verdict
from brain.rank.entrant import entrant_at
from brain.rank.entries import BASELINE, Entry, find_entries
from brain.rank.judge import judge
from brain.rank.rubric import STANDARD, rubric_of
from brain.rank.table import Row, ranked, records
from brain.report import write_report
from brain.session import start_run
from brain.store.q_table import read_table
from brain.tasks import run_settings
from hw.support.errors import UserError
from tests.helpers import ROOT, refusal_of, summary_of

EXAMPLES = ROOT / "brain" / "examples"
TASK, PARK, RING = ((EXAMPLES / name).read_text(encoding="utf-8") for name in ("task.py", "park.py", "ring.py"))
LINE = (ROOT / "brain" / "tasks" / "line.py").read_text(encoding="utf-8")
BY_RULE = '\nLEARNER = "rule"\n'
# Its states go by a note that its reward keeps, and it has the teacher's actions under other names.
OWN_PARKER = """
STATES = ["near", "there", "settled", "on the way"]
ACTIONS = [("halt", 0, 0), ("reverse", -80, -80), ("creep", 90, 90)]
MEMORY = {"halts": 0}
LEARNER = "rule"

def state(step):
    if abs(step.distance_cm - 20) <= 2:
        return "settled" if step.memory["halts"] else "there"
    return "near" if step.distance_cm < 20 else "on the way"

def reward(step):
    step.memory["halts"] = 1 if step.action == "halt" else 0
    return 0

def policy(step):
    if step.state == "settled":
        return "reverse"
    return "halt" if step.state == "there" else "reverse" if step.state == "near" else "creep"
"""


@pytest.fixture(autouse=True)
def never_compiling(monkeypatch):
    """Whatever has been run before, a test compiles only if it says so."""
    monkeypatch.setattr(acceleration, "COMPILE_STEPS", float("inf"))
    monkeypatch.setattr(acceleration, "is_ready", lambda loop: False)


def written(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return Path(name).resolve()


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


def drives_of(entry, teacher, learner="q"):
    """The teacher's scores of two tests. Both files have one name, as when a pupil edits a copy."""
    task = written("teacher/task.py", teacher + "\nSTEPS = 300\n")
    path = written("pupil/task.py", entry) if isinstance(entry, str) else entry
    return judge(path, Contest(str(task), learner, 300, 2, 60)).drives


def engine_of(task, **changes):
    return Engine(simulated(run_settings({"task": str(task)}), 1) | changes)


def test_a_class_is_ranked_by_name_whatever_its_rewards_and_broken_files():
    files = {
        "=plain": TASK,
        "tenfold": TASK + "\nusual = reward\ndef reward(step):\n    return 8 * usual(step)\n",
        "spinner": TASK + "\ndef reward(step):\n    return 1e6 if step.action == 'spin' else 0\n",
        "misspelt": TASK.replace("step.touching", "step.tuching"),
        "quitter": "import os\nos._exit(0)\n",
    }
    Path("class").mkdir()
    for name, text in files.items():
        Path("class", name + ".py").write_text(text, encoding="utf-8")
    Path("class/notepad.py.txt").write_text(TASK, encoding="utf-8")
    start_run(run_settings({"seed": 1, "steps": 600}), "class/rex/001-learn")
    summary = summary_of(
        "brain.rank", "class", "--learner", "q", "--runs", 1, "--steps", 1000, "--seconds", 200, "--out", "out"
    )
    rows = {row["name"]: row for row in summary["ranking"]}
    assert rows["=plain"]["place"] == rows["tenfold"]["place"] < rows["spinner"]["place"] == 4
    assert rows["rex/001-learn"]["steps"] == 600 and rows["rex/001-learn"]["made_good_m"] > 5
    assert rows["misspelt"]["problem"].startswith("misspelt.py, line") and rows["=plain"]["learner"] == "q"
    assert "ended Python" in rows["quitter"]["problem"] and "ends in .py" in rows["notepad.py.txt"]["problem"]
    with open("out/results.csv", encoding="utf-8") as file:
        assert "'=plain" in [row["name"] for row in csv.DictReader(file)]


def test_a_score_has_its_margin_and_counts_every_bump_of_a_robot_that_hardly_moves():
    def verdict(*metres_and_bumps):
        drives = [
            {"made_good_m": m, "collisions": bumps, "floor_covered": 0.5, "confined": 0}
            for m, bumps in metres_and_bumps
        ]
        return Verdict(drives=drives, course="the same")

    entries = [Entry(name, Path(name)) for name in ("lucky", "rammer")]
    lucky, rammer = ranked(entries, [verdict((24, 4), (12, 2), (3, 3)), verdict((0.01, 300))])
    assert lucky.score == 10 and lucky.margin == pytest.approx(4.303 * statistics.stdev([20, 10, 0]) / 3**0.5, abs=0.1)
    assert (rammer.score, rammer.margin) == (-300, None)


@pytest.mark.slow
def test_an_endless_loop_is_named_by_its_line_long_before_the_time_is_up():
    Path("endless.py").write_text(
        "def reward(step):\n    while step.number: pass\n    return 0\n" + TASK.split("def reward")[0], "utf-8"
    )
    (row,) = summary_of("brain.rank", "endless.py", "--seconds", 100)["ranking"]
    assert row["problem"].startswith("endless.py, line 2: ")


def test_a_file_that_waits_for_ever_is_ended():
    Path("endless.py").write_text("import time\ntime.sleep(1000)\n", encoding="utf-8")
    (row,) = summary_of("brain.rank", "endless.py", "--seconds", 1)["ranking"]
    assert row["place"] is None and "never ends" in row["problem"]


def test_nothing_to_rank_is_refused():
    assert "no Python file and no run" in refusal_of("brain.rank", "nowhere")


def test_a_contest_puts_parkers_above_a_wall_avoider_and_explains_what_it_cannot_judge():
    written("class/parker.py", OWN_PARKER)
    written("class/avoider.py", TASK)
    written("class/sumo.py", RING)
    written(
        "class/by hand.csv", "state,fast,slow,stop,back\ntoo close,0,0,0,1\nright,0,0,1,0\nbit far,0,1,0,0\nfar,0,1,0,0"
    )
    written("class/marks.csv", "name,mark\nAnna,1\n")
    task = written("park.py", PARK + "\nSTEPS = 400\n")
    summary = summary_of("brain.rank", "class", "--task", task, "--learner", "q", "--runs", 2, "--out", "out")
    rows = {row["name"]: row for row in summary["ranking"]}
    assert list(rows) == [BASELINE.name, "parker", "by hand.csv", "avoider", "sumo"]
    assert [row["place"] for row in rows.values()] == [None, 1, 2, 3, None]
    assert rows["avoider"]["parked"] == 0
    assert rows["avoider"]["steps"] == 400
    assert "sense light" in rows["sumo"]["problem"]
    assert "etres" not in Path("out/report.html").read_text(encoding="utf-8").split("<img")[0]


@pytest.mark.parametrize("teacher", [PARK, RING, LINE], ids=["park", "ring", "line"])
def test_the_baseline_scores_what_a_plain_run_of_its_rule_does(teacher):
    first, _ = drives_of(None, teacher)
    engine = engine_of("teacher/task.py", learner="rule")
    assert first == engine.scores_of(Simulator(engine, job_steps=0).run(7001).run)


@pytest.mark.parametrize(
    "edit",
    [
        "def parked(step):\n    return 100",
        "def ended(step):\n    return False",
        "def reward(step):\n    return 1e6",
        'SCORES = {"total_reward": "more"}',
        'ARENA = {"width_cm": 60, "height_cm": 80, "start": [25, 40, 0]}',
        "EPISODE_STEPS = 5",
        "STEP_S = 1.0",
        "IR_NOISE_PERCENT = 0",
        "STEPS = 9000",
    ],
)
def test_editing_the_rules_in_a_copy_wins_nothing(edit):
    assert drives_of(f"{PARK}{BY_RULE}{edit}\n", PARK) == drives_of(None, PARK)


def test_a_file_learns_in_the_teachers_arena_with_the_teachers_robot():
    easier = PARK + '\nARENA = "empty"\nSTEP_S = 0.5\nWHEEL_SLIP = 0\n'
    assert drives_of(easier, PARK) == drives_of(PARK, PARK)


def test_a_rule_cannot_change_the_teachers_time_limit():
    stands = 'EPISODE_STEPS = 2\ndef policy(step):\n    return "stop"\n'
    first, _ = drives_of(written("stands.py", stands), PARK)
    assert first["time_outs"] == 5


def test_the_score_goes_by_the_teachers_states():
    always_right = PARK + BY_RULE + 'def state(step):\n    return "right"\n'
    assert [test["parked"] for test in drives_of(always_right, PARK)] == [0, 0]


def test_an_entry_keeps_its_own_states_and_what_its_reward_notes():
    stands_on = edited(OWN_PARKER, '"settled":\n        return "reverse"', '"settled":\n        return "halt"')
    assert drives_of(OWN_PARKER, PARK) != drives_of(stands_on, PARK)


@pytest.mark.parametrize("action", ['"go", 150, 150', '"spin", 200, 180', '"waddle", -1, 300'])
def test_driving_out_of_the_ring_is_a_fall_by_any_name(action):
    entry = f'STATES = ["any"]\nACTIONS = [({action})]\ndef state(step):\n    return 0\nreward = state\n'
    near_the_edge = edited(RING, "[60, 60, 0]", "[88, 60, -20]")
    assert drives_of(entry, near_the_edge)[0]["falls"] > 0


@pytest.mark.parametrize("speeds", ["1, 1", "-1, 1"])
def test_a_move_that_is_only_called_stop_does_not_park(speeds):
    assert drives_of(edited(PARK, '"stop", 0, 0', f'"stop", {speeds}') + BY_RULE, PARK)[0]["parked"] == 0


def test_a_new_direction_is_refused_only_if_the_rules_ask_for_the_action():
    no_way_back = edited(RING, ', ("back", -SPEED, -SPEED)', "")
    with pytest.raises(UserError, match="the way that back does"):
        drives_of(RING, no_way_back)
    by_the_sensor = edited(
        no_way_back, 'step.last_state == "edge" and step.action == "forward"', "step.light_percent < 9"
    )
    assert len(drives_of(RING, by_the_sensor)) == 2


def test_an_entry_for_another_body_is_explained():
    with pytest.raises(UserError, match="another robot"):
        drives_of(EXAMPLES / "swing.py", PARK)


def test_a_stored_run_and_its_bare_table_score_alike():
    start_run(run_settings({"task": str(EXAMPLES / "park.py"), "learner": "q", "seed": 1, "steps": 300}), "run")
    assert drives_of(Path("run"), PARK) == drives_of(Path("run/q_table.csv"), PARK)


def test_a_table_scores_what_the_same_rule_does():
    rows = ["state,fast,slow,stop,back", "too close,0,0,0,1", "right,0,0,1,0", "bit far,0,1,0,0", "far,1,0,0,0"]
    choices = {"too close": "back", "right": "stop", "bit far": "slow", "far": "fast"}
    rule = written("rule.py", f"def policy(step):\n    return {choices}[step.state]\n")
    assert drives_of(written("table.csv", "\n".join(rows)), PARK) == drives_of(rule, PARK)


def test_a_learner_file_learns_the_teachers_task():
    learner = EXAMPLES / "learner.py"
    assert drives_of(learner, PARK) == drives_of(PARK, PARK, learner=str(learner))


def test_without_a_common_task_a_parker_is_not_ranked_by_metres():
    with pytest.raises(UserError, match="--task"):
        judge(EXAMPLES / "park.py", Contest("", "", 300, 1, 60))


def test_fewer_can_be_better_and_later_scores_break_a_tie():
    scores = {"falls": (3, 50), "stands": (0, 0), "roams": (0, 20), "twin": (0, 20), BASELINE.name: (0, 30)}
    entries = [BASELINE if name == BASELINE.name else Entry(name, Path(name)) for name in scores]
    verdicts = [Verdict(drives=[{"falls": n, "made_good_m": m}], course="ring") for n, m in scores.values()]
    rows = ranked(entries, verdicts, rubric_of(engine_of(EXAMPLES / "ring.py")))
    places = [(BASELINE.name, None), ("roams", 1), ("twin", 1), ("stands", 3), ("falls", 4)]
    assert [(row.name, row.place) for row in rows] == places


def test_a_score_that_is_called_like_a_column_keeps_its_own():
    rubric = rubric_of(engine_of(written("park.py", PARK.replace("parked", "place"))))
    verdict = Verdict(drives=[{"place": 7, "collisions": 0}], course="park")
    (record,) = records(ranked([Entry("red", Path("red"))], [verdict], rubric), rubric)
    assert (record["place"], record["place_score"]) == (1, 7)


def test_a_table_that_a_spreadsheet_saved_is_found():
    written("class/red.csv", '\ufeff"State";"stop"\n')
    assert [entry.name for entry in find_entries([Path("class")])] == ["red.csv"]


def test_a_mistake_in_the_teachers_task_ends_the_command():
    task = written("park.py", PARK + '\nSCORES = {"parkd": "more"}\n')
    assert "Did you mean parked?" in refusal_of("brain.rank", task, "--task", task)


@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_class_has_the_test_drive_that_a_run_reports(compiled, monkeypatch):
    engine = engine_of(EXAMPLES / "task.py", learner="q", steps=100)
    tables = runs.learned_tables(engine, 2)
    if compiled:
        monkeypatch.setattr(acceleration, "COMPILE_STEPS", 0)
    assert runs.standard_scores(engine, tables) == [standard_drive(engine.settings, table) for table in tables]


@pytest.mark.slow
@pytest.mark.parametrize(
    "entry, teacher", [(OWN_PARKER, PARK), (PARK, PARK), (LINE, LINE)], ids=["own", "park", "line"]
)
def test_a_compiled_contest_gives_the_interpreted_scores(entry, teacher, monkeypatch):
    interpreted, ways, play = drives_of(entry, teacher), [], Simulator.play
    monkeypatch.setattr(acceleration, "COMPILE_STEPS", 0)
    monkeypatch.setattr(Simulator, "play", lambda self, way, *more: ways.append(way) or play(self, way, *more))
    assert drives_of(entry, teacher) == interpreted
    assert ways[-2:] == [True, True]


@pytest.mark.parametrize(
    "name", ["1/avoid", "1/dyna-q", "2/avoid", "2/line", "3/avoid", "3/pretrained", "4/teleop", "5/avoid"]
)
def test_a_run_of_an_earlier_release_is_ranked_by_its_own_table(name):
    shutil.copytree(ROOT / f"tests/stored/format-{name}", "class/red")
    ((_, path),) = find_entries([Path("class")])
    contest = Contest("", "", 100, 1, 60)
    entrant = entrant_at(path, contest)
    assert entrant.table.rows == read_table("class/red").rows
    assert judge(path, contest).drives[0]["made_good_m"] > 0


def test_a_class_table_of_an_earlier_release_is_no_entry_and_is_left_as_it_is():
    earlier = Path(shutil.copytree(ROOT / "tests/stored/format-3/class-table", "class/last year"))
    files = {path: path.read_bytes() for path in earlier.iterdir()}
    written("class/red.py", TASK)
    assert [entry.name for entry in find_entries([Path("class")])] == ["red"]
    assert "last year" in refusal_of("brain.rank", "class", "--out", earlier)
    with pytest.raises(UserError, match="not overwritten"):
        write_report([start_run(run_settings({"steps": 20}), "run").folder], earlier)
    assert {path: path.read_bytes() for path in earlier.iterdir()} == files

    (today,) = records([Row(1, "red")], STANDARD)
    columns = files[earlier / "results.csv"].decode().splitlines()[0].split(",")
    assert list(today)[: len(columns)] == columns
