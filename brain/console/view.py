"""`brain.run --view`: the operator who sits at the window.

The run calls these methods on its own thread. The main thread only listens and draws, so it never holds up a step.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable

from brain.advice import Answer, Question
from brain.console import gauges, paint, teaching
from brain.console.advice import AdvicePanel
from brain.console.pace import Pace
from brain.console.scenes import open_scene
from brain.console.steering import is_steerable, steered_command
from brain.console.threads import STOPPED, BackgroundCalls, run_in_thread
from brain.console.window import POLL_S, Panel, Window
from brain.core.trial import Trial
from brain.runs.operator import Operator
from brain.runs.trainer import Trainer
from brain.teaching import LEARNER
from hw.joystick import ACCEPT, DIGITS, KEYBOARD, STOP, Input
from hw.support.cli import say
from hw.support.errors import Fault, Stopped
from robot.client import Command, Robot, Step
from robot.joystick import Relay, served_joystick

_UNSEEN_PATIENCE_S = 5.0  # how long a question waits in a window that nobody can see
_STOP_POLL_S = 0.5  # how often a run that waits asks whether it was stopped from elsewhere
_READING_TIME_S = 1.0  # a press sooner than this was meant for something else, and must not start an arm
_CLEAR_PROMPT = f"{STOPPED} When all is safe, press Enter, or A on the pad. To end the run, close the window."


class View(Operator):
    paces_the_run = teaches = True

    def __init__(self, window: Window) -> None:
        self.window = window
        self._relay, self._now = Relay(), Input()
        self._by_hand = self._finished = self._interrupted = self._stop_pressed = False
        self._pause_cause = self._prompt = self._stop_cause = ""
        self._prompted_at = self._polled_at = 0.0
        self._may_clear_stops, self._is_clearing = True, False
        self._advice: AdvicePanel | None = None
        self._battery_v: float | None = None

    def begin(self, trial: Trial, robot: Robot) -> None:
        super().begin(trial, robot)
        self._robot, self._calls = robot, BackgroundCalls(robot)
        self.scene, self.pace = open_scene(trial), Pace(robot.real, not self.window.headless)
        self.trainer = Trainer(trial, self.tell)
        self.trainer.listen_to(robot)
        self._steerable = any(map(is_steerable, trial.commands))
        if trial.asks_a_person and not self.window.headless:
            self.pace.slow_for_teaching()
        self.window.joysticks += filter(None, [served_joystick(robot.line)])

    def attend(self, run: Callable[[], None]) -> None:
        def watch(is_done: Callable[[], bool]) -> None:
            self.window.run(self._listen, self.panels, lambda: is_done() or self.window.closed)

        try:
            run_in_thread(lambda: self._run_through_stops(run), watch, self._interrupt)
        finally:
            self._calls.finish()
        self._finished = True

    def before_step(self, command: Command) -> tuple[Command, str]:
        while True:
            self._raise_if_ending()
            for signal in self.trainer.pass_on_presses():
                self.scene.note_signal(signal)
            now = self._relay.read()
            self.pace.paused |= now.unplugged
            step = self._step_due(now)
            if step:
                self.pace.start_step()
                self._by_hand = step[1] != LEARNER
                return step
            self._idle(POLL_S)

    def _step_due(self, now: Input) -> tuple[Command, str] | None:
        """Where a person cannot steer, as in a bag's episode, holding just holds the learner back."""
        may_steer = now.held and self.trainer.takes_moves and self.trial.plan() in self.trial.commands
        steered = steered_command(self.trial.commands, now) if may_steer else None
        by_hand = bool(steered) or (self.trainer.has_move and self.trial.is_choosing)
        if (now.held and not by_hand) or not self.pace.is_due(by_hand):
            return None
        return self.trainer.next_step(steered)

    def looked(self, step: Step) -> None:
        self.scene.look(step)

    def after_step(self, step: Step) -> None:
        super().after_step(step)
        self._polled_at = time.monotonic()
        self._battery_v = getattr(step.reading, "battery_v", None)
        show_s = self.pace.end_step(self.scene.seconds_of(step), self._by_hand)
        self.trainer.note_step(0.0 if self._robot.real else show_s)
        self.scene.note(step, show_s)

    def paused(self, cause: str) -> None:
        self._raise_if_ending()
        super().paused(cause)
        self._pause_cause = cause

    def wait(self) -> None:
        super().wait()
        self.trainer.drop_moves()
        self._raise_if_ending()

    def resumed(self) -> None:
        super().resumed()
        self._pause_cause = ""

    def confirm(self, instruction: str) -> None:
        self._prompted_at, self._prompt = time.monotonic(), instruction
        try:
            self._wait_until(lambda: not self._prompt)
        finally:
            self._prompt = ""
        self.trainer.drop_moves()

    def answer(self, question: Question) -> Answer:
        panel = self._advice = AdvicePanel(question)
        try:
            self._wait_until(lambda: bool(panel.answer) or (self.window.headless and panel.idle_s > _UNSEEN_PATIENCE_S))
        finally:
            self._advice = None
        return panel.answer or Answer("nobody", stop_asking=True)

    def end(self) -> None:
        super().end()
        with self.window:
            self.window.show(self.panels())
            if self._is_over and not (self.window.headless or self.window.closed):
                say(f"{self._stop_cause or 'Finished.'} Close the window to see the results.")
                self.window.linger(self.panels)

    @property
    def _is_over(self) -> bool:
        return self._finished or bool(self._stop_cause)

    def _run_through_stops(self, run: Callable[[], None]) -> None:
        """A stop made here holds the run until it is cleared here. One from elsewhere, or unseen, ends the run."""
        while True:
            try:
                return run()
            except Stopped as stopped:
                if not self._stop_pressed:
                    self._stop_cause = str(stopped)
                if not (self._stop_pressed and self._may_clear_stops) or self.window.headless:
                    raise
            while not self._cleared():
                if self._interrupted:
                    raise Stopped(STOPPED)

    def _cleared(self) -> bool:
        self._stop_pressed, self._is_clearing = False, True
        with contextlib.suppress(Fault, KeyboardInterrupt):
            self.confirm(_CLEAR_PROMPT)
            self._calls.finish()  # the stop must not arrive after its clearing
            self._robot.allow()
            self._is_clearing = False
            return True
        return False

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._raise_if_ending()
            self._idle(0.02)
        self._raise_if_ending()

    def _idle(self, seconds: float) -> None:
        """A run that sends no commands hears of a stop from elsewhere only by asking."""
        time.sleep(seconds)
        if time.monotonic() - self._polled_at > _STOP_POLL_S and not self._is_clearing:
            self._polled_at = time.monotonic()
            self._robot.require_place()

    def _raise_if_ending(self) -> None:
        if self._stop_pressed:
            raise Stopped(STOPPED)
        if self._interrupted:
            raise KeyboardInterrupt

    def _interrupt(self) -> None:
        self._interrupted = True
        self._robot.release()

    def _listen(self) -> None:
        now = self._now = self.window.poll()
        self._relay.offer(now, time.monotonic())
        self._calls.measure_link()
        if STOP in now.pressed:
            self._stop_pressed = True
            self._calls.stop_robot()
        advice = self._advice
        if advice:
            advice.listen(now)
            return
        for button in now.pressed:
            if self._prompt or not teaching.listen(self.trainer, button):
                self.pace.press(button)
            elif not self.window.headless:
                self.pace.slow_for_teaching()
            if button == ACCEPT and self._may_confirm():
                self._prompt = ""

    def _may_confirm(self) -> bool:
        return bool(self._prompt) and time.monotonic() - self._prompted_at > _READING_TIME_S

    def panels(self) -> list[Panel]:
        trial, advice, prompt = self.trial, self._advice, self._prompt
        progress = f"{trial.unit} {trial.done} / {trial.total}"
        header = gauges.Header(self.scene.title, *self._control(), progress, self._calls.delay_ms, self._battery_v)
        if advice:
            footer = gauges.footer(self.window, {**advice.BUTTONS, **gauges.STOP_BUTTON}, advice.HINT)
            self.window.buttons.update(advice.cells)
            return [header.panel(), advice.panel(), footer]
        buttons, hint = {**self.pace.buttons(), **teaching.buttons(self.trainer)}, self._hint()
        trouble = self._stop_cause or self._pause_cause
        notices = [gauges.notice(trouble, paint.CORAL)] if trouble else []
        if self._is_over:
            hint = "Close the window to see the results and write the report."
        elif prompt:
            label, colour = ("Clear the stop", paint.CORAL) if self._is_clearing else ("Done", paint.SUN)
            buttons = {ACCEPT: f"{label}  Enter"} if self._may_confirm() else {}
            hint, notices = "The robot moves when you confirm.", [gauges.notice(prompt, colour)]
        footer = gauges.footer(self.window, {} if self._is_over else {**buttons, **gauges.STOP_BUTTON}, hint)
        if self._is_waiting_for_a_move():
            notices.append(teaching.question_panel(self.window, self.trainer, *trial.situation()))
        return [header.panel(), *self.scene.panels(), *notices, footer]

    def _is_waiting_for_a_move(self) -> bool:
        return teaching.is_waiting(self.trainer) and not (self._prompt or self._is_over)

    def _hint(self) -> str:
        keys = f"keys 1–{min(len(self.trial.commands), len(DIGITS))}" if self._now.source == KEYBOARD else "Y, then X"
        steering = f", or {gauges.hold_button(self._now)} and steer" * self._steerable
        return self.pace.in_words() + f"    To show it: {keys}{steering}" * self.trainer.takes_moves

    def _control(self) -> gauges.Caption:
        if self._finished:
            return "Finished", paint.LILAC
        if self._is_clearing or self._stop_cause:
            return "Stopped", paint.CORAL
        if self._advice or self._prompt or self.trainer.is_asking:
            return "The robot is asking you", paint.SUN
        if self._pause_cause:
            return "Waiting for the robot", paint.CORAL
        if self._now.held or self._is_waiting_for_a_move():
            return gauges.PERSON
        if self.pace.paused:
            return "Paused", paint.GREY
        return self.scene.control


def open_view() -> View:
    return View(Window("watch it learn"))
