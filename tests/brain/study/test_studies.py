"""Studies, with scripted participants: Tandem's own scripts, typed answers and a virtual keyboard."""

import collections
import io
import itertools
import json
import re
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pygame
import pytest
from scipy import stats

from brain.console import paint
from brain.console.window import Window
from brain.report import report_page
from brain.study.conduct import run_study
from brain.study.design import schedule, williams_orders
from brain.sweep.experiment import read_experiment
from hw.support.errors import Stopped, UserError
from tests import pads
from tests.helpers import ROOT, summary_of
from tests.rigs import guard_for, rows_of, serving

ADVICE = {
    "task": "shake",
    "episodes": 3,
    "seed": 5,
    "report": False,
    "moves_per_plan": 0,
    "force_no_human_first_k_episodes": 2,
    "success_reward_threshold_R": 1e6,
    "vary": {"learner": ["cq-lambda", "cq-bayes"]},
    "study": {"participants": 2},
}
SHORT_EPISODES = """
STATES = ["anywhere"]
ACTIONS = [("spin", -100, 100)]
def state(step): return 0
def reward(step): return 0
def ended(step): return step.number >= 2
"""
HELPED_OR_NOT = {"seed": 1, "report": False, "vary": {"assisted": [False, True]}}


@pytest.fixture
def typing(monkeypatch):
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))


@pytest.fixture
def at_window(monkeypatch):
    """Has each window that opens call `each_poll(window)`. Returns the texts that each one drew."""
    texts, poll, init, text = [], Window.poll, Window.__init__, paint.text

    def opened(window, *args):
        texts.append(set())
        init(window, *args)
        window.frame_s = 0.05

    def drawn(surface, words, *args, **more):
        texts[-1].add(words)
        return text(surface, words, *args, **more)

    def attend(each_poll):
        monkeypatch.setattr(Window, "poll", lambda window: each_poll(window) or poll(window))
        return texts

    monkeypatch.setattr(Window, "__init__", opened)
    monkeypatch.setattr(paint, "text", drawn)
    with pads.fresh_sdl():
        yield attend


def statuses(folder="study"):
    return [row["status"] for row in rows_of(f"{folder}/participants.csv")]


def without_times(folder):
    rows = rows_of(f"{folder}/episodes.csv")
    return [{name: cell for name, cell in row.items() if not name.endswith(("_at", "_s"))} for row in rows]


@pytest.mark.parametrize("conditions", range(2, 9))
def test_each_condition_is_equally_often_in_each_place_and_after_each_other(conditions):
    rounds = schedule(2 * len(williams_orders(conditions)), conditions, 0, 3, False)
    orders = [[round_.condition for round_ in own] for own in rounds.values()]
    places = collections.Counter(pair for order in orders for pair in enumerate(order))
    neighbours = collections.Counter(pair for order in orders for pair in itertools.pairwise(order))
    assert (len(places), len(set(places.values()))) == (conditions**2, 1)
    assert (len(neighbours), len(set(neighbours.values()))) == (conditions * (conditions - 1), 1)
    assert schedule(3, conditions, 0, 3, False).items() <= rounds.items()


def test_a_study_from_a_file_compares_within_participants_without_their_practice():
    lines = 'task = "shake"\nadvisor = "expert"\nepisodes = 4\nmoves_per_plan = 0\nseed = 1\n[vary]\n'
    lines += 'learner = ["cq-lambda", "cq-bayes"]\n[study]\nparticipants = 4\npractice = 2\n'
    Path("advice.toml").write_text(lines, encoding="utf-8")
    assert summary_of("brain.sweep", "advice.toml", "--out", "study", "--set", "report=false")["finished"] == 4
    first = rows_of("study/episodes.csv")
    assert summary_of("brain.sweep", "study", "--set", "study.participants=6")["finished"] == 6
    rows = rows_of("study/episodes.csv")
    assert rows[: len(first)] == first and len(rows) == 6 * 2 * (2 + 4)
    assert all(0 <= float(row["lasted_s"]) < 60 for row in rows)

    def means(learner, score):
        scored = [float(row[score]) for row in rows if (row["learner"], row["practice"]) == (learner, "0")]
        return np.reshape(scored, (6, 4)).mean(axis=1)

    page = report_page(["study"])
    (found,) = [each for each in page.summary["comparisons"] if each["score"] == "seconds"]
    slow, fast = means("cq-lambda", "seconds"), means("cq-bayes", "seconds")
    assert found["significant"] is (found["p_value"] < 0.05)
    assert found["difference"] == pytest.approx((slow - fast).mean())
    assert found["p_value"] == pytest.approx(3 * stats.ttest_rel(slow, fast).pvalue)
    assert page.title.endswith("6 scripted participants") and len(page.facts.warnings) == 1


