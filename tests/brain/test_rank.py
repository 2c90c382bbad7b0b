import csv
import statistics
from pathlib import Path

import pytest

from brain.rank.contest import Verdict
from brain.rank.entries import Entry
from brain.rank.table import ranked
from brain.session import start_run
from brain.tasks import run_settings
from tests.helpers import ROOT, refusal_of, summary_of

TASK = (ROOT / "brain" / "examples" / "task.py").read_text(encoding="utf-8")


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
    Path("endless.py").write_text("def reward(step):\n    while True: pass\n" + TASK.split("def reward")[0], "utf-8")
    (row,) = summary_of("brain.rank", "endless.py", "--seconds", 100)["ranking"]
    assert row["problem"].startswith("endless.py, line 2: ")


def test_a_file_that_waits_for_ever_is_ended():
    Path("endless.py").write_text("import time\ntime.sleep(1000)\n", encoding="utf-8")
    (row,) = summary_of("brain.rank", "endless.py", "--seconds", 1)["ranking"]
    assert row["place"] is None and "never ends" in row["problem"]


def test_nothing_to_rank_is_refused():
    assert "no Python file and no run" in refusal_of("brain.rank", "nowhere")
