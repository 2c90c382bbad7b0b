"""A task is judged by its own scores, in sweeps, reports and posters."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from brain.analysis import curves
from brain.new import examples
from brain.poster.photo import read_photo
from brain.poster.sheet import poster_html
from brain.pretrain.session import pretrain
from brain.report import report_page
from brain.report.learning import read_steps
from brain.session import start_run
from brain.sweep.conduct import run_sweep
from brain.sweep.experiment import Experiment
from brain.tasks import run_settings
from hw.support.errors import UserError
from tests.rigs import rows_of


def runs(task, name, seeds=(1, 2), **given):
    shutil.copy(examples()[task], f"{task}.py")
    settings = {"task": f"{task}.py", "learner": "q", "steps": 100, **given}
    return [start_run(run_settings({**settings, "seed": seed}), f"{name}{seed}").folder for seed in seeds]


def said(page):
    return "".join(part for part in page._parts if isinstance(part, str))


def compared(folders):
    return {claim["score"] for claim in report_page(folders, "out").summary["comparisons"]}


def test_a_sweep_against_the_rule_is_judged_by_the_headline():
    shutil.copy(examples()["park"], "park.py")
    given = {"task": "park.py", "runs": 6, "seed": 1, "steps": 400, "report": False}
    summary = run_sweep(Experiment({**given, "vary": {"learner": ["random", "rule"]}}), "sweep", cores=1)
    assert summary["scores"][:2] == ["parked", "collisions"]
    assert "confined" not in summary["scores"]
    assert json.loads(Path("sweep/example/settings.json").read_bytes())["learner"] == "random"  # a rule has no table

    kept = [row for row in rows_of("sweep/score_curves.csv") if row["curve_of"] == "parked"]
    totals = [10 * sum(float(row[name]) for name in curves.PART_COLUMNS) for row in kept]
    assert totals == pytest.approx([float(row["parked"]) for row in rows_of("sweep/results.csv")])

    page = report_page(["sweep"])
    assert "hand-written rule is better" in said(page)
    assert not re.search("stuck|travelled|test drive", said(page))
    assert {"score_curve", "episode_steps", "episode_points"} <= page.pictures.keys()

    poster = poster_html([page], {"materials": "<i>tape"}, None, (297, 420))
    assert "<h3>Parked " in poster
    assert "<li>-20 if bumped</li><li>20 if parked</li><li>-1 otherwise</li>" in poster
    assert "<li>&lt;i&gt;tape</li>" in poster


def test_own_scores_stay_comparable_until_what_defines_them_varies():
    usual = runs("park", "usual")
    assert compared(usual + runs("park", "harsh", crash=-50)) == {"parked", "collisions"}
    assert compared(usual + runs("park", "closer", target=10)) == {"collisions"}


NOTING_TASK = """
TREAT = 3
FAR = 45
STATES = ["near", "far"]
ACTIONS = [("run", 200, 200), ("spin", -100, 100)]
SCORES = {"visits": "more"}
MEMORY = {"away": 0}

def state(step):
    return "near" if step.distance_cm < 20 else "far"

def visits(step):
    return step.memory["away"] == 0

def reward(step):
    if step.distance_cm > FAR:
        step.memory["away"] += 1
    if step.state == "near":
        step.memory["away"] = 0
        return TREAT
    return 0
