import math
import random
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.console.window import Window
from hw.joystick import HOLD, KEYBOARD, PAUSE, STOP, Combiner, Input, without_dead_zone
from hw.joystick.__main__ import main
from hw.joystick.calibration import Control, calibrate, load_calibration, raw_values, save_calibration
from hw.joystick.driver import PygameJoystick
from hw.support.errors import UserError
from robot.joystick import Relay
from tests import pads
from tests.helpers import background, refusal_of
from tests.pads import VirtualPad


@pytest.fixture
def joystick():
    with pads.fresh_sdl():
        yield PygameJoystick()


def plug(joystick, **kind):
    pad = VirtualPad(**kind)
    joystick.read()
    joystick.read()
    return pad


def test_a_pad_plugged_in_later_works_without_window_focus(joystick):
    pygame.display.set_mode((50, 50), pygame.HIDDEN)
    assert joystick.read() == Input() and not pygame.key.get_focused()
    pad = plug(joystick)
    pad.stick(0, 1)
    pad.axis(pads.RIGHT_X, -1)
    pad.button(pads.SHOULDER)
    now = joystick.read()
    assert now[:6] == (0, pytest.approx(1), pytest.approx(-1), 0, True, (HOLD,))
    assert joystick.read().pressed == ()


def test_another_axis_order_gives_the_same_layout(joystick):
    pad = plug(joystick, mapping="leftx:a3,lefty:a2,righttrigger:a0,b:b7", rest=(-1, 0, 0, 0, 0, 0))
    pad.axis(2, -1)
    pad.axis(0, 1)
    pad.button(7)
    now = joystick.read()
    assert (now.x, now.y, now.held, now.pressed) == (0, pytest.approx(1), True, (HOLD, STOP))


@pytest.mark.parametrize("at_first, released", [(-1, -1), (0, 0), (0, -1)])
def test_a_trigger_holds_only_while_pulled_wherever_it_rests(joystick, at_first, released):
    pad = plug(joystick, rest=(0, 0, 0, 0, at_first, at_first))
    held = []
    for value in (at_first, at_first + 0.3, 1, released, released + 0.3, 1, released):
        pad.axis(pads.RIGHT_TRIGGER, value)
        held.append(joystick.read().held)
    assert held == [False, False, True, False, False, True, False]


def test_a_tap_of_stop_between_two_reads_counts_once_and_one_of_yes_does_not(joystick):
    pad = plug(joystick)
    pad.tap(pads.B)
    pad.tap(pads.A)
    assert [joystick.read().pressed for _ in range(2)] == [(STOP,), ()]


def test_a_stop_counts_when_pressed_anew_between_two_reads_but_not_while_held(joystick):
    pad = plug(joystick)
    pad.button(pads.B)
    assert [joystick.read().pressed for _ in range(2)] == [(STOP,), ()]
    pad.button(pads.B, False)
    pygame.event.pump()
    pad.button(pads.B)
    assert joystick.read().pressed == (STOP,)


def test_a_tap_of_stop_outlives_its_pad(joystick):
    pad = plug(joystick)
    pad.tap(pads.B)
    pad.unplug()
    assert joystick.read() == Input(pressed=(STOP,), unplugged=True)


@pytest.mark.parametrize(
    ("stop", "move"),
    [
        (Control(4, -1, 1), lambda pad, down: pad.axis(4, 1 if down else -1)),
        (Control(6 + 3, 0, 1), lambda pad, down: pad.button(3, down)),
        (Control(6 + 15 + 1, 0, -1), lambda pad, down: pad.hat(pygame.HAT_DOWN * down)),
    ],
    ids=["trigger", "button", "hat"],
)
def test_a_tap_of_a_calibrated_stop_counts_whatever_control_it_is(joystick, stop, move):
    pad = VirtualPad(known=False)
    save_calibration(pad.device, {STOP: stop})
    joystick.read()
    pad.tap(0)
    assert joystick.read().pressed == ()
    for down in (True, False):
        move(pad, down)
        pygame.event.pump()
    assert joystick.read().pressed == (STOP,)


def test_no_number_of_later_presses_pushes_a_stop_out_of_a_relay():
    relay = Relay()
    for button in [STOP] + [PAUSE] * 100:
        relay.offer(Input(pressed=(button,)), math.inf)
    assert STOP in relay.read().pressed


@pytest.mark.skipif(sys.platform == "win32", reason="has no SIGTERM to catch")
@pytest.mark.parametrize(
    "start",
    ["from brain.console.window import Window; Window('it')", "import hw.joystick.driver as d; d.PygameJoystick()"],
)
def test_a_program_that_has_started_sdl_still_ends_on_sigterm(monkeypatch, start):
    monkeypatch.delenv("SDL_NO_SIGNAL_HANDLERS")
    with background(sys.executable, "-c", f"{start}; import time; print(flush=True); time.sleep(20)") as program:
        program.stdout.readline()
        program.terminate()
        assert program.wait() == -signal.SIGTERM


def test_unplugging_is_told_apart_from_letting_go(joystick):
    pad = plug(joystick)
    pad.button(pads.SHOULDER)
    pad.stick(1, 0)
    assert joystick.read().held
    pad.unplug()
    assert joystick.read() == Input(unplugged=True)
    assert joystick.read() == Input()


def test_a_button_that_is_down_at_plugging_in_does_not_count(joystick):
    pad = VirtualPad()
    pad.button(pads.SHOULDER)
    assert not joystick.read().held and not joystick.read().held


