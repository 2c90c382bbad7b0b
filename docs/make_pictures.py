"""python -m docs.make_pictures: remakes the film and the pictures of the tutorial and the family's pages.

Each comes from the command that its page gives, with seed 1. The poster's needs Chromium.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from pygame import Rect

from brain.console.pace import Pace
from brain.console.replay import as_image
from brain.console.scene import TABLE
from brain.console.view import View
from brain.console.window import FOOTER, Window, draw_panels
from brain.session import start_run
from brain.tasks import run_settings
from robot.client import Command, Step

PICTURES = Path(__file__).resolve().parent / "pictures"
WHOLE = Rect(0, 0, FOOTER.right + FOOTER.left, FOOTER.bottom + 8)
WORDS = """\
Title: Can a robot teach itself not to crash?
Question: Which sensor helps it most?
Guess: The ultrasonic one, because it sees farther.
Materials:
- A laptop with Tandem's simulator
Method: I let it learn ten times with each sensor and each way of learning. I kept everything else the same.
Results: The robot with the infrared sensor earned more points.
Conclusion: My guess was wrong. Next I want to try my real robot.
"""


class Camera(View):
    """The console at full speed, which saves a part of its window after some of the steps."""

    def __init__(self, shots: dict[int, tuple[str, Rect]]) -> None:
        super().__init__(Window("pictures"))
        self._shots = shots

    def attend(self, run: Callable[[], None]) -> None:
        self.pace = Pace(real=False, watched=True)  # as the buttons show it
        run()

    def before_step(self, command: Command) -> tuple[Command, str]:
        return command, "learner"

    def after_step(self, step: Step) -> None:
        self.scene.note(step, 0.0)
        if self.trial.done in self._shots:
            name, area = self._shots[self.trial.done]
            draw_panels(self.window.surface, self.panels())
            save(as_image(self.window.surface.subsurface(area)), name)


def save(image: Image.Image, name: str, width: int = 1200) -> None:
    image = image.convert("RGB")
    image.thumbnail((width, 2 * width), Image.Resampling.HAMMING)
    image.quantize(128, Image.Quantize.FASTOCTREE).save(PICTURES / f"{name}.png", optimize=True)


def tandem(line: str) -> None:
    root = {"PYTHONPATH": str(PICTURES.parent.parent)}
    subprocess.run([sys.executable, "-m", "tandem", *line.split()], env={**os.environ, **root}, check=True)


def watch(out: str, shots: dict[int, tuple[str, Rect]], **given: str) -> None:
    start_run(run_settings({"seed": 1, **given}), out, operator=Camera(shots))


def main() -> None:
    watch("first", {40: ("first-bumps", WHOLE), 150: ("first-table", TABLE), 2000: ("console", WHOLE)})
    tandem("replay first --gif learning.gif")
    shutil.copy("learning.gif", PICTURES)
    tandem("report first")
    save(Image.open("first/paths.png"), "first-paths", 900)

    tandem("new task")
    watch("mine", {2000: ("own-task", WHOLE)}, task="my_task.py")
    watch("line", {2400: ("first-line", WHOLE)}, task="line")
    tandem("new maze")
    tandem("run --task my_maze.py --steps 1000 --seed 1 --out maze")
    save(Image.open("maze/map.png"), "maze", 600)
    tandem("arena boxes")
    save(Image.open("boxes-arena.png"), "fair-arena", 600)

    tandem("sweep science-fair --runs 10 --out fair")
    save(Image.open("fair/by_sensor.png"), "fair-sensors", 900)
    save(Image.open("fair/by_learner.png"), "experiment", 900)
    Path("fair/poster.txt").write_text(WORDS, encoding="utf-8")
    tandem("poster fair")
    chromium = ["chromium", "--headless", "--disable-background-networking", "--hide-scrollbars"]
    chromium += ["--window-size=1000,1410", *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)]
    subprocess.run([*chromium, "--screenshot=poster.png", "fair/poster.html"], capture_output=True, check=True)
    save(Image.open("poster.png"), "fair-poster", 700)


if __name__ == "__main__":
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
