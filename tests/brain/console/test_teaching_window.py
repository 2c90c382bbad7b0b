from pathlib import Path

import pygame

from brain.console.view import View
from brain.new import examples
from brain.session import start_run
from brain.tasks import run_settings
from tests import pads
from tests.rigs import rows_of


def teach(window, script, **given):
    view = View(window)
    pads.act(window, script(view))
    start_run(run_settings({"seed": 2, "steps": 10**6, "patience_s": 25, **given}), "run", operator=view)
    return [(row["signal"], row["action"]) for row in rows_of("run/teaching.csv") if row["signal"] != "asked"]


def logged(word):
    return lambda: Path("run/teaching.csv").exists() and word in Path("run/teaching.csv").read_text(encoding="utf-8")


def test_a_question_is_answered_by_a_key_or_a_click_and_one_press_forgets(window):
    def script(view):
        yield lambda: "5" in window.buttons
        pads.tap(pygame.K_p)
        pads.tap(pygame.K_5)
        yield logged("answered")
        pads.tap(pygame.K_b)
        yield lambda: "Bad!" in view.scene.table.remark.conclusion
        pads.tap(pygame.K_BACKSPACE)
        pads.tap(pygame.K_p)
        yield lambda: logged("forgot")() and view.trainer.is_asking and "2" in window.buttons
        pads.click(window.buttons["2"])
        yield logged("back")

    signals = teach(window, script, task=str(examples()["trick"]), fair=True)
    assert signals == [("answered", "stay"), ("bad", "stay"), ("forgot", ""), ("answered", "back")]


def test_a_pad_picks_a_move_of_any_body_and_praises_it(window, pad):
    def press(button, until):
        pad.button(button)
        yield until
        pad.button(button, False)
        yield pads.after(0.05)

    def script(view):
        yield lambda: view.trainer.is_asking
        for picked in (0, 1):
            yield from press(pads.Y, lambda: view.trainer.picked == picked)  # noqa: B023
        yield from press(pads.X, logged("answered"))
        yield from press(pads.DPAD_RIGHT, logged("good"))

    assert teach(window, script, task="crawl", teacher="person") == [("answered", "up half"), ("good", "up half")]


def test_the_arrows_drive_a_lesson_of_distances_and_angles(window):
    def script(view):
        yield pads.after(0.2)
        assert view.trial.done == 0, "in a lesson it makes no move of its own"
        pads.key(pygame.K_RIGHT)
        pads.key(pygame.K_SPACE)
        yield logged("right")

    signals = teach(window, script, task=str(examples()["maze"]), teaching="lesson")
    assert {action for _, action in signals} == {"right"}


def test_the_arrows_of_a_brick_teach_a_run_on_the_laptop(window):
    def script(view):
        yield lambda: view.trainer.is_asking
        buttons = view.robot.line.guard.device.brick.buttons
        for code in (106, 103):  # right, then up
            buttons.press(code)
        yield logged("answered")

    signals = teach(window, script, task=str(examples()["trick"]), backend="ev3", emulate=True)
    assert signals == [("answered", "forward")]
