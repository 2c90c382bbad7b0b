"""python -m docs.make_pictures [GROUP ...]: remakes the film and the pictures of the tutorial and the guides.

Each comes from the command that its page gives, with seed 1. GROUPS has the names. The poster's needs Chromium.
"""

from __future__ import annotations

import argparse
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
TEAMS = {  # what each team of the contest changed in the parking task
    "red": ("250, 250", "400, 400"),
    "blue": ("TARGET + 15", "TARGET + 8"),
    "gold": ("else -1", "else 0"),
    "green": ("else -1", 'else 5 if step.state == "bit far" else -1'),
    "teal": ("TARGET = 20", "TARGET = 50"),
    "unchanged": ("TARGET", "TARGET"),
}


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


def tandem(command: str) -> None:
    root = {"PYTHONPATH": str(PICTURES.parent.parent)}
    subprocess.run([sys.executable, "-m", "tandem", *command.split()], env={**os.environ, **root}, check=True)


def watch(out: str, shots: dict[int, tuple[str, Rect]], **given: object) -> None:
    start_run(run_settings({"seed": 1, **given}), out, operator=Camera(shots))


def edited_copy(source: str, copy: str, old: str, new: str) -> None:
    text = Path(source).read_text(encoding="utf-8")
    if old not in text:
        raise ValueError(f"{source} no longer holds {old!r}")
    Path(copy).write_text(text.replace(old, new), encoding="utf-8")


def tutorial() -> None:
    watch("first", {40: ("first-bumps", WHOLE), 150: ("first-table", TABLE), 2000: ("console", WHOLE)})
    tandem("replay first --gif learning.gif")
    shutil.copy("learning.gif", PICTURES)
    tandem("report first")
    save(Image.open("first/paths.png"), "first-paths", 900)
    tandem("new task")
    watch("mine", {2000: ("own-task", WHOLE)}, task="my_task.py")
    watch("line", {2400: ("first-line", WHOLE)}, task="line")


def fair() -> None:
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


def lesson() -> None:
    tandem("new task walls.py")
    watch("walls", {600: ("lesson-watch", WHOLE)}, task="walls.py", learner="q")
    edited_copy(
        "walls.py", "spin.py", "    return 0.5", '    if step.action == "spin":\n        return 2\n    return 0.5'
    )
    watch("spin", {2000: ("lesson-spin", WHOLE)}, task="spin.py", learner="q")
    tandem("new park rules.py")
    Path("class").mkdir()
    for team, change in TEAMS.items():
        edited_copy("rules.py", f"class/{team}.py", *change)
    tandem("rank class --task rules.py --learner q --out contest")
    save(Image.open("contest/ranking.png"), "lesson-class-table", 900)


def line() -> None:
    tandem("run --task line --set arena=kidney --seed 1 --out kidney")
    save(Image.open("kidney/paths.png"), "line-paths", 900)


def maze() -> None:
    tandem("new maze")
    tandem("run --task my_maze.py --steps 1000 --seed 1 --out maze")
    save(Image.open("maze/map.png"), "maze", 600)


def cans() -> None:
    tandem("new cans")
    tandem("run --task my_cans.py --seed 1 --out cans")
    save(Image.open("cans/paths.png"), "cans", 900)


def crawler() -> None:
    watch("crawl", {394: ("crawler", WHOLE)}, task="crawl")


def pretraining() -> None:
    tandem("pretrain --seed 1 --out ready")
    save(Image.open("ready/q_table.png"), "pretrained-table", 800)


def transfer() -> None:
    robot = "--set sensor=ultrasonic --set echo_loss_rate=0.3 --set echo_loss_s=0.85 --set wheel_slip=0.5"
    tandem(f"run --backend sim {robot} --steps 1200 --seed 1 --out floor")
    tandem("transfer gap --logs floor --seed 1 --out floor-gap")
    save(Image.open("floor-gap/fit.png"), "transfer-fit", 800)


def arm() -> None:
    tandem("new touch")
    watch("touch", {1500: ("arm-touch", WHOLE)}, task="my_touch.py")


def docking() -> None:
    tandem("run --task dock --episodes 2 --seed 1 --out docking")
    save(Image.open("docking/belief.png"), "docking", 1100)


DRAWINGS = tutorial, fair, lesson, line, maze, cans, crawler, pretraining, transfer, docking, arm
GROUPS = {draw.__name__: draw for draw in DRAWINGS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)}; the default is all")
    names = parser.parse_args().groups or list(GROUPS)
    if unknown := [name for name in names if name not in GROUPS]:
        parser.error(f"no group is called {unknown[0]}. Choose from {', '.join(GROUPS)}.")
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    for name in names:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            GROUPS[name]()


if __name__ == "__main__":
    main()
