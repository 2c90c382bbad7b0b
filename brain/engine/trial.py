"""One run of a `Task`, step by step, on any robot with its body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from brain.advice import WORDS, Answer, Question, coach
from brain.core import recovery, tallies
from brain.core.scores import BUILT_IN, title_of
from brain.core.senses import require_values
from brain.core.settings import RunSettings
from brain.core.step import LEARNED, NO_STATE, is_over, make_step, take_advice, task_step
from brain.core.travel import reckon
from brain.core.trial import Rows, Trial
from brain.engine.setup import Engine
from brain.engine.taught import verdict_on_lessons
from brain.learners.agent import NO_ACTION
from brain.store import q_table
from brain.tasks import spec_of
from brain.teaching import (
    ANSWER,
    ANSWERED,
    ASKED,
    BAD,
    CORRECTED,
    DRIVEN,
    FORGOT,
    GOOD,
    LEARNER,
    PERSON,
    SCRIPTED,
    SIGNALS,
    SIGNALS_LOG,
    Signal,
)
from brain.teaching.lessons import hear
from brain.teaching.scripted import ANSWER_S
from brain.teaching.trust import is_in_doubt, note_question
from hw.senses import FIELDS, ODOMETRY, Reading
from hw.support.cli import text_table
from robot.backends import is_real
from robot.client import Command, Step
from robot.navigation import Odometer

PUT_BACK = ("put_back",)
CONFINED_ADVICE = (
    "It ended up circling or shuffling in one place, whatever its reward says. "
    "Try more steps, another learner, or a table from tandem pretrain."
)
_LEARNED = "What the robot learned: the higher the number, the better it thinks the action is."
_TAUGHT = "What the robot was taught: how sure it is, from 0 to 1, that each action is the one that is wanted."
_MOST_ROWS_PRINTED = 100


def open_trial(settings: RunSettings) -> Trial:
    own = spec_of(settings).open_trial
    return own(settings) if own else TaskTrial(Engine(settings))


def _odometry_is_zero(reading: Any) -> bool:
    return not any(getattr(reading, name, None) for name in FIELDS[ODOMETRY])


class TaskTrial(Trial):
    unit = "step"

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.settings)
        task, config = engine.task, engine.config.step
        self.engine, self.total, self.step_s = engine, config.steps, engine.step_s
        self.run, self._rules = engine.new_run(engine.seed), make_step(engine.parts)
        self._moves = [task.body.command(values, config.step_s, config.flow) for values in task.moves]
        self.commands = self._moves[: len(task.actions)]
        self._needed = task.body.needed(config.sensor)
        self._surroundings = task.body.surroundings
        self._odometer = Odometer()
        self._reckons = engine.track_mm is not None and (task.travels or not self.is_quick)
        self._last_reading: Any = None
        self._is_lost = False  # its odometry began again from 0 away from the start, so it must be put back
        self._reacted_to: Step | None = None
        self._is_step, self.teachable = False, engine.params.teachable
        self.asks_a_person = self.teachable and engine.is_pupil and not engine.config.teaching.is_scripted
        self._scripted_presses: list[int] = []  # during the last step
        self.changing = {**self.run._asdict(), "odometer": self._odometer, "memory": None}  # its file saves that
        self.changing.update({} if engine.teacher else {"teacher": None})
        self.columns = {"steps.csv": engine.step_columns}
        self.rare_columns = {SIGNALS_LOG: ("step", "signal", "state", "action", "standing", "seconds")}
        self._tallies = tallies.Tallies(task.own_scores, task.tallied)
        of_truth = tallies.columns_of(engine.settings)
        if of_truth:
            self.columns[tallies.LOG] = of_truth
            self.changing["tallies"] = self._tallies.seen
        if engine.learner.takes_advice:
            self.columns["advice.csv"] = ("step", "advisor", "seconds", "outcome", *engine.topics)

    @property
    def done(self) -> int:
        return self.run.totals.steps

    def begin(self) -> None:
        self.engine.begin(self.run)

    def observe(self, reading: Reading) -> None:
        require_values(reading, self._needed)
        if _odometry_is_zero(reading) and not _odometry_is_zero(self._last_reading):
            self._is_lost = True
            return
        if self.run.now.state == NO_STATE:
            self._rules.before_command(self.run, self.engine.params, recovery.PUT_BACK, reading)
        elif not is_over(self.run.now) and self._surroundings(reading) != self._surroundings(self._last_reading):
            self._look_again(reading)
        self._last_reading = reading

    def question(self) -> Question | None:
        if not coach.wants_advice(self.run.coach):
            return None
        from brain.core.evidence import by_place_and_action

        evidence = by_place_and_action(self.run.agent, self.run.crashes, self.engine.task.advice)
        stretches = f"stretches of {self.engine.params.stretch_steps} steps"
        return coach.question_of(self.run.coach, self.engine.topics, evidence, stretches)

    def advise(self, answer: Any) -> Rows:
        answer, words = Answer(*answer), [""] * len(self.engine.topics)
        outcome = coach.hear(self.run.coach, answer)
        if outcome == "advised":
            take_advice(self.run, self.engine.params)
            words = [WORDS[word] for word in self.run.coach.words]
        return {"advice.csv": [[self.done + 1, answer.advisor, round(answer.seconds, 2), outcome, *words]]}

    def plan(self) -> Command:
        if self._is_lost:
            return PUT_BACK
        move = self._rules.next_move(self.run, self.engine.params)
        return PUT_BACK if move == recovery.PUT_BACK else self._moves[move]

    def plan_again(self, step: Step, by: str) -> None:
        """In an earlier release's journal, a recovery may begin or end at another move than today's rules say."""
        now, is_action, planned = self.run.now, step.command in self.commands, self.plan()
        if not (is_action or is_over(now) or step.command == PUT_BACK):
            now.cut_off = True
        elif is_action and is_over(now) and by == LEARNER and step.command != planned:
            self._rules.before_command(self.run, self.engine.params, recovery.PUT_BACK, step.reading)

    def instruction(self, command: Command) -> str:
        return self.engine.task.body.put_back_instruction if command == PUT_BACK else ""

    def react(self, step: Step) -> Command | None:
        command, reading, _ = step
        run, params = self.run, self.engine.params
        require_values(reading, self._needed)
        goods, bads = run.lessons.signals[GOOD], run.lessons.signals[BAD]
        self._is_step = self._rules.before_command(run, params, self._move_of(command), reading)
        if self.engine.teacher:
            signals = run.lessons.signals
            self._scripted_presses = [GOOD] * (signals[GOOD] - goods) + [BAD] * (signals[BAD] - bads)
        self._reacted_to, number = step, run.totals.steps + 1
        if not (self._is_step and params.flowing) or is_over(run.now) or number >= self.total:
            return None
        may_ask = self.engine.parts.advised and number % params.stretch_steps == 0
        return None if may_ask else self.plan()

    def learn(self, step: Step, by: str) -> Rows:
        if step is not self._reacted_to:
            self._note_who_acted(step.command, by)
            self.react(step)
        _, reading, truth = step
        self._reacted_to, self._last_reading = None, reading
        self._is_lost = self._is_lost and step.command != PUT_BACK
        x_mm, y_mm = truth[:2] if truth else self._reckoned_place(step)
        if not self._is_step:
            return {}
        engine, run, epsilon = self.engine, self.run, round(self.run.agent.rates.epsilon * 1e4) / 1e4
        self._tallies.score(truth, run.step_scores)
        self._rules.after_command(run, engine.params, x_mm, y_mm)
        task, now = engine.task, run.now
        by = (SCRIPTED if now.signal else LEARNER) if by == LEARNER else PERSON
        row = [run.totals.steps, task.states[now.last_state], task.actions[now.action], by, epsilon, now.reward]
        row += [task.states[now.state], *task.body.cells(reading, truth)]
        row += [int(getattr(now, name)) for name in engine.marks]
        rows = {"steps.csv": [row + run.step_scores]}
        if tallies.LOG in self.columns:
            rows[tallies.LOG] = [tallies.row_of(self.done, truth)]
        if not (self.teachable and now.signal) and not self._scripted_presses:
            return rows
        signals = [Signal(ASKED, True, ANSWER_S)] * (by == SCRIPTED and now.signal == ANSWERED)
        signals += [Signal(kind) for kind in [now.signal, *self._scripted_presses] if kind]
        return {**rows, SIGNALS_LOG: [self._signal_row(signal, now.last_state, now.action) for signal in signals]}

    @property
    def is_choosing(self) -> bool:
        return not (is_over(self.run.now) or self._is_lost)

    def situation(self) -> tuple[str, Sequence[str]]:
        task = self.engine.task
        return q_table.state_in_words(task.states[self.run.now.state]), task.actions

    def is_in_doubt(self) -> bool:
        return self.is_choosing and is_in_doubt(self.run.lessons, self.run.trust, self.run.now.state)

    def teach(self, signal: Any) -> Rows:
        signal, run, now = Signal(*signal), self.run, self.run.now
        self.plan()  # before and after, as the loop may or may not: a replay must draw the same random numbers
        state, action = now.state, NO_ACTION
        if signal.kind == ASKED:
            note_question(run.lessons, run.trust, now.state, signal.seconds)
        elif signal.kind == FORGOT:
            self._forget()
        else:
            hear(run.lessons, signal.kind, signal.standing)
            state, action, run.agent.choice.is_settled = now.last_state, now.action, False
        self.plan()
        return {SIGNALS_LOG: [self._signal_row(signal, state, action)]}

    def table(self) -> q_table.QTable:
        return self.engine.table_of(self.run)

    def scores(self) -> dict[str, Any]:
        advice = {"interventions": self.run.coach.counts.advised} if self.engine.learner.takes_advice else {}
        return {"steps": self.done, **self.engine.scores_of(self.run), **advice}

    def describe(self) -> str:
        scores, shown = self.scores(), self.engine.scores_shown()
        known = [name for name in shown if scores[name] is not None and name != "confined"]
        real = is_real(self.settings)
        lines = [[title_of(name, real), format(scores[name], BUILT_IN.get(name, ("", ".7g"))[1])] for name in known]
        parts = [text_table([["Steps", self.done], *lines])]
        if self.engine.rule:
            return f"It drove by the rule in {self.engine.rule.file}, and learned nothing.\n\n{parts[0]}"
        table = self.table()
        if len(self.engine.task.states) <= _MOST_ROWS_PRINTED:
            parts = [_TAUGHT if table.is_only_taught else _LEARNED, q_table.as_text(table), *parts]
        parts += filter(None, [verdict_on_lessons(self.run, table.lessons)])
        return "\n\n".join([*parts, CONFINED_ADVICE] if "confined" in shown and scores["confined"] else parts)

    def save(self, folder: str) -> None:
        if not self.engine.rule:
            q_table.write_table(folder, self.table())

    def snapshot(self) -> dict[str, Any]:
        variables = self.engine.programs.snapshot(self.run.memory)
        return {**super().snapshot(), "variables": variables, "surroundings": self._surroundings(self._last_reading)}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self.engine.programs.restore(snapshot.get("variables", {}), self.run.memory)
        surroundings = snapshot.get("surroundings")
        self._last_reading = self.engine.task.body.reading_type(**surroundings) if surroundings else None

    def _note_who_acted(self, command: Command, by: str) -> None:
        """A person's move is a correction if it takes over from the robot, which meant to make another."""
        run = self.run
        if by == LEARNER or command == PUT_BACK or is_over(run.now):
            return
        meant = run.agent.choice.action
        corrects = not run.now.signal and meant != NO_ACTION and self._moves[meant] != command
        run.lessons.attention.next_move = ANSWERED if by == ANSWER else CORRECTED if corrects else DRIVEN

    def _signal_row(self, signal: Signal, state: int, action: int) -> list[Any]:
        task, standing = self.engine.task, signal.standing or signal.kind == ANSWERED
        names = ["", ""] if state == NO_STATE else [task.states[state], [*task.actions, ""][action]]
        return [self.done, SIGNALS[signal.kind], *names, int(standing), round(signal.seconds, 2)]

    def _forget(self) -> None:
        """The scores go on."""
        fresh, lessons = self.engine.new_run(self.engine.seed + self.done), self.run.lessons
        fresh = fresh._replace(lessons=fresh.lessons._replace(signals=lessons.signals, attention=lessons.attention))
        forgotten = {name: getattr(fresh, name) for name in LEARNED}
        lessons.attention.length = 0
        self.run = self.run._replace(**forgotten)
        self.changing.update(forgotten)

    def _look_again(self, reading: Reading) -> None:
        """The robot may have been moved. No step was made, so what the task notes down now is dropped."""
        import copy

        parts, params, now = self.engine.parts, self.engine.params, self.run.now
        sensed, memory = parts.sense(reading, params.ultrasonic), copy.deepcopy(self.run.memory)
        state = parts.state(task_step(parts.step_type, params.labels, sensed, now, now.last_state, now.number, memory))
        if state != now.state:
            now.state, self.run.agent.choice.action = state, NO_ACTION
        if parts.rule:
            now.ruled_action = parts.rule(
                task_step(parts.step_type, params.rule_labels, sensed, now, state, now.number, memory)
            )

    def _move_of(self, command: Command) -> int:
        if command == PUT_BACK:
            return recovery.PUT_BACK
        now = self.run.now  # two actions may have the same command
        chosen = now.ruled_action if self.engine.rule else self.run.agent.choice.action
        return chosen if chosen != NO_ACTION and self._moves[chosen] == command else self._moves.index(command)

    def _reckoned_place(self, step: Step) -> tuple[float, ...]:
        """A real rover's wheels say where it went. Any other body's place is unknown, as is one that nobody needs."""
        if not self._reckons:
            self.run.travel.leg.whole = False
        elif step.command != PUT_BACK:
            reckon(self._odometer, step.reading.left_mm, step.reading.right_mm, self.engine.track_mm or 1.0)
        return self._odometer.x, self._odometer.y
