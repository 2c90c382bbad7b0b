from pathlib import Path

import numpy as np
import pytest

from brain.assist.history import History
from brain.assist.pilots import PilotMix
from brain.assist.recordings import read_examples
from brain.assist.settings import resolve_for_world
from brain.assist.worlds.reach import Reach
from brain.console.assist.play import play
from hw.support.errors import UserError

EVERY = np.arange(2000)


def mix_and_world(pilot, **given):
    rng = np.random.default_rng(0)
    world = Reach(resolve_for_world({"world": "reach", **given}), len(EVERY), rng)
    world.reset(EVERY)
    mix = PilotMix(world, rng, [pilot])
    mix.reset(EVERY)
    return mix, world


def share_following(mix, world):
    return (mix.sticks() == 2 * world.privileged()).all(axis=1).mean()


def test_each_laggy_pilot_tosses_its_own_coin_and_holds_nothing_over_a_restart():
    mix, world = mix_and_world("laggy")
    assert share_following(mix, world) == 1
    world.goal += 0.01
    assert share_following(mix, world) == pytest.approx(0.2, abs=0.03)
    mix.reset(EVERY)
    assert share_following(mix, world) == 1


def test_half_of_a_noisy_pilots_actions_are_random():
    assert share_following(*mix_and_world("Noisy")) == pytest.approx(0.5, abs=0.03)


def test_a_delayed_pilot_is_four_steps_late_and_keys_are_on_or_off():
    mix, world = mix_and_world("delayed")
    assert [share_following(mix, world) for _ in range(5)] == [0, 0, 0, 0, 1]
    assert set(mix_and_world("keys")[0].sticks().flat) == {-1, 0, 1}


def test_an_absent_pilot_leaves_the_stick_and_a_held_one_keeps_it_in_a_corner():
    assert not mix_and_world("absent")[0].sticks().any()
    held = mix_and_world("held")[0]
    corners = held.sticks()
    assert len({tuple(row) for row in corners}) == 8 and (abs(corners) == 1).all() and (held.sticks() == corners).all()
    assert (mix_and_world("held", held_stick=[1, 0, -0.5])[0].sticks() == [1, 0, -0.5]).all()


@pytest.mark.parametrize(("pilot", "share"), [("distracted", 0.65), ("wilful", 0.5)])
def test_lapses_take_their_share_of_the_time(pilot, share):
    mix, world = mix_and_world(pilot)
    assert [share_following(mix, world) for _ in range(100)][-1] == pytest.approx(share, abs=0.04)


def test_a_slow_pilot_nears_the_wish_and_an_overcorrecting_one_pushes_four_times_as_far():
    mix, world = mix_and_world("slow")
    wish = 2 * world.privileged()
    shares = [np.median(mix.sticks() / wish) for _ in range(60)]
    assert shares[:3] == pytest.approx([0, 0, 0.04 / 0.34]) and shares[-1] == pytest.approx(1, abs=0.01)
    mix = mix_and_world("overcorrecting")[0]
    assert np.allclose([mix.sticks() for _ in range(6)][-1], (4 * wish).clip(-1, 1))


def test_a_mirrored_pilot_reverses_some_axes_and_a_tapping_one_presses_one_key_at_a_time():
    mix, world = mix_and_world("mirrored")
    signs = mix.sticks() / (2 * world.privileged())
    assert set(signs.flat) == {-1, 1} and (signs < 0).mean() == pytest.approx(0.3, abs=0.03)
    mix, world = mix_and_world("tapping")
    taps = np.array([mix.sticks() for _ in range(20)])
    assert set(abs(taps).sum(axis=2).flat) == {0, 1} and (taps * world.privileged() >= 0).all()


def test_pid_worked_by_hand():
    mix, world = mix_and_world("pid")
    first = world.privileged()
    assert np.allclose(mix.sticks(), 0.051 * first)
    world.goal += 0.1
    assert np.allclose(mix.sticks(), 0.05 * (first + 0.1) + 0.001 * (2 * first + 0.1) + 0.3 * 0.1)


def test_history_keeps_stick_and_action_apart_and_forgets_one_copy_alone():
    history, sticks, observations = History(2, 1), np.full((2, 1), 0.5), np.full((2, 1), 7.0)
    fresh = history.inputs(observations, sticks)
    for _ in range(4):
        history.note(sticks, -sticks / 2)
    history.reset([0])
    forgotten, kept = history.inputs(observations, sticks)
    quick, slow = 1 - 0.7**4, 1 - 0.93**4
    assert np.array_equal(forgotten, fresh[0])
    assert kept == pytest.approx(
        [7, 0.5, 0.5, 0.5, 0, 0.5 / 0.505, 0.5, -1, quick / 2, slow / 2, -quick / 4, -slow / 4, 2]
    )


@pytest.fixture
def recording():
    play(resolve_for_world({"world": "reach", "pilot": "clean", "episodes": 3, "seed": 1}), "record", "played")
    return Path("played/steps.csv").read_text(encoding="utf-8")


def test_a_recording_pairs_each_stick_with_what_was_seen_before_it(recording):
    seen, sticks = read_examples(["played"], Reach)
    assert np.allclose(sticks, 2 * seen[:, 3:], atol=1e-5)


def test_a_recording_saved_again_by_a_spreadsheet_reads_the_same(recording):
    resaved = "My flights\r\n\r\n" + recording.upper().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    Path("resaved.csv").write_text(resaved, encoding="utf-8-sig")
    assert np.array_equal(np.hstack(read_examples(["resaved.csv"], Reach)), np.hstack(read_examples(["played"], Reach)))


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda text: text[:600].rpartition("\n")[0], "at least 50 steps"),
        (lambda text: text.replace("stick_up", "other"), "no header line"),
        (lambda text: text + "4,1,0,0,0,0,0,0,0,0,32767", "from -1 to 1"),
        (lambda text: text + "4,1,1e300,0,0,0,0,0,0,0,0", "too large"),
        (lambda text: text + "4,1,nan", "not a number"),
    ],
)
def test_a_spoilt_recording_is_refused(recording, spoil, complaint):
    Path("spoilt.csv").write_text(spoil(recording), encoding="utf-8")
    with pytest.raises(UserError, match=complaint):
        read_examples(["spoilt.csv"], Reach)
