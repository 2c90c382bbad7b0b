import io
import math
import re
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.advice import KEEP, LESS, MORE, MUCH_LESS, MUCH_MORE, WORDS, Answer
from brain.advice.coach import scale_table
from brain.advice.reply import parse_named, parse_words
from brain.runs.operator import Operator
from brain.session import start_run
from brain.shake.moves import TOPICS
from brain.shake.trial import ShakeTrial
from brain.tasks import run_settings
from tests.helpers import command
from tests.rigs import rows_of

SETTINGS = run_settings({"task": "shake", "seed": 1})
TRIAL = ShakeTrial(SETTINGS)
FACTORS = TRIAL.moves.advice_factors()


def advised(value, words, times=1):
    TRIAL.agent.q[:] = [value] * len(TRIAL.agent.q)
    for _ in range(times):
        scale_table(TRIAL.agent, words, FACTORS)
    return lambda state, action: TRIAL.agent.q[
        TRIAL.states.index(f"S({state})") * 36 + TRIAL.actions.index(f"A({action})")
    ]


def test_the_expert_s_words_give_the_published_multipliers():
    q = advised(1.0, TRIAL.coach.expert_words)
    assert [q("CENTER", a) for a in ("X+1,v=1000", "Y+1,v=1500", "Y-2,v=1500", "Z+3,v=1500")] == [0.75, 2, 2.4, 0.4]
    assert q("Y+3", "Y-3,v=1000") == pytest.approx(2 * 1.15 * 2)
    assert q("Y+3", "Y+1,v=1000") == pytest.approx(2 * 0.5 * 0.4)
    assert q("Z+2", "Z-2,v=1000") == pytest.approx(0.4 * 0.4)
    assert q("X+2", "X+1,v=1000") == pytest.approx(0.5 * 0.4)


@given(st.floats(-1e100, 1e100), st.sampled_from([MORE, MUCH_MORE]))
def test_increase_never_lowers_the_moves_that_it_names(value, word):
    q = advised(value, [KEEP, word, KEEP] * 2)
    named = [("CENTER", "Y+1,v=1000"), ("Y+3", "Y-3,v=1500"), ("Y+3", "Y+1,v=1000"), ("Y-1", "Y+1,v=1000")]
    assert all(q(state, action) >= value for state, action in named)


@pytest.mark.parametrize("value", [1.0, -1.0])
def test_no_amount_of_advice_makes_a_value_infinite(value):
    advised(value, [MUCH_MORE, MUCH_LESS, KEEP] * 2, times=600)
    assert all(map(math.isfinite, TRIAL.agent.q))


def test_the_scripted_expert_errs_at_its_rate():
    trial, wrong = ShakeTrial({**SETTINGS, "expert_error_rate": 0.5, "learner": "cq-bayes", "axis_levels": 1}), 0
    for _ in range(300):
        trial.advise(Answer("expert"))
        wrong += sum(a != b for a, b in zip(trial.coach.words, trial.coach.expert_words))
    assert wrong / 1800 == pytest.approx(0.5 * 4 / 5, abs=0.04)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (" ".join(WORDS), [0, 1, 2, 3, 4]),
        ("Significantly Increase, keep current, slightly-decrease", [0, 2, 3]),
        ("++ + = - --", [0, 1, 2, 3, 4]),
        ("much more keep less", [0, 2, 3]),
        ("", [2]),
        ("sideways", None),
        ("slightly", None),
    ],
)
def test_words_and_their_short_forms(line, words):
    assert parse_words(line) == words


def test_a_person_at_the_terminal_can_advise_skip_and_stop():
    typed = "what?\n- ++ --\nkeep\nmuch more\n--\nskip\nstop asking\n"
    always = ("--set", "success_reward_threshold_R=1e6", "--set", "report=false")
    done = command(
        "brain.run", "--task", "shake", "--advisor", "terminal", "--episodes", 12, "--out", "run", *always, input=typed
    )
    assert "Of my latest episodes, 0 in 5 earned" in done.stderr and "Swinging on along Z?" in done.stderr
    asked = [(row["episode_id"], row["advisor"], row["outcome"]) for row in rows_of("run/advice.csv")]
    assert asked == [("6", "terminal", "advised"), ("7", "terminal", "skipped"), ("8", "terminal", "stopped")]
    (taken,) = rows_of("run/interventions.csv")
    assert list(taken.values())[-6:] == [WORDS[word] for word in (3, 0, 4, 2, 0, 4)]
    assert [row["mode"] for row in rows_of("run/episodes.csv")] == ["A"] * 5 + ["SA"] + ["A"] * 6


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("y ++", {1: MUCH_MORE, 4: MUCH_MORE}),
        ("Y++, z: a bit less", {1: MUCH_MORE, 4: MUCH_MORE, 2: LESS, 5: LESS}),
        ("much less x more first y", {0: MUCH_LESS, 3: MUCH_LESS, 1: MORE}),
        ("swinging x-", {3: LESS}),
        ("w ++", None),
        ("y", None),
        ("y ++ z", None),
        ("y ++ --", None),
        ("not y ++", None),
    ],
)
def test_words_for_named_topics(line, words):
    assert parse_named(line, TOPICS) == words


def test_an_action_may_be_named_like_a_word():
    assert parse_named("up ++ down less", ["up anywhere", "down anywhere"]) == {0: MUCH_MORE, 1: LESS}


def test_the_terminal_shows_what_was_tried_and_says_back_what_it_understood(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("y ++\n"))
    always = {"success_reward_threshold_R": 1e6, "advisor": "terminal", "episodes": 6, "seed": 1}
    start_run(run_settings({"task": "shake", **always}), "run")
    shown, episodes = capsys.readouterr().err, rows_of("run/episodes.csv")[:5]
    first_axes = [row["a_id"][2] for row in rows_of("run/steps.csv") if row["step_idx"] == "1"]
    seconds = [float(row["time_seconds"]) for row, axis in zip(episodes, first_axes) if axis == first_axes[0]]
    assert re.search(f"along {first_axes[0]} +began {len(seconds)} .* mean {statistics.mean(seconds):.1f} s", shown)
    assert all(f" {float(row['time_seconds']):.1f} " in shown for row in episodes)
    assert "Understood:\n  First move along Y: much more\n  Swinging on along Y: much more\n  The rest: keep" in shown
    (taken,) = rows_of("run/interventions.csv")
    assert list(taken.values())[-6:] == [WORDS[word] for word in (KEEP, MUCH_MORE, KEEP) * 2]


def test_a_rover_s_question_counts_its_tries_and_crashes():
    class Listener(Operator):
        def answer(self, question):
            asked.append((self.trial.scores(), question))
            return Answer("terminal", stop_asking=True)

    asked = []
    given = {"learner": "cq-lambda", "advisor": "terminal", "steps": 300, "seed": 1}
    start_run(run_settings(given), "run", operator=Listener())
    ((scores, question),) = asked
    counts = [[int(count) for count in re.findall(r"(\d+) (?:tr|crash)", line)] for line in question.evidence]
    tries, crashes = map(sum, zip(*filter(None, counts)))
    assert len(counts) == len(question.topics)
    assert 0 < tries <= scores["steps"] and 0 < crashes <= scores["collisions"]