def test_people_are_called_by_code_and_told_no_condition(typing, capsys):
    typing("", "Alice", "p01", "", "y ++", "", "skip", "quit")
    assert run_study(ADVICE, "study")["finished"] == 1
    shown = capsys.readouterr().err
    assert shown.count("Next is P01") == 3 and "Round 2 of 2" in shown and not re.search("cq|bayes|lambda", shown)
    assert statuses() == ["finished", "waiting"]
    asked = [(row["round"], row["episode"], row["advised"]) for row in without_times("study") if row["asked"] == "1"]
    assert asked == [("1", "3", "1"), ("2", "3", "0")]
    assert not any(b"alice" in path.read_bytes().lower() for path in Path("study").rglob("*.*"))


def test_a_study_stopped_in_a_round_goes_on_another_day_as_if_unbroken(typing):
    whole = ["", "y ++", "", "y ++"]
    typing("P01", *whole, "P02", *whole)
    run_study(ADVICE, "unbroken")
    typing("skip", "P02", "", "y ++", "", "stop asking")
    with pytest.raises(Stopped):
        run_study(ADVICE, "study")
    assert statuses() == ["waiting", "begun"] and len(rows_of("study/episodes.csv")) == 5
    typing("P01", *whole)
    run_study(read_experiment("study"), "study")
    warnings = " ".join(report_page(["study"]).facts.warnings)
    assert "not finished: P02" in warnings and "not balanced" in warnings
    typing("P02", "", "y ++")
    run_study(ADVICE, "study")
    assert without_times("study") == without_times("unbroken")
    assert all(row["lasted_s"] for row in rows_of("study/episodes.csv"))


@pytest.mark.parametrize("change", [{"episodes": 4}, {"study": {"participants": 1}}, {"advisor": "expert"}])
def test_a_study_that_has_begun_cannot_be_changed(typing, change):
    typing("quit")
    run_study(ADVICE, "study")
    with pytest.raises(UserError, match="other settings"):
        run_study({**ADVICE, **change}, "study")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({**ADVICE, "vary": {}}, "2 to 8 conditions"),
        ({**ADVICE, "runs": 3}, "runs does not apply"),
        ({**ADVICE, "study": {"names": ["Alice"]}}, "Unknown setting"),
        ({**ADVICE, "study": 12}, "must be a table"),
        ({**ADVICE, "episodes": 5000}, "Shorten it"),
        ({"steps": 70, "vary": {"learner": ["q", "cq-lambda"]}, "study": {}}, "multiple of stretch_steps"),
        ({"vary": {"assisted": [True, "true"]}, "study": {"of": "assistance"}}, "the same"),
        ({"vary": {"asisted": [True, False]}, "study": {"of": "assistance"}}, "Did you mean 'assisted'"),
        ({**HELPED_OR_NOT, "assistant": "nowhere", "study": {"of": "assistance"}}, "nowhere"),
        ({**HELPED_OR_NOT, "task": "shake", "study": {"of": "driving"}}, "needs a rover"),
    ],
)
def test_a_mistake_is_found_before_anything_is_written(given, message):
    with pytest.raises(UserError, match=message):
        run_study(given, "study")
    assert not Path("study").exists()


def test_a_served_rover_gives_a_row_for_each_stretch():
    given = {"learner": "cq-lambda", "steps": 300, "seed": 2, "report": False, "vary": {"advisor": ["expert", "none"]}}
    with serving(guard_for()) as address:
        run_study({**given, "backend": "sim", "study": {"participants": 1}}, "study", address)
    for number, group in itertools.groupby(rows_of("study/episodes.csv"), lambda row: row["round"]):
        rows, run = list(group), f"study/participants/S01/round{number}/run"
        rewards = [float(row["reward"]) for row in rows_of(f"{run}/steps.csv")]
        assert [float(row["reward"]) for row in rows] == pytest.approx(np.reshape(rewards, (6, 50)).sum(axis=1))
        assert sum(int(row["advised"]) for row in rows) == len(rows_of(f"{run}/advice.csv"))
        assert any(row["advised"] == "1" for row in rows) == (rows[0]["advisor"] == "expert")