"""


def test_a_score_that_reads_the_reward_s_notes_is_compared_across_its_points():
    Path("dog.py").write_text(NOTING_TASK, encoding="utf-8")

    def dogs(name, **given):
        settings = {"task": "dog.py", "steps": 50, **given}
        return [start_run(run_settings({**settings, "seed": seed}), f"{name}{seed}").folder for seed in (1, 2)]

    usual, greedy = dogs("usual"), dogs("greedy", treat=20)
    assert compared(usual + greedy) == {"visits"}
    assert compared(usual + dogs("nearer", far=30)) == set()
    assert report_page(usual + greedy, "out").facts.rewards == ["3 or 20 if state is 'near'", "0 otherwise"]


def test_a_rule_s_run_is_not_said_to_learn():
    page = report_page(runs("ring", "rule", [1], learner="rule"))
    assert page.title.startswith("A hand-written rule: ")
    assert not re.search("did it learn|made no random|Bumps", said(page))
    assert "q_table" not in page.pictures


def test_a_score_that_is_always_nothing_gets_a_plain_axis():
    page = report_page(runs("ring", "a", learner="rule") + runs("ring", "b", learner="rule", fall=-1), "out")
    assert page.pictures["by_fall"].figure.axes[0].get_xlim() == (0, 1)
    assert page.pictures["score_curve"].figure.axes[0].get_ylim()[1] == 1


@pytest.mark.parametrize("episode_steps", [0, 33])
def test_the_curve_of_travel_adds_up_to_the_score(episode_steps):
    settings = run_settings({"seed": 1, "steps": 210, "episode_steps": episode_steps})
    summary = start_run(settings, "run").summary
    log = curves.with_travel(read_steps(Path("run"), *curves.PLACE_COLUMNS), settings)
    assert log[curves.MADE_GOOD].sum() == pytest.approx(summary["made_good_m"], abs=0.005)


def test_episodes_are_told_apart_by_endings_and_by_the_time_limit():
    log = {"reward": np.arange(1.0, 7), "ended": np.array([0, 1, 0, 0, 0, 0]), "cut_off": np.array([0, 0, 0, 0, 1, 0])}
    episodes = curves.by_episode(log)
    assert episodes[curves.EPISODE_STEPS].tolist() == [2, 3]
    assert episodes[curves.EPISODE_REWARD].tolist() == [3, 12]


def test_a_curve_by_episode_ends_where_the_run_with_the_fewest_does():
    episodes, means = curves.side_by_side([curves.Curve(2, [5, 7]), curves.Curve(4, [1, 2, 3, 4])], 40)
    assert episodes.tolist() == [1, 2]
    assert means.tolist() == [[5, 7], [1, 2]]


def test_an_environment_is_judged_by_its_episodes_and_is_no_robot():
    ranges = {"bins": [3] * 4, "bins_from": [-2.4, -3, -0.2, -3], "bins_to": [2.4, 3, 0.2, 3]}
    settings = run_settings({"task": "gymnasium:CartPole-v1", "learner": "random", "seed": 1, "steps": 300, **ranges})
    summary = start_run(settings, "run").summary
    page = report_page(["run"])
    assert page.facts.standings[0].values == {"random": [300 / summary["endings"]]}
    assert page.facts.charts[0].y_label == "Points in an episode"
    assert not re.search("Bumps|travelled|A robot", page.title + said(page))


def test_pretraining_without_travel_gives_the_table_s_own_scores_and_no_test_drive():
    shutil.copy(examples()["park"], "park.py")
    folder, summary, text = pretrain(run_settings({"task": "park.py", "seed": 1, "steps": 100}), 40, "table", 1)
    assert "test_drive" not in summary
    assert "parked" in summary["frozen_runs"]["scores"]
    assert "Parked: " in text
    assert "Parked: " in said(report_page([folder]))


def test_a_photo_is_turned_upright_and_loses_its_camera_s_notes():
    notes = Image.Exif()
    notes.update({0x0112: 6, 0x010F: "A camera"})  # turned by a quarter; its maker
    Image.new("RGB", (40, 20)).save("robot.jpg", exif=notes)
    Path("shown.jpg").write_bytes(read_photo("robot.jpg", Path("poster.txt")))
    with Image.open("shown.jpg") as shown:
        assert shown.size == (20, 40)
        assert not shown.getexif()


@pytest.mark.parametrize(("name", "message"), [("lost.jpg", "there is no photo"), ("notes.txt", "Save it as a JPEG")])
def test_a_photo_that_cannot_be_shown_is_named(name, message):
    Path("notes.txt").write_text("no picture", encoding="utf-8")
    with pytest.raises(UserError, match=message):
        read_photo(name, Path("poster.txt"))
