import re

import numpy as np
import pytest

from brain.plan import tiger
from brain.plan.domain import Outcome, Signal, tabulate
from brain.plan.maps import parse_map
from brain.plan.model import bounds
from brain.plan.rocksample import rocksample
from hw.support.errors import UserError
from tests.brain.plan.helpers import episodes_of, model_of
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("sigma", "endless", "threshold", "impatient", "two_steps", "ten_steps"),
    [
        (0.25, 87.165, 0.9487, 14.855, 8.498, 34.974),
        (0.965, 36.164, 0.9541, 5.126, 1.480, 13.271),
        (1, 33.697, 0.9544, 4.654, 1.179, 12.289),
        (3, -12.241, 0.9566, -3.348, -1.947, -5.741),
    ],
)
def test_tigers_exact_values(sigma, endless, threshold, impatient, two_steps, ten_steps):
    found = tiger.optimum(sigma, 250), tiger.optimum(sigma, 50, 0.75), tiger.optimum(sigma, 2), tiger.optimum(sigma, 10)
    assert found == pytest.approx((endless, impatient, two_steps, ten_steps), abs=0.005)
    assert tiger.opening_threshold(sigma, 100) == pytest.approx(threshold, abs=5e-4)


def test_with_one_step_left_a_door_is_opened_at_nine_to_one():
    assert tiger.opening_threshold(1, 1) == pytest.approx(0.9, abs=1e-4)


def test_the_grids_exact_bounds():
    light_dark, detour = bounds(model_of("light-dark")), bounds(model_of("detour"))
    expected = {"state_known": 6.1075, "state_known_after_one_step": 4.8327, "random": -10.6618}
    assert light_dark == pytest.approx(expected, abs=1e-4)
    assert (detour["state_known"], detour["random"]) == pytest.approx((2.0702, -16.9254), abs=1e-4)


def test_a_wall_makes_the_way_longer():
    assert bounds(model_of("light-dark", map="G.?.L."))["state_known"] == pytest.approx(-1 + 0.95 * 10)
    assert bounds(model_of("light-dark", map="G#?.L."))["state_known"] == pytest.approx(-2.8525 + 0.95**3 * 10)


@pytest.mark.parametrize(
    "text", ["G.L\n.?#\n", "\ufeffMy first maze\r\n\r\ng . l\r\n. ? #  \r\n\r\n", "G\t.\tL\n.\t?\t#"]
)
def test_a_map_reads_the_same_however_it_was_typed(tmp_path, text):
    (tmp_path / "map.txt").write_bytes(text.encode())
    assert parse_map("map.txt") == parse_map(["G.L", ".?#"]) == "G.L/.?#"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("G.x/..L", "Row 1 .* 'X'"),
        ("xxxx/G..L", "Row 1 .* 'X'"),
        ("G.L/..", "Row 2 .* 2 cells"),
        ("..L", "needs a goal"),
        ("missing.txt", "Cannot read"),
        ("GL" + "." * 10_000, "at most"),
    ],
)
def test_a_faulty_map_is_refused(text, complaint):
    with pytest.raises(UserError, match=complaint):
        parse_map(text)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"step": lambda state, action: [Outcome(0.5, state, 0)]}, "add up to 1"),
        ({"step": lambda state, action: [Outcome(1, "above", 0)]}, "unlisted state 'above'"),
        ({"step": lambda state, action: [Outcome(1, state, float("nan"))]}, "reward"),
        ({"sense": lambda state, action: [Signal(0, -1)]}, "σ ≥ 0"),
        ({"sense": lambda state, action: [Signal(0, 1)] * len(state)}, "equally many"),
        ({"sense": lambda state, action: Signal(0, 1)}, "list of"),
        ({"start": {"left": 1, "above": 1}}, "starts in"),
        ({"start": {}}, "not all 0"),
        ({"states": ["left", "left"]}, "twice"),
        ({"states": range(10**9)}, "pairs"),
        ({"discount": 95}, "discount"),
        ({"sense": lambda state, action: {"roar": 1}}, "must list `observations`"),
        ({"observations": ["roar"]}, "dictionary"),
        ({"observations": ["roar"], "sense": lambda state, action: {"purr": 1}}, "unlisted observation 'purr'"),
        ({"observations": ["roar"], "sense": lambda state, action: {"roar": 0.9}}, "add up to 1 for 'listen'"),
        ({"observations": [0, 1], "sense": lambda state, action: {0: 2, 1: -1}}, "negative"),
        ({"observations": range(10**9)}, "at most"),
    ],
)
def test_a_faulty_domain_is_refused(change, complaint):
    with pytest.raises(UserError, match=complaint):
        tabulate(tiger.TIGER._replace(**change))


def test_rocksample_follows_its_published_rules():
    domain = rocksample()
    at_first_rock = 2, 0, 0b01
    assert (len(domain.states), len(domain.actions), {state[:2] for state in domain.start}) == (12544, 13, {(0, 3)})
    assert domain.step(at_first_rock, "sample") == [(1, (2, 0, 0), 10)]
    assert domain.step((2, 0, 0b10), "sample") == [(1, (2, 0, 0b10), -10)]
    assert domain.step((0, 0, 0), "sample") == [(1, (0, 0, 0), -100)]
    assert (domain.step((6, 1, 0), "east"), domain.step(at_first_rock, "south")) == ([(1, None, 10)], [(1, None, -100)])
    assert domain.sense(at_first_rock, "check 1") == {"good": 1, "bad": 0}
    assert domain.sense((5, 4, 0), "check 1")["bad"] == pytest.approx(0.5 + 0.5 * 2**-0.25)


def test_tiger_takes_no_map():
    with pytest.raises(UserError, match="take a map"):
        model_of("tiger", map="GL")


def test_the_manuals_own_domain_is_solved_better_than_by_the_likeliest_state(tmp_path):
    manual = (ROOT / "docs" / "planning.md").read_text(encoding="utf-8")
    (tmp_path / "wall.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], encoding="utf-8")
    model = model_of("wall.py")
    planned, hasty = (
        np.mean([episode.discounted_return for episode in episodes_of(model, 100, **given)])
        for given in ({"prepare_s": 0.5}, {"planner": "likeliest"})
    )
    assert hasty < planned < bounds(model)["state_known"]
