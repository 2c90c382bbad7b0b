"""Scale replies, the space bar, and the crediting of falls to moves."""

import os
import random
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hw.motoman.falls import BadMeasurement, LineSample, credit, landing_times, settled_grams
from hw.motoman.keys import KeyScale
from hw.motoman.scale import PROTOCOLS, Weighing, parse_weighing
from hw.support.errors import Fault, UserError
from sim.xrc.scale import EmulatedScale


def weighings(*objects, stable=True):
    """Readings a tenth of a second apart, of 45 g objects on a 200 g tray."""
    return [Weighing(index / 10, 200 + 45 * count, stable) for index, count in enumerate(objects)]


@pytest.mark.parametrize(
    ("protocol", "line", "expected"),
    [
        ("mt-sics", b"S S     100.00 g", (100.0, True)),
        ("mt-sics", b"S D    -0.1000 kg", (-100.0, False)),
        ("mt-sics", b"S S    1:03.25 lb:oz", (pytest.approx(545.73, abs=0.01), True)),
        ("mt-sics", b"S D   -0:08.00 lb:oz", (pytest.approx(-226.8, abs=0.01), False)),
        ("mt-sics", b"S S    1:03.25 g", None),
        ("mt-sics", b"S I", None),
        ("mt-sics", b"ES", None),
        ("mt-sics", b"S     100.00 g", None),
        ("mt-sics", b"00.00 g", None),
        ("a&d", b"ST,+00123.45  g", (123.45, True)),
        ("a&d", b"US,-0000,500 kg", (-500.0, False)),
        ("a&d", b"ST,+  123.45  g", (123.45, True)),
        ("a&d", b"T,+00123.45  g", None),
        ("a&d", b"ST,+00123.4", None),
        ("a&d", b"EC,E01", None),
    ],
)
def test_replies(protocol, line, expected):
    weighing = parse_weighing(line, PROTOCOLS[protocol], 0.0)
    assert (weighing and weighing[1:]) == expected


@pytest.mark.parametrize(
    ("protocol", "line", "words"),
    [("mt-sics", b"S +", "range"), ("a&d", b"OL,+9999999E+19", "range"), ("a&d", b"QT,+00000005 PC", "grams")],
)
def test_what_is_not_a_weight_is_a_fault(protocol, line, words):
    with pytest.raises(Fault, match=words):
        parse_weighing(line, PROTOCOLS[protocol], 0.0)


@given(st.integers(-(10**7), 10**7), st.booleans(), st.integers(1, 14))
def test_any_weight_is_read_exactly_and_a_lines_tail_never(centigrams, stable, cut):
    grams = centigrams / 100
    lines = {"mt-sics": f"S {'DS'[stable]} {grams:10.2f} g", "a&d": f"{('US', 'ST')[stable]},{grams:+09.2f}  g"}
    for protocol, line in lines.items():
        assert parse_weighing(line.encode(), PROTOCOLS[protocol], 1.0) == (1.0, grams, stable)
        assert parse_weighing(line.encode()[cut:], PROTOCOLS[protocol], 1.0) is None


def test_fuzzed_replies_give_a_finite_weight_or_none():
    rng, weights = random.Random(1), []
    for _ in range(10_000):
        protocol, line = rng.choice([("mt-sics", b"S S     100.00 g"), ("a&d", b"ST,+00123.45  g")])
        at = rng.randrange(len(line))
        line = line[:at] + rng.choice([rng.randbytes(1), b"9" * 400, b"e9", b",", b" ", b""]) + line[at + 1 :]
        try:
            weights += filter(None, [parse_weighing(line, PROTOCOLS[protocol], 0.0)])
        except Fault as fault:
            assert "grams" in str(fault)
    assert len(weights) > 500 and all(abs(weighing.grams) < 1e12 for weighing in weights)


@pytest.mark.parametrize(
    ("answer", "words", "cable"),
    [("N     12.5 g", "answers 'N     12.5 g'", False), ("\xfe\x81", "garbled", True), ("", "silent", True)],
)
def test_the_cable_is_blamed_only_for_silence_and_damage(new_arm, monkeypatch, answer, words, cable):
    monkeypatch.setattr(EmulatedScale, "_answer", lambda *_: answer)
    with pytest.raises(Fault, match=words) as fault:
        new_arm().refill()
    assert ("its cable" in str(fault.value)) == cable


def test_a_weight_is_believed_when_it_comes_twice_or_stays_for_a_second():
    assert settled_grams(weighings(0, 5), 45) is None
    assert settled_grams(weighings(0, 5, 5), 45) == 425
    assert settled_grams(weighings(0, *[5] * 9, stable=False), 45) is None
    assert settled_grams(weighings(0, *[5] * 12, stable=False), 45) == 425


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ((0, 0, 1.9, 0.7, 1, 1, 2.8, 1.8, 2, 2), [0.15, 0.55]),  # impacts overshoot
        ((0, 0, 1.5, 0, 1, 1, 1), [0.15]),  # a bounce off the pan
        ((0, 3, 0, 0, 0, 1, 1), [0.45]),  # a knock
        ((0, 0, 3.6, 1.4, 2, 2), [0.15, 0.15]),  # two at once
    ],
)
def test_landings(objects, expected):
    assert landing_times(weighings(*objects), 200, 45, 5) == pytest.approx(expected)


@pytest.mark.parametrize("last", [-1, 1.5, 6])
def test_a_weight_that_is_no_number_of_objects_is_not_guessed_at(last):
    with pytest.raises(BadMeasurement, match="object_weight_g"):
        landing_times(weighings(0, last, last), 200, 45, 5)


def test_falls_go_to_the_move_that_was_running_however_long_each_took():
    lines = [1] * 2 + [2] * 9 + [3] * 1 + [4] * 4
    samples = [LineSample(50 + index / 10, line) for index, line in enumerate(lines)]
    assert credit(samples, [50.1, 50.3, 51.0, 51.1, 51.4], 9) == ([1, 2, 1, 1], [0.15, 1.05, 1.15, 1.5])


def test_a_fall_while_the_line_was_down_is_not_credited():
    samples = [LineSample(0.0, 1), LineSample(0.2, 1), LineSample(3.2, 13), LineSample(3.3, 13)]
    assert sum(credit(samples, [0.1, 3.25], 20)[0]) == 2
    with pytest.raises(BadMeasurement, match="gap"):
        credit(samples, [1.5], 20)
    impact_then_gap = [*weighings(0, 0, 1.9), Weighing(3.2, 290, True), Weighing(3.3, 290, True)]
    with pytest.raises(BadMeasurement, match="gap"):
        landing_times(impact_then_gap, 200, 45, 5)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")
def test_the_space_bar_stands_in_for_a_scale(monkeypatch):
    with pytest.raises(UserError, match="scale_port"), KeyScale(45).listening():
        pass
    keyboard, terminal = os.openpty()
    with open(terminal, encoding="utf-8") as stdin, open(keyboard, "wb", buffering=0) as keys:
        monkeypatch.setattr(sys, "stdin", stdin)
        scale = KeyScale(45)
        with scale.listening():
            keys.write(b" x\n ")
            give_up_at = time.monotonic() + 20
            while scale.poll().grams < 90 and time.monotonic() < give_up_at:
                time.sleep(0.01)
            assert scale.poll().grams == 90