def test_a_real_robot_does_not_move_until_someone_says_so(typing):
    guard = guard_for()
    guard.settings["backend"] = "ev3"  # a simulator that passes for real
    given = {"learner": "cq-lambda", "steps": 50, "report": False, "vary": {"advisor": ["expert", "none"]}}
    typing("")
    with serving(guard) as address, pytest.raises(Stopped, match="Nobody is at the terminal"):
        run_study({**given, "study": {"participants": 1}}, "study", address)
    assert [path.name for path in Path("study/participants/S01").iterdir()] == ["round1"]


def test_the_participant_s_window_cannot_start_a_real_arm(typing, at_window, capsys):
    guard = guard_for(task="shake")
    guard.settings["backend"] = "motoman"  # a simulator that passes for real
    at_window(lambda window: pads.tap(pygame.K_RETURN))
    typing("P01", "", "go")  # the code, the round, and the experimenter's word for one episode
    with serving(guard) as address, pytest.raises(Stopped, match="Nobody is at the terminal"):
        run_study({**ADVICE, "advisor": "console"}, "study", address)
    assert len(rows_of("study/episodes.csv")) == 1 and capsys.readouterr().err.count("Experimenter: Refill") == 2


def test_nor_can_an_enter_at_the_terminal_that_the_participant_shares(typing):
    guard = guard_for(task="shake")
    guard.settings["backend"] = "motoman"
    typing("P01", "", "", "y ++", "Go", "", "", "")  # the code, the round, and one word among stray lines
    with serving(guard) as address, pytest.raises(Stopped, match="Nobody is at the terminal"):
        run_study(ADVICE, "study", address)
    assert len(rows_of("study/episodes.csv")) == 1


@pytest.mark.parametrize("advisor", ["terminal", "console"])
def test_nor_can_a_participant_start_a_real_rover_or_one_that_is_put_back(typing, at_window, advisor):
    Path("short.py").write_text(SHORT_EPISODES, encoding="utf-8")
    guard = guard_for(task="short.py")
    guard.settings["backend"] = "ev3"
    at_window(lambda window: pads.tap(pygame.K_RETURN))
    given = {"task": "short.py", "advisor": advisor, "learner": "q", "steps": 50, "vary": {"alpha": [0.1, 0.5]}}
    with serving(guard) as address:
        for words, steps in ((["", "", ""], 0), (["", "go", "", ""], 2)):
            typing("P01", "", *words)
            with pytest.raises(Stopped, match="Nobody is at the terminal"):
                run_study({**given, "study": {"participants": 1}}, "study", address)
            assert sum(len(rows_of(log)) for log in Path("study").rglob("steps.csv")) == steps


def test_someone_who_withdraws_is_left_in_no_table_and_no_report(typing):
    typing("P01", "", "y ++", "", "y ++", "quit")
    run_study({**ADVICE, "report": True}, "study")
    assert b"P01" in Path("study/report.html").read_bytes() and any(Path("study").glob("*.png"))
    shutil.rmtree("study/participants/P01")
    typing("skip", "quit")
    run_study(read_experiment("study"), "study")
    assert rows_of("study/episodes.csv") == [] and not any(Path("study").glob("*.[hp][tn]*"))


def test_a_study_of_a_task_file_goes_on_without_the_file(typing):
    shutil.copy(ROOT / "brain/tasks/crawl.py", "mine.py")
    given = {"task": "mine.py", "learner": "cq-lambda", "steps": 50, "report": False, "vary": {"alpha": [0.1, 0.5]}}
    typing("P01", "", "", "quit")
    run_study({**given, "study": {"participants": 2}}, "study")
    Path("mine.py").unlink()
    typing("P02", "", "")
    assert run_study(read_experiment("study"), "study")["finished"] == 2


