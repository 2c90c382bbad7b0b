"""The window's part in teaching: its keys, the robot's question, and the actions to pick from."""

from __future__ import annotations

from collections.abc import Sequence

from pygame import Rect, Surface

from brain.analysis.words import spaced
from brain.console import paint
from brain.console.scene import CURVE
from brain.console.window import Panel, Window
from brain.learners.agent import NO_ACTION
from brain.runs.trainer import Trainer
from brain.teaching import BAD, FORGOT, GOOD
from hw import joystick

_PRESSES = {joystick.GOOD: GOOD, joystick.BAD: BAD, joystick.BACK: FORGOT}
_COLUMNS, _ROWS = 5, 2
_GAP = 6


def listen(trainer: Trainer, button: str) -> bool:
    """Says whether the button was for teaching."""
    if button in _PRESSES:
        trainer.press(_PRESSES[button])
    elif button.isdecimal():
        trainer.choose(int(button) - 1)
    elif button == joystick.PICK:
        trainer.pick(1)
    elif button == joystick.STEP and trainer.picked != NO_ACTION:
        trainer.choose(trainer.picked)
    else:
        return False
    return True


def buttons(trainer: Trainer) -> dict[str, str]:
    presses = {joystick.GOOD: "Good  G", joystick.BAD: "Bad  B"} if trainer.takes_presses else {}
    return {**presses, **({joystick.BACK: "Forget all  ⌫"} if trainer.may_forget else {})}


def is_waiting(trainer: Trainer) -> bool:
    return trainer.is_asking or trainer.picked != NO_ACTION or trainer.awaits_lesson


def question_panel(window: Window, trainer: Trainer, state: str, actions: Sequence[str]) -> Panel:
    """It covers the curve, and leaves the robot in sight. Its actions become the window's buttons."""
    picked, page = trainer.picked, _COLUMNS * _ROWS
    first = max(0, min(picked, len(actions) - 1)) // page * page
    shown = range(first, min(first + page, len(actions)))
    columns = min(len(shown), _COLUMNS if len(shown) > 6 else 3)
    width = (CURVE.width - 2 * paint.MARGIN + _GAP) // columns
    areas = {
        action: Rect(paint.MARGIN + place % columns * width, 44 + place // columns * 42, width - _GAP, 36)
        for place, action in enumerate(shown)
    }
    window.buttons.update({str(action + 1): area.move(CURVE.topleft) for action, area in areas.items()})
    note = "" if trainer.awaits_lesson else f"goes on alone in {trainer.seconds_left:.0f} s"
    note = "Up forgets all" if picked == len(actions) else note

    def draw(surface: Surface) -> None:
        paint.card(surface)
        whole = surface.get_rect()
        paint.box(surface, whole, paint.SUN, 14, 3)
        room = paint.text(surface, note, 13, paint.GREY, topright=(whole.right - paint.MARGIN, 16)).left
        paint.text(surface, f"At “{state}”, what should I do?", 17, paint.SUN, True, room - 24, topleft=(16, 12))
        for action, area in areas.items():
            key = f"{action + 1}  " if str(action + 1) in joystick.DIGITS else ""
            paint.pill(surface, area, key + spaced(actions[action]), paint.SUN if action == picked else paint.EDGE, 14)

    return CURVE, draw
