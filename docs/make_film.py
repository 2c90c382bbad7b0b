"""python -m docs.make_film: the film of teaching. A script presses the keys of the real window, at a person's pace."""

from __future__ import annotations

import contextlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import pygame
from PIL import Image

from brain.console.replay import FRAME_MS, as_gif, film_frame
from brain.console.view import View
from brain.console.window import Window
from brain.new import examples
from brain.session import start_run
from brain.tasks import run_settings
from docs.make_pictures import PICTURES
from tests import pads

KEYS = {"touched": "2", "close": "2", "near": "4", "far": "1", "nothing there": "1"}
FILM_S, FRAME_S, THINKING_S = 18.0, FRAME_MS / 1000, 1.2


def teacher(view: View) -> Iterator[Callable[[], bool]]:
    is_over, praised = pads.after(FILM_S), False
    while not is_over():
        if view.trainer.is_asking:
            yield pads.after(THINKING_S)
            pads.tap(pygame.key.key_code(KEYS[view.trial.situation()[0]]))
            yield lambda: not view.trainer.is_asking
        elif view.trial.done > 25 and not praised:
            pads.tap(pygame.K_g)
            praised = True
        yield pads.after(0.05)


def main() -> None:
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    window, frames = Window("film"), list[Image.Image]()
    view, show, started = View(window), window.show, time.monotonic()

    def show_and_keep(*arguments: Any) -> None:
        show(*arguments)
        if time.monotonic() - started > len(frames) * FRAME_S:
            frames.append(film_frame(window.surface))

    window.headless, window.frame_s, window.show = False, FRAME_S / 2, show_and_keep
    pads.act(window, teacher(view))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        start_run(run_settings({"task": str(examples()["trick"]), "seed": 4}), "run", operator=view)
    (PICTURES / "teaching.gif").write_bytes(as_gif(frames))


if __name__ == "__main__":
    main()