def test_an_emulated_arm_takes_part():
    given = {**ADVICE, "backend": "motoman", "emulate": True, "advisor": "expert", "max_steps_per_episode": 10}
    assert run_study({**given, "study": {"participants": 1}}, "study")["finished"] == 1
    assert [row["advised"] for row in rows_of("study/episodes.csv")] == ["0", "0", "1"] * 2


def test_advice_in_the_console_names_no_learner(typing, at_window):
    texts = at_window(lambda window: pads.tap(pygame.K_RETURN) if "word 0 0" in window.buttons else None)
    typing("P01", "", "", "quit")
    run_study({**ADVICE, "advisor": "console"}, "study")
    assert [row["advised"] for row in rows_of("study/episodes.csv")] == ["0", "0", "1"] * 2
    assert all(any(re.match(r"began \d episodes?, mean", words) for words in drawn) for drawn in texts)
    assert not re.search("cq|bayes|lambda", " ".join(set.union(*texts)))


def test_a_varied_setting_without_effect_is_named_although_its_first_value_is_the_default(capsys):
    given = {"seed": 1, "report": False, "world": "reach", "pilot": "clean", "episodes": 1}
    run_study({**given, "vary": {"shield": [True, False]}, "study": {"of": "assistance", "participants": 1}}, "study")
    assert "shield has no effect in the world reach." in capsys.readouterr().err


def test_scripted_pilots_are_helped_only_in_the_assisted_condition():
    study = {"of": "assistance", "participants": 2, "practice": 1}
    run_study({**HELPED_OR_NOT, "world": "reach", "pilot": "laggy", "episodes": 2, "study": study}, "study")
    rows = rows_of("study/episodes.csv")
    assert len(rows) == 2 * 2 * 3 and {row["participant"] for row in rows} == {"S01", "S02"}
    assert all((float(row["intervention"]) > 0) == (row["assisted"] == "true") for row in rows)


def test_a_pilot_can_neither_see_nor_switch_the_help_and_goes_on_after_leaving(typing, at_window, monkeypatch):
    def press_enter_and_leave_once(window):
        pads.tap(pygame.K_RETURN)
        pads.key(pygame.K_UP)
        if len(texts) == 1 and any(Path("study").rglob("round.json")):
            window.closed = True

    monkeypatch.setattr("brain.console.assist.screen._REST_S", 0.1)
    monkeypatch.setattr("brain.assist.worlds.reach.Reach.max_steps", 5)
    texts = at_window(press_enter_and_leave_once)
    given = {**HELPED_OR_NOT, "world": "reach", "episodes": 2, "study": {"of": "assistance", "participants": 1}}
    typing("P01", "")
    with pytest.raises(Stopped):
        run_study(given, "study")
    typing("P01", "", "")
    run_study(read_experiment("study"), "study")
    rows = rows_of("study/episodes.csv")
    assert [row["episode"] for row in rows] == ["1", "2"] * 2
    assert all((float(row["intervention"]) > 0) == (row["assisted"] == "true") for row in rows)
    assert not re.search("help|assist|alone|correction", " ".join(set.union(*texts)).lower())


def test_a_driver_of_the_emulated_rover_is_helped_only_in_the_assisted_condition(typing, at_window, monkeypatch):
    def drive_until_it_has_moved(window):
        log = Path(f"study/participants/P01/round{len(texts)}/drive1/steps.csv")
        rows = rows_of(log) if log.exists() else []
        if sum(float(row["left_mm"] or 0) for row in rows) > 50:
            clock.ahead_s = 600 * len(texts)
        held = bool(rows) or int(2 * time.monotonic()) % 2 == 1  # the button counts once it has been seen let go
        pads.key(pygame.K_SPACE, held)
        pads.key(pygame.K_UP, True)

    clock = SimpleNamespace(ahead_s=0, monotonic=lambda: time.monotonic() + clock.ahead_s)
    for module in ("brain.console.teleop", "brain.study.driving"):
        monkeypatch.setattr(f"{module}.time", clock)
    texts = at_window(drive_until_it_has_moved)
    typing("P01", "", "")
    given = {"backend": "ev3", "emulate": True, "drives": 1, "drive_s": 60}
    run_study({**HELPED_OR_NOT, **given, "study": {"of": "driving", "participants": 1}}, "study")
    rows = rows_of("study/episodes.csv")
    assert len(rows) == 2 and all(float(row["forward_m"]) > 0 for row in rows)
    assert all((float(row["correction_mm_s"]) > 0) == (row["assisted"] == "true") for row in rows)
    assert not {"wheels", "What you have taught it"} & set.union(*texts)


