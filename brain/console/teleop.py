"""The window of a session of driving by hand."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from pygame import Rect, Surface

from brain.console import gauges, paint
from brain.console.arena import ArenaPanel
from brain.console.bag import BagPanel
from brain.console.driver import TeleopLoop
from brain.console.mappings import ArmMapping, Assistant, RoverMapping
from brain.console.scene import CURVE, TABLE, WORLD
from brain.console.scenes.task import TaskScene
from brain.console.steering import stick_for
from brain.console.threads import BackgroundCalls, run_in_thread
from brain.console.window import BODY, Panel, Window
from brain.console.world import WorldPanel
from brain.core.settings import RunSettings
from brain.store.q_table import write_table
from hw.joystick import ACCEPT, KEYBOARD, STOP, Input
from hw.support.errors import Stopped
from robot.backends import kind_of
from robot.client import Robot, Step
from robot.joystick import served_joystick


class Teleop:
    def __init__(
        self, window: Window, robot: Robot, settings: RunSettings, folder: str, assistant: Assistant | None = None
    ) -> None:
        self.window, self._folder = window, folder
        self._rover = RoverMapping(settings, assistant) if kind_of(settings) == "rover" else None
        self._taught = self._rover and TaskScene(self._rover.demonstration.trial)
        self._world: WorldPanel = ArenaPanel(settings) if self._rover else BagPanel(settings)
        mapping = self._rover or ArmMapping(settings)
        self._swings = mapping.lesson if isinstance(mapping, ArmMapping) else None
        self.driver = TeleopLoop(robot, mapping, folder, self._note)
        self._calls = BackgroundCalls(robot)
        self._now, self._steps_shown = Input(), 0
        self._battery_v: float | None = None
        self._warning = ""
        window.joysticks += filter(None, [served_joystick(robot.line)])

    def run(self, seconds: float = math.inf) -> dict[str, Any]:
        """Until the window is closed, Ctrl-C, or the time is up. Returns the summary."""
        end_at = time.monotonic() + seconds

        def attend(is_done: Callable[[], bool]) -> None:
            self.window.run(
                self._listen, self._panels, lambda: is_done() or self.window.closed or time.monotonic() > end_at
            )

        try:
            run_in_thread(self.driver.run, attend, self.driver.finish)
        except KeyboardInterrupt:
            pass  # as good a way to end a session as any
        finally:
            self._calls.finish()
            if self._rover:
                self._rover.demonstration.save(self._folder)
            elif self._swings and self._swings.strokes:
                write_table(self._folder, self._swings.table())
        scores = self._rover.demonstration.trial.scores() if self._rover else {}
        if self._swings:
            scores = {"steps": self._swings.strokes.total()}
        return {"commands": self.driver.commands, "driven_s": round(self.driver.driven_s, 2), **scores}

    def _note(self, step: Step, show_s: float) -> None:
        self._world.see(step, show_s)
        self._battery_v = getattr(step.reading, "battery_v", None)
        self._warning = getattr(step.reading, "warning", "")
        if self._rover and self._taught and self._rover.demonstration.trial.done > self._steps_shown:
            self._steps_shown += 1
            self._taught.note(step, show_s)

    def _listen(self) -> None:
        now = self._now = self.window.poll()
        if STOP in now.pressed:
            self.driver.halt()
            self._calls.stop_robot()
        elif ACCEPT in now.pressed:
            self.driver.go_on()
        self.driver.offer(now)
        self._calls.measure_link()

    def _panels(self) -> list[Panel]:
        progress = f"{self._steps_shown} steps taught" if self._taught else ""
        if self._swings:
            progress = f"{sum(list(self._swings.strokes.values()))} strokes shown"
        header = gauges.Header("you drive", *self._control(), progress, self._calls.delay_ms, self._battery_v)
        world, stick = (
            area if self._taught else Rect(area.topleft, (BODY.width, area.height)) for area in (WORLD, CURVE)
        )
        panels = [
            header.panel(),
            *gauges.with_warning((world, self._world.draw), self._warning),
            (stick, self._draw_stick),
        ]
        if self._taught:
            panels.append((TABLE, self._taught.table._replace(title="What you have taught it").draw))
        buttons, trouble = dict(gauges.STOP_BUTTON), self.driver.trouble
        if isinstance(trouble, Stopped):
            buttons[ACCEPT] = "Clear the stop  Enter"
            panels.append(gauges.notice(f"{trouble} When all is safe, press Enter, or A on the pad.", paint.CORAL))
        elif trouble:
            panels.append(gauges.notice(str(trouble), paint.CORAL))
        hint = f"It moves only while you hold {gauges.hold_button(self._now)}.  Close the window to save and end."
        return [*panels, gauges.footer(self.window, buttons, hint)]

    def _control(self) -> gauges.Caption:
        if self.driver.trouble:
            return "Stopped" if isinstance(self.driver.trouble, Stopped) else "Waiting for the robot", paint.CORAL
        if not self._now.held:
            return f"Hold {gauges.hold_button(self._now)} to move", paint.SKY
        return gauges.PERSON if self.driver.armed else ("Let go, then hold again", paint.LILAC)

    def _draw_stick(self, surface: Surface) -> None:
        now, setpoint = self._now, self.driver.setpoint
        area = paint.card(surface, "Your stick")
        stick = "The arrow keys" if now.source == KEYBOARD else "The left stick"
        lift = "W and S" if now.source == KEYBOARD else "the right stick"
        how = f"{stick}: drive and turn." if self._rover else f"{stick}: forward and sideways; {lift}: up and down."
        paint.text(surface, how, 16, topleft=(area.left + 2, area.top + 8))
        paint.text(surface, now.source, 14, paint.GREY, width=area.width - 170, topleft=(area.left + 2, area.top + 40))
        arrows = [("you", paint.SUN, (0.0, 0.0), (now.x, now.y))]
        if self._rover and setpoint:
            executed = stick_for(*[speed / self._rover.speed_mm_s for speed in setpoint.executed])
            arrows.append(("wheels", paint.MINT, (0.0, 0.0), executed))
        gauges.draw_dial(surface, Rect(area.right - 150, 4, 150, surface.get_height() - 10), arrows)