def test_the_keyboard_stands_in_and_lets_go_with_the_focus(joystick):
    for code in (pygame.K_SPACE, pygame.K_UP, pygame.K_LEFT):
        pads.key(code)
    pads.tap(pygame.K_ESCAPE)
    now = joystick.read()
    assert (now.held, now.source, STOP in now.pressed) == (True, KEYBOARD, True)
    assert (now.x, now.y) == pytest.approx((-(0.5**0.5), 0.5**0.5))
    pygame.event.post(pygame.event.Event(pygame.WINDOWFOCUSLOST))
    assert joystick.read() == Input()


def test_one_device_cannot_hold_for_the_stick_of_another():
    inputs = {"keys": Input(held=True), "pad": Input(y=1.0, pressed=(STOP,), source="pad")}
    assert Combiner().combine(inputs) == Input(held=True, pressed=(STOP,))


def test_a_pad_that_is_listed_twice_presses_once(joystick):
    listings = [plug(joystick), plug(joystick)]
    for _ in range(3):
        for down, expected in ((True, (PAUSE,)), (False, ())):
            for listing in listings:
                listing.button(pads.START, down)
            assert joystick.read().pressed == expected


def test_a_pad_that_the_server_reads_too_presses_once():
    with pads.fresh_sdl(), Window("test") as window:
        pad, served = VirtualPad(), Relay()
        window.joysticks.append(served)
        window.poll()
        pad.button(pads.START)
        served.offer(Input(pressed=(PAUSE,)), math.inf)
        assert window.poll().pressed == (PAUSE,)


def test_each_press_counts_once_whichever_listing_is_first():
    rng, reports, pressed_at = random.Random(1), [], 0.0
    for _ in range(500):
        pressed_at += rng.uniform(0.35, 1)
        reports += [(pressed_at + rng.uniform(0, 0.1), device) for device in rng.sample("abc", rng.randint(1, 3))]
    reports.sort()
    combiner = Combiner(iter(at for at, _ in reports).__next__)
    assert sum(len(combiner.combine({device: Input(pressed=(PAUSE,))}).pressed) for _, device in reports) == 500
    assert Combiner().combine({"a": Input(pressed=(PAUSE, PAUSE))}).pressed == (PAUSE, PAUSE)


@given(st.floats(-1, 1), st.floats(-1, 1), st.floats(0, 0.9))
def test_the_dead_zone_keeps_direction_and_never_amplifies(x, y, dead_zone):
    new_x, new_y = without_dead_zone(x, y, dead_zone)
    assert math.hypot(new_x, new_y) <= min(1, math.hypot(x, y)) + 1e-9
    assert (new_x == new_y == 0) == (math.hypot(x, y) <= dead_zone)
    assert new_x * y == pytest.approx(new_y * x) and new_x * x >= 0


@pytest.mark.parametrize("trigger_at_first, trigger_released", [(-1, -1), (0, 0), (0, -1)])
def test_an_unknown_stick_moves_nothing_until_calibrated(joystick, trigger_at_first, trigger_released):
    rest = (1, trigger_at_first, 0, 0)  # a throttle at full, a trigger, and then the stick
    pad = plug(joystick, known=False, rest=rest)
    pad.button(0)
    now = joystick.read()
    assert "--calibrate" in now.source and now[:5] == Input()[:5]
    pad.button(0, False)

    def person():
        yield
        stop = pad.button, 4, 0
        gestures = [(pad.axis, 1, trigger_released), stop, (pad.axis, 3, 0), (pad.axis, 3, 0), (pad.axis, 2, 0)]
        for move, number, released in [*gestures, stop, stop, stop]:
            for value in (1, released):
                move(number, value)
                yield from range(60)  # longer than it takes to count as settled

    def sample():
        next(hand)
        pygame.event.pump()
        return raw_values(pad.device)

    hand, said = person(), []
    path = Path(save_calibration(pad.device, calibrate(sample, said.append)))
    assert said.count("That one is taken. Use another.") == 1
    pad.unplug()
    pad = plug(joystick, known=False, rest=rest)
    assert joystick.read()[:5] == Input()[:5]
    pad.axis(3, 1)
    pad.axis(1, 1)
    pad.button(4)
    assert joystick.read()[:6] == (0, pytest.approx(1), 0, 0, True, (HOLD, STOP))
    path.write_text('{"x": [99, 0, 1]}', encoding="utf-8")
    with pytest.raises(UserError, match="--calibrate"):
        PygameJoystick()


def test_the_command_says_when_there_is_no_pad():
    assert "No pad" in refusal_of("hw.joystick", "--calibrate")


@pytest.mark.parametrize("in_hand", [0, 1])
def test_of_two_listed_devices_the_one_whose_button_is_pressed_is_calibrated(joystick, monkeypatch, in_hand):
    listed = [VirtualPad(known=False), VirtualPad()]
    pad, other = listed[in_hand], listed[1 - in_hand]

    def person():
        other.button(0)  # stuck
        yield
        pad.tap(9)
        yield
        other.unplug()
        yield
        stop = pad.button, 4
        for move, number in [(pad.button, 5), stop, (pad.axis, 1), (pad.axis, 0), stop, stop, stop]:
            for value in (1, 0):
                move(number, value)
                yield from range(60)

    hand = person()
    monkeypatch.setattr("hw.joystick.__main__.time", SimpleNamespace(sleep=lambda seconds: next(hand)))
    monkeypatch.setattr(sys, "argv", ["joystick", "--calibrate"])
    main()
    assert load_calibration(pad.device)[STOP] == Control(6 + 4, 0, 1)