def test_ways_of_teaching_are_compared_with_words_and_the_teacher_s_work_is_counted():
    ways = ["lesson", "buttons", "words"]
    given = {"teacher": "rule", "teaching_steps": 75, "steps": 400, "seed": 1, "report": False}
    run_study({**given, "vary": {"teaching": ways}, "study": {"participants": 1}}, "study")
    rows = rows_of("study/episodes.csv")
    seconds, presses = (
        {way: sum(float(row[name]) for row in rows if row["teaching"] == way) for way in ways}
        for name in ("teaching_s", "presses")
    )
    assert seconds["lesson"] == seconds["buttons"] == 75 * 0.25
    assert presses["lesson"] == 0 < presses["buttons"] < 75
    assert presses["words"] > 0


def test_an_edited_table_is_kept_and_no_clock_time_is_stored():
    given = {"advisor": "expert", "steps": 50, "seed": 1, "report": False, "vary": {"learner": ["q", "cq-lambda"]}}
    run_study({**given, "study": {"participants": 1}}, "study")
    edited = Path("study/episodes.csv").read_bytes() + b"my note\n"
    Path("study/episodes.csv").write_bytes(edited)
    older = {"1": {"began_at": "2026-05-01T10:00:00+02:00", "ended_at": "2026-05-01T10:00:09+02:00"}}
    Path("study/participants/S01/round1/round.json").write_text(
        json.dumps({"finished": True, "episodes": older}), "utf-8"
    )
    run_study({**given, "study": {"participants": 2}}, "study")
    assert {path.name: path.read_bytes() for path in Path("study").glob("*yours*")} == {"episodes-yours-1.csv": edited}
    assert rows_of("study/episodes.csv")[0]["lasted_s"] == "9.0"
    assert "2026-05-01" not in Path("study/participants/S01/round1/round.json").read_text("utf-8")
    new = [path for path in Path("study").rglob("*.*") if "S01" not in path.parts and path.is_file()]
    assert [path for path in new if time.strftime("%Y-%m-%d").encode() in path.read_bytes()] == []


@pytest.mark.parametrize("teaching_steps", [0, 75])
def test_a_round_s_episodes_add_up_to_its_run_s_summary(teaching_steps):
    given = {"teacher": "rule", "teaching_steps": teaching_steps, "steps": 200, "seed": 1, "report": False}
    run_study({**given, "vary": {"teaching": ["corrections", "buttons"]}, "study": {"participants": 1}}, "study")
    for number in "12":
        summary = json.loads(Path(f"study/participants/S01/round{number}/run/summary.json").read_text("utf-8"))
        rows = [row for row in rows_of("study/episodes.csv") if row["round"] == number]
        for name in ("presses", "teaching_s", "as_taught", "collisions"):
            assert sum(float(row[name]) for row in rows) == pytest.approx(summary[name], abs=0.06), name


def test_a_task_s_own_scores_are_summed_and_tested():
    task = SHORT_EPISODES + 'PAY = 1\nSCORES = {"spun": "more"}\ndef spun(step): return PAY\n'
    Path("spin.py").write_text(task, "utf-8")
    given = {"task": "spin.py", "advisor": "none", "steps": 20, "stretch_steps": 10, "seed": 1, "report": False}
    run_study({**given, "vary": {"pay": [1, 3]}, "study": {"participants": 2}}, "study")
    assert {(row["pay"], float(row["spun"])) for row in rows_of("study/episodes.csv")} == {("1", 10), ("3", 30)}
    comparison = report_page([Path("study")]).summary["comparisons"][0]
    assert (comparison["score"], comparison["difference"]) == ("spun", 20)

    Path("spin.py").write_text(task.replace("spun", "asked"), "utf-8")
    with pytest.raises(UserError, match="has a column asked"):
        run_study({**given, "vary": {"pay": [1, 3]}, "study": {"participants": 2}}, "other")
