"""Shows a recording: in the window, or as a GIF or a single picture."""

from __future__ import annotations

import io
import math
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pygame
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from brain.analysis.factors import is_rule
from brain.analysis.sources import Source
from brain.console import gauges, paint
from brain.console.gauges import Caption
from brain.console.pace import Pace
from brain.console.recording import Recording
from brain.console.scenes import open_scene
from brain.console.scenes.task import TaskScene
from brain.console.window import FOOTER, POLL_S, SIZE, Panel, Window, draw_panels
from brain.store.pictures import REPLAY_MARK
from hw.joystick import STOP
from hw.support.cli import Progress
from robot.client import Step

_START_MOVES, _END_MOVES = 90, 90  # a film dwells on these, and hurries through those between
_START_FRAMES, _MIDDLE_FRAMES, _END_FRAMES = 45, 18, 45
FRAME_MS, _LAST_FRAME_MS = 100, 2000
_GIF_WIDTH, _GIF_COLOURS = 800, 128
_AT_FIRST, _HURRYING, _AT_THE_END = ("At first", paint.SUN), ("Fast forward", paint.LILAC), ("At the end", paint.MINT)
_SAMPLED_FRAMES = 8
_UNLOGGED = ("reset", "put_back", "refill")


class Replay:
    def __init__(self, recording: Recording) -> None:
        self.recording, self.scene = recording, open_scene(recording.trial)
        if isinstance(self.scene, TaskScene) and is_rule(Source(Path(recording.folder), "").settings):
            self.scene.show_rule()  # a replay runs no code, so its trial has no rule
        self.finished = False
        self._steps = recording.steps()
        self._by = "learner"
        self._battery_v: float | None = None

    def play(self, window: Window) -> None:
        pace = Pace(real=False, watched=not window.headless)

        def listen() -> None:
            for button in window.poll().pressed:
                pace.press(button)
                window.closed |= button == STOP
            look_up_at = time.monotonic() + 2 * POLL_S
            while time.monotonic() < look_up_at and pace.is_due(False) and (step := self._next_step()):
                pace.start_step()
                self.scene.note(step, pace.end_step(self.scene.seconds_of(step), False))

        def panels() -> list[Panel]:
            caption = ("The end", paint.LILAC) if self.finished else gauges.LEARNER
            return [*self._panels(caption), gauges.footer(window, pace.buttons(), pace.in_words())]

        window.run(listen, panels, lambda: window.closed or (self.finished and window.headless))

    def gif(self) -> bytes:
        captions = _film_moments(self.recording.moves)
        frames: list[Image.Image] = []
        with Progress("frame", len(captions)) as progress:
            for picture in self._pictures(captions):
                frames.append(film_frame(picture))
                progress.update(len(frames))
        return as_gif(frames)

    def png(self) -> bytes:
        """The last moment."""
        file, header = io.BytesIO(), PngInfo()
        header.add_text("Software", REPLAY_MARK)
        picture = as_image(next(self._pictures({self.recording.moves: _AT_THE_END})))
        picture.save(file, "PNG", optimize=True, pnginfo=header)
        return file.getvalue()

    def _pictures(self, captions: dict[int, Caption]) -> Iterator[pygame.Surface]:
        """The window without its buttons, after each of these numbers of moves, which the world's clock counts."""
        surface, reached, clock = pygame.Surface((SIZE[0], FOOTER.top + 4)), 0, 0
        self.scene.world.clock = lambda: clock
        for moment, caption in captions.items():
            while reached < moment and (step := self._next_step()):
                moves = _moves_in(step)
                clock, reached = reached, reached + moves
                self.scene.note(step, moves)
            clock = moment
            draw_panels(surface, self._panels(caption))
            yield surface

    def _next_step(self) -> Step | None:
        told = next(self._steps, None)
        if told is None:
            self.finished = True
            return None
        step, self._by = told
        self._battery_v = getattr(step.reading, "battery_v", None)
        return step

    def _panels(self, caption: Caption) -> list[Panel]:
        trial = self.recording.trial
        if self._by == "person" and not self.finished:
            caption = gauges.PERSON
        progress = f"{trial.unit} {trial.done} / {trial.total}"
        header = gauges.Header(self.scene.title, *caption, progress, None, self._battery_v)
        return [header.panel(), *self.scene.panels()]


def _moves_in(step: Step) -> int:
    if step.command[0] in _UNLOGGED:
        return 0
    return len(step.reading.falls) if step.command[0] == "shake" else 1


def _film_moments(moves: int) -> dict[int, Caption]:
    """The moves after which a film has a frame, in order, each with its caption."""
    start = min(_START_MOVES, moves * _START_MOVES // (_START_MOVES + _END_MOVES))
    end = max(start, moves - _END_MOVES)
    parts = [
        (0, start, _START_FRAMES, _AT_FIRST),
        (start, end, _MIDDLE_FRAMES, _HURRYING),
        (end, moves, _END_FRAMES, _AT_THE_END),
    ]
    return {
        first + math.ceil((last - first) * frame / frames): caption
        for first, last, frames, caption in parts
        for frame in range(1, frames + 1)
        if last > first
    }


def film_frame(picture: pygame.Surface) -> Image.Image:
    size = _GIF_WIDTH, _GIF_WIDTH * picture.get_height() // picture.get_width()
    return as_image(picture).resize(size, Image.Resampling.HAMMING)


def as_gif(frames: list[Image.Image]) -> bytes:
    first, *rest = _in_one_palette(frames)
    file, durations = io.BytesIO(), [FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, comment=REPLAY_MARK)
    return file.getvalue()


def _in_one_palette(frames: list[Image.Image]) -> list[Image.Image]:
    """Which lets a GIF store only what changes."""
    every = 1 + len(frames) // _SAMPLED_FRAMES
    sample = Image.fromarray(np.vstack([np.asarray(frame) for frame in frames[::every]]))
    palette = sample.quantize(_GIF_COLOURS, Image.Quantize.FASTOCTREE)
    return [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]


def as_image(surface: pygame.Surface) -> Image.Image:
    return Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB"))
